"""Frames that are unusable are named, and a sensor's pattern does not hide the particles."""

import json

import numpy as np
import pytest

import cornu as package
import flows
from cornu import dask
from flows import node
from holograms import DETECT, SIZE, hologram, recording, save_frames
from support import read_table

FIT = DETECT[: DETECT.index("--z")] + ["--z", "100um:700um"]
OPTICS = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um:30um", "method": "threshold"}
NOISE = np.random.default_rng(2).normal(0, 1, (SIZE, SIZE))
PLACES = [(50, 60, 300), (130, 70, 400), (90, 140, 500)]
SCENE = np.prod([hologram(*place) for place in PLACES], axis=0)


def counts(frame, top=255):
    return np.clip(np.round(frame), 0, top).astype("u1" if top == 255 else "u2")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (counts(400 * SCENE), "clipped at 255"),
        (counts(7000 * SCENE, 4031), "clipped at 4031"),
        (counts(999 + NOISE), "100% of its pixels are clipped"),
        (counts(1e5 + NOISE, 65520), "clipped at 65520"),
        (counts(0 * NOISE), "unlit"),
        (counts(2 + 2 * NOISE), "unlit"),
        (counts(10 + NOISE), "unlit"),
        (counts(100 + 3 * NOISE, 4095), "unlit"),
        (0 * NOISE, "unlit"),
        (SCENE - SCENE.mean(), "background subtracted"),
    ],
)
def test_an_unusable_frame_is_no_count_of_zero(cornu, tmp_path, frame, cause):
    np.save(tmp_path / "in.npy", frame)
    done = cornu(*FIT, "in.npy", "--device=cpu", "-o", "out.csv", status=3)
    assert cause in done.stderr and done.stderr.count("\n") <= 2
    assert len(read_table(tmp_path / "out.csv")["z_um"]) == 0
    (skipped,) = json.loads((tmp_path / "out.csv.json").read_text())["skipped"]
    assert skipped["frame"] == 0 and cause in skipped["cause"]


@pytest.mark.parametrize(
    "frame", [counts(100 + 2 * NOISE), counts(100 + 0 * NOISE), 1 + NOISE / 50, counts(12 * SCENE)]
)
def test_an_empty_or_a_dim_beam_is_usable(cornu, tmp_path, frame):
    np.save(tmp_path / "in.npy", frame)
    assert "skipped" not in cornu(*DETECT, "in.npy").stderr


def test_two_photons_a_pixel_may_show_a_particle(cornu, tmp_path):
    frame = np.random.default_rng(1).poisson(2.5 * hologram(90, 100, 500, 30))
    np.save(tmp_path / "in.npy", frame.astype("u2"))
    found = read_table(cornu(*FIT, "in.npy", "--method=quick").stdout)
    assert [*found["x_um"], *found["y_um"]] == pytest.approx([90, 100], abs=2)
    assert abs(found["z_um"][0] - 500) < found["z_error_um"][0] < 150


@pytest.mark.parametrize("frames", [1, 3])
def test_shot_noise_tells_a_dim_beam_from_a_black_level(cornu, tmp_path, frames):
    choose, shape = np.random.default_rng(3), (frames, SIZE, SIZE)
    np.save(tmp_path / "lit.npy", choose.poisson(100, shape).astype("u2"))
    np.save(tmp_path / "unlit.npy", counts(choose.normal(100, 3, shape), 4095))
    assert cornu(*DETECT, "lit.npy").stderr == ""
    assert cornu(*DETECT, "unlit.npy", status=3).stderr.count("unlit:") == frames


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
@pytest.mark.parametrize("flag", ["--report=r.html", "--residual=r.tif", "--crops=r"])
def test_further_outputs_do_not_fail_for_want_of_a_usable_frame(cornu, tmp_path, flag, devices):
    np.save(tmp_path / "in.npy", np.full((2, SIZE, SIZE), 255, "u1"))
    cornu(*FIT, "in.npy", "--method=quick", flag, "--device", devices, "-o", "out.csv", status=3)
    assert len(read_table(tmp_path / "out.csv")["z_um"]) == 0
    assert len(json.loads((tmp_path / "out.csv.json").read_text())["skipped"]) == 2


@pytest.fixture
def flawed(tmp_path):
    """Frame 2 is white, 4 has only the black level, and 6 is lit but empty."""
    frames = recording(9) + 300
    frames[2], frames[4], frames[6] = 4095, 300 + 5 * NOISE, 1300 + 5 * NOISE
    save_frames(tmp_path / "in", frames)
    return frames


