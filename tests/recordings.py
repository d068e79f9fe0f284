"""Small files in the formats that Cornu reads, built from their specifications."""

import io
import re
import struct

import numpy as np
import tifffile
from PIL import Image


def pattern(*shape, top=256, dtype=None, seed=1):
    dtype = dtype or (np.uint8 if top <= 256 else np.uint16)
    return np.random.default_rng(seed).integers(0, top, shape).astype(dtype)


def pack_bits(values, bits, order):
    """The values as a stream of bits, "big" or "little" end first."""
    places = np.arange(bits)[:: -1 if order == "big" else 1]
    stream = (values.reshape(-1, 1) >> places & 1).astype(np.uint8)
    return np.packbits(stream, bitorder=order).tobytes()


def _block(size, *fields):
    block = bytearray(size)
    for offset, code, *values in fields:
        struct.pack_into("<" + code, block, offset, *values)
    return bytes(block)


def raw(frames, name):
    if name == "Mono12Packed":
        first, second = frames.reshape(-1, 2).T
        triples = np.stack([first >> 4, (first & 15) | (second & 15) << 4, second >> 4], axis=1)
        return triples.astype(np.uint8).tobytes()
    if name == "Mono10Packed":
        return raw(frames >> 2 << 4 | frames & 3, "Mono12Packed")
    if name.endswith("p"):
        bits = int(re.search(r"\d+", name)[0])
        return b"".join(pack_bits(frame, bits, "little") for frame in frames)
    return frames.tobytes()


def stamped(image, digits="0000000720240229235958123456", shift=0, lettering=False):
    """With PCO's time stamp: the frame's number, the date and the time, in decimal digits."""
    image = image.copy()
    image[0, :14] = np.array(list(bytes.fromhex(digits))) << shift
    if lettering:
        image[:7, 17:300] = pattern(7, 283, top=2).astype(int) * (16383 << shift)
    return image


def b16(image, header_size=488):
    height, width = image.shape
    fields = (0, "4s4I", b"PCO-", header_size + image.nbytes, header_size, width, height)
    return _block(header_size, fields) + image.tobytes()


def cine(frames, packed=0, flips=(0, 0), black=0, real_bits=12, setup_size=5740, times=None):
    """`frames` are as the sensor saw them. The rate is 1000 frames/s, the exposure 20 us."""
    count, height, width = frames.shape[:3]
    bits = 16 if packed else 8 * frames[0, 0, 0].nbytes
    packing = {0: 0, 10: 256, 12: 1024}[packed]
    bitmap = _block(40, (0, "I2i2HI", 40, width, height, 1, bits, packing))
    setup = _block(
        5740,
        (140, "2sH", b"ST", setup_size),
        (756, "2I", *flips),
        (768, "2I", 1000, 20),
        (896, "I", real_bits),
        (1568, "I", 20000),
        (5732, "I", black),
    )[:setup_size]
    if times is not None:
        ticks = [(1551223045 << 32) + round(time * 2**32) for time in times]
        setup += struct.pack(f"<I2H{count}Q", 8 + 8 * count, 1002, 1, *ticks)
    stored = frames[..., ::-1] if frames.ndim == 4 else frames
    images = [pack_bits(f, packed, "big") if packed else f[::-1].tobytes() for f in stored]
    images = [struct.pack("<I4xI", 12, len(image)) + image for image in images]
    table_at = 84 + len(setup)
    table = table_at + 8 * count + len(images[0]) * np.arange(count, dtype="<i8")
    header = _block(
        44, (0, "2s3H", b"CI", 44, 0, 1), (12, "IiI3I", 999, 0, count, 44, 84, table_at)
    )
    return header + bitmap + setup + table.tobytes() + b"".join(images)


