"""Score and time `holo detect --follow` beside a fresh fit of each frame, at several densities.

The holograms are those of tracer_holograms.py. Times are of the whole command, which learns the
optics too: processor time on the CPU, and otherwise by the clock.
"""

import argparse
import importlib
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
import tracer_holograms
from tracer_holograms import Floats, Scene

COMMAND = Path(os.environ.get("CORNU_BUILD", Path(__file__).parents[1] / "build"), "cornu")

# Up to these densities, following must find its share, and be that much faster.
GOAL_DENSITY, FOUND, FALSE = 0.04, 0.95, 0.02
ORDINARY_DENSITY, SPEED_UP = 0.01, 2


@dataclass
class Outcome:
    seconds: float
    found: float
    false: float
    size_error: float
    links: tuple[float, float] | None

    def __str__(self) -> str:
        text = f"{self.seconds:7.2f} s  {self.found:7.2%} found, {self.false:6.2%} false"
        text += f", diameters within {self.size_error:.2%}"
        return text + ("; {:.2%} of links, {:.2%} wrong".format(*self.links) if self.links else "")


def detect(frames: Path, scene: Scene, places: Floats, device: str, *options: str) -> Outcome:
    table = frames.with_suffix(".csv")
    words = ["holo", "detect", str(frames), *scene.options, "--device", device, *options]
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([COMMAND, *words, "-o", table], check=True, capture_output=True)
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    seconds = processor if device == "cpu" else time.perf_counter() - start
    header, *lines = table.read_text().splitlines()
    names = [
        n for n in header.split(",") if n in "frame x_um y_um z_um diameter_um particle".split()
    ]
    if not lines:
        return Outcome(seconds, 0, 0, np.nan, None)
    columns = [header.split(",").index(name) for name in names]
    rows = dict(
        zip(names, np.loadtxt(lines, delimiter=",", usecols=columns, ndmin=2).T, strict=True)
    )
    truth = tracer_holograms.match(rows, places)
    found, false = tracer_holograms.score(scene, rows["frame"], truth, places)
    has_links = "particle" in rows and found > 0.5
    return Outcome(
        seconds,
        found,
        false,
        float(np.median(abs(rows["diameter_um"] / scene.diameter - 1))),
        tracer_flows.score_links(rows["frame"], truth.astype(np.float64), rows["particle"])
        if has_links
        else None,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--side", type=int, default=128, help="of the frames, in pixels")
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--depth", type=float, default=1.25, help="of the volume, over the side")
    parser.add_argument("--speed", type=float, default=2, help="the rms step, in pixels")
    parser.add_argument("--margin", type=float, default=0, help="of tracers round the frame")
    parser.add_argument("--densities", type=float, nargs="+", default=[0.005, 0.04, 0.06])
    parser.add_argument("--only-follow", action="store_true")
    parser.add_argument("--cupy", action="store_true", help="to make the holograms")
    given = parser.parse_args()

    is_sound = True
    for density in given.densities:
        scene = Scene(
            given.side, density, given.frames, given.depth, given.speed, margin=given.margin
        )
        frames, places = tracer_holograms.record(
            scene, importlib.import_module("cupy") if given.cupy else np
        )
        print(f"{density} a pixel: {places.shape[1]} tracers in {given.side}², on {given.device}")
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "frames.npy"), frames)
            followed = detect(path, scene, places, given.device, "--follow")
            print(f"  followed {followed}", flush=True)
            is_sound &= density > GOAL_DENSITY or (
                followed.found >= FOUND and followed.false < FALSE
            )
            if given.only_follow:
                continue
            afresh = detect(path, scene, places, given.device)
        print(f"  afresh   {afresh}", flush=True)
        if density <= ORDINARY_DENSITY:
            ratio = afresh.seconds / followed.seconds
            verdict = "met" if ratio >= SPEED_UP else "missed"
            print(f"  {ratio:.1f} times as fast; the goal of {SPEED_UP} is {verdict}")
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
