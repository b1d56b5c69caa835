"""One flight: the checks before it, the policy under its supervisor, and letting go.

This thread alone talks to the vehicle, and it waits for nothing: the policy, the video and the log each have their own.
"""

import math
import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from time import monotonic, sleep

from agents.policy.done import DONE
from agents.vehicle.ardusub import Mode
from agents.vehicle.camera import Camera, Shot
from agents.vehicle.controller import ExportedController
from agents.vehicle.conversions import NEUTRAL
from agents.vehicle.link import Link
from agents.vehicle.recorder import Decision, Recorder
from agents.vehicle.settings import FlySettings
from agents.vehicle.supervisor import (
    BY_A_PERSON,
    INTERRUPTED,
    NEVER,
    Rule,
    Stop,
    Supervisor,
    not_ours,
    vehicle_faults,
    video_faults,
)
from agents.vehicle.view import View
from configs.schema import InputError, one_line

TICK = 0.01  # s between two looks at the link
REPEAT = 0.05  # s after which the sticks are sent again
PATIENCE = 2.5  # s for which a check fails before that is told
ARMING_TIME, ASKING_INTERVAL = 4.0, 1.0  # s for the vehicle to change its mode or to arm, and between two requests
SETTLING = 0.5  # s of neutral sticks after a stop, since any one packet may be lost
UNASKED_TIMEOUT = 2.0  # s; telemetry that nobody asked for may come only twice a second


