"""`agents.fly` against `agents.simulate`, over sockets. Times are the simulated vehicle's."""

import csv
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from pymavlink import mavutil
from pytest import approx

from agents import fly
from agents.vehicle import runner
from agents.vehicle.ardusub import Mode
from agents.vehicle.controller import ExportedController
from agents.vehicle.settings import FlySettings
from configs.saved import restore
from configs.schema import InputError
from representations.datasets.video import Video
from tests.agents.vehicle.rig import ACTION, Rig, controller
from tests.sandbox import ROOT

pytestmark = pytest.mark.xdist_group("flights")
AT = 0.6  # s after arming
DEFAULTS = fly.FLY.compose(complete=False)


def usual(limit):
    return f"limits.{limit}={DEFAULTS['limits'][limit]}"


# The vehicle's options, the runner's, and the rule that must stop it.
FAULTS = {
    "video_lost": (f"faults.video_lost={AT}", usual("video"), "stale_video"),
    "video_frozen": (f"faults.video_frozen={AT}", usual("video"), "frozen_video"),
    "video_black": (f"faults.video_black={AT}", usual("video"), "black_video"),
    "telemetry_lost": (f"faults.telemetry_lost={AT}", usual("telemetry"), "stale_telemetry"),
    "depth_lost": (f"faults.depth_lost={AT}", usual("telemetry"), "stale_telemetry"),
    "attitude_nan": (f"faults.attitude_nan={AT}", "", "broken_telemetry"),
    "takeover": (f"faults.takeover={AT}", "", "mode"),
    "time": ("", f"limits.time={AT}", "time_limit"),
    "done": ("", "", "done"),
    "hang": ("", usual("deadline"), "deadline"),
    "crash": ("", "", "error"),
}
TUNED = (
    "SYSID_MYGCS=7 JS_GAIN_DEFAULT=0.75 JS_THR_GAIN=2 RC4_DZ=80 ACRO_YAW_P=2 BARO2_GND_PRESS=84e3 BARO_SPEC_GRAV=1.2"
)
OTHERS = {
    "sinking": ("faults.sinking=0 scene.approach.depth=[1,1]", "limits.depth=[0.2,1.25]"),
    "rising": ("vehicle.buoyancy=[30,30] scene.approach.depth=[1,1]", "limits.depth=[0.75,5]"),
    "leak": ("faults.leak=2.1", ""),
    "tuned": (" ".join(f"parameters.{each}" for each in TUNED.split()), "limits.time=1.2"),
    "old": ("firmware=4.0.3", "limits.time=1.2"),
    "mute": ("faults.parameters_lost=0", "limits.time=1.2"),
    "watch": ("", "arm=false watch=true limits.time=0.6"),
    "unarmed": ("", "arm=false wait=1.5"),
    "on_deck": ("faults.video_black=0 faults.depth_lost=0", "wait=3"),
    "frozen": ("faults.video_frozen=0", "wait=3"),
    "no_failsafe": ("parameters.FS_PILOT_INPUT=0", ""),
    "narrow": ("", "field_of_view=60"),
}


class Failing(ExportedController):
    """By the name of its file, it hangs or raises at its fourth decision."""

    def __init__(self, path):
        self.name, self.calls = path.stem, -1
        super().__init__(path)

    def act(self, frame, readings):
        self.calls += 1
        if self.calls == 4 and self.name == "hang":
            time.sleep(1.2)
        if self.calls == 4 and self.name == "crash":
            raise ZeroDivisionError("the policy broke")
        return super().act(frame, readings)


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    """They mostly wait, so several fly at once. Plotting would hold up the others, and is left out.

    One that was mistimed while the machine held its vehicle up says nothing of the runner, and flies again alone.
    """
    cases = OTHERS | FAULTS

    def flown(name, folder):
        vehicle, options, *_ = cases[name]
        action = (*ACTION[:2], 0.1, ACTION[3]) if name in ("tuned", "old", "mute") else ACTION
        model = controller(folder / f"{name}.onnx", action, 4 if name == "done" else 10**6)
        rig, out, error = Rig(*vehicle.split()), folder / name, None
        overrides = [f"model={model}", f"out={out}", *rig.options, "arm=true", "limits.time=9", *options.split()]
        with rig.running():
            try:
                runner.fly(FlySettings.checked(restore(DEFAULTS, overrides)))
            except (InputError, ZeroDivisionError) as raised:
                error = raised
            count = len(rig.ticks) + (60 if name == "takeover" else 3)
            rig.until(lambda: len(rig.ticks) > count)
        events = (out / "events.log").read_text() if out.exists() else None
        return SimpleNamespace(rig=rig, out=out, events=events, error=error, action=action)

    with Rig().running():  # the first compiles the twin
        pass
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(4) as pool:
        patch.setattr(runner, "ExportedController", Failing)
        patch.setattr("agents.vehicle.report.write_report", lambda folder: {})
        results = dict(
            zip(cases, pool.map(flown, cases, [tmp_path_factory.mktemp("flights")] * len(cases)), strict=True)
        )
        for name in [*FAULTS] * 2:
            rig, rightly = results[name].rig, f"({FAULTS[name][2]})" in (results[name].events or "")
            if rig.was_starved and not (rightly and is_in_time(rig)):
                results[name] = flown(name, tmp_path_factory.mktemp(name))
    return results


def is_in_time(rig):
    return bool(rig.steered) and rig.steered[0].seconds < AT and AT / 2 < rig.steered[-1].seconds < AT + 1


