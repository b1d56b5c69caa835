"""Building envs: from settings, and from the arguments of `gymnasium.make` and `make_vec`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gymnasium.vector import AutoresetMode, VectorEnv

from configs.compose import Primary
from configs.schema import InputError
from envs.autoreset import Autoreset
from envs.batch import BatchEnv, check_shape
from envs.gate import GateEnv
from envs.settings import EnvSettings
from envs.single import SingleEnv
from sim.twin import Twin

IMAGE_SIZE = (96, 96)


def build(settings: EnvSettings, num_envs: int, image_size: Sequence[int] | None) -> BatchEnv:
    """A batch on the settings' back end, with no autoreset."""
    return GateEnv(Twin(settings, num_envs, check_shape(num_envs, image_size)), settings)


def env_settings(overrides: Sequence[str] = (), config_dir: str | Path | None = None, **groups: str) -> EnvSettings:
    """Settings from group options, as in `reward="velocity"`, and Hydra overrides, as in `["vehicle.mass=15"]`."""
    own = (str(Path(config_dir).resolve(strict=True)),) if config_dir else ()
    changes = (*(f"{group}={option}" for group, option in groups.items()), *overrides)
    # The user's own files may change between calls; ours do not.
    return (_composed.__wrapped__ if own else _composed)(Primary("env", ("env", "world", *own)), changes)


@cache
def _composed(primary: Primary, overrides: tuple[str, ...]) -> EnvSettings:
    return EnvSettings.checked(primary.compose(overrides))


def gate(image_size: Sequence[int] | None = IMAGE_SIZE, render_mode: str | None = None, **options: Any) -> SingleEnv:
    """`gymnasium.make("AUVNav/Gate-v0")`. The options are those of `env_settings`."""
    if render_mode and not image_size:
        raise InputError("render_mode needs a camera, and image_size is None")
    return SingleEnv(build(env_settings(**options), 1, image_size), render_mode)


def gate_vector(
    num_envs: int = 1,
    image_size: Sequence[int] | None = IMAGE_SIZE,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> VectorEnv:
    """`gymnasium.make_vec("AUVNav/Gate-v0")`."""
    env, mode = build(env_settings(**options), num_envs, image_size), AutoresetMode(autoreset_mode)
    return env if mode == AutoresetMode.DISABLED else Autoreset(env, mode)


gate.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # where Gymnasium looks for the render modes
