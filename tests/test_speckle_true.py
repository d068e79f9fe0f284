"""What keeps speckle flow true: screening, registration, calibration files and their guards."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import cornu as package
import speckles
from support import read_table

ROWS, COLUMNS = np.indices((96, 112))


@pytest.fixture
def speckle(cornu, tmp_path):
    def run(line, frames=None, **options):
        if frames is not None:
            np.save(tmp_path / "in.npy", frames)
        return cornu("speckle", *line.split(), **options)

    return run


def light(shapes, seed=0):
    """Independent pixels of mean 1, whose K squared is 1 / shape."""
    return np.random.default_rng(seed).gamma(shapes, 1 / shapes)


def even(count, shape=10.0):
    return light(np.full((count, *ROWS.shape), shape))


def counts(values, top=4095):
    return np.clip(np.rint(values), 0, top).astype("u2")


def test_a_calibration_finds_the_camera_and_removes_it(speckle, tmp_path, device):
    random = np.random.default_rng(1)
    black = 100.4 + random.normal(0, 1.5, ROWS.shape)

    def camera(signal):
        return counts(
            0.5 * random.poisson(signal / 0.5) + black + random.normal(0, 2, signal.shape)
        )

    np.save(tmp_path / "dark.npy", camera(np.zeros((9, *ROWS.shape))))
    words = f"calibrate in.npy --dark dark.npy --device {device} -o setup.json"
    assert not speckle(words, camera(200 * even(1, 2.0).repeat(12, 0))).stderr
    setup = json.loads((tmp_path / "setup.json").read_text())
    wanted = {"beta": 0.5, "gain": 0.5, "dark_variance": 4 + 1 / 12, "dark_pattern_variance": 2.25}
    assert {name: setup[name] for name in wanted} == pytest.approx(wanted, rel=0.05)
    assert setup["dark_level"] == pytest.approx(100.4, abs=0.05)
    np.save(tmp_path / "in.npy", camera(25 * even(30, 60.0)))
    for flags in ("", "--dark dark.npy", "--window 1 --temporal 10"):
        done = speckle(
            f"regions in.npy --calibration setup.json --average all {flags} --device {device}"
        )
        table = read_table(done.stdout)
        assert table["contrast"][0] ** 2 == pytest.approx(1 / 60, rel=0.03), flags
        assert table["flow_unit"][0] == "T/tau"

    for change, message in [({"format_version": 2}, "later release"), ({"beta": 0}, "beta must")]:
        (tmp_path / "bad.json").write_text(json.dumps({**setup, **change}))
        done = speckle("regions in.npy --calibration bad.json", status=1)
        assert "bad.json" in done.stderr and message in done.stderr
    assert (
        "not both" in speckle("regions in.npy --calibration setup.json --beta 1", status=2).stderr
    )


@pytest.mark.parametrize("flags", ["", "--beta 1", "--beta 1 --window 3 --temporal 3"])
@pytest.mark.parametrize(("dtype", "top"), [("u1", 255), ("u2", 65520), ("f4", 4095)])
def test_later_frames_are_repaired_too(speckle, device, flags, dtype, top):
    clean = even(9)
    frames = clean * top / np.array([4, 4, 4, 4, 4, 4, 1.75, 1.75, 1.75])[:, None, None]
    frames[3:6, 40:50, 50:60] = top
    words = f"regions in.npy --fps 1 --device {device} {flags}"
    wanted = read_table(speckle(words, (clean * 1e3).astype("f4")).stdout)["flow"]
    done = speckle(words, counts(frames, top).astype(dtype))
    assert f"frame 3 is clipped at {top}" in done.stderr
    whole = [0, 3, 6] if "temporal" in flags else slice(None)
    np.testing.assert_allclose(read_table(done.stdout)["flow"][whole], wanted[whole], rtol=0.03)


def test_a_batch_is_screened_as_single_frames_are(speckle, tmp_path, device):
    frames = counts(400 * even(4))
    frames[1, 20, 30] = 3900
    frames[2] = 0
    speckle(f"flow in.npy --device {device} -o out.npy", frames, status=3)
    with pytest.warns(package.CornuWarning, match="frame 2 skipped"):
        batch = package.Operation("speckle.flow", device=device)(frames)
    assert np.array_equal(batch, np.load(tmp_path / "out.npy"), equal_nan=True)
    assert list(np.isnan(batch).sum((1, 2))) == [0, 49, 0]


@pytest.mark.parametrize("order", [1, -1])
def test_overexposed_frames_are_skipped_and_named(speckle, order):
    levels = np.repeat([800, 4500], 3)[::order, None, None]
    done = speckle("regions in.npy --fps 1", counts(levels * even(6, 5.0)), status=3)
    table = read_table(done.stdout)
    assert list(table["frame"]) == list(np.flatnonzero(levels == 800))
    assert done.stderr.count("it is overexposed") == 3
    assert set(table["flow_unit"]) == {"uncalibrated index"}


def vessels(shifts, rows=ROWS, columns=COLUMNS):
    """A cross of two vessels, in which flow is ten times that of the tissue."""
    inside = [(abs(columns - x - 40) < 8) | (abs(rows - y - 70) < 5) for x, y in shifts]
    return counts(800 * light(np.where(inside, 100.0, 10.0)))


def test_a_drifting_vessel_is_named_and_registered(speckle, tmp_path, device):
    shifts = np.linspace([0, 0], [10, -4], 24)
    words = (
        f"regions in.npy --rectangles 36,14,9,40;75,14,25,30 --fps 1 --average 8 --device {device}"
    )
    done = speckle(f"{words} --beta 1", vessels(shifts))
    assert "region 1 by" in done.stderr and "region 2" not in done.stderr
    assert read_table(done.stdout)["flow"][-2] < 30
    for flags in ("--beta 1", ""):
        steady = speckle(f"{words} {flags}", vessels(0 * shifts))
        done = speckle(f"{words} {flags} --register --shifts shifts.csv", vessels(shifts))
        assert not done.stderr + steady.stderr
        flows = [read_table(run.stdout)["flow"][::2].mean() for run in (done, steady)]
        assert flows[0] == pytest.approx(flows[1], rel=0.05)
        table = read_table(tmp_path / "shifts.csv")
        found = np.transpose([table["shift_x_px"], table["shift_y_px"]])
        assert np.sqrt(np.mean((found - shifts) ** 2)) < 0.5


def test_a_jump_is_followed_and_maps_are_moved_back(speckle, tmp_path, device):
    shifts = [(0, 0), (0, 0), (33, -27), (-14, 21)]
    frames = vessels(shifts, *np.indices((160, 700)))
    speckle(f"flow in.npy --register --shifts s.csv --device {device} -o out.npy", frames)
    table, maps = read_table(tmp_path / "s.csv"), np.load(tmp_path / "out.npy")
    np.testing.assert_allclose(
        np.transpose([table["shift_x_px"], table["shift_y_px"]]), shifts, atol=1
    )
    assert np.median(maps[:, 100:130, 37:44], (1, 2)) == pytest.approx([100] * 4, rel=0.25)
    assert np.isnan(maps[2, :26]).all() and np.isnan(maps[2, :, -32:]).all()


def test_a_plain_subject_is_not_moved(speckle, tmp_path):
    done = speckle("flow in.npy --register --shifts s.csv -o out.npy", counts(800 * even(20)))
    table = read_table(tmp_path / "s.csv")
    assert not table["shift_x_px"].any() and not table["shift_y_px"].any()
    assert "too little of the first maps' pattern" in done.stderr


def test_a_static_share_is_measured_and_corrected(speckle, tmp_path, device):
    speckle("simulate --tau 500us --rho 0.8 --size 64x64 --count 16 --level 0.05 -o in.tif")
    words = f"in.tif --beta 1 --average all --window 15 --device {device} --static-share"
    table = read_table(speckle(f"regions {words} auto").stdout)
    assert (table["flow"][0], table["static_share"][0]) == pytest.approx((10, 0.2), rel=0.06)
    for share in ("auto", "0.2"):
        speckle(f"flow {words} {share} -o out.npy")
        assert np.median(np.load(tmp_path / "out.npy")) == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_the_static_model_is_inverted(speckle, tmp_path, share):
    x, rho, blur = np.geomspace(0.05, 300, 40), 1 - share, speckles.MODELS["bandyopadhyay"]
    square = rho**2 * blur(x) + 2 * rho * share * blur(x / 2) + share**2
    maps = np.sqrt(square / (1 + square / 49)) * np.ones((1, 7, 1))
    speckle(f"flow in.npy --from-contrast --beta 1 --static-share {share} -o out.npy", maps)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy")[0, 3, 3:-3], x[3:-3], rtol=2e-3)


def test_saved_contrast_maps_give_flow(speckle, tmp_path):
    speckle("contrast in.npy --window 5 --divisor n -o k.tif", counts(800 * even(6)))
    speckle("flow in.npy --window 5 --divisor n --average 3 -o wanted.npy")
    speckle("flow k.tif --average 3 -o found.npy")
    np.testing.assert_allclose(*(np.load(tmp_path / f"{n}.npy") for n in ("found", "wanted")), 1e-5)
    table = read_table(speckle("regions k.tif --beta 1 --averaged moments --average all").stdout)
    assert table["contrast"][0] ** 2 == pytest.approx(0.1, rel=0.02)
    assert "needs the raw frames" in speckle("contrast k.tif -o out.npy", status=1).stderr


@pytest.mark.parametrize(("command", "name"), [("flow", "rest.tif"), ("regions", "rest.csv")])
def test_a_baseline_of_other_settings_is_refused(speckle, command, name):
    speckle(f"{command} in.npy --average all -o {name}", counts(800 * even(3)))
    words = f"{command} in.npy --baseline {name} --average all --fps 1 -o new-{name}"
    assert not speckle(words).stderr
    refusals = {
        "--window 5": "window 7, and this run has 5",
        "--beta 0.5": "beta uncalibrated",
        "--model simple": "model bandyopadhyay",
        "--dark 10": "without a dark frame",
    }
    for flags, message in refusals.items():
        assert message in speckle(f"{words} {flags}", status=1).stderr


def test_a_baseline_of_other_regions_is_refused(speckle, tmp_path):
    for name, side in ("small", 20), ("large", 30):
        np.save(tmp_path / f"{name}.npy", (np.maximum(ROWS, COLUMNS) < side).astype("u1"))
    words = "regions in.npy --fps 1"
    speckle(f"{words} --rectangles 0,0,20,20;30,30,9,9 -o a.csv", counts(800 * even(2)))
    assert not speckle(f"{words} --baseline a.csv --rectangles 0,0,20,20").stderr
    for flags in ("", "--rectangles 1,0,20,20", "--labels small.npy"):
        assert "same regions" in speckle(f"{words} --baseline a.csv {flags}", status=1).stderr
    speckle(f"{words} --labels large.npy -o b.csv")
    assert "900 pixels" in speckle(f"{words} --baseline b.csv --labels small.npy", status=1).stderr


def test_a_calibration_needs_a_still_target_which_may_be_moved(speckle, tmp_path):
    words = "calibrate in.npy --dark 0 -o setup.json"
    dark = np.random.default_rng(0).normal(100, 2, (1, *ROWS.shape))
    for frames, message in [
        (400 * even(4, 2.0), "not steady"),
        (400 * even(1, 15.0), "two frames or more"),
        (dark.repeat(4, 0), "no speckle"),
    ]:
        assert message in speckle(words, counts(frames), status=1).stderr
        assert not (tmp_path / "setup.json").exists()
    done = speckle(words, counts(400 * even(4, 2.0).repeat(2, 0)))
    assert not done.stderr and "steady" not in done.stdout


@pytest.mark.parametrize("flags", ["", "--window 1 --temporal 6"])
def test_the_edge_of_a_dark_area_is_left_out(speckle, device, flags):
    frames = 400 * even(12)
    frames[7:, COLUMNS + ROWS / 3 > 60] = 0
    frames += np.random.default_rng(1).normal(100, 2, frames.shape)
    words = f"regions in.npy --beta 1 --dark 100 --min-intensity 6 --device {device} {flags}"
    table = read_table(speckle(words, counts(frames)).stdout)
    np.testing.assert_allclose(table["contrast"] ** 2, 0.1, rtol=0.06)


@pytest.mark.parametrize("flags", ["", "--beta 1"])
def test_changing_light_is_no_temporal_contrast(speckle, device, flags):
    words = f"regions in.npy --window 3 --temporal 4 --fps 1 --device {device} {flags}"
    frames = 200 * even(10, 20.0)
    wanted = read_table(speckle(words, counts(frames)).stdout)["flow"]
    levels = np.array([1, 1.3, 0.9, 1.2, 1, 1, 2.2, 2.2, 2.2, 2.2])
    done = speckle(words, counts(frames * levels[:, None, None]))
    wanted[3:6] = np.nan
    np.testing.assert_allclose(read_table(done.stdout)["flow"], wanted, rtol=0.03)
    assert "the light changes" in done.stderr


def test_an_earlier_parameter_file_keeps_its_beta_of_one(speckle, tmp_path):
    speckle("flow in.npy --beta 1 --per-second --exposure 5ms -o new.npy", counts(800 * even(1)))
    record = json.loads((tmp_path / "new.npy.json").read_text())
    del record["chosen"]["beta"]
    (tmp_path / "old.json").write_text(json.dumps(record))
    assert "taken to be 1" in speckle("flow in.npy --config old.json -o old.npy").stderr
    assert (tmp_path / "old.npy").read_bytes() == (tmp_path / "new.npy").read_bytes()


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
def test_lossy_frames_are_refused(cornu, speckle, tmp_path):
    frames = counts(60 * even(2), 255).astype("u1")
    Image.fromarray(frames[0]).save(tmp_path / "a.jpg")
    codecs = {"a.mp4": "libx264", "a.avi": "mjpeg", "b.mkv": "ffv1", "b.mp4": "libx264 -qp 0"}
    for name, codec in codecs.items():
        words = f"ffmpeg -v error -f rawvideo -pix_fmt gray -s 112x96 -i - -c:v {codec} {name}"
        subprocess.run(words.split(), input=frames.tobytes(), cwd=tmp_path, check=True)
    cornu("convert", "a.mp4", "-o", "a.tif")
    for name in ["a.jpg", "a.tif", *codecs]:
        done = speckle(f"regions {name}", status=2 * name.startswith("a"))
        assert ("lossy compression" in done.stderr) == name.startswith("a")
    speckle("regions a.mp4 --allow-lossy")


def test_a_course_is_summed_up(speckle, tmp_path):
    """Two seconds of rest, and a response that peaks 3 s later. The left half beats at 4 Hz."""
    time = np.arange(400) / 40
    response = 20 * (1 + 0.5 * np.exp(-((time - 5) ** 2)))
    flows = np.stack([response * (1 + 0.2 * np.cos(2 * np.pi * 4 * time)), response], 1)
    maps = (flows**-0.5).repeat(8, 1)[:, None].repeat(8, 1)
    flags = "--from-contrast --model simple --rectangles 0,0,8,8;8,0,8,8 --baseline-period 0s:2s"
    speckle(f"regions in.npy {flags} --fps 40 --summary s.csv --plot p.svg", maps)
    table = read_table(tmp_path / "s.csv")
    wanted = {
        "baseline": [20, 20],
        "minimum": [16, 20],
        "peak": [36, 30],
        "relative_peak": [1.8, 1.5],
        "time_to_peak_s": [3, 3],
        "pulsatility": [0.4, 10 / response[80:].mean()],
        "pulse_hz": [4, np.nan],
    }
    for name, values in wanted.items():
        np.testing.assert_allclose(table[name], values, rtol=0.02, err_msg=name)
    assert ">baseline<" in (tmp_path / "p.svg").read_text()
