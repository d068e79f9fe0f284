"""Writes valid inputs for every fuzz target, and those that once broke one: seeds.py FOLDER."""

import io
import json
import struct
import sys
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import recordings
import traces

GREY = recordings.pattern(3, 6, 32)
DEEP = recordings.pattern(3, 6, 32, top=4096)
COLOUR = recordings.pattern(2, 6, 5, 3)

OME = b"""<OME><Image><Pixels DimensionOrder="XYCZT" SizeC="2" SizeZ="1" SizeT="3"
PhysicalSizeX="3.45" PhysicalSizeXUnit="nm" TimeIncrement="2" SignificantBits="12">
<Channel SamplesPerPixel="1"/><Plane TheC="1" TheT="2" DeltaT="4" ExposureTime="1"/></Pixels>"""
REPORT = b"""pts=0\ndts=0\nflags=K_\npts=40\ndts=1\nflags=_D\npts=90\ndts=2\nflags=__
pts=95\ndts=3\nflags=K_\nwidth=4\nheight=2\nhas_b_frames=1\nnb_frames=9\nformat_name=avi
pix_fmt=gray12le\nr_frame_rate=25/1\navg_frame_rate=25/1\ntime_base=1/1000
[FRAME]\nkey_frame=1\npts=0\nwidth=4\nheight=2\n[/FRAME]
[FRAME]\nkey_frame=0\npts=95\nwidth=4\nheight=2\n[LOG]\nlevel=16\n[/LOG]\n[/FRAME]\n"""
OME_FILES = b"""<OME><Image Name="a"><Pixels DimensionOrder="XYTZC" SizeC="2" SizeT="2">
<Channel Name="b"/><TiffData IFD="1" PlaneCount="3"><UUID FileName="input">1</UUID></TiffData>
<TiffData FirstC="1" FirstT="1"><UUID FileName="other">2</UUID></TiffData></Pixels></Image>
<Image><Pixels><TiffData/></Pixels></Image></OME>"""
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FLOW = b"""{"cornu_flow":1,"steps":2,"editor":{"a":[1.5,{"b":null}]},"nodes":{
"r":{"type":"read","parameters":{"path":"input","raw":"4x4:Mono8","frames":"1:3"}},
"t":{"type":"read_table","parameters":{"path":"input"}},"n":{"type":"counter"},
"f":{"type":"fill","inputs":{"like":"r"}},"me":{"type":"subflow","parameters":{"file":"input"}},
"s":{"type":"switch","inputs":{"if_true":"r.image","if_false":"d","condition":"n"}},
"d":{"type":"delay","inputs":{"value":"s","initial":"f"}}}}"""
RESUME = b'{"format": "cornu-resume", "format_version": 1, "operation": "holo.detect"}\n'
RECORDS = [
    recordings.resume_record(1, 0, 2, 3, b"x", 0, 5, 6, b"flag", 3, 0, 1, b"note", 2, b"a", b""),
    recordings.resume_record(2, 0, b""),
    recordings.resume_record(3, 1, b"a.map", 0, 0, 1, 2, 4, 1, *range(8), b"K", 255),
    recordings.resume_record(3, 1, b"b.value", 2, b"1.5"),
    recordings.resume_record(2, 1, b"why"),
]


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def pictures(kind, modes, **options):
    colour = Image.fromarray(COLOUR[0])
    return [written(colour.convert(mode).save, kind, **options) for mode in modes]


