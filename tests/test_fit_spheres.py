"""The fit on Lorenz-Mie spheres, and `holo calibrate`. The holograms are NumPy's."""

import json

import numpy as np
import pytest
from PIL import Image

from spheres import hologram
from support import read_table, run_cornu

WAVELENGTH, PIXEL, WATER, NA, SIDE = 0.532, 0.6, 1.333, 0.3, 128
OPTICS = ["--wavelength=532nm", "--pixel=0.6um", "--index=1.333"]
DEPTHS = "--z=30um:160um"
LENS = {"astigmatism": 0.4, "astigmatism_angle": 30, "spherical": 0.5}
COLUMNS = ["x_um", "y_um", "z_um", "diameter_um", "refractive_index"]


def expose(light, electrons=10000):
    return np.random.default_rng(1).poisson(electrons * light).astype(np.uint16)


def beads(seed, kinds=((3, 1.59),), across=3):
    """Rows of COLUMNS in rising z, one in each square of a grid."""
    rng = np.random.default_rng(seed)
    cells = rng.permutation(np.argwhere(np.ones((across, across))))
    places = (cells + rng.uniform(0.3, 0.7, cells.shape)) * SIDE * PIXEL / across
    depths = np.linspace(50, 140, len(cells))
    return np.c_[places, depths, [kinds[i % len(kinds)] for i in range(len(cells))]]


def imaged(spheres, aberration=None):
    optics = {"na": NA, "aberration": aberration, "amplitude": 0.8, "fine": 1}
    return expose(hologram(spheres, (SIDE, SIDE), WAVELENGTH, PIXEL, WATER, **optics))


def assert_spheres(done, truth, across=0.05, along=0.4, size=0.01, index=0.005):
    found = read_table(done.stdout)
    assert len(found["z_um"]) == len(truth)
    tolerances = (across, across, along, size * truth[:, 3], index)
    for name, wanted, tolerance in zip(COLUMNS, truth.T, tolerances, strict=True):
        assert np.all(abs(found[name] - wanted) <= tolerance), (name, found[name], wanted)
    assert not found["not_round"].any()
    return found


@pytest.fixture
def detect(cornu, tmp_path):
    def run(frames, *flags, optics=(*OPTICS, DEPTHS), device="cpu", status=0):
        np.save(tmp_path / "frames.npy", frames)
        words = ["frames.npy", *optics, "--device", device, *flags]
        return cornu("holo", "detect", *words, status=status)

    return run


@pytest.mark.parametrize(("diameter", "index"), [(1.5, 1.6), (2.0, 1.43)])
def test_a_lone_sphere_needs_no_hint(detect, diameter, index):
    truth = np.array([[9.7, 9.1, 15, diameter, index]])
    frame = expose(hologram(truth, (160, 160), 0.447, 0.12, 1.34, fine=1))
    optics = ["--wavelength=447nm", "--pixel=0.12um", "--index=1.34", "--z=5um:30um"]
    found = assert_spheres(detect(frame, optics=optics), truth, 0.01, 0.05)
    assert 0 < found["refractive_index_error"][0] < 0.005


def test_beads_behind_a_lens(detect, device):
    done = detect(imaged(beads(1)), device=device)
    assert_spheres(done, beads(1))
    assert done.stderr == ""


LENS_OPTICS = ["--wavelength=532nm", "--pixel=0.35um", "--index=1.333", "--z=20um:160um"]


def through_objective(spheres):
    return expose(hologram(spheres, (160, 160), WAVELENGTH, 0.35, WATER, na=0.45, fine=1), 3000)


def test_a_cell_near_its_own_focus(detect, device):
    truth = np.array([[27, 29, 39, 6.6, 1.364]])
    done = detect(through_objective(truth), optics=LENS_OPTICS, device=device)
    assert_spheres(done, truth, across=0.1, along=1, size=0.02, index=0.002)


def test_a_large_lone_sphere_is_not_left_in_a_neighbouring_minimum(detect):
    truth = np.array([[27, 29, 90, 10, 1.45]])
    assert_spheres(detect(through_objective(truth), optics=LENS_OPTICS), truth)


