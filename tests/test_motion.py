"""motion summary, msd and field, on motion whose truth is known."""

import json
import re

import numpy as np
import pytest
from scipy.interpolate import griddata

import cornu as package
import flows
import tracer_flows
from browser import Browser
from flows import node
from support import read_table, run_cornu


def table_of(places):
    """From an array by particle, frame and axis."""
    particle, frame = np.indices(places.shape[:2]).reshape(2, -1)
    columns = dict(zip(("x_um", "y_um", "z_um"), places.reshape(len(frame), -1).T, strict=False))
    return {"frame": frame, **columns, "particle": particle}


def walks(count, frames, axes=3, diffusion=0.5, seed=0):
    """At 20 frames a second, and far apart."""
    random = np.random.default_rng(seed)
    steps = random.normal(0, (2 * diffusion / 20) ** 0.5, (count, frames, axes))
    return np.cumsum(steps, axis=1) + random.uniform(0, 300, (count, 1, axes))


def blurred(places, noise):
    return np.random.default_rng(9).normal(places, noise)


def stacked(table, pattern, axes="xyz"):
    return np.column_stack([table[pattern.format(axis)] for axis in axes])


def relative_error(found, truth):
    return (np.mean((found - truth) ** 2) / np.mean(truth**2)) ** 0.5


@pytest.fixture
def motion(cornu, tmp_path):
    def run(command, table, *options, warning=None):
        tracer_flows.save(table, tmp_path / "in.csv")
        done = cornu("motion", command, "in.csv", "--device=cpu", *options)
        assert warning in done.stderr if warning else done.stderr == ""
        return read_table(done.stdout)

    return run


def test_msd_weighs_tracks_by_their_independent_pairs(motion):
    """The weights come from the covariance of overlapping steps, not from Qian's formula."""
    places, lengths = walks(4, 30), [30, 17, 9, 4]
    table = table_of(places)
    kept = table["frame"] < np.repeat(lengths, 30)
    found = motion("msd", {name: cells[kept] for name, cells in table.items()}, "--fps=20")
    assert list(found)[:2] == ["lag_s", "msd_um2"]
    np.testing.assert_allclose(found["lag_s"], np.arange(1, 30) / 20)
    for lag in range(1, 30):
        means, weights = [], []
        for path in (each[:n] for each, n in zip(places, lengths, strict=True) if n > lag):
            means.append(((path[lag:] - path[:-lag]) ** 2).sum(axis=1).mean())
            starts = np.arange(len(path) - lag)
            overlap = np.maximum(1 - abs(starts - starts[:, None]) / lag, 0)
            weights.append(1 / (overlap**2).mean())
        wanted = np.average(means, weights=weights)
        assert found["msd_um2"][lag - 1] == pytest.approx(wanted, rel=1e-4)


def test_msd_is_that_of_trackpy(motion):
    trackpy, pandas = pytest.importorskip("trackpy"), pytest.importorskip("pandas")
    table = pandas.DataFrame(table_of(walks(30, 150, axes=2).round(4)))
    table = table[(table.frame < 40 + 4 * table.particle) & (table.index % 37 != 5)]
    wanted = trackpy.emsd(table, 1, 20, max_lagtime=30, pos_columns=["x_um", "y_um"])
    found = motion("msd", dict(table.items()), "--fps=20", "--max-lag=30")
    np.testing.assert_allclose(found["lag_s"], wanted.index)
    np.testing.assert_allclose(found["msd_um2"], wanted, rtol=1e-9)


def test_diffusion_comes_back_through_track_with_its_clock_and_drift(cornu, tmp_path):
    drift = np.cumsum(np.random.default_rng(1).normal(0.1, 0.1, (2000, 3)), axis=0)
    table = table_of(blurred(walks(20, 2000) + drift, [0.1, 0.1, 0.5]))
    del table["particle"]
    tracer_flows.save(table | {"time_s": table["frame"] / 7}, tmp_path / "in.csv")
    for early, late in ([], ["--remove-drift"]), (["--remove-drift"], []):
        cornu("track", "in.csv", "--fps=20", "--device=cpu", "-o", "t.csv", *early)
        done = cornu("motion", "msd", "t.csv", "--device=cpu", *late)
        found = {name: cells[0] for name, cells in read_table(done.stdout).items()}
        assert done.stderr == ""
        assert found["lag_s"] == 0.05
        assert found["diffusion_um2_per_s"] == pytest.approx(0.5, rel=0.03)
        assert found["diffusion_z_um2_per_s"] == pytest.approx(0.5, rel=0.06)
        assert found["localisation_error_um"] == pytest.approx(0.1, rel=0.06)
        assert found["localisation_z_error_um"] == pytest.approx(0.5, rel=0.03)


