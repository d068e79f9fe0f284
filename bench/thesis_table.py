"""Repeats Table 5.1 of Taylor (2014) with the threshold method, and prints it as Markdown.

Six densities of 3 um particles, 1024 x 1024 pixels, 1101 planes, both labellings. A time is the
median for one frame, from an image in host memory to a list there, after a first frame that
prepares the operation. The stages are timed in a second run, as timing them slows a GPU a little.
The holograms and the scorer come from ../shared or $CORNU_SHARED.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CORNU_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("CORNU_SHARED", ROOT.parent / "shared"))
DENSITIES = [100, 467, 1030, 1417, 1877, 2229]
STAGES = ["reconstruction", "projection", "threshold", "streaks", "labelling", "centroids"]
PARAMETERS = {"method": "threshold", "wavelength": "632.8nm", "pixel": "0.75um"}
SCORES = ["true", "found", "false", "xy_mean_um", "z_mean_um", "z_rms_um"]
UINT8 = 0

Handle = ctypes.c_void_p
Size = ctypes.c_size_t


class Detector:
    """holo.detect on one image, through the C interface."""

    def __init__(self, image: Path, options: dict[str, str], parameters: dict[str, str]) -> None:
        self.library = library = ctypes.CDLL(str(BUILD / "libcornu.so"))
        library.cornu_context_create.restype = Handle
        library.cornu_context_error.restype = library.cornu_table_text.restype = ctypes.c_char_p
        library.cornu_table_column_data.restype = ctypes.POINTER(ctypes.c_double)
        self.context = Handle(library.cornu_context_create())
        self.operation, self.frame = Handle(), Handle()
        for name, value in options.items():
            self.call("context_set", self.context, name.encode(), value.encode())
        self.call("operation_create", self.context, b"holo.detect", ctypes.byref(self.operation))
        for name, value in parameters.items():
            self.call("operation_set", self.operation, name.encode(), value.encode())
        self.pixels = np.array(Image.open(image), np.uint8)
        data, shape = Handle(self.pixels.ctypes.data), (Size * 4)(1, *self.pixels.shape, 1)
        self.call("array_wrap", self.context, data, UINT8, shape, None, ctypes.byref(self.frame))

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, f"cornu_{function}")(*arguments) != 0:
            raise SystemExit(self.library.cornu_context_error(self.context).decode())

    def close(self) -> None:
        self.library.cornu_operation_release(self.operation)
        self.library.cornu_array_release(self.frame)
        self.library.cornu_context_release(self.context)

    def device_name(self) -> str:
        name = ctypes.c_char_p()
        self.call("context_device", self.context, None, ctypes.byref(name))
        return (name.value or b"").decode()

    def numbers(self, table: Handle, name: str) -> list[float]:
        column = Size(self.library.cornu_table_find(table, name.encode()))
        data = self.library.cornu_table_column_data(table, column)
        return list(data[: self.library.cornu_table_rows(table)])

    def run(self) -> tuple[float, dict[str, list[float]]]:
        """The time in ms, and the particles."""
        table = Handle()
        began = time.perf_counter()
        self.call("operation_push", self.operation, None, self.frame)
        self.call("operation_pull_table", self.operation, None, ctypes.byref(table))
        elapsed = 1000 * (time.perf_counter() - began)
        found = {name: self.numbers(table, name) for name in ("x_um", "y_um", "z_um")}
        self.library.cornu_table_release(table)
        return elapsed, found

    def stage_times(self) -> dict[str, float]:
        """The ms in each stage since the last call."""
        table = Handle()
        self.call("context_profile", self.context, ctypes.byref(table))
        stages = {}
        for row, elapsed in enumerate(self.numbers(table, "time_ms")):
            stage, kernel = (
                self.library.cornu_table_text(table, Size(i), Size(row)) for i in (0, 1)
            )
            if not kernel:
                stages[stage.decode()] = elapsed
        self.library.cornu_table_release(table)
        return stages


def score(found: dict[str, list[float]], stem: Path) -> dict[str, float]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        rows = np.transpose(list(found.values()))
        np.savetxt(file.name, rows, delimiter=",", header=",".join(found), comments="")
        scorer = [sys.executable, str(SHARED / "tools/score_particles.py"), file.name, str(stem)]
        return dict(json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout))


def measure(stem: Path, labelling: str, options: argparse.Namespace) -> tuple[str, list[str]]:
    """The device's name, and the cells of one row."""
    parameters = PARAMETERS | {"z": "0:1100um:1um", "pad": options.pad, "labelling": labelling}
    image, device = stem.with_suffix(".png"), {"device": options.device}

    profiled = Detector(image, device | {"profile": "true"}, parameters)
    _, found = profiled.run()
    profiled.stage_times()
    runs = [profiled.run()]
    stages, name = profiled.stage_times(), profiled.device_name()
    profiled.close()
    if options.repeats > 0:
        plain = Detector(image, device | {"profile": "false"}, parameters)
        runs = [plain.run() for _ in range(1 + options.repeats)][1:]
        plain.close()
    if any(again != found for _, again in runs):
        raise SystemExit(f"{stem.name}: two runs differ")

    result = score(found, stem)
    times = [stages.get(stage, 0) for stage in ["contrast", *STAGES, "merging"]]
    times.append(statistics.median(elapsed for elapsed, _ in runs))
    cells = [labelling.upper(), *(f"{round(result[key], 2):g}" for key in SCORES)]
    return name, cells + [f"{elapsed:.{2 if elapsed < 100 else 0}f}" for elapsed in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--pad", choices=["auto", "none"], default="auto")
    parser.add_argument("--densities", type=int, nargs="+", choices=DENSITIES, default=DENSITIES)
    parser.add_argument("--repeats", type=int, default=5, help="0 takes the profiled run's time")
    options = parser.parse_args()
    folder = SHARED / "data/holo/synthetic"
    if not folder.is_dir():
        print("Skipped: no test data at ../shared or $CORNU_SHARED")
        return

    header = ["Labels", "Particles", "Found", "False", "xy error", "z error", "z rms"]
    header += [stage.capitalize() for stage in ["contrast", *STAGES, "merging", "whole job"]]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for density in options.densities:
        for labelling in ("3d", "2d"):
            device, cells = measure(folder / f"tracers-{density}", labelling, options)
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nErrors in µm, times in ms. {device}, --pad {options.pad}.")


if __name__ == "__main__":
    main()
