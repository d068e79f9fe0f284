"""Times the default method, with no hint, on recordings from host memory to a table there.

A recording repeats one hologram. The clock starts once the optics are learnt and every worker has
done a frame. "Alone" is one worker within 8 GB, which is how long a frame waits for its result.
"""

import argparse
import json
import math

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from library import ROOT, SHARED

sys.path.insert(0, str(ROOT / "bindings/python"))
import cornu

HOLOGRAMS = SHARED / "data/holo"
WORKERS = 24  # a whole number of turns for three, four or eight
Table = dict[str, NDArray[Any]]
Settings = dict[str, Any]


@dataclass
class Work:
    frame: NDArray[Any]
    settings: Settings
    check: Callable[[Table], tuple[bool, str]]


def optics(wavelength: float, pixel: float, near: float, far: float) -> Settings:
    return {"wavelength": f"{wavelength}um", "pixel": f"{pixel}um", "z": f"{near}um:{far}um"}


def read_image(path: Path) -> NDArray[Any]:
    return np.asarray(Image.open(path))


def read_columns(path: Path) -> Table:
    rows = np.genfromtxt(path, delimiter=",", names=True)
    return {name: rows[name] for name in rows.dtype.names or ()}


def with_truth(frame: NDArray[Any], settings: Settings, truth: Table, z_um: float) -> Work:
    def check(found: Table) -> tuple[bool, str]:
        light = {name: settings[name] for name in ("wavelength", "pixel")}
        score = {name: cells[0] for name, cells in cornu.holo.score(found, truth=truth, **light).items()}
        sound = score["found"] >= 0.99 * score["true"] and score["false"] <= 2
        text = f"{score['found']} of {score['true']}, {score['false']} false, z {score['z_error_um']:.2g} um"
        return sound and score["z_error_um"] < z_um, text

    return Work(frame, settings, check)


def simulated(name: str, z_um: float) -> Work:
    stem = HOLOGRAMS / "synthetic" / name
    setup = json.loads(stem.with_suffix(".json").read_text())
    settings = optics(*(setup[f"{key}_um"] for key in ("wavelength", "pixel", "z_min", "z_max")))
    truth = read_columns(stem.with_suffix(".truth.csv"))
    if "frame" in truth:
        truth = {name: cells[truth["frame"] == 0] for name, cells in truth.items()}
    image = min(stem.iterdir()) if stem.is_dir() else stem.with_suffix(".png")
    return with_truth(read_image(image), settings, truth, z_um)


def cloud_probe() -> Work:
    settings = optics(0.355, 2.96, 14e3, 158e3)
    drops = {"count": 1000, "diameter": "8um:40um", "particle_index": 1.343, "noise": 0.02}
    frame, truth = cornu.holo.simulate(**settings, **drops, size=(4872, 3248))
    return with_truth(np.asarray(frame), settings, dict(truth.items()), 6)


def droplets() -> Work:
    folder = HOLOGRAMS / "recorded/droplets"
    wanted = read_columns(folder / "frame001.reference.csv")

    def check(found: Table) -> tuple[bool, str]:
        x, y, z = (found[name] - wanted[name][:, None] for name in ("x_um", "y_um", "z_um"))
        matched = np.any((np.hypot(x, y) < 100) & (abs(z) < 1500), axis=1).sum()
        return matched >= 30 and x.shape[1] <= 45, f"{matched} of 31, among {x.shape[1]}"

    background = {"background": read_image(folder / "background.png")}
    return Work(read_image(folder / "frame001.png"), optics(0.6328, 10, 8e4, 18e4) | background, check)


def sphere() -> Work:
    def check(found: Table) -> tuple[bool, str]:
        z, size, index = (found[name][0] for name in ("z_um", "diameter_um", "refractive_index"))
        sound = abs(z / 7.65 - 1) < 0.03 and abs(size / 2.14 - 1) < 0.03 and abs(index - 1.539) < 0.02
        return sound and len(found["z_um"]) == 1, f"z {z:.2f} um, diameter {size:.2f} um, index {index:.3f}"

    frame = read_image(HOLOGRAMS / "recorded/sphere-crop/sphere.png")
    return Work(frame, optics(0.447, 0.048, 2, 30) | {"index": 1.34}, check)


WORK: dict[str, Callable[[], Work]] = {
    "cloud-probe": cloud_probe,
    "cloud-120": lambda: simulated("cloud-120", 6),
    "tracers-2229": lambda: simulated("tracers-2229", 0.05),
    "droplets": droplets,
    "vortex": lambda: simulated("vortex", 0.15),
    "sphere-crop": sphere,
}


def frame_ms(work: Work, frames: int, skipped: int, options: Settings) -> tuple[float, Table]:
    """Also gives the first frame's rows, which all others must repeat."""
    recording = np.broadcast_to(work.frame, (skipped + frames, *work.frame.shape))
    tables, times = [], []
    for table in cornu.Operation("holo.detect", **work.settings, **options).stream(recording):
        times.append(time.perf_counter())
        tables.append(dict(table.items()))
    if any(not np.array_equal(table["z_um"], tables[0]["z_um"]) for table in tables):
        sys.exit("equal frames gave different rows")
    return 1e3 * (times[-1] - times[skipped - 1]) / frames, tables[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", metavar="WORK", help=", ".join(WORK))
    parser.add_argument("--devices", nargs="+", help="default: the first GPU's, or else cpu")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seconds", type=float, default=2, help="roughly, for each timing")
    given = parser.parse_args()
    devices = cornu.devices()
    names = dict(zip(devices["device"], devices["name"], strict=True))
    gpus = [key for key, name in names.items() if key.endswith(":0") and not name.startswith(("pthread", "cpu", "llvmpipe"))]
    failed = False
    for name in given.work or WORK:
        work = WORK[name]()
        for device in given.devices or gpus or ["cpu"]:
            options = {"device": device, "threads": given.threads}
            alone, found = frame_ms(work, 2, 1, options | {"memory": "8GB"})
            times = f"{alone:9.1f} ms alone"
            if device != "cpu":
                frames = WORKERS * math.ceil(given.seconds * 2e3 / alone / WORKERS)
                times += f"{frame_ms(work, frames, WORKERS, options)[0]:8.1f} ms a frame"
            sound, text = work.check(found)
            failed |= not sound
            print(f"{name:13}{device:9}{times}  {text}{'' if sound else ': WRONG'}  ({names[device]})", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
