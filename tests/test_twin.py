"""holo reconstruct --remove-twin, against thin objects whose holograms NumPy makes."""

import numpy as np
import pytest
from scipy import ndimage

import cornu as package
import spheres

WAVELENGTH, PIXEL, SHAPE = 0.6, 2.0, (120, 136)
OPTICS = {"wavelength": "600nm", "pixel": "2um", "flatten": "none"}


def outline(x, y, scale=1.0):
    """A rod with a knob, at so many pixels."""
    rows, columns = (np.indices(SHAPE) - np.array([y, x])[:, None, None]) / scale
    inside = ((abs(columns) < 14) & (abs(rows) < 4)) | (np.hypot(columns - 6, rows - 6) < 8)
    return ndimage.gaussian_filter(inside.astype(float), 1)


def field_at(objects, z):
    """Each object is the logarithm of its transmission, and its z."""
    f = np.fft.fftfreq(384, PIXEL)
    axial = np.sqrt(WAVELENGTH**-2 - f[:, None] ** 2 - f**2) - 1 / WAVELENGTH
    spectrum = sum(
        np.fft.fft2(np.expm1(exponent), axial.shape) * np.exp(2j * np.pi * (depth - z) * axial)
        for exponent, depth in objects
    )
    return 1 + np.fft.ifft2(spectrum)[: SHAPE[0], : SHAPE[1]]


def hologram(objects):
    noise = np.random.default_rng(1).normal(0, 0.002, SHAPE)
    return (abs(field_at(objects, 0)) ** 2 + noise).astype("f4")


def error_of(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth - 1)


OBJECTS = {
    "dark": -5 * outline(64, 56),
    "clear": 1j * outline(64, 56),
    "faint": (0.08j - 0.03) * outline(64, 56),
    "large and dark": -5 * outline(64, 50, 2),
    "large and grey": -0.7 * outline(64, 50, 2),
    "large, grey and thick": (1j - 1) * outline(64, 50, 2),
    "large and clear": 0.8j * outline(64, 50, 2),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_comes_out_as_its_own_mask(device, name):
    frame = hologram([(OBJECTS[name], 800)])
    given = {"z": "800um", "kind": "complex", "device": device, **OPTICS}
    plain, free = (
        error_of(package.holo.reconstruct(frame, remove_twin=on, **given), np.exp(OBJECTS[name]))
        for on in (False, True)
    )
    assert free < plain / (5 if name == "faint" else 20)


@pytest.mark.parametrize("sign", [1, -1])
def test_objects_all_over_a_range(device, sign):
    exponents = [-5 * outline(35, 30), 1j * outline(95, 55), 0.3j * outline(45, 90)]
    objects = list(zip(exponents, sign * np.array([600, 900, 1400]), strict=True))
    frame, depths = hologram(objects), sorted(sign * np.arange(500, 1600, 100))
    given = {"z": f"{depths[0]}:{depths[-1]}:100um", "device": device, **OPTICS}
    plain = package.holo.reconstruct(frame, kind="complex", **given)
    free = package.holo.reconstruct(frame, kind="complex", remove_twin=True, **given)
    for _, z in objects:
        plane, truth = depths.index(z), field_at(objects, z)
        assert error_of(free[plane], truth) < 0.6 * error_of(plain[plane], truth)
    least = package.holo.reconstruct(frame, kind="minimum", remove_twin=True, **given)
    assert least == pytest.approx(abs(free).min(axis=0), abs=1e-5)


def test_a_diverging_beam():
    disc = (275, 235, 3000, 24, None)
    frame = spheres.hologram([disc], SHAPE, 0.5, 4.0, source_distance=9000)
    given = {"wavelength": "500nm", "pixel": "4um", "source_distance": "9mm", "z": "3mm"}
    plain, free = (package.holo.reconstruct(frame, remove_twin=on, **given) for on in (False, True))
    distance = np.hypot(*(np.indices(SHAPE) - np.array([59, 69])[:, None, None]))
    around = (distance > 9) & (distance < 40)
    assert free[around].std() < plain[around].std() / 3
    assert free[distance < 3].mean() < 0.15


def test_noise_stays_noise_and_a_blank_frame_blank():
    frame = np.random.default_rng(1).normal(1, 0.01, SHAPE)
    given = {"z": "500:1500:500um", "kind": "complex", **OPTICS}
    plain, free = (package.holo.reconstruct(frame, remove_twin=on, **given) for on in (False, True))
    assert free.std() < 1.5 * plain.std()
    blank = package.holo.reconstruct(np.ones(SHAPE), remove_twin=True, **given)
    assert abs(blank - 1).max() < 1e-5


@pytest.mark.parametrize("z", ["0", "-100:100um"])
def test_a_twin_within_the_range_is_refused(z):
    with pytest.raises(package.UsageError, match="one side of the hologram plane"):
        package.holo.reconstruct(np.ones(SHAPE), z=z, remove_twin=True, **OPTICS)
