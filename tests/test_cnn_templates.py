"""Nonlinear, multilayer, delayed and 7x7 templates, and what files say of how to run them."""

import json

import numpy as np
import pytest
from scipy import ndimage as nd

from cnn_solver import solve

RANDOM = np.random.default_rng(5)
IMAGE, STATE, PREVIOUS = RANDOM.uniform(-1, 1, (3, 37, 70)).astype("f4")
BLACK = nd.gaussian_filter(RANDOM.normal(size=IMAGE.shape), 1.5) > 0.05
SHAPES = np.where(BLACK, 1, -1).astype("f4")
SMALL, MEDIUM, LARGE = ((RANDOM.uniform(-2, 2, (n, n)) / n**2).tolist() for n in (3, 5, 7))
BENT = [[-0.5, 1], [0, -0.5], [0.2, 0.5], [0.6, 0]]
TENT = [[-2, 0.25], [-0.5, 0.25], [0, 1], [0.5, 0.25], [2, 0.25]]
STAIRS = [[-0.3, 1], [0.4, -0.5], [1, 0.25]]


def term(weights, of, **keys):
    return {"weights": weights, "of": of, **keys}


TEMPLATES = {
    "7x7": {"A": LARGE, "B": LARGE, "z": 0.1, "boundary": "periodic"},
    "control": {"A": SMALL, "terms": [term(MEDIUM, "u", subtracted_from="u", steps=STAIRS)]},
    "feedback": {
        "A": 0.5,
        "boundary": -0.5,
        "terms": [
            term(SMALL, "y", minus="y", points=BENT),
            term(MEDIUM, "y", points=BENT[1:3]),
            term(SMALL, "u", subtracted_from="x", points=BENT, times_argument=True),
            term(SMALL, "u", subtracted_from="y", points=TENT, times_argument=True),
            term(SMALL, "u", subtracted_from="x"),
        ],
    },
    "layers": {
        "output_layer": 2,
        "layers": [
            {"B": SMALL, "initial": 0.2, "terms": [term(SMALL, "y3")]},
            {"A": MEDIUM, "tau": 2, "terms": [term(SMALL, "y1", minus="y", points=BENT)]},
            {"z": -0.3, "initial": "state", "terms": [term(1, "x2")]},
        ],
    },
    "delays": {
        "A": SMALL,
        "terms": [
            term(MEDIUM, "y", delay=0.75),
            term(SMALL, "u", delay=1.25),
            term(SMALL, "u", minus="y", points=BENT, delay=0.5),
        ],
    },
    "delayed input": {"A": SMALL, "B": 1, "terms": [term(SMALL, "u", delay=1.25)]},
    "sign": {"A": SMALL, "B": 0.3, "activation": "sign"},
}


@pytest.fixture
def run(cornu, tmp_path):
    """Of a template's text, or its JSON."""

    def run_template(template, image, *flags, status=0, **ports):
        text = template if isinstance(template, str) else json.dumps(template)
        (tmp_path / "own.txt").write_text(text)
        for port, pixels in {"image": image, **ports}.items():
            np.save(tmp_path / f"{port}.npy", pixels)
        flags += tuple(f"--{port}={port}.npy" for port in ports)
        done = cornu("cnn", "run", "own.txt", "image.npy", *flags, "-o", "out.npy", status=status)
        done.image = None if status else np.load(tmp_path / "out.npy")[0]
        return done

    return run_template


def ports_of(name):
    ports = {"state": STATE} if name == "layers" else {}
    return ports | ({"previous": PREVIOUS} if "delay" in name else {})


@pytest.mark.parametrize("name", TEMPLATES)
def test_json_equals_the_definition(run, device, name):
    template = TEMPLATES[name] | {"format_version": 2, "dt": 0.25, "time": 3}
    ports = ports_of(name) | ({"bias": STATE / 4, "mask": SHAPES} if "delay" in name else {})
    got = run(template, IMAGE, "--device", device, **ports).image
    wanted = solve(template, IMAGE, **ports | {"mask": BLACK & ("mask" in ports)})
    np.testing.assert_allclose(got, wanted, atol=2e-5)


