"""SURF and the whole comparison at 1920x1080 with 3,000 points, against dlib on one core."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from library import BUILD, ROOT, SHARED
from on_device import first_devices

WIDTH, HEIGHT, POINTS = 1920, 1080, 3000
SIZES = [str(number) for number in (WIDTH, HEIGHT, POINTS)]
OXFORD = [SHARED / "data/features" / name for name in ("graf", "boat")]

Image = NDArray[Any]


def photograph(path: Path | None) -> tuple[str, Image]:
    if path:
        return path.name, cv2.resize(cv2.imread(str(path)), (WIDTH, HEIGHT))
    if all(folder.is_dir() for folder in OXFORD):
        rows = [[cv2.imread(f"{folder}/img{n}.png") for n in (1, 2, 3)] for folder in OXFORD]
        parts = [np.hstack([image[: HEIGHT // 2, : WIDTH // 3] for image in row]) for row in rows]
        return "six Oxford photographs side by side", np.vstack(parts)
    random, image = np.random.default_rng(0), np.zeros((HEIGHT, WIDTH, 3), "u1")
    for radius in np.geomspace(200, 3, 5000):
        centre, colour = random.integers(0, (WIDTH, HEIGHT)), random.integers(0, 256, 3)
        cv2.circle(image, centre.tolist(), int(radius), colour.tolist(), -1, cv2.LINE_AA)
    return "random discs, as there is no photograph", image


def count_correct(pair: list[Path], homography: Image, *flags: str) -> tuple[int, int]:
    """The matches within 3 pixels, and all."""
    printed = subprocess.check_output([BUILD / "cornu", "match", *pair, *flags], text=True)
    x1, y1, x2, y2 = np.loadtxt(printed.splitlines()[1:], delimiter=",", ndmin=2).T[:4]
    x, y, w = homography @ np.stack([x1, y1, np.ones_like(x1)])
    return int((np.hypot(x / w - x2, y / w - y2) < 3).sum()), len(x1)


def print_accuracy(device: str) -> None:
    counts = [
        count_correct(
            [folder / "img1.png", folder / f"img{n}.png"],
            np.loadtxt(folder / f"H1to{n}p"),
            f"--device={device}",
        )
        for folder in OXFORD
        for n in (2, 3)
    ]
    correct, found = np.sum(counts, 0)
    print(f"  four Oxford pairs: {correct} of {found} correct, {correct / found:.3f}", end=" ")
    print("(goals 2700 and 0.75)")


class Scene:
    """A photograph and a slightly turned copy, as files."""

    def __init__(self, image: Image, folder: Path) -> None:
        motion = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 3, 1.02)
        images = [image, cv2.warpAffine(image, motion, (WIDTH, HEIGHT))]
        self.homography = np.vstack([motion, [0, 0, 1]])
        self.raw, self.pair = folder / "pair.raw", [folder / "a.ppm", folder / "b.ppm"]
        self.raw.write_bytes(np.stack(images)[..., ::-1].tobytes())
        for path, each in zip(self.pair, images, strict=True):
            cv2.imwrite(str(path), each)
        counts = [cv2.calcHist([each], [0, 1, 2], None, [8] * 3, [0, 256] * 3) for each in images]
        self.distance = cv2.compareHist(*counts, cv2.HISTCMP_BHATTACHARYYA)

    def time_cornu(self, device: str, threads: int) -> dict[str, float]:
        command = [str(BUILD / "bench/bench_similarity"), device, str(threads), str(self.raw)]
        found: dict[str, float] = json.loads(subprocess.check_output(command + SIZES))
        flags = [f"--device={device}", f"--threshold={found['threshold']}"]
        correct, matches = count_correct(self.pair, self.homography, *flags)
        if abs(found["distance"] - self.distance) > 1e-6:
            sys.exit(f"the histogram distance on {device} is not OpenCV's")
        if matches != found["matches"] or correct < max(0.8 * matches, POINTS / 4):
            sys.exit(f"{correct} of {matches} matches on {device} are correct")
        return found

    def time_dlib(self) -> tuple[int, float] | None:
        if not Path("/usr/include/dlib").is_dir():
            return None
        source, peer = ROOT / "bench/dlib_peer.cpp", BUILD / "dlib_peer"
        if not peer.exists() or peer.stat().st_mtime < source.stat().st_mtime:
            options = [
                "-O3",
                "-march=native",
                "-DNDEBUG",
                "-ldlib",
                "-l:libblas.so.3",
                "-o",
                str(peer),
            ]
            subprocess.run(["c++", str(source), *options], check=True)
        points, ms = subprocess.check_output([str(peer), str(self.raw), *SIZES]).split()
        return int(points), float(ms)


def print_times(label: str, times: dict[str, float]) -> None:
    print(
        f"  {label}{times['points']} points: SURF {times['surf']:.2f} ms, "
        f"{times['surf_from_host']:.2f} with the upload; whole comparison {times['pair']:.2f} ms, "
        f"each further image {times['one_more']:.2f}",
        flush=True,
    )


def compare_with_dlib(scene: Scene) -> None:
    times, dlib = scene.time_cornu("cpu", 1), scene.time_dlib()
    print_times("one core, ", times)
    if not dlib:
        print("  dlib is not installed")
        return
    points, ms = dlib
    print(f"  dlib, {points} points: {ms:.0f} ms: {ms / times['surf']:.1f} times (goal 3)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="such as cuda opencl cpu")
    parser.add_argument("--image", type=Path, help="a photograph of your own")
    parser.add_argument("--no-accuracy", action="store_true")
    options = parser.parse_args()
    if (
        b"no SURF"
        in subprocess.run([BUILD / "cornu", "match", "a", "b"], capture_output=True).stderr
    ):
        print("This build has no SURF.")
        return
    name, image = photograph(options.image)
    print(f"{WIDTH}x{HEIGHT} RGB: {name}. Comparisons start in pageable host memory.")
    print("The goals on an H100 are 2 ms for SURF and 5 ms for the whole comparison.")
    with tempfile.TemporaryDirectory() as folder:
        scene = Scene(image, Path(folder))
        for device, product in first_devices(options.devices).items():
            print(f"{device}: {product}")
            print_times("", scene.time_cornu(device, 0))
            if device == "cpu":
                compare_with_dlib(scene)
            if not options.no_accuracy and all(each.is_dir() for each in OXFORD):
                print_accuracy(device)


if __name__ == "__main__":
    main()
