"""The one training loop. Models return named losses; everything else about training is here."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from configs.output import LAST
from configs.schema import InputError
from configs.signals import deferred_interrupt
from representations.checkpoint import save, to_plain, write_plain
from representations.datasets.store import Batch
from representations.inference.pictures import SHEET_FRAMES, sheet
from representations.models.encoder import Encoder, evaluating
from representations.models.memory import may_not_fit
from representations.training.augment import augment, fit_size
from representations.training.frames import Data
from representations.training.hardware import autocast, choose_precision
from representations.training.optimiser import Optimisers
from representations.training.settings import SequenceStage, StageName, TrainSettings

LOG_EVERY = 20  # steps
SETTLING_BATCHES = 12


class Loop:
    """Trains one stage. `best` gets the model of lowest validation loss, and `last.pt` what resuming needs."""

    def __init__(self, model: Encoder, name: StageName, data: Data, settings: TrainSettings, best: Path) -> None:
        self.model, self.name, self.data, self.settings, self.best = model, name, data, settings, best
        self.stage = settings.stage(name)
        self.dtype = choose_precision(settings.precision, model.device)
        self.optimisers = Optimisers(model, settings.optimiser, self.dtype)
        self.step, self.lowest = 0, math.inf

    def restore(self, progress: Mapping[str, Any]) -> None:
        self.step, self.lowest = progress["step"], progress["lowest"]
        self.optimisers.load_state_dict(progress["optimisers"])

    def run(self) -> None:
        steps, times, saved = self.stage.steps, self.settings.validation.times, time.monotonic()
        checks = {math.ceil(steps * (at + 1) / times) for at in range(times)}
        self._save_progress()
        with (
            SummaryWriter(str(self.best.parent / "tensorboard")) as log,
            tqdm(desc=self.name, total=steps, initial=self.step, unit="step", mininterval=1) as bar,
            deferred_interrupt() as interrupted,
        ):
            while self.step < steps and not interrupted.is_set():
                losses = self._learn()
                self.step += 1
                bar.update()
                if self.step % LOG_EVERY == 0:
                    for term, value in losses.items():
                        log.add_scalar(f"{self.name}/train_{term}", value.item(), self.step)
                if self.step in checks:
                    bar.set_postfix(val_loss=f"{self._validate(log):.4g}")
                if time.monotonic() - saved > self.settings.save_seconds:
                    self._save_progress()
                    saved = time.monotonic()
            self._save_progress()
            if self.lowest == math.inf:  # stopped before the first check, and still worth a model file
                self._validate(log)
        if interrupted.is_set():
            tqdm.write(f"Saved. Continue with resume={self.best.parent}")
            raise KeyboardInterrupt

    def _autocast(self) -> AbstractContextManager[Any]:
        return autocast(self.model.device, self.dtype)

    def _seed(self, step: int) -> None:
        """Every draw depends on the step alone, so a resumed run repeats an unbroken one."""
        entropy = [self.settings.seed, step, *self.name.encode()]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))

    def _training_losses(self) -> dict[str, Tensor]:
        batch, size = self.data.train.draw(self.stage.batch_size).to(self.model.device), self.model.image_size
        batch = augment(batch, size, self.settings.augment) if self.stage.augmented else fit_size(batch, size)
        with self._autocast():
            return self.model.losses(*batch)

    def _learn(self) -> dict[str, Tensor]:
        self._seed(self.step)
        self._unfreeze()
        factors = self.stage.loss_factors(self.step)
        losses = {term: value * factors.get(term, 1) for term, value in self._training_losses().items()}
        total = torch.stack(list(losses.values())).sum()
        self._require_finite(total.item())
        total.backward()
        self.optimisers.step(self.stage.learning_rate, self.step, self.stage.steps)
        return losses

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(f"the loss is not finite at step {self.step}; lower {self.name}.learning_rate")

    def _unfreeze(self) -> None:
        """During RDIR's warm-up only the new modules learn, and only their batch-norm statistics move."""
        learning: nn.Module = self.model
        if isinstance(self.stage, SequenceStage) and self.step < self.stage.warm_up * self.stage.steps:
            learning = self.model.eval().get_submodule("sequence")
        if not learning.training:
            learning.train()
        chosen = set(learning.parameters())
        for weight in self.optimisers.weights:
            weight.requires_grad_(weight in chosen)

    @torch.no_grad()
    def _settle_batch_norm(self) -> None:
        """Running statistics trail fast-moving weights, enough to find objects in empty space. Measure them anew."""
        learning = [each for each in self.model.modules() if isinstance(each, nn.BatchNorm2d) and each.training]
        for count in range(1, min(self.step, SETTLING_BATCHES) + 1):
            for layer in learning:
                layer.momentum = 1 / count  # a plain mean
            self._training_losses()

    def _validation_batches(self, frames: int) -> Iterator[Batch]:
        for batch in self.data.val.spread(frames, self.stage.batch_size):
            yield fit_size(batch.to(self.model.device), self.model.image_size)

    def _validate(self, log: SummaryWriter) -> float:
        self._seed(0)  # the same draws at every check, so that losses compare
        self._settle_batch_norm()
        sums: dict[str, float] = defaultdict(float)
        count = 0
        with evaluating(self.model):
            for batch in self._validation_batches(self.settings.validation.frames):
                count += len(batch.clips)
                with self._autocast():
                    for term, value in self.model.losses(*batch).items():
                        sums[term] += value.item() * len(batch.clips)
            frames = 1 if may_not_fit(self.model.image_size, SHEET_FRAMES) else SHEET_FRAMES
            shown = torch.cat([batch.clips for batch in self._validation_batches(frames)])
            picture = sheet(self.model, shown, self.model.fresh(shown)[1])
        total = sum(sums.values()) / count
        for term, summed in sums.items():
            log.add_scalar(f"{self.name}/val_{term}", summed / count, self.step)
        log.add_scalar(f"{self.name}/val_loss", total, self.step)
        log.add_image(self.name, np.asarray(picture), self.step, dataformats="HWC")
        self._require_finite(total)
        if total < self.lowest:
            self.lowest = total
            save(self.model, self.best)
            picture.save(self.best.with_suffix(".png"))
        return total

    def _save_progress(self) -> None:
        progress: dict[str, Any] = {"stage": self.name, "step": self.step, "lowest": self.lowest}
        progress["optimisers"] = self.optimisers.state_dict()
        write_plain(to_plain(self.model) | {"progress": progress}, self.best.parent / LAST)
