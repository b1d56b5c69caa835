"""The field task on vehicles, cameras and gates drawn at random, each trained with the default settings.

python -m benchmarks.field runs/field --teams 10 --seeds 1 2 3
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml

SIDES = [(x, z) for z in (1, -1) for x in (1, -1)]


def vehicle(random):
    """8 to 50 kg, with the BlueROV2's coefficients for its areas to within a factor of two, and 6 or 8 thrusters."""
    mass = random.uniform(8, 50)
    shape = np.array([1, random.uniform(0.45, 0.8), random.uniform(0.9, 1.5)])
    wide, high, long = size = shape * (mass / random.uniform(300, 450) / shape.prod()) ** (1 / 3)
    areas = {"surge": wide * high, "sway": high * long, "heave": wide * long}
    moments = {"roll": wide**2 + high**2, "pitch": high**2 + long**2, "yaw": wide**2 + long**2}
    inertia = {axis: 0.7 * mass * square / 12 for axis, square in moments.items()}
    force = random.uniform(25, 50)
    level = [{"position": [0.35 * wide * x, 0, 0.35 * long * z], "direction": [-x * z, 0, 1]} for x, z in SIDES]
    places = SIDES if random.random() < 0.6 else [(1, 0), (-1, 0)]
    upright = [{"position": [0.4 * wide * x, 0, 0.25 * long * z], "direction": [0, 1, 0]} for x, z in places]

    def each(linear, angular):
        return {axis: linear(area) * random.uniform(0.7, 1.4) for axis, area in areas.items()} | {
            axis: angular * moment for axis, moment in inertia.items()
        }

    return {
        "defaults": ["bluerov2", "_self_"],
        "size": size.tolist(),
        "mass": mass,
        "inertia": inertia,
        "centre_of_buoyancy": [0, high * (0.06 if places is SIDES else 0.18), 0],
        "added_mass": each(lambda area: 100 * area**1.5 + 0.3 * mass, 0.5),
        "linear_drag": each(lambda area: 70 * area, 1),
        "quadratic_drag": each(lambda area: 750 * area, 2.5),
        "thrusters": [{**thruster, "force": force} for thruster in level + upright],
    }


def camera(random, size):
    position = [0, random.uniform(-0.2, 0.3) * size[1], 0.5 * size[2]]
    return {"position": position, "field_of_view": random.uniform(40, 100), "near": 0.1}


def gate(random):
    """Two posts under a bar, with an opening of 1.2 to 3 m by 1.2 to 1.6 m."""
    wide, high, radius = random.uniform(1.2, 3), random.uniform(1.2, 1.6), random.uniform(0.025, 0.05)
    posts = [[0.9, 0.3, 0], [0.8, 0.02, 0.02], [0.9, 0.8, 0.1]][random.integers(3)]
    bar = [[0.03, 0.03, 0.03], [0.9, 0.9, 0.9], posts][random.integers(3)]
    ends = [
        ([0, 0, 0], [0, high, 0], posts),
        ([wide, 0, 0], [wide, high, 0], posts),
        ([0, high, 0], [wide, high, 0], bar),
    ]
    pipes = [{"start": start, "end": end, "radius": radius, "colour": colour} for start, end, colour in ends]
    return {"target": [wide / 2, high / 2, 0], "pipes": pipes}


def describe(folder, team):
    """Write the team's three files, and return the options that choose them."""
    random = np.random.default_rng(team)
    own = vehicle(random)
    files = {"vehicle": own, "camera": camera(random, own["size"]), "gate": gate(random)}
    for group, values in files.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        (folder / group / f"team{team}.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(values))))
    return ["--config-dir", str(folder), *(f"{group}=team{team}" for group in files)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--teams", type=int, default=10)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    args = parser.parse_intermixed_args()
    for team in range(args.teams):
        options = describe(args.out / "descriptions", team)
        sweep = "-m", f"seed={','.join(map(str, args.seeds))}", f"out={args.out / f'team{team}'}", *args.overrides
        subprocess.run([sys.executable, "-m", "agents.train", "task=pass", "water=ocean", *options, *sweep], check=True)


if __name__ == "__main__":
    main()
