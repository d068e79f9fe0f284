"""Holograms of flat objects in NumPy, for the tests of the fit. Lengths are in um."""

import numpy as np

from support import read_table

WAVELENGTH, PIXEL, WIDTH, HEIGHT = 0.6328, 2, 200, 168
OPTICS = ["--wavelength=632.8nm", "--pixel=2um"]
PLACE = ["x_um", "y_um", "z_um"]


def disc(x, y, z, diameter, strength=1):
    return x, y, z, lambda dx, dy: strength * (np.hypot(dx, dy) < diameter / 2)


def hologram(objects, wavelength=WAVELENGTH, pixel=PIXEL):
    """The light that pixels collect behind flat objects (x, y, z, shadow) in a beam of 1."""
    size, fine = 1024, 2
    f = np.fft.fftfreq(size, pixel / fine)
    axial = np.sqrt(wavelength**-2 - f[:, None] ** 2 - f**2) - 1 / wavelength
    places = ((np.arange(3 * size) - 1) / 3 - size / 4 - 0.5) * pixel / fine
    spectrum = np.zeros((size, size), complex)
    for x, y, z, shadow in objects:
        left, top = (3 * int(place * fine / pixel + size / 4 - 100) for place in (x, y))
        patch = shadow(places[left : left + 600] - x, places[top : top + 600, None] - y)
        plane = np.zeros((size, size), complex)
        plane[top // 3 :, left // 3 :][:200, :200] = patch.reshape(200, 3, 200, 3).mean(axis=(1, 3))
        spectrum += np.fft.fft2(plane) * np.exp(2j * np.pi * z * axial)
    light = abs(1 - np.fft.ifft2(spectrum)[size // 4 :, size // 4 :]) ** 2
    return light[: fine * HEIGHT, : fine * WIDTH].reshape(HEIGHT, fine, WIDTH, fine).mean((1, 3))


def expose(light, electrons=10000):
    return np.random.default_rng(1).poisson(electrons * light).astype(np.uint16)


def assert_finds(done, discs, across=0.15, along=3, size=0.03):
    found = read_table(done.stdout)
    assert len(found["z_um"]) == len(discs), done.stdout
    for name, wanted, tolerance in zip(PLACE, discs.T, (across, across, along), strict=False):
        np.testing.assert_allclose(found[name], wanted, atol=tolerance, rtol=0)
    np.testing.assert_allclose(found["diameter_um"], discs[:, 3], rtol=size)
    return found
