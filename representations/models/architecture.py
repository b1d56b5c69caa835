"""The settings from which each network is built. A model file stores them beside the weights."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from configs.schema import ImageSize, Settings, Share

Width = Annotated[int, Field(ge=1, le=2048)]
Layers = Annotated[int, Field(ge=0, le=16)]
Weight = Annotated[float, Field(ge=0)]


class Selection(Settings):
    """Which cells become objects at inference."""

    slots: int = Field(ge=1, le=1024)
    threshold: float = Field(gt=0, le=1)
    overlap: Share


class DetectorNetwork(Settings):
    image_size: ImageSize
    trained_size: ImageSize | None = None  # if that was another
    selection: Selection
    local_contrast: Annotated[float, Field(ge=0.1, le=255)] | None = None  # grey levels; see detectors/contrast.py

    def _require_side(self, stride: int) -> None:
        if min(self.image_size) < stride:
            raise ValueError(f"image_size must be at least {stride} pixels a side for this network")


class TinyYoloNetwork(DetectorNetwork):
    kind: Literal["tiny_yolo"]
    widths: tuple[Width, ...] = Field(min_length=2, max_length=32)
    halvings: Layers
    pooling: bool
    basic_exit: int = Field(ge=1)
    reach: float = Field(ge=0.5)
    coord_weight: Weight
    noobj_weight: Weight
    errors: Literal["squared", "absolute"] = "squared"

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if max(self.halvings, self.basic_exit) >= len(self.widths):
            raise ValueError("halvings and basic_exit must be less than the number of widths")
        self._require_side(2**self.halvings)
        return self


class SsdNetwork(DetectorNetwork):
    kind: Literal["ssd"]
    blocks: tuple[Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)], ...] = Field(
        min_length=1, max_length=8
    )
    pooling: bool
    extras: tuple[Width, ...] = Field(min_length=1, max_length=8)
    box_sides: tuple[Annotated[float, Field(gt=0, le=2)], ...] = Field(min_length=1)
    match_iou: Share
    negatives_per_positive: int = Field(ge=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not len(self.extras) < len(self.box_sides) <= len(self.extras) + len(self.blocks):
            raise ValueError("box_sides needs one entry for each extra layer and for one or more blocks")
        return self


class YoloNetwork(DetectorNetwork):
    kind: Literal["yolo"]
    layout: dict[str, Any]  # a model description in ultralytics' own YAML format
    box_weight: Weight
    class_weight: Weight
    edge_weight: Weight


AnyDetectorNetwork = Annotated[TinyYoloNetwork | SsdNetwork | YoloNetwork, Field(discriminator="kind")]


class SequenceNetwork(Settings):
    """RDIR's sequence encoder."""

    rnn: Literal["gru", "bigru"]
    cells: int = Field(ge=1, le=8)
    conv_layers: Layers
    kernel: Literal[1, 3, 5, 7]
    clip_length: int = Field(ge=2, le=256)


class EncoderNetwork(Settings):
    """What every object model puts between a detector and its latents."""

    selection: Selection
    frozen_detector: bool
    cloned_neck: bool
    thumbnail: int = Field(ge=0, le=8)
    mixer: Literal["mixer", "downscaler", "no-mixer"]
    mixer_width: Width
    what_size: Width
    what_width: Width
    what_layers: Layers
    background: bool


class ObjectNetwork(EncoderNetwork):
    """Everything that SSDIR, SSDIR-YOLO and RDIR put on top of a detector."""

    sequence: SequenceNetwork | None
    square_boxes: bool
    patch_size: Literal[8, 16, 32, 64, 128]
    decoder_width: Width
    merge: Literal["weighted", "sorted"]
    samples: int = Field(ge=1, le=1024)
    negatives: int = Field(ge=0, le=1024)
    latent_std: Weight
    image_weight: Weight
    object_weight: Weight
    what_kl_weight: Weight
    depth_kl_weight: Weight


class AutoencoderNetwork(Settings):
    """The frozen map between pictures and the latents that are diffused."""

    # A diffusers AutoencoderKL, as a folder or a name on the Hugging Face hub. None is a basis of patches.
    source: str | None
    patch: Literal[2, 4, 8, 16]
    channels: int = Field(ge=1, le=256)
    layout: dict[str, Any] | None = None  # the AutoencoderKL's own description, recorded when it is first loaded

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.source is None and self.channels > 3 * self.patch**2:
            raise ValueError(f"a patch of {self.patch} pixels a side has only {3 * self.patch**2} channels")
        return self


class UnetNetwork(Settings):
    widths: tuple[Width, ...] = Field(min_length=1, max_length=6)
    layers: int = Field(ge=1, le=4)
    heads: int = Field(ge=1, le=64)
    groups: int = Field(ge=1, le=64)
    time_width: Width
    middle: bool
    self_attention: bool
    rotary: bool

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if any(width % self.groups or width % (2 * self.heads) for width in self.widths):
            raise ValueError("each width must be a multiple of groups, and of twice heads")
        return self


class NoiseSchedule(Settings):
    levels: int = Field(ge=2, le=10_000)
    betas: tuple[Annotated[float, Field(gt=0, lt=1)], Annotated[float, Field(gt=0, lt=1)]]
    prediction: Literal["epsilon", "v_prediction", "sample"]
    sampling_steps: int = Field(ge=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.sampling_steps > self.levels:
            raise ValueError(f"sampling_steps cannot exceed the {self.levels} noise levels")
        return self


class DecoderNetwork(Settings):
    """DetDiff's latent diffusion model."""

    autoencoder: AutoencoderNetwork
    unet: UnetNetwork
    noise: NoiseSchedule
    positional: bool
    position_bins: int = Field(ge=2, le=4096)


class DetDiffNetwork(EncoderNetwork):
    """Everything that DetDiff puts on top of a detector."""

    samples: int = Field(ge=1, le=1024)
    sample_overlap: Share
    negative_share: Share
    jitter: int = Field(ge=0, le=64)
    object_weight: Weight
    kl_weight: Weight
    decoder: DecoderNetwork | None  # None in a file that holds only the encoder

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.what_size % 4:
            raise ValueError("what_size must be a multiple of 4, for a sine and a cosine of x and of y")
        return self


class Architecture(Settings):
    """All of a model but its weights."""

    classes: tuple[str, ...] = Field(min_length=1)
    detector: AnyDetectorNetwork
    objects: ObjectNetwork | None
    detdiff: DetDiffNetwork | None = None
