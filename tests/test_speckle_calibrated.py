"""Calibrated flow against a simulator that shares nothing with Cornu and uses no contrast model."""

import functools
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

from support import SHARED, read_table, run_cornu

SIDE = 96
CAMERAS = {"bright": {"level": 300}, "dim": {"level": 25, "gain": 1, "read": 2, "offset": 100.3}}
# T/tau, and the frames that hold its chance errors to about 1%.
FRAMES = {0: 200, 0.3: 100, 1: 60, 10: 12, 100: 5}


@pytest.fixture(scope="module")
def sim():
    path = SHARED / "prototypes/speckle_sim.py"
    if not path.exists():
        pytest.skip(f"{path} is absent")
    names = runpy.run_path(str(path))
    light = functools.cache(lambda x, size, rho=1: names["frames"](x, size, FRAMES[x], SIDE, rho))
    return SimpleNamespace(light=light, camera=names["camera"])


@pytest.fixture(scope="module")
def calibration(sim, tmp_path_factory):
    """The target is moved after every second frame."""

    @functools.cache
    def make(size, camera):
        folder = tmp_path_factory.mktemp("calibration")
        np.save(
            folder / "still.npy", sim.camera(sim.light(0, size).repeat(2, 0), **CAMERAS[camera])
        )
        np.save(folder / "dark.npy", sim.camera(np.zeros((32, SIDE, SIDE)), **CAMERAS[camera]))
        words = "speckle calibrate still.npy --dark dark.npy --device cpu -o setup.json"
        run_cornu(*words.split(), cwd=folder)
        return folder / "setup.json"

    return make


@pytest.fixture
def flow(cornu, tmp_path):
    def measure(frames, setup, flags=""):
        np.save(tmp_path / "in.npy", frames)
        words = f"speckle regions in.npy --average all --device cpu {flags}".split()
        return read_table(cornu(*words, "--calibration", setup).stdout)["flow"][0]

    return measure


def record(sim, x, size, camera, count):
    """Long exposures are slow to simulate, so their frames are used again, moved."""
    light, random = sim.light(x, size), np.random.default_rng(1)
    moved = [
        np.roll(light[i % len(light)], random.integers(SIDE, size=2), (0, 1)) for i in range(count)
    ]
    return sim.camera(np.array(moved), seed=int(10 * x), **CAMERAS[camera])


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("size", [1, 3])
def test_flow_is_true_in_every_mode(cornu, sim, calibration, flow, tmp_path, size, camera):
    setup = calibration(size, camera)
    recordings = {x: record(sim, x, size, camera, 100) for x in FRAMES if x}
    for x, frames in recordings.items():
        if size > 1 and x < 1:
            continue  # It takes thousands of these frames to bring chance under 1%.
        for mode in ("", "--window 1 --temporal 10"):
            assert flow(frames, setup, mode) == pytest.approx(x, rel=0.03), mode
    np.save(tmp_path / "in.npy", np.stack([*recordings.values()], 1)[:40].reshape(-1, SIDE, SIDE))
    words = "speckle mesi in.npy --exposures 0.3ms,1ms,10ms,100ms --device cpu -o out.npy"
    cornu(*words.split(), "--calibration", setup)
    assert np.median(np.load(tmp_path / "out.npy")) == pytest.approx(1000, rel=0.03)


@pytest.mark.parametrize("x", [1, 10, 100])
@pytest.mark.parametrize("size", [1, 3])
def test_glints_and_clipping_hardly_move_a_region(sim, calibration, flow, size, x):
    setup, light = calibration(size, "bright"), sim.light(x, size)
    rows, columns = np.indices((SIDE, SIDE))
    glint = 30 * np.exp(-((rows - 40) ** 2 + (columns - 50) ** 2) / 18)
    spoilt = [sim.camera(light + glint, 300)]
    spoilt += [sim.camera(light, top / np.quantile(light, 0.98), top=top) for top in (4095, 3500)]
    wanted = flow(sim.camera(light, 300), setup)
    assert [flow(frames, setup) for frames in spoilt] == pytest.approx([wanted] * 3, rel=0.05)
    assert x < 10 or flow(spoilt[0], setup, "--no-repair") < 0.5 * wanted


@pytest.mark.parametrize("width", [1.5, 3])
def test_an_unclipped_glint_is_left_out(sim, calibration, flow, width):
    setup, light = calibration(1, "bright"), sim.light(10, 1)
    rows, columns = np.indices((SIDE, SIDE)) - SIDE // 2
    glint = 13 * light.std() * np.exp(-(rows**2 + columns**2) / (2 * width**2))
    box = "--rectangles 28,28,40,40"
    clean = sim.camera(light, 300)
    wanted = flow(clean, setup, f"{box} --no-repair")
    assert flow(clean, setup, box) == wanted
    assert flow(sim.camera(light + glint, 300), setup, box) == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize("mode", ["", "--window 1 --temporal 10"])
@pytest.mark.parametrize("x", [0.3, 1])
def test_saved_maps_give_the_flow_of_frames(cornu, sim, calibration, flow, tmp_path, x, mode):
    setup = calibration(3, "bright")
    wanted = flow(sim.camera(sim.light(x, 3), 300), setup, mode)
    common = ["--device", "cpu", "--calibration", setup]
    cornu("speckle", "contrast", "in.npy", *mode.split(), *common, "-o", "k.npy")
    table = read_table(cornu("speckle", "regions", "k.npy", "--average", "all", *common).stdout)
    assert table["flow"][0] == pytest.approx(wanted, rel=0.03)


def test_a_baseline_file_gives_one_at_rest(cornu, sim, calibration, tmp_path):
    np.save(tmp_path / "in.npy", sim.camera(sim.light(10, 3), 300))

    def run(flags, **options):
        words = f"speckle flow in.npy --device cpu {flags} --calibration".split()
        return cornu(*words, calibration(3, "bright"), **options)

    run("--average all -o pooled.tif")
    assert "--averaged flow" in run("--baseline pooled.tif -o out.npy", status=1).stderr
    run("--averaged flow --frames 0:1 -o one.tif")
    assert "average all" in run("--averaged flow --baseline one.tif -o out.npy", status=1).stderr
    run("--averaged flow --average all -o rest.tif")
    run("--averaged flow --baseline rest.tif -o out.npy")
    assert np.nanmean(np.load(tmp_path / "out.npy")) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("x", [1, 10])
def test_static_light_is_corrected(sim, calibration, flow, x):
    setup, frames = calibration(1, "bright"), sim.camera(sim.light(x, 1, 0.8), 300)
    assert flow(frames, setup) < 0.85 * x
    for share in ("0.2", "auto"):
        assert flow(frames, setup, f"--static-share {share}") == pytest.approx(x, rel=0.1)


def test_uneven_light_leaves_the_findings_alone(cornu, sim, tmp_path):
    rows, columns = np.indices((SIDE, SIDE))
    found = []
    for beam in 1, np.exp(-((rows - 44) ** 2 + (columns - 50) ** 2) / 2000):
        np.save(tmp_path / "in.npy", sim.camera(sim.light(0, 3)[:60] * beam, 300))
        table = read_table(cornu("speckle", "check", "in.npy").stdout)
        found.append(table["value"][np.isin(table["measure"], ["speckle_width_px", "beta"])])
    assert found[1] == pytest.approx(found[0], rel=0.03)