def test_spheres_on_the_other_side_are_named(detect):
    truth = beads(1, across=2) * [1, 1, -1, 1, 1]
    done = detect(imaged(truth))
    assert "other sign" in done.stderr
    found = read_table(done.stdout)
    assert np.all(abs(found["diameter_um"] - 3) < 2 * found["diameter_error_um"])
    assert np.isnan(found["refractive_index"]).all()


def test_a_rare_material_keeps_its_own_index(detect):
    truth = beads(4, [(3, 1.45), *[(3, 1.59)] * 8], across=4)
    assert_spheres(detect(imaged(truth)), truth, along=0.8, size=0.03, index=0.015)


def test_small_beads_are_not_taken_for_clear_plates(detect):
    truth = beads(5, [(1.2, 1.59)], across=4)
    found = read_table(detect(imaged(truth)).stdout)
    assert np.isfinite(found["refractive_index"]).all()
    np.testing.assert_allclose(found["diameter_um"], 1.2, rtol=0.04)
    missed = abs(found["z_um"] - truth[:, 2])
    assert missed.mean() < 0.1
    assert np.all(missed < 3 * found["z_error_um"])


def test_two_materials(detect):
    truth = beads(2, [(3, 1.59), (4, 1.43)])
    assert_spheres(detect(imaged(truth)), truth, along=0.6, size=0.02, index=0.01)


def test_bubbles(detect):
    truth = beads(3, [(6, 1), (8, 1)], across=2)
    found = read_table(detect(imaged(truth)).stdout)
    np.testing.assert_allclose(found["diameter_um"], truth[:, 3], rtol=0.02)
    np.testing.assert_allclose(found["z_um"], truth[:, 2], atol=1)


@pytest.mark.parametrize(
    "hints",
    [["--particle-index=1.59"], ["--particle-index=1.5:1.7", "--na=0.3"], ["--diameter=3um"]],
)
def test_hints(detect, hints):
    assert_spheres(detect(imaged(beads(1)), *hints), beads(1))


def test_an_index_that_stays_open_is_named_once(detect):
    light = hologram([[24, 24, 90, 3, 1.59]], (80, 80), WAVELENGTH, PIXEL, WATER, na=NA, fine=1)
    frames = expose(np.array([light, light]), 40)
    assert detect(frames).stderr.count("give particle_index") == 1
    assert detect(frames, "--particle-index=1.59").stderr == ""


def test_a_point_source_gives_true_lengths(detect):
    truth = np.array([[420, 390, 4000, 14, 1.33], [560, 540, 5000, 10, 1.33]])
    frame = expose(hologram(truth, (192, 192), 0.405, 5, source_distance=9000))
    optics = ["--wavelength=405nm", "--pixel=5um", "--source-distance=9mm", "--z=3mm:6mm"]
    found = read_table(detect(frame, optics=optics).stdout)
    for name, wanted, tolerance in zip(COLUMNS, truth.T, (0.3, 0.3, 15, 0.5), strict=False):
        np.testing.assert_allclose(found[name], wanted, atol=tolerance, rtol=0)


def test_aberrations_are_learnt_from_one_frame(detect):
    assert_spheres(detect(imaged(beads(1), LENS)), beads(1), along=1, size=0.03, index=0.015)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """A folder with three aberrated frames, and all that `holo calibrate` makes of them."""
    folder = tmp_path_factory.mktemp("calibrated")
    np.save(folder / "frames.npy", [imaged(beads(seed), LENS) for seed in (1, 2, 3)])
    flags = [*OPTICS, DEPTHS, "--device=cpu", "-o", "optics.json", "--wavefront=wavefront.npy"]
    done = run_cornu("holo", "calibrate", "frames.npy", *flags, cwd=folder)
    (folder / "terms.csv").write_text(done.stdout)
    return folder


def terms_in(source):
    table = read_table(source)
    rows = zip(table["value"], table["error"], table["angle_deg"], strict=True)
    return dict(zip(table["quantity"], rows, strict=True))


