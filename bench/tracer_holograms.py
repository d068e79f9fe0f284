"""Holograms of opaque tracers in a smooth flow, in NumPy alone, and a score for what is found.

Lengths are in um. The light is the exact angular spectrum of each disc, scattered once, behind a
lens that passes more than the pixels resolve.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Table = dict[str, Floats]

WAVELENGTH, PIXEL, APERTURE, NOISE, BEAM = 0.6328, 0.75, 0.6, 0.015, 10000

# A disc's spectrum is interpolated in z between so many planes, so far apart.
TAPS, PLANE_STEP = 8, 0.8


@dataclass(frozen=True)
class Scene:
    """`density` is in particles a pixel, and `speed` is the rms step in pixels."""

    side: int
    density: float
    frames: int = 30
    depth: float = 1.25  # of the volume, over the frame's side
    speed: float = 2
    diameter: float = 1.5
    margin: float = 0  # of tracers beside the frame, which then flow in and out, in pixels
    seed: int = 0

    @property
    def z_range(self) -> tuple[float, float]:
        return 20, 20 + self.depth * self.side * PIXEL

    @property
    def options(self) -> list[str]:
        near, far = self.z_range
        return [f"--wavelength={WAVELENGTH}um", f"--pixel={PIXEL}um", f"--z={near}um:{far}um"]


def tracks(scene: Scene) -> Floats:
    """Places by frame and particle, in eddies some 128 pixels wide that do not cross the walls."""
    low = np.array([-scene.margin * PIXEL] * 2 + [scene.z_range[0]])
    high = np.array([(scene.side - 1 + scene.margin) * PIXEL] * 2 + [scene.z_range[1]])
    waves = np.pi * np.maximum(np.round((high - low) / (128 * PIXEL)), 1) / (high - low)
    amplitudes = np.cross(waves, [1, 2, -1.5])  # free of divergence
    amplitudes *= scene.speed * PIXEL * 8**0.5 / np.linalg.norm(amplitudes)

    def velocity(at: Floats) -> Floats:
        sine, cosine = np.sin((at - low) * waves), np.cos((at - low) * waves)
        others = np.roll(cosine, 1, axis=1) * np.roll(cosine, 2, axis=1)
        return np.asarray(amplitudes * sine * others)

    count = round(scene.density * (scene.side + 2 * scene.margin) ** 2)
    places = [np.random.default_rng(scene.seed).uniform(low, high, (count, 3))]
    for _ in range(scene.frames - 1):
        places.append(places[-1] + velocity(places[-1] + velocity(places[-1]) / 2))
    return np.array(places)


def _disc_spectrum(frequency: Floats, diameter: float) -> Floats:
    """By the integral over its chords, as NumPy has no Bessel function."""
    angles = (np.arange(32) + 0.5) * np.pi / 32
    table = np.linspace(0, frequency.max(), 4096)
    chords = np.cos(np.pi * diameter * table[:, None] * np.cos(angles)) * np.sin(angles) ** 2
    return np.asarray(np.interp(frequency, table, np.pi * diameter**2 / 2 * chords.mean(axis=1)))


class Camera:
    """`xp` is NumPy or CuPy."""

    def __init__(self, scene: Scene, xp: ModuleType = np) -> None:
        reach = scene.z_range[1] * np.tan(np.arcsin(APERTURE)) / PIXEL + scene.margin
        self.scene, self.xp = scene, xp
        self.period = 32 * int((scene.side + reach) / 32 + 1)
        most = int(APERTURE / WAVELENGTH * self.period * PIXEL)
        f = np.arange(-most, most + 1) / (self.period * PIXEL)
        sine = np.minimum(WAVELENGTH * np.hypot(f[:, None], f), APERTURE)
        axial = (np.sqrt(1 - sine**2) - 1) / WAVELENGTH
        pupil = np.sin(np.pi / 2 * np.minimum((APERTURE - sine) / 0.05, 1)) ** 2
        self.middle = axial.min() / 2
        self.orders, self.f = xp.arange(-most, most + 1), xp.asarray(f)
        self.step = xp.asarray(np.exp(2j * np.pi * PLANE_STEP * (axial - self.middle)), "c8")
        self.disc = xp.asarray(pupil * _disc_spectrum(sine / WAVELENGTH, scene.diameter))

    def spectrum(self, places: Floats) -> Any:
        """Lagrange's weights serve for the phase that is left about the middle of the band."""
        xp, taps = self.xp, np.arange(TAPS)
        places = places[np.argsort(places[:, 2])]
        position = places[:, 2] / PLANE_STEP
        first = np.floor(position).astype(int) - TAPS // 2 + 1
        ratios = ((position - first)[:, None, None] - taps) / (taps[:, None] - taps + np.eye(TAPS))
        weights = np.where(np.eye(TAPS, dtype=bool), 1, ratios).prod(axis=2)
        weights = xp.asarray(weights * np.exp(2j * np.pi * self.middle * places[:, 2:]), "c8")
        across, down = (
            xp.exp(-2j * np.pi * xp.asarray(places[:, axis, None]) * self.f).astype("c8")
            for axis in (0, 1)
        )
        spectrum, rows, firsts = xp.zeros_like(self.step), xp.arange(len(places)), xp.asarray(first)
        for plane in range(first.max() + TAPS - 1, -1, -1):
            near = slice(*np.searchsorted(first, [plane - TAPS + 1, plane + 1]))
            spectrum *= self.step
            shares = weights[rows[near], plane - firsts[near]]
            spectrum += down[near].T @ (shares[:, None] * across[near])
        return spectrum * self.disc

    def light(self, places: Floats, others: Any = 0) -> Floats:
        """What the pixels collect in a beam of 1, from three samples along each. `others` is a
        spectrum to add."""
        xp, size, end = self.xp, 3 * self.period, 3 * self.scene.side
        fine = xp.zeros((size, size), "c8")
        fine[self.orders[:, None], self.orders] = self.spectrum(places) + others
        bright = xp.abs(1 - xp.fft.ifft2(fine) * (3 / PIXEL) ** 2) ** 2
        box = xp.sinc(3 * xp.fft.fftfreq(size))
        collected = xp.fft.ifft2(xp.fft.fft2(bright) * box * box[:, None]).real[:end:3, :end:3]
        return np.asarray(collected if xp is np else collected.get())


