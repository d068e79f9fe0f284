"""Detections of particles in known motion, and a score for the links made among them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Table = dict[str, Floats]
Motion = Callable[[Floats], Floats]


def cellular_flow(period: float, speed: float) -> Motion:
    """One frame's step in an Arnold-Beltrami-Childress flow; `speed` is the rms step."""

    def velocity(at: Floats) -> Floats:
        x, y, z = (2 * np.pi / period * at).T
        a, b, c = np.array([3, 2, 1]) ** 0.5 * speed / 6**0.5
        parts = [
            a * np.sin(z) + c * np.cos(y),
            b * np.sin(x) + a * np.cos(z),
            c * np.sin(y) + b * np.cos(x),
        ]
        return np.stack(parts, axis=1)

    return lambda at: velocity(at + velocity(at) / 2)


def record(
    motion: Motion,
    count: int,
    frames: int,
    box: tuple[float, float, float],
    noise: tuple[float, float] = (0.3, 2.0),
    missed: float = 0.05,
    false: float = 0.02,
    seed: int = 0,
) -> Table:
    """Rows in random order within each frame. `truth` names the particle, and is -1 for none.

    A particle that leaves the box comes in at the other side as a new one.
    """
    random = np.random.default_rng(seed)
    at = random.random((count, 3)) * box
    names = np.arange(count)
    parts = []
    for frame in range(frames):
        seen = random.random(count) >= missed
        blurred = at + random.normal(size=at.shape) * [noise[0], noise[0], noise[1]]
        ghosts = random.random((round(false * count), 3)) * box
        places = np.concatenate([blurred[seen], ghosts])
        truth = np.concatenate([names[seen], np.full(len(ghosts), -1)])
        parts.append(
            random.permutation(np.column_stack([np.full(len(truth), frame), places, truth]))
        )
        at = at + motion(at)
        left = ((at < 0) | (at > box)).any(axis=1)
        names = np.where(left, names + count, names)
        at %= np.maximum(box, 1e-9)
    columns = np.concatenate(parts).T
    return dict(zip(["frame", "x_um", "y_um", "z_um", "truth"], columns, strict=True))


def save(table: Table, path: str) -> None:
    rows = np.column_stack(list(table.values()))
    np.savetxt(path, rows, fmt="%.8g", delimiter=",", header=",".join(table), comments="")


def _links(frame: Floats, name: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    order = np.lexsort((frame, name))
    first, second = order[:-1], order[1:]
    linked = (name[first] == name[second]) & (frame[second] == frame[first] + 1)
    linked &= name[first] >= 0
    return first[linked], second[linked]


def score_links(frame: Floats, truth: Floats, particle: Floats) -> tuple[float, float]:
    """Right and wrong links between neighbouring frames, each as a share of the true ones."""
    true_links = len(_links(frame, truth)[0])
    first, second = _links(frame, particle)
    right = int(np.count_nonzero((truth[first] == truth[second]) & (truth[first] >= 0)))
    return right / true_links, (len(first) - right) / true_links
