"""Reading and writing the common image formats, against NumPy, Pillow and tifffile."""

import csv
import io
import json
import struct
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

import support
from recordings import bmp, pattern

TYPES = ["u1", "u2", "u4", "i1", "i2", "i4", "f4", "f8", "c8"]


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


def as_it_looks(path):
    """The first frame of a file whose stored values are not the picture; else None."""
    if path.suffix not in (".tif", ".tiff"):
        return None
    with tifffile.TiffFile(path) as file:
        if file.pages[0].bitspersample != 1 and file.pages[0].colormap is None:
            return None
        mode = "L" if file.pages[0].colormap is None else "RGB"
    with Image.open(path) as image:
        return np.array(image.convert(mode))


def test_public_files_read_as_other_readers_say(cornu, read, shared):
    folder = shared / "data" / "formats"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) >= 79
    for row in rows:
        path = folder / row["file"]
        info = json.loads(cornu("info", path, "--json").stdout)
        for key in ("frames", "height", "width"):
            assert info[key] == int(row[key]), path
        frame = read(path, "--frames", "0:1", "--stored")[0]
        if (picture := as_it_looks(path)) is not None:
            assert_same(frame, picture)
            continue
        # Only the .cine asks to be shown upside down.
        frame = frame[::-1] if path.suffix == ".cine" else frame
        assert (info["dtype"], info["channels"]) == (row["dtype"], int(row["channels"])), path
        sums = [part.sum(dtype=float) for part in (frame, frame[0], frame[:, 0])]
        wanted = [float(row[key]) for key in ("sum_first_frame", "sum_top_row", "sum_left_column")]
        assert sums == pytest.approx(wanted, rel=1e-12), path


@pytest.mark.parametrize("code", TYPES)
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_tiff_and_npy_keep_every_type(cornu, read, tmp_path, code, channels):
    frames = (pattern(2, 5, 7, *channels, top=60000, dtype=int) - 30000).astype(code)
    frames = frames * (1 + 2j) if code == "c8" else frames
    np.save(tmp_path / "in.npy", frames)
    cornu("convert", "in.npy", "-o", "out.tif")
    assert_same(read("out.tif"), frames)
    stored = tifffile.imread(tmp_path / "out.tif")
    parts = frames.reshape(2, 5, 7, -1).view("f4") if code == "c8" else frames
    assert_same(stored if stored.shape == parts.shape else np.moveaxis(stored, 1, -1), parts)


@pytest.mark.parametrize("seed", range(24))
def test_tiff_in_any_layout(read, tmp_path, seed):
    choose = np.random.default_rng(seed)
    code, channels = TYPES[seed % 8], [(), (3,), ()][seed % 3]
    shape = (2, *choose.integers(5, 50, 2), *channels)
    frames = pattern(*shape, top=60000, dtype=int).astype(code)
    is_planar = bool(channels and choose.integers(2))
    tifffile.imwrite(
        tmp_path / "in.tif",
        np.moveaxis(frames, -1, 1) if is_planar else frames,
        photometric="rgb" if channels else "minisblack",
        planarconfig="separate" if is_planar else None,
        byteorder="<>"[choose.integers(2)],
        bigtiff=bool(choose.integers(2)),
        compression=[None, "zlib"][choose.integers(2)],
        **[{"tile": (16, 32)}, {"rowsperstrip": 3}, {}][choose.integers(3)],
    )
    assert_same(read("in.tif"), frames)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *(("PNG", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        *(("BMP", mode, {}) for mode in ("1", "L", "P", "RGB")),
        *(("PPM", mode, {}) for mode in ("1", "L", "RGB")),
        *(("TIFF", mode, {"compression": "tiff_lzw"}) for mode in ("1", "L", "P", "CMYK")),
        ("TIFF", "RGB", {"compression": "jpeg"}),
        ("JPEG", "L", {}),
        ("JPEG", "RGB", {"progressive": True, "subsampling": 0}),
    ],
)
def test_pictures_read_as_pillow_shows_them(read, tmp_path, kind, mode, options):
    Image.fromarray(pattern(21, 19, 3)).convert(mode).save(tmp_path / "a.wrong", kind, **options)
    frame = read("a.wrong")[0]
    looks = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}[frame[0, 0].size]
    assert looks == mode or mode in ("1", "P", "CMYK")
    with Image.open(tmp_path / "a.wrong") as image:
        assert np.abs(frame - np.array(image.convert(looks), int)).max() <= (kind == "JPEG")


def test_min_is_white_is_inverted_and_thumbnails_are_no_frames(read, tmp_path):
    frames = pattern(2, 8, 9, top=65536)
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        for frame in frames:
            file.write(frame[::2, ::2], subfiletype=1, metadata=None)
            file.write(frame, photometric="miniswhite", metadata=None)
    assert_same(read("in.tif"), 65535 - frames)


