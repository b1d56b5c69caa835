"""Labelled stills from the scene's data-collection mode."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np

from envs.settings import EnvSettings, UnityBackend
from envs.unity.api7_player import Api7Player
from envs.unity.api7_sensors import at_rest
from envs.unity.current import CurrentBackend
from envs.unity.frames import Camera

# The gate is hidden in every second still, and every second pair has other objects strewn about it.
MODES = [{"CollectData": 1, "EnableNoise": noise, "Positive": shown} for noise in (0, 1) for shown in (1, 0)]
RUN = 8  # stills in one mode, since a change of mode costs API-7 an exchange
PATIENCE = 100  # exchanges for them


class Still(NamedTuple):
    frame: np.ndarray  # (height, width, 3) uint8
    gate: np.ndarray  # (4,) left, top, right, bottom, as fractions of the frame, not cut to it; empty of area if hidden


def stills(
    settings: EnvSettings, image_size: tuple[int, int], random: np.random.Generator
) -> Generator[Still, None, None]:
    """An endless stream from one player, which quits when the stream is closed."""
    assert isinstance(settings.backend, UnityBackend)
    if settings.backend.protocol == "current":
        with closing(CurrentBackend(settings, 1, image_size)) as backend:
            while True:
                yield from (_ported(backend, mode, random) for mode in MODES)
    with closing(Api7Player.launch(settings.backend, 1)[0]) as player:
        camera = Camera(player, image_size)
        while True:
            runs = [list(islice(_original(player, camera, mode), RUN)) for mode in MODES]
            yield from (still for group in zip(*runs, strict=True) for still in group)


def _ported(backend: CurrentBackend, mode: dict[str, int], random: np.random.Generator) -> Still:
    only = np.ones(1, bool)
    backend.reset(only, random.integers(2**63, size=1), mode)
    centre, size = backend.named_boxes()["gate_box"].reshape(2, 2)
    return Still(backend.render(only)[0], np.concatenate([centre - size / 2, centre + size / 2]))


def _original(player: Api7Player, camera: Camera, mode: dict[str, int]) -> Iterator[Still]:
    player.restart(mode)
    player.report()  # a reset shows an episode's start, for which the box means nothing; only an action stages a pose
    for _ in range(PATIENCE):
        player.act(np.zeros(4))
        report = player.report()
        if report.gate_shown and not report.box.any():
            raise player.fault("sends no box for the gate, so it has no data-collection mode")
        if not report.done:  # a pose that touches a trigger makes the scene reset itself
            frame = camera.frame(report.picture)
            camera.watch(frame, at_rest(report))
            yield Still(frame, camera.fractions(report.box) * report.gate_shown)
    raise player.fault(f"staged fewer than {RUN} poses in {PATIENCE} tries")
