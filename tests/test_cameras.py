"""Camera formats, bare frames and video."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

import recordings
import support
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


def test_the_twelve_bit_layouts_differ(read):
    for name, pixels in [("Mono12p", [0xDAB, 0xEFC]), ("Mono12Packed", [0xABD, 0xEFC])]:
        assert read("-", "--raw", f"2x1:{name}", stdin=b"\xab\xcd\xef").tolist() == [[pixels]]


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        *[("Mono8", 8), ("Mono16", 16), ("Mono10p", 10), ("Mono12p", 12), ("Mono12Packed", 12)],
        *[("Mono4p", 4), ("Mono14p", 14), ("Mono10Packed", 10), ("BayerGB12p", 12)],
    ],
)
def test_bare_frames_from_a_file_and_a_pipe(read, tmp_path, name, bits):
    frames = pattern(4, 6, 7, top=1 << bits)
    data = recordings.raw(frames, name)
    (tmp_path / "frames").write_bytes(data)
    assert_same(read("frames", "--raw", f"7x6:{name}"), frames)
    assert_same(read("-", "--raw", f"7x6:{name}", stdin=data), frames)
    assert_same(read("-", "--raw", f"7x6:{name}", "--frames", "2:3", stdin=data), frames[2:3])
    assert_same(read("-", "--raw", f"7x6:{name}", stdin=data[:-1], status=3), frames[:3])


def test_bare_frames_behind_headers(cornu, read, tmp_path):
    data = b"h" * 70001 + b"".join(b"stamp" + frame.tobytes() for frame in DEEP)
    (tmp_path / "frames").write_bytes(data)
    raw = ("--raw", "30x6:BayerGR12:70001:5")
    assert_same(read("frames", *raw), DEEP)
    assert_same(read("-", *raw, stdin=data), DEEP)
    assert_same(read("-", *raw, stdin=data[:-361], status=3), DEEP[:2])
    assert_same(read("frames", "--raw", "30x6:Mono12:70736"), DEEP[2:])
    cornu("convert", "frames", *raw, "-o", "a.tif")
    assert json.loads(cornu("info", "a.tif", "--json").stdout)["mosaic"] == "GRBG"
    for wrong in ("30x6:Mono12:", "30x6:Mono12:-4", "30x6:Mono12:1:2:3", "30x6", "30x6:Bayer8"):
        assert "such as" in cornu("info", "frames", "--raw", wrong, status=2).stderr


@pytest.mark.parametrize(("shift", "lettering"), [(0, False), (2, False), (2, True)])
def test_pco_stamps_give_the_time_and_stay_out_of_measurements(
    cornu, read, times, tmp_path, shift, lettering
):
    clean = 3000 + pattern(24, 320, top=100).astype(np.uint16)
    image = recordings.stamped(clean, shift=shift, lettering=lettering)
    (tmp_path / "plain.b16").write_bytes(recordings.b16(clean))
    (tmp_path / "a.b16").write_bytes(recordings.b16(image, header_size=1024))
    tifffile.imwrite(tmp_path / "a.tif", image)
    np.save(tmp_path / "a.npy", image)

    def contrast(*arguments):
        done = cornu("speckle", "regions", *arguments, "--fps", 1)
        return support.read_table(done.stdout)["contrast"]

    assert times("a.b16") == [1709251198.123456] and times("a.tif") == [1709251198.123456]
    wanted = contrast("plain.b16")
    for name in ("a.b16", "a.tif", "a.npy"):
        assert_same(read(name)[0], image)
        assert contrast(name) == pytest.approx(wanted, rel=0.01)
    assert contrast("a.b16", "--stored") > 1.1 * wanted


def test_a_stack_of_stamped_pages_counts_from_its_first(cornu, tmp_path):
    stamps = [f"000000072024022923595{digits}" for digits in ("8000000", "8250000", "9000000")]
    pages = [recordings.stamped(DEEP[0], stamp) for stamp in stamps]
    tifffile.imwrite(tmp_path / "a.tif", np.array(pages), photometric="minisblack")
    table = support.read_table(cornu("speckle", "regions", "a.tif", "--window", 3).stdout)
    assert table["time_s"].tolist() == [0, 0.25, 1]


def test_a_picture_of_two_levels_is_no_lettering(cornu, tmp_path):
    np.save(tmp_path / "a.npy", pattern(24, 320, top=2).astype(np.uint16) * 4000)
    measure = ("speckle", "regions", "a.npy", "--fps", 1)
    assert cornu(*measure).stdout == cornu(*measure, "--stored").stdout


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


def test_packed_ten_bit_cine_is_proportional_to_light(read, metadata, tmp_path):
    """The camera codes light by ITU-R BT.709, with black at 64 and white at 1014."""
    light = np.linspace(0, 1, 720).reshape(2, 12, 30)
    signal = np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)
    codes = np.rint(64 + 950 * signal).astype(np.uint16)
    (tmp_path / "a").write_bytes(recordings.cine(codes, packed=10, black=64))
    assert np.abs(read("a") - 4000 * light).max() < 5  # half a code, at the top
    assert metadata("a") == [12, 1e-3, 20e-6]
    assert_same(read("a", "--stored"), codes)


def test_a_loop_recording_starts_at_its_oldest_frame(read, times, tmp_path):
    frames = pattern(6, 8, 8)
    (tmp_path / "a").write_bytes(recordings.ring_seq(frames, oldest=2))
    assert_same(read("a"), frames)
    assert times("a") == np.arange(6) / 1000


@pytest.mark.parametrize("side", [9, 100])
def test_seq_of_version_5_with_a_short_header(read, tmp_path, side):
    frames = pattern(80 if side == 9 else 3, side, side)
    data = recordings.seq(frames)
    (tmp_path / "a").write_bytes(data[:1024] + data[8192:])
    assert_same(read("a"), frames)
    (tmp_path / "a").write_bytes(data[:1024] + data[8192:-50])
    assert_same(read("a", status=3), frames[:-1])


@pytest.mark.parametrize(
    ("channels", "options"),
    [((), {}), ((3,), {"start": 8192}), ((3,), {"version": 3, "stamp_size": 16})],
)
def test_seq_in_jpeg(read, times, tmp_path, channels, options):
    data, frames = recordings.jpeg_seq(pattern(4, 12, 20, *channels), **options)
    (tmp_path / "a").write_bytes(data)
    assert np.abs(read("a") - frames.astype(int)).max() <= 1
    assert times("a") == np.arange(4) / 250
    (tmp_path / "a").write_bytes(data[:-100])
    assert read("a", status=3).shape == frames[:3].shape


@pytest.mark.parametrize(
    "jpeg",
    [None, {"components": 2}, {"restart_rows": 4}, *({"predictor": n} for n in range(2, 8))],
)
def test_dng_gives_the_mosaic_and_not_its_preview(cornu, read, tmp_path, jpeg):
    mosaic = pattern(20, 36, top=65536)
    mosaic[0, :2] = 0, 32768
    (tmp_path / "a").write_bytes(recordings.dng(mosaic, [(33422, "B", 4, (2, 1, 1, 0))], jpeg))
    assert_same(read("a")[0], mosaic)
    assert json.loads(cornu("info", "a", "--json").stdout)["mosaic"] == "BGGR"


def test_dng_is_linear_from_black_within_its_active_area(read, metadata, tmp_path):
    codes, curve = pattern(10, 12, top=256, dtype="u2"), np.arange(256) ** 2 // 16
    tags = [(50712, "H", 256, curve.tolist()), (50829, "H", 4, (2, 1, 10, 11))]
    tags += [(50713, "H", 2, (2, 2)), (50714, "H", 4, (10, 20, 30, 40)), (50717, "H", 1, 4064)]
    (tmp_path / "a").write_bytes(recordings.dng(codes, tags))
    wanted = curve[codes[2:, 1:11]] - np.tile([[10, 20], [30, 40]], (4, 5))
    assert read("a")[0].tolist() == wanted.clip(0).tolist()
    assert metadata("a") == [12, None, None]
    assert_same(read("a", "--stored")[0], codes)


def test_a_folder_of_dunn_bursts(read, metadata, tmp_path):
    frames = pattern(6, 4, 7)
    (tmp_path / "run").mkdir()
    for index, burst in enumerate(np.split(frames, 2)):
        (tmp_path / f"run/raw.000{index}").write_bytes(recordings.dunn(burst))
    assert_same(read("run"), frames)
    assert metadata("run") == [None, None, 5e-3]
    (tmp_path / "run/raw.0001").write_bytes(recordings.dunn(frames[3:])[:-3])
    assert_same(read("run", status=3), frames[:5])


@pytest.mark.parametrize(("version", "tick_s"), [(None, 1e-3), (2, 1e-6)])
def test_rls_with_its_sides_in_either_order(read, times, tmp_path, version, tick_s):
    frames = (pattern(3, 40, 64, top=9) + pattern(64, top=200)).astype("u2" if version else "u1")
    stamps = [10**9 + round(time / tick_s) for time in (0, 0.005, 0.015)]
    for sides in ((40, 64), (64, 40)):
        (tmp_path / "a.rls").write_bytes(recordings.rls(frames, stamps, sides, version=version))
        assert_same(read("a.rls"), frames)
    assert times("a.rls") == [0, 0.005, 0.015]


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
    assert_same(read(f"a.{header}", "a.mraw"), DEEP)
    assert metadata("a.mraw") == [12, 4e-3, 50e-6]


@pytest.mark.parametrize("header", ["cih", "cihx"])
def test_photron_pictures_take_their_clock_from_the_header(cornu, read, metadata, tmp_path, header):
    frames = pattern(3, 6, 8)
    describe = getattr(recordings, header)
    (tmp_path / f"run1.{header}").write_bytes(describe(frames.shape, 8, 8, kind="Bmp"))
    for number, frame in enumerate(frames, 1):
        Image.fromarray(frame).save(tmp_path / f"run1{number:06}.bmp")
    pictures = sorted(path.name for path in tmp_path.glob("*.bmp"))
    Image.fromarray(frames[0]).save(tmp_path / "run11000001.bmp")
    for inputs in ([f"run1.{header}"], pictures, [f"run1.{header}", *pictures]):
        assert_same(read(*inputs), frames)
    assert metadata("run1000002.bmp") == [None, 4e-3, 50e-6]
    assert metadata("run11000001.bmp") == [None, None, None]
    cornu("convert", f"run1.{header}", "-o", pictures[1], "--format", "npy", status=2)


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
