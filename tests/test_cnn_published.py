"""The published libraries of Candy and MatCNN, which are no part of the project.

Put temlib_candy/ and temlib.m, from matCNN/ of github.com/fonlmaf/cenn-master, in the shared data
as cnn/matCNN/. This file reads them on its own, into Cornu's JSON.
"""

import re

import numpy as np
import pytest
from scipy import ndimage as nd

from cnn_solver import solve
from support import read_table

# A script of eight templates, and three that have 26 weights, by "0 0" for "0.0".
MALFORMED = {"CENTER", "ADCONT", "ADCONTC", "EDGEA"}

RANDOM = np.random.default_rng(3)
GREYS = RANDOM.uniform(-0.9, 0.9, (3, 21, 26)).astype("f4")
FIELD = nd.gaussian_filter(RANDOM.normal(size=(40, 44)), 2)
BLOBS = np.where((FIELD > 0.03) & (FIELD < 0.2) | (RANDOM.random(FIELD.shape) < 0.02), 1, -1)
MARKS = np.where((BLOBS > 0) & (RANDOM.random(FIELD.shape) < 0.03), 1, -1)
PHOTO = 0.6 * FIELD / abs(FIELD).max() + RANDOM.uniform(-0.3, 0.3, FIELD.shape)

# Files that give their twin's picture, those that do once they have its boundary too, and those
# with other weights. docs/cnn-templates.md explains the last two.
SAME = """CCD_DIAG CCD_HOR CCD_VERT CENTER[1-8] CONCCONT CONNECTI CORNCH_[12] CORNER DEL(DIAG|VERT)1
DIAG1LIU DILATION EDGE EDGEGRAY ERASMASK EROSION FIGDEL FIGEXTR FIGREC FIL(BLACK|WHITE) GLOBMAX
HISTOGR HOLE HOLLOW INCREASE INTERP INVHLF[35] LAPLACE LCP LIFE_1L LIFE_DT LINCUT7V LOG.* LSE
MAJVOT3 MATCH MOTDEPEN PATCHMAK PROP1 RECALL RIGHTCON SHAD.* SHIFT.* SMKILLER
TEXTU.* TH?RES(HOLD)?"""
OTHER_BOUNDARY = """AVERAGE AVERGRAD AVERTRSH DIFFUS1? HLF.* HORLINE JUNCTION PEELHOR SKELBW."""
OTHERWISE = "AVERTRS[12] CONTOUR DIFFUS[234] LINCUT7H MAXLOC MEDIAN"


@pytest.fixture(scope="module")
def folder(shared):
    if not (shared / "data/cnn/matCNN").is_dir():
        pytest.skip("no copy of the published libraries in the shared data")
    return shared / "data/cnn/matCNN"


@pytest.fixture
def run(cornu, tmp_path):
    def run_template(template, image, *flags, status=0, **ports):
        for port, pixels in {"image": image, **ports}.items():
            np.save(tmp_path / f"{port}.npy", pixels.astype("f4"))
        flags += tuple(f"--{port}={port}.npy" for port in ports)
        done = cornu("cnn", "run", template, "image.npy", *flags, "-o", "out.npy", status=status)
        return done.stderr if status else np.load(tmp_path / "out.npy")[0]

    return run_template


def function_keys(numbers):
    points = np.reshape(numbers[2 : 2 + 2 * int(numbers[1])], (-1, 2)).tolist()
    return {"points" if numbers[0] else "steps": points}


def candy_terms(keyword, words, own, delay):
    source = words.pop(words.index("from") + 1) if "from" in words else own
    words = [word for word in words if word != "from"]
    of, centre = ("u", "u") if "control" in keyword else (f"y{source}", "y")
    extra = {"delay": delay} if "delayed" in keyword else {}
    if keyword == "nonlin_d":
        difference, factor = words.pop(0).split("#")
        (centre, of), extra = difference.split("-"), {"times_argument": bool(factor)}
    yield {"weights": [0 if w[0].isalpha() else float(w) for w in words], "of": of, **extra}
    for mark in sorted({word for word in words if word[0].isalpha()}):
        term = {"weights": [float(word == mark) for word in words], "of": of, "letter": mark[0]}
        yield term | extra | ({} if mark[-1] == "0" else {"subtracted_from": centre})


def read_candy(text):
    body = re.sub(r"%.*|comment.*|\x1a|(?<=\d)\s+- [a-z].*", "", text.lower()).replace(":", " ")
    definition = r"(?m)^\s*([a-z])[ \t]+([01][ \t][-\d. \t]{12,})$"
    functions = {name: list(map(float, row.split())) for name, row in re.findall(definition, body)}
    keywords = r"(\w*feedback|\w*control|nonlin_d|current|neighborhood|delay|nrlayers|layer)\b"
    parts = re.split(keywords, re.sub(definition, "", body))
    layers, own, delay = [{"terms": []}], 1, 0
    for keyword, words in zip(parts[1::2], map(str.split, parts[2::2]), strict=True):
        if keyword == "nrlayers":
            layers = [{"terms": []} for _ in range(int(words[0]))]
        elif keyword == "layer":
            own = int(words[0])
        elif keyword == "delay":
            delay = float(words[0])
        elif keyword == "current":
            layers[own - 1]["z"] = float(words[0])
        elif keyword != "neighborhood":
            for term in candy_terms(keyword, words, own, delay):
                term |= function_keys(functions[term.pop("letter")]) if "letter" in term else {}
                layers[own - 1]["terms"] += [term] * any(term["weights"])
    is_binary = "DT-CNN" in text and "piecewise" not in text and "Input:-" not in text
    return {"layers": layers, "activation": "sign" if is_binary else "saturation"}


