"""`holo simulate` with spheres, lenses and point sources, against NumPy and holograms made
elsewhere."""

import json

import numpy as np
import pytest
from PIL import Image

from spheres import hologram
from support import read_table

SHAPE = (45, 70)


def write_list(path, rows):
    cells = (",".join("" if cell is None else str(cell) for cell in row) for row in rows)
    path.write_text("\n".join(["x_um,y_um,z_um,diameter_um,refractive_index", *cells]) + "\n")
    return path


def flags_of(wavelength, pixel, index=1.0, aberration=None, **others):
    flags = [f"--wavelength={wavelength}um", f"--pixel={pixel}um", f"--index={index}"]
    names = {
        "amplitude": "--amplitude-factor={}",
        "source_distance": "--source-distance={}um",
        "na": "--na={}",
    }
    flags += [names[name].format(value) for name, value in others.items()]
    return flags + [f"--{k.replace('_', '-')}={v}" for k, v in (aberration or {}).items()]


@pytest.fixture
def simulate(cornu, tmp_path):
    def run(particles, *flags, shape=SHAPE, **optics):
        if isinstance(particles, list):
            particles = write_list(tmp_path / "list.csv", particles)
        frame = ("--size", f"{shape[1]}x{shape[0]}", "--bits", 32, "--particles", particles)
        cornu("holo", "simulate", *flags_of(**optics), *frame, *flags, "-o", "h.npy")
        return np.load(tmp_path / "h.npy")[0].astype(float)

    return run


def error(got, wanted):
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted - 1)


