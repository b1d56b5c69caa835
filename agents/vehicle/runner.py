"""Put a flight or a replay together, and leave its files."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from agents.reports.files import REPORT
from agents.vehicle.camera import Camera, is_recording, recording_of, source_of
from agents.vehicle.controller import ExportedController
from agents.vehicle.flight import Flight
from agents.vehicle.link import Link
from agents.vehicle.recorder import EVENTS, LOGS, Recorder
from agents.vehicle.replay import replay
from agents.vehicle.settings import FlySettings
from agents.vehicle.supervisor import INTERRUPTED
from agents.vehicle.view import View
from configs.output import claimed
from configs.schema import InputError
from configs.signals import deferred_interrupt


def fly(settings: FlySettings) -> tuple[Path, dict[str, Any]]:
    if not (settings.mavlink or is_recording(settings.video)):
        raise InputError("with mavlink=null there is no vehicle, so video= must be a recording to replay")
    if settings.out and (settings.out / EVENTS).exists():  # `claimed` would clear away a run that was cut off
        raise InputError(f"{settings.out} already holds a flight; choose another out=, or leave it out")
    controller = ExportedController(settings.model)
    view = View(settings, controller.layout)
    saved = settings.model_copy(update={"video": settings.shown_video})
    with claimed(settings.out, "flight", saved, (*LOGS, REPORT)) as folder:
        recorder = Recorder(folder, controller)
        try:
            with closing(recorder):
                _run(settings, controller, view, recorder)
        except BaseException:
            with suppress(Exception):  # it would hide the cause
                _wind_up(folder, recorder)
            raise
        if (metrics := _wind_up(folder, recorder)) is None:
            interrupted = recorder.stop == INTERRUPTED
            raise KeyboardInterrupt if interrupted else InputError("it stopped before its first decision")
    return folder, metrics


def _run(settings: FlySettings, controller: ExportedController, view: View, recorder: Recorder) -> None:
    if not settings.mavlink:
        with deferred_interrupt() as interrupted:
            replay(recording_of(settings), settings.limits, controller, view, recorder, interrupted)
        return
    if is_recording(settings.video) and not settings.watch:
        recorder.say("warning: the video is a recording, so the vehicle is steered blind; this is for the bench alone")
    source = source_of(settings)
    link = Link(settings.mavlink, settings.parameters, settings.watch, recorder.say, recorder.keep)
    # Ctrl-Z would freeze this program with the sticks on, so it stops the flight too.
    with (
        closing(link),
        closing(Camera(source, settings)) as camera,
        deferred_interrupt("SIGTSTP", "SIGQUIT") as interrupted,
    ):
        Flight(settings, controller, view, link, camera, recorder, interrupted).run()


def _wind_up(folder: Path, recorder: Recorder) -> dict[str, Any] | None:
    """With no decision there was no flight, and the folder can be given again."""
    if not recorder.decisions:
        for name in LOGS:
            (folder / name).unlink()
        return None
    from agents.vehicle.report import write_report  # its plotting takes time and memory that a flight has no use for

    return write_report(folder)
