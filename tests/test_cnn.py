"""cnn run: template files, time, hardware effects and mistakes."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage as nd

RING = np.pad(np.pad(np.zeros((5, 6), bool), 1, constant_values=True), 3)
RING_IMAGE = np.where(RING, 0, 255).astype("u1")
FILLED = np.where(nd.binary_fill_holes(RING), 0, 255)
VALUES = np.random.default_rng(1).uniform(-1, 1, (60, 70)).astype("f4")

FILLER_FILES = {
    "fill.json": '{"format": "cornu-template", "format_version": 1, "name": "Filler",\n'
    '"A": [[0, 1, 0], [1, 3, 1], [0, 1, 0]], "B": 4, "z": -1,\n'
    '"input": "image", "initial": "black", "boundary": -1, "dt": 0.5, "time": "settled"}',
    "fill.tem": "% fills holes\r\ncurrent: -1 % bias\r\nNeighborhood 1\r\nFEEDBACK:\r\n"
    "0 1 0\r\n1 3.0 1\r\n0 1 0\r\nControl\r\n0 0 0\r\n0 4 0\r\n0 0 0\r\n\x1a",
    "fill": "A\n\t0 1 0\n\t1 3 1\n\t0 1 0\nB\n0 0 0\n0 4 0\n0 0 0\nZ\n-1\nC\n\tConstant -1\n",
}


@pytest.fixture
def run(cornu, tmp_path):
    def run_template(template, image, *flags, status=0):
        np.save(tmp_path / "in.npy", image)
        done = cornu("cnn", "run", template, "in.npy", *flags, "-o", "out.npy", status=status)
        done.image = None if status else np.load(tmp_path / "out.npy")[0]
        return done

    return run_template


def test_a_png_comes_back_as_it_looks(cornu, tmp_path):
    for image in (RING_IMAGE, ~RING, np.dstack([RING_IMAGE] * 3)):
        Image.fromarray(image).save(tmp_path / "in.png")
        cornu("cnn", "run", "holefiller", "in.png", "-o", "out.png")
        np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), FILLED)


def test_16_bit_greys_survive(run):
    image = np.arange(2**16, dtype="u2").reshape(256, 256)
    np.testing.assert_array_equal(run("Invert", image).image, ~image)


def test_case_tells_two_published_names_apart(run):
    image = 255 * (VALUES > 0.6).astype("u1")
    for alias, name in [("Erosion", "Erosion4"), ("EROSION", "ErosionL")]:
        np.testing.assert_array_equal(run(alias, image).image, run(name, image).image)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FILLER_FILES)
def test_template_files(run, tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILLER_FILES[name].encode(encoding))
    np.testing.assert_array_equal(run(name, RING_IMAGE).image, FILLED)


def test_the_sidecar_records_and_repeats_a_run(cornu, run, tmp_path):
    (tmp_path / "fill.json").write_text(FILLER_FILES["fill.json"])
    run("fill.json", RING_IMAGE)
    used = json.loads((tmp_path / "out.npy.json").read_text())["parameters"]
    assert json.loads(used["template"])["B"] == 4
    assert (used["dt"], used["boundary"]) == ("0.5", "-1")
    assert 5 < float(used["time"]) < 100
    cornu("cnn", "run", "--config", "out.npy.json", "in.npy", "-o", "again.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "again.npy")[0], FILLED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "FEEDBACK\n0 0 0\n0 1 0\n0 0\nCURRENT 1",
            "line 1: FEEDBACK needs 9, 25 or 49 numbers, not 8",
        ),
        ("Z 1\n\nA 0 0 0 0 l 0 0 0 0", "line 3: 'l' is neither a number"),
        ("NEIGHBORHOOD 2\nCONTROL 0 0 0 0 1 0 0 0 0", "line 2: a neighborhood of 2 needs 25"),
        ("NEIGHBORHOOD 4", "line 1: NEIGHBORHOOD is 4"),
        ("CURRENT 0,5", "the decimal mark is a point"),
        ("Z 1\nZ 2", "line 2: Z was given before"),
        ("Z nan", "'nan' is neither"),
        ("Z 1\nC Mirror", "line 2: the boundary 'Mirror'"),
        ("CURRENT 1\nNONLIN_FEEDBACK a- 1", "line 2: NONLIN_FEEDBACK needs 9 entries"),
        ("\nNONLIN_CONTROL 0 0 0 0 a0 0 0 0 0", "line 2: the function a is used but not given"),
        ("NONLIN_CONTROL 0 0 0 0 a0 0 0 0 0\na 1 2 0 0", "line 2: a: a function is 0 (steps)"),
        ("NONLIN_CONTROL 0 0 0 0 a0 0 0 0 0\na 1 2 1 0 0 1", "but 0 follows 1"),
        ("NONLIN_D x-x#y-y", "needs a difference such as"),
        ("NRLAYERS 9", "NRLAYERS is 9; it may be from 1 to 8"),
        ("NRLAYERS 2\nFEEDBACK FROM 3", "line 2: FEEDBACK FROM is 3"),
        ("DELAYED_CONTROL 0 0 0 0 1 0 0 0 0", "needs a DELAY above 0"),
        ("label 1", "belongs to a script"),
        ("T_I = 1;\nT_A = ones(3);", "line 2: T_A: 'ones' is not set above"),
        ("T_I = T_I;", "'T_I' is not set above"),
        ("T_Bb = [1 1 1; 1 0 1; 1 1 1];", "its function T_b is missing"),
        ("T_I = 1/0;", "a result is not from"),
        ('{"terms": [{"weights": 1, "of": "y2"}]}', "terms: term 1: of: 'y2' is not"),
        ('{"terms": [{"weights": 1, "of": "u", "points": [[0, 1]]}]}', "from 2 to 32 points"),
        ('{"layers": [{}, {"tau": 0}]}', "layers: layer 2: tau: it must be"),
        ('{"layers": [{}], "z": 1}', "z: with layers, this belongs in one of them"),
        ("", "holds no template"),
        ('{"A": 1,\n"z" 2}', "line 2, column"),
        ('{"z": 1,\n"A": [[1, 2, 3], [1, 2], [1, 2, 3]]}', "line 2: A: row 2 has 2 numbers"),
        ('{"A": 1,\n\n"bias": 2}', "line 3: bias: unknown key"),
        ('{"A": 1, "format_version": 3}', "a later one may be needed"),
        ('{"A": 1, "dt": 0}', "dt: the step must be"),
    ],
)
def test_a_malformed_file_gives_line_and_cause(run, tmp_path, text, cause):
    (tmp_path / "bad.tem").write_text(text)
    message = run("bad.tem", RING_IMAGE, status=1).stderr
    assert message.startswith("cornu: bad.tem: ")
    assert cause in message


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["HoleFiler"], 2, "did you mean HoleFiller?"),
        (["absent.tem"], 1, "absent.tem: "),
        (["small.npy"], 1, "small.npy: this is not a text file (given as the template)"),
        (["Recall"], 2, "--state: this template takes a second image"),
        (["Recall", "--state", "small.npy"], 1, "state: it must be one image of 14x13"),
        (["Edge", "--time", "soon"], 2, "--time: 'soon' is not settled or a number"),
        (["Edge", "--feedback", "1 2"], 2, "--feedback: give 1, 9, 25 or 49 numbers"),
        (["Edge", "--layer", "2"], 2, "--layer: the template has only 1"),
        (["Life", "--initial", "0,image"], 2, "one for each layer: 3, not 2"),
        (["MotionRight"], 2, "--previous: this template takes a second image"),
        (["Edge", "--previous", "in.npy"], 2, "--previous: this template delays no input"),
        (["Edge", "--boundary", "3"], 2, "--boundary: '3' is not"),
    ],
)
def test_mistakes_are_named(run, tmp_path, words, status, cause):
    np.save(tmp_path / "small.npy", RING_IMAGE[1:])
    assert cause in run(words[0], RING_IMAGE, *words[1:], status=status).stderr


def test_warnings(run):
    assert "keep it below 0.25" in run("Laplace", VALUES, "--dt", 0.25).stderr
    assert run("Laplace", VALUES, "--dt", 0.2).stderr == ""
    assert "taken as cell values" in run("Invert", 255 * VALUES).stderr
    assert "the time is fixed at 5" in run("Diffusion", VALUES, "--max-time", 2).stderr
    assert "weight_bits is given" in run("Diffusion", VALUES, "--weight-range", 2, status=2).stderr
    circling = ["--boundary", "periodic", "--max-time", 300]
    assert "stopped at the cap of 300" in run("CCDHorizontal", RING_IMAGE, *circling).stderr


def test_snapshots_are_the_runs_of_shorter_times(run, device, tmp_path):
    flags = ["--snapshots", "all.npy", "--every", 2, "--device", device]
    last = run("Diffusion", VALUES, *flags).image
    snapshots = np.load(tmp_path / "all.npy")
    earlier = [run("Diffusion", VALUES, "--time", t, "--device", device).image for t in (2, 4)]
    np.testing.assert_array_equal(snapshots, [VALUES, *earlier, last])


@pytest.mark.parametrize(("method", "order"), [("euler", 1), ("rk4", 4)])
def test_errors_fall_with_the_order_of_the_method(run, method, order):
    wave = np.cos(np.arange(8) * np.pi / 4, dtype="f4")[None].repeat(3, 0)
    exact = wave * np.exp(2 * np.cos(np.pi / 4) - 2)
    flags = [
        "--time",
        1,
        "--boundary",
        "periodic",
        "--method",
        method,
        "--feedback=0 0 0 1 -1 1 0 0 0",
    ]
    errors = [
        abs(run("Laplace", wave, *flags, "--dt", dt).image - exact).max() for dt in (0.5, 0.25)
    ]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.3)


def test_the_bias_map_adds_to_z(run, tmp_path):
    np.save(tmp_path / "bias.npy", VALUES[::-1] / 2)
    result = run("Mult", VALUES, "--bias", "bias.npy").image
    np.testing.assert_allclose(result, VALUES / 4 + VALUES[::-1] / 2, atol=1e-6)


def test_states_are_limited_as_in_hardware(run, tmp_path):
    def final_state(*flags):
        run("Mult", VALUES, "--control", 20, "--time", 1, "--final-state", "x.npy", *flags)
        return np.load(tmp_path / "x.npy")[0]

    free = final_state()
    np.testing.assert_array_equal(free, 20 * VALUES)
    np.testing.assert_array_equal(final_state("--model", "full-range"), free.clip(-1, 1))
    wanted = np.round(free.clip(-8, 8) * 2048) / 2048
    np.testing.assert_array_equal(final_state("--state-bits", 16), wanted)


def test_weights_are_quantised(run):
    result = run("Mult", VALUES, "--weight-bits", 4).image
    np.testing.assert_allclose(result, VALUES * 2 / 7, atol=1e-6)


def test_mismatch_is_seeded_and_has_its_spread(run, device):
    def errors(seed, where):
        flags = ["--mismatch", 0.05, "--seed", seed, "--device", where]
        return run("Mult", np.ones((200, 200), "f4"), *flags).image * 4 - 1

    first = errors(1, device)
    assert (first.mean(), first.std()) == pytest.approx((0, 0.05), abs=1e-3)
    np.testing.assert_allclose(first, errors(1, "cpu"), atol=1e-6)
    for other in (errors(2, device), np.roll(first, 1, 0), np.roll(first, 1, 1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02


@pytest.mark.parametrize(
    ("name", "state", "image", "time"),
    [
        ("hole_fill", "black_128", "test_128", 300),
        ("left_shadow", "black_128", "test_128", 150),
        ("diag_shadow", "black_128", "test_128", 150),
        ("hollow", "test_128", "test_128", 500),
        ("erosion_symm", "black_128", "test_128", 15),
        ("dilation", "black_128", "test_128", 15),
        ("delete_dead_end", "black_64", "maze_64", 15),
    ],
)
def test_the_outputs_of_cnnsim_are_reproduced(cornu, shared, tmp_path, name, state, image, time):
    folder = shared / "data/cnn/cnnsim"
    files = [
        folder / "templates" / name,
        folder / f"{image}.png",
        "--state",
        folder / f"{state}.png",
    ]
    cornu("cnn", "run", *files, "--time", time, "--type", "uint8", "-o", "out.png")
    got = np.asarray(Image.open(tmp_path / "out.png"))
    wanted = np.asarray(Image.open(folder / f"out_{name}.png"))
    wanted = wanted >> 8 if wanted.max() > 255 else wanted
    # CNNSim saves mid grey with a gamma.
    is_grey = (wanted > 0) & (wanted < 255)
    assert is_grey.sum() == (254 if name == "dilation" else 0)
    np.testing.assert_array_equal(got[~is_grey], wanted[~is_grey])
    assert set(got[is_grey]) <= {127, 128}


@pytest.mark.parametrize(
    "flags",
    [
        "Threshold --time 3 --dt 0.3",
        "Threshold --time 2 --control 0.7 --state-bits 16 --type float32",
        "Blend --state floats.npy --type uint8",
        "LogicOr --state bytes.npy --model full-range --time 1",
    ],
)
def test_one_launch_gives_the_bits_of_the_long_way(run, tmp_path, device, flags):
    floats = np.tile(VALUES[:9], 5)[:, :301].copy()
    floats[0, 0] = np.nan
    images = {"floats": floats, "bytes": (np.arange(9 * 301) % 256).astype("u1").reshape(9, 301)}
    for name, image in images.items():
        np.save(tmp_path / f"{name}.npy", image[::-1])
    template, *flags = [*flags.split(), "--device", device, "--profile"]
    for image in images.values():
        short = run(template, image, *flags)
        long = run(template, image, *flags, "--final-state", "x.npy")
        assert "cnn_pixelwise" in short.stderr
        assert "cnn_pixelwise" not in long.stderr
        np.testing.assert_array_equal(short.image, long.image)