def seq(frames, version=5, image_format=100, real_bits=8, row_padding=0, times_us=None):
    """`frames` are as stored. The header says 100 frames/s."""
    count, height, width = frames.shape[:3]
    rows = np.pad(frames.reshape(count, height, -1), ((0, 0), (0, 0), (0, row_padding)))
    stride = rows[0].nbytes + 24
    sizes = (width, height, 8 * frames[0, 0, 0].nbytes, real_bits, rows[0].nbytes, image_format)
    data = _block(
        8192 if version >= 5 else 1024,
        (0, "I", 0xFEED),
        (28, "2I", version, 1024),
        (548, "9Id", *sizes, 0, 0, stride, 100.0),
    )
    for image, time in zip(rows, times_us or range(0, 10000 * count, 10000), strict=True):
        stamp = struct.pack("<I2H16x", 1600000000 + time // 10**6, time // 1000 % 1000, time % 1000)
        data += image.tobytes() + stamp
    return data


def ring_seq(frames, oldest):
    """A loop recording at 1000 frames/s, whose first frame lies at `oldest`."""
    times = np.roll(1000 * np.arange(len(frames)), oldest).tolist()
    data = bytearray(seq(np.roll(frames, oldest, 0), times_us=times))
    struct.pack_into("<I", data, 656, oldest)
    return bytes(data)


def jpeg_seq(frames, version=5, start=1024, stamp_size=8):
    """At 250 frames/s. Gives the file, and the frames as they decode."""
    fields = (548, "9Id", *frames.shape[2:0:-1], 8, 8, 0, 102 if frames.ndim == 3 else 201)
    data = _block(start, (0, "I", 0xFEED), (28, "I", version), (*fields, len(frames), 0, 0, 30.0))
    decoded = []
    for index, frame in enumerate(frames):
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "JPEG", subsampling=0)
        data += struct.pack("<I", file.tell() + 4) + file.getvalue()
        data += struct.pack("<IH", 1600000000, 4 * index).ljust(stamp_size, b"\0")
        decoded.append(np.array(Image.open(file)))
    return data, np.array(decoded)


def dunn(frames, exposure_ms=5):
    return struct.pack("<4H", *frames.shape[1:], len(frames), exposure_ms) + frames.tobytes()


def rls(frames, stamps, sides, interval_ms=5, version=None):
    mark = struct.pack("<4s2Q", b"Ver.", version, frames.itemsize) if version else b""
    header = struct.pack("<4Q", *sides, len(frames), interval_ms) + mark
    parts = (struct.pack("<Q", at) + f.tobytes() for at, f in zip(stamps, frames, strict=True))
    return header.ljust(30 * 1024, b"\0") + b"".join(parts)


def stk(frames, milliseconds, z_step=0):
    """Calibrated at 0.25 um a pixel."""
    calibration_at = 512
    calibration = struct.pack("<3I3s", 1, 4, 3, b"um\0").ljust(32, b"\0")
    settings = struct.pack("<6I", 3, 1, 4, calibration_at, 6, calibration_at + 8).ljust(32, b"\0")
    planes = b"".join(struct.pack("<6I", z_step, 1, 2460000, ms, 0, 0) for ms in milliseconds)
    count, height, width = frames.shape
    entries = [(256, 4, 1, width), (257, 4, 1, height), (258, 3, 1, 8 * frames.itemsize)]
    entries += [(262, 3, 1, 1), (273, 4, 1, 576 + len(planes)), (279, 4, 1, frames[0].nbytes)]
    entries += [(33628, 4, 3, calibration_at + 32), (33629, 5, count, 576)]
    directory = struct.pack("<2sHIH", b"II", 42, 8, len(entries))
    directory += b"".join(struct.pack("<2H2I", *entry) for entry in entries)
    return (
        directory.ljust(calibration_at, b"\0") + calibration + settings + planes + frames.tobytes()
    )


