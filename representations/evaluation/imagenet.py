"""Features of an ImageNet classifier from timm: Inception's for FID, and a ResNet's as a control for VQA."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from representations.checkpoint import place
from representations.models import hub
from representations.models.layers import as_images

FILES = ("config.json", "model.safetensors")
BATCH = 8  # frames, few enough for a CPU's cache


class ImageNetFeatures:
    def __init__(self, source: str, option: str, device: torch.device) -> None:
        """`source` is a folder or a name on the hub, and `option` the setting that gave it."""
        hub.require("timm")
        with hub.opened(source, option, FILES) as folder, torch.random.fork_rng(devices=[]):
            import timm

            model = timm.create_model(f"local-dir:{folder}", pretrained=True)
        recipe = timm.data.resolve_model_data_config(model)
        self.model: Any = place(model, device).eval()
        self.device, self.size = device, recipe["input_size"][1:]
        self.mean, self.std = (torch.tensor(recipe[key], device=device)[:, None, None] for key in ("mean", "std"))

    @torch.no_grad()
    def __call__(self, frames: Tensor) -> Tensor:
        """The last feature map (N, C, rows, columns), on the CPU, of frames (N, H, W, 3) stretched to its size."""
        maps = []
        for batch in frames.to(self.device).split(BATCH):
            images = functional.interpolate(as_images(batch), self.size, mode="bilinear", antialias=True)
            maps.append(self.model.forward_features((images - self.mean) / self.std).cpu())
        return torch.cat(maps)
