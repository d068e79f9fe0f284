#!/usr/bin/env python3
"""Time `cornu track` beside trackpy on a million detections, and score the links of both.

Cornu's time is that of the whole command with no options: reading the CSV, linking, velocities
and writing. trackpy's is that of linking alone, on a table in memory, with its compiled code warm
and with the best of several settings on the opening frames.
"""

import argparse
import contextlib
import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import tracer_flows

SPACING_UM, STEP_UM = 66.0, 20.0
GOAL = 10.0


@dataclass
class Outcome:
    seconds: float
    cpu_seconds: float
    right: float
    wrong: float

    def __str__(self) -> str:
        times = f"{self.seconds:7.2f} s ({self.cpu_seconds:.2f} s of CPU)"
        return f"{times}  {self.right:8.3%} of true links, {self.wrong:.3%} wrong"


def run_cornu(command: Path, table: tracer_flows.Table) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        tracer_flows.save(table, f"{folder}/in.csv")
        arguments = ["track", f"{folder}/in.csv", "--device", "cpu", "-o", f"{folder}/out.csv"]
        cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        start = time.perf_counter()
        subprocess.run([command, *arguments], check=True)
        seconds = time.perf_counter() - start
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
        links = np.loadtxt(f"{folder}/out.csv", delimiter=",", skiprows=1, usecols=(0, 4, 5))
    return Outcome(seconds, cpu_seconds, *tracer_flows.score_links(*links.T))


def run_trackpy(table: tracer_flows.Table, search_um: float, memory: int) -> Outcome:
    import pandas
    import trackpy

    trackpy.quiet()
    detections = pandas.DataFrame(table).astype({"frame": int})
    start, cpu_start = time.perf_counter(), time.process_time()
    linked = trackpy.predict.NearestVelocityPredict().link_df(
        detections, search_um, memory=memory, pos_columns=["x_um", "y_um", "z_um"]
    )
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    columns = (linked[name].to_numpy(float) for name in ("frame", "truth", "particle"))
    return Outcome(seconds, cpu_seconds, *tracer_flows.score_links(*columns))


def run_tuned_trackpy(table: tracer_flows.Table) -> tuple[Outcome, tuple[float, int]]:
    """With the best setting that gets through: trackpy gives up on a large knot of particles."""
    import trackpy

    opening = {name: column[table["frame"] < 12] for name, column in table.items()}
    merits = {}
    for setting in itertools.product((20.0, 25.0, 30.0), (0, 1)):
        with contextlib.suppress(trackpy.SubnetOversizeException):
            outcome = run_trackpy(opening, *setting)
            merits[setting] = outcome.right - outcome.wrong
    for setting in sorted(merits, key=lambda setting: -merits[setting]):
        with contextlib.suppress(trackpy.SubnetOversizeException):
            return run_trackpy(table, *setting), setting
    sys.exit("trackpy gave up with every setting")


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else os.uname().machine}, {len(os.sched_getaffinity(0))} cores"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(os.environ.get("CORNU_BUILD", "build")))
    parser.add_argument("--particles", type=int, default=2000, help="in a frame")
    parser.add_argument("--frames", type=int, default=516)
    options = parser.parse_args()

    side = SPACING_UM * options.particles ** (1 / 3)
    motion = tracer_flows.cellular_flow(side, STEP_UM)
    table = tracer_flows.record(motion, options.particles, options.frames, (side, side, side))
    print(f"Linking {len(table['frame']):,} detections in {options.frames} frames; {processor()}")
    ours = run_cornu(options.build / "cornu", table)
    print(f"  cornu    {ours}")
    sound = ours.right >= 0.99 and ours.wrong <= 0.005
    try:
        theirs, (search_um, memory) = run_tuned_trackpy(table)
    except ImportError:
        print("  trackpy is not installed (pip install trackpy numba)")
        return 0 if sound else 1
    print(f"  trackpy  {theirs}; velocity prediction, range {search_um:g} um, memory {memory}")
    ratio = theirs.seconds / ours.seconds
    verdict = "met" if ratio >= GOAL else "missed"
    print(f"  {ratio:.1f} times as fast; the goal of {GOAL:g} is {verdict}")
    return 0 if sound and ours.right >= theirs.right and ours.wrong <= theirs.wrong else 1


if __name__ == "__main__":
    sys.exit(main())
