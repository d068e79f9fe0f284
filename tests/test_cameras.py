"""Camera formats, bare frames and video."""

import json
import shutil
import subprocess

import numpy as np
import pytest

import recordings
from recordings import pattern

DEEP = pattern(3, 6, 30, top=4096)
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.fixture
def metadata(cornu):
    def bits_interval_exposure(path):
        info = json.loads(cornu("info", path, "--json").stdout)
        return pytest.approx([info["bit_depth"], info["interval_s"], info["exposure_s"]], rel=1e-5)

    return bits_interval_exposure


@pytest.fixture
def times(build, tmp_path):
    def frame_times(name):
        command = [build / "tests" / "frame_times", tmp_path / name]
        done = subprocess.run(command, capture_output=True, check=True)
        return pytest.approx([float(time) for time in done.stdout.split()], rel=0, abs=5e-7)

    return frame_times


def test_the_twelve_bit_layouts_differ(read):
    for name, pixels in [("Mono12p", [0xDAB, 0xEFC]), ("Mono12Packed", [0xABD, 0xEFC])]:
        assert read("-", "--raw", f"2x1:{name}", stdin=b"\xab\xcd\xef").tolist() == [[pixels]]


@pytest.mark.parametrize(
    ("name", "bits"),
    [("Mono8", 8), ("Mono16", 16), ("Mono10p", 10), ("Mono12p", 12), ("Mono12Packed", 12)],
)
def test_bare_frames_from_a_file_and_a_pipe(read, tmp_path, name, bits):
    frames = pattern(4, 6, 7, top=1 << bits)
    data = recordings.raw(frames, name)
    (tmp_path / "frames").write_bytes(data)
    assert_same(read("frames", "--raw", f"7x6:{name}"), frames)
    assert_same(read("-", "--raw", f"7x6:{name}", stdin=data), frames)
    assert_same(read("-", "--raw", f"7x6:{name}", "--frames", "2:3", stdin=data), frames[2:3])
    assert_same(read("-", "--raw", f"7x6:{name}", stdin=data[:-1], status=3), frames[:3])


@pytest.mark.parametrize("shift", [0, 2])
def test_a_b16_stamp_gives_the_time_and_leaves_the_picture(read, times, tmp_path, shift):
    image = DEEP[0].copy()
    (tmp_path / "plain.b16").write_bytes(recordings.b16(image))
    assert_same(read("plain.b16")[0], image)
    image[0, :14] = np.array(list(bytes.fromhex("0000000720240229235958123456"))) << shift
    (tmp_path / "stamped.b16").write_bytes(recordings.b16(image, header_size=1024))
    assert times("stamped.b16") == [1709251198.123456]
    assert_same(read("stamped.b16", "--stored")[0], image)
    image[0, :14] = image[0, 14:28]
    assert_same(read("stamped.b16")[0], image)


@pytest.mark.parametrize("packed", [0, 12])
def test_cine_is_flipped_and_loses_its_black_level(read, metadata, tmp_path, packed):
    (tmp_path / "a").write_bytes(recordings.cine(DEEP, packed))
    (tmp_path / "b").write_bytes(recordings.cine(DEEP, packed, flips=(1, 1), black=64))
    assert_same(read("a"), DEEP)
    assert_same(read("b"), np.maximum(DEEP[:, ::-1, ::-1], 64) - 64)
    assert_same(read("b", "--stored"), DEEP[:, ::-1, ::-1])
    assert metadata("a") == [12, 1e-3, 20e-6]


def test_cine_in_colour_with_an_old_setup(read, metadata, tmp_path):
    frames = pattern(2, 4, 5, 3)
    (tmp_path / "a").write_bytes(recordings.cine(frames, black=64, real_bits=8, setup_size=800))
    assert_same(read("a"), frames)
    assert metadata("a") == [8, 1e-3, 20e-6]


def test_cine_times_outrank_its_frame_rate(metadata, times, tmp_path):
    (tmp_path / "a").write_bytes(recordings.cine(DEEP, times=[0.995, 1.004, 1.015]))
    assert times("a") == [0, 0.009, 0.02]
    assert metadata("a") == [12, 0.01, 20e-6]


