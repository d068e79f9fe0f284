"""Times cornu.dask on one and on two single-threaded CPU workers, beside a plain single process.

Each time covers a whole run on a cluster that is up: the median background, reading, detecting,
keeping the parts and joining them. The best of the runs counts, and each must give the table of
the single process. The goal is that two workers are 1.7 times as fast as one.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from distributed import Client

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "bindings/python"))

import cornu
import cornu.dask

OPTICS: dict[str, Any] = {"wavelength": "632.8nm", "pixel": "0.75um", "z": "0:400um"}
DETECTION = OPTICS | {"method": "quick", "background": "median", "device": "cpu", "threads": 1}
DISTINCT_FRAMES = 16
GOAL = 1.7


def write_recording(path: Path, frames: int, size: int) -> None:
    scene = OPTICS | {"size": (size, size), "count": size**2 // 4000, "diameter": "3um"}
    holograms = [
        cornu.Operation("holo.simulate", seed=seed, noise=0.01, **scene)()[0]
        for seed in range(DISTINCT_FRAMES)
    ]
    cornu.write(path, (holograms[number % DISTINCT_FRAMES] for number in range(frames)))


def timed(work: Callable[[], cornu.Table]) -> tuple[float, cornu.Table]:
    began = time.perf_counter()
    table = work()
    return time.perf_counter() - began, table


def in_one_process(frames: Path | cornu.Recording) -> cornu.Table:
    table: cornu.Table = cornu.Operation("holo.detect", **DETECTION)(frames)
    return table


def on_two_threads(path: Path) -> cornu.Table:
    """What the machine allows: its cores may share caches, or be halves of one."""
    recording = cornu.open(path)
    with ThreadPoolExecutor(2) as pool:
        halves = [recording[: len(recording) // 2], recording[len(recording) // 2 :]]
        tables = list(pool.map(in_one_process, halves))
    return cornu.Table({name: np.concatenate([t[name] for t in tables]) for name in tables[0]})


def best_on_cluster(path: Path, workers: int, runs: int, wanted: cornu.Table) -> float:
    with cornu.dask.local_cluster(workers) as cluster, Client(cluster) as client:
        results = [
            timed(lambda: cornu.dask.run("holo.detect", path, client=client, **DETECTION))
            for _ in range(runs)
        ]
    for _, found in results:
        if not all(np.array_equal(found[name], wanted[name], equal_nan=True) for name in wanted):
            raise SystemExit(f"the table of {workers} workers is not that of a single process")
    return min(seconds for seconds, _ in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=128)
    parser.add_argument("--size", type=int, default=256)
    parser.add_argument("--runs", type=int, default=2)
    given = parser.parse_args()
    devices = cornu.devices()
    processor = devices["name"][devices["device"] == "cpu"][0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording.tif")
        write_recording(path, given.frames, given.size)
        alone, wanted = timed(lambda: in_one_process(path))
        threaded, _ = timed(lambda: on_two_threads(path))
        if len(wanted) < given.frames:
            raise SystemExit(f"only {len(wanted)} particles were found")
        one, two = (best_on_cluster(path, workers, given.runs, wanted) for workers in (1, 2))

    print(f"Dask on {processor}, {len(os.sched_getaffinity(0))} cores: {given.frames} frames of")
    print(f"{given.size}x{given.size}, method quick, {len(wanted)} rows, equal in every run")
    plain = {"no Dask, one thread": alone, "no Dask, two threads": threaded}
    for label, seconds in (plain | {"one worker": one, "two workers": two}).items():
        print(f"  {label:20} {seconds:6.2f} s {given.frames / seconds:7.1f} frames/s")
    verdict = "met" if one / two >= GOAL else "missed"
    print(
        f"  two workers are {one / two:.2f} times as fast as one; the goal of {GOAL} is {verdict}"
    )


if __name__ == "__main__":
    main()