def test_candys_files_equal_the_definition(run, folder, device):
    paths = sorted((folder / "temlib_candy").glob("*.tem"))
    assert len(paths) == 165
    image, state, previous = GREYS
    for path in paths:
        if path.stem in MALFORMED:
            assert re.search("not 26|not 25|script", run(path, image, status=1))
            continue
        text = path.read_text("latin1")
        template = read_candy(text)
        # Past any delay, but so short that chaotic templates do not part by rounding.
        dt, time = (0.25, 12) if "Delayed" in text else (1 / 128, 0.125)
        dt, time = (1, 4) if "DT-CNN" in text else (dt, time)
        ports = {"state": state}
        if any("delay" in t and t["of"] == "u" for t in template["layers"][0]["terms"]):
            ports["previous"] = previous
        if "BiasMap:P" in text:
            ports["bias"] = previous
        if "FixedStateMap:P" in text:
            ports["mask"] = previous > 0
        for number, layer in enumerate(template["layers"], 1):
            layer["initial"] = "state"
            template |= {"dt": dt, "time": time, "boundary": -0.5, "output_layer": number}
        for number in range(1, len(template["layers"]) + 1):
            flags = ["--dt", dt, "--time", time, "--boundary=-0.5", "--layer", number]
            got = run(path, image, *flags, "--device", device, **ports)
            wanted = solve(template | {"output_layer": number}, image, **ports)
            np.testing.assert_allclose(got, wanted, atol=1e-4, err_msg=path.name)


def test_candys_files_give_their_twins_pictures(cornu, run, folder):
    listed = read_table(cornu("cnn", "list", "--details").stdout)
    rows = zip(listed["name"], listed["other_names"], listed["boundary"], strict=True)
    twins = {n: (name, edge) for name, others, edge in rows for n in [name, *others.split()]}
    counts = [0, 0, 0]
    for path in sorted((folder / "temlib_candy").glob("*.tem")):
        text = path.read_text("latin1")
        twin = twins.get(path.stem) or twins.get(re.search(r"TemLibName:\s*(\w*)", text)[1])
        if not twin:
            continue
        groups = [SAME, OTHER_BOUNDARY, OTHERWISE]
        [group] = [i for i in range(3) if re.fullmatch("|".join(groups[i].split()), path.stem)]
        counts[group] += 1
        image = PHOTO if re.search("(?i)given.*gray", text) else BLOBS
        ports = {"state": MARKS} if "IniState:P2" in text else {}
        ports |= {"mask": PHOTO[::-1]} if "FixedStateMap:P" in text else {}
        ports |= {"previous": np.roll(BLOBS, -1, 1)} if "Delayed" in text else {}
        got = run(path, image, *[f"--boundary={twin[1]}"] * (group > 0), **ports)
        is_same = np.allclose(got, run(twin[0], image, **ports), atol=2e-3)
        assert is_same == (group < 2), path.name
    assert counts == [72, 19, 9]


def read_matcnn(text):
    variables = {}
    for name, value in re.findall(r"(\w+) *=([^=\[;]*(?:\[[^\]]*\])?)", re.sub("%.*", "", text)):
        scale, _, matrix = value.partition("[")
        numerator, _, denominator = (scale.strip(" *\n") or "1").partition("/")
        factor = variables[numerator] if numerator in variables else float(numerator)
        numbers = np.array(re.findall(r"[-\d.]+", matrix) or [1], float)
        variables[name] = numbers * factor / float(denominator or 1)
    return variables


def test_matcnns_templates_equal_the_definition(run, folder):
    variables = read_matcnn((folder / "temlib.m").read_text("latin1"))
    names = sorted({name.rsplit("_", 1)[0] for name in variables})
    assert len(names) == 64
    for name in names:
        part = {k.rsplit("_")[1]: v for k, v in variables.items() if k.startswith(f"{name}_")}
        template = {"initial": "state", "dt": 1 / 64, "time": 0.25, "terms": []}
        template |= {key: part[key] for key in "AB" if key in part} | {"z": part.get("I", 0)}
        for key in part.keys() & {"Aa", "Bb", "Dd"}:
            code = {"Aa": 33, "Bb": 11}.get(key) or int(part["d"][-1])
            term = {"weights": part[key], "of": "-uxy"[code // 10 % 10], "minus": "-uxy"[code % 10]}
            template["terms"] += [
                term | function_keys(part[key[1]]) | {"times_argument": code > 99}
            ]
        flags = ["--entry", name, "--dt", 1 / 64, "--time", 0.25, "--boundary", "zeroflux"]
        got = run(folder / "temlib.m", GREYS[0], *flags, state=GREYS[1])
        np.testing.assert_allclose(got, solve(template, *GREYS[:2]), atol=1e-4, err_msg=name)
