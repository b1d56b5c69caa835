"""Env steps on one core, with random actions and with resets, beside ViZDoom and MuJoCo."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from benchmarks.measuring import Effort, Figure, cores, rates, scratch
from envs.make import env_settings
from sim.twin import Twin

GATE = "AUVNav/Gate-v0"
SIZE = 120, 160
CAMERAS, BODIES = 64, 2048  # envs in a batch
FIELD = {"task": "pass", "vehicle": "bluerov2", "water": "ocean"}
SETTLING = 100  # steps before timing, so that episodes end at their usual rate


def stepping(num_envs: int | None, image_size: tuple[int, int] | None, **options: Any) -> Callable[[], int]:
    """Each call steps our envs and returns how many. `num_envs=None` is the single env."""
    actions = itertools.cycle(np.random.default_rng(0).uniform(-1, 1, (256, num_envs or 1, 4)))
    if num_envs is None:
        env = gymnasium.make(GATE, image_size=image_size, **options)
        env.reset(seed=0)

        def step_one() -> int:
            if any(env.step(next(actions)[0])[2:4]):
                env.reset()
            return 1

        return step_one
    # In this mode a reset is extra work. In the other it would count as a step.
    batch = gymnasium.make_vec(GATE, num_envs, image_size=image_size, autoreset_mode="SameStep", **options)
    batch.reset(seed=0)
    return lambda: len(batch.step(next(actions))[1])


def staged(count: int, image_size: tuple[int, int] | None) -> np.ndarray:
    """Frames with a gate and other objects in view."""
    twin = Twin(env_settings(), count, image_size)
    twin.stage(np.arange(count), distractors=True, shown=True)
    return twin.render()


def camera(effort: Effort) -> Iterator[Figure]:
    with cores(1), _doom() as doom:
        sides = stepping(CAMERAS, SIZE), stepping(CAMERAS, SIZE, **FIELD), doom
        ours, field, theirs = rates(effort.seconds, *map(_settled, sides))
    yield Figure("Camera steps, 160 × 120", ours, "/s", "ViZDoom", theirs, target=2)
    yield Figure("The same in the field", field, "/s", "The default scene", ours, target=0.5)


def physics(effort: Effort) -> Iterator[Figure]:
    with cores(1):
        ours, theirs = rates(effort.seconds, _settled(stepping(BODIES, None)), _settled(_mujoco()))
    yield Figure("Steps with no camera", ours, "/s", "MuJoCo, ten substeps", theirs, target=20)


def _settled(step: Callable[[], int]) -> Callable[[], int]:
    for _ in range(SETTLING):
        step()
    return step


@contextmanager
def _doom() -> Iterator[Callable[[], int]]:
    """Its lightest scenario through its own API: one tic a step, no window and no sound.

    A single-player game opens no network socket. Its settings go to a working and a home folder of our own.
    """
    import vizdoom

    with scratch() as folder, chdir(folder):
        os.environ["HOME"] = str(folder)  # each row has a process of its own
        game = vizdoom.DoomGame()
        game.load_config(str(Path(vizdoom.scenarios_path, "basic.cfg")))
        game.set_screen_resolution(vizdoom.ScreenResolution.RES_160X120)
        game.set_screen_format(vizdoom.ScreenFormat.RGB24)
        game.set_window_visible(False)
        game.set_seed(0)
        actions = itertools.cycle(np.eye(3)[np.random.default_rng(0).integers(3, size=997)].tolist())

        def step() -> int:
            game.make_action(next(actions))
            if game.is_episode_finished():
                game.new_episode()
            assert game.get_state().screen_buffer.shape == (*SIZE, 3)
            return 1

        game.init()
        try:
            yield step
        finally:
            game.close()


def _mujoco() -> Callable[[], int]:
    """Our box, its thrust, drag and inertial sensors over a floor, with all ten substeps in one call and no reward."""
    import mujoco

    box: Any = env_settings().vehicle
    half_size = " ".join(str(side / 2) for side in box.size)
    gears = [*(box.max_force * np.eye(6)[:3]), box.max_yaw_torque * np.eye(6)[5]]
    motors = "".join(f'<motor site="centre" gear="{" ".join(map(str, gear))}"/>' for gear in gears)
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="0.02" gravity="0 0 0"/>
          <worldbody>
            <geom type="plane" size="0 0 1" pos="0 0 -3"/>
            <body>
              <joint type="free" damping="{box.mass * box.drag}"/>
              <geom type="box" size="{half_size}" mass="{box.mass}"/>
              <site name="centre"/>
            </body>
          </worldbody>
          <actuator>{motors}</actuator>
          <sensor><accelerometer site="centre"/><gyro site="centre"/></sensor>
        </mujoco>""")
    data, actions = mujoco.MjData(model), np.random.default_rng(0).uniform(-1, 1, (400, 4))
    controls, sensors = data.ctrl, data.sensordata

    def episode() -> int:
        mujoco.mj_resetData(model, data)
        for action in actions:
            controls[:] = action
            mujoco.mj_step(model, data, 10)
            sensors.copy()
        return len(actions)

    return episode
