"""Reconstruction fidelity (section 5.4.1): the error over several draws, and the Fréchet Inception distance."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from configs.schema import InputError
from representations.datasets.records import Clip
from representations.evaluation.imagenet import ImageNetFeatures
from representations.evaluation.reconstruction import SquaredErrors
from representations.inference.stream import chunks, scenes
from representations.models.layers import as_frames, as_images
from representations.objects.encoder import ObjectEncoder


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """Equation 1.10 between the Gaussians fitted to two sets of rows, (A, D) and (B, D).

    With each covariance as RᵀR, the trace of the root of their product is the sum of the singular values of R₁R₂ᵀ.
    That needs no matrix root, which is unstable with fewer rows than columns.
    """
    sets = first.double(), second.double()
    one, other = (torch.linalg.qr((each - each.mean(0)) / (len(each) - 1) ** 0.5, mode="r").R for each in sets)
    spreads = one.square().sum() + other.square().sum() - 2 * torch.linalg.svdvals(one @ other.T).sum()
    return float((sets[0].mean(0) - sets[1].mean(0)).square().sum() + spreads)


def shifted_rows(batch: Tensor) -> Tensor:
    """Each row in the place of one far from it, so that in a clip it is no near copy."""
    return batch.roll(len(batch) // 2, 0)


class Fid:
    """`fid` is from the reconstructions to the training frames. `input_fid`, from the inputs, is its floor."""

    def __init__(self, inception: ImageNetFeatures, model: ObjectEncoder, training: Iterable[Clip]) -> None:
        self.inception, self.model, self.training = inception, model, training
        self.rows: dict[str, list[Tensor]] = {"fid": [], "input_fid": []}

    def _pooled(self, frames: Tensor) -> Tensor:
        return self.inception(frames).mean((2, 3))

    def add(self, inputs: Tensor, drawn: Tensor) -> None:
        self.rows["input_fid"].append(self._pooled(inputs))
        self.rows["fid"].append(self._pooled(drawn))

    def result(self) -> dict[str, float]:
        real = torch.cat([self._pooled(chunk.clips[0]) for chunk in chunks(self.model, self.training)])
        rows = {name: torch.cat(parts) for name, parts in self.rows.items()}
        if min(len(real), len(rows["fid"])) < 2:
            raise InputError("FID needs two or more frames to draw, and as many to compare with; or set fid=false")
        return {name: frechet_distance(each, real) for name, each in rows.items()}


def fidelity(model: ObjectEncoder, clips: Iterable[Clip], seeds: range, fid: Fid | None) -> dict[str, float]:
    """Each frame is drawn once for every seed. `shuffled_mse` is of a drawing from another frame's latents."""
    draws, shuffled = [SquaredErrors(model) for _ in seeds], 0.0
    for at, (chunk, scene) in enumerate(scenes(model, clips)):
        images = as_images(chunk.clips[0])
        for errors, seed in zip(draws, seeds, strict=True):
            drawn = errors.add(images, scene, noise_seed(seed, at))
        shuffled += (shifted_rows(drawn) - images).square().mean((1, 2, 3)).sum().item()
        if fid:
            fid.add(chunk.clips[0], as_frames(drawn))
    results, frames = [errors.result() for errors in draws], draws[0].frames
    metrics = {key: float(np.mean([each[key] for each in results])) for key in results[0]}
    if len(results) > 1:
        metrics["mse_std"] = float(np.std([each["mse"] for each in results], ddof=1))
    return metrics | {"shuffled_mse": shuffled / frames} | (fid.result() if fid else {}) | {"frames": frames}


def noise_seed(seed: int, chunk: int) -> int:
    return int(np.random.SeedSequence([seed, chunk]).generate_state(1)[0])
