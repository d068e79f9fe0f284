"""`holo detect --method fit` and `quick`, on holograms that NumPy or the simulator makes."""

import sys

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import cKDTree
from scipy.special import j1

from discs import (
    HEIGHT,
    OPTICS,
    PIXEL,
    PLACE,
    WAVELENGTH,
    WIDTH,
    assert_finds,
    disc,
    expose,
    hologram,
)
from support import COMMAND, ROOT, read_table

sys.path.insert(0, str(ROOT / "bench"))
import fit_accuracy

# x, y, z and diameter, in um
DISCS = np.array([[80.7, 61.2, 503, 8], [281.3, 70.4, 752, 16], [260.9, 240.1, 1210, 40]])


@pytest.fixture(scope="module")
def light():
    return hologram([disc(*row) for row in DISCS])


@pytest.fixture
def detect(cornu, tmp_path):
    def run(image, *options, z="300um:1500um", device="cpu", status=0):
        np.save(tmp_path / "frame.npy", image)
        words = ["frame.npy", *OPTICS, f"--z={z}", "--device", device, *options]
        return cornu("holo", "detect", *words, status=status)

    return run


def test_mixed_sizes_in_an_uneven_beam(detect, light, device):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    beam = np.exp(-((rows - 50) ** 2 + (columns - 120) ** 2) / (2 * 130**2))
    found = assert_finds(detect(expose(beam * light), device=device), DISCS)
    np.testing.assert_allclose(found["strength"], 1, atol=0.08)
    assert found["goodness"].min() > 0.95
    assert not found["not_round"].any()
    assert not found["at_edge"].any()


def test_quick(detect, light, device):
    done = detect(expose(light), "--method=quick", device=device)
    assert_finds(done, DISCS, across=0.5, along=20, size=0.1)


@pytest.mark.parametrize(("count", "is_too_crowded"), [(300, False), (1100, True)])
def test_quick_goes_on_in_a_crowd_and_says_when_it_must_stop(cornu, count, is_too_crowded):
    optics = ["--wavelength=632.8nm", "--pixel=0.75um", "--z=20um:400um", "--diameter=3um"]
    optics.append("--device=cpu")
    cornu("holo", "simulate", *optics, "--size=256x256", f"--count={count}", "-o", "frame.npy")
    done = cornu("holo", "detect", "frame.npy", *optics, "--method=quick", "-o", "found.csv")
    assert ("too crowded" in done.stderr) == is_too_crowded
    score = cornu("holo", "score", "found.csv", "--truth=frame.truth.csv", *optics[:2])
    assert (read_table(score.stdout)["found"][0] >= 0.9 * count) != is_too_crowded


def test_quick_misses_no_deep_particles_in_a_small_crowded_frame(cornu):
    optics = ["--wavelength=632.8nm", "--pixel=0.75um", "--z=90um:1110um", "--device=cpu"]
    scene = ["--size=256x256", "--count=150", "--diameter=3um", "--noise=0.02"]
    cornu("holo", "simulate", *optics, *scene, "-o", "frame.npy")
    cornu("holo", "detect", "frame.npy", *optics, "--method=quick", "-o", "found.csv")
    score = cornu("holo", "score", "found.csv", "--truth=frame.truth.csv", *optics[:2])
    assert read_table(score.stdout)["found"][0] >= 135


@pytest.mark.parametrize("method", ["fit", "quick"])
@pytest.mark.parametrize("truth", [(606, 608, 108950, 22), (419, 206, 143570, 17)])
def test_a_far_disc_with_few_fringes_in_the_frame(cornu, tmp_path, truth, method):
    x, y, z, diameter = truth
    rows, columns = np.mgrid[:256, :256] * 2.96
    distance, chirp = np.hypot(columns - x, rows - y), np.pi / 0.355 / z
    lobe = chirp * distance * diameter
    fraunhofer = chirp * diameter**2 / 2j * j1(lobe) / lobe * np.exp(1j * chirp * distance**2)
    np.save(tmp_path / "frame.npy", expose(abs(1 - fraunhofer) ** 2, 2500))
    optics = ["--wavelength=355nm", "--pixel=2.96um", "--z=14mm:158mm", "--device=cpu"]
    found = read_table(cornu("holo", "detect", "frame.npy", *optics, "--method", method).stdout)
    assert len(found["z_um"]) == 1
    assert np.isnan(found["refractive_index"][0])
    assert found["z_um"][0] == pytest.approx(z, rel=0.01 if method == "fit" else 0.04)
    for name, wanted in zip(["x", "y", "z", "diameter"], truth, strict=True):
        assert (
            method == "quick" or abs(found[f"{name}_um"] - wanted) < 3 * found[f"{name}_error_um"]
        )