def rows_of(folder):
    with (folder / "trajectories.csv").open() as file:
        return [{name: float(value or "nan") for name, value in row.items()} for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", FAULTS)
def test_the_sticks_are_neutral_within_a_second_of_a_fault(flights, name):
    flight = flights[name]
    assert f"stopped ({FAULTS[name][2]})" in flight.events
    assert is_in_time(flight.rig), [tick.seconds for tick in flight.rig.steered]
    # By its own sticks, and not through the disarming that follows.
    assert flight.rig.ticks[[*map(id, flight.rig.ticks)].index(id(flight.rig.steered[-1])) + 1].armed
    assert flight.rig.ticks[-1].armed == (name == "takeover")
    assert isinstance(flight.error, ZeroDivisionError) == (name == "crash")


@pytest.mark.parametrize(("name", "sign"), [("sinking", 1), ("rising", -1)])
def test_it_stops_at_a_depth_limit(flights, name, sign):
    rig = flights[name].rig
    beyond = [tick.seconds for tick in rig.ticks if sign * (11 - tick.moment.info["position"][0, 1] - 1) > 0.25]
    assert "stopped (depth)" in flights[name].events
    assert rig.steered[-1].seconds == approx(beyond[0] if beyond else rig.steered[-1].seconds, abs=0.7)
    assert sign * (rows_of(flights[name].out)[-1]["depth"] - 1) > 0.05


def test_it_stops_at_the_vehicles_own_failsafe(flights):
    assert "stopped (failsafe)" in flights["leak"].events
    assert 2 < flights["leak"].rig.steered[-1].seconds < 3.1


def test_it_leaves_a_vehicle_that_a_person_has_taken_even_once_that_is_back_in_stabilize(flights):
    ticks = flights["takeover"].rig.ticks
    assert (ticks[-1].mode, ticks[-1].armed) == (Mode.STABILIZE, True)
    assert {tick.piloted for tick in ticks if (tick.seconds or 0) > AT + 0.5} == {ticks[-1].piloted}


@pytest.mark.parametrize("name", ["leak", "tuned", "old", "mute"])
def test_the_vehicle_does_what_the_policy_asks_and_the_policy_reads_what_the_vehicle_does(flights, name):
    flight = flights[name]
    assert flight.rig.steered[-1].moment.action[0] == approx(flight.action, abs=0.003)
    truth = np.mean([tick.moment.sensors[0] for tick in flight.rig.steered], 0)
    assert np.mean([row["depth"] for row in rows_of(flight.out)]) == approx(truth[9], abs=0.06)
    assert rows_of(flight.out)[-1]["yaw_rate"] > 0.05
    assert ("RC4_DZ=40 (assumed)" in flight.events) == (name == "mute")


def test_watching_sends_nothing(flights):
    flight = flights["watch"]
    log = mavutil.mavlink_connection(str(flight.out / "telemetry.tlog"))
    assert {message.get_srcSystem() for message in iter(log.recv_msg, None)} == {1}
    assert flight.rig.pilot._heard == -np.inf
    assert not flight.rig.pilot._rates["SCALED_IMU"]
    assert [row["action_yaw"] for row in rows_of(flight.out)][:2] == [0.25, 0.25]
    assert "it would not steer: the vehicle is disarmed" in flight.events


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("unarmed", "the vehicle is in Manual, not Stabilize; the vehicle is disarmed"),
        ("on_deck", "the video is black; the depth does not come"),
        ("frozen", "the video is frozen, or nothing in view moves"),
        ("no_failsafe", "FS_PILOT_INPUT=0"),
        ("narrow", "train it with camera.field_of_view=60"),
    ],
)
def test_a_failed_check_is_told_and_nothing_is_touched(flights, name, words):
    flight = flights[name]
    assert words in str(flight.error)
    assert {(tick.piloted, tick.armed, tick.mode) for tick in flight.rig.ticks} == {(-np.inf, False, Mode.MANUAL)}
    assert not flight.out.exists()


def test_with_nothing_there_it_says_what_is_missing(tmp_path):
    with pytest.raises(InputError, match=r"no video has come from rtp://.*no ArduSub is heard on udpin:"):
        fly.main(fly.FLY, [f"model={controller(tmp_path / 'c.onnx')}", *Rig().options, "wait=0.1", f"out={tmp_path}"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_stops_it_and_a_kill_leaves_its_log(tmp_path, number):
    """A person arms this one."""
    out = tmp_path / "out"
    with Rig(f"parameters.FS_PILOT_TIMEOUT={1.3 if number == signal.SIGINT else 0.7}").running() as rig:
        options = [f"model={controller(tmp_path / 'c.onnx')}", *rig.options, f"out={out}"]
        with subprocess.Popen([sys.executable, "-m", "agents.fly", *options], cwd=ROOT) as process:
            rig.until(lambda: rig.pilot._rates["SCALED_IMU"] and time.sleep(1.1) is None)
            assert rig.pilot.piloted == -np.inf
            rig.pilot._armed_at, rig.pilot.mode, rig.pilot.armed = rig.vehicle._now, Mode.STABILIZE, True
            rig.until(lambda: (out / "trajectories.csv").read_text().count("\n") > 3)
            sent = rig.ticks[-1].seconds
            process.send_signal(number)
            rig.until(lambda: not rig.ticks[-1].armed)
    assert rig.steered[-1].seconds - sent < 1
    if number == signal.SIGKILL:
        with pytest.raises(InputError, match="already holds a flight"):
            fly.main(fly.FLY, options)
        with (out / "trajectories.csv").open("ab") as file:
            file.write(b"9,1.8,0.0\0\0\0")
    metrics = fly.main(fly.FLY, [f"report={out}"])
    assert (process.returncode, metrics["stop"]) == (
        (130, "interrupted") if number == signal.SIGINT else (-9, "cut_off")
    )
    assert metrics["mean_length"] >= 3
    assert len(list(Video.open(out / "camera.mp4").images())) >= metrics["mean_length"] - 2
    assert "data:video/mp4" in (out / "report.html").read_text()
