"""Bad files get one clear line, and never a crash, a made-up pixel or a partial output."""

import struct
import subprocess
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

import recordings
from fuzz import seeds
from recordings import pattern

IMAGE = pattern(64, 64)
FRAMES = pattern(4, 16, 16, top=4096)


def picture(kind, **options):
    return seeds.written(Image.fromarray(IMAGE).save, kind, **options)


def patched(data, offset, code, *values):
    changed = bytearray(data)
    struct.pack_into(code, changed, offset, *values)
    return bytes(changed)


def huge_png():
    data = patched(picture("PNG"), 16, ">2I", 60000, 60000)
    return patched(data, 29, ">I", zlib.crc32(data[12:29]))


def huge_tiff(**options):
    return patched(seeds.written(tifffile.imwrite, IMAGE, **options), 18, "<I", 1000000)


def circular_tiff():
    data = seeds.written(tifffile.imwrite, IMAGE)
    return patched(data, 10 + 12 * data[8], "<I", 8)


WHOLE = {
    "png": picture("PNG"),
    "jpg": picture("JPEG"),
    "progressive.jpg": picture("JPEG", progressive=True),
    "bmp": picture("BMP"),
    "pgm": picture("PPM"),
    "tif": picture("TIFF"),
    "lzw.tif": picture("TIFF", compression="tiff_lzw"),
    "zip.tif": seeds.written(tifffile.imwrite, IMAGE, compression="zlib"),
    "imagej.tif": seeds.written(tifffile.imwrite, FRAMES, imagej=True),
    "npy": seeds.written(np.save, FRAMES),
    "b16": recordings.b16(FRAMES[0]),
    "cine": recordings.cine(FRAMES),
    "seq": recordings.seq(FRAMES),
    "dng": recordings.dng(pattern(64, 64, top=4096)),
    "jpeg.dng": recordings.dng(pattern(32, 32, top=4096), jpeg={}),
}
# Stacks are cut within their first frame.
ENDS = {"imagej.tif": 700, "npy": 600}
BAD = {
    f"cut.{name}": (data[: ENDS.get(name, len(data) * 2 // 3)], "truncated")
    for name, data in WHOLE.items()
}
BAD |= {
    "empty.tif": (b"", "empty"),
    "text.png": (b"no picture", "not TIFF, PNG"),
    "flipped.png": (patched(WHOLE["png"], 200, "I", 0), "damaged PNG"),
    "huge.png": (huge_png(), "cannot hold an image of 60000x60000"),
    "huge.jpg": (WHOLE["jpg"].replace(b"\0\x40\0\x40", b"\xf0\0\xf0\0", 1), "cannot hold"),
    "huge.tif": (huge_tiff(), "too short"),
    "huge.zip.tif": (huge_tiff(compression="zlib"), "too short"),
    "circle.tif": (circular_tiff(), "circle"),
    "huge.bmp": (patched(WHOLE["bmp"], 18, "<2i", 60000, 60000), "should have"),
    "huge.pgm": (b"P5 60000 60000 255 ", "should have"),
    "wide.pgm": (b"P5 2000000 1 255 ", "over the limit"),
    "huge.b16": (patched(WHOLE["b16"], 12, "<2I", 40000, 40000), "should have"),
    "long.cine": (patched(WHOLE["cine"], 20, "<I", 500000000), "should have"),
    "jpeg.cine": (patched(WHOLE["cine"], 4, "<H", 1), "save it uncompressed"),
    "rle.seq": (patched(WHOLE["seq"], 620, "<I", 2), "export it uncompressed"),
    "jpeg.seq": (patched(WHOLE["seq"], 620, "<I", 1), "JPEG frame is missing"),
    "huge.rls": (recordings.rls(FRAMES, range(4), (60000, 60000)), "should have"),
    "text.ome": (b"<OME", "XML is damaged"),
    "alone.mraw": (bytes(64), "alone.cihx is missing"),
    "line.npy": (seeds.written(np.save, IMAGE[0]), "1 axes"),
    "words.npy": (seeds.written(np.save, IMAGE.astype(str)), "not pixels"),
    "long.npy": (seeds.written(np.save, np.full((2, 2), 2**53 + 1)), "float64 cannot hold"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line_and_the_old_output_stays(cornu, tmp_path, name):
    data, cause = BAD[name]
    (tmp_path / name).write_bytes(data)
    (tmp_path / "out.npy").write_text("old")
    (line,) = cornu("convert", name, "-o", "out.npy", status=1).stderr.splitlines()
    assert name in line and cause in line.replace(name, "", 1)
    assert (tmp_path / "out.npy").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {name, "out.npy"}


def test_frames_before_the_cut_are_saved(read, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for frame in FRAMES:
            file.write(frame, metadata=None)
    one_run = seeds.written(tifffile.imwrite, FRAMES, imagej=True, truncate=True)
    stacks = [WHOLE["seq"], WHOLE["cine"], WHOLE["npy"], one_run, recordings.stk(FRAMES, range(4))]
    for data in ((tmp_path / "a.tif").read_bytes(), *stacks):
        for lost in (100, 512):
            (tmp_path / "cut").write_bytes(data[:-lost])
            np.testing.assert_array_equal(read("cut", status=3), FRAMES[:3])


def test_every_parser_survives_seeded_damage(build, tmp_path):
    seeds.main(tmp_path)
    command = [build / "tests" / "mutate", *sorted(tmp_path.glob("*/*"))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout.splitlines()[-1]