def test_a_stack_of_more_pages_than_libtiff_counts(read, tmp_path):
    count = 2**20 + 10
    fields = [("size", "<u2"), ("entries", "<u4", (6, 3)), ("next", "<u4"), ("pixel", "<u2")]
    pages = np.zeros(count, fields)
    starts = 8 + pages.itemsize * np.arange(count + 1)
    tags = {256: 1, 257: 1, 258: 16, 262: 1, 273: 0, 279: 2}
    pages["size"], pages["entries"] = 6, [(4 << 16 | tag, 1, tags[tag]) for tag in tags]
    pages["entries"][:, 4, 2], pages["next"][:-1] = starts[1:] - 2, starts[1:-1]
    pages["pixel"] = pattern(count, top=65536)
    (tmp_path / "many.tif").write_bytes(b"II*\0\x08\0\0\0" + pages.tobytes())
    chosen = read("many.tif", "--frames", "85::100", "--threads", 1)
    assert_same(chosen.ravel(), pages["pixel"][85::100])


def test_an_imagej_stack_over_4_gb(read, tmp_path):
    """The file is sparse: only its last frame takes space."""
    frame, count = pattern(1024, 1024, top=65536), 2100
    path = tmp_path / "big.tif"
    tifffile.imwrite(path, frame, description=f"ImageJ=1.54\nimages={count}\n", metadata=None)
    with tifffile.TiffFile(path) as file:
        start = file.pages[0].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(start + (count - 1) * frame.nbytes)
        file.write(frame.tobytes())
    assert_same(read(path, "--frames", f"{count - 1}:{count}")[0], frame)


def test_frames_that_no_directory_lists_are_read_or_named(cornu, read, tmp_path):
    frames = pattern(6, 512, 512)
    path = tmp_path / "in.tif"
    tifffile.imwrite(path, frames, truncate=True)
    assert_same(read(path), frames)
    path.write_bytes(path.read_bytes().replace(b"shape", b"other", 1))
    assert "long enough to hold more" in cornu("info", path).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_ome_is_read_as_xml(cornu, tmp_path, encoding):
    def info(text):
        description = text.encode(encoding)
        tifffile.imwrite(tmp_path / "in.tif", pattern(1, 8, 9), description=description)
        done = cornu("info", "in.tif", "--json")
        return json.loads(done.stdout), done.stderr

    xml = """<o:OME xmlns:o="http://www.openmicroscopy.org/Schemas/OME/2016-06">
    <!-- <Pixels PhysicalSizeX="9"/> --><o:Image Name="a > b"><o:Pixels ID="x>y"
    PhysicalSizeX = '0.65' PhysicalSizeXUnit="µm" DimensionOrder="XYCZT">
    <o:Plane ExposureTime="20" ExposureTimeUnit="&#x3BC;s"/></o:Pixels></o:Image></o:OME>"""
    found, messages = info(xml)
    assert (found["pixel_um"], found["exposure_s"], messages) == (0.65, pytest.approx(2e-5), "")
    found, messages = info(xml[:-30])
    assert found["pixel_um"] == 0.65 and "OME-XML is damaged" in messages


def test_calibration_survives_conversion_to_imagej(cornu, tmp_path):
    ome = {"axes": "TYX", "PhysicalSizeX": 650, "PhysicalSizeXUnit": "nm", "SignificantBits": 12}
    ome |= {"TimeIncrement": 2, "TimeIncrementUnit": "ms", "Plane": {"ExposureTime": [5e-4] * 2}}
    tifffile.imwrite(tmp_path / "in.tif", pattern(2, 8, 9, top=4096), ome=True, metadata=ome)
    cornu("convert", "in.tif", "-o", "out.tif")
    wanted = {"pixel_um": 0.65, "interval_s": 2e-3, "exposure_s": 5e-4, "bit_depth": 12}
    for name in ("in.tif", "out.tif"):
        info = json.loads(cornu("info", name, "--json").stdout)
        assert {key: info[key] for key in wanted} == pytest.approx(wanted)
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.series[0].axes == "TYX"
        assert file.pages[1].resolution == pytest.approx((1 / 0.65, 1 / 0.65), rel=1e-9)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["finterval"]) == ("micron", 2e-3)