@pytest.mark.parametrize(
    ("count", "frames", "noise"), [(40, 12, 0.1), (1, 800, 0.1), (20, 80, 0.6)]
)
def test_the_error_of_the_coefficient_is_its_scatter(count, frames, noise):
    pulls = []
    for seed in range(100):
        places = np.random.default_rng(seed + 500).normal(walks(count, frames, 2, seed=seed), noise)
        found = package.motion.msd(table_of(places), fps=20, max_lag=1, device="cpu")
        pulls.append(
            (found["diffusion_um2_per_s"][0] - 0.5) / found["diffusion_error_um2_per_s"][0]
        )
    assert abs(np.mean(pulls)) < 0.4
    assert 0.75 < np.std(pulls) < 1.3


def test_blur_within_the_exposure_is_allowed_for(motion):
    fine = walks(100, 200 * 20, axes=2, diffusion=0.5 / 20)
    table = table_of(blurred(fine.reshape(100, 200, 20, 2).mean(axis=2), 0.05))
    unaware = motion("msd", table, "--fps=20", warning="give the exposure")
    assert np.isnan(unaware["localisation_error_um"][0])
    found = motion("msd", table, "--fps=20", "--exposure=50ms")
    assert found["diffusion_um2_per_s"][0] == pytest.approx(0.5, rel=0.03)
    assert found["localisation_error_um"][0] == pytest.approx(0.05, rel=0.15)


def test_dropped_frames_count_in_the_lags(motion):
    kept = np.flatnonzero(np.arange(300) % 5 != 3)
    table = table_of(walks(100, 300)[:, kept])
    found = motion("msd", table | {"time_s": kept[table["frame"]] / 20}, "--max-lag=6")
    np.testing.assert_allclose(found["lag_s"], np.arange(1, 7) / 20)
    np.testing.assert_allclose(found["msd_um2"], 6 * 0.5 * found["lag_s"], rtol=0.03)
    assert found["diffusion_um2_per_s"][0] == pytest.approx(0.5, rel=0.03)


def test_msd_warns_of_what_is_not_diffusion_and_of_a_missing_clock(motion):
    flowing = walks(30, 100) + 0.2 * np.arange(100)[:, None]
    motion("msd", table_of(flowing), "--fps=20", warning="flow or drift")
    motion("msd", table_of(0.3 * np.sin(walks(30, 100) * 4)), "--fps=20", warning="confined")
    found = motion("msd", table_of(walks(30, 100)), warning="no times")
    assert np.isnan(found["lag_s"]).all()
    assert found["diffusion_um2_per_frame"][0] == pytest.approx(0.025, rel=0.1)


def test_summary_measures_paths_without_their_noise(motion):
    angle = np.linspace(0, np.pi, 101)
    arc = 20 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    line = np.linspace([0, 0, 0], [30, 0, 40], 101)
    table = table_of(blurred(np.stack([arc, line]), 0.3))
    table |= {"particle": 70 - 65 * table["particle"], "diameter_um": 2 + table["particle"]}
    lone = {"frame": [7, 7], "particle": [99, -1]}
    found = motion(
        "summary",
        {name: np.r_[cells, lone.get(name, [1, 1])] for name, cells in table.items()},
        "--fps=50",
        warning="not free diffusion",
    )
    for name, wanted in {
        "particle": [5, 70, 99],
        "last_frame": [100, 100, 7],
        "detections": [101, 101, 1],
        "duration_s": [2, 2, 0],
        "diameter_um": [3, 2, 1],
        "path_um": [50, 20 * np.pi, 0],
        "straightness": [1, 2 / np.pi, np.nan],
        "speed_um_per_s": [25, 10 * np.pi, np.nan],
        "vx_um_per_s": [15, -20, np.nan],
    }.items():
        np.testing.assert_allclose(found[name], wanted, rtol=0.02, err_msg=name)


def test_summary_gives_each_track_its_own_diffusion(motion):
    places = np.r_[walks(3, 3000, diffusion=0.2), walks(3, 3000, diffusion=2)]
    found = motion("summary", table_of(blurred(places, 0.05)), "--fps=20")
    np.testing.assert_allclose(found["diffusion_um2_per_s"], [0.2] * 3 + [2] * 3, rtol=0.12)