def test_a_wrong_hint_loses_nothing_larger(detect, light):
    assert_finds(detect(expose(light), "--diameter=7um"), DISCS)


def test_transparent_particles(detect):
    strengths = 1 - np.exp(1j * np.array([0.45, -0.6, 0.3]))
    objects = [disc(*row, strength) for row, strength in zip(DISCS, strengths, strict=True)]
    found = assert_finds(detect(expose(hologram(objects), 30000)), DISCS, along=6, size=0.05)
    got = found["strength"] * np.exp(1j * found["phase_rad"])
    np.testing.assert_allclose(got, strengths, atol=0.06)


def test_clear_particles_beside_opaque_ones_and_near_the_sensor(detect):
    clear = np.array([[300, 80, 330, 11], [130, 200, 1300, 18]])
    opaque = np.array([[90, 170, 700, 24]])
    objects = [disc(*opaque[0]), *(disc(*row, 1 - np.exp(0.45j)) for row in clear)]
    done = detect(expose(hologram(objects), 30000), z="150um:1500um")
    assert_finds(done, np.r_[clear[:1], opaque, clear[1:]], along=6, size=0.05)


def test_saturated_pixels(detect, light):
    frame = np.minimum(expose(light), 11000)
    assert np.mean(frame == 11000) > 0.05
    found = assert_finds(detect(frame), DISCS)
    np.testing.assert_allclose(found["strength"], 1, atol=0.08)


def test_particles_outside_the_volume_are_modelled_and_not_listed(detect, tmp_path):
    inside = np.array([[200, 160, 601, 12], [3, 100, 900, 12], [300, 250, 1497, 12]])
    outside = [[-16, 250, 800, 16], [120, 352, 1100, 16], [320, 80, 1530, 12]]
    frame = expose(hologram([disc(*row) for row in [*inside, *outside]]))
    found = assert_finds(detect(frame, "--residual=left.npy"), inside)
    assert found["at_edge"].tolist() == [0, 1, 1]
    left = np.load(tmp_path / "left.npy")
    assert left.shape == (1, HEIGHT, WIDTH)
    assert 0.009 < left.std() < 0.015 < np.std(frame / 10000) / 5