class Flight:
    def __init__(
        self,
        settings: FlySettings,
        controller: ExportedController,
        view: View,
        link: Link,
        camera: Camera,
        recorder: Recorder,
        interrupted: threading.Event,
    ) -> None:
        self._settings, self._controller, self._view, self._interrupted = settings, controller, view, interrupted
        self._link, self._camera, self._recorder = link, camera, recorder
        self._limits = settings.limits.model_copy(update={"telemetry": UNASKED_TIMEOUT} if settings.watch else {})
        self._has_sticks = self._has_armed = False
        self._requests: queue.SimpleQueue[tuple[float, Shot, Mapping[str, float]] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[tuple[float, Shot, Decision] | Exception] = queue.SimpleQueue()

    def run(self) -> None:
        """However it ends, the sticks are neutral first. The log says why."""
        threading.Thread(target=self._decide, daemon=True).start()
        stop = Stop(Rule.ERROR, "it was ended from outside")
        try:
            stop = self._check() or self._take_control() or self._steer()
        except Exception as error:
            stop = Stop(Rule.ERROR, f"of an error: {one_line(error) or type(error).__name__}")
            raise
        finally:
            self._let_go(stop)
            self._requests.put(None)

    def _check(self) -> Stop | None:
        """Wait until nothing is wrong, saying what is."""
        link, began, has_view = self._link, monotonic(), False
        untold: dict[str, float] = {}  # since when each problem has lasted
        while not self._interrupted.wait(TICK):
            if not has_view and self._camera.newest:
                self._view(picture := self._camera.newest.picture)
                self._recorder.say(f"video of {picture.width} × {picture.height} px: {self._view.description}")
                has_view = True
            link.receive(now := monotonic())
            link.ask(now)
            self._recorder.check()
            if not (problems := list(self._problems(now))) and has_view:
                self._describe_vehicle()
                return None
            if now - began > self._settings.wait:
                raise InputError(f"not ready after wait={self._settings.wait:g} s: {'; '.join(problems)}")
            untold = {problem: untold.get(problem, now) for problem in problems}
            for problem in (each for each in problems if now - untold[each] > PATIENCE):
                self._recorder.say(f"waiting: {problem}")
                untold[problem] = math.inf
        return INTERRUPTED

    def _problems(self, now: float) -> Iterator[str]:
        settings, link, telemetry = self._settings, self._link, self._link.telemetry
        for stop in video_faults(now, self._camera.sight, self._limits):
            if self._camera.newest is None:
                hint = self._camera.trouble or "is the camera sending there, and has no other program got the port?"
                yield f"{stop.reason} from {settings.shown_video}: {hint}"
            elif not settings.watch or now - self._camera.began < 1:  # it takes a few pictures to see them move
                yield stop.reason + (", or nothing in view moves" if stop.rule == Rule.FROZEN_VIDEO else "")
        if "HEARTBEAT" not in telemetry.heard:
            hint = "another kind of autopilot is" if link.stranger else "does it send there, to this program alone?"
            yield f"no ArduSub is heard on {settings.mavlink}: {hint}"
            return
        stops = [*vehicle_faults(now, telemetry, self._limits), *(() if settings.arm else not_ours(telemetry))]
        yield from (stop.reason for stop in stops if not settings.watch or stop.rule == Rule.STALE_TELEMETRY)
        if not link.has_asked(now):
            yield "the vehicle's parameters are being read"
        elif link.parameters.FS_PILOT_INPUT == 0 and not settings.watch:
            raise InputError(
                "the vehicle has FS_PILOT_INPUT=0, so nothing would stop it if this program died; set it to 2"
            )

    def _describe_vehicle(self) -> None:
        link, say = self._link, self._recorder.say
        values = (f"{name}={value:g}{' (assumed)' * (name in link.unanswered)}" for name, value in link.parameters)
        say(f"ArduSub {'.'.join(map(str, link.firmware)) or 'of an unknown version'}: {', '.join(values)}")
        if link.gain < 0.99:
            say(f"the pilot gain is {link.gain:.0%}, so the policy gets at most that share of the thrust")

    def _take_control(self) -> Stop | None:
        """With arm=true, ask for Stabilize and then for arming. A person who changes the mode meanwhile wins."""
        link, since, asked, stabilized = self._link, monotonic(), NEVER, False
        while self._settings.arm and (lacking := next(not_ours(link.telemetry), None)):
            now = monotonic()
            if link.telemetry.mode == Mode.STABILIZE and not stabilized:
                since, asked, stabilized = now, NEVER, True
            if stabilized and lacking.rule == Rule.MODE:
                return lacking
            if now - since > ARMING_TIME:
                raise InputError(f"arm=true was refused: {lacking.reason}")
            if now - asked > ASKING_INTERVAL:
                asked, self._has_sticks, self._has_armed = now, True, stabilized
                link.steer(NEUTRAL)  # or it would start with the last sticks that it got
                if stabilized:
                    link.arm(True)
                else:
                    link.stabilize()
            if self._interrupted.wait(TICK):
                return INTERRUPTED
            link.receive(monotonic())
        return None

    def _steer(self) -> Stop:
        link, controller, watch = self._link, self._controller, self._settings.watch
        self._recorder.say("watching" if watch else "steering")
        start = due = sent = monotonic()
        supervisor, told = Supervisor(self._limits, start), set[Stop]()
        sticks, deciding, done = NEUTRAL, False, False
        while not self._interrupted.is_set():
            answer = self._answer(TICK if deciding else min(max(due - monotonic(), 0), TICK))
            self._recorder.check()
            link.receive(now := monotonic())
            facts = now, link.telemetry, self._camera.sight, due, done
            if watch:  # nothing needs stopping, so it is only told
                for stop in set(supervisor.objections(*facts)) - told:
                    if stop.rule == Rule.TIME_LIMIT:
                        return stop
                    self._recorder.say(f"it would not steer: {stop.reason}")
                    told.add(stop)
            elif verdict := supervisor.verdict(*facts):
                return verdict
            if answer:
                sticks = link.sticks(answer[2].action, controller.layout["yaw_rate"])
            if answer or now - sent > REPEAT:
                sent, self._has_sticks = now, not watch
                link.steer(sticks)
            if answer:
                asked, shot, decision = answer
                latency = shot.decoding + monotonic() - asked
                self._recorder.add(decision._replace(seconds=asked - start, latency=latency, sticks=sticks))
                # The policy's memory counts decisions, so a late one is made up for, though not a long stall.
                due, deciding, done = max(due, now - 1) + controller.interval, False, decision.done >= DONE
                if done and watch:
                    controller.reset()
            elif not deciding and now >= due and self._camera.newest:
                self._requests.put((now, self._camera.newest, link.readings(now - controller.interval)))
                deciding = True
        return INTERRUPTED

    def _answer(self, timeout: float) -> tuple[float, Shot, Decision] | None:
        try:
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _decide(self) -> None:
        while request := self._requests.get():
            asked, shot, readings = request
            try:
                action, done = self._controller.act(frame := self._view(shot.picture), readings)
                self._answers.put((asked, shot, Decision(0, frame, readings, action, done, asked - shot.sight.taken)))
            except Exception as error:
                self._answers.put(error)

    def _let_go(self, stop: Stop) -> None:
        """ArduSub keeps the last sticks for seconds, so they are centred even for a person who has taken over."""
        link, until = self._link, monotonic() + SETTLING
        for _ in range(3 * self._has_sticks):
            with suppress(OSError):
                link.steer(NEUTRAL)
        if self._recorder.decisions or stop.rule != Rule.ERROR:
            self._recorder.stopped(stop)
        ours, mode = self._has_sticks and stop.rule not in BY_A_PERSON, link.telemetry.mode
        while ours and link.telemetry.mode == mode and monotonic() < until:
            with suppress(Exception):  # it may be the link that failed
                link.steer(NEUTRAL)
                if self._has_armed and until - monotonic() < SETTLING / 2:
                    link.arm(False)
                sleep(REPEAT)
                link.receive(monotonic())