@pytest.mark.parametrize("command", ["summary", "msd"])
@pytest.mark.parametrize(("count", "swimmers"), [(1, 1), (12, 12), (40, 2)])
def test_straight_tracks_get_no_coefficient_without_a_warning(motion, command, count, swimmers):
    places = walks(count, 30)
    places[:swimmers, :, 0] += 2 * np.arange(30)
    motion(command, table_of(places), "--fps=20", warning="not free diffusion")


def carried(velocity, count, frames, axes=3, noise=0.2):
    """Tracks in a flow that is a function of place and frame."""
    places = [np.random.default_rng(2).uniform(-150, 150, (count, axes))]
    for frame in range(frames - 1):
        half = places[-1] + velocity(places[-1], frame) / 2
        places.append(places[-1] + velocity(half, frame + 0.5))
    return table_of(blurred(np.stack(places, axis=1), noise))


def vortex(at, _=0):
    """A Gaussian stream function."""
    return 0.08 * np.exp(-(at**2).sum(axis=1) / 80**2)[:, None] * at[:, ::-1] * [-1, 1]


def test_a_vortex_in_a_plane_with_a_hole_and_wrong_links(motion):
    table = carried(vortex, 900, 20, axes=2)
    stray = table["particle"] < 8
    table["x_um"] += stray * 15 * table["frame"] * (table["frame"] < 2)
    kept = ~(stray & (table["frame"] > 1)) & (
        np.hypot(table["x_um"] - 110, table["y_um"] - 110) > 70
    )
    found = motion("field", {name: cells[kept] for name, cells in table.items()}, "--spacing=10um")
    assert "z_um" not in found
    at, velocity = stacked(found, "{}_um", "xy"), stacked(found, "v{}_um_per_frame", "xy")
    known = ~np.isnan(velocity[:, 0])
    assert not known[np.hypot(*(at - 120).T) < 25].any()
    assert known[(np.hypot(*(at - 110).T) > 75) & (abs(at).max(axis=1) < 140)].all()
    assert relative_error(velocity[known], vortex(at[known])) < 0.03
    square = (at[known] ** 2).sum(axis=1) / 80**2
    vorticity = 0.16 * (1 - square) * np.exp(-square)
    assert relative_error(found["vorticity_z_per_frame"][known], vorticity) < 0.1


def shear(at, _=0):
    return (4 + at[:, 1:2] / 50) * np.eye(at.shape[1])[0]


@pytest.mark.parametrize(("count", "axes"), [(15, 2), (150, 2), (12, 3)])
def test_no_velocity_of_a_clean_shear_is_left_out(motion, count, axes):
    found = motion("field", carried(shear, count, 30, axes, noise=0.02))
    assert np.nanmedian(found["vorticity_z_per_frame"]) == pytest.approx(-1 / 50, rel=0.02)


@pytest.mark.parametrize("options", [[], ["--fps=1"]])
def test_a_dropped_frame_spoils_no_speed(motion, options):
    table = carried(shear, 15, 20, axes=2, noise=0.02)
    table = {name: cells[table["frame"] != 9] for name, cells in table.items()}
    table["frame"] -= table["frame"] > 9
    found = motion("summary", table, *options, warning="dropped after frame 8,")
    speed = found["vx_um_per_s" if options else "vx_um_per_frame"]
    np.testing.assert_allclose(speed, 4 + found["y_um"] / 50, atol=0.01)


@pytest.mark.parametrize("options", [[], ["--divergence-free"], ["--per-frame", "--fps=10"]])
def test_a_field_in_a_plane_is_written_as_vtk(cornu, tmp_path, options):
    tracer_flows.save(carried(shear, 100, 4, axes=2, noise=0.001), tmp_path / "in.csv")
    cornu("motion", "field", "in.csv", "--device=cpu", *options, "-o", "f.vtk")
    content = (tmp_path / "f.vtk").read_bytes()
    assert (b"RECTILINEAR_GRID" in content) == ("--per-frame" not in options)
    numbers = re.split(rb"VECTORS vorticity_per_\w+ double\n", content)[1]
    count = int(re.search(rb"POINT_DATA (\d+)", content)[1])
    vorticity = np.nanmedian(np.frombuffer(numbers, ">f8", 3 * count).reshape(-1, 3), axis=0)
    assert vorticity == pytest.approx([0, 0, -0.2 if "--fps=10" in options else -0.02], rel=0.02)


