"""Fly a controller, the servo or the pilot for a number of episodes, and write up what happened."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from agents.evaluation.diagnosis import diagnosis
from agents.evaluation.done import IN_TIME, DoneRecorder
from agents.evaluation.episodes import Decision, Results, run_episodes
from agents.evaluation.policies import Candidate, of_controller, of_servo, piloted
from agents.evaluation.robustness import robustness
from agents.policy.controller import Controller
from agents.policy.footprint import check_evaluation_fits
from agents.reports.evaluation import PRODUCTS, write_report, write_tables
from agents.reports.files import VIDEO
from agents.reports.flights import Flight, FlightRecorder
from agents.reports.video import VideoRecorder
from agents.settings import EvaluateSettings
from agents.training.env_factory import EnvFactory, Purpose, env_seed, open_envs
from configs.output import claimed, write_metrics
from configs.schema import InputError
from envs.batch import check_shape
from envs.frame_size import IMAGE_SIZE, shaped
from envs.make import check_backend
from envs.settings import EnvSettings
from representations.training.hardware import choose_device

log = logging.getLogger(__name__)


def evaluate(settings: EvaluateSettings, controller: Controller | None) -> tuple[Path, dict[str, Any]]:
    """With no controller, the servo or the pilot flies, as `settings.model` says."""
    asked, settings = settings, settings.model_copy(update={"num_envs": min(settings.num_envs, settings.episodes)})
    needs_truth = controller.perception.reads_true_box if controller else settings.model == "pilot"
    check_backend(settings, settings.num_envs, needs_truth)
    device = choose_device(settings.device)
    servo = _servo(settings, device)
    candidate = servo if servo and settings.model == "servo" else Candidate(piloted)
    filmed = shaped(IMAGE_SIZE, settings.aspect) if settings.video_episodes else None
    image_size = (controller or candidate).image_size or filmed
    check_evaluation_fits(settings, controller, image_size, device)
    check_shape(settings.num_envs, image_size, len(settings.cameras))
    if controller:
        controller.prepare_for(settings)
        candidate = of_controller(controller.to(device), settings.num_envs)

    with claimed(settings.out, "evaluation", asked, PRODUCTS) as folder:
        metrics, flights = _record(folder, settings, candidate, image_size)
        if candidate is not servo:
            episodes = [flight.episode for flight in flights]
            metrics |= diagnosis(episodes, settings.env, settings.num_envs, _seed(settings))
        if settings.robustness:
            flown = {"": candidate, **({"servo_": servo} if servo and candidate is not servo else {})}
            scorers = {prefix: partial(_score, settings, each) for prefix, each in flown.items()}
            metrics["robustness"] = robustness(settings.env, scorers)
        write_report(folder, settings, metrics, flights)
        write_metrics(folder, metrics)
    return folder, metrics


def _servo(settings: EvaluateSettings, device: torch.device) -> Candidate | None:
    """If it is to fly. It keeps to these descriptions, whichever fault it is then flown with."""
    if settings.model != "servo" and not settings.robustness:
        return None
    try:
        return of_servo(settings, settings.servo.weights, settings.num_envs, device)
    except InputError as error:
        reason = str(error).replace("vision.weights", "servo.weights")
        if settings.model == "servo" or settings.servo.weights:
            raise InputError(reason) from None
        log.warning("warning: the table will have no servo: %s", reason)
        return None


def _record(
    folder: Path, settings: EvaluateSettings, candidate: Candidate, image_size: tuple[int, int] | None
) -> tuple[dict[str, Any], list[Flight]]:
    """Fly the episodes, and write their tables and video."""
    recorder, video = FlightRecorder(settings.task), VideoRecorder(settings.video_episodes, settings.num_envs)
    env, done, interval = settings.env, None, settings.scene.decision_interval
    if candidate.done and settings.backend.name == "twin":
        env, done = env.coasting(IN_TIME), DoneRecorder(candidate.done)

    def watch(decision: Decision) -> None:
        recorder(decision)
        video(decision)
        if done:
            done(decision)

    results = _fly(settings, candidate, EnvFactory(env, image_size), watch)
    flights = recorder.flights(results.episodes, interval)
    measures = write_tables(folder, settings, flights)
    if settings.video_episodes:
        video.write(folder / VIDEO, results.episodes, candidate.perception, 1 / interval)
    return results.metrics() | measures | (done.metrics(results.episodes) if done else {}), flights


def _score(settings: EvaluateSettings, candidate: Candidate, env: EnvSettings) -> dict[str, Any]:
    return _fly(settings, candidate, EnvFactory(env, candidate.image_size)).metrics()


def _fly(
    settings: EvaluateSettings,
    candidate: Candidate,
    factory: EnvFactory,
    watch: Callable[[Decision], None] | None = None,
) -> Results:
    with open_envs(settings, factory) as env:
        return run_episodes(env, candidate.agent, settings.episodes, _seed(settings), watch, final=True)


def _seed(settings: EvaluateSettings) -> int:
    return env_seed(settings.seed, Purpose.EVALUATION)
