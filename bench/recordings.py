"""Times the default method, with no hint, on recordings from host memory to a table there.

A recording repeats one hologram, and has the optics that were learnt from it. The clock starts once
every worker has done a frame. "Alone" is one worker within 8 GB, which is how long a frame waits
for its result. The peers are cuFFT's bare transforms, SciPy's minimum image and pylorenzmie.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import holography
import peers
from holography import THESIS
from library import ROOT, SHARED, devices, first_gpus
from run import PEERS_PYTHON

sys.path.insert(0, str(ROOT / "bindings/python"))
import cornu

HOLOGRAMS = SHARED / "data/holo"
SPHERE = HOLOGRAMS / "recorded/sphere-crop/sphere.png"
ON_CPU = ["tracers-2229", "droplets", "vortex", "sphere-crop"]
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
        score = {
            name: cells[0]
            for name, cells in cornu.Operation("holo.score", truth=truth, **light)(found).items()
        }
        right, false, true, missed = (
            score[key] for key in ("found", "false", "true", "z_error_um")
        )
        sound = right >= 0.99 * true and false <= 2 and missed < z_um
        return sound, f"{right} of {true}, {false} false, z {missed:.2g} um"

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
    drops: Settings = {
        "count": 1000,
        "diameter": "8um:40um",
        "particle_index": 1.343,
        "noise": 0.02,
    }
    frame, truth = cornu.Operation("holo.simulate", **settings, **drops, size=(4872, 3248))()
    return with_truth(np.asarray(frame), settings, dict(truth.items()), 6)


def droplets() -> Work:
    folder = HOLOGRAMS / "recorded/droplets"
    wanted = read_columns(folder / "frame001.reference.csv")

    def check(found: Table) -> tuple[bool, str]:
        x, y, z = (found[name] - wanted[name][:, None] for name in ("x_um", "y_um", "z_um"))
        matched = np.any((np.hypot(x, y) < 100) & (abs(z) < 1500), axis=1).sum()
        return matched >= 30 and x.shape[1] <= 45, f"{matched} of 31, among {x.shape[1]}"

    background = {"background": folder / "background.png"}
    return Work(
        read_image(folder / "frame001.png"), optics(0.6328, 10, 8e4, 18e4) | background, check
    )


def sphere() -> Work:
    def check(found: Table) -> tuple[bool, str]:
        z, size, index = (found[name][0] for name in ("z_um", "diameter_um", "refractive_index"))
        sound = (
            abs(z / 7.65 - 1) < 0.03 and abs(size / 2.14 - 1) < 0.03 and abs(index - 1.539) < 0.02
        )
        return sound and len(
            found["z_um"]
        ) == 1, f"z {z:.2f} um, diameter {size:.2f} um, index {index:.3f}"

    return Work(read_image(SPHERE), optics(0.447, 0.048, 2, 30) | {"index": 1.34}, check)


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
    recording = np.broadcast_to(work.frame, (skipped + frames + 1, *work.frame.shape))
    tables, times = [], []
    for table in cornu.Operation("holo.detect", **work.settings, **options).stream(recording):
        times.append(time.perf_counter())
        tables.append(dict(table.items()))
    if any(not np.array_equal(table["z_um"], tables[0]["z_um"]) for table in tables):
        sys.exit("equal frames gave different rows")
    # A result is given once the next is known, so the last two come together.
    return 1e3 * (times[-2] - times[skipped - 1]) / frames, tables[0]


def peer_of(name: str, work: Work, device: str) -> tuple[str, float] | None:
    if name == "tracers-2229" and device == "cpu":
        return "SciPy", peers.with_scipy(THESIS, work.frame).time_ms
    if name == "tracers-2229" and (cufft := peers.with_cufft(THESIS, work.frame, [1, 3, 367])):
        return "cuFFT", cufft.bare_ms
    if name == "sphere-crop" and device == "cpu" and PEERS_PYTHON.exists():
        script = Path(__file__).with_name("lorenz_mie_peer.py")
        return "pylorenzmie", float(subprocess.check_output([PEERS_PYTHON, script, SPHERE]))
    return None


def learn_optics(work: Work, device: str, folder: Path) -> Path:
    np.save(folder / "frame.npy", work.frame)
    flags = [f"--{name}={value}" for name, value in work.settings.items()]
    learnt = folder / "optics.json"
    holography.cornu(
        "holo", "calibrate", folder / "frame.npy", *flags, "--device", device, "-o", learnt
    )
    return learnt


def report(name: str, work: Work, device: str, seconds: float) -> bool:
    options: Settings = {"device": device}
    if name == "sphere-crop" and device == "cpu":
        options["threads"] = 1
    with tempfile.TemporaryDirectory() as folder:
        options["optics"] = learn_optics(work, device, Path(folder))
        time_ms, found = frame_ms(
            work, 2 if work.frame.size > 1e6 else 8, 1, options | {"memory": "8GB"}
        )
        line = f"  {name:13}{time_ms:9.1f} ms alone"
        if device != "cpu":
            turn = 3 if work.frame.size > 4e6 else 24  # so that all workers take whole turns
            frames = turn * max(math.ceil(seconds * 2e3 / time_ms / turn), 2)
            line += f"{frame_ms(work, frames, turn, options)[0]:8.1f} ms a frame"
    sound, text = work.check(found)
    line += f"  {text}{'' if sound else ': WRONG'}"
    if peer := peer_of(name, work, device):
        line += f"; {peer[0]} takes {peer[1]:.1f} ms"
    print(line, flush=True)
    return sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", metavar="WORK", help=", ".join(WORK))
    parser.add_argument("--devices", nargs="+", help="default: the first GPU's, and cpu")
    parser.add_argument("--seconds", type=float, default=2, help="roughly, for each timing")
    given = parser.parse_args()
    warnings.simplefilter("ignore", cornu.CornuWarning)
    names = devices()
    failed = False
    for device in given.devices or [*first_gpus(names), "cpu"]:
        print(f"{device}: {names[device]}")
        for name in given.work or (ON_CPU if device == "cpu" else WORK):
            failed |= not report(name, WORK[name](), device, given.seconds)
    sys.exit(failed)


if __name__ == "__main__":
    main()
