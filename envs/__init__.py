"""Gymnasium envs for underwater tasks. Importing the package registers them."""

from functools import partial

import gymnasium

from envs import conversion

conversion.register()
_register = partial(gymnasium.register, entry_point="envs.make:gate", vector_entry_point="envs.make:gate_vector")
_register("AUVNav/Gate-v0")
_register("AUVNav/UnityGate-v0", nondeterministic=True, kwargs={"backend": "unity"})
