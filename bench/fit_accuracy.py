#!/usr/bin/env python3
"""How many particles the methods fit and quick find in the test holograms, and how well.

Prints a line for each case and fails if one misses its goal. The holograms and their scorer are in
../shared or $CORNU_SHARED.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
Particles = NDArray[np.float64]
Figure = tuple[str, float, float, float]  # name, value, least, greatest


@dataclass
class Detector:
    command: list[str]
    shared: Path
    folder: Path

    @property
    def output(self) -> Path:
        return self.folder / "found.csv"

    def recorded(self, name: str) -> Path:
        return self.shared / "data/holo/recorded" / name

    def detect(self, image: Path, *options: str | Path) -> Particles:
        """Columns x, y, z and diameter."""
        arguments = [*self.command, str(image), *map(str, options), "-o", str(self.output)]
        subprocess.run(arguments, check=True)
        return np.column_stack([self.column(f"{name}_um") for name in ("x", "y", "z", "diameter")])

    def column(self, name: str) -> Particles:
        """Of the last table, with NaN for an empty cell."""
        with self.output.open() as file:
            return np.array([float(row[name] or "nan") for row in csv.DictReader(file)])

    def score(self, stem: Path) -> dict[str, float]:
        scorer = [sys.executable, self.shared / "tools/score_particles.py", self.output, stem]
        score = json.loads(subprocess.check_output(list(map(str, scorer))))
        return defaultdict(lambda: math.nan, score)


def read_table(path: Path) -> Particles:
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


def optics(wavelength: float, pixel: float, near: float, far: float) -> list[str]:
    return ["--wavelength", f"{wavelength}um", "--pixel", f"{pixel}um", "--z", f"{near}um:{far}um"]


@dataclass
class Synthetic:
    name: str
    found: float
    false: float
    z_um: float = math.inf
    diameter: float = math.inf
    method: str = "fit"
    hinted: bool = True

    def __call__(self, detector: Detector) -> list[Figure]:
        stem = detector.shared / "data/holo/synthetic" / self.name
        setup = json.loads(stem.with_suffix(".json").read_text())
        options = optics(*(setup[f"{key}_um"] for key in ("wavelength", "pixel", "z_min", "z_max")))
        if self.hinted:
            options += ["--diameter", "{}um:{}um".format(*setup["diameter_um"])]
        detector.detect(stem.with_suffix(".png"), *options, "--method", self.method)
        score = detector.score(stem)
        return [
            ("found", score["found"], self.found * score["true"], math.inf),
            ("false", score["false"], 0, self.false),
            ("z error (um)", score["z_mean_um"], 0, self.z_um),
            ("diameter error", score["diameter_mean_relative"], 0, self.diameter),
        ]


@dataclass
class RealOptics:
    """Given only the wavelength, pixel, medium, z range and source distance."""

    name: str
    found: float
    false: float
    diameter: float
    z_um: float = math.inf
    index: float | None = None
    bias: float = math.inf

    def __call__(self, detector: Detector) -> list[Figure]:
        stem = detector.shared / "data/holo/optics" / self.name
        setup = json.loads(stem.with_suffix(".json").read_text())
        options = optics(*(setup[f"{key}_um"] for key in ("wavelength", "pixel", "z_min", "z_max")))
        if "source_distance_um" in setup:
            options += ["--source-distance", f"{setup['source_distance_um']}um"]
        detector.detect(stem.with_suffix(".png"), *options, "--index", str(setup["index"]))
        score = detector.score(stem)
        figures: list[Figure] = [
            ("found", score["found"], self.found * score["true"], math.inf),
            ("false", score["false"], 0, self.false),
            ("z error (um)", score["z_mean_um"], 0, self.z_um),
            ("diameter error", score["diameter_mean_relative"], 0, self.diameter),
            ("diameter bias", score["diameter_bias"], -self.bias, self.bias),
        ]
        if self.index:
            figures.append(("index error", score["index_mean"], 0, self.index))
        if score["true"] >= 60:
            figures += [
                ("z within its error", score["z_covered"], 0.55, 0.85),
                ("diameter within its error", score["diameter_covered"], 0.55, 0.85),
                ("called not round", score["round_called_not"], 0, math.nextafter(0.02, 0)),
            ]
        return figures


def count_near(found: Particles, wanted: Particles, across: float, along: float) -> int:
    offsets = found[None, :, :3] - wanted[:, None]
    near = (np.hypot(offsets[..., 0], offsets[..., 1]) < across) & (abs(offsets[..., 2]) < along)
    return int(near.any(axis=1).sum())


def dot_plate(detector: Detector) -> list[Figure]:
    dots = detector.detect(detector.recorded("dot-plate/plate.png"), *optics(0.6328, 10, 1e5, 16e4))
    basis, z = np.c_[np.ones(len(dots)), dots[:, :2]], dots[:, 2]
    near = abs(z - np.median(z)) < 2000
    plane = basis @ np.linalg.lstsq(basis[near], z[near], rcond=None)[0]
    return [
        ("dots", len(dots), 1900, math.inf),
        ("within 1 mm of a plane", float(np.mean(abs(z - plane) < 1000)), 0.95, 1),
        ("median z (mm)", float(np.median(z)) / 1000, 129.45, 129.85),
        ("median diameter (um)", float(np.median(dots[:, 3])), 63, 77),
    ]


def dot_plate_quickly(detector: Detector) -> list[Figure]:
    options = ["--method", "quick", *optics(0.6328, 10, 1e5, 16e4)]
    z = detector.detect(detector.recorded("dot-plate/plate.png"), *options)[:, 2]
    return [("dots within 3 mm", int(np.sum(abs(z - 129650) < 3000)), 0.9 * 2050, 2100)]


def droplets(detector: Detector) -> list[Figure]:
    folder = detector.recorded("droplets")
    background = ["--background", str(folder / "background.png")]
    found = detector.detect(folder / "frame001.png", *background, *optics(0.6328, 10, 8e4, 18e4))
    matched = count_near(found, read_table(folder / "frame001.reference.csv"), 100, 1500)
    return [("of 31", matched, 30, 31), ("detections", len(found), 0, 45)]


def beads(detector: Detector) -> list[Figure]:
    image = detector.recorded("beads/beads1um_crop.tiff")
    found = detector.detect(image, "--index", "1.52", *optics(0.532, 0.0388, 4, 12))
    singles = np.c_[read_table(detector.recorded("beads/reference.csv"))[:8], np.full(8, 7.28)]
    matched = count_near(found, singles, 0.5, 0.15 * 7.28)
    return [("of 8", matched, 8, 8), ("detections", len(found), 0, 12)]


def colloid(detector: Detector) -> list[Figure]:
    folder, background = detector.recorded("colloid"), detector.folder / "background.npy"
    frames = [np.asarray(Image.open(path)) for path in sorted(folder.glob("bg*.jpg"))]
    np.save(background, np.mean(frames, axis=0, dtype=np.float32))
    options = ["--background", str(background), "--index", "1.33", *optics(0.66, 0.0851, 10, 25)]
    found = detector.detect(folder / "image01.jpg", *options)
    matched = count_near(found, np.array([[21.84, 24.16, 16.35]]), 0.5, 0.15 * 16.35)
    return [("of 1", matched, 1, 1), ("detections", len(found), 1, 1)]


def published_sphere(detector: Detector, z: float, diameter: float, index: float) -> list[Figure]:
    significance = detector.column("significance")
    figures: list[Figure] = [("detections", len(significance), 1, 1)]
    for name, wanted, margin in [
        ("z_um", z, 0.03 * z),
        ("diameter_um", diameter, 0.03 * diameter),
        ("refractive_index", index, 0.02),
    ]:
        value = detector.column(name)[significance.argmax()] if len(significance) else math.nan
        figures.append((name, float(value), wanted - margin, wanted + margin))
    return figures


def sphere_crop(near: float, far: float, detector: Detector) -> list[Figure]:
    image = detector.recorded("sphere-crop/sphere.png")
    detector.detect(image, "--index", "1.34", *optics(0.447, 0.048, near, far))
    return published_sphere(detector, 7.65, 2.14, 1.539)


def still_sphere(detector: Detector) -> list[Figure]:
    """A recording in which nothing moves says no more than its first frame."""
    frame = np.asarray(Image.open(detector.recorded("sphere-crop/sphere.png")))
    np.save(detector.folder / "still.npy", [frame] * 5)
    options = ["--frames", "0", "--index", "1.34", *optics(0.447, 0.048, 2, 30)]
    detector.detect(detector.folder / "still.npy", *options)
    return published_sphere(detector, 7.65, 2.14, 1.539)


def sphere_h5(near: float, far: float, detector: Detector) -> list[Figure]:
    image = detector.recorded("sphere-h5/image0001.h5")
    detector.detect(image, "--index", "1.33", *optics(0.658, 0.1151, near, far))
    return published_sphere(detector, 14.15, 1.297, 1.582)


def bacteria(detector: Detector) -> list[Figure]:
    """No cell is over a few um wide, so a wider row at the frame's edge is a phantom."""
    folder = detector.recorded("bacteria")
    options = ["--background", str(folder / "background.png"), "--index", "1.33"]
    options += optics(0.66, 0.1375, 30, 100)
    phantoms = 0
    for name in "frame013.png", "frame000.png":
        found = detector.detect(folder / name, *options)
        phantoms += int(np.sum((detector.column("at_edge") == 1) & (found[:, 3] > 5)))
    rods = read_table(folder / "frame000.reference.csv")
    near = np.linalg.norm(found[:, None, :2] - rods[:, :2], axis=2) < 3
    near &= abs(found[:, None, 2] - rods[:, 2]) < 5
    has_shape = np.isfinite(detector.column("angle_deg"))
    is_whole = rods[:, 0] > 3  # the frame's edge cuts the other
    return [
        ("of 12", count_near(found, rods, 3, math.inf), 11, 12),
        ("once", int(np.sum(near.sum(axis=0) == 1)), 12, 12),
        ("of 11 with a length", int(np.sum(near[has_shape].any(axis=0) & is_whole)), 11, 11),
        ("detections", len(found), 0, math.inf),
        ("phantoms", phantoms, 0, 0),
    ]


