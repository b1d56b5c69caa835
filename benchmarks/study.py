"""The thesis's two experiments on the twin: every reward, and every vision option, at one step budget.

python benchmarks/study.py runs/study

Run it again after an interruption: finished runs are kept and unfinished ones resumed.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SEEDS = (1, 2, 3)
REPEATED = ("none", "bbox", "basic", "raw", "ssdir", "rdir", "conv")
SUFFIXED = tuple(f"{base}-{suffix}" for base in ("basic", "raw", "conv") for suffix in ("fc", "bb", "bb-fc"))
ONCE = ("oracle", "yolo", *SUFFIXED)  # `default` is another name for bbox
OTHER_REWARDS = ("position", "velocity", "noangvel")  # with bbox, as in the thesis

RUNS = [
    *(("complex", vision, seed) for seed in SEEDS for vision in REPEATED),
    *(("complex", vision, SEEDS[0]) for vision in ONCE),
    *((reward, "bbox", SEEDS[0]) for reward in OTHER_REWARDS),
]


def command(module: str, *overrides: str) -> bool:
    # Many single-threaded runs side by side use the cores better than Ray does for one.
    alone = {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-m", module, *overrides], env=alone, capture_output=True, text=True)
    verdict = done.stderr.splitlines()[-1:] if done.returncode else done.stdout.splitlines()[:1]
    print(overrides[0], *verdict, flush=True)
    return done.returncode == 0


def train(root: Path, steps: int, reward: str, vision: str, seed: int) -> bool:
    folder = root / "runs" / f"{reward}_{vision}_{seed}"
    if (folder / "metrics.json").exists():
        return True
    if (folder / "last.pt").exists():
        return command("agents.train", f"resume={folder}")
    options = f"reward={reward}", f"vision={vision}", f"seed={seed}", f"steps={steps}"
    return command("agents.train", f"out={folder}", *options, "workers=0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=400_000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    parser.add_argument("--only", nargs="+", metavar="VISION", help="train only these vision options")
    args = parser.parse_args()

    runs = [run for run in RUNS if not args.only or run[1] in args.only]
    with ThreadPoolExecutor(args.jobs) as pool:
        finished = list(pool.map(lambda run: train(args.out, args.steps, *run), runs))
    for experiment, pattern in (("rewards", "*_bbox_*"), ("vision", "complex_*")):
        shutil.rmtree(args.out / f"{experiment}-report", ignore_errors=True)
        command("agents.compare", f"runs={args.out / 'runs' / pattern}", f"out={args.out / f'{experiment}-report'}")
    sys.exit(not all(finished))


if __name__ == "__main__":
    main()
