"""Fly a controller or the pilot for a number of episodes, and write up what happened."""

from pathlib import Path
from typing import Any

from agents.evaluation.episodes import Agent, Decision, run_episodes
from agents.evaluation.policies import from_frames
from agents.policy.controller import Controller
from agents.policy.footprint import check_evaluation_fits
from agents.reports import flight_plots
from agents.reports.breakdown import breakdown
from agents.reports.files import REPORT, cell, write_csv, write_page
from agents.reports.flights import Flight, FlightRecorder, episode_table, trajectory_rows
from agents.reports.video import VideoRecorder
from agents.settings import EvaluateSettings
from agents.training.env_factory import EnvFactory, Purpose, env_seed, open_envs
from configs.output import claimed, write_metrics
from envs.batch import check_shape
from envs.frame_size import IMAGE_SIZE, shaped
from envs.make import check_backend
from envs.pilot import pilot
from representations.training.hardware import choose_device

TRAJECTORIES, EPISODES, VIDEO = "trajectories.csv", "episodes.csv", "camera.mp4"


def evaluate(settings: EvaluateSettings, controller: Controller | None) -> tuple[Path, dict[str, Any]]:
    """With no controller, the pilot flies."""
    asked, settings = settings, settings.model_copy(update={"num_envs": min(settings.num_envs, settings.episodes)})
    filmed = shaped(IMAGE_SIZE, settings.aspect) if settings.video_episodes else None
    image_size = (controller and controller.image_size) or filmed
    check_backend(settings, settings.num_envs, needs_truth=not controller or controller.perception.reads_true_box)
    if controller:
        controller.prepare_for(settings)
    device = choose_device(settings.device)
    check_evaluation_fits(settings, controller, image_size, device)
    check_shape(settings.num_envs, image_size, len(settings.cameras))
    agent: Agent = from_frames(controller.to(device), settings.num_envs) if controller else _piloted
    recorder, video = FlightRecorder(settings.task), VideoRecorder(settings.video_episodes, settings.num_envs)

    def watch(decision: Decision) -> None:
        recorder(decision)
        video(decision)

    with claimed(settings.out, "evaluation", asked, (TRAJECTORIES, EPISODES, VIDEO, REPORT)) as folder:
        with open_envs(settings, EnvFactory(settings.env, image_size)) as env:
            seed = env_seed(settings.seed, Purpose.EVALUATION)
            results = run_episodes(env, agent, settings.episodes, seed, watch, final=True)
        interval = settings.scene.decision_interval
        flights = recorder.flights(results.episodes, interval)
        table = episode_table(flights)
        metrics = results.metrics() | breakdown(table, settings)
        write_metrics(folder, metrics)
        write_csv(folder / TRAJECTORIES, trajectory_rows(flights))
        columns = (map(cell, column.tolist()) for column in table.values())
        write_csv(folder / EPISODES, [list(table), *zip(*columns, strict=True)])
        if settings.video_episodes:
            perception = controller.perception if controller else None
            video.write(folder / VIDEO, results.episodes, perception, 1 / interval)
        _write_report(folder, settings, metrics, flights)
    return folder, metrics


def _piloted(observation: dict[str, Any], info: dict[str, Any], *_: Any) -> Any:
    return pilot(observation, info)


def _write_report(folder: Path, settings: EvaluateSettings, metrics: dict[str, Any], flights: list[Flight]) -> None:
    write_page(
        folder / REPORT,
        "evaluation.html",
        settings=settings,
        metrics=metrics,
        plan=flight_plots.plan_view(flights, settings) if flights[0].is_located else None,
        most_paths=flight_plots.MOST_PATHS,
        examples=flight_plots.examples(flights, settings),
        video=(folder / VIDEO).read_bytes() if settings.video_episodes else None,
    )
