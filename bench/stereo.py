"""Stereo profiles: the matrices and depths found, and the time on real traces and by length."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from library import BUILD, ROOT, SHARED, devices

TRACES = SHARED / "data/traces"
LENGTHS = (400, 40_000)
LIMIT_S = 120
# Scenes of tests/gl_scenes.py: their rules, and the depth of the nearest thing.
LONG_SCENES = {"story": 3, "fixed": 1}
NEAREST_DEPTHS = {"squares": 2, "fixed": 2, "panorama": 128}


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def profile(trace: Path, method: str = "joint") -> tuple[Any, float, str]:
    """The profile, the seconds that it took, and its costs in words."""
    command = ["stereo", "profile", str(trace), "--method", method, "--device", "cpu", "-o", "-"]
    start_s, start_cpu_s = time.monotonic(), children_cpu_s()
    found = json.loads(subprocess.check_output([BUILD / "cornu", *command]))
    wall_s, cpu_s = time.monotonic() - start_s, children_cpu_s() - start_cpu_s
    return found, wall_s, f"{found['made']['replays']} replays, {wall_s:.1f} s, {cpu_s:.1f} CPU-s"


def accepted(found: Any) -> set[str]:
    """In the terms of truth.json."""
    keys = set()
    for row in (row for row in found["evidence"] if row["verdict"] == "shear"):
        if "buffer" in row:
            kind = "[camera uploads]" if row.get("viewport") == "window" else ""
            keys.add(f"buf{row['buffer']}:{row['name']}{kind}")
        else:
            keys.add(f"{row['program']}:{row['name']}")
    return keys


def real_traces() -> bool:
    is_right = True
    for name, known in json.loads((TRACES / "truth.json").read_text()).items():
        if not name.endswith(".trace"):
            continue
        truth = {key for key, matrix in known["matrices"].items() if matrix["shear"]}
        for method in ("joint", "metric"):
            found, wall_s, costs = profile(TRACES / name, method)
            keys = accepted(found)
            score = f"{len(keys & truth)} of {len(truth)} true, {len(keys - truth)} false"
            score += f", convergence {found['convergence']:g}"
            print(f"{name:22} {method:6}  {score}; {costs}", flush=True)
            is_right &= method == "metric" or (keys == truth and wall_s <= LIMIT_S)
    return is_right


def record(folder: Path, scene: str, frames: int) -> Path:
    trace = folder / f"{scene}-{frames}.trace"
    program = [sys.executable, str(ROOT / "tests/gl_scenes.py"), scene, str(frames)]
    command = ["apitrace", "trace", "--api", "egl", "-o", str(trace), *program]
    subprocess.run(command, check=True, capture_output=True)
    return trace


def lengths(folder: Path) -> bool:
    is_right = True
    for scene, rules in LONG_SCENES.items():
        for frames in LENGTHS:
            found, _, costs = profile(record(folder, scene, frames))
            print(f"{scene:8} {frames:6} frames: {len(found['rules'])} rules; {costs}", flush=True)
            is_right &= len(found["rules"]) == rules
    return is_right


def depths(folder: Path) -> bool:
    is_right = True
    for scene, truth in NEAREST_DEPTHS.items():
        found, _, costs = profile(record(folder, scene, 3))
        nearest = found["made"]["depths"]["scene"][0]
        at_infinity = [rule["layer"] for rule in found["draws"] if rule["convergence"] == 0]
        print(f"{scene:8} nearest depth {nearest:g} of {truth}, {at_infinity} at infinity; {costs}")
        is_right &= abs(nearest / truth - 1) <= 0.1 and at_infinity == ["backdrop"]
    return is_right


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(devices()["cpu"])
    with tempfile.TemporaryDirectory() as folder:
        is_right = lengths(Path(folder)) & depths(Path(folder))
    if TRACES.is_dir():
        is_right &= real_traces()
    else:
        print(f"Skipped the real traces: there is no {TRACES}")
    if not is_right:
        sys.exit("a profile is wrong or too slow")


if __name__ == "__main__":
    main()
