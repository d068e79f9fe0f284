"""Each built-in template does what its name says, with no flag but the device."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage as nd

from cnn_meanings import BINARY, CROSS, GREY, MOTIONS, PAIRS, SQUARE, life, peaks
from support import COMMAND, ROOT, read_table

SHAPE = (75, 97)
RANDOM = np.random.default_rng(7)
BLOBS = nd.gaussian_filter(RANDOM.normal(size=SHAPE), 2.5)
BLOBS = (BLOBS > 0.08) & (BLOBS < 0.2)
MARKS = RANDOM.random(SHAPE) < 0.02
SMOOTH = nd.gaussian_filter(RANDOM.normal(size=SHAPE), 6)
SMOOTH *= 0.6 / abs(SMOOTH).max()
PHOTO = np.round(127.5 * (1 - SMOOTH - RANDOM.uniform(-0.3, 0.3, SHAPE))).astype("u1")

# Every 3x3 pattern, side by side.
PATTERNS = np.zeros(SHAPE, bool)
BITS = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(16, 32, 3, 3)
PATTERNS[:48, :96] = BITS.transpose(0, 2, 1, 3).reshape(48, 96)
PICTURES = np.array([BLOBS, PATTERNS, MARKS])

SKELETONS = [f"Skeleton{number}" for number in range(1, 9)]
HALFTONES = ["Halftone3", "Halftone5", "Halftone5KC"]
VOTES = {"SmallObjectKiller": SQUARE, "Average": CROSS}
WAVES = {"PatchMaker": CROSS, "TriggerWave": SQUARE}
CUTTERS = {"ShortHorizontalLineRemover": (0, 1), "ShortVerticalLineRemover": (1, 0)}


def grey(black):
    return np.where(black, 0, 255).astype("u1")


def cells(image):
    return 1 - image / 127.5


@pytest.fixture
def run(cornu, tmp_path):
    """Gives cell values. Nothing may be said, such as that a run has not settled."""

    def run_template(name, image, *flags, device="cpu", **ports):
        for port, pixels in {"image": image, **ports}.items():
            np.save(tmp_path / f"{port}.npy", pixels)
        flags += tuple(f"--{port}={port}.npy" for port in ports)
        flags += ("--type", "float32", "--device", device, "-o", "out.npy")
        assert cornu("cnn", "run", name, "image.npy", *flags).stderr == ""
        return np.load(tmp_path / "out.npy").reshape(image.shape)

    return run_template


def assert_is(result, black):
    np.testing.assert_allclose(result, np.where(black, 1, -1), atol=1e-3)


def test_every_template_has_a_check(cornu):
    groups = [BINARY, PAIRS, MOTIONS, GREY, SKELETONS, HALFTONES, VOTES, WAVES, CUTTERS]
    checked = [name for group in groups for name in group] + ["SurfaceInterpolation"]
    assert sorted(read_table(cornu("cnn", "list").stdout)["name"]) == sorted(checked)


@pytest.mark.parametrize("name", BINARY)
def test_binary_templates(run, name):
    assert_is(run(name, grey(PICTURES)), [BINARY[name](picture) for picture in PICTURES])


@pytest.mark.parametrize("name", ["HoleFiller", "CCDDiagonal", "Edge"])
def test_every_device_agrees(run, device, name):
    assert_is(run(name, grey(BLOBS), device=device), BINARY[name](BLOBS))


@pytest.mark.parametrize("name", ["Erosion8", "HoleFiller", "LogicNot"])
def test_another_step_or_method_runs_until_settled(run, name):
    assert_is(run(name, grey(BLOBS), "--dt", 0.1), BINARY[name](BLOBS))
    assert_is(run(name, grey(BLOBS), "--dt", 0.5, "--method", "rk4"), BINARY[name](BLOBS))


@pytest.mark.parametrize("name", PAIRS)
def test_templates_of_two_images(run, name):
    make_state, meaning = PAIRS[name]
    state = make_state(BLOBS, MARKS)
    assert_is(run(name, grey(BLOBS), state=grey(state)), meaning(BLOBS, state))


@pytest.mark.parametrize("name", GREY)
def test_grey_templates(run, name):
    meaning, tolerance = GREY[name]
    ports = {"state": PHOTO[::-1]} if name in ("Add", "Sub", "Blend") else {}
    wanted = meaning(cells(PHOTO), cells(PHOTO[::-1]))
    np.testing.assert_allclose(run(name, PHOTO, **ports), wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", MOTIONS)
def test_motion_in_a_recording(cornu, tmp_path, name):
    frames = [BLOBS, np.roll(BLOBS, 1, 1), np.roll(BLOBS, 3, 0), np.roll(BLOBS, 3, 0)]
    np.save(tmp_path / "frames.npy", grey(frames))
    flow = re.search(r"```json\n(.*?)```", (ROOT / "docs/cnn.md").read_text(), re.S)[1]
    flow = flow.replace("MotionDifference", name).replace(".tif", ".npy")
    (tmp_path / "flow.json").write_text(flow)
    cornu("run", "flow.json")
    wanted = list(map(MOTIONS[name], frames, [BLOBS, *frames]))
    np.testing.assert_array_equal(np.load(tmp_path / "motion.npy") < 128, wanted)


@pytest.mark.parametrize("name", ["Life", "LifeOneLayer"])
def test_life_goes_on(run, name):
    assert_is(run(name, grey(BLOBS), "--time", 8), life(life(life(life(BLOBS)))))


def test_a_peak_may_be_one_level_of_sixteen_bits(run):
    levels = np.random.default_rng(2).integers(30000, 30020, SHAPE).astype("u2")
    assert_is(run("LocalMaxima", levels), peaks(1 - levels / 32767.5) > 0)


def test_anisotropic_diffusion_keeps_an_edge(run):
    edge = np.where(np.indices(SHAPE)[1] < 40, -0.4, 0.4)
    noisy = (edge + np.random.default_rng(1).normal(0, 0.03, SHAPE)).astype("f4")
    assert (run("AnisotropicDiffusion", noisy) - edge).std() < 0.008


@pytest.mark.parametrize("name", SKELETONS)
def test_thinning_keeps_objects_and_holes(run, name):
    def topology(black):
        return nd.label(black, SQUARE)[1], nd.label(~np.pad(black, 1), CROSS)[1]

    for picture, result in zip(PICTURES[:2], run(name, grey(PICTURES[:2])), strict=True):
        assert_is(result, picture & (result > 0))
        assert (result > 0).sum() < picture.sum()
        assert topology(result > 0) == topology(picture)


@pytest.mark.parametrize("name", HALFTONES)
def test_halftones_keep_the_tone(run, name):
    y, x = np.indices(SHAPE)
    grain = np.random.default_rng(1).normal(0, 0.05, SHAPE)
    tones = (0.7 * np.sin(x / 11 + y / 17) + grain).astype("f4")
    result = run(name, tones)
    seen, wanted = nd.gaussian_filter(result, 2.5), nd.gaussian_filter(tones, 2.5)
    assert (abs(result) == 1).mean() > 0.98
    assert np.corrcoef(seen.ravel(), wanted.ravel())[0, 1] > 0.99
    assert abs(seen - wanted).mean() < 0.09


@pytest.mark.parametrize("name", VOTES)
def test_votes_end_where_the_majority_agrees(run, name):
    image = PHOTO if name == "Average" else grey(BLOBS | MARKS)
    result = run(name, image)
    mode = "nearest" if name == "Average" else "constant"
    assert_is(result, nd.median_filter(result > 0, footprint=VOTES[name], mode=mode))
    assert ((result > 0) == (nd.gaussian_filter(cells(image), 1) > 0)).mean() > 0.85


@pytest.mark.parametrize("name", WAVES)
def test_waves_travel_for_the_time(run, name):
    seeds = np.pad(np.ones((3, 3), bool), 15)
    black = run(name, grey(seeds)) > 0
    assert (nd.binary_dilation(seeds, WAVES[name]) <= black).all()
    assert (black <= nd.binary_dilation(seeds, WAVES[name], 8)).all()


@pytest.mark.parametrize("name", CUTTERS)
def test_short_lines_go_and_long_ones_are_trimmed(run, name):
    lines, wanted = np.zeros((2, 45, 24), bool)
    for length in range(1, 15):
        lines[3 * length, 5 : 5 + length] = True
        wanted[3 * length, 7 : 3 + length] = length > 7
    assert_is(run(name, grey(lines.transpose(CUTTERS[name]))), wanted.transpose(CUTTERS[name]))


def test_a_plane_is_interpolated_from_its_frame(run):
    plane = (np.indices((14, 15)).T @ [0.04, -0.03]).T.astype("f4")
    frame = np.pad(np.zeros((10, 11), bool), 2, constant_values=True)
    result = run("SurfaceInterpolation", plane * frame, mask=grey(frame))
    np.testing.assert_allclose(result, plane, atol=2e-3)


def test_the_numbers_are_the_published_ones(cornu, shared):
    listed = read_table(cornu("cnn", "list", "--details").stdout)
    for template in json.loads((shared / "data/cnn/templates.json").read_text())["templates"]:
        row = list(listed["name"]).index(template["name"])
        for key, column in [("A", "feedback"), ("B", "control")]:
            weights = np.array(listed[column][row].strip("[]").replace(";", "").split(), float)
            side = round(len(weights) ** 0.5)
            padded = np.pad(weights.reshape(side, side), (len(template[key]) - side) // 2)
            np.testing.assert_array_equal(padded, template[key])
        assert (listed["z"][row], listed["dt_tau"][row]) == (template["z"], template["dt"])


def test_the_gallery_is_current(tmp_path):
    script = ROOT / "scripts/cnn_gallery.py"
    subprocess.run([sys.executable, script, COMMAND, tmp_path, "--page-only"], check=True)
    page = "cnn-gallery.md"
    assert (tmp_path / page).read_text() == (ROOT / "docs" / page).read_text(), "run `make docs`"