def test_calibrate_measures_the_lens(calibrated):
    terms = terms_in(calibrated / "terms.csv")
    assert terms["particles"][0] == 27
    assert terms["numerical_aperture"][0] == terms["rim"][0] == pytest.approx(NA, rel=0.02)
    assert terms["amplitude_factor"][0] == pytest.approx(0.8, abs=0.04)
    assert terms["astigmatism_waves"][0] == pytest.approx(0.4, abs=0.03)
    assert terms["astigmatism_waves"][2] == pytest.approx(30, abs=2)
    assert terms["spherical_waves"][0] == pytest.approx(0.5, abs=0.08)
    assert 0 < terms["astigmatism_waves"][1] < 0.02
    assert terms["coma_waves"][0] < 0.05 > terms["trefoil_waves"][0]


def test_the_file_and_the_wavefront_agree_with_the_table(calibrated):
    terms, saved = (
        terms_in(calibrated / "terms.csv"),
        json.loads((calibrated / "optics.json").read_text()),
    )
    lower = np.array([row + [0] * (10 - len(row)) for row in saved["precision"]])
    covariance = np.linalg.inv(lower + np.tril(lower, -1).T)
    spherical = saved["spherical_waves"]
    assert (spherical["value"], spherical["error"]) == pytest.approx(terms["spherical_waves"][:2])
    assert spherical["error"] == pytest.approx(np.sqrt(covariance[0, 0]), rel=1e-4)

    v, u = np.mgrid[-1:1:257j, -1:1:257j]
    rho, turn = np.hypot(u, v), np.arctan2(v, u)
    wanted = np.where(rho <= 1, spherical["value"] * rho**4, np.nan)
    for name, order, lobes in ("coma", 3, 1), ("astigmatism", 2, 2), ("trefoil", 3, 3):
        size, _, angle = np.nan_to_num(terms[f"{name}_waves"])
        wanted += size * rho**order * np.cos(lobes * (turn - np.radians(angle)))
    np.testing.assert_allclose(np.load(calibrated / "wavefront.npy")[0], wanted, atol=1e-5)


@pytest.mark.parametrize("side", [1, -1])
def test_a_calibration_serves_a_lone_sphere_on_either_side(detect, calibrated, side):
    truth = np.array([[40, 36, 90 * side, 3, 1.59]])
    optics = [*OPTICS, DEPTHS if side > 0 else "--z=-160um:-30um"]
    done = detect(imaged(truth, LENS), "--optics", calibrated / "optics.json", optics=optics)
    assert_spheres(done, truth, along=1, size=0.03, index=0.015)


def test_a_recording_learns_once_whatever_is_selected(detect, calibrated, tmp_path):
    frames = np.load(calibrated / "frames.npy")
    rows = detect(frames, "--optics", calibrated / "optics.json").stdout.splitlines()
    assert detect(frames, device="cpu,cpu").stdout.splitlines() == rows
    detect(frames, "--frames=2:3", "--threads=1", "-o", "last.csv")
    last = (tmp_path / "last.csv").read_text().splitlines()[1:]
    assert last == [row for row in rows if row.startswith("2,")] != []
    record = json.loads((tmp_path / "last.csv.json").read_text())
    assert record["parameters"]["optics"] == (calibrated / "optics.json").read_text()
    assert "optics" not in record["chosen"]


def test_an_aperture_hint_is_kept_and_the_wavefront_is_a_picture(cornu, detect, tmp_path):
    frame = imaged(beads(1, across=2), LENS)
    np.save(tmp_path / "frame.npy", frame)
    flags = [*OPTICS, DEPTHS, "--device=cpu", "--na=0.3", "--wavefront=w.png", "-o", "o.json"]
    terms = terms_in(cornu("holo", "calibrate", "frame.npy", *flags).stdout)
    assert terms["numerical_aperture"][0] == pytest.approx(0.3)
    assert len(Image.open(tmp_path / "w.png").convert("RGB").getcolors(9999)) > 100
    detect(frame, "--optics=o.json", "--na=0.3")