def ice(detector: Detector) -> list[Figure]:
    """A row counts for the object whose centre is within a quarter of its length, and 3 mm in z."""
    stem = detector.shared / "data/holo/optics/ice"
    found = detector.detect(stem.with_suffix(".png"), *optics(0.355, 2.96, 14000, 100000))
    truth = np.genfromtxt(
        stem.with_suffix(".truth.csv"), None, delimiter=",", names=True, encoding="utf-8"
    )
    across = np.hypot(found[:, :1] - truth["x_um"], found[:, 1:2] - truth["y_um"])
    along = abs(found[:, 2:3] - truth["z_um"])
    near = (across < np.maximum(truth["longest_um"] / 4, 8)) & (along < 3000)
    rows = np.where(near, across, np.inf).argmin(axis=0)
    is_found, is_drop = near.any(axis=0), truth["shape"] == "drop"
    crystals = np.flatnonzero(is_found & ~is_drop)
    lengths = detector.column("longest_um")[rows[crystals]] / truth["longest_um"][crystals]
    return [
        ("crystals", len(crystals), 12, 12),
        ("z error (um)", along[rows[crystals], crystals].mean(), 0, 300),
        ("length error", abs(lengths - 1).mean(), 0, 0.1),
        ("drops", int(np.sum(is_found & is_drop)), 0.95 * is_drop.sum(), math.inf),
        ("false", len(found) - len(set(rows[is_found])), 0, 2),
    ]


