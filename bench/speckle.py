"""Speckle maps of 16-bit frames on each device, against its memory, its bus and users' scripts."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from library import BUILD, devices, median_ms

WIDTH, HEIGHT, DISTINCT_FRAMES = 1920, 1440, 2
OTHER_WINDOWS = [5, 9, 15, 31, 63]
SHIFTS = [(0, 0), (2.5, -1.5), (6, -4.5), (9.5, -8), (12, -11)]

Frames = NDArray[np.uint16]
Map = NDArray[Any]


def speckle_frames() -> Frames:
    """K runs from 0.05 to 0.9 across the frame, so that the model meets every case."""
    shapes = np.geomspace(0.05, 0.9, WIDTH) ** -2
    light = np.random.default_rng(0).gamma(shapes, 6000 / shapes, (DISTINCT_FRAMES, HEIGHT, WIDTH))
    return np.minimum(light, 65535).astype(np.uint16)


def exact_contrast(frame: Frames, window: int) -> Map:
    """Of the full windows in the top 200 rows."""

    def sums(values: NDArray[np.int64]) -> Map:
        totals = np.pad(values.cumsum(0).cumsum(1), [(1, 0), (1, 0)])
        rows = totals[window:] - totals[:-window]
        difference: Map = rows[:, window:] - rows[:, :-window]
        return difference

    values, count = frame[:200].astype(np.int64), window**2
    total = sums(values)
    contrast: Map = np.sqrt((count * sums(values**2) - total**2) * (count / (count - 1))) / total
    return contrast


def check(name: str, result: Map, frame: Frames, window: int, tolerance: float) -> None:
    wanted, radius = exact_contrast(frame, window), window // 2
    got = result[radius : 200 - radius, radius:-radius].astype("f8")
    if "flow" in name:
        x = np.maximum(got, 1e-6)
        got = np.where(got > 0, np.sqrt((np.expm1(-2 * x) + 2 * x) / (2 * x * x)), 1)
        wanted = np.minimum(wanted, 1)
    error = np.abs(got / wanted - 1).max()
    if not error <= tolerance:
        raise SystemExit(f"{name} is wrong by {error:.1e}")


def run_cases(
    device: str, frames: Frames, count: int, cases: list[str]
) -> tuple[dict[str, float], Map]:
    """Their times, and the last map of each."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "frames.npy")
        np.save(path, frames)
        command = [str(BUILD / "bench/bench_speckle"), device, str(path), str(count)]
        printed = subprocess.check_output(command + [f"speckle.{case}" for case in cases])
        times = zip(["copy", "down", "up", *cases], map(float, printed.split()), strict=True)
        return dict(times), np.load(f"{path}.npy")


def time_cornu(device: str, frames: Frames, count: int, cases: list[str]) -> dict[str, float]:
    times, results = run_cases(device, frames, count, cases)
    for case, result in zip(cases, results, strict=True):
        last = frames[(count - 1) % len(frames)]
        check(f"{case} on {device}", result, last, int(case.split(":")[1]), 1e-6)
    return times