def record(scene: Scene, xp: ModuleType = np) -> tuple[NDArray[np.uint16], Floats]:
    """The frames with their noise, and the places of `tracks`."""
    places, camera = tracks(scene), Camera(scene, xp)
    frames = np.array([camera.light(at) for at in places])
    frames += np.random.default_rng(scene.seed).normal(0, NOISE, frames.shape)
    return np.clip(np.round(BEAM * frames), 0, 65535).astype(np.uint16), places


def match(found: Table, places: Floats) -> NDArray[np.intp]:
    """For each row the particle within a pixel across and 5 um in z, or -1. None is taken twice."""
    scale = np.array([PIXEL, PIXEL, 5])
    rows = np.column_stack([found["x_um"], found["y_um"], found["z_um"]]) / scale
    names = np.full(len(rows), -1)
    for frame, truth in enumerate(places / scale):
        own = np.flatnonzero(found["frame"] == frame)
        own = own[np.argsort(rows[own, 0])]
        taken = np.zeros(len(truth), bool)
        for strip in np.array_split(own, len(own) // 200 + 1) if len(own) else []:
            left, right = rows[strip[[0, -1]], 0]
            near = np.flatnonzero((truth[:, 0] > left - 1) & (truth[:, 0] < right + 1))
            distances = ((rows[strip, None] - truth[near]) ** 2).sum(axis=2)
            pairs = np.argwhere(distances < 1)
            for row, column in pairs[np.argsort(distances[distances < 1])]:
                if names[strip[row]] < 0 and not taken[near[column]]:
                    names[strip[row]], taken[near[column]] = near[column], True
    return names


def score(
    scene: Scene, frames: Floats, names: NDArray[np.intp], places: Floats
) -> tuple[float, float]:
    """The share of the particles over the frame that were found, and of the rows that are false."""
    inside = (places[..., :2] >= 0) & (places[..., :2] <= (scene.side - 1) * PIXEL)
    over = inside[..., 0] & inside[..., 1]
    right = over[frames.astype(int), names] & (names >= 0)
    return right.sum() / over.sum(), np.count_nonzero(names < 0) / max(len(names), 1)
