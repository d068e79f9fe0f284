"""A video's clock counts only where it can be believed, and its damage is named."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile

import cornu as package
from recordings import pattern
from support import read_table

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
H264 = "-c:v libx264 -pix_fmt yuv420p -crf 10"
DROP = "-vf select=not(between(n\\,3\\,7)) -vsync passthrough"


def numbered(count, height=48, width=64):
    """Frame n has the level 20 + 7 n in its upper half. Noise below gives damage room."""
    frames = pattern(count, height, width)
    frames[:, : height // 2] = (20 + 7 * np.arange(count))[:, None, None]
    return frames


@pytest.fixture
def encode(tmp_path):
    def encode_video(name, frames, options, rate=25):
        size = f"{frames.shape[2]}x{frames.shape[1]}"
        words = f"ffmpeg -v error -f rawvideo -pix_fmt gray -s {size} -r {rate} -i - {options}"
        subprocess.run([*words.split(), tmp_path / name], input=frames.tobytes(), check=True)
        return tmp_path / name

    return encode_video


@pytest.fixture
def look(cornu, tmp_path):
    """The frames' numbers, true places and times, and the numbers that were skipped."""

    def look_at(name, status=0):
        flags = ["--channel=grey", "--window=3", "--rectangles=4,4,8,8", "--device=cpu"]
        flags.append("--allow-lossy")
        cornu("speckle", "regions", name, *flags, "-o", "out.csv", status=status)
        table = read_table(tmp_path / "out.csv")
        skipped = json.loads((tmp_path / "out.csv.json").read_text())["skipped"]
        done = cornu("convert", name, "--channel=grey", "-o", "out.npy", status=status)
        assert status != 0 or done.stderr == ""
        places = np.round((np.load(tmp_path / "out.npy")[:, 4, 4] - 20.0) / 7)
        return list(table["frame"]), list(places), table["time_s"], [s["frame"] for s in skipped]

    return look_at


@pytest.mark.parametrize(
    ("name", "options", "rate"),
    [
        ("a.avi", "-c:v rawvideo", 30),
        ("a.mp4", H264, "30000/1001"),
        ("a.mkv", "-c:v ffv1", 30),
        ("too-fast.mkv", "-c:v ffv1", 4000),
        ("too-fast.avi", "-c:v rawvideo", 4000),
        ("spare-ticks.avi", "-c:v ffv1 -vsync passthrough -r 50", 25),
    ],
)
def test_a_rate_of_playback_is_no_clock(encode, look, name, options, rate):
    encode(name, numbered(8), options, rate)
    frames, places, times, _ = look(name)
    assert frames == places == list(range(8))
    assert np.isnan(times).all()


@pytest.mark.parametrize(
    ("name", "options", "rate", "real"),
    [
        ("a.avi", "-c:v rawvideo", 500, 500),
        ("a.mp4", H264, 4000, 4000),
        ("a.mkv", "-c:v ffv1", 700, 700),
        (
            "a.mp4",
            f"{H264} -movflags use_metadata_tags -metadata com.android.capture.fps=240",
            30,
            240,
        ),
    ],
)
def test_a_rate_that_is_vouched_for(encode, look, name, options, rate, real):
    encode(name, numbered(8), options, rate)
    assert look(name)[2] == pytest.approx(np.arange(8) / real)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("interval", [0.00025, 1 / 30, 5])
def test_our_own_videos_keep_the_real_rate(cornu, look, tmp_path, name, interval):
    metadata = {"axes": "TYX", "finterval": interval}
    tifffile.imwrite(tmp_path / "a.tif", numbered(5), imagej=True, metadata=metadata)
    assert cornu("convert", "a.tif", "-o", name).stderr == ""
    assert look(name)[2] == pytest.approx(np.arange(5) * interval)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mkv", "-c:v ffv1"), ("a.avi", H264), ("a.avi", "-c:v mjpeg"), ("a.mp4", H264)],
)
def test_dropped_frames_leave_a_gap_in_time(encode, look, name, options):
    encode(name, numbered(20), f"{DROP} {options}")
    _, places, times, _ = look(name)
    assert places == [0, 1, 2, *range(8, 20)]
    assert times == pytest.approx(np.array(places) / 25)


def test_a_change_of_size_is_the_end(encode, look, tmp_path):
    small = encode("a.ts", numbered(10), H264).read_bytes()
    large = encode("b.ts", numbered(5, 96, 128), f"{H264} -output_ts_offset 0.48").read_bytes()
    (tmp_path / "c.ts").write_bytes(small + large)
    frames, places, _, skipped = look("c.ts", status=3)
    assert (frames, places, skipped) == (list(range(10)), list(range(10)), list(range(10, 15)))


@pytest.mark.parametrize(
    "options", ["-c:v mpeg2video -q:v 2 -bf 2 -g 9", f"{H264} -g 9 -sc_threshold 0"]
)
def test_a_stream_that_starts_late_has_its_whole_frames(encode, look, tmp_path, options):
    whole = encode("a.ts", numbered(30), options).read_bytes()
    (tmp_path / "b.ts").write_bytes(whole[: 3 * 188] + whole[len(whole) // 188 // 6 * 188 :])
    frames, places, _, _ = look("b.ts")
    assert (frames, places) == (list(range(21)), list(range(9, 30)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avi", "-c:v mpeg4 -q:v 2"),
        ("a.avi", "-c:v rawvideo"),
        ("a.mp4", f"{H264} -movflags faststart"),
        ("a.mkv", "-c:v ffv1"),
    ],
)
def test_what_a_cut_took_is_named(encode, look, name, options):
    path = encode(name, numbered(30), options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 8])
    frames, places, times, skipped = look(name, status=3)
    assert frames == places and 10 < len(frames) < 20
    assert frames + skipped == list(range(len(frames) + 1 if name == "a.mkv" else 30))
    assert np.isnan(times).all()


@pytest.mark.parametrize(
    ("name", "options"), [("a.avi", "-c:v mpeg4 -q:v 2 -g 6"), ("a.mp4", f"{H264} -g 6")]
)
def test_frames_that_were_patched_up_are_skipped(encode, look, tmp_path, name, options):
    path = encode(name, numbered(30), options)
    sound = np.array(package.open(path, channel="grey"))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2500] = bytes(2500)
    path.write_bytes(data)
    frames, _, _, skipped = look(name, status=3)
    assert 0 < len(skipped) <= 14 and frames[-1] >= 28
    assert all((frame == sound).all((1, 2)).any() for frame in np.load(tmp_path / "out.npy"))
