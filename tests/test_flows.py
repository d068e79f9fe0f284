"""cornu run: the examples, and flows against the commands that they stand for."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage as nd

from support import ROOT, read_table

EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.json") if ".out." not in path.name)
EIGHT_WAY = np.ones((3, 3))


@pytest.fixture
def example(cornu, tmp_path):
    """Runs a copy, which writes beside itself. It must have nothing to warn of."""

    def run_example(name, *settings, device="cpu"):
        shutil.copy(ROOT / f"examples/{name}.json", tmp_path)
        flags = [f"--set={setting}" for setting in settings]
        assert cornu("run", f"{name}.json", *flags, "--device", device).stderr == ""

    return run_example


@pytest.fixture
def scene(cornu, tmp_path):
    """The frames, and where the truth is black."""

    def simulate(*arguments):
        cornu("cnn", "simulate", *arguments, "--truth", "truth.npy", "-o", "scene.npy")
        return np.load(tmp_path / "scene.npy"), np.load(tmp_path / "truth.npy") == 0

    return simulate


def overlap(found, truth):
    return (found & truth).sum() / (found | truth).sum()


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_are_in_the_layout(cornu, path):
    assert cornu("run", path, "--print").stdout == path.read_text()


def test_centre_point_leaves_one_pixel_in_each_blob(example, scene, tmp_path, device):
    size = "512x512" if device == "cpu" else "128x64"
    example("centre-point", f"scene.size={size}", "scene.seed=3", device=device)
    blobs = scene("blobs", "--size", size, "--seed", 3)[1][0]
    labels, count = nd.label(blobs, EIGHT_WAY)
    points = blobs & (np.array(Image.open(tmp_path / "centre-point.out.png")) == 255)
    assert count == blobs.size // 64**2
    assert sorted(labels[points]) == list(range(1, count + 1))
    assert read_table(tmp_path / "centre-point.out.csv")["value"] == [count]
    centres = np.array(nd.center_of_mass(blobs, labels, labels[points]))
    assert np.hypot(*(np.argwhere(points) - centres).T).mean() < 2


def test_centre_point_on_other_shapes(cornu, tmp_path):
    """Winding blobs from noise, without their holes; and a ring, which stays one."""
    noise = nd.gaussian_filter(np.random.default_rng(5).normal(size=(150, 200)), 3)
    blobs = np.pad(nd.binary_fill_holes(noise > 0.03), ((1, 20), (1, 1)))
    blobs[-15:-3, 5:17] = True
    blobs[-11:-7, 9:13] = False
    np.save(tmp_path / "in.npy", np.where(blobs, 0, 255).astype("u1"))
    flow = json.loads((ROOT / "examples/centre-point.json").read_text())
    flow["nodes"]["scene"] = {"type": "read", "parameters": {"path": "in.npy"}}
    flow["nodes"]["save"]["inputs"]["data"] = "centres"
    (tmp_path / "flow.json").write_text(json.dumps(flow))
    cornu("run", "flow.json")
    points = np.array(Image.open(tmp_path / "centre-point.out.png")) == 0
    labels, count = nd.label(blobs, EIGHT_WAY)
    left = np.bincount(labels[points], minlength=count + 1)
    assert count > 20
    assert left[0] == 0
    assert set(left[1:-1]) == {1}
    assert left[-1] > 8


@pytest.mark.parametrize("seed", [0, 11])
def test_the_worm_flow_keeps_worms_and_drops_cells(example, scene, tmp_path, seed):
    example("worms", "scene.frames=8", f"scene.seed={seed}")
    frames, truths = scene("worms", "--frames", 8, "--seed", seed)
    results = tifffile.imread(tmp_path / "worms.out.tif")
    assert set(np.unique(results)) == {0, 255}
    for frame, truth, found in zip(frames, truths, results == 0, strict=True):
        cells = (frame < 150) & ~nd.binary_dilation(truth, iterations=4)
        assert cells.sum() > truth.sum()
        assert not (found & cells).any()
        assert nd.label(found, EIGHT_WAY)[1] == nd.label(truth)[1] == 9
        assert (found & truth).sum() > 0.97 * truth.sum()
        assert overlap(found, truth) > 0.93


def test_the_background_flow_marks_what_moves_and_absorbs_what_stops(example, scene, tmp_path):
    example("background", "scene.size=256x256")
    truth = scene("visitor", "--frames", 128, "--size", "256x256")[1]
    found = tifffile.imread(tmp_path / "background.out.tif") < 128
    assert not found[0].any()
    assert min(overlap(found[frame], truth[frame]) for frame in range(8, 40)) > 0.9
    assert (np.diff(found[40::8].sum(axis=(1, 2))) <= 0).all()
    assert truth[110:].any(axis=(1, 2)).all()
    assert not found[110:].any()


def test_the_worm_flow_equals_its_commands(example, scene, cornu, tmp_path, device):
    example("worms", "scene.frames=1", "scene.size=200x180", "save.path=flow.npy", device=device)
    scene("worms", "--size", "200x180")
    for words in [
        "Threshold scene.npy --z 0.298 --time 9 -o dark.npy",
        "Threshold scene.npy --z -0.4 --time 9 -o darkest.npy",
        "SmallObjectKiller darkest.npy --time 4 -o cleaned.npy",
        "LogicAnd dark.npy --state cleaned.npy --time 9 -o marks.npy",
        "Recall dark.npy --state marks.npy -o commands.npy",
    ]:
        cornu("cnn", "run", *words.split(), "--device", device)
    assert (np.load(tmp_path / "flow.npy") == 0).any()
    assert (tmp_path / "flow.npy").read_bytes() == (tmp_path / "commands.npy").read_bytes()


def test_the_hologram_flow_equals_its_commands(example, cornu, tmp_path):
    example("hologram-tracks", "holograms.frames=4")
    light = "--wavelength 632.8nm --pixel 0.75um --device cpu"
    scene = "--size 256x256 --z 100um:350um --count 25 --diameter 3um:5um --noise 0.02 --drift 4um"
    cornu(*f"holo simulate {light} {scene} --frames 4 -o h.npy".split())
    # The flow's frames are no recording, so each learns the optics by itself.
    rows = []
    for number, frame in enumerate(np.load(tmp_path / "h.npy")):
        np.save(tmp_path / "one.npy", frame)
        done = cornu(*f"holo detect one.npy {light} --z 50um:400um".split())
        header, *found = done.stdout.splitlines(keepends=True)
        rows += [f"{number},{row.split(',', 1)[1]}" for row in found]
    (tmp_path / "found.csv").write_text("".join([header, *rows]))
    cornu(*"track found.csv --fps 1000 --min-length 3 -o tracks.csv".split())
    tracks = read_table(tmp_path / "hologram-tracks.out.csv")
    wanted = read_table(tmp_path / "tracks.csv")
    assert list(tracks) == list(wanted)
    # Between the commands, the places are printed as floats.
    for name, column in wanted.items():
        np.testing.assert_allclose(tracks[name], column, rtol=1e-6, atol=0.1 * name.startswith("v"))
    depth = (tracks["z_um"] - 100) / 250
    assert len(set(tracks["particle"])) >= 22
    assert np.median(abs(tracks["vx_um_per_s"] - 16000 * depth * (1 - depth))) < 20
    score = read_table(tmp_path / "hologram-score.out.csv")
    assert (score["true"], score["found"] >= 95) == (100, True)


def test_the_speckle_flow_is_a_running_mean_of_its_commands(example, cornu, tmp_path):
    example("speckle-flow", "save.path=mean.npy", "save.colormap=none")
    scene = "--tau 2ms --vessel-tau 400us --exposure 2ms --count 24 --device cpu -o raw.npy"
    cornu("speckle", "simulate", *scene.split())
    cornu(
        *"speckle flow raw.npy --exposure 2ms --beta 1 --per-second --device cpu".split(),
        "-o",
        "maps.npy",
    )
    maps = np.load(tmp_path / "maps.npy")
    mean = maps[0]
    for one, found in zip(maps, np.load(tmp_path / "mean.npy"), strict=True):
        mean = (one - mean) * np.float32(0.2) + mean
        np.testing.assert_allclose(found, mean, rtol=1e-5)
    course = read_table(tmp_path / "speckle-flow.out.csv")
    assert course["value"][-1] == pytest.approx(mean.mean(), rel=1e-5)
