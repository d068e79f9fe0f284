"""A coupled 3x3 template with nine weights, against torch.compile and an OpenCV loop.

The time is fixed, so no tile is skipped. Cornu's times cover the whole operation: loading the
image, the bias, the steps and the output. The peers' times cover the steps alone.
"""

import argparse
import importlib.util
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from library import median_ms
from on_device import first_devices, time_operation

Image = NDArray[np.float32]

FEEDBACK = np.array([[0.11, 0.15, 0.09], [0.14, 0.3, 0.16], [0.08, 0.13, 0.12]], "f4")
CONTROL, DT = 0.1, 0.1
GPU_GOALS = {512: 3, 4096: 5}
CPU_GOAL = 8
CHECKED = 64


def reference_corner(image: Image, steps: int) -> NDArray[np.float64]:
    """Over the time that is run, what lies 100 cells away has no measurable effect."""
    x = image[: CHECKED + 100, : CHECKED + 100].astype("f8")
    bias = CONTROL * x
    for _ in range(steps):
        x = x + DT * (ndimage.correlate(x.clip(-1, 1), FEEDBACK, mode="constant") + bias - x)
    return x[:CHECKED, :CHECKED].clip(-1, 1)


def verify(name: str, result: NDArray[Any], wanted: NDArray[Any]) -> None:
    error = np.abs(result[:CHECKED, :CHECKED].clip(-1, 1) - wanted).max()
    if not error < 1e-3:
        sys.exit(f"{name} is wrong by {error}")


def with_opencv(image: Image, steps: int) -> tuple[float, Image]:
    """The decay of x is folded into in-place calls, so that nothing is allocated."""
    import cv2

    x, y, total = (np.empty_like(image) for _ in range(3))
    bias, weights = DT * CONTROL * image, DT * FEEDBACK

    def run() -> None:
        x[:] = image
        for _ in range(steps):
            cv2.threshold(x, 1, 0, cv2.THRESH_TRUNC, y)
            cv2.max(y, -1, y)
            cv2.filter2D(y, -1, weights, total, borderType=cv2.BORDER_CONSTANT)
            cv2.scaleAdd(x, 1 - DT, total, x)
            cv2.add(x, bias, x)

    return median_ms(run), x


def with_torch(image: Image, steps: int) -> tuple[float, Image]:
    import torch

    side, weights = len(image), (DT * FEEDBACK).tolist()

    def step(x: Any, bias: Any) -> Any:
        y = torch.nn.functional.pad(x.clamp(-1, 1), (1, 1, 1, 1))
        terms = [weights[i][j] * y[i : i + side, j : j + side] for i in range(3) for j in range(3)]
        return (1 - DT) * x + bias + sum(terms)

    x = torch.from_numpy(image).cuda()
    start, bias = x, DT * CONTROL * x
    compiled = torch.compile(step, dynamic=False)
    compiled(start, bias)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(steps):
            x = compiled(x, bias)
    return median_ms(lambda: (graph.replay(), torch.cuda.synchronize())), x.cpu().numpy()


def compare(device: str, path: Path, steps: int, with_peers: bool) -> None:
    image = np.load(path)
    side = len(image)
    template = {"A": FEEDBACK.tolist(), "B": CONTROL, "boundary": 0, "dt": DT, "time": steps * DT}
    timing = time_operation(device, "cnn.run", path, {"template": json.dumps(template)})
    wanted = reference_corner(image, steps)
    verify("Cornu", timing.result, wanted)
    work = side * side * steps / 1e6
    line = f"  {side}x{side}, {steps} steps: {work / timing.on_device:.1f} G cell-steps/s, "
    line += f"{work / timing.from_host:.1f} with transfers"
    peers = {
        "cpu": ("OpenCV", "cv2", with_opencv, CPU_GOAL),
        "cuda:0": ("torch.compile", "torch", with_torch, GPU_GOALS.get(side, 3)),
    }
    if with_peers and device in peers:
        name, module, run, goal = peers[device]
        if importlib.util.find_spec(module):
            ms, result = run(image, steps)
            verify(name, result, wanted)
            line += f"; {name} {work / ms:.2f}: {ms / timing.on_device:.1f} times (goal {goal})"
        else:
            line += f"; {name} is not installed"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="such as cuda opencl cpu")
    parser.add_argument("--sizes", nargs="+", type=int, default=list(GPU_GOALS))
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image.npy")
        for device, name in first_devices(options.devices).items():
            print(f"{device}: {name}")
            is_on_cpu = device == "cpu" or name.startswith(("pthread", "cpu"))
            for side in options.sizes:
                np.save(path, np.random.default_rng(1).random((side, side), "f4") * 2 - 1)
                steps = 500 if not is_on_cpu else 100 if device == "cpu" else 10
                compare(device, path, steps, not options.no_peers)


if __name__ == "__main__":
    main()