@pytest.mark.parametrize("name", ["feedback", "layers"])
def test_rk4_nears_the_limit_of_short_steps(run, name):
    template, ports = TEMPLATES[name] | {"dt": 0.1, "time": 1}, ports_of(name)
    limit = solve(template | {"dt": 0.002}, IMAGE, **ports)
    euler, rk4 = (run(template, IMAGE, "--method", m, **ports).image for m in ("euler", "rk4"))
    assert abs(rk4 - limit).mean() < abs(euler - limit).mean() / 20


def test_a_delay_follows_its_closed_form(run):
    """dx/dt = -y(t - 1) from x = 0.5 gives 0.5 (1 - t + (t - 1)^2 / 2) between times 1 and 2."""
    template = {"A": 1, "terms": [term(-1, "y", delay=1)], "dt": 0.001, "time": 1.8}
    np.testing.assert_allclose(run(template, np.full((2, 3), 0.5, "f4")).image, -0.24, atol=1e-3)
    assert "needs euler" in run(template, IMAGE, "--method", "rk4", status=2).stderr


def test_a_run_does_not_settle_while_a_delay_is_under_way(run):
    first = {"A": 0, "B": 1, "initial": 0}
    echo = {"initial": 0, "terms": [term(1, "y1", delay=70)]}
    np.testing.assert_allclose(run({"layers": [first, echo], "dt": 1}, IMAGE).image, IMAGE)


def test_mismatch_scales_a_function_whole(run):
    template = {"terms": [term(0.5, "u", points=BENT)], "dt": 1, "time": 1}
    image = np.full((200, 200), 0.1875, "f4")
    errors = run(template, image, "--mismatch", 0.05).image / run(template, image).image - 1
    assert (errors.mean(), errors.std()) == pytest.approx((0, 0.05), abs=1e-3)


CANDY = """NRLAYERS 2
LAYER 1 - the first
comment it smooths
neighborhood: 1
NONLIN_D
x-u#x-u
0 d 0  d 0 0  0 0 0
d 1 2  -1 0.5  1 -1
nonlin_feedback from 2:
0 a- 0.25  0 0 0  b0 0 a-
a 0 2  0.1 -0.5  1 0.5
b 1 2  0 0  1 2
LAYER 2
delay: 0.5
delayed_feedback from 1:  0 0 0  1 0 0  0 0 0
control from 1:  0 0 0  0 0 0  0 1 0
current 0.1
"""
CANDY_LAYERS = [
    {
        "terms": [
            term(
                [0, 1, 0, 1, 0, 0, 0, 0, 0],
                "u",
                subtracted_from="x",
                points=[[-1, 0.5], [1, -1]],
                times_argument=True,
            ),
            term([0, 1, *[0] * 6, 1], "y2", subtracted_from="y", steps=[[0.1, -0.5], [1, 0.5]]),
            term([0, 0, 0.25, 0, 0, 0, 2, 0, 0], "y2"),
        ]
    },
    {"B": [*[0] * 7, 1, 0], "z": 0.1, "terms": [term([0, 0, 0, 1, *[0] * 5], "y1", delay=0.5)]},
]
MATCNN = """% A library
ONE_A = [0 0 0; 0 2 0; 0 0 0];  ONE_I = -1;
TWO_A = ONE_A;
TWO_Aa = 1/4 *[0 1 0;  % north
               0 0 0
               0 0 2];
TWO_a = [1 3 -3 0 0 0 3 3];
TWO_Dd = [0 0 0; 1 0 0; 0 0 0]/2;
TWO_d = [1 2 -1 0.5 1 -1 112];
"""
MATCNN_TWO = {
    "A": 2,
    "terms": [
        term([0, 0.25, *[0] * 6, 0.5], "y", minus="y", points=[[-1, 0], [0, 0], [1, 1]]),
        term(
            [0, 0, 0, 0.5, *[0] * 5],
            "u",
            minus="x",
            points=[[-1, 0.5], [1, -1]],
            times_argument=True,
        ),
    ],
}


