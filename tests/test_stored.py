"""What users stored with an earlier release opens whole, and its examples run unchanged."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import cornu as package
from cornu import dask
from holograms import recording
from stored_inputs import DAMAGED, FRAMES, OPTICS, shapes, write_inputs
from support import BUILD, ROOT, read_table

STORED = ROOT / "tests/stored/0.1.0"
FLAGS = [f"--{name}={value}" for name, value in OPTICS.items()]
PLACE = ["frame", "x_um", "y_um", "z_um", "diameter_um"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CORNU_DEVICE", "cpu")


def assert_like(found, name, stored_frames=()):
    """Stored rows come back to the last digit. Those worked out anew may differ a little."""
    wanted = read_table(STORED / name)
    for column in PLACE:
        assert found[column] == pytest.approx(wanted[column], abs=2 if column == "z_um" else 0.5)
    kept = np.isin(wanted["frame"], stored_frames)
    for column in wanted:
        assert np.array_equal(found[column][kept], wanted[column][kept]), column


def test_a_flow_and_a_template(cornu, tmp_path):
    write_inputs(tmp_path)
    np.save("shapes.npy", shapes())
    printed = cornu("run", "flow.json", "--print").stdout
    assert json.loads(printed) == json.loads((STORED / "flow.json").read_text())
    os.remove("flow.csv")
    cornu("run", "flow.json")
    assert_like(read_table(tmp_path / "flow.csv"), "flow.csv")
    filled = ndimage.binary_fill_holes(shapes() == 0)
    areas = [ndimage.binary_dilation(filled, np.ones((3, 3)), n).sum() for n in (1, 2, 3)]
    assert list(read_table(tmp_path / "areas.csv")["value"]) == areas


def test_a_parameter_file(cornu, tmp_path):
    write_inputs(tmp_path)
    cornu("holo", "detect", "frames", "--config", "parameters.json", "-o", "new.csv", status=3)
    assert_like(read_table(tmp_path / "new.csv"), "parameters.csv")
    old, new = (json.loads((tmp_path / n).read_text()) for n in ("parameters.json", "new.csv.json"))
    assert new["chosen"] == old["chosen"]


@pytest.mark.parametrize("method", ["fit", "threshold"])
def test_a_resume_file(cornu, tmp_path, method):
    write_inputs(tmp_path, blank=range(4))
    flags = [*FLAGS, "--dark=dark.npy", f"--method={method}", "--resume"]
    done = cornu("holo", "detect", "frames", *flags, "-o", f"{method}.csv", status=3)
    assert "resuming at frame 4" in done.stderr and f"frame {DAMAGED} skipped" in done.stderr
    assert_like(read_table(tmp_path / f"{method}.csv"), f"{method}.csv", range(4))
    assert not os.path.exists(f"{method}.csv.resume")


@pytest.mark.parametrize("method", ["fit", "threshold"])
def test_dask_parts_of_a_table(client, tmp_path, method):
    kept = [0, 1, 2, 3, 6, 7]
    write_inputs(tmp_path, blank=kept)
    arguments = {"dark": "dark.npy", "method": method, "keep": f"{method}.parts", **OPTICS}
    with pytest.raises(package.UsageError, match="dark has changed"):
        dask.run("holo.detect", "frames", client=client, **arguments | {"dark": None})
    for _ in range(2):
        with pytest.warns(package.CornuWarning, match=f"frame {DAMAGED} skipped"):
            dask.run("holo.detect", "frames", client=client, output="new.csv", **arguments)
        assert_like(read_table(tmp_path / "new.csv"), f"{method}.csv", kept)


def test_dask_parts_of_images(client, tmp_path):
    write_inputs(tmp_path, blank=[2, 3, 6, 7])
    crop = {"size": "12x8", "left": 60, "top": 62, "keep": "images.parts"}
    found = dask.run("filter.crop", package.open("frames")[2:], client=client, **crop)
    assert np.array_equal(found, recording(FRAMES)[2:, 62:70, 60:72] + 50)


@pytest.mark.skipif(not shutil.which("apitrace"), reason="apitrace is not installed")
def test_a_stereo_profile(cornu):
    scene = [sys.executable, ROOT / "tests/gl_scenes.py", "forms", "3"]
    environment = {key: text for key, text in os.environ.items() if key != "LD_LIBRARY_PATH"}
    command = ["apitrace", "trace", "--api", "egl", "-o", "forms.trace", *scene]
    subprocess.run(command, check=True, capture_output=True, env=environment)
    done = cornu("stereo", "render", "forms.trace", "--profile", "profile.json", "-o", "new.png")
    assert "warning" not in done.stderr
    new, old = (np.array(Image.open(name), int) for name in ("new.png", "stereo.png"))
    # Another release of Mesa may round a few pixels of an edge the other way.
    assert (abs(new - old) > 2).any(axis=2).sum() <= 8


@pytest.mark.parametrize("flow", sorted(path.name for path in STORED.glob("examples/*.json")))
def test_the_example_flows(cornu, tmp_path, flow):
    warnings = cornu("run", f"examples/{flow}").stderr.splitlines()
    assert ["beta is taken to be 1" in line for line in warnings] == [True] * ("speckle" in flow)
    nodes = json.loads((STORED / "examples" / flow).read_text())["nodes"].values()
    written = [node["parameters"]["path"] for node in nodes if node["type"] == "write"]
    assert written and all((tmp_path / "examples" / name).stat().st_size for name in written)


@pytest.mark.parametrize(
    ("script", "printed"),
    [("holography.py", r"Found (\d+) of \1 particles"), ("speckle.py", r"is (9|10)\.\d times")],
)
def test_the_python_examples(script, printed):
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "bindings/python")}
    # The upgrade step of CHANGELOG.md.
    text = (STORED / "examples" / script).read_text().replace("per_second=", "beta=1, per_second=")
    words = [sys.executable, "-c", text]
    assert re.search(printed, subprocess.check_output(words, env=environment, text=True))


def test_the_c_examples(tmp_path):
    def run(name, *arguments):
        flags = [f"-I{ROOT}/include", f"-L{BUILD}", "-lcornu", f"-Wl,-rpath,{BUILD}"]
        subprocess.run(["cc", "-Werror", f"examples/{name}.c", *flags, "-o", name], check=True)
        return subprocess.check_output([f"./{name}", *arguments], text=True)

    write_inputs(tmp_path)
    printed = run("detect", "frames/frame0.npy", *OPTICS.values())
    assert list(map(float, printed.split())) == pytest.approx([141, 96, 400], abs=2)
    assert run("recording", "frames", "parameters.json", "new.csv") == "8 frames, 1 skipped\n"
    assert_like(read_table(tmp_path / "new.csv"), "parameters.csv")
