"""Building envs: from settings, and from the arguments of `gymnasium.make` and `make_vec`."""

from collections.abc import Sequence
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

from gymnasium.vector import AutoresetMode, VectorEnv

from configs.compose import RootConfig
from configs.schema import InputError
from envs.autoreset import Autoreset
from envs.batch import RENDER_MODES, BatchEnv, check_shape
from envs.frame_size import IMAGE_SIZE, check_view, shaped
from envs.settings import EnvSettings
from envs.single import SingleEnv
from envs.task_env import TaskEnv
from envs.unity import checks
from sim.twin import Twin

WantedSize = Sequence[int] | Literal["auto"] | None  # "auto" is about `IMAGE_SIZE`, in the camera's shape


def build(settings: EnvSettings, num_envs: int, image_size: Sequence[int] | None) -> BatchEnv:
    """A batch on the settings' back end, with no autoreset."""
    size = check_shape(num_envs, image_size)
    if settings.backend.name == "twin":
        return TaskEnv(Twin(settings, num_envs, size, camera_faults=True), settings)
    # Imported here so that the twin's workers never load gRPC.
    if settings.backend.protocol == "api7":
        from envs.unity.api7 import Api7Env

        return Api7Env(settings, num_envs, size)
    from envs.unity.current import CurrentBackend

    return TaskEnv(CurrentBackend(settings, num_envs, size), settings)


def check_backend(settings: EnvSettings, num_envs: int, needs_truth: bool = False) -> None:
    """Refuse what the back end cannot do. Call it once for the whole batch, before `build` or any worker."""
    if settings.backend.name == "unity":
        checks.check(settings, env_settings(), num_envs, needs_truth)


def env_settings(overrides: Sequence[str] = (), config_dir: str | Path | None = None, **groups: str) -> EnvSettings:
    """Settings from group options, as in `reward="velocity"`, and Hydra overrides, as in `["vehicle.mass=15"]`."""
    own = (str(Path(config_dir).resolve(strict=True)),) if config_dir else ()
    changes = (*(f"{group}={option}" for group, option in groups.items()), *overrides)
    # The user's own files may change between calls; ours do not.
    return (_composed.__wrapped__ if own else _composed)(RootConfig("env", ("env", "world", *own)), changes)


@cache
def _composed(root_config: RootConfig, overrides: tuple[str, ...]) -> EnvSettings:
    return EnvSettings.checked(root_config.compose(overrides))


def gate(image_size: WantedSize = "auto", render_mode: str | None = None, **options: Any) -> SingleEnv:
    """`gymnasium.make("AUVNav/Gate-v0")`. The options are those of `env_settings`, and Unity's `build=PATH`."""
    return SingleEnv(_made(options, 1, image_size, render_mode))


def gate_vector(
    num_envs: int = 1,
    image_size: WantedSize = "auto",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **options: Any,
) -> VectorEnv:
    """`gymnasium.make_vec("AUVNav/Gate-v0")`."""
    mode = AutoresetMode(autoreset_mode)
    if max_episode_steps is not None and not (isinstance(max_episode_steps, Integral) and max_episode_steps > 0):
        raise InputError(f"max_episode_steps={max_episode_steps} must be a positive whole number of decisions")
    env = _made(options, num_envs, image_size, render_mode)
    env.max_episode_steps = max_episode_steps
    return env if mode == AutoresetMode.DISABLED else Autoreset(env, mode)


def _made(options: dict[str, Any], num_envs: int, image_size: WantedSize, render_mode: str | None) -> BatchEnv:
    if render_mode and render_mode not in RENDER_MODES:
        raise InputError(f"render_mode={render_mode}: the one mode is rgb_array")
    if program := options.pop("build", None):
        options["overrides"] = [f"backend.build={program}", *options.get("overrides", ())]
    settings = env_settings(**options)
    check_backend(settings, num_envs)
    is_auto = isinstance(image_size, str) and image_size == "auto"
    size = check_shape(num_envs, shaped(IMAGE_SIZE, settings.aspect) if is_auto else image_size)  # type: ignore[arg-type]
    check_view(size, settings.aspect, "image_size's")
    env = build(settings, num_envs, size)
    env.render_mode = render_mode
    return env


# Where Gymnasium looks for the render modes.
gate.metadata = SingleEnv.metadata  # type: ignore[attr-defined]
