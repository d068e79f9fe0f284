"""Small files in the formats that Cornu reads, built from their specifications."""

import struct

import numpy as np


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
    if name.endswith("p"):
        return b"".join(pack_bits(frame, int(name[4:6]), "little") for frame in frames)
    return frames.tobytes()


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


def cih(shape, bits, real_bits, side="Lower"):
    """1000 frames/s, of which every fourth was saved, at an exposure of 50 us."""
    keys = {
        "Record Rate(fps)": 1000,
        "Shutter Speed(s)": "1/20000",
        "Original Total Frame": 999,
        "Total Frame": shape[0],
        "Save Step": 4,
        "Image Width": shape[2],
        "Image Height": shape[1],
        "Color Bit": bits,
        "EffectiveBit Depth": real_bits,
        "EffectiveBit Side": side,
    }
    lines = ["#Camera Information Header", *(f"{key} : {value}" for key, value in keys.items())]
    return "\r\n".join(lines).encode()


def cihx(shape, bits, real_bits, side="Lower"):
    """The same recording as cih()."""
    xml = f"""<cih><imageFileInfo><resolution><width>1</width><height>1</height></resolution>
    </imageFileInfo><imageDataInfo><resolution><width>{shape[2]}</width><height>{shape[1]}</height>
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