def vessels(right: float, down: float) -> NDArray[np.bool_]:
    """A net of winding vessels 16 pixels wide."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    u, v = x - right, y - down
    net: NDArray[np.bool_] = ((u + 40 * np.sin(v / 90)) % 310 < 16) | (
        (v + 30 * np.sin(u / 130)) % 270 < 16
    )
    return net


def time_registered(device: str, count: int, place: int) -> None:
    """Calibrated flow of a subject that sways by some pixels from frame to frame."""
    random = np.random.default_rng(1)
    shapes = (np.where(vessels(*shift), 100.0, 10.0) for shift in SHIFTS)
    frames = np.array([random.gamma(shape, 6000 / shape) for shape in shapes]).astype(np.uint16)
    clipped = np.minimum(frames, 10500)
    still, moving = f"flow:7:{place}:beta=1", f"flow:7:{place}:beta=1:register=true"
    count = max(count - count % len(SHIFTS), len(SHIFTS))
    times, results = run_cases(device, frames, count, [still, moving])
    fixed, followed = (np.nanmedian(result[vessels(0, 0)]) for result in results)
    if not followed > 3 * fixed:
        raise SystemExit(f"registered flow on {device} has not followed the vessels")
    repaired, _ = run_cases(device, clipped, count, [moving])
    named = {
        "calibrated flow": times[still],
        "registered flow": times[moving],
        "the same, 2% clipped": repaired[moving],
    }
    for name, time_ms in named.items():
        show(name, time_ms, lambda time: f"{1e3 * count / time:.0f} frames/s")


def time_opencv(frames: Frames, count: int) -> float | None:
    """A frame for each core at a time."""
    try:
        import cv2
    except ImportError:
        return None

    def contrast(index: int) -> Map:
        frame = frames[index % len(frames)].astype("f4")
        mean = cv2.boxFilter(frame, -1, (7, 7))
        variance = cv2.boxFilter(frame * frame, -1, (7, 7))
        variance -= mean * mean
        variance *= 49 / 48
        result: Map = np.divide(cv2.sqrt(variance), mean, out=mean)
        return result

    check("OpenCV", contrast(0), frames[0], 7, 1e-3)
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return median_ms(lambda: sum(1 for _ in pool.map(contrast, range(count))))


def time_torch(frames: Frames, count: int) -> float | None:
    """Compiled, with frames and maps on the device."""
    try:
        import torch
    except ImportError:
        return None
    distinct = torch.from_numpy(frames.view("i2")).cuda()
    batch = distinct[torch.arange(count) % len(frames), None].view(torch.uint16)

    def contrast(pixels: Any) -> Any:
        values = pixels.float()
        mean = torch.nn.functional.avg_pool2d(values, 7, 1, 3)
        square = torch.nn.functional.avg_pool2d(values * values, 7, 1, 3)
        return ((square - mean * mean) * (49 / 48)).sqrt() / mean

    compiled: Callable[[Any], Any] = torch.compile(contrast)
    check("torch.compile", compiled(batch)[0, 0].cpu().numpy(), frames[0], 7, 1e-3)
    return median_ms(lambda: (compiled(batch), torch.cuda.synchronize()))


def show(name: str, time_ms: float | None, remark: Callable[[float], str]) -> None:
    figures = f"{time_ms:9.2f} ms  {remark(time_ms)}" if time_ms else "not installed"
    print(f"  {name:28}{figures}", flush=True)


def compare(device: str, frames: Frames, count: int, with_peers: bool) -> None:
    on_cpu = device == "cpu"
    place = 1 if on_cpu else 0
    own = [f"contrast:7:{place}", f"flow:7:{place}"]
    own += [f"contrast:{window}:{place}" for window in OTHER_WINDOWS]
    transfers = [] if on_cpu else ["contrast:7:1", "contrast:7:2"]
    times = time_cornu(device, frames, count, own + transfers)
    base = times[own[0]]

    if on_cpu:
        show("contrast 7x7", base, lambda time: f"{1e3 * count / time:.0f} frames/s")
    else:
        show("copy of as many bytes", times["copy"], lambda _: "")
        show("contrast 7x7", base, lambda time: f"{times['copy'] / time:.0%} of the copy's rate")
    for case in own[1:]:
        name, window, _ = case.split(":")
        show(f"{name} {window}x{window}", times[case], lambda time: f"{time / base:.2f} x the time")
    time_registered(device, count, place)
    if transfers:
        show("download of the maps", times["down"], lambda _: f"upload {times['up']:.2f} ms")
    for case in transfers:
        show(
            f"host to host, contexts: {case[-1]}",
            times[case],
            lambda time: (
                f"{times['down'] / time:.0%} of the bus both ways at once, "
                f"{(times['down'] + times['up']) / time:.0%} of one way at a time"
            ),
        )
    peers = {"cpu": ("OpenCV boxFilter", time_opencv), "cuda:0": ("torch.compile", time_torch)}
    if with_peers and device in peers:
        name, timer = peers[device]
        show(name, timer(frames, count), lambda time: f"{time / base:.1f} x the time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", action="append", help="default: the CPU, and CUDA if it is there"
    )
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    names, frames = devices(), speckle_frames()
    for device in options.device or [name for name in ("cuda:0", "cpu") if name in names]:
        cores = f", {len(os.sched_getaffinity(0))} cores" if device == "cpu" else ""
        print(f"{options.frames} frames of {WIDTH}x{HEIGHT} on {device}: {names[device]}{cores}")
        compare(device, frames, options.frames, not options.no_peers)


if __name__ == "__main__":
    main()
