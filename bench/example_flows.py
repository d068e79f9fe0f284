"""The worm and background flows of examples/ at 512x512, from host to host.

The frames are made beforehand and lie in ordinary memory. Each is uploaded, taken through the flow
and downloaded before the next begins. The results are compared with the scene's truth.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from library import BUILD
from on_device import first_devices

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

# Frames per second: the goal on a GPU, and Soos et al. (2009) on a GeForce 8800 GT.
RATES = {"worms": (3000, 25), "background": (1500, 5)}

Masks = NDArray[np.bool_]


def overlap(found: Masks, truth: Masks) -> float:
    return float((found & truth).sum() / (found | truth).sum())


def is_right(name: str, found: Masks, truth: Masks) -> bool:
    if name == "worms":
        return overlap(found, truth) > 0.93
    return overlap(found[10:32], truth[10:32]) > 0.93 and not found[-1].any()


def prepare(name: str, folder: Path) -> str:
    """Writes the example's frames, its truth, and itself without its source and sink."""
    flow = json.loads((EXAMPLES / f"{name}.json").read_text())
    nodes = flow["nodes"]
    flags = [f"--{key}={value}" for key, value in nodes["scene"]["parameters"].items()]
    files = ["--truth", str(folder / "truth.npy"), "-o", str(folder / "frames.npy")]
    subprocess.run([BUILD / "cornu", "cnn", "simulate", "--device=cpu", *flags, *files], check=True)
    nodes["scene"] = {"type": "input"}
    output: str = nodes.pop("save")["inputs"]["data"]
    (folder / "flow.json").write_text(json.dumps(flow))
    return output


def measure(device: str, folder: Path, output: str, seconds: float, profile: bool) -> list[float]:
    words = [folder / "flow.json", output, folder / "frames.npy", folder / "results.npy", seconds]
    printed = subprocess.check_output(
        [BUILD / "bench/bench_flow", *map(str, words)],
        env={**os.environ, "CORNU_DEVICE": device, "CORNU_PROFILE": str(int(profile))},
    )
    return [float(word) for word in printed.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="such as cuda opencl cpu")
    parser.add_argument("--seconds", type=float, default=2, help="to time each flow for")
    options = parser.parse_args()
    devices = first_devices(options.devices)
    for name, (goal, paper) in RATES.items():
        print(f"{name} (goal on a GPU: {goal} frames/s; the paper: {paper})")
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            output = prepare(name, folder)
            for device, hardware in devices.items():
                (rate,) = measure(device, folder, output, options.seconds, profile=False)
                found, truth = (
                    np.load(folder / f"{stem}.npy") < 128 for stem in ("results", "truth")
                )
                if not is_right(name, found, truth):
                    sys.exit(f"the {name} flow is wrong on {device}")
                launches, waits = measure(device, folder, output, 0, profile=True)
                print(
                    f"  {device}, {hardware}: {rate:.0f} frames/s; "
                    f"{launches:g} launches and {waits:g} waits for each",
                    flush=True,
                )


if __name__ == "__main__":
    main()