@pytest.mark.parametrize("flags", ["", "--dark=300 --background=median", "--report=r.html"])
@pytest.mark.usefixtures("flawed")
def test_the_others_keep_their_rows(cornu, tmp_path, flags):
    tables = []
    for devices in "cpu", "cpu,cpu,cpu":
        cornu(*DETECT, "in", *flags.split(), "--device", devices, "-o", "out.csv", status=3)
        skipped = json.loads((tmp_path / "out.csv.json").read_text())["skipped"]
        assert [entry["frame"] for entry in skipped] == [2, 4]
        assert "frame4.png: " in skipped[1]["cause"] and "unlit" in skipped[1]["cause"]
        tables.append((tmp_path / "out.csv").read_text())
    assert tables[0] == tables[1]
    assert set(read_table(tables[0])["frame"]) == {0, 1, 3, 5, 7, 8}


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
@pytest.mark.usefixtures("flawed")
def test_a_flow_does_not_count_an_unusable_frame(cornu, tmp_path, devices):
    nodes = {
        "in": node("read", path="in"),
        "find": node("holo.detect", {"hologram": "in"}, **OPTICS),
    }
    nodes["count"] = node("reduce", {"data": "find"}, statistic="count")
    (tmp_path / "flow.json").write_text(flows.text({**nodes, "save": flows.write("count", "-")}))
    found = read_table(cornu("run", "flow.json", "--device", devices, status=3).stdout)
    assert list(found["step"]) == [0, 1, 3, 5, 6, 7, 8]
    assert list(found["value"]) == [1, 1, 1, 1, 0, 1, 1]


def test_python_warns_of_them(flawed):
    with pytest.warns(package.CornuWarning) as caught:
        package.holo.detect(flawed, device="cpu", **OPTICS)
    assert [str(warning.message)[:15] for warning in caught] == [
        f"frame {n} skipped" for n in (2, 4)
    ]


GAINS = {
    "red": [[1, 0.15], [0.15, 0.03]],
    "mild": [[0.6, 0.8], [0.8, 1]],
    "green": [[0.02, 1], [1, 0.05]],
    "columns": [[1, 0.96], [1, 0.96]],
    "rows": [[0.9, 0.9], [1, 1]],
}