def test_a_plain_resolution_tag_is_no_pixel_size(cornu, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", pattern(8, 9), resolution=(72, 72), resolutionunit=3)
    assert json.loads(cornu("info", "in.tif", "--json").stdout)["pixel_um"] is None


@pytest.mark.parametrize("dialect", ["ImageJ=1.53t\n", "<OME><Image><Pixels/></Image></OME>"])
def test_a_display_table_leaves_the_data_alone(read, tmp_path, dialect):
    narrow, wide = pattern(8, 9), pattern(8, 9, top=4096)
    inverted = np.tile(257 * np.arange(255, -1, -1), (3, 1)).astype(np.uint16)
    cases = [(narrow, {"colormap": inverted}), (narrow, {"colormap": pattern(3, 256, top=65536)})]
    for image, display in [*cases, (wide, {"photometric": "miniswhite"})]:
        tifffile.imwrite(tmp_path / "a.tif", image, description=dialect, metadata=None, **display)
        assert_same(read("a.tif")[0], image)


def test_imagej_stores_signed_values_with_an_offset(read, tmp_path):
    stored = pattern(8, 9, top=65536)
    description = "ImageJ=1.53t\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n"
    tifffile.imwrite(tmp_path / "a.tif", stored, description=description, metadata=None)
    assert_same(read("a.tif")[0], (stored.astype(int) - 32768).astype(np.int16))
    assert_same(read("a.tif", "--stored")[0], stored)


def test_channels_and_grey(cornu, read, tmp_path):
    frames = pattern(1, 8, 9, 3)
    Image.fromarray(frames[0]).save(tmp_path / "in.png")
    assert_same(read("in.png", "--channel", "green"), frames[..., 1])
    grey = np.rint(frames @ [299, 587, 114] / 1000).astype(np.uint8)
    assert_same(read("in.png", "--channel", "grey"), grey)
    done = cornu("convert", "in.png", "--channel", "alpha", "-o", "out.npy", status=2)
    assert "no channel 'alpha'" in done.stderr


@pytest.mark.parametrize(
    ("code", "becomes"), [(">f8", "f8"), (">c8", "c8"), ("f2", "f4"), (">i8", "f8"), ("c16", "c8")]
)
@pytest.mark.parametrize("order", "CF")
def test_npy_in_other_types_and_orders(read, tmp_path, code, becomes, order):
    frames = (pattern(3, 5, 7, 2) / 4 - 20).astype(code, order=order)
    np.save(tmp_path / "in.npy", frames)
    assert_same(read("in.npy"), frames.astype(becomes))


def test_pgm_keeps_its_scale_and_may_hold_more(read, tmp_path):
    frames = pattern(3, 4, 5, top=1024)
    images = [b"P5\n# camera\n5 4 1023\n" + frame.astype(">u2").tobytes() for frame in frames]
    (tmp_path / "film.pgm").write_bytes(b"".join(images))
    (tmp_path / "lisst.pgm").write_bytes(images[0] + bytes(2048))
    assert_same(read("film.pgm"), frames)
    assert_same(read("lisst.pgm"), frames[:1])


def test_bmp_with_runs_and_with_bit_fields(read, tmp_path):
    palette = bytes([0, 0, 0, 0, 10, 20, 30, 0, 1, 2, 3, 0])
    runs = bytes([3, 0x12, 0, 0, 0, 3, 0x21, 0x10, 0, 1])
    (tmp_path / "runs.bmp").write_bytes(bmp(3, 2, 4, 2, palette, runs))
    assert read("runs.bmp")[0, ..., 0].tolist() == [[3, 30, 30], [30, 3, 30]]
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    (tmp_path / "565.bmp").write_bytes(bmp(2, -1, 16, 3, masks, struct.pack("<2H", 0xF800, 0x41F)))
    assert read("565.bmp")[0, 0].tolist() == [[255, 0, 0], [0, 130, 255]]


def test_png_is_exact_or_scaled_on_request(cornu, tmp_path):
    frames = pattern(2, 8, 9, top=65536)
    np.save(tmp_path / "whole.npy", frames)
    assert "frame%04d.png" in cornu("convert", "whole.npy", "-o", "a.png", status=2).stderr
    cornu("convert", "whole.npy", "-o", "a%02d.png")
    assert (np.array(Image.open(tmp_path / "a01.png")) == frames[1]).all()
    np.save(tmp_path / "real.npy", np.array([[-1, 0, 3, np.nan]], "f4"))
    assert "--range" in cornu("convert", "real.npy", "-o", "b.png", status=2).stderr
    assert not (tmp_path / "a.png").exists() and not (tmp_path / "b.png").exists()
    for span, levels in [("auto", [0, 16384, 65535, 0]), ("-2:1", [21845, 43690, 65535, 0])]:
        done = cornu("convert", "real.npy", f"--range={span}", "-o", "b.png")
        assert ("-1 is black and 3 white" in done.stderr) == (span == "auto")
        assert np.array(Image.open(tmp_path / "b.png")).tolist() == [levels]


def test_a_stack_goes_down_a_pipe(tmp_path):
    frames = pattern(3, 8, 9)
    np.save(tmp_path / "in.npy", frames)
    for name, load in [("npy", np.load), ("tiff", tifffile.imread)]:
        command = [support.COMMAND, "convert", "in.npy", "--format", name, "-o", "/dev/stdout"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
        assert_same(load(io.BytesIO(done.stdout)), frames)
