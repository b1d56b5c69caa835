"""Every command on a small job and on a large one, start-up included. Neither cost may grow faster than the job."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
import yaml
from PIL import Image

from benchmarks.measuring import Effort, Figure, command, scratch
from benchmarks.simulators import staged
from configs.output import CONFIG

COMMANDS = (
    *(f"agents.{name}" for name in ("train", "evaluate", "compare", "export")),
    *(f"representations.{name}" for name in ("generate", "train", "evaluate", "encode", "edit")),
)
ALONE = "workers=0 evaluation.episodes=8 evaluation.final_episodes=8"
PIXELS = "vision=conv num_envs=24 steps=768 task.max_steps=200 vision.image_size=[{n},{n}]"
STILLS = "dataset.train={n} dataset.val=100 dataset.test=100 dataset.clips={{train:1,val:1,test:1}}"
STILL_COUNTS = 2000, 20_000


class Pair(NamedTuple):
    """`arguments` has the size as {n}, and all the jobs' folder as {root}. Each writes to NAME-SIZE in it."""

    name: str
    module: str
    arguments: str
    unit: str
    sizes: tuple[int, int]
    power: int = 1  # of the size, that the job grows with


PAIRS = (
    Pair("steps", "agents.train", f"{ALONE} steps={{n}}", "decisions", (12_288, 122_880)),
    Pair("envs", "agents.train", f"{ALONE} num_envs={{n}} steps=1", "envs for one update", (1, 2048)),
    Pair("pixels", "agents.train", f"{ALONE} {PIXELS}", "px", (64, 416), 2),
    Pair("flown", "agents.evaluate", "model=pretrained episodes={n}", "episodes", (500, 5000)),
    Pair("compared", "agents.compare", "runs={root}/study-{n}/*", "runs", (10, 100)),
    Pair("exported", "agents.export", "model={root}/pixels-{n}", "px", (64, 416), 2),
    Pair("data", "representations.generate", STILLS, "frames", STILL_COUNTS),
    Pair("trained", "representations.train", "data={root}/data-{n} steps=20", "frames, 20 steps", STILL_COUNTS),
    Pair(
        "scored",
        "representations.evaluate",
        "model=pretrained data={root}/data-{n} split=train",
        "frames",
        STILL_COUNTS,
    ),
    Pair("encoded", "representations.encode", "model=pretrained-rdir source={root}/{n}.mp4", "frames", (300, 3000)),
    Pair("edited", "representations.edit", "model=pretrained-rdir source={root}/{n}.png", "px", (416, 4160), 2),
)


def commands(effort: Effort) -> Iterator[Figure]:
    yield Figure("The slowest `--help`", max(command(module, ["--help"]).seconds for module in COMMANDS), "s")
    with scratch() as root:
        for pair in PAIRS:
            sizes, runs = pair.sizes[: 1 if effort.rehearsal else 2], []
            for size in sizes:
                _prepare(pair.name, root, size)
                arguments = [each.format(n=size, root=root) for each in pair.arguments.split()]
                runs.append(command(pair.module, [*arguments, f"out={root}/{pair.name}-{size}"]))
            small, large, growth = runs[0], runs[-1], (sizes[-1] / sizes[0]) ** pair.power
            yield Figure(
                f"`{pair.module}`, {sizes[-1]:,} {pair.unit} ({large.megabytes:,.0f} MB)",
                large.seconds,
                "s",
                f"{growth:,.0f} jobs of {sizes[0]:,} ({small.seconds:.1f} s and {small.megabytes:,.0f} MB each)",
                growth * small.seconds,
                target=1,
                lower_is_better=True,
            )


def _prepare(name: str, root: Path, size: int) -> None:
    """The inputs that no earlier job has left."""
    if name == "compared":
        for seed in range(size):
            run = Path(shutil.copytree(next(root.glob("steps-*")), root / f"study-{size}" / str(seed)))
            (run / CONFIG).write_text(yaml.safe_dump(yaml.safe_load((run / CONFIG).read_text()) | {"seed": seed}))
    elif name == "encoded":
        frames = staged(10, (480, 640))
        writer = imageio_ffmpeg.write_frames(
            str(root / f"{size}.mp4"), (640, 480), fps=30, output_params=["-preset", "ultrafast"]
        )
        writer.send(None)
        for number in range(size):  # ten scenes, each drifting sideways
            writer.send(np.roll(frames[number // 30 % 10], 2 * (number % 30), 1))
        writer.close()
    elif name == "edited":
        Image.fromarray(staged(1, (416, 416))[0]).resize((size, size)).save(root / f"{size}.png")
