"""The agents' settings. The values are in `configs/agents/`."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from omegaconf import DictConfig, OmegaConf
from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from configs.compose import RootConfig
from configs.schema import InputError, Seed, Settings, Share
from envs.settings import EnvSettings, NumEnvs
from envs.teacher import SIGHTING
from representations.training.settings import Optimiser

FOLDERS = ("agents", "env", "world")
TRAIN = RootConfig("train", FOLDERS)

Width = Annotated[int, Field(ge=1, le=8192)]
Widths = Annotated[tuple[Width, ...], Field(max_length=32)]
Episodes = Annotated[int, Field(ge=1, le=100_000)]


def _pool_or_field(pool: str, field: str, *, _root_: DictConfig) -> str:
    """In the YAML, the choice of a shipped network. It goes by values, and so follows users' own options too."""
    return field if _root_.water.get("optics") or _root_.reward.get("passage") else pool


def _pool_only(model: str, *, _root_: DictConfig) -> str:
    """In the YAML, a shipped network of which there is none for natural water."""
    if _root_.water.get("optics"):
        raise InputError(
            f"pretrained-{model} has seen only the pool, and sees little in this water; train weights with `python -m "
            f"representations.train model={model} dataset=field out=DIR`, and pass vision.weights=DIR"
        )
    return f"pretrained-{model}"


OmegaConf.register_new_resolver("pool_or_field", _pool_or_field)
OmegaConf.register_new_resolver("pool_only", _pool_only)
OmegaConf.register_new_resolver("if", lambda condition, then, otherwise: then if condition else otherwise)
OmegaConf.register_new_resolver("largest", lambda entries: max(entries.values()))


class Vision(Settings):
    """The option's name, and the arguments of its class."""

    model_config = ConfigDict(extra="allow")
    name: str  # of the option, so a class cannot have an argument of that name

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="before")
    @classmethod
    def _without_class(cls, values: Any) -> Any:
        """The class is looked up by the option's name whenever it is needed, so no saved file holds an import path."""
        if {"vision", "policy", "steps"} & values.keys():
            raise ValueError(
                "its YAML holds top-level settings, so `# @package _global_` must be that file's first line"
            )
        return {key: value for key, value in values.items() if key != "_target_"}


class Policy(Settings):
    vision_layers: Widths
    layers: Widths
    memory: Width
    object_width: Width
    convolutions: Annotated[tuple[tuple[Width, Width, Width], ...], Field(min_length=1, max_length=32)]
    convolution_output: Width
    log_std: Annotated[float, Field(ge=-10, le=3)]
    cell_layers: tuple[Width, Width] | None = None
    bottleneck: Annotated[int, Field(ge=SIGHTING, le=8192)] | None = None
    estimates: bool = False


class Algo(Settings):
    name: Literal["ppo", "a2c", "appo"]
    rollout: Annotated[int, Field(ge=2, le=8192)]
    epochs: Annotated[int, Field(ge=1, le=1000)]
    minibatches: PositiveInt
    optimiser: Literal["adam", "rmsprop"]
    learning_rate: PositiveFloat
    final_learning_rate_share: Share
    gamma: Share
    gae_lambda: Share
    clip: PositiveFloat
    normalise_advantage: bool
    entropy_weight: NonNegativeFloat
    value_weight: NonNegativeFloat
    max_grad_norm: PositiveFloat
    reward_scale: PositiveFloat

    def learning_rate_at(self, progress: float) -> float:
        return self.learning_rate * (1 - (1 - self.final_learning_rate_share) * min(progress, 1))


class LossWeights(Settings):
    action: PositiveFloat
    change: NonNegativeFloat
    done: NonNegativeFloat
    truth: NonNegativeFloat
    sighting: NonNegativeFloat