def through(gains, frame, black=0):
    lit = frame * np.tile(GAINS[gains], (SIZE // 2, SIZE // 2))
    return counts(black + 120 * lit + NOISE * np.sqrt(lit))


def assert_finds_the_scene(text):
    found = read_table(text)
    found = np.array(sorted(zip(found["x_um"], found["y_um"], found["z_um"], strict=True)))
    assert found.shape == (3, 3)
    assert (abs(found - sorted(PLACES)) < [1, 1, 25]).all()


@pytest.mark.parametrize(("gains", "black"), [*((name, 0) for name in GAINS), ("red", 16)])
def test_a_pattern_of_gains_is_taken_out(cornu, tmp_path, gains, black):
    np.save(tmp_path / "in.npy", through(gains, SCENE, black))
    assert_finds_the_scene(cornu(*FIT, "in.npy", "--device=cpu").stdout)


def test_hot_pixels_do_not_set_the_gains(cornu, tmp_path):
    frame = through("columns", np.ones((SIZE, SIZE)))
    frame[20, 20:50:10] = 255
    np.save(tmp_path / "in.npy", frame)
    cornu("holo", "reconstruct", "in.npy", *FIT[2:6], "--z=0", "-o", "out.npy")
    plane = np.load(tmp_path / "out.npy")[0, 40:]
    assert plane[:, 1::2].std() == pytest.approx(plane[:, ::2].std(), rel=0.1)


@pytest.mark.parametrize("gains", ["red", "columns"])
def test_a_background_shares_the_pattern(cornu, tmp_path, gains, device):
    dust = hologram(150, 150, 600)
    np.save(tmp_path / "in.npy", through(gains, 1.2 * SCENE * dust))
    np.save(tmp_path / "empty.npy", through(gains, dust))
    assert_finds_the_scene(
        cornu(*DETECT, "in.npy", "--background=empty.npy", "--device", device).stdout
    )


@pytest.mark.parametrize("words", ["contrast", "contrast --temporal 3 --average 2 --dark 40"])
@pytest.mark.parametrize("gains", ["red", "green", "columns", "rows"])
def test_a_pattern_is_no_speckle_contrast(cornu, tmp_path, gains, words, device):
    contrast = np.where(np.arange(SIZE + 1) < 48, 0.02, 0.04)
    light = 2000 * np.random.default_rng(1).normal(1, contrast, (8, SIZE + 1, SIZE + 1))
    frames = light * np.tile(GAINS[gains], (SIZE, SIZE))[: SIZE + 1, : SIZE + 1]
    np.save(tmp_path / "in.npy", counts(frames + 40 * ("dark" in words), 4095))
    for name, devices in [("a.npy", device), ("b.npy", f"{device},{device}")]:
        cornu("speckle", *words.split(), "in.npy", "--device", devices, "-o", name)
    found = np.load(tmp_path / "a.npy")
    assert [found[..., :38].mean(), found[..., 58:].mean()] == pytest.approx([0.02, 0.04], rel=0.04)
    assert found.shape[1:] == light.shape[1:]
    assert np.array_equal(np.load(tmp_path / "b.npy"), found)


def test_a_check_of_a_mosaic_is_that_of_one_colour(cornu, tmp_path):
    light = np.random.default_rng(1).gamma(4, 200, (2, 160, 160))
    np.save(tmp_path / "red.npy", counts(light[:, ::2, ::2], 4095))
    np.save(tmp_path / "all.npy", counts(light * np.tile(GAINS["red"], (80, 80)), 4095))
    whole, red = (cornu("speckle", "check", name, "--dark=9") for name in ("all.npy", "red.npy"))
    assert whole.stdout == red.stdout


@pytest.mark.parametrize("background", ["none", "median", "median:5"])
def test_a_dark_level_equals_a_dark_frame(cornu, tmp_path, background, device):
    frames = recording(7) * np.linspace(0.5, 1.5, 7)[:, None, None] + 400
    np.save(tmp_path / "in.npy", frames.astype("u2"))
    np.save(tmp_path / "dark.npy", np.full((SIZE, SIZE), 400, "u2"))
    words = [*DETECT, "in.npy", "--background", background, "--device", device]
    wanted = cornu(*words, "--dark=dark.npy").stdout
    cornu(*words, "--dark=400", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text() == wanted != cornu(*words).stdout
    again = cornu("holo", "detect", "in.npy", "--device", device, "--config=out.csv.json")
    assert again.stdout == wanted


def speckle_film(lit, black=100):
    """Frames of grains two pixels wide, each with that share of the laser's light."""
    random = np.random.default_rng(4)
    grains = random.gamma(16, 50, (len(lit), 32, 32)).repeat(2, 1).repeat(2, 2)
    frames = black + np.reshape(lit, (-1, 1, 1)) * np.roll(grains, 1, (1, 2))
    return counts(frames + random.normal(0, 3, frames.shape), 65535)


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
@pytest.mark.parametrize("words", ["contrast", "flow --average 3", "contrast --temporal 3"])
@pytest.mark.parametrize("off", [[7, 8, 14], [0], list(range(3, 15))])
def test_speckle_skips_frames_with_the_laser_off(cornu, tmp_path, off, words, devices):
    frames = speckle_film([frame not in off for frame in range(15)])
    np.save(tmp_path / "in.npy", frames)
    np.save(tmp_path / "lit.npy", np.delete(frames, off, 0))
    cornu("speckle", *words.split(), "in.npy", "--device", devices, "-o", "out.npy", status=3)
    skipped = json.loads((tmp_path / "out.npy.json").read_text())["skipped"]
    assert [entry["frame"] for entry in skipped if "unlit" in entry["cause"]] == off
    cornu("speckle", *words.split(), "lit.npy", "--device=cpu", "-o", "wanted.npy")
    found, wanted = (np.load(tmp_path / name) for name in ("out.npy", "wanted.npy"))
    np.testing.assert_allclose(found, wanted, rtol=1e-5)


def test_speckle_keeps_dim_frames_and_counts_light_from_the_dark_level(cornu, tmp_path, device):
    np.save(tmp_path / "in.npy", speckle_film([1, 1, 0.1, 1, 0, 1], black=2000))
    done = cornu("speckle", "regions", "in.npy", "--dark=2000", "--device", device, status=3)
    assert list(read_table(done.stdout)["frame"]) == [0, 1, 2, 3, 5]


def test_a_dark_level_serves_speckle_and_python(cornu, tmp_path):
    frames = np.random.default_rng(1).gamma(4, 50, (4, 20, 24)).astype("u2")
    np.save(tmp_path / "in.npy", frames + 100)
    wanted = pytest.approx(package.speckle.contrast(frames), rel=1e-4)
    cornu("speckle", "contrast", "in.npy", "--dark", 100, "--device=cpu,cpu", "-o", "out.npy")
    assert np.load(tmp_path / "out.npy") == wanted
    for given in frames + 100, tmp_path / "in.npy":
        assert package.speckle.contrast(given, dark=100) == wanted


@pytest.mark.parametrize("top", [255, 1023, 4095, 16383, 65535])
def test_a_network_sees_white_however_few_bits_are_filled(cornu, tmp_path, top):
    frames = np.full((3, 8, 8), 0.9 * top).astype("u2")
    frames[:, 2:5, 2:5] = frames[1] = 0.05 * top
    np.save(tmp_path / "in.npy", frames)
    cornu("cnn", "run", "Threshold", "in.npy", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy") > 0, frames > top / 2)
    assert np.array_equal(package.cnn.run("Threshold", frames) > 0, frames > top / 2)


def test_a_list_a_dark_level_and_a_region_at_other_doors(
    cornu, client, flawed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.txt").write_text("".join(f"in/frame{n}.png\n" for n in (8, 4, 1, 0)))
    words = [*DETECT, "@list.txt", "--dark=300", "--device=cpu"]
    given = {"dark": 300, **OPTICS}
    with pytest.warns(package.CornuWarning, match="frame 1 skipped"):
        dask.run(
            "holo.detect", "@list.txt", client=client, frames_per_part=1, output="a.csv", **given
        )
        package.run_job(
            "holo.detect", "@list.txt", output="b.csv", roi=(2, 4, 90, 90), device="cpu", **given
        )
    assert (tmp_path / "a.csv").read_text() == cornu(*words, status=3).stdout
    assert (tmp_path / "b.csv").read_text() == cornu(*words, "--roi=2,4,90,90", status=3).stdout
