"""Tables as netCDF, as xarray sees them."""

import numpy as np
import pytest

import cornu as package
from clouds import Cloud
from support import read_table, run_cornu

xarray = pytest.importorskip("xarray")
pytest.importorskip("netCDF4")

CLOUD = Cloud(size=64, z=(2000, 5000), diameters=(8, 16), per_cm3=30000)
SIZES = ("holo", "sizes", "--sample-volume=geometric", "--device=cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("netcdf")
    package.write(folder / "hé.tif", CLOUD.frames(6, seed=1), interval_s=0.5)
    detect = ("holo", "detect", "hé.tif", *CLOUD.flags, "--method=quick", "--name-files")
    for name in "p.csv", "p.nc":
        run_cornu(*detect, "--device=cpu", "-o", name, cwd=folder)
    return folder


def test_particles_are_a_list_with_units(folder):
    table = read_table(folder / "p.csv")
    with xarray.open_dataset(folder / "p.nc") as data:
        assert list(data) == list(table)
        assert list(data.file) == ["hé.tif"] * len(table["frame"])
        for name in table.keys() - {"file"}:
            np.testing.assert_allclose(data[name], table[name], rtol=1e-6)
        units = [data[name].units for name in ("z_error_um", "phase_rad", "time_s", "goodness")]
        assert units == ["um", "rad", "s", "1"]
        assert data.frame.dtype == np.int64
        assert data.diameter_um.ancillary_variables == "diameter_error_um"


@pytest.mark.parametrize("steps", [(), ("--every=1s",), ("--every=10s",)])
def test_sizes_are_a_grid(cornu, folder, tmp_path, steps):
    table = read_table(cornu(*SIZES, folder / "p.csv", *steps).stdout)
    cornu(*SIZES, folder / "p.nc", *steps, "-o", "s.nc")
    with xarray.open_dataset(tmp_path / "s.nc") as data:
        concentration = data.concentration_per_cm3
        assert concentration.dims == ("time",) * len(steps) + ("diameter",)
        assert data.d32_um.dims == ("time",) * len(steps)
        for name, column in table.items():
            spread = data["time" if name == "time_s" else name].broadcast_like(concentration)
            np.testing.assert_allclose(spread.values.ravel(), column, rtol=1e-4)
        assert list(data[data.diameter.bounds][0]) == [
            table["diameter_low_um"][0],
            table["diameter_high_um"][0],
        ]
        names = ["concentration_per_cm3", "dn_dd_per_cm3_per_um", "water_content_g_per_m3"]
        assert [data[name].units for name in names] == ["cm-3", "cm-3 um-1", "g m-3"]


def test_long_tables_go_in_pieces(cornu, folder, tmp_path):
    rows = package.read_table(folder / "p.nc")
    package.write(tmp_path / "many.nc", {name: np.tile(rows[name], 2000) for name in rows})
    few = read_table(cornu(*SIZES, folder / "p.nc").stdout)
    many = read_table(cornu(*SIZES, "many.nc", "--parameter-file", folder / "p.nc.json").stdout)
    assert list(many["count"]) == list(2000 * few["count"])


def test_a_distribution_that_is_no_grid_is_a_list(folder, tmp_path):
    sizes = package.holo.sizes(folder / "p.nc", every="1s", sample_volume="geometric", device="cpu")
    package.write(tmp_path / "cut.nc", sizes[1:])
    with xarray.open_dataset(tmp_path / "cut.nc") as data:
        assert list(data["count"]) == list(sizes["count"][1:])


def test_failures_are_named_and_leave_nothing(cornu, folder, tmp_path):
    cornu(*SIZES, folder / "p.csv", "-o", "s.nc", env={"TMPDIR": str(tmp_path)})
    assert "a table has one" in cornu("track", "s.nc", status=1).stderr
    (tmp_path / "cut.nc").write_bytes((folder / "p.nc").read_bytes()[:3000])
    said = cornu("track", "cut.nc", "-o", "t.nc", status=1, env={"TMPDIR": str(tmp_path)}).stderr
    assert (said.count("\n"), "cut.nc" in said) == (1, True)
    lost = cornu(*SIZES, folder / "p.csv", "-o", "t.nc", status=1, env={"TMPDIR": "missing"})
    assert "$TMPDIR" in lost.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.nc", "s.nc", "s.nc.json"]
