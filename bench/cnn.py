"""Linear, nonlinear and two-layer 3x3 templates, against torch.compile and an OpenCV loop.

The time is fixed, so no tile is skipped. Cornu's times cover the whole operation: loading the
image, the bias, the steps and the output. The peers' times cover the steps alone. A cell of two
layers counts once.
"""

import argparse
import importlib.util
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from library import median_ms
from on_device import first_devices, time_operation

Image = NDArray[np.float32]

FEEDBACK = np.array([[0.11, 0.15, 0.09], [0.14, 0.3, 0.16], [0.08, 0.13, 0.12]], "f4")
RING = np.array([[0.5, 1, 0.5], [1, 0, 1], [0.5, 1, 0.5]], "f4")
CONTROL, DT = 0.1, 0.1
SIZES = [512, 4096]
CPU_GOAL, LINEAR_GOAL = 8, 1500
CHECKED = 64

# A step is written once, for NumPy's arrays and for tensors. `pad` puts zeros around a plane.
Pad = Callable[[Any], Any]


def weighted(weights: list[list[float]], framed: Any, function: Callable[[Any], Any]) -> Any:
    side = len(framed) - 2
    taps = [(weights[i][j], i, j) for i in range(3) for j in range(3) if weights[i][j]]
    return sum(weight * function(framed[i : i + side, j : j + side]) for weight, i, j in taps)


A_DT, RING_DT, SECOND_DT = ((DT * each).tolist() for each in (FEEDBACK, RING, FEEDBACK.T / 2))


def linear_step(pad: Pad, bias: Any, x: Any) -> list[Any]:
    return [(1 - DT) * x + bias + weighted(A_DT, pad(x.clip(-1, 1)), lambda y: y)]


def maximum_step(pad: Pad, bias: Any, x: Any) -> list[Any]:
    y = x.clip(-1, 1)
    return [(1 - DT) * x + bias + weighted(RING_DT, pad(y), lambda n: (n - y).clip(0, 0.25))]


def anisotropic_step(pad: Pad, bias: Any, x: Any) -> list[Any]:
    def flow(neighbour: Any) -> Any:
        return (neighbour - x) * (1 - abs(neighbour - x) * 2).clip(0, 1)

    return [(1 - DT) * x + bias + weighted(RING_DT, pad(x), flow)]


def two_layer_step(pad: Pad, bias: Any, x: Any, second: Any) -> list[Any]:
    y, other = x.clip(-1, 1), second.clip(-1, 1)
    return [
        (1 - DT) * x + bias + weighted(A_DT, pad(y), lambda y: y) - DT * other,
        (1 - DT) * second + weighted(SECOND_DT, pad(other), lambda y: y) + DT / 2 * y,
    ]


@dataclass
class Case:
    """The first layer is the result. Goals are multiples of torch.compile, by size."""

    template: dict[str, Any]
    step: Callable[..., list[Any]]
    goals: dict[int, int]

    def states(self, image: Any) -> list[Any]:
        return [image * 1 for _ in self.template.get("layers", [0])]


def nonlinear(signal: str, points: list[list[float]], times_argument: bool) -> dict[str, Any]:
    term = {"weights": RING.tolist(), "of": signal, "minus": signal, "points": points}
    return {"B": CONTROL, "terms": [term | {"times_argument": times_argument}]}


LINEAR = {"A": FEEDBACK.tolist(), "B": CONTROL}
LAYERS = [
    LINEAR | {"terms": [{"weights": -1, "of": "y2"}]},
    {"A": (FEEDBACK.T / 2).tolist(), "terms": [{"weights": 0.5, "of": "y1"}]},
]
RAMP: list[list[float]] = [[-1, 0], [0, 0], [0.25, 0.25], [1, 0.25]]
TENT: list[list[float]] = [[-1, 0], [-0.5, 0], [0, 1], [0.5, 0], [1, 0]]
CASES = {
    "linear": Case(LINEAR, linear_step, {512: 3, 4096: 5}),
    "nonlinear": Case(nonlinear("y", RAMP, False), maximum_step, {4096: 4}),
    "anisotropic": Case(nonlinear("x", TENT, True), anisotropic_step, {4096: 4}),
    "two-layer": Case({"layers": LAYERS, "output_layer": 1}, two_layer_step, {4096: 4}),
}


def reference_corner(case: Case, image: Image, steps: int) -> NDArray[np.float64]:
    """Over the time that is run, what lies 100 cells away has no measurable effect."""
    corner = image[: CHECKED + 100, : CHECKED + 100].astype("f8")
    states = case.states(corner)
    for _ in range(steps):
        states = case.step(lambda plane: np.pad(plane, 1), DT * CONTROL * corner, *states)
    return np.asarray(states[0][:CHECKED, :CHECKED].clip(-1, 1))


def verify(name: str, result: NDArray[Any], wanted: NDArray[Any]) -> None:
    error = np.abs(result[:CHECKED, :CHECKED].clip(-1, 1) - wanted).max()
    if not error < 1e-3:
        sys.exit(f"{name} is wrong by {error}")


def with_opencv(case: Case, image: Image, steps: int) -> tuple[float, Image]:
    """The linear case. The decay of x is folded into in-place calls, so nothing is allocated."""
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


def with_torch(case: Case, image: Image, steps: int) -> tuple[float, Image]:
    import torch

    def pad(plane: Any) -> Any:
        return torch.nn.functional.pad(plane, (1, 1, 1, 1))

    start = torch.from_numpy(image).cuda()
    # The graph reads the first states, so they must outlive it.
    states = first = case.states(start)
    bias = DT * CONTROL * start
    compiled = torch.compile(case.step, dynamic=False)
    compiled(pad, bias, *first)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(steps):
            states = compiled(pad, bias, *states)
    return median_ms(lambda: (graph.replay(), torch.cuda.synchronize())), states[0].cpu().numpy()


def compare(device: str, kind: str, path: Path, steps: int, with_peers: bool) -> None:
    case, image = CASES[kind], np.load(path)
    side = len(image)
    template = case.template | {"boundary": 0, "dt": DT, "time": steps * DT}
    timing = time_operation(device, "cnn.run", path, {"template": json.dumps(template)})
    wanted = reference_corner(case, image, steps)
    verify("Cornu", timing.result, wanted)
    work = side * side * steps / 1e6
    line = f"  {kind}, {side}x{side}, {steps} steps: {work / timing.on_device:.1f} G cell-steps/s"
    line += f" (goal {LINEAR_GOAL})" * ((device, kind, side) == ("cuda:0", "linear", 4096))
    line += f", {work / timing.from_host:.1f} with transfers"
    peers = {"cuda:0": ("torch.compile", "torch", with_torch, case.goals.get(side))}
    if kind == "linear":
        peers["cpu"] = ("OpenCV", "cv2", with_opencv, CPU_GOAL)
    if with_peers and device in peers:
        name, module, run, goal = peers[device]
        if importlib.util.find_spec(module):
            ms, result = run(case, image, steps)
            verify(name, result, wanted)
            line += f"; {name} {work / ms:.2f}: {ms / timing.on_device:.1f} times"
            line += f" (goal {goal})" * bool(goal)
        else:
            line += f"; {name} is not installed"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", help="such as cuda opencl cpu")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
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
                for kind in options.cases:
                    compare(device, kind, path, steps, not options.no_peers)


if __name__ == "__main__":
    main()
