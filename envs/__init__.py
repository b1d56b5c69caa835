"""Gymnasium envs for underwater tasks. Importing the package registers them."""

import gymnasium

from envs import conversion

conversion.register()
gymnasium.register("AUVNav/Gate-v0", entry_point="envs.make:gate", vector_entry_point="envs.make:gate_vector")
gymnasium.register(
    "AUVNav/UnityGate-v0",
    entry_point="envs.make:unity_gate",
    vector_entry_point="envs.make:unity_gate_vector",
    nondeterministic=True,
)