class Imitation(Settings):
    share: Annotated[float, Field(gt=0, le=1)]
    demonstration: Annotated[float, Field(gt=0, le=1)]
    coast: Annotated[float, Field(ge=2, le=60)]
    replay_megabytes: PositiveFloat
    reuse: Annotated[float, Field(ge=1, le=1000)]
    sequences: PositiveInt
    sequence_length: Annotated[int, Field(ge=2, le=8192)]
    learning_rate: PositiveFloat
    optimiser: Optimiser
    weights: LossWeights
    critic_updates: Annotated[int, Field(ge=0)]
    reinforcement_rate: PositiveFloat


class Placement(Settings):
    placement: Literal["auto", "workers", "driver"]


class Evaluation(Settings):
    interval: PositiveInt
    episodes: Episodes
    final_episodes: Episodes


class RunSettings(EnvSettings):
    """What training and evaluation share: envs, and the processes that run them."""

    out: Path | None
    seed: Seed
    num_envs: NumEnvs
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:[0-9]+)?)$")]
    workers: Annotated[int, Field(ge=0, le=1024)]
    ray_address: str | None
    worker_timeout: PositiveFloat
    worker_restarts: Annotated[int, Field(ge=0)]

    @model_validator(mode="before")
    @classmethod
    def _one_env_a_worker(cls, values: Any) -> Any:
        """What `num_envs: null` means. The Unity editor is a single env, and needs no worker."""
        if values.get("num_envs", 1) is not None:
            return values
        if values["backend"]["name"] == "unity" and values["backend"]["build"] is None:
            return {**values, "num_envs": 1, "workers": 0}
        return {**values, "num_envs": values["workers"] or 1}

    @model_validator(mode="after")
    def _cluster_is_used(self) -> Self:
        if self.ray_address and not self.workers:
            raise ValueError("ray_address= needs workers= of at least 1")
        return self

    @property
    def env(self) -> EnvSettings:
        """The part that a worker needs."""
        return EnvSettings(**{name: getattr(self, name) for name in EnvSettings.model_fields})


class TrainSettings(RunSettings):
    resume: Path | None
    steps: Annotated[int, Field(ge=1, le=10**12)]
    vision: Vision
    perception: Placement
    precision: Literal["auto", "float32", "bfloat16"]
    policy: Policy
    algo: Algo
    teacher: bool
    imitation: Imitation | None = None
    preset: dict[str, Any]
    evaluation: Evaluation

    @model_validator(mode="before")
    @classmethod
    def _without_unused(cls, values: Any) -> Any:
        """`budgets` has gone into `steps`, and there is no imitation without a teacher."""
        values = {key: value for key, value in values.items() if key != "budgets"}
        return values if values.get("teacher") else {**values, "imitation": None}

    @model_validator(mode="after")
    def _can_be_taught(self) -> Self:
        if self.teacher and (self.algo.name == "appo" or self.backend.name != "twin"):
            raise ValueError("teacher=true needs backend=twin, and algo=ppo or a2c")
        if self.teacher != self.policy.estimates:
            raise ValueError("policy.estimates is learnt from a teacher, so it follows teacher=")
        return self

    @model_validator(mode="after")
    def _appo_has_workers(self) -> Self:
        if self.algo.name == "appo" and self.backend.name == "unity" and self.backend.build is None:
            raise ValueError("algo=appo runs several players, so it needs backend.build= and not the editor")
        if self.algo.name == "appo" and (not self.workers or self.perception.placement == "driver"):
            raise ValueError("algo=appo runs perception on Ray workers, so not with workers=0 or placement=driver")
        return self


class ServoSettings(Settings):
    weights: str | None = None


class EvaluateSettings(RunSettings):
    model: str
    episodes: Episodes
    video_episodes: Annotated[int, Field(ge=0, le=100)]
    robustness: bool = False
    servo: ServoSettings = ServoSettings()

    @model_validator(mode="after")
    def _has_faults(self) -> Self:
        if self.robustness and self.backend.name != "twin":
            raise ValueError("robustness=true needs backend=twin, which alone has the faults")
        return self
