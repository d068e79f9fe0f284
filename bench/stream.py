"""Times `cornu holo detect` on a long uncompressed stack, beside frames that are already in memory,
and compares its peak memory on a short and a long stack.

The command's time is the whole process: start-up, reading, detecting and writing the table. The
stack was just written, so it is read from the system's cache, not from the disk.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("CORNU_BUILD", Path(__file__).resolve().parent.parent / "build"))
DISTINCT_FRAMES = 4
OPTICS = {"wavelength": "632.8nm", "pixel": "0.75um"}


@dataclass
class Run:
    seconds: float
    particles: int
    peak_mb: float = 0


def flags(parameters: dict[str, str]) -> list[str]:
    return [f"--{name}={value}" for name, value in parameters.items()]


def cornu(*words: str | Path) -> str:
    done = subprocess.run([BUILD / "cornu", *words], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def simulate(path: Path, size: int, depth: str, seed: int = 0) -> None:
    scene = {"z": depth, "size": f"{size}x{size}", "count": str(size**2 // 2000), "seed": str(seed)}
    cornu("holo", "simulate", *flags(OPTICS | scene), "--diameter=3um", "-o", path)


def write_stacks(folder: Path, size: int, depth: str, lengths: list[int]) -> None:
    """Each goes round the same few holograms, so their results can be compared."""
    for seed in range(DISTINCT_FRAMES):
        simulate(folder / f"seed{seed}.tif", size, depth, seed)
    for length in lengths:
        links = folder / str(length)
        links.mkdir()
        for number in range(length):
            (links / f"{number}.tif").symlink_to(folder / f"seed{number % DISTINCT_FRAMES}.tif")
        cornu("convert", links, "-o", folder / f"{length}.tif")


def run_command(stack: Path, parameters: dict[str, str]) -> Run:
    """The peak comes from /proc, as getrusage would include this program's own."""
    table = stack.with_suffix(".csv")
    peak_kb = 0
    began = time.perf_counter()
    words: list[str | Path] = [BUILD / "cornu", "holo", "detect", stack, "-o", table]
    with subprocess.Popen([*words, *flags(parameters)]) as process:
        while process.poll() is None:
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kb = int(peak[1]) if peak else peak_kb
            time.sleep(0.005)
    seconds = time.perf_counter() - began
    if process.returncode != 0:
        raise SystemExit("the command failed")
    with table.open("rb") as rows:
        return Run(seconds, sum(1 for _ in rows) - 1, peak_kb * 1024 / 1e6)


def run_in_memory(stack: Path, frames: int, contexts: int, parameters: dict[str, str]) -> Run:
    words = [str(frames), str(contexts), *(word for pair in parameters.items() for word in pair)]
    printed = subprocess.check_output([BUILD / "bench/bench_in_memory", stack, *words], text=True)
    return Run(float(printed.split()[0]), int(printed.split()[1]))


def measure(folder: Path, frames: int, size: int, depth: str, method: str) -> None:
    short = frames // 10
    parameters = OPTICS | {"z": depth, "method": method}
    write_stacks(folder, size, depth, sorted({DISTINCT_FRAMES, short, frames}))
    brief, whole = (run_command(folder / f"{n}.tif", parameters) for n in (short, frames))
    sidecar = json.loads((folder / f"{frames}.csv.json").read_text())
    print(f"Stream on {sidecar['device']} ({sidecar['device_name']}): {size}x{size}, {method},")
    print(f"z {sidecar['parameters']['z']}, {whole.particles / frames:.0f} particles a frame")

    best_rate = 0.0
    for contexts in (1,) if sidecar["device"] == "cpu" else (1, 2, 3):
        held = run_in_memory(folder / f"{DISTINCT_FRAMES}.tif", short, contexts, parameters)
        if not 0 < 10 * held.particles == 10 * brief.particles == whole.particles:
            raise SystemExit(f"the results differ: {held}, {brief}, {whole}")
        best_rate = max(best_rate, short / held.seconds)
        print(f"  in memory, {contexts} at a time   {short / held.seconds:8.1f} frames/s")
    rate = frames / whole.seconds
    print(
        f"  {frames:5} frames end to end  {rate:8.1f} frames/s, {rate / best_rate:.0%} of the best"
    )
    print(f"  peak host memory: {brief.peak_mb:.1f} MB at {short} frames,", end=" ")
    print(f"{whole.peak_mb:.1f} MB at {frames} ({whole.peak_mb / brief.peak_mb:.3f} times)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=os.environ.get("CORNU_DEVICE", "auto"))
    parser.add_argument("--frames", type=int, default=2000, help="a multiple of 40")
    parser.add_argument("--size", type=int, help="default: 1024, or 128 without a GPU")
    parser.add_argument("--z", help="default: 0:500um, or 0:200um without a GPU")
    parser.add_argument("--method", default="threshold")
    given = parser.parse_args()
    if given.frames <= 0 or given.frames % (10 * DISTINCT_FRAMES):
        parser.error("--frames must be a multiple of 40")
    os.environ["CORNU_DEVICE"] = given.device
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        simulate(folder / "a.tif", 64, "0:10um")
        device = json.loads((folder / "a.tif.json").read_text())
        on_cpu = device["device"] == "cpu" or device["device_name"].startswith(("pthread", "cpu"))
        size, depth = (128, "0:200um") if on_cpu else (1024, "0:500um")
        measure(folder, given.frames, given.size or size, given.z or depth, given.method)


if __name__ == "__main__":
    main()
