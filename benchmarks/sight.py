"""How far each detector sees the gate in natural water, from the starts of `task=pass`.

python benchmarks/sight.py pretrained-field pretrained
"""

import sys

import numpy as np
import torch

from envs.world import default_world
from representations.checkpoint import detector_of, load
from representations.datasets.records import edges_of
from representations.detectors.detector import Detector
from representations.models.boxes import iou
from sim.twin import Twin

STARTS = 3000  # for each figure; about one in six faces the whole gate
DISTANCES = (4, 6, 8, 10)  # m
WATERS = {
    **{f"{green:.2f} /m": ("water=ocean", f"water.fog_density=[{green},{green}]") for green in (0.06, 0.18, 0.3)},
    "0.30 /m, types II, III and 1C": ("water=ocean", "water.fog_density=[0.3,0.3]", "water.optics.types=[II,III,1C]"),
    "Type II": ("water=jerlov2",),
}


@torch.no_grad()
def best_boxes(detector: Detector, twin: Twin, chosen: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Whether the most confident gate in each chosen frame passes the detector's threshold, and its box."""
    found, gate = detector(torch.from_numpy(twin.render(chosen))), detector.classes.index("gate")
    best = found._replace(scores=found.scores[..., gate : gate + 1]).best()
    return best[:, 0] >= detector.selection.threshold, best[:, 1:]


def started(detector: Detector, *overrides: str) -> tuple[Twin, np.ndarray]:
    twin = Twin(default_world("scene=open", *overrides), STARTS, detector.image_size)
    twin.reset(None, np.arange(STARTS))
    return twin, twin.named_boxes()["gate_box"]


def recall(detector: Detector, water: tuple[str, ...], distance: float) -> float:
    """At IoU 0.5, over the starts at which both posts are in the frame."""
    twin, boxes = started(detector, *water, f"scene.approach.distance=[{distance},{distance}]")
    left, _, right, _ = edges_of(boxes).T
    chosen = (boxes[:, 2] > 0) & (left > 1e-3) & (right < 1 - 1e-3)
    sure, where = best_boxes(detector, twin, chosen)
    return (sure & (iou(where, torch.from_numpy(boxes[chosen])) >= 0.5)).float().mean().item()


def false_alarms(detector: Detector, water: tuple[str, ...]) -> float:
    """The share of frames with no gate in which one is reported."""
    twin, boxes = started(detector, *water)
    return best_boxes(detector, twin, (boxes[:, 2] == 0) & (np.arange(STARTS) % 3 == 0))[0].float().mean().item()


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    for name in names:
        detector = detector_of(load(name))
        print(f"\n| `{name}` | {' | '.join(f'{distance} m' for distance in DISTANCES)} | False alarms |")
        print("|---" * (len(DISTANCES) + 2) + "|")
        for label, water in WATERS.items():
            recalls = " | ".join(f"{recall(detector, water, distance):.2f}" for distance in DISTANCES)
            print(f"| {label} | {recalls} | {false_alarms(detector, water):.3f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