def tiffs():
    grey = {"photometric": "minisblack"}
    cases = [
        (DEEP, {**grey, "byteorder": ">", "rowsperstrip": 2}),
        (DEEP, {**grey, "bigtiff": True, "tile": (16, 16), "compression": "zlib"}),
        (DEEP, {"imagej": True, "truncate": True, "metadata": {"axes": "TYX", "unit": "um"}}),
        (DEEP, {"imagej": True, "metadata": {"axes": "CYX", "cornu_format": 1}}),
        (DEEP, {**grey, "ome": True, "metadata": {"axes": "TYX", "Plane": {"DeltaT": [0, 1, 2]}}}),
        (GREY.astype(np.float16), {"photometric": "rgb", "planarconfig": "separate"}),
    ]
    files = [written(tifffile.imwrite, data, **options) for data, options in cases]
    files.append(recordings.stk(DEEP, [0, 5, 10], z_step=2))
    files.append(written(tifffile.imwrite, recordings.stamped(DEEP[0]), metadata={"axes": "YX"}))
    return files + pictures("TIFF", ["1", "P", "CMYK", "YCbCr"], compression="packbits")


def bitmaps():
    runs = bytes([2, 0x11, 0, 3, 1, 0, 1, 0, 0, 0, 0, 2, 1, 1, 1, 1, 0, 1])
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    return [
        *pictures("BMP", ["1", "L", "RGB", "RGBA"]),
        recordings.bmp(5, 3, 8, 1, bytes(range(8)), runs),
        recordings.bmp(5, 3, 4, 2, bytes(range(8)), runs),
        recordings.bmp(2, -2, 16, 3, masks, bytes(range(8))),
    ]


def optics():
    lobed = [f"{name}_{axis}_waves" for name in ("coma", "astigmatism", "trefoil") for axis in "xy"]
    terms = ["spherical_waves", "log_mtf_2", "log_mtf_4", *lobed, "log_amplitude_factor"]
    members = {
        **{"format": "cornu-optics", "format_version": 1, "wavelength_um": 0.532, "pixel_um": 2},
        **{"index": 1, "source_distance_um": 0, "numerical_aperture": 0.1, "aperture_edge": 0.01},
        **{"rim": 0.1, "particles": 9, "energy": 1e5, "pulls": [5] * 10},
        **{name: {"value": 0.5} for name in terms},
        "precision": [[1] * row + [12] for row in range(10)],
    }
    return json.dumps(members).encode()


