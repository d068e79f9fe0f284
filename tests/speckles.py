"""Speckle contrast and flow by their definitions, in double precision."""

import numpy as np
from scipy import special

MODELS = {
    "simple": lambda x: 1 / x,
    "bandyopadhyay": lambda x: (np.expm1(-2 * x) + 2 * x) / (2 * x * x),
    "fercher-briers": lambda x: -np.expm1(-2 * x) / (2 * x),
    "gaussian": lambda x: (
        (np.expm1(-2 * x * x) + np.sqrt(2 * np.pi) * x * special.erf(np.sqrt(2) * x)) / (2 * x * x)
    ),
}


def samples(frames, window):
    """Frame, row, column, and the window's two axes. Places outside the frame are NaN."""
    radius = window // 2
    padded = np.pad(frames.astype("f8"), [(0, 0), *[(radius, radius)] * 2], constant_values=np.nan)
    return np.lib.stride_tricks.sliding_window_view(padded, (window, window), (1, 2))


def contrast(frames, window, lost=1):
    """Of all the frames together, in windows that shrink at the border."""
    views = samples(frames, window)
    return np.nanstd(views, (0, 3, 4), ddof=lost) / np.nanmean(views, (0, 3, 4))


def flow(contrasts, model="bandyopadhyay"):
    """By bisection, for contrasts between 0 and 1."""
    low, high = np.full_like(contrasts, 1e-5, "f8"), np.full_like(contrasts, 1e9, "f8")
    for _ in range(42):
        middle = np.sqrt(low * high)
        too_slow = MODELS[model](middle) > np.square(contrasts, dtype="f8")
        low, high = np.where(too_slow, middle, low), np.where(too_slow, high, middle)
    return low
