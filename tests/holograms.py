"""Small recordings for the tests of the command line, made without the product."""

import numpy as np
from PIL import Image

SIZE = 96
OPTICS = ["--wavelength", "632.8nm", "--pixel", "2um"]
DETECT = ["holo", "detect", *OPTICS, "--z", "100um:700um:30um", "--method", "threshold"]
RECONSTRUCT = ["holo", "reconstruct", *OPTICS, "--z", "400um"]


def hologram(x, y, z=400.0, diameter=16.0):
    """The intensity behind an opaque disc in a beam of intensity 1. Lengths are in um."""
    rows, columns = np.mgrid[:SIZE, :SIZE] * 2.0
    disc = np.clip((diameter / 2 - np.hypot(columns - x, rows - y)) / 2 + 0.5, 0, 1)
    f = np.fft.fftfreq(4 * SIZE, 2.0)
    axial = np.sqrt(0.6328**-2 - f[:, None] ** 2 - f**2) - 1 / 0.6328
    spectrum = np.fft.fft2(disc, (4 * SIZE, 4 * SIZE)) * np.exp(2j * np.pi * z * axial)
    return np.abs(1 - np.fft.ifft2(spectrum)[:SIZE, :SIZE]) ** 2


def position(frame):
    """Where the particle of `recording` is: x and y in um."""
    angle = 2 * np.pi * (frame % 12) / 12
    return 96 + 45 * np.cos(angle), 96 + 45 * np.sin(angle)


def recording(frames):
    """16-bit frames of one particle that goes round, each with its own noise."""
    turn = np.array([hologram(*position(frame)) for frame in range(min(frames, 12))])
    noise = np.random.default_rng(1).normal(0, 5, (frames, SIZE, SIZE))
    return np.clip(1000 * turn[np.arange(frames) % 12] + noise, 0, None).astype(np.uint16)


def save_frames(folder, frames):
    """A PNG for each frame, numbered without leading zeros."""
    folder.mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(folder / f"frame{number}.png")
    return folder


def cut_short(path):
    path.write_bytes(path.read_bytes()[:200])


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())