def test_the_errors_of_a_field_are_its_scatter(motion):
    found = motion("field", table_of(walks(3000, 8) + np.arange(8)[:, None] * [2, 0, 0]))
    misses = abs(stacked(found, "v{}_um_per_frame") - [2, 0, 0])
    assert 0.55 < np.mean(misses < stacked(found, "v{}_error_um_per_frame")) < 0.8


def cells(at, frame):
    """Taylor-Green cells that grow stronger."""
    x, y, z = at.T / 100
    parts = [np.cos(x) * np.sin(y), np.sin(x) * np.cos(y), -2 * np.sin(x) * np.sin(y) * np.tan(z)]
    return (2 + frame / 2) * np.column_stack(parts) * np.cos(z)[:, None] * [1, 1, -1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("motion")
    tracer_flows.save(carried(cells, 700, 6, noise=0.1), folder / "t.csv")
    return folder


def field_of(folder, *options):
    flags = ("--fps=10", "--spacing=30um", "--device=cpu")
    done = run_cornu("motion", "field", "t.csv", *flags, *options, cwd=folder)
    assert done.stderr == ""
    return done.stdout and read_table(done.stdout)


def test_fields_follow_the_frames_and_lose_their_divergence(folder):
    errors, divergences = [], []
    for options in [], ["--divergence-free"]:
        found = field_of(folder, "--per-frame", *options)
        at, velocity = stacked(found, "{}_um"), stacked(found, "v{}_um_per_s")
        inner = abs(at).max(axis=1) <= 120
        truth = 10 * cells(at, found["frame"][:, None])
        errors.append(relative_error(velocity[inner], truth[inner]))
        grid = velocity.reshape(6, *(len(set(at[:, axis])) for axis in (2, 1, 0)), 3)
        slopes = sum(np.gradient(grid[..., axis], 30, axis=3 - axis) for axis in range(3))
        divergences.append(np.nanmax(abs(slopes[:, 2:-2, 2:-2, 2:-2])))
    assert errors[1] < errors[0] < 0.05
    assert divergences[1] < 1e-4 * divergences[0]


def test_a_flow_that_expands_is_not_silently_made_free_of_divergence(motion):
    table = carried(lambda at, _: 0.02 * at, 300, 6)
    divergence = motion("field", table)["divergence_per_frame"]
    assert np.nanmedian(divergence) == pytest.approx(0.06, rel=0.02)
    motion("field", table, "--divergence-free", warning="do not follow such a flow")


@pytest.mark.parametrize("options", [(), ("--per-frame", "--spacing=100um")])
def test_the_abc_flow_is_better_than_linear_interpolation(cornu, shared, tmp_path, options):
    cornu("track", shared / "data/tracks/abc.csv", "--device=cpu", "-o", "t.csv")
    found = read_table(cornu("motion", "field", "t.csv", "--device=cpu", *options).stdout)
    tracks = read_table(tmp_path / "t.csv")
    used = ~np.isnan(tracks["vx_um_per_frame"]) & (tracks["frame"] == 5 if options else True)
    rows = found["frame"] == 5 if options else slice(None)
    at, velocity = stacked(found, "{}_um")[rows], stacked(found, "v{}_um_per_frame")[rows]
    x, y, z = 2 * np.pi / 900 * at.T
    parts = (
        np.sin(z) + 0.6 * np.cos(y),
        0.8 * np.sin(x) + np.cos(z),
        0.6 * np.sin(y) + 0.8 * np.cos(x),
    )
    truth = 15 * np.column_stack(parts)
    known = ~np.isnan(velocity[:, 0])
    assert known.mean() > 0.95
    assert relative_error(velocity[known], truth[known]) < 0.05
    errors = stacked(found, "v{}_error_um_per_frame")[rows]
    assert 0.6 < np.mean(abs(velocity - truth)[known] < errors[known]) < 0.76
    linear = griddata(stacked(tracks, "{}_um")[used], stacked(tracks, "v{}_um_per_frame")[used], at)
    both = known & ~np.isnan(linear[:, 0])
    assert relative_error(velocity[both], truth[both]) < relative_error(linear[both], truth[both])


@pytest.mark.parametrize("options", [(), ("--per-frame",)])
def test_a_field_is_a_grid_in_netcdf(folder, options):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    table = field_of(folder, *options)
    field_of(folder, *options, "-o", "f.nc")
    with xarray.open_dataset(folder / "f.nc") as data:
        assert data.vx_um_per_s.dims == ("time",) * len(options) + ("z", "y", "x")
        assert (data.x.units, data.vorticity_y_per_s.units) == ("um", "s-1")
        for name, column in table.items():
            variable = data[name if name in data else name.split("_")[0]]
            spread = variable.broadcast_like(data.vx_um_per_s)
            np.testing.assert_allclose(spread.values.ravel(), column, rtol=1e-9)


def test_a_field_is_a_grid_in_vtk(folder):
    table = field_of(folder)
    field_of(folder, "-o", "f.vtk")
    content = (folder / "f.vtk").read_bytes()
    x, y, z = (np.unique(table[f"{axis}_um"]) for axis in "xyz")
    assert b"RECTILINEAR_GRID\nDIMENSIONS %d %d %d\n" % (len(x), len(y), len(z)) in content
    for heading, wanted in {
        b"Y_COORDINATES %d" % len(y): y,
        b"VECTORS velocity_um_per_s": stacked(table, "v{}_um_per_s").ravel(),
        b"VECTORS vorticity_per_s": stacked(table, "vorticity_{}_per_s").ravel(),
    }.items():
        numbers = np.frombuffer(content.split(heading + b" double\n")[1], ">f8", len(wanted))
        np.testing.assert_array_equal(numbers, wanted)


@pytest.mark.filterwarnings("ignore:.*not free diffusion")
@pytest.mark.parametrize("name", ["summary", "msd", "field"])
def test_flows_and_python_give_the_table_of_the_command(cornu, folder, tmp_path, name):
    tracks = folder / "t.csv"
    wanted = cornu("motion", name, tracks, "--fps=10", "--threads=1", "--device=cpu").stdout
    package.write(tmp_path / "p.csv", getattr(package.motion, name)(tracks, fps=10, device="cpu"))
    assert (tmp_path / "p.csv").read_text() == wanted
    nodes = {
        "in": node("read_table", path=str(tracks)),
        "it": node(f"motion.{name}", {"tracks": "in"}, fps=10),
        "out": flows.write("it", "-"),
    }
    (tmp_path / "flow.json").write_text(flows.text(nodes))
    assert cornu("run", "flow.json", "--threads=3", "--device=cpu").stdout == wanted


@pytest.mark.parametrize(
    ("command", "text", "status", "cause"),
    [
        ("msd", "frame,x_um,y_um\n0,1,2\n", 1, "no column particle"),
        ("msd", "frame,x_um,y_um,particle\n0,1,2,4\n0,2,2,4\n", 1, "4 is twice in frame 0"),
        ("summary", "frame,x_um,y_um,particle\n0,1,2,a\n", 1, "whole numbers"),
        ("field", "frame,x_um,y_um,particle\n0,1,2,0\n1,2,2,0\n", 1, "too few tracks"),
        ("field --per-frame", "frame,x_um,y_um,particle\n", 1, "too few tracks"),
        ("summary", "frame,x_um,y_um,particle\n", 0, ""),
        ("msd --fps=9", "frame,x_um,y_um,particle\n", 0, "too short"),
        ("msd --fps=9 --exposure=1s", "frame,x_um,y_um,particle\n0,1,2,0\n1,2,2,0\n", 2, "longer"),
    ],
)
def test_a_table_that_will_not_do_is_explained(cornu, tmp_path, command, text, status, cause):
    (tmp_path / "in.csv").write_text(text)
    assert cause in cornu("motion", *command.split(), "in.csv", status=status).stderr


def test_the_report_shows_a_flow_or_diffusion_as_the_tracks_have_it(cornu, tmp_path):
    browser = Browser(tmp_path / "profile")
    try:
        for table, flowing in (
            (carried(vortex, 300, 20, axes=2), True),
            (table_of(walks(60, 99)), False),
        ):
            tracer_flows.save(table, tmp_path / "in.csv")
            cornu("track", "in.csv", "--fps=20", "--device=cpu", "-o", "t.csv", "--report=r.html")
            browser.load((tmp_path / "r.html").as_uri())
            assert not browser.faults
            assert ("Mean flow" in browser.each("h2")) == flowing
            assert len(browser.each(".tracks tr")) == 11
            shown = re.search(r"D = ([\d.]+)", browser.evaluate("document.body.innerText"))
            msd = read_table(cornu("motion", "msd", "t.csv").stdout)
            if flowing:
                assert not shown
                nodes = np.array(json.loads(browser.each("#data")[0])["motion"]["flow"]["nodes"])
                assert relative_error(nodes[:, 2:4], 20 * vortex(nodes[:, :2])) < 0.1
            else:
                assert float(shown[1]) == pytest.approx(msd["diffusion_um2_per_s"][0], abs=0.001)
    finally:
        browser.close()
