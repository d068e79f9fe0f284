"""HDF5, netCDF-4 and MATLAB 7.3, against h5py."""

import json
import subprocess

import h5py
import numpy as np
import pytest

import support
from recordings import pattern

FILM = pattern(5, 8, 9, top=4096)


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.fixture
def write(tmp_path):
    def write_arrays(arrays, attributes=None, **options):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array, **options).attrs.update(attributes or {})
        return h5py.File(tmp_path / "a.h5", "r+")

    return write_arrays


@pytest.mark.parametrize(
    ("code", "becomes"),
    [("u1", "u1"), (">u2", "u2"), ("i4", "i4"), ("i8", "f8"), ("f2", "f4"), ("c16", "c8")],
)
def test_every_type_in_compressed_chunks(write, read, code, becomes):
    frames = (FILM * (1 + 2j) if code == "c16" else FILM).astype(code)
    with write({"a/b": frames}, chunks=(2, 4, 4), compression="gzip") as file:
        file["positions"] = np.ones((40, 3))
    assert_same(read("a.h5"), frames.astype(becomes))


@pytest.mark.parametrize("seed", range(8))
def test_named_dimensions_in_any_order(write, read, seed):
    volume = pattern(3, 2, 2, 6, 7, top=4096)
    order = np.random.default_rng(seed).permutation(5)
    order[order >= 3] = 3, 4
    stored, names = volume.transpose(order), np.array(["time", "z", "channel", "y", "x"])[order]
    with write(
        {"data": stored}, {"axes": "".join(n[0] for n in names)} if seed % 2 else {}
    ) as file:
        for dimension, name in zip(file["data"].dims, names, strict=True):
            dimension.label = "" if seed % 2 else name
    assert_same(read("a.h5"), np.moveaxis(volume, 2, -1).reshape(6, 6, 7, 2))
    assert_same(read("a.h5", "--channel", 1, "--slice", 1), volume[:, 1, 1])


def test_dimensions_without_names(cornu, write, read):
    colour, channels = pattern(2, 8, 9, 3), pattern(5, 2, 8, 9)
    write({"one": FILM[0], "photo": colour[0], "colour": colour, "channels": channels}).close()
    listed = "0 (channels), 1 (colour), 2 (one), 3 (photo)"
    assert listed in cornu("convert", "a.h5", "-o", "a.npy", status=2).stderr
    assert_same(read("a.h5", "--series", "/one"), FILM[:1])
    assert_same(read("a.h5", "--series", "photo"), colour[:1])
    assert_same(read("a.h5", "--series", 1), colour)
    assert_same(read("a.h5", "--series", "channels", "--channel", 1), channels[:, 1])
    measure = ("filter", "sobel", "a.h5", "-o", "a.npy", "--series")
    cornu(*measure, "colour")
    assert "2 channels" in cornu(*measure, "channels", status=2).stderr


def test_a_data_set_for_each_frame(write, read):
    arrays = {f"frames/{8 + index}": frame for index, frame in enumerate(FILM)}
    write({**arrays, "frames/13": FILM[0, :5], "dark": FILM[0]}).close()
    assert_same(read("a.h5", "--series", "frames/*", status=3), FILM)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_netcdf_says_that_its_integers_are_unsigned(write, read, size):
    meant = np.linspace(0, 256**size - 1, FILM.size).astype(f"u{size}").reshape(FILM.shape)
    stored, unsigned = meant.view(f"i{size}"), {"_Unsigned": np.bytes_("true")}
    write({"image": stored}, unsigned).close()
    assert_same(read("a.h5"), meant)
    assert_same(read("a.h5", "--stored"), stored)
    write({"image": stored}, {**unsigned, "scale_factor": 0.5, "_FillValue": -1}).close()
    np.testing.assert_array_equal(read("a.h5"), np.where(stored == -1, np.nan, meant / 2))


def test_netcdf_has_coordinates_and_packed_values(cornu, write, read, times):
    packing = {"scale_factor": 0.5, "add_offset": 10.0, "_FillValue": FILM[0, 0, 0]}
    coordinates = {
        "time": (1000 + np.array([0, 2, 4, 8, 10]), "milliseconds since 2024-01-01"),
        "y": (np.arange(8), "1"),
        "x": (np.arange(9) * 3.45e-6, np.bytes_("m")),
    }
    with write({"image": FILM}, packing) as file:
        for index, (name, (values, units)) in enumerate(coordinates.items()):
            file[name] = values
            file[name].attrs["units"] = units
            file[name].make_scale(name)
            file["image"].dims[index].attach_scale(file[name])
    assert_same(read("a.h5"), np.where(FILM[0, 0, 0] == FILM, np.nan, FILM / 2 + 10).astype("f4"))
    assert_same(read("a.h5", "--stored"), FILM)
    assert times("a.h5") == [0, 0.002, 0.004, 0.008, 0.01]
    assert json.loads(cornu("info", "a.h5", "--json").stdout)["pixel_um"] == pytest.approx(3.45)


def test_matlab_stores_columns(cornu, read, tmp_path):
    colour = pattern(2, 8, 9, 3)
    variables = {"film": (FILM.transpose(0, 2, 1), "uint16"), "rate": (np.ones((1, 1)), "double")}
    variables |= {"colour": (colour.transpose(0, 3, 2, 1), "uint8"), "text": (FILM[0], "char")}
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        for name, (array, kind) in variables.items():
            file.create_dataset(name, data=array).attrs["MATLAB_class"] = np.bytes_(kind)
    with (tmp_path / "a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert (
        json.loads(cornu("info", "a.mat", "--json").stdout)["series_names"]
        == "0 (colour), 1 (film)"
    )
    assert_same(read("a.mat", "--series", "film"), FILM)
    assert_same(read("a.mat", "--series", "colour"), colour)


def test_holopy_has_its_rows_first(read, shared):
    path = shared / "data/holo/recorded/sphere-h5/image0001.h5"
    with h5py.File(path) as file:
        assert_same(read(path.parent), file["data"][:])


def test_what_cannot_be_read_gets_one_line(cornu, write, read, tmp_path):
    def complaint():
        (line,) = cornu("convert", "a.h5", "-o", "a.npy", status=1).stderr.splitlines()
        return line

    write({"times": np.arange(9), "words": np.full((9, 9), b"a")}).close()
    assert "no array of numbers" in complaint()
    write({"film": FILM}, compression="lzf").close()
    assert "HDF5_PLUGIN_PATH" in complaint()
    with write({"film": FILM}, chunks=(1, 8, 9), compression="gzip") as file:
        start = file["film"].id.get_chunk_info(4).byte_offset
    data = (tmp_path / "a.h5").read_bytes()
    (tmp_path / "a.h5").write_bytes(data[:start] + bytes(20) + data[start + 20 :])
    assert_same(read("a.h5", status=3), FILM[:4])
    for content, cause in [
        (data[:-9], "truncated"),
        (b"MATLAB 5.0", "-v7.3"),
        (b"CDF\1", "nccopy"),
    ]:
        (tmp_path / "a.h5").write_bytes(content)
        assert cause in complaint()


def test_the_command_starts_without_libhdf5():
    needed = subprocess.run(["ldd", support.COMMAND], capture_output=True, text=True, check=True)
    assert "libtiff" in needed.stdout and "hdf5" not in needed.stdout
