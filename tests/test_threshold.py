"""`holo detect --method threshold` on small holograms that NumPy makes."""

import json

import numpy as np
import pytest

from support import read_table

WIDTH, HEIGHT, PIXEL, WAVELENGTH = 187, 141, 2.0, 0.6328
DETECT = ["holo", "detect", "--method=threshold", "--wavelength=632.8nm", "--pixel=2um"]

# x, y, z, major axis, minor axis (um), and the major axis's angle from x towards y (degrees)
SCENE = np.array(
    [
        [80.7, 61.2, 503, 10, 10, 0],
        [281.3, 70.4, 752, 16, 16, 0],
        [100.0, 205.5, 905, 36, 12, 30],
        [260.9, 190.1, 1210, 24, 24, 0],
    ]
)


def hologram(scene, opacity=1):
    """The intensity behind ellipses in a beam of intensity 1."""
    size = 640
    f = np.fft.fftfreq(size, PIXEL)
    axial = np.sqrt(WAVELENGTH**-2 - f[:, None] ** 2 - f**2) - 1 / WAVELENGTH
    rows, columns = (np.mgrid[: 4 * HEIGHT, : 4 * WIDTH] - 1.5) * PIXEL / 4
    spectrum = np.zeros((size, size), complex)
    for x, y, z, major, minor, angle in scene:
        offset = (columns - x + 1j * (rows - y)) * np.exp(-1j * np.radians(angle))
        inside = np.hypot(offset.real / major, offset.imag / minor) < 0.5
        shadow = opacity * inside.reshape(HEIGHT, 4, WIDTH, 4).mean(axis=(1, 3))
        spectrum += np.fft.fft2(shadow, (size, size)) * np.exp(2j * np.pi * z * axial)
    return np.abs(1 - np.fft.ifft2(spectrum)[:HEIGHT, :WIDTH]) ** 2


def beam():
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    return np.exp(-((rows - 50) ** 2 + (columns - 120) ** 2) / (2 * 130**2))


@pytest.fixture(scope="module")
def frame():
    return np.random.default_rng(1).poisson(3000 * beam() * hologram(SCENE)).astype(np.uint16)


@pytest.fixture
def detect(cornu, tmp_path):
    def run(image, *options, z="300um:1500um", device="cpu", status=0):
        np.save(tmp_path / "frame.npy", image)
        return cornu(*DETECT, "frame.npy", "--z", z, "--device", device, *options, status=status)

    return run


def assert_finds(done, scene):
    found = read_table(done.stdout)
    assert len(found["z_um"]) == len(scene)
    depth_of_focus = scene[:, 3] * scene[:, 4] / WAVELENGTH
    np.testing.assert_array_less(abs(found["z_um"] - scene[:, 2]), depth_of_focus / 10)
    np.testing.assert_allclose(found["x_um"], scene[:, 0], atol=0.7)
    np.testing.assert_allclose(found["y_um"], scene[:, 1], atol=0.7)
    return found


@pytest.mark.parametrize("labelling", ["3d", "2d"])
def test_position_size_and_shape(detect, frame, device, labelling):
    found = assert_finds(detect(frame, "--labelling", labelling, device=device), SCENE)
    assert list(found)[:5] == ["frame", "x_um", "y_um", "z_um", "diameter_um"]
    diameter = np.sqrt(SCENE[:, 3] * SCENE[:, 4])
    np.testing.assert_allclose(found["diameter_um"], diameter, rtol=0.1)
    np.testing.assert_allclose(found["area_um2"], np.pi / 4 * diameter**2, rtol=0.2)
    np.testing.assert_allclose(found["major_axis_um"], SCENE[:, 3], atol=2)
    np.testing.assert_allclose(found["minor_axis_um"], SCENE[:, 4], atol=2)
    assert found["angle_deg"][2] == pytest.approx(30, abs=4)


def test_faint_particles_need_no_tuning(detect):
    assert_finds(detect(hologram(SCENE, opacity=0.35)), SCENE)


def test_a_negative_range_finds_the_twin_images(detect, frame):
    assert_finds(detect(frame, z="-1500um:-300um"), SCENE[::-1] * [1, 1, -1, 1, 1, 1])


@pytest.mark.parametrize("z", ["300um:1500um", "300um:1500um:4um"])
def test_results_do_not_depend_on_threads_or_memory(detect, frame, device, z):
    plenty = detect(frame, z=z, device=device)
    assert_finds(plenty, SCENE)
    assert detect(frame, "--threads=1", "--memory=16MB", z=z, device=device).stdout == plenty.stdout


def test_objects_outside_the_range_are_not_put_on_its_ends(detect, frame):
    assert_finds(detect(frame, z="560um:1130um"), SCENE[1:3])


# Twenty pixels wide or more, and nearer than d^2 / wavelength: the twin image overlaps it.
@pytest.mark.parametrize("step", ["", ":5um"])
@pytest.mark.parametrize(
    ("z", "major", "minor"), [(300, 40, 40), (700, 40, 40), (1300, 40, 40), (900, 70, 50)]
)
def test_a_large_object_is_at_its_own_depth(detect, z, major, minor, step, device):
    image = hologram([[180.4, 140.9, z, major, minor, 20]])
    found = read_table(detect(image, z=f"100um:2mm{step}", device=device).stdout)
    np.testing.assert_allclose(found["z_um"], [z], atol=4 * PIXEL**2 / WAVELENGTH)
    np.testing.assert_allclose(found["diameter_um"], [np.sqrt(major * minor)], rtol=0.1)