def plankton(detector: Detector) -> list[Figure]:
    """The main object is the most significant row. A file's name ends in its owner's depth."""
    right = 0
    for image in sorted(detector.recorded("plankton").glob("*.jpg")):
        found = detector.detect(image, *optics(0.65, 1.4, 300, 8000))
        z = found[detector.column("significance").argmax(), 2] if len(found) else math.nan
        right += abs(z / float(image.stem.split("_")[-1]) - 1) <= 0.1
    return [("of 32 within 10% in z", right, 28, 32)]


def large_near(detector: Detector) -> list[Figure]:
    image = detector.shared / "faults/holo/large-near.png"
    found = detector.detect(image, *optics(0.532, 5, 250, 750))
    z, diameter = found[found[:, 3].argmax(), 2:] if len(found) else np.full(2, math.nan)
    return [
        ("detections", len(found), 1, 1),
        ("z_um", z, 485, 515),
        ("diameter_um", diameter, 97, 103),
    ]


def outside_range(detector: Detector) -> list[Figure]:
    image = detector.shared / "faults/holo/outside-range.png"
    return [("detections", len(detector.detect(image, *optics(0.6328, 5, 22e3, 28e3))), 0, 0)]


def saturated(detector: Detector) -> list[Figure]:
    """Two thirds of its pixels are clipped."""
    folder, options = detector.shared / "faults/holo", optics(0.6328, 10, 15e3, 45e3)
    wanted = detector.detect(folder / "clean.tif", *options)
    found = detector.detect(folder / "sat2.tif", *options)
    return [
        ("of 12", count_near(found, wanted[:, :3], 5, 150), 12, 12),
        ("detections", len(found), 12, 12),
    ]