def test_a_blurring_lens_is_learnt(detect):
    rng = np.random.default_rng(4)
    places = [(70 + 85 * (i % 4), 70 + 95 * (i // 4), 700 + 60 * i) for i in range(12)]
    discs = np.c_[places, rng.uniform(8, 20, 12)]
    frame = expose(gaussian_filter(hologram([disc(*row) for row in discs]), 1.1))
    found = assert_finds(detect(frame), discs, along=5)
    np.testing.assert_allclose(found["strength"], 1, atol=0.15)
    assert found["goodness"].min() > 0.9


@pytest.mark.parametrize(("diameter", "z"), [(36, 1900), (60, 3500), (64, 1400)])
def test_a_large_disc_is_not_taken_for_the_spots_on_its_axis(detect, diameter, z):
    truth = np.array([[190, 170, z, diameter]])
    done = detect(expose(hologram([disc(*truth[0])])), z=f"{z / 2}um:{1.5 * z}um")
    assert_finds(done, truth, along=z / 200)


def test_a_single_depth(detect, light):
    assert_finds(detect(expose(light), z="750um"), DISCS[1:2])


def test_negative_depths(detect, light):
    assert_finds(detect(expose(light), z="-1500um:-300um"), DISCS[::-1] * [1, 1, -1, 1])
    both = detect(expose(light), z="-400um:1500um")
    assert_finds(both, DISCS)
    assert "positive z" in both.stderr


@pytest.mark.parametrize("method", ["fit", "quick"])
@pytest.mark.parametrize("is_flat", [False, True])
def test_empty_frames_hold_nothing(detect, method, is_flat):
    frame = expose(np.ones((HEIGHT, WIDTH)), 1000)
    done = detect(np.full_like(frame, 1000) if is_flat else frame, "--method", method)
    assert len(done.stdout.splitlines()) == 1
    assert "explain" not in done.stderr


def test_a_picture_that_is_no_hologram_gets_a_warning(detect):
    blocks = np.random.default_rng(2).uniform(0.3, 1.7, (HEIGHT // 8, WIDTH // 8))
    assert "explain only" in detect(expose(np.kron(blocks, np.ones((8, 8))))).stderr


def test_what_cannot_be_done_is_refused(detect, light):
    assert "too small" in detect(expose(light)[:9], status=1).stderr


def test_results_do_not_depend_on_threads_or_memory(detect, light, device):
    plenty = detect(expose(light), device=device).stdout
    assert detect(expose(light), "--threads=1", "--memory=16MB", device=device).stdout == plenty


def assert_honest_errors(found, truth, least_for_diameter):
    """Where the model's flaws outweigh the noise, the manual allows diameters a lower share."""
    true_places, places = (np.c_[t["x_um"], t["y_um"], t["z_um"] / 50] for t in (truth, found))
    nearest = cKDTree(true_places).query(places)[1]
    assert len(set(nearest)) >= len(true_places) - 2
    assert len(nearest) <= len(true_places) + 1
    for name in "x", "y", "z", "diameter":
        errors = abs(found[f"{name}_um"] - truth[f"{name}_um"][nearest])
        least = least_for_diameter if name == "diameter" else 0.6
        assert least <= np.mean(errors < found[f"{name}_error_um"]) <= 0.76, name


@pytest.mark.parametrize(
    ("wavelength", "pixel", "z", "diameter", "noise", "least"),
    [
        ("532nm", "1.1um", "60um:500um", "3um:9um", 0.05, 0.6),
        ("532nm", "1.1um", "60um:500um", "3um:9um", 0.01, 0.55),
        ("405nm", "5.5um", "4mm:25mm", "20um:50um", 0.05, 0.6),
    ],
)
def test_standard_errors_are_honest(cornu, tmp_path, wavelength, pixel, z, diameter, noise, least):
    optics = ["--wavelength", wavelength, "--pixel", pixel, "--z", z, "--device=cpu"]
    scene = ["--size=448x384", "--count=200", f"--noise={noise}", "--falloff=0.4", "--bits=12"]
    cornu("holo", "simulate", *optics, *scene, "--diameter", diameter, "-o", "frame.npy")
    found = read_table(cornu("holo", "detect", "frame.npy", *optics).stdout)
    assert_honest_errors(found, read_table(tmp_path / "frame.truth.csv"), least)


def hologram_through_aperture(discs, side):
    """The aperture passes half of the pixels' band, so the light needs no finer grid."""
    f = np.fft.fftfreq(side + 128, PIXEL)
    rows, columns = np.nonzero(np.hypot(f[:, None], f) < 0.25 / PIXEL)
    radial = np.hypot(f[rows], f[columns]) + 1e-9
    axial = np.sqrt(WAVELENGTH**-2 - radial**2) - 1 / WAVELENGTH
    spectrum = np.zeros((len(f), len(f)), complex)
    for x, y, z, diameter in discs:
        wave = np.exp(2j * np.pi * (z * axial - x * f[columns] - y * f[rows]))
        spectrum[rows, columns] += diameter / 2 * j1(np.pi * diameter * radial) / radial * wave
    light = abs(1 - np.fft.ifft2(spectrum) / PIXEL**2) ** 2
    pixel = np.sinc(f * PIXEL)
    return np.fft.ifft2(np.fft.fft2(light) * pixel * pixel[:, None]).real[:side, :side]


def discs_apart(diameters, across):
    low, high = zip((0, 44), (0, 44), (400, 1800), diameters, strict=True)
    discs = np.random.default_rng(1).uniform(low, high, (across**2, 4))
    discs[:, :2] += 10 + 64 * np.argwhere(np.ones((across, across)))
    return discs


@pytest.mark.parametrize(("diameters", "least"), [((8, 20), 0.6), ((6, 11), 0.55)])
def test_standard_errors_are_honest_behind_an_aperture(detect, diameters, least):
    discs = discs_apart(diameters, 12)
    frame = expose(hologram_through_aperture(discs, 384), 1000)
    found = read_table(detect(frame, z="350um:1900um").stdout)
    assert_honest_errors(found, dict(zip([*PLACE, "diameter_um"], discs.T, strict=True)), least)
    assert found["not_round"].sum() <= 3


def test_a_size_that_the_aperture_all_but_hides_is_within_its_error(detect):
    """Discs of one size could be larger and fainter behind a sharper lens. Of 49 normal errors,
    more than six pass two deviations once in 200 frames."""
    frame = expose(hologram_through_aperture(discs_apart((8, 8), 7), 224), 5000)
    found = read_table(detect(frame, z="350um:1900um").stdout)
    assert len(found["z_um"]) == 49
    deviations = abs(found["diameter_um"] - 8) / found["diameter_error_um"]
    assert np.sum(deviations > 2) <= 6
    assert deviations.max() < 4
    assert found["diameter_error_um"].max() < 0.1


@pytest.mark.parametrize(
    "case",
    [
        "tracers-2229",
        "tracers-2229-quick",
        "droplets",
        "beads",
        "colloid",
        "sphere-crop-still",
        "sphere-h5",
        "saturated",
    ],
)
def test_goals_on_shared_holograms(shared, tmp_path, case):
    command = [str(COMMAND), "holo", "detect", "--device=cpu"]
    figures = fit_accuracy.CASES[case](fit_accuracy.Detector(command, shared, tmp_path))
    assert fit_accuracy.misses(figures) == []
