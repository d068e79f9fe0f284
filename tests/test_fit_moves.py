"""Scenes that tempt the fit to a wrong account of a hologram, one for each kind of mistake."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from discs import HEIGHT, OPTICS, WIDTH, assert_finds, disc, expose, hologram
from support import read_table

CLEAR = 1 - np.exp(0.45j)


@pytest.fixture
def detect(cornu, tmp_path):
    def run(image, z="300um:1500um", optics=OPTICS):
        np.save(tmp_path / "frame.npy", image)
        return cornu("holo", "detect", "frame.npy", *optics, f"--z={z}", "--device=cpu")

    return run


def discs(truth, strength=1, **optics):
    return hologram([disc(*row, strength) for row in truth], **optics)


def rows_in(done):
    return len(done.stdout.splitlines()) - 1


# Each is x, y, z and diameter in um, in rising z.
SCENES = {
    "false foci of a large disc": [[190, 170, 1400, 44]],
    "a small disc beside a large one": [[235, 170, 800, 7], [190, 170, 900, 56]],
    "a small disc on a large one's axis": [[190, 170, 600, 10], [190, 170, 1300, 36]],
    "a pair on one axis": [[190, 170, 600, 12], [190, 170, 1100, 12]],
    "two sizes on one axis": [[190, 170, 700, 10], [191, 170, 1000, 20]],
    "a pair side by side": [[183, 170, 800, 12], [197, 170, 815, 12]],
    "a row that could pass for a rod": [[170 + 16 * i, 170, 800 + 10 * i, 12] for i in range(3)],
}


@pytest.mark.parametrize("scene", SCENES)
def test_discs_are_neither_split_nor_merged(detect, scene):
    truth = np.array(SCENES[scene], float)
    found = assert_finds(detect(expose(discs(truth))), truth, across=0.3, along=6, size=0.05)
    assert not found["not_round"].any()


def test_the_bright_spots_on_an_axis_do_not_outlast_their_disc(detect):
    """They lie a third of d^2 / wavelength before and behind it, and both are in the range."""
    truth = np.array([[190, 170, 1500, 40]])
    assert_finds(detect(expose(discs(truth)), z="400um:2600um"), truth, along=8)


def test_a_large_disc_near_the_sensor(detect):
    truth = np.array([[470, 420, 500, 100]])
    frame = expose(discs(truth, wavelength=0.532, pixel=5))
    done = detect(frame, z="250um:750um", optics=["--wavelength=532nm", "--pixel=5um"])
    assert_finds(done, truth, across=0.5, along=15)


@pytest.mark.parametrize(
    ("z", "diameter", "strength"), [(90, 14, 1), (120, 24, 1), (150, 12, CLEAR)]
)
def test_the_twin_image_near_the_sensor(detect, z, diameter, strength):
    truth = np.array([[190, 170, z, diameter]])
    done = detect(expose(discs(truth, strength), 30000), z="20um:600um")
    assert_finds(done, truth, along=6, size=0.05)


def test_fringes_too_fine_for_the_pixels_make_no_ghosts_in_a_clean_frame(detect):
    truth = np.array([[120, 100, 320, 6], [260, 220, 450, 9]])
    assert_finds(detect(discs(truth).astype(np.float32), z="200um:900um"), truth, size=0.05)


def test_strength_is_not_shared_out_along_the_axis_of_a_narrow_cone(detect):
    truth = np.array([[200, 165, 9000, 22]])
    found = assert_finds(detect(expose(discs(truth), 30000), z="5mm:14mm"), truth, 0.5, 150, 0.1)
    assert found["strength"][0] == pytest.approx(1, abs=0.2)


def test_faint_cells_are_found(detect):
    truth = np.array([[90, 80, 500, 8], [300, 110, 700, 8], [180, 250, 900, 8]])
    frame = expose(discs(truth, 1 - np.exp(0.1j)), 60000)
    assert_finds(detect(frame), truth, across=0.6, along=15, size=0.2)


def test_a_faint_cell_among_opaque_discs(detect):
    opaque = np.array(
        [[70 + 85 * (i % 4), 60 + 210 * (i // 4), 600 + 60 * i, 12] for i in range(8)]
    )
    light = hologram([*(disc(*row) for row in opaque), disc(200, 165, 450, 10, 1 - np.exp(0.2j))])
    truth = np.r_[[[200, 165, 450, 10]], opaque]
    assert_finds(detect(expose(light, 30000)), truth, across=0.5, along=12, size=0.15)


@pytest.mark.parametrize(("diameter", "z"), [(30, 400), (30, 500), (30, 600), (40, 700), (40, 900)])
def test_a_disc_near_the_sensor_is_not_taken_for_a_larger_and_fainter_one(detect, diameter, z):
    truth = np.array([[190, 170, z, diameter]])
    assert_finds(detect(expose(discs(truth)), z="100um:1000um"), truth)


def test_nor_for_one_that_is_only_a_little_fainter(detect):
    truth = np.array([[190, 170, 990, 56]])
    assert_finds(detect(expose(discs(truth)), z="100um:1200um"), truth)


def test_a_blotchy_background_is_no_particle(detect):
    truth = np.array([[190, 170, 800, 14]])
    light = discs(truth)
    blotches = gaussian_filter(np.random.default_rng(3).normal(size=light.shape), 4)
    assert_finds(
        detect(expose(light * (1 + 0.02 * blotches / blotches.std()))), truth, 0.3, 6, 0.05
    )


@pytest.mark.parametrize(("method", "photons"), [("quick", 10000), ("quick", 2.5), ("fit", 2.5)])
def test_errors_span_the_two_accounts_of_a_near_disc(cornu, tmp_path, method, photons):
    light = photons * hologram([disc(200, 170, 500, 30)])
    np.save(tmp_path / "in.npy", np.random.default_rng(2).poisson(light).astype("u2"))
    flags = ["--z=300um:1500um", f"--method={method}", "--device=cpu"]
    found = read_table(cornu("holo", "detect", "in.npy", *OPTICS, *flags).stdout)
    assert abs(found["z_um"] - 500) < 2 * found["z_error_um"]
    assert abs(found["diameter_um"] - 30) < 2 * found["diameter_error_um"]


def test_a_faint_particle_outlasts_a_beam_that_is_not_flattened(detect):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    beam = np.exp(-((rows - 70) ** 2 + (columns - 90) ** 2) / (2 * 80**2))
    light = beam * hologram([disc(190, 170, 1200, 16, 0.1)])
    found = read_table(detect(expose(light / 4, 200000)).stdout)
    assert found["z_um"] == pytest.approx([1200], abs=15)


def test_a_particle_in_the_background_leaves_no_negative_row(detect):
    truth = np.array([[120, 100, 700, 14]])
    light = hologram([disc(*truth[0]), disc(270, 220, 1000, 16, -0.2)])
    assert_finds(detect(expose(light)), truth)


def test_the_corners_of_a_triangle_are_not_particles(detect):
    def triangle(x, y):
        return (y > -14) & (abs(x) * 3**0.5 < 28 - y)

    found = read_table(detect(expose(hologram([(190, 170, 900, triangle)]))).stdout)
    assert found["not_round"].tolist() == [1]


@pytest.mark.parametrize("z", [500, 750, 1500, 2200, 3500])
def test_a_disc_outside_the_z_range_gives_no_row(detect, z):
    assert rows_in(detect(expose(discs([[190, 170, z, 24]])), z="900um:1200um")) == 0


def test_a_large_disc_whose_false_focus_is_in_the_range_gives_no_row(detect):
    assert rows_in(detect(expose(discs([[190, 170, 2400, 48]])), z="900um:1500um")) == 0


def test_particles_beside_the_frame_leave_no_phantom_at_its_edge(detect):
    beside = [[-40, 150, 900, 20], [200, 385, 1200, 30], [450, -30, 1400, 24]]
    assert rows_in(detect(expose(discs(beside)))) == 0


def test_saturation_makes_no_ghosts_at_half_the_depth(detect):
    truth = np.array([[120, 100, 900, 24], [270, 220, 1300, 30]])
    frame = np.minimum(expose(discs(truth)), 9800)
    assert np.mean(frame == 9800) > 0.5
    assert_finds(detect(frame), truth, across=0.5, along=10, size=0.1)


def test_the_warning_names_saturation_only_where_there_is_some(detect):
    frame = expose(np.kron(np.random.default_rng(2).uniform(0.3, 1.7, (12, 12)), np.ones((8, 8))))
    assert "check the wavelength" in detect(frame).stderr
    clipped = np.minimum(frame, 12000)
    share = round(100 * np.mean(clipped == 12000))
    assert f"{share}% of its pixels are saturated" in detect(clipped).stderr
