"""The course of a training run: update, evaluate, keep the best model, and be ready to resume."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from agents import model_file
from agents.evaluation.diagnosis import diagnosis
from agents.evaluation.episodes import run_episodes
from agents.evaluation.policies import from_features
from agents.learners import Learner
from agents.model_file import BEST, Model
from agents.training.env_factory import Purpose, env_seed
from agents.training.progress import Progress
from configs.output import LAST, METRICS, write_metrics
from configs.schema import InputError

SAVE_SECONDS = 10
DECISIONS_PER_EPISODE = 200  # of training for each episode of evaluation, at least: a brief run gets a brief one


class TrainingLoop:
    def __init__(self, start: Model, folder: Path) -> None:
        self.settings, self.controller, self.folder = start.settings, start.controller, folder
        self.start, self.steps, self.seconds = start, start.steps, 0.0
        self.best: list[float] | None = None  # model.pt's score

    def training_seed(self) -> int:
        return env_seed(self.settings.seed, Purpose.TRAINING, self.steps)

    def run(self, learner: Learner) -> dict[str, Any]:
        past = self.start.training or {"seconds": 0.0, "curve": []}
        if self.start.training:
            learner.load_state_dict(past["learner"])
        # A score over another number of episodes says nothing about which model is the better.
        if (self.folder / BEST).exists() and past.get("episodes") == self._episodes(self.settings.evaluation.episodes):
            self.best = past["best"]
        with closing(
            Progress(self.folder, self.steps, self.settings.steps, past["seconds"], past["curve"])
        ) as progress:
            try:
                self._loop(learner, progress)
            except FloatingPointError:
                raise InputError(
                    f"the loss became NaN after {self.steps:,} decisions, perhaps from too high an algo.learning_rate; "
                    f"the files in {self.folder} are from before that"
                ) from None
            except (KeyboardInterrupt, ChildProcessError):
                if self.controller.network.is_finite():
                    self._save_last(learner, progress)
                    if not (self.folder / BEST).exists():
                        self._save(BEST)
                    progress.say(f"saved; continue with resume={self.folder}")
                raise
        best = model_file.read(self.folder / BEST)
        self.controller.network.load_state_dict(best["policy"])
        metrics = self._evaluate(learner, self.settings.evaluation.final_episodes, Purpose.EVALUATION)
        metrics |= {"steps": self.steps, "best_steps": best["steps"], "training_seconds": self.seconds}
        metrics["training_decisions_per_second"] = self.steps / self.seconds
        write_metrics(self.folder, metrics)
        return metrics

    def _loop(self, learner: Learner, progress: Progress) -> None:
        settings, interval = self.settings, self.settings.evaluation.interval
        self._save_last(learner, progress)
        saved = time.monotonic()
        while self.steps < settings.steps:
            update = learner.update(settings.algo.learning_rate_at(self.steps / settings.steps))
            if not self.controller.network.is_finite():
                raise FloatingPointError
            (self.folder / METRICS).unlink(missing_ok=True)  # a finished run that is extended is no longer finished
            progress.note_update(update)
            before, self.steps = self.steps, progress.steps
            # An evaluation just short of the end would only repeat the last one.
            due = self.steps // interval > before // interval and settings.steps - self.steps > interval / 2
            if due or (update.milestone and self.steps < settings.steps):
                self._select(learner, progress)
            if time.monotonic() - saved > SAVE_SECONDS:
                self._save_last(learner, progress)
                saved = time.monotonic()
        self._select(learner, progress)

    def _select(self, learner: Learner, progress: Progress) -> None:
        """Keep the network as model.pt if it is the best so far: by success, or by reward where that does not tell."""
        self._save_last(learner, progress)  # on a slow simulator, what follows takes minutes
        metrics = self._evaluate(learner, self.settings.evaluation.episodes, Purpose.SELECTION)
        progress.note_evaluation(metrics)
        score = [metrics["success"] or 0.0, metrics["mean_reward"]]
        if self.best is None or score >= self.best:
            self._save(BEST)
            self.best = score
        self._save_last(learner, progress)

    def _evaluate(self, learner: Learner, episodes: int, purpose: Purpose) -> dict[str, Any]:
        count, seed = self._episodes(episodes), env_seed(self.settings.seed, purpose)
        final = purpose == Purpose.EVALUATION
        with learner.evaluation_envs(count) as env:
            agent = from_features(self.controller.network, env.num_envs)
            results = run_episodes(env, agent, count, seed, final=final)
        return results.metrics() | (diagnosis(results.episodes, self.settings.env, env.num_envs, seed) if final else {})

    def _episodes(self, most: int) -> int:
        return min(most, max(self.settings.steps // DECISIONS_PER_EPISODE, 4))

    def _save_last(self, learner: Learner, progress: Progress) -> None:
        self.seconds = progress.seconds
        state = {"learner": learner.state_dict(), "best": self.best, "seconds": self.seconds, "curve": progress.curve}
        self._save(LAST, {**state, "episodes": self._episodes(self.settings.evaluation.episodes)})
        progress.save_curve()

    def _save(self, name: str, training: dict[str, Any] | None = None) -> None:
        model_file.save(Model(self.settings, self.controller, self.steps, training), self.folder / name)