# The shares of false particles are of the scenes' true counts.
SCENES = [
    RealOptics("beads", 0.995, 2, 0.01, z_um=0.25, index=0.005),
    RealOptics("colloids", 1, 0, 0.003, z_um=0.01, index=0.001),
    RealOptics("drops", 0.99, 1, 0.015, z_um=6, bias=0.005),
    RealOptics("bubbles", 1, 0, 0.003),
    RealOptics("beads-aberrated", 0.99, 0.01 * 600, 0.03, z_um=0.4),
    RealOptics("drops-aberrated", 0.98, 2, 0.02, z_um=15),
    RealOptics("point-source", 0.97, 1, 0.05),
    RealOptics("spray-dense", 0.98, 0.005 * 1200, 0.01),
]
tracers = partial(Synthetic, found=0.998, false=2, z_um=0.05)
CASES: dict[str, Callable[[Detector], list[Figure]]] = {
    **{f"tracers-{n}": tracers(f"tracers-{n}") for n in (100, 467, 1030, 1417, 1877, 2229)},
    "tracers-2229-unhinted": Synthetic("tracers-2229", 0.995, 5, 0.1, 0.02, hinted=False),
    "tracers-2229-quick": Synthetic("tracers-2229", 0.92, 25, 1, method="quick"),
    "tracers-5000-quick": Synthetic("tracers-5000", 0.9, 50, method="quick"),
    "tracers-5000": Synthetic("tracers-5000", 0.995, 5, 0.1),
    "tracers-10000": Synthetic("tracers-10000", 0.99, 30, 0.15),
    "rough-1500": Synthetic("rough-1500", 0.97, 15, diameter=0.05),
    "cloud-120": Synthetic("cloud-120", 0.97, 1.2, diameter=0.05),
    "dot-plate": dot_plate,
    "dot-plate-quick": dot_plate_quickly,
    "droplets": droplets,
    "beads": beads,
    "colloid": colloid,
    **{f"optics/{scene.name}": scene for scene in SCENES},
    "sphere-crop": partial(sphere_crop, 2, 30),
    "sphere-crop-narrow": partial(sphere_crop, 6, 10),
    "sphere-crop-still": still_sphere,
    "sphere-h5": partial(sphere_h5, 5, 25),
    "sphere-h5-wide": partial(sphere_h5, 2, 50),
    "bacteria": bacteria,
    "optics/ice": ice,
    "plankton": plankton,
    "saturated": saturated,
    "large-near": large_near,
    "outside-range": outside_range,
}


def misses(figures: list[Figure]) -> list[Figure]:
    return [figure for figure in figures if not figure[2] <= figure[1] <= figure[3]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--cornu", default=str(ROOT / "build/cornu"))
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    shared = Path(os.environ.get("CORNU_SHARED", ROOT.parent / "shared"))
    if not (shared / "data/holo").is_dir():
        parser.error(f"{shared} holds no test holograms; set CORNU_SHARED")

    failed = False
    with tempfile.TemporaryDirectory() as folder:
        command = [options.cornu, "holo", "detect", "--device", options.device]
        for name in options.cases or CASES:
            start = time.perf_counter()
            figures = CASES[name](Detector(command, shared, Path(folder)))
            missed = misses(figures)
            cells = (f"{each[0]} {each[1]:.5g}{' MISSED' * (each in missed)}" for each in figures)
            print(f"{name:23} {', '.join(cells)} ({time.perf_counter() - start:.1f} s)", flush=True)
            failed |= bool(missed)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