POOR_LENS = {
    "astigmatism": 0.5,
    "astigmatism_angle": 25,
    "coma": -0.4,
    "coma_angle": 70,
    "spherical": 0.6,
}
CASES = {
    "colloids": (
        [(3.1, 2.2, 5, 1.5, 1.6), (6.4, 3.9, 9, 0.7, 1.43), (-1.5, 4, 7, 2.2, 1.43)],
        {"wavelength": 0.447, "pixel": 0.12, "index": 1.34},
    ),
    "bubble": ([(40, 21, 500, 30, 1.0)], {"wavelength": 0.532, "pixel": 1.0, "index": 1.333}),
    "objective": (
        [(3.1, 2.2, 3, 1.5, 1.6), (5.4, 2.9, -2, 0.7, 1.43), (1, 4, 4, 1.2, None)],
        {"wavelength": 0.447, "pixel": 0.1, "index": 1.34, "na": 1.1, "amplitude": 0.7},
    ),
    "poor lens": (
        [(20.3, 14.8, 60, 3, 1.598), (31.1, 22.2, -25, 2, 1.598), (-6, 9, 90, 4, None)],
        {"wavelength": 0.532, "pixel": 0.65, "index": 1.333, "na": 0.3, "aberration": POOR_LENS},
    ),
    # NumPy has the far field, so these are small.
    "point source": (
        [(140, 95, 650, 0.7, 1.6), (120, 70, 500, 1.2, None), (160, 80, 600, 0.9, 1.45)],
        {"wavelength": 0.5, "pixel": 4.0, "index": 1.333, "source_distance": 800},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_numpy(simulate, devices, name):
    particles, optics = CASES[name]
    wanted = hologram(particles, SHAPE, **optics)
    for device in devices:
        got = simulate(particles, "--oversample", 3, "--device", device, **optics)
        assert error(got, wanted) < 0.01, device


def test_a_disc_near_a_point_source_casts_its_magnified_shadow(simulate):
    """Within d^2 / wavelength of both ends, where no far field serves. The rim integral of a plane
    wave shares no code with the partial waves."""
    x, y, optics = 34.5 * 4, 22 * 4, {"wavelength": 0.5, "pixel": 4.0}
    got = simulate([(x, y, 3000, 40, None)], source_distance=4500, **optics)
    wanted = simulate([(x, y, 9000, 120, None)], **optics)
    assert error(got, wanted) < 0.01


def test_bands_of_rows_join_in_a_diverging_beam(simulate):
    sphere, optics = [(800, 1300, 3000, 12, 1.6)], {"wavelength": 0.5, "pixel": 4.0}
    whole, banded = (
        simulate(sphere, "--oversample", samples, shape=(400, 400), source_distance=9000, **optics)
        for samples in (4, 8)
    )
    assert error(banded, whole) < 0.01


def test_a_disc_among_spheres_is_the_same_disc(simulate):
    disc, optics = (30, 20, 400, 12, None), {"wavelength": 0.6328, "pixel": 1.0}
    unseen = (10, 10, 400, 5, 1.0)
    assert error(simulate([disc, unseen], **optics), simulate([disc], **optics)) < 0.01


@pytest.mark.parametrize("optics", [{"na": 0.2}, {}])
def test_tiles_join_and_light_does_not_wrap_round(simulate, optics):
    optics = {"wavelength": 0.532, "pixel": 0.65, "index": 1.333, **optics}
    spheres = [(1040, 12, 150, 3, 1.6), (1025, 20, 400, 5, 1.6)]
    wide = simulate(spheres, shape=(45, 3200), **optics)
    shifted = [(x - 1560 * 0.65, *rest) for x, *rest in spheres]
    assert error(wide[:, 1560:1630], simulate(shifted, **optics)) < 0.01
    assert abs(wide[:, :100] - 1).max() < 1e-3


@pytest.mark.parametrize("optics", [("--na", 0.3), ("--source-distance", "400um")])
def test_random_spheres_repeat_and_their_truth_remakes_them(cornu, tmp_path, optics):
    """They are more than one batch."""
    common = ("holo", "simulate", *flags_of(0.532, 0.65), "--size", "64x48", "--bits", 32, *optics)
    scene = ("--z", "100um:300um", "--count", 150, "--diameter", "1um:2um", "--particle-index", 1.4)
    cornu(*common, *scene, "--threads", 1, "-o", "first.npy")
    cornu(*common, *scene, "--threads", 3, "-o", "second.npy")
    assert (tmp_path / "first.npy").read_bytes() == (tmp_path / "second.npy").read_bytes()
    truth = read_table(tmp_path / "first.truth.csv")
    assert set(truth["refractive_index"]) == {1.4}

    write_list(tmp_path / "reversed.csv", np.stack(list(truth.values())[1:], axis=1)[::-1])
    cornu(*common, "--particles", "reversed.csv", "-o", "again.npy")
    assert error(np.load(tmp_path / "again.npy"), np.load(tmp_path / "first.npy")) < 1e-4


def test_random_particles_fill_the_cone_that_the_frame_sees(cornu, tmp_path):
    scene = ("--z", "1mm:9mm", "--count", 300, "--frames", 2, "--drift", "30um", "--size", "33x17")
    cornu("holo", "simulate", *flags_of(0.5, 4, source_distance=10000), *scene, "-o", "h.npy")
    truth = read_table(tmp_path / "h.truth.csv")
    for name, half in (("x_um", 64), ("y_um", 32)):
        shadows = half + (truth[name] - half) / (1 - truth["z_um"] / 10000)
        assert -0.01 < shadows.min() < 2
        assert 2 * half - 2 < shadows.max() < 2 * half + 4.01


def test_score_counts_a_pixel_at_its_size_in_the_cone(cornu, tmp_path):
    write_list(tmp_path / "truth.csv", [(10, 10, 9000, 1, None)])
    write_list(tmp_path / "found.csv", [(12, 10, 9000, 1, None)])
    score = ("holo", "score", "found.csv", "--truth", "truth.csv", *flags_of(0.5, 4))
    assert read_table(cornu(*score).stdout)["found"] == 1
    assert read_table(cornu(*score, "--source-distance", "10mm").stdout)["found"] == 0


# The notes of the aberrated scene leave out its two angles, so these were fitted.
TURNS = {"astigmatism_angle": 20.1, "coma_angle": 114.5}


@pytest.mark.parametrize(
    "name", ["colloids", "point-source", "beads", "bubbles", "beads-aberrated"]
)
def test_reproduces_scenes_made_elsewhere(simulate, shared, name):
    """Down to their noise: 1.5% at the beam's peak, more where it is dimmer, and rounding. Only the
    middle counts, as their truth leaves out the particles beside the frame."""
    stem = shared / "data/holo/optics" / name
    setup = json.loads(stem.with_suffix(".json").read_text())
    keys = ("wavelength_um", "pixel_um", "index", "na", "source_distance_um")
    optics = {key.removesuffix("_um"): setup[key] for key in keys if key in setup}
    if "aberration_waves" in setup:
        optics["aberration"] = {**setup["aberration_waves"], **TURNS}
    theirs = np.asarray(Image.open(stem.with_suffix(".png")), float)
    ours = simulate(stem.with_suffix(".truth.csv"), "--device", "cpu", shape=theirs.shape, **optics)

    middle = tuple(slice(3 * length // 8, 5 * length // 8) for length in theirs.shape)
    theirs, ours = theirs[middle].ravel(), ours[middle]
    y, x = np.indices(ours.shape) / 100
    lit = np.stack([(ours * x**i * y**j).ravel() for i in range(3) for j in range(3 - i)], axis=1)
    model = lit @ np.linalg.lstsq(lit, theirs, rcond=None)[0]
    assert ours.std() > 0.025
    assert (theirs - model).std() / model.mean() < 0.0175


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--z 1mm --coma 1", 2, "coma has no effect without na"),
        ("--z 1mm --na 0.1 --coma-angle 30", 2, "coma_angle has no effect without coma"),
        ("--z 1mm --na 1.2", 2, "below the medium's index"),
        ("--z 1mm --na 0.1 --source-distance 5mm", 2, "without a lens"),
        ("--z 0:1mm --source-distance 5mm", 2, "between the sensor and the source"),
        ("--z 1mm:6mm --source-distance 5mm", 2, "beyond the source"),
        ("--z 1mm --diameter 50mm --particle-index 1.3", 2, "too large"),
        ("--z 10m --particle-index 1.3", 2, "check the units"),
        ("--particles list.csv", 1, "data row 2 does not"),
        ("--particles list.csv --source-distance 5mm", 1, "data row 2: in a diverging beam"),
    ],
)
def test_mistakes_are_named(cornu, tmp_path, flags, status, cause):
    write_list(tmp_path / "list.csv", [(1, 2, 300, 4, 1.5), (1, 2, -300, 4, -1.5)])
    optics = flags_of(0.5, 0.5)
    done = cornu("holo", "simulate", *optics, *flags.split(), "-o", "h.png", status=status)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["list.csv"]