def lossless_jpeg(block, components=1, predictor=1, restart_rows=0):
    """Of 16-bit precision. Each size of a difference has a code of five bits."""
    rows = block.reshape(len(block), -1, components).astype(int)
    scans = []
    for part in np.split(rows, range(restart_rows or len(rows), len(rows), restart_rows or 1)):
        left, above, corner = (
            np.roll(part, 1, 1),
            np.roll(part, 1, 0),
            np.roll(part, (1, 1), (0, 1)),
        )
        slopes = [left + (above - corner >> 1), above + (left - corner >> 1), left + above >> 1]
        guess = [left, above, corner, left + above - corner, *slopes][predictor - 1].copy()
        guess[0], guess[:, 0], guess[0, 0] = left[0], above[:, 0], 32768
        bits = ""
        for step in ((part - guess + 32767) % 65536 - 32767).ravel().tolist():
            size = abs(step).bit_length()
            extra = format(step - (step < 0) & (1 << size) - 1, f"0{size}b") if size % 16 else ""
            bits += f"{size:05b}{extra}"
        bits += "1" * (-len(bits) % 8)
        scans.append(int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0"))

    def segment(marker, body):
        return struct.pack(">2BH", 255, marker, len(body) + 2) + bytes(body)

    names = range(components)
    frame = struct.pack(">B2HB", 16, *rows.shape) + b"".join(bytes([c, 17, 0]) for c in names)
    data = b"\xff\xd8" + segment(0xC3, frame)
    data += segment(0xC4, [0, 0, 0, 0, 0, 17, *[0] * 11, *range(17)])
    data += segment(0xDD, struct.pack(">H", restart_rows * rows.shape[1]))
    data += segment(0xDA, [components, *(b for c in names for b in (c, 0)), predictor, 0, 0])
    marks = [bytes([255, 0xD0 + index % 8]) for index in range(len(scans) - 1)] + [b"\xff\xd9"]
    return data + b"".join(scan + mark for scan, mark in zip(scans, marks, strict=True))


def dng(mosaic, tags=(), jpeg=None):
    """The mosaic lies behind a preview. `jpeg` has the options of lossless_jpeg, for tiles."""
    file = io.BytesIO()
    raw_image = {"photometric": "cfa", "metadata": None, "extratags": tags}
    with tifffile.TiffWriter(file) as writer:
        first = {"subfiletype": 1, "subifds": 1, "extratags": [(50706, "B", 4, (1, 4, 0, 0))]}
        writer.write(pattern(3, 5, 3), photometric="rgb", metadata=None, **first)
        if jpeg is None:
            writer.write(mosaic, **raw_image)
        else:
            whole = np.pad(mosaic, [(0, -side % 16) for side in mosaic.shape])
            tiles = (tile for band in np.split(whole, len(whole) // 16) for tile in _tiles(band))
            encoded = (lossless_jpeg(tile, **jpeg) for tile in tiles)
            layout = {"shape": mosaic.shape, "dtype": "u2", "tile": (16, 16), "compression": "zlib"}
            writer.write(encoded, **layout, **raw_image)
    # tifffile would want a JPEG encoder of its own.
    zlib, jpeg_code = (struct.pack("<2H2I", 259, 3, 1, code) for code in (8, 7))
    return file.getvalue().replace(zlib, jpeg_code)


def _tiles(band):
    return np.split(band, band.shape[1] // 16, axis=1)


def cih(shape, bits, real_bits, side="Lower", kind="MRaw"):
    """1000 frames/s, of which every fourth was saved, at an exposure of 50 us."""
    keys = {
        "Record Rate(fps)": 1000,
        "Shutter Speed(s)": "1/20000",
        "Original Total Frame": 999,
        "Total Frame": shape[0],
        "Save Step": 4,
        "File Format": kind,
        "Image Width": shape[2],
        "Image Height": shape[1],
        "Color Bit": bits,
        "EffectiveBit Depth": real_bits,
        "EffectiveBit Side": side,
    }
    lines = ["#Camera Information Header", *(f"{key} : {value}" for key, value in keys.items())]
    return "\r\n".join(lines).encode()


def cihx(shape, bits, real_bits, side="Lower", kind="MRaw"):
    """The same recording as cih()."""
    xml = f"""<cih><imageFileInfo><resolution><width>1</width><height>1</height></resolution>
    <fileFormat>{kind}</fileFormat></imageFileInfo>
    <imageDataInfo><resolution><width>{shape[2]}</width><height>{shape[1]}</height>
    </resolution><colorInfo><bit>{bits}</bit></colorInfo><effectiveBit><depth>{real_bits}</depth>
    <side>{side}</side></effectiveBit></imageDataInfo><frameInfo><totalFrame>{shape[0]}</totalFrame>
    <skipFrame>4</skipFrame></frameInfo><recordInfo><recordRate>1000</recordRate>
    <shutterSpeed>20000</shutterSpeed></recordInfo></cih>"""
    return b"CIHX\0\0\1\0" + xml.encode() + b"\0\xff\0"


def bmp(width, height, bits, compression, table, pixels):
    """`table` is the palette or the masks."""
    start = 54 + len(table)
    fields = (b"BM", start + len(pixels), 0, start, 40, width, height, 1, bits, compression)
    return _block(54, (0, "2s4I2i2HI", *fields)) + table + pixels


def resume_record(*parts):
    """A payload of numbers and texts, behind its size and hash."""
    payload = b"".join(
        struct.pack("<Q", len(part)) + part if isinstance(part, bytes) else struct.pack("<Q", part)
        for part in parts
    )
    fnv = 0xCBF29CE484222325
    for byte in payload:
        fnv = (fnv ^ byte) * 0x100000001B3 % 2**64
    return struct.pack("<QQ", len(payload), fnv) + payload
