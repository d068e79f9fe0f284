"""Times reconstruction and detection beside cuFFT, PyTorch and SciPy, and checks every result.

Cornu's times run from an 8-bit image in host memory to the result in host memory. The peers start
with the spectrum where they need it and leave their result there.
"""

import argparse
import csv
import io
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import peers
from library import BUILD, SHARED, Operation, Table, devices, first_gpus, median_ms
from peers import Result, Scene

THESIS = Scene((1024, 1024), (1024, 1024), 0.6328, 0.75, first=0, step=1, planes=1101)
# With the batch sizes that cuFFT may choose from.
PADDED = {
    Scene((1200, 1600), (2560, 3456), 0.355, 2.96, first=14000, step=500, planes=288): [1, 16],
    Scene((3248, 4872), (6912, 8192), 0.355, 2.96, first=14000, step=2400, planes=60): [1, 4],
}
LIGHT = ["--wavelength=632.8nm", "--pixel=0.75um"]
TRACERS = 2229
# The least found and the most false.
SOUND = {"threshold": (2000, 60), "quick": (0.92 * TRACERS, 25), "fit": (0.998 * TRACERS, 2)}


def cornu(*words: str | Path) -> str:
    return subprocess.run(
        [BUILD / "cornu", *words], capture_output=True, text=True, check=True
    ).stdout


def tracers(folder: Path) -> tuple[NDArray[Any], Path]:
    """The thesis's densest case and its truth: the shared hologram, or a simulated one like it."""
    stem = SHARED / f"data/holo/synthetic/tracers-{TRACERS}"
    if not stem.with_suffix(".png").exists():
        stem = folder / "simulated"
        scene = ["--z=0:1100um", "--size=1024x1024", f"--count={TRACERS}", "--diameter=3um"]
        cornu("holo", "simulate", *LIGHT, *scene, "--bits=8", "-o", stem.with_suffix(".png"))
    print(f"Hologram: {stem.name}, {THESIS.planes} planes of 1024x1024")
    return np.asarray(Image.open(stem.with_suffix(".png"))), stem.with_suffix(".truth.csv")


def show(label: str, time_ms: float, remark: str = "") -> None:
    print(f"  {label:<44}{time_ms:10.2f} ms  {remark}", flush=True)


def minimum_image(device: str, scene: Scene, image: NDArray[Any], peer: Result) -> float:
    parameters = scene.parameters() | {"kind": "minimum", "flatten": "none"}
    with Operation("holo.reconstruct", {"device": device}, parameters) as operation:
        check_agreement(device, operation.image_of(image), peer)
        return median_ms(lambda: operation.image_of(image))


def check_agreement(name: str, minimum: NDArray[np.float32], peer: Result) -> None:
    error = np.linalg.norm(minimum - peer.minimum) / np.linalg.norm(peer.minimum)
    if not error < peer.tolerance:
        sys.exit(f"{name}: the minimum image differs from the peer's by {error:.1e}")


def score(found: Table, truth: Path, folder: Path) -> dict[str, str]:
    names = ["x_um", "y_um", "z_um", "diameter_um"]
    rows = np.stack([found[name] for name in names], 1)
    np.savetxt(folder / "found.csv", rows, "%.6f", ",", header=",".join(names), comments="")
    text = cornu("holo", "score", folder / "found.csv", "--truth", truth, *LIGHT)
    return next(csv.DictReader(io.StringIO(text)))


def detection(device: str, method: str, image: NDArray[Any], truth: Path) -> tuple[float, str]:
    parameters = THESIS.parameters()
    if method != "threshold":  # these choose their own planes and padding
        parameters |= {"z": "0:1100um", "diameter": "3um"}
        del parameters["pad"]
    with Operation("holo.detect", {"device": device}, parameters | {"method": method}) as operation:
        time_ms = median_ms(lambda: operation.table_of(image))
        with tempfile.TemporaryDirectory() as folder:
            counts = score(operation.table_of(image), truth, Path(folder))
    found, false = int(counts["found"]), int(counts["false"])
    sound = found >= SOUND[method][0] and false <= SOUND[method][1]
    return time_ms, f"{found} found, {false} false{'' if sound else ': SHORT OF THE GOAL'}"


def on_gpu(gpus: list[str], image: NDArray[Any], truth: Path, methods: list[str]) -> None:
    cufft = peers.with_cufft(THESIS, image, [1, 3, 367]) if "cuda:0" in gpus else None
    peer = cufft or peers.with_scipy(THESIS, image)
    if cufft:
        show("cuFFT, the bare inverse transforms", cufft.bare_ms)
    show(f"{'cuFFT' if cufft else 'SciPy'}, minimum image", peer.time_ms)
    if torch := peers.with_torch(THESIS, image):
        check_agreement("PyTorch", peer.minimum, torch)
        show("PyTorch, minimum image", torch.time_ms)

    def ratio(time_ms: float) -> str:
        if cufft:
            return f"{time_ms / cufft.bare_ms:.2f} of the bare transforms"
        return f"{peer.time_ms / time_ms:.1f} times as fast as SciPy"

    for device in gpus:
        time_ms = minimum_image(device, THESIS, image, peer)
        show(f"{device}, minimum image", time_ms, ratio(time_ms))
        for method in methods:
            time_ms, counts = detection(device, method, image, truth)
            show(f"{device}, {method}", time_ms, f"{ratio(time_ms)}; {counts}")


def padded_on_gpu(gpus: list[str]) -> None:
    for scene, batches in PADDED.items():
        image = np.random.default_rng(0).integers(96, 160, scene.size, "u1")
        cufft = peers.with_cufft(scene, image, batches)
        if not cufft:
            return
        print("{} planes of {}x{}, padded to {}x{}".format(
            scene.planes, *scene.size[::-1], *scene.padded[::-1]))  # fmt: skip
        show("cuFFT, minimum image", cufft.time_ms)
        for device in gpus:
            time_ms = minimum_image(device, scene, image, cufft)
            show(
                f"{device}, minimum image", time_ms, f"{cufft.time_ms / time_ms:.1f} times as fast"
            )


def on_cpu(image: NDArray[Any], truth: Path, methods: list[str]) -> None:
    scipy = peers.with_scipy(THESIS, image)
    show("SciPy, minimum image", scipy.time_ms)
    time_ms = minimum_image("cpu", THESIS, image, scipy)
    show("cpu, minimum image", time_ms, f"{scipy.time_ms / time_ms:.1f} times as fast")
    for method in methods:
        time_ms, counts = detection("cpu", method, image, truth)
        show(f"cpu, {method}", time_ms, f"{scipy.time_ms / time_ms:.1f} times as fast; {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="default: the first GPU's, and cpu")
    parser.add_argument("--methods", nargs="*", default=list(SOUND), choices=SOUND)
    given = parser.parse_args()
    names = devices()
    chosen = given.devices or [*first_gpus(names), "cpu"]
    print("; ".join(f"{device}: {names[device]}" for device in chosen))
    gpus = [device for device in chosen if device != "cpu"]
    with tempfile.TemporaryDirectory() as folder:
        image, truth = tracers(Path(folder))
        if "cpu" in chosen:
            on_cpu(image, truth, given.methods)
        if gpus:
            on_gpu(gpus, image, truth, given.methods)
    if "cuda:0" in gpus:
        padded_on_gpu(gpus)


if __name__ == "__main__":
    main()