def seeds():
    levels = [(50712, "H", 3, (0, 9, 99)), (50829, "H", 4, (2, 0, 6, 30)), (50714, "H", 1, 5)]
    arrays = [DEEP, np.asfortranarray(COLOUR.astype(">f2")), GREY[0] > 9, GREY[0].astype("c16")]
    return {
        "tiff": tiffs(),
        "png": pictures("PNG", ["1", "P", "LA", "RGB"]),
        "jpeg": pictures("JPEG", ["L", "RGB"]) + pictures("JPEG", ["L"], progressive=True),
        "bmp": bitmaps(),
        "pnm": [
            *(2 * picture for picture in pictures("PPM", ["1", "L", "RGB"])),
            b"P2 # note\n2 2 1023\n1 2\n3 1000\n",
            b"P1 3 1 101",
        ],
        "npy": [written(np.save, array) for array in [*arrays, COLOUR.astype("i8")]],
        "b16": [recordings.b16(recordings.stamped(DEEP[0]), header_size=24)],
        "cine": [
            recordings.cine(DEEP, black=64, flips=(1, 1), times=[0, 0.001, 0.003]),
            recordings.cine(DEEP, packed=12, setup_size=900, times=[0, 0.001, 0.003]),
            recordings.cine(COLOUR, real_bits=8, setup_size=144),
        ],
        "seq": [
            recordings.seq(DEEP, image_format=114, real_bits=12),
            recordings.seq(COLOUR, version=3, image_format=200, row_padding=1),
            recordings.ring_seq(GREY, oldest=1),
            recordings.jpeg_seq(GREY)[0],
        ],
        "dng": [recordings.dng(DEEP[0], levels), recordings.dng(DEEP[0], jpeg={"components": 2})],
        "lossless_jpeg": [recordings.lossless_jpeg(DEEP[0], 2, predictor=6, restart_rows=2)],
        "dimensions": [b"9time_s\n1z\n7y\n8x\n2rgb", b"5\n2\n30\n40\n"],
        "dunn-raw": [recordings.dunn(GREY)],
        "rls": [recordings.rls(recordings.pattern(2, 30, 40), [5, 5000], (30, 40), version=2)],
        "mraw": [recordings.cih(DEEP.shape, 12, 12), recordings.cihx(DEEP.shape, 16, 12, "Higher")],
        "raw": [
            b"3x3:" + name + bytes(40) for name in (b"Mono10p", b"Mono12Packed", b"BayerRG8:3:2")
        ],
        "description": [
            OME,
            OME_FILES,
            b'{"shape": [2, 3, 6, 32], "axes": "CTYX"}',
            b"ImageJ=1\nimages=6\nslices=2\nunit=um\nspacing=2\nfinterval=1\n",
        ],
        "video_report": [REPORT],
        "csv": [
            b'frame,x_um,note\n0,1.5,"a ""b""\nc"\n1,-2e3,\'=1\n',
            "Title\r\n\r\n;Frame;X (µm)\r\n;0;1,5\r\n;1;#N/A\r\n".encode("utf-16"),
            b"sep=|\n# a|\xb5 b\n1|2\n",
            b"# a b\n 1  2\n",
        ],
        "value": [b"true", b"fresnel", b"632.8nm", b"0:1mm:2um", b"5ms", b"64x48", b"4GB", b"1:3"],
        "resume": [RESUME + b"".join(RECORDS)],
        "resume_record": [record[16:] for record in RECORDS],
        "template": [
            b'{"format_version": 1, "A": [[0, 1, 0], [1, 3, 1], [0, 1, 0]], "B": 4, "z": -1, '
            b'"initial": "black", "boundary": 0.5, "dt": 0.1, "time": "settled"}',
            b"% note\nNEIGHBORHOOD: 1\nFEEDBACK: 0 1 0 1 2 1 0 1 0\nCURRENT: -1.5\n",
            b"A\n0 0 0\n0 2 0\n0 0 0\nB\n0 0 0\n0 1 0\n0 0 0\nZ\n-1\nC Constant 0\n",
            b"[1, 2, 3; 4 5 6; 7 8 9]",
            b'{"layers": [{"B": 1, "tau": 2}, {"terms": [{"weights": 1, "of": "y1", "minus": "x", '
            b'"points": [[0, 1], [1, 0]], "times_argument": true, "delay": 1}]}]}',
            b"%Setting: Input:P, IniState:1, Boundary:Fixed(0)\nNRLAYERS 2 LAYER 2 - top\n"
            b"NONLIN_FEEDBACK FROM 1 0 a- 0 a0 1 0 0 0 0 a 1 2 0 0 1 1\n"
            b"NONLIN_D x-u# 0 0 0 d 0 0 0 0 0 d 0 2 0 1 1 0\n"
            b"DELAY 2 DELAYED_CONTROL 0 0 0 0 1 0 0 0 0",
            b"k = 1/8;\nT_Dd = k*[1 1 1; 1 0 1; 1 1 1];\nT_d = [1 2 0 0 1 1 122]; T_I = -1;\n",
        ],
        "optics": [optics()],
        "flow": [FLOW, *(path.read_bytes() for path in sorted(EXAMPLES.glob("*.json")))],
        "trace": [traces.packed(traces.sample())],
        "trace_events": [traces.sample()],
        "stereo_profile": [
            b'{"format_version": 1, "separation": "0.1", "rules": [{"program": 1, "name": "m", '
            b'"shader": "1f"}, {"buffer": 2, "offset": 0, "when": {"pass": "depth"}}], '
            b'"draws": [{"layer": "backdrop", "numbers": "0:6", "texture": 1, "convergence": 0}]}'
        ],
        "decimal": [b"-123.456e-7", b"0.10000000149011612", b"9007199254740993", b"1e308"],
    }


def main(folder):
    for target, files in seeds().items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for index, content in enumerate(files):
            (folder / target / f"seed{index}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
