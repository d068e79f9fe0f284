"""Recordings of clouds of known concentration, by a forward model that shares nothing with Cornu's:
the far field of opaque discs (Airy's pattern on a spherical wave). Lengths are in um."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

FINE = 3  # samples along a pixel


@dataclass(frozen=True)
class Cloud:
    """Diameters are spread evenly in their logarithm. The cloud goes on beyond what is searched."""

    wavelength: float = 0.532
    pixel: float = 3
    size: int = 96
    z: tuple = (3000, 9000)
    diameters: tuple = (4, 16)
    per_cm3: float = 16000
    noise: float = 0.04
    blur: float = 0  # of the sensor, in pixels

    @property
    def flags(self):
        near, far = self.z
        return [
            f"--wavelength={self.wavelength}um",
            f"--pixel={self.pixel}um",
            f"--z={near}um:{far}um",
        ]

    def share(self, low, high):
        return np.log(np.clip(high, *self.diameters) / np.clip(low, *self.diameters)) / np.log(
            self.diameters[1] / self.diameters[0]
        )

    def moment(self, power):
        low, high = self.diameters
        return self.per_cm3 * (high**power - low**power) / power / np.log(high / low)

    def particles(self, random):
        side, depth = self.size * self.pixel, self.z[1] - self.z[0]
        low = np.array([-0.05 * side, -0.05 * side, self.z[0] - 0.02 * depth])
        high = np.array([1.05 * side, 1.05 * side, self.z[1] + 0.02 * depth])
        count = random.poisson(self.per_cm3 * np.prod(high - low) * 1e-12)
        diameters = np.exp(random.uniform(*np.log(self.diameters), count))
        return np.column_stack([random.uniform(low, high, (count, 3)), diameters])

    def hologram(self, particles):
        places = ((np.arange(FINE * self.size) + 0.5) / FINE - 0.5) * self.pixel
        k, field = 2 * np.pi / self.wavelength, np.ones((len(places),) * 2, np.complex64)
        for x, y, z, diameter in particles:
            squares = ((places - x) ** 2 + (places[:, None] - y) ** 2 + 1e-6).astype(np.float32)
            path = np.sqrt(squares + np.float32(z * z))
            airy = np.sqrt(squares) / path * np.float32(k * diameter / 2)
            # The second term is the mean of the Fresnel phase across the disc.
            phase = np.float32(k) * (squares / (path + np.float32(z)) + diameter**2 / (16 * z))
            size = np.float32(k * diameter**2 / 4) * special.j1(airy) / airy / path
            field += size * (1j * np.cos(phase) - np.sin(phase))
        light = (abs(field) ** 2).reshape(self.size, FINE, self.size, FINE).mean(axis=(1, 3))
        return ndimage.gaussian_filter(light, self.blur) if self.blur else light

    def frames(self, count, seed):
        random = np.random.default_rng(seed)
        lights = [self.hologram(self.particles(random)) for _ in range(count)]
        return random.poisson(np.array(lights) / self.noise**2).astype(np.uint16)
