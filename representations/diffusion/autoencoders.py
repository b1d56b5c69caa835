"""The frozen maps e and d of equation 5.2, between pictures in 0..1 and latents of about unit spread."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import torch
from diffusers import AutoencoderKL
from torch import Tensor, nn
from torch.nn import functional

from configs.schema import InputError
from representations.models import hub
from representations.models.architecture import AutoencoderNetwork

OPTION = "autoencoder"
KL_FILES = ("config.json", "diffusion_pytorch_model.safetensors")


class Autoencoder(nn.Module, ABC):
    stride: int  # pixels across one latent
    channels: int

    @abstractmethod
    def encode(self, images: Tensor) -> Tensor:
        """(N, 3, H, W) to (N, channels, H / stride, W / stride)."""

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """The way back, not clamped."""

    def latent_shape(self, image_size: tuple[int, int]) -> tuple[int, ...]:
        if any(side % self.stride for side in image_size):
            raise InputError(f"image_size={list(image_size)} must be a multiple of {self.stride} for this autoencoder")
        return self.channels, *(side // self.stride for side in image_size)

    def fit(self, batches: Iterable[Tensor]) -> None:
        """Adapt to the training images, once, before any diffusion is learnt. A pretrained one has no need."""


class PatchBasis(Autoencoder):
    """The principal components of the training set's patches: the best linear autoencoder, fitted in a second."""

    mean: Tensor  # (3 * patch², 1, 1)
    basis: Tensor  # (channels, 3 * patch², 1, 1) orthonormal rows
    spread: Tensor  # the deviation of the first component

    def __init__(self, patch: int, channels: int) -> None:
        super().__init__()
        self.stride, self.channels = patch, channels
        self.register_buffer("mean", torch.zeros(3 * patch**2, 1, 1))
        self.register_buffer("basis", torch.eye(channels, 3 * patch**2)[..., None, None])
        self.register_buffer("spread", torch.ones(()))

    def fit(self, batches: Iterable[Tensor]) -> None:
        count, total, products = 0, torch.zeros(()).double(), torch.zeros(()).double()
        for images in batches:
            patches = functional.pixel_unshuffle(images, self.stride).permute(0, 2, 3, 1).flatten(0, 2).cpu().double()
            count, total, products = count + len(patches), total + patches.sum(0), products + patches.T @ patches
        mean = total / count
        variances, directions = torch.linalg.eigh(products / count - mean.outer(mean))  # smallest first
        self.mean.copy_(mean.view_as(self.mean))
        self.basis.copy_(directions.flip(1).T[: self.channels, :, None, None])
        self.spread.copy_(variances[-1].clamp(min=1e-4).sqrt())

    def encode(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, enabled=False):  # half precision would round away faint objects
            patches = functional.pixel_unshuffle(images, self.stride) - self.mean
            return functional.conv2d(patches, self.basis / self.spread)

    def decode(self, latents: Tensor) -> Tensor:
        with torch.autocast(latents.device.type, enabled=False):
            patches = functional.conv2d(latents.float(), self.basis.transpose(0, 1) * self.spread)
            return functional.pixel_shuffle(patches + self.mean, self.stride)


class KlAutoencoder(Autoencoder):
    """One of latent diffusion's own, such as KL-f8. Its weights are kept in the model file."""

    def __init__(self, network: AutoencoderNetwork) -> None:
        super().__init__()
        assert network.source
        if network.layout is None:
            with hub.opened(network.source, OPTION, KL_FILES) as folder:
                model = AutoencoderKL.from_pretrained(folder, use_safetensors=True, low_cpu_mem_usage=False)
        else:
            model = AutoencoderKL.from_config(network.layout)
        self.model = model.requires_grad_(False)
        self.layout = {key: value for key, value in model.config.items() if not key.startswith("_")}
        self.stride, self.channels = 2 ** (len(self.layout["block_out_channels"]) - 1), self.layout["latent_channels"]

    def encode(self, images: Tensor) -> Tensor:
        return self.model.encode(2 * images - 1).latent_dist.mode().float() * self.layout["scaling_factor"]

    def decode(self, latents: Tensor) -> Tensor:
        return (self.model.decode(latents / self.layout["scaling_factor"]).sample.float() + 1) / 2


def build_autoencoder(network: AutoencoderNetwork) -> tuple[Autoencoder, AutoencoderNetwork]:
    """The autoencoder, and the settings that build it again with no download."""
    if network.source is None:
        return PatchBasis(network.patch, network.channels), network
    autoencoder = KlAutoencoder(network)
    return autoencoder, network.model_copy(update={"layout": autoencoder.layout})