@pytest.mark.parametrize(
    ("text", "flags", "template"),
    [(CANDY, ["--layer", 2], {"layers": CANDY_LAYERS}), (MATCNN, ["--entry", "two"], MATCNN_TWO)],
    ids=["Candy", "MatCNN"],
)
def test_other_formats_equal_the_definition(run, text, flags, template):
    flags = [*flags, "--initial", "image", "--boundary", "zeroflux", "--dt", 0.125, "--time", 1.5]
    wanted = solve(template | {"dt": 0.125, "time": 1.5}, IMAGE)
    np.testing.assert_allclose(run(text, IMAGE, *flags).image, wanted, atol=2e-5)


def noted(setting, weights, twin="-"):
    return f"%TemLibName:\t{twin}\r\n%Setting:\t{setting}\r\n{weights}"


SHIFT = "FEEDBACK 0 0 0 0 2.5 0 0 0 0 CONTROL 0 0 0 1 0 0 0 0 0"
FILLER = "FEEDBACK 0 1 0 1 3 1 0 1 0 CONTROL 0 0 0 0 {} 0 0 0 0 CURRENT -1"


@pytest.mark.parametrize(
    ("boundary", "mode"), [("Zero-flux", "edge"), ("Periodic", "wrap"), ("Fixed(0)", "constant")]
)
def test_a_files_settings_are_honoured(run, boundary, mode):
    done = run(noted(f"Input:P, IniState:Arbitrary(0), Boundary:{boundary}", SHIFT), SHAPES)
    np.testing.assert_array_equal(done.image, np.pad(SHAPES, [(0, 0), (1, 0)], mode)[:, :-1])
    assert done.stderr == ""


@pytest.mark.parametrize(("gain", "twin"), [(4, "-"), (4.25, "HoleFiller")])
def test_a_twin_mends_the_published_boundary(run, gain, twin):
    text = noted("Input:P, IniState:1, Boundary:Fixed(0)", FILLER.format(gain), twin)
    done = run(text, SHAPES)
    np.testing.assert_array_equal(done.image > 0, nd.binary_fill_holes(BLACK))
    assert "white as in HoleFiller" in done.stderr
    kept = run(text, SHAPES, "--boundary", 0)
    assert kept.stderr == ""
    assert gain != 4 or (kept.image > 0).all()


def test_the_maps_of_a_setting(run):
    text = noted("Input:-, IniState:P, Boundary:Zero-flux, BiasMap:P", "CURRENT 0.1")
    np.testing.assert_allclose(run(text, IMAGE / 2).image, IMAGE / 2 + 0.1, atol=2e-4)
    for field, port in [("BiasMap", "bias"), ("FixedStateMap", "mask"), ("IniState", "state")]:
        text = noted(f"Input:P1, {field}:P2", "CURRENT 0.1")
        assert f"--{port}: this template takes a second" in run(text, IMAGE, status=2).stderr


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        (SHIFT, ["initial", "boundary"]),
        (SHIFT + " C Periodic", ["initial"]),
        ("CONTROL 0 0 0 1 0 0 0 0 0", ["boundary"]),
        ("FEEDBACK 0 0 0 0 1 0 0 0 0 CONTROL 0 0 0 0 -1 0 0 0 0", ["initial"]),  # Sub, or Invert
        (CANDY, ["initial", "boundary", "layer", "time"]),
    ],
)
def test_what_a_file_leaves_out_is_asked_for(run, text, asked):
    message = run(text, IMAGE, status=2).stderr
    names = ["initial", "boundary", "layer", "time"]
    assert [name for name in names if f"{name} (" in message] == asked


def test_what_does_not_matter_is_not_asked_for(run):
    done = run("FEEDBACK 0 0 0 0 0.5 0 0 0 0 CONTROL 0 0 0 0 0.25 0 0 0 0", IMAGE)
    np.testing.assert_allclose(done.image, IMAGE / 2, atol=3e-4)


def test_a_library_needs_an_entry(run):
    for flags in [[], ["--entry", "THREE"]]:
        message = run(MATCNN, IMAGE, *flags, status=2).stderr
        assert "--entry: name one of the library's 2 templates, such as ONE, TWO" in message
    assert "holds one template" in run(SHIFT, IMAGE, "--entry", "ONE", status=2).stderr