def test_packed_ten_bit_cine_is_not_called_linear(cornu, read, tmp_path):
    (tmp_path / "a").write_bytes(recordings.cine(DEEP >> 2, packed=10, black=64))
    assert "not proportional to light" in cornu("convert", "a", "-o", "a.npy").stderr
    assert_same(read("a"), DEEP >> 2)


def test_seq_in_its_image_formats(read, tmp_path):
    colour = pattern(3, 4, 5, 3)
    cases = [
        (DEEP, DEEP, {"real_bits": 12}),
        (DEEP, (DEEP << 4).astype(">u2"), {"real_bits": 12, "image_format": 114}),
        (colour, colour[..., ::-1], {"image_format": 200, "row_padding": 1, "version": 3}),
    ]
    for frames, stored, options in cases:
        (tmp_path / "a").write_bytes(recordings.seq(stored, **options))
        assert_same(read("a"), frames)


def test_seq_times_come_from_its_stamps(times, tmp_path):
    (tmp_path / "a").write_bytes(recordings.seq(DEEP, times_us=[999900, 1000150, 1000650]))
    assert times("a") == [0, 250e-6, 750e-6]


@pytest.mark.parametrize("header", ["cih", "cihx"])
def test_mraw_in_its_packings(read, metadata, tmp_path, header):
    cases = [
        (16, "Lower", DEEP.tobytes()),
        (16, "Higher", (DEEP << 4).tobytes()),
        (12, "Lower", recordings.pack_bits(DEEP, 12, "big")),
    ]
    for bits, side, data in cases:
        (tmp_path / "a.mraw").write_bytes(data)
        describe = getattr(recordings, header)
        (tmp_path / f"a.{header}").write_bytes(describe(DEEP.shape, bits, 12, side))
        assert_same(read("a.mraw"), DEEP)
    assert_same(read(f"a.{header}"), DEEP)
    assert metadata("a.mraw") == [12, 4e-3, 50e-6]


def test_public_recordings_tell_their_timing(metadata, shared):
    """The first two keep every 10th and every 2500th frame of the camera."""
    folder = shared / "data" / "formats"
    assert metadata(folder / "pims" / "cine_781.cine") == [12, 1.11071e-4, 10e-6]
    assert metadata(folder / "pymraw" / "beam.mraw") == [12, 0.05, 5e-6]


def encode(path, frames, pixel_format, *options):
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    source = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", size, "-r", "30", "-i", "-"]
    command = ["ffmpeg", "-v", "error", *source, *options, f"file:{path}"]
    subprocess.run(command, input=frames.tobytes(), check=True)


@needs_ffmpeg
def test_video_keeps_grey_values_whatever_its_name(read, metadata, tmp_path):
    name = "pipe:1; $(touch x) %d.mkv"
    encode(tmp_path / name, DEEP, "gray12le", "-c:v", "ffv1")
    assert_same(read(name), DEEP)
    assert metadata(name) == [12, None, None]


@needs_ffmpeg
def test_video_with_gaps_has_each_frame_once(cornu, times, tmp_path):
    frames = pattern(5, 16, 16, 3)
    gaps = ["-vf", "setpts=N*N/30/TB", "-c:v", "png"]
    encode(tmp_path / "a.mkv", frames, "rgb24", *gaps)
    assert cornu("convert", "a.mkv", "-o", "a.npy").stderr == ""
    assert_same(np.load(tmp_path / "a.npy"), frames)
    assert times("a.mkv") == [0, 0.033, 0.133, 0.3, 0.533]


@needs_ffmpeg
def test_video_that_is_cut_off_or_lacks_ffmpeg_says_so(cornu, tmp_path):
    encode(tmp_path / "a.mp4", pattern(5, 16, 16), "gray", "-c:v", "mpeg4")
    assert "package ffmpeg" in cornu("info", "a.mp4", env={"PATH": str(tmp_path)}, status=1).stderr
    (tmp_path / "b.mp4").write_bytes((tmp_path / "a.mp4").read_bytes()[:200])
    assert "truncated" in cornu("info", "b.mp4", status=1).stderr
    encode(tmp_path / "c.avi", pattern(8, 64, 64), "gray", "-c:v", "rawvideo")
    (tmp_path / "d.avi").write_bytes((tmp_path / "c.avi").read_bytes()[:-10000])
    assert "holds 6 of its 8 frames" in cornu("info", "d.avi").stderr