def test_empty_frames_teach_nothing(cornu, detect, tmp_path):
    done = detect(expose(np.ones((3, 48, 48))))
    assert "could not be learnt" in done.stderr and len(done.stdout.splitlines()) == 1
    done = cornu("holo", "calibrate", "frames.npy", *OPTICS, DEPTHS, "-o", "o.json", status=1)
    assert "no frame shows a round particle" in done.stderr
    assert not (tmp_path / "o.json").exists()


BLANK = np.full((48, 48), 200, np.uint8)


@pytest.mark.parametrize(
    ("optics", "cause"),
    [
        (["--wavelength=533nm", *OPTICS[1:]], "wavelength 0.532um, and here that is 533nm"),
        (["--pixel=0.3um", *OPTICS[::2]], "pixel 0.6um, and here that is 0.3um"),
        (OPTICS[:2], "index 1.333, and here that is 1"),
        ([*OPTICS, "--source-distance=5mm"], "source_distance unset, and here that is 5mm"),
        ([*OPTICS, "--na=0.25"], "na 0.25 would have no effect"),
        ([*OPTICS, "--method=quick"], "applies only where method is fit"),
    ],
)
def test_a_calibration_for_other_optics_is_refused(detect, calibrated, optics, cause):
    flags = [DEPTHS, "--optics", calibrated / "optics.json"]
    assert cause in detect(BLANK, *flags, optics=optics, status=2).stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "cornu-parameters"}, "not a calibration"),
        ({"format_version": 2}, "needs a later release"),
        ({"rim": None}, '"rim" must hold a number'),
        ({"numerical_aperture": 0.3, "aperture_edge": 0}, '"aperture_edge" must hold a number'),
        ({"coma_x_waves": {"value": "0"}}, '"coma_x_waves" must hold a number'),
        ({"pulls": [0] * 9}, '"pulls" must hold a number'),
        ({"precision": [[2] * row + [1] for row in range(10)]}, "not positive definite"),
        (None, "not valid JSON"),
    ],
)
def test_a_damaged_calibration_is_refused(detect, calibrated, tmp_path, change, cause):
    text = (calibrated / "optics.json").read_text()
    (tmp_path / "bad.json").write_text(
        json.dumps(json.loads(text) | change) if change else text[:300]
    )
    message = detect(BLANK, "--optics=bad.json", status=1).stderr
    assert "bad.json: " in message and cause in message


@pytest.mark.parametrize(
    ("method", "flag"),
    [
        *(("fit", flag) for flag in ("threshold=0.5", "labelling=2d", "min-sharpness=2")),
        *(("quick", flag) for flag in ("min-diameter=1um", "merge-radius=1um", "na=0.3")),
        *(("fit", flag) for flag in ("pad=none", "kernel=exact")),
        *(("threshold", flag) for flag in ("particle-index=1.5", "residual=left.npy")),
    ],
)
def test_a_flag_that_the_method_would_ignore_is_refused(detect, method, flag):
    done = detect(BLANK, f"--method={method}", f"--{flag}", status=2)
    assert "applies only where method is" in done.stderr


@pytest.mark.parametrize(
    ("hint", "cause"), [("1.6:1.5", "lower index"), ("1.333", "no light"), ("glass", "glass")]
)
def test_a_senseless_index_is_refused(detect, hint, cause):
    assert cause in detect(BLANK, f"--particle-index={hint}", status=2).stderr


@pytest.mark.parametrize("step", ["", ":0.01nm"])
def test_the_parameter_file_lists_only_what_was_used(detect, tmp_path, step):
    done = detect(BLANK, "-o", "found.csv", optics=[*OPTICS, DEPTHS + step])
    assert ("the step has no effect" in done.stderr) == bool(step)
    used = json.loads((tmp_path / "found.csv.json").read_text())["parameters"]
    assert used["z"] == "30um:160um"
    assert not {"threshold", "labelling", "min_sharpness", "pad", "kernel"} & set(used)