@pytest.mark.parametrize("z", [500, 750, 900, 1600, 1800])
def test_a_large_object_outside_the_range_is_left_out(detect, z):
    scene = np.array([[90, 80, 1200, 14, 14, 0], [240, 170, z, 50, 50, 0]])
    assert_finds(detect(hologram(scene), z="1000um:1500um"), scene[:1])


def test_a_depth_is_not_moved_into_the_range(detect):
    image = hologram([[180.4, 140.9, 700, 12, 12, 0]])
    (free,) = read_table(detect(image, z="400um:1mm:4um").stdout)["z_um"]
    assert free == pytest.approx(700, abs=PIXEL**2 / WAVELENGTH)
    for z in f"{free + 8:.0f}um:1mm:4um", f"400um:{free - 8:.0f}um:4um":
        np.testing.assert_allclose(read_table(detect(image, z=z).stdout)["z_um"], [free], atol=1)


def test_objects_on_the_ends_of_the_range_are_found(detect, frame):
    assert_finds(detect(frame, z="503um:905um"), SCENE[:3])


@pytest.mark.parametrize("z", ["0:300um", "0:300um:5um"])
def test_a_particle_near_the_hologram_plane_is_not_pulled_onto_it(detect, z):
    found = read_table(detect(hologram([[200.6, 150.3, 95, 8, 8, 0]]), z=z).stdout)
    np.testing.assert_allclose(found["z_um"], [95], atol=20)


def test_one_plane(detect, frame):
    found = read_table(detect(frame, z="752um").stdout)
    assert found["x_um"][found["sharpness"].argmax()] == pytest.approx(SCENE[1, 0], abs=0.7)


def test_size_filters(detect, frame):
    assert_finds(detect(frame, "--min-diameter=13um"), SCENE[1:])
    assert_finds(detect(frame, "--diameter=8um:12um"), SCENE[:2])
    assert "step" in detect(frame, "--diameter=8um:12um:1um", status=2).stderr


def test_merge_radius_joins_neighbours(detect):
    pair = np.array([[160, 140, 700, 12, 12, 0], [190, 140, 701, 12, 12, 0]])
    assert len(read_table(detect(hologram(pair)).stdout)["x_um"]) == 2
    merged = read_table(detect(hologram(pair), "--merge-radius=50um").stdout)
    np.testing.assert_allclose(merged["x_um"], [175], atol=1.5)
    np.testing.assert_allclose(merged["area_um2"], [2 * np.pi * 36], rtol=0.2)


def test_the_recorded_threshold_repeats_the_result(detect, frame, tmp_path):
    detect(frame, "-o", "auto.csv")
    record = json.loads((tmp_path / "auto.csv.json").read_text())
    threshold = float(record["parameters"]["threshold"])
    assert 0.3 < threshold < 0.7
    assert detect(frame, f"--threshold={threshold}").stdout == (tmp_path / "auto.csv").read_text()


def test_a_threshold_that_takes_in_everything_is_refused(detect, tmp_path, device):
    noise = np.random.default_rng(2).normal(100, 20, (HEIGHT, WIDTH))
    done = detect(noise, "--threshold=0.99", "-o", "out.csv", device=device, status=1)
    assert "lower the threshold" in done.stderr
    assert not (tmp_path / "out.csv").exists()


EMPTY_FRAMES = {
    "grey": lambda random, shape: np.full(shape, 100.0),
    "beam": lambda random, shape: np.rint(200 * beam()),
    "shot noise": lambda random, shape: random.poisson(200 * beam()),
    "read noise": lambda random, shape: random.normal(100, 5, shape),
    "heavy noise": lambda random, shape: random.normal(100, 25, shape),
    "uniform noise": lambda random, shape: random.random(shape),
}


@pytest.mark.parametrize("z", ["0:600um", "300um:900um"])
@pytest.mark.parametrize("kind", EMPTY_FRAMES)
def test_empty_frames_give_no_particles(detect, kind, z):
    random = np.random.default_rng(3)
    frames = np.float32([EMPTY_FRAMES[kind](random, (HEIGHT, WIDTH)) for _ in range(3)])
    assert len(detect(frames, z=z).stdout.splitlines()) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (5, 7)])
def test_tiny_frames_give_an_empty_table(detect, shape):
    assert len(detect(np.full(shape, 9, np.uint8)).stdout.splitlines()) == 1


@pytest.mark.parametrize(("z", "warns"), [("-1mm:1mm", True), ("-1mm:0", False), ("0:1mm", False)])
def test_a_range_across_the_hologram_plane_gets_a_warning(cornu, tmp_path, z, warns):
    np.save(tmp_path / "blank.npy", np.ones((64, 64)))
    assert ("listed twice" in cornu(*DETECT, "blank.npy", f"--z={z}").stderr) == warns
