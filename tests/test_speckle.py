"""Speckle contrast and flow, against NumPy and published figures."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image

import speckles

MODEL_TABLE = {
    "simple": [400, 100, 11.111111, 4, 1.5625],
    "bandyopadhyay": [399.499373, 99.497475, 10.586325, 3.414978, 0.758386],
    "fercher-briers": [200, 50, 5.555473, 1.960345, 0.485224],
    "gaussian": [500.926395, 124.931193, 13.514636, 4.576214, 1.402184],
}


@pytest.fixture
def maps(cornu, tmp_path):
    """Runs a command on an array or a file, and gives its maps."""

    def run(command, frames, flags="", device="cpu"):
        if isinstance(frames, np.ndarray):
            np.save(tmp_path / "in.npy", frames)
            frames = "in.npy"
        cornu("speckle", command, frames, *flags.split(), "--device", device, "-o", "out.npy")
        return np.load(tmp_path / "out.npy")

    return run


@pytest.fixture
def frames():
    return np.random.default_rng(1).gamma(20, 40, (9, 23, 36)).astype("u2")


def test_the_cortex_gives_its_figures(maps, shared, device):
    folder = shared / "data/speckle/cortex"
    figures = {(5, "n"): 0.086808430, (5, "n-1"): 0.088598483, (7, "n-1"): 0.090867597}
    for (window, divisor), mean in {**figures, (7, "n"): 0.089935597}.items():
        flags = f"--window {window} --divisor {divisor}"
        contrast = maps("contrast", folder / "spatial.tif", flags, device)[0]
        full = slice(window // 2, -(window // 2))
        assert contrast[full, full].mean(dtype="f8") == pytest.approx(mean, rel=1e-6)
    saved = np.load(folder / "ref_pylsci_spatial7_rows384-639_cols512-767.npy")
    np.testing.assert_allclose(contrast[387:637, 515:765], saved[3:-3, 3:-3], rtol=1e-6)


def test_the_phantom_gives_its_figures(maps, shared, device):
    folder = shared / "data/speckle/phantom"
    path = folder / "bifurcation_30frames.tif"
    mask = np.array(Image.open(folder / "vessel_mask.png").convert("L")) > 0
    spatial = maps("contrast", path, "--window 5 --average all", device)[0, 2:-2, 2:-2]
    (temporal,) = maps("contrast", path, "--window 1 --temporal 30", device)
    parts = spatial[mask[2:-2, 2:-2]], spatial[~mask[2:-2, 2:-2]], temporal[mask], temporal[~mask]
    means = [part.mean(dtype="f8") for part in parts]
    assert means == pytest.approx([0.164004, 0.243644, 0.072063, 0.055993], abs=1e-6)


@pytest.mark.parametrize("model", MODEL_TABLE)
def test_the_models_give_their_table(maps, model, device):
    """Two samples 100 (1 + K) and 100 (1 - K) have the contrast K by the divisor n."""
    percent = np.array([[5, 10, 30, 50, 80]])
    pair = np.array([100 + percent, 100 - percent], "u1")
    flow = maps("flow", pair, f"--window 1 --temporal 2 --divisor n --model {model}", device)
    np.testing.assert_allclose(flow[0, 0], MODEL_TABLE[model], rtol=1e-5)


def test_the_papers_three_comparisons(maps, shared, device):
    """The manual quotes what this prints with pytest -s."""
    cortex = tifffile.imread(shared / "data/speckle/cortex/spatial.tif")[None, 384:640, 512:768]
    newton = maps("flow", cortex, "--window 5", device)[0]
    precision = np.abs(newton / speckles.flow(speckles.contrast(cortex, 5)) - 1)
    simple = np.abs(maps("flow", cortex, "--window 5 --model simple", device)[0] / newton - 1)

    twelve = np.random.default_rng(0).gamma(125, 12, (1, 256, 256)).astype("u2")
    eight = (twelve / twelve.max() * 255).astype("u1")
    fine, coarse = (maps("flow", frame, "--window 5", device) for frame in (twelve, eight))
    depth = np.abs(coarse / fine - 1)
    for name, error in {"precision": precision, "bits": depth, "simple": simple}.items():
        print(f"{name} on {device}: mean {error.mean():.2g}, at most {error.max():.2g}")
    assert precision.max() < 1e-6
    assert 0.003 < depth.mean() < 0.03
    assert 0.002 < simple.mean() < 0.01


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
def test_a_run_is_one_cuboid(maps, frames, dtype):
    got = maps("contrast", frames.astype(dtype), "--window 3 --temporal 4")
    wanted = [speckles.contrast(frames[first : first + 4], 3) for first in range(6)]
    np.testing.assert_allclose(got, wanted, rtol=2e-6)


def test_an_index_takes_means_of_contrast_unless_told_otherwise(maps, frames, device, tmp_path):
    groups = np.array([speckles.contrast(frame[None], 7) for frame in frames[:8]]).reshape(2, 4, -1)
    got = maps("flow", frames, "--average 4", device).reshape(2, -1)
    np.testing.assert_allclose(got, speckles.flow(groups.mean(1)), rtol=2e-6)
    recorded = json.loads((tmp_path / "out.npy.json").read_text())["parameters"]
    assert (recorded["divisor"], recorded["averaged"]) == ("n-1", "contrast")
    assert recorded["beta"] == "uncalibrated"
    flags = "--average 4 --averaged flow --beta 0.64 --per-second --exposure 5ms"
    wanted = speckles.flow(groups / 0.8).mean(1) / 0.005
    np.testing.assert_allclose(maps("flow", frames, flags, device).reshape(2, -1), wanted, 2e-6)


@pytest.mark.parametrize(("dtype", "window", "run"), [("u2", 7, 1), ("u2", 1, 4), ("f4", 3, 4)])
def test_with_beta_means_are_of_moments(maps, frames, device, dtype, window, run):
    flags = f"--window {window} --temporal {run} --average all --beta 0.8 --gain 2 --dark 50"
    got = maps("flow", frames.astype(dtype), flags, device)[0]
    runs = [speckles.samples(frames[i : i + run] - 50.0, window) for i in range(10 - run)]
    axes = (0, 3, 4)
    means, variances = (np.array([f(r, axes) for r in runs]) for f in (np.nanmean, np.nanvar))
    count = np.isfinite(runs[0]).sum(axes)
    variance = variances.mean(0) * count / (count - 1)
    square = (means**2).mean(0) - variance / count
    contrast = np.sqrt((variance - 2 * means.mean(0)).clip(1e-9) / square / 0.8)
    clear = contrast > 0.05
    np.testing.assert_allclose(got[clear], speckles.flow(contrast)[clear], rtol=2e-5)


def test_a_dark_frame_is_subtracted(maps, frames, device, tmp_path):
    dark = np.random.default_rng(2).uniform(90, 110, (1, *frames.shape[1:])).astype("f4")
    np.save(tmp_path / "dark.npy", dark)
    got = maps("contrast", frames[:1], "--dark dark.npy", device)[0]
    np.testing.assert_allclose(got, speckles.contrast(frames[:1] - dark, 7), rtol=2e-6)


def test_saturated_regions_are_masked_under_a_dark_frame(maps, frames, device, tmp_path):
    frame = frames[:1].copy()
    frame[0, :7, :7] = 65535
    np.save(tmp_path / "dark.npy", np.random.default_rng(2).uniform(90, 110, frame.shape))
    got = maps("flow", frame, "--dark dark.npy", device)[0]
    assert np.isnan(got[:10, :10]).all()
    assert np.isfinite(got[16:]).all() and np.isfinite(got[:, 16:]).all()


def test_black_flat_saturated_and_dim_regions_have_their_values(maps, frames, device):
    frame = frames[:1].copy()
    frame[0, :7, :7], frame[0, :7, 7:14], frame[0, :7, 14:21] = 0, 500, 65535
    frame[0, 12:19, :7] //= 20
    frame[0, 15, 30] = 65535
    black, flat, saturated, dim, hot = (0, 3, 3), (0, 3, 10), (0, 3, 17), (0, 15, 3), (0, 15, 30)
    contrast, flow = maps("contrast", frame, "", device), maps("flow", frame, "--no-repair", device)
    assert np.isnan(contrast[black]) and contrast[flat] == contrast[saturated] == 0
    assert np.isnan([flow[black], flow[flat], flow[saturated]]).all()
    assert contrast[hot] > 1 and flow[hot] == 0 and flow[dim] > 0
    masked = maps("contrast", frame, "--min-intensity 100", device)
    assert np.isnan([masked[black], masked[dim]]).all() and masked[flat] == 0
    repaired = maps("contrast", frame, "--saturation 65535", device)
    assert np.isnan([repaired[saturated], repaired[hot], repaired[0, 12, 27]]).all()
    assert repaired[0, 19, 26] == pytest.approx(contrast[0, 19, 26])


def test_maps_relate_to_a_baseline(maps, frames, device, tmp_path):
    flow = maps("flow", frames, "", device)
    wanted = flow[4:] / flow[1:4].mean(0)
    for flags in ("--baseline-frames 1:4", "--fps 10 --baseline-period 100ms:0.4s"):
        np.testing.assert_allclose(maps("flow", frames, flags, device), wanted, rtol=1e-6)
    np.save(tmp_path / "base.npy", flow[:1])
    got = maps("flow", frames, "--baseline base.npy", device)
    np.testing.assert_allclose(got, flow / flow[0], rtol=1e-6)


def test_threads_do_not_change_a_bit(maps):
    frames = np.random.default_rng(3).integers(0, 65536, (2, 150, 70), "u2")
    assert (maps("flow", frames, "--threads 1") == maps("flow", frames, "--threads 5")).all()


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--window 6", 2, "6 is even"),
        ("--window 25", 2, "larger than the frame, which is 36x23"),
        ("--window 1", 2, "one pixel of one frame"),
        ("--temporal 10", 1, "too few frames; a map takes 10, and the input has 9"),
        ("--temporal 5 --average 6", 1, "too few frames; a map takes 10"),
        ("--average some", 2, "neither all nor a number"),
        ("--per-second --beta 1", 2, "exposure: per-second needs it"),
        ("--per-second --exposure 5ms", 2, "only an index"),
        ("--static-share 0.2", 2, "needs a calibration, or beta"),
        ("--beta 1 --static-share 20%", 2, "neither auto nor a share"),
        ("--beta 1 --static-share auto --temporal 3", 2, "does not see static speckle"),
        ("--register", 2, "the frame is 36x23"),
        ("--shifts s.csv", 2, "only where register"),
        ("--from-contrast", 1, "whole numbers, not K"),
        ("--calibration {}", 1, "not a file that `cornu speckle calibrate` wrote"),
        ("--baseline-period 0s:1s", 2, "has no times"),
        ("--baseline-frames 5", 2, "not a period"),
        ("--baseline-frames 0:9", 1, "no map comes after the period"),
        ("--average 3 --baseline-frames 1:4", 1, "no map lies within"),
        ("--dark small.npy", 1, "dark: it is 5x4, but the frames are 36x23"),
    ],
)
def test_mistakes_are_named(cornu, tmp_path, frames, flags, status, message):
    np.save(tmp_path / "in.npy", frames)
    np.save(tmp_path / "small.npy", frames[:1, :4, :5])
    done = cornu("speckle", "flow", "in.npy", *flags.split(), "-o", "out.npy", status=status)
    assert message in done.stderr
    assert not (tmp_path / "out.npy").exists()
