import json
import re
import subprocess
import sys

import numpy as np
import pytest

import tracer_flows
from support import read_table

BOX = (600, 600, 600)
CELLS = tracer_flows.cellular_flow(600, 20)
RANDOM = np.random.default_rng(5)
OWN_STEPS = RANDOM.normal(size=(750, 3)) * 3 + [40, 0, 0]


@pytest.fixture
def track(cornu, tmp_path):
    def run(table, *options):
        tracer_flows.save(
            {name: np.asarray(cells) for name, cells in table.items()}, tmp_path / "in.csv"
        )
        return read_table(cornu("track", "in.csv", "--device", "cpu", *options).stdout)

    return run


def score(tracks):
    return tracer_flows.score_links(tracks["frame"], tracks["truth"], tracks["particle"])


def path(frames, x, y=0, z=0):
    columns = np.broadcast_arrays(frames, x, y, z)
    return dict(zip(["frame", "x_um", "y_um", "z_um"], columns, strict=True))


# The usual distance between particles is 66 um.
RECORDINGS = {
    "steps of a third of the spacing": tracer_flows.record(CELLS, 750, 12, BOX),
    "steps of 0.6 of the spacing": tracer_flows.record(
        tracer_flows.cellular_flow(700, 40), 750, 12, BOX
    ),
    "a stream of twice the spacing": tracer_flows.record(
        lambda at: CELLS(at) / 4 + [150, 30, 0], 750, 12, BOX
    ),
    "depth 40 times as noisy": tracer_flows.record(CELLS, 750, 12, BOX, noise=(0.3, 12)),
    "two frames": tracer_flows.record(CELLS, 750, 2, BOX),
    "random walks": tracer_flows.record(lambda at: RANDOM.normal(size=at.shape) * 4, 750, 12, BOX),
    "a spray, each drop at its own speed": tracer_flows.record(lambda at: OWN_STEPS, 750, 12, BOX),
    "five particles": tracer_flows.record(CELLS, 5, 200, BOX),
    "no motion": tracer_flows.record(np.zeros_like, 100, 6, BOX, noise=(0, 0)),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_links_without_options(track, name):
    right, wrong = score(track(RECORDINGS[name]))
    assert right >= 0.99
    assert wrong <= 0.005


@pytest.mark.parametrize(("step", "depth_noise"), [(0, 2), (1, 20)])
def test_a_lone_particle_that_barely_moves_keeps_its_track(track, step, depth_noise):
    frames = np.arange(50)
    x, y, z = np.random.default_rng(0).normal(size=(3, 50)) * [[0.2], [0.2], [depth_noise]]
    assert set(track(path(frames, x + step * frames, y, z))["particle"]) == {0}


def test_tracks_form_again_after_a_flow_starts_from_rest(track):
    steps = iter([0] * 10 + [40] * 20)
    tracks = track(
        tracer_flows.record(lambda at: 0 * at + [next(steps), 0, 0], 500, 30, (1000,) * 3)
    )
    right, wrong = score({name: cells[tracks["frame"] > 10] for name, cells in tracks.items()})
    assert right >= 0.99
    assert wrong <= 0.005


@pytest.mark.parametrize("stuck", [400, 475])
def test_particles_that_move_among_stuck_ones_keep_their_tracks(track, stuck):
    steps = np.where(np.arange(500)[:, None] < stuck, 0, [30, 0, 0])
    table = tracer_flows.record(lambda _: steps, 500, 20, (1000,) * 3)
    for options in [], ["--gate", "45um"]:
        right, wrong = score(track(table, *options))
        assert right >= 0.99
        assert wrong <= 0.005


def test_false_detections_stay_unlinked_and_draw_a_warning(cornu, track):
    places = np.random.default_rng(6).uniform(0, 1000, (3, 20, 500))
    places[:, :, :400] = places[:, :1, :400]
    tracks = track(path(np.repeat(np.arange(20), 500), *places.reshape(3, -1)))
    assert np.bincount(np.bincount(tracks["particle"].astype(int)))[[1, 20]].tolist() == [2000, 400]
    assert "linked to no other" in cornu("track", "in.csv", "--device", "cpu").stderr


def test_a_flow_that_keeps_reversing_is_linked(track):
    steps = iter(np.diff(20 * np.sin(1.2 * np.arange(22))))
    table = tracer_flows.record(lambda at: 0 * at + [next(steps), 0, 0], 300, 20, (1000,) * 3)
    assert score(track(table))[0] >= 0.95
    assert score(track(table, "--gate", "45um"))[0] >= 0.99


def test_a_crowded_field_draws_a_warning_of_its_wrong_links(cornu, track):
    walk = np.random.default_rng(7)
    table = tracer_flows.record(lambda at: walk.normal(size=at.shape) * 10, 400, 12, (490,) * 3)
    wrong = score(track(table))[1]
    told = re.search(r"compete for (\d+)%", cornu("track", "in.csv", "--device", "cpu").stderr)
    assert 0.5 * wrong < int(told[1]) / 100 < 2 * wrong
    track(RECORDINGS["random walks"])
    assert cornu("track", "in.csv", "--device", "cpu").stderr == ""


@pytest.mark.parametrize(
    ("count", "frames", "shape"),
    [(200, 12, "box"), (600, 2, "box"), (150, 12, "plane"), (150, 12, "jet"), (3, 200, "box")],
)
def test_unrelated_positions_are_not_linked_and_the_message_says_why(
    cornu, track, count, frames, shape
):
    random = np.random.default_rng(8)
    x, y, z = random.uniform(-10, 10, (3, count * frames)) ** (5 if shape == "jet" else 1) * 50
    table = path(np.repeat(np.arange(frames), count), x, y, z * (shape != "plane"))
    # Two sizes of bead must not pass for evidence.
    table["diameter_um"] = random.choice([5, 10], len(x)) * random.normal(1, 0.01, len(x))
    assert len(set(track(table)["particle"])) >= len(x) - 2
    assert "no better than chance" in cornu("track", "in.csv", "--device", "cpu").stderr
    gated = cornu("track", "in.csv", "--device", "cpu", "--gate", "1m").stderr
    assert "within the gate fit no better than chance" in gated


def directions(count, seed):
    steps = np.random.default_rng(seed).normal(size=(count, 3))
    return steps / np.linalg.norm(steps, axis=1)[:, None]


def test_three_kinds_of_motion_in_one_recording(track):
    steps = np.r_[np.zeros((300, 3)), np.tile([30, 0, 0], (50, 1)), 25 * directions(12, 1)]
    tracks = track(tracer_flows.record(lambda _: steps, len(steps), 15, BOX))
    for first, end in (0, 300), (300, 350), (350, 362):
        kind = np.isin(tracks["truth"] % len(steps), range(first, end)) & (tracks["truth"] >= 0)
        assert score({name: cells[kind] for name, cells in tracks.items()})[0] >= 0.95
    assert score(tracks)[1] <= 0.005


def test_particles_that_stop_and_go_keep_their_tracks(track):
    moves = iter(np.cumsum(np.random.default_rng(2).random((40, 100, 1)) < 0.1, axis=0) % 2)
    steps = 12 * directions(100, 2)
    right, wrong = score(track(tracer_flows.record(lambda _: steps * next(moves), 100, 40, BOX)))
    assert right >= 0.99
    assert wrong <= 0.005


def test_links_follow_an_uneven_clock_but_not_one_that_only_jitters(cornu, track):
    random = np.random.default_rng(3)
    for intervals in random.choice([1, 1, 1, 2, 3], 12), random.uniform(0.5, 1.8, 12):
        flows = (tracer_flows.cellular_flow(600, 15 * interval) for interval in intervals)
        table = tracer_flows.record(lambda at, flows=flows: next(flows)(at), 300, 12, BOX)
        times = np.r_[0, np.cumsum(intervals)] / 100
        assert score(track(table | {"time_s": times[table["frame"].astype(int)]}))[0] >= 0.995
    table = tracer_flows.record(CELLS, 300, 12, BOX)
    stamps = (np.arange(12) + np.r_[0, random.uniform(-0.4, 0.4, 10), 0]) / 100
    assert score(track(table | {"time_s": stamps[table["frame"].astype(int)]}))[0] >= 0.995
    assert "taken as 0.01 s apart" in cornu("track", "in.csv", "--device", "cpu").stderr


def sheared(times, count=150, noise=0.03):
    """Steps of 1 to 6 um in a unit of time. The frames are numbered without gaps."""
    random = np.random.default_rng(4)
    frame, truth = np.indices((len(times), count)).reshape(2, -1)
    x, y = random.uniform(0, 500, (2, count))[:, truth]
    x, y = random.normal([x + (1 + y / 100) * np.asarray(times)[frame], y], noise)
    return {"frame": frame, "truth": truth, "x_um": x, "y_um": y}


@pytest.mark.parametrize(
    ("count", "lost", "named", "options"),
    [
        (150, [15], "frame 14,", []),
        (12, [8, 13, 14], "frames 7, 11,", ["--fps=1"]),
        (40, [1, 28], "frames 0, 26,", []),
    ],
)
def test_frames_dropped_without_a_trace_are_allowed_for(cornu, track, count, lost, named, options):
    times = np.delete(np.arange(30), lost)
    tracks = track(sheared(times, count), *options)
    assert len(set(tracks["particle"])) == count
    speed = tracks["vx_um_per_s" if options else "vx_um_per_frame"]
    np.testing.assert_allclose(speed, 1 + tracks["y_um"] / 100, atol=0.02)
    if options:
        np.testing.assert_array_equal(np.unique(tracks["track_time_s"]), times)
    assert f"dropped after {named}" in cornu("track", "in.csv", "--device=cpu").stderr


def test_a_change_of_speed_and_whole_pixels_are_no_dropped_frames(cornu, track):
    coarse = sheared(np.arange(300) * 0.4, count=3)
    for table in sheared(np.cumsum([1] * 10 + [2] * 10)), coarse | {"x_um": coarse["x_um"].round()}:
        track(table)
        assert "dropped" not in cornu("track", "in.csv", "--device=cpu").stderr


def test_the_frame_at_which_most_tracks_end_is_named(cornu, track):
    table = sheared(np.arange(20))
    track(table | {"y_um": table["y_um"] + 1000 * (table["frame"] > 11)})
    assert "most tracks end at frame 11;" in cornu("track", "in.csv", "--device=cpu").stderr


def test_stated_errors_keep_noisy_detections_on_their_tracks(track):
    random = np.random.default_rng(4)
    table = tracer_flows.record(tracer_flows.cellular_flow(600, 10), 750, 10, BOX, noise=(0, 0))
    errors = np.where(random.random(len(table["frame"])) < 0.15, 10, 1) * [[0.4], [0.4], [3]]
    stated = {}
    for axis, error in zip("xyz", errors, strict=True):
        table[f"{axis}_um"] = random.normal(table[f"{axis}_um"], error)
        stated[f"{axis}_error_nm"] = 1000 * error
    lost_without, lost = (1 - score(track(table | more))[0] for more in ({}, stated))
    assert lost < min(0.01, lost_without / 2)


def test_diameters_tell_crowded_particles_apart(track):
    random = np.random.default_rng(5)
    steps = iter(random.normal(size=(12, 300, 3)) * [6, 6, 0])
    table = tracer_flows.record(lambda _: next(steps), 300, 12, (520, 520, 0), (0.3, 0))
    sizes = random.lognormal(2, 0.4, 5000)[table["truth"].astype(int)]
    sizes *= random.normal(1, 0.02, len(sizes))
    assert score(track(table))[0] < 0.85
    assert score(track(table | {"diameter_um": sizes}))[0] > 0.96


def test_tracks_are_joined_across_long_gaps_and_newcomers_are_not(track):
    table = tracer_flows.record(tracer_flows.cellular_flow(600, 2), 100, 70, BOX, missed=0)
    hidden = (abs(table["frame"] - 25 - table["truth"] % 20) < 10) & (table["truth"] >= 0)
    tracks = track({name: cells[~hidden] for name, cells in table.items()}, "--gap", 100)
    real = tracks["truth"] >= 0
    pairs = set(zip(tracks["truth"][real], tracks["particle"][real], strict=True))
    assert len(pairs) <= 1.05 * len(set(tracks["truth"][real]))
    assert len(pairs) <= len(set(tracks["particle"][real])) + 1


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ("random.csv", 6000),
        ("unrelated.csv", 26),
        ("fast.csv", 100),
        ("stuck.csv", 215),
        ("swimmers.csv", 55),
        ("stop-and-go.csv", 2),
        ("dropped.csv", 30),
        ("long-gap.csv --gap 200 --gate 10um", 1),
    ],
)
def test_tables_that_once_misled(cornu, shared, arguments, count):
    name, *options = arguments.split()
    done = cornu("track", shared / "faults/tracks" / name, "--device", "cpu", *options)
    tracks = read_table(done.stdout)
    truth = tracks.get("id", tracks.get("truth", tracks["particle"]))
    assert len(set(tracks["particle"])) == count
    assert len(set(zip(truth, tracks["particle"], strict=True))) == count


def test_links_in_a_plane(track):
    table = tracer_flows.record(
        lambda at: CELLS(at) * [0.5, 0.5, 0], 400, 12, (600, 600, 0), (0.3, 0)
    )
    del table["z_um"]
    right, wrong = score(track(table))
    assert right >= 0.99
    assert wrong <= 0.005


def shared_score(shared, found, stem):
    scorer = shared / "tools/score_particles.py"
    return json.loads(subprocess.check_output([sys.executable, scorer, found, shared / stem]))


def test_links_of_the_abc_flow(cornu, shared, tmp_path):
    cornu("track", shared / "data/tracks/abc.csv", "-o", "tracks.csv")
    result = shared_score(shared, tmp_path / "tracks.csv", "data/tracks/abc")
    assert result["links_right"] >= 0.99 * result["links_true"]
    assert result["links_wrong"] <= 0.005 * result["links_true"]


def test_links_of_the_vortex_from_its_holograms(cornu, shared, tmp_path):
    stem = "data/holo/synthetic/vortex"
    optics = ("--wavelength", "632.8nm", "--pixel", "0.75um", "--z", "50um:450um")
    cornu("holo", "detect", shared / stem, *optics, "--background", "median", "-o", "found.csv")
    cornu("track", "found.csv", "-o", "tracks.csv")
    result = shared_score(shared, tmp_path / "tracks.csv", stem)
    assert result["links_right"] >= 0.97 * result["links_true"]
    assert result["links_wrong"] <= 0.005 * result["links_true"]


def test_links_depend_on_neither_threads_nor_frame_order_nor_origin(track):
    table = RECORDINGS["steps of a third of the spacing"]
    first = track(table, "--threads", 1)
    backwards = np.argsort(-table["frame"], kind="stable")
    moved = {name: column[backwards] for name, column in table.items()}
    moved["frame"] = 1000 + 10 * moved["frame"]
    assert np.array_equal(first["particle"], track(moved, "--threads", 3)["particle"])


@pytest.mark.parametrize(("gap", "tracks"), [(0, 3), (1, 2), (2, 1)])
def test_gaps_close_up_to_the_limit(track, gap, tracks):
    frames = np.array([0, 1, 2, 3, 5, 6, 7, 10, 11])
    assert len(set(track(path(frames, 10 * frames), "--gap", gap)["particle"])) == tracks


@pytest.mark.parametrize(
    ("last_frame", "aside", "deeper", "linked"),
    [
        (20, 1.8, 0, True),
        (20, 2.2, 0, False),
        (20, 0, 9, True),
        (20, 0, 11, False),
        (21, 3, 0, True),
    ],
)
def test_given_gates_are_kept_and_grow(track, last_frame, aside, deeper, linked):
    frames = np.array([*range(20), last_frame])
    table = path(frames, frames, aside * (frames >= 20), deeper * (frames >= 20))
    names = track(table, "--gate", "2um", "--gate-z", "10um")["particle"]
    assert list(names) == [0] * 20 + [0 if linked else 1]


def test_velocities_are_exact_on_a_parabola_and_take_their_unit_from_the_clock(track):
    frames = np.array([0, 1, 2, 3, 4, 6, 7, 8])
    table = path(frames, 20 * frames + frames**2 / 4, -3 * frames, 7)
    per_frame = track(table)
    np.testing.assert_allclose(per_frame["vx_um_per_frame"], 20 + frames / 2, rtol=1e-6)
    np.testing.assert_allclose(per_frame["vz_um_per_frame"], 0)
    np.testing.assert_allclose(track(table, "--fps", 500)["vy_um_per_s"], -1500, rtol=1e-6)
    timed = track({**table, "time_s": 100 + frames / 4})
    np.testing.assert_allclose(timed["vy_um_per_s"], -12, rtol=1e-6)


def test_smoothing_averages_noise_as_least_squares_does(track):
    frames = np.arange(400)
    table = path(frames, 30 * frames + np.random.default_rng(0).normal(size=400))
    for window in (5, 11):
        spread = track(table, "--smooth", window)["vx_um_per_frame"][10:-10].std()
        assert spread == pytest.approx((12 / (window**3 - window)) ** 0.5, rel=0.2)


TABLE = """frame,x_um,y_um,z_um,note
1,11.5,5,100.25,"b, quoted"
0,1.5,5,100.25,a
1,900,900,900,alone
2,21.5,5,100.25,c
"""


def test_other_columns_stay_and_short_tracks_can_go(cornu, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    tracks = read_table(cornu("track", "in.csv").stdout)
    assert list(tracks["note"]) == ["a", "b, quoted", "alone", "c"]
    assert list(tracks["particle"]) == [0, 0, 1, 0]
    np.testing.assert_array_equal(tracks["vx_um_per_frame"], [10, 10, np.nan, 10])
    kept = read_table(cornu("track", "in.csv", "--min-length", 2).stdout)
    assert list(kept["note"]) == ["a", "b, quoted", "c"]


def test_reads_a_table_as_a_spreadsheet_saves_it(cornu, tmp_path):
    lines = ["\ufeffRun 7;;;", "Z (mm);Frame;X (µm);Y_UM", "0,1;0,0;1,5;5", ";;;", "0,102;1;11,5;5"]
    (tmp_path / "in.csv").write_bytes("\r\n".join(lines).encode())
    tracks = read_table(cornu("track", "in.csv").stdout)
    assert [tracks[f"v{axis}_um_per_frame"][0] for axis in "xyz"] == pytest.approx([10, 0, 2])


def test_a_table_without_rows_gives_none(cornu, tmp_path):
    (tmp_path / "in.csv").write_text("frame,x_um,y_um,z_um\n")
    assert cornu("track", "in.csv").stdout.splitlines() == [
        "frame,x_um,y_um,z_um,particle,vx_um_per_frame,vy_um_per_frame,vz_um_per_frame,"
        "vx_error_um_per_frame,vy_error_um_per_frame,vz_error_um_per_frame"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x_um,y_um\n1,2\n", "no column frame"),
        ("frame,x,y\n0,1,2\n", "x has no unit"),
        ("frame,x_um,y_um,z\n0,1,2,3\n", "z has no unit"),
        ("frame,x_um,y_um\n0,1,2\n1,oops,2\n", "x_um in data row 2 is 'oops'"),
        ("frame,x_um,y_um\n0,1,2\n1,1,\n", "y_um in data row 2 is empty"),
        ("frame,x_um,y_um\n0.5,1,2\n", "whole number"),
    ],
)
def test_a_bad_table_is_explained(cornu, tmp_path, text, cause):
    (tmp_path / "in.csv").write_text(text)
    assert cause in cornu("track", "in.csv", "-o", "out.csv", status=1).stderr
    assert not (tmp_path / "out.csv").exists()


def test_vtk_has_a_line_for_each_track(cornu, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)
    cornu("track", "in.csv", "--fps", 10, "-o", "tracks.vtk")
    content = (tmp_path / "tracks.vtk").read_bytes()

    def numbers(heading, dtype, count):
        return np.frombuffer(content.split(b"\n" + heading + b"\n")[1], dtype, count)

    assert content.startswith(b"# vtk DataFile Version 3.0\n")
    assert list(numbers(b"POINTS 4 double", ">f8", 12)[::3]) == [1.5, 11.5, 900, 21.5]
    assert list(numbers(b"LINES 1 4", ">i4", 4)) == [3, 0, 1, 3]
    assert list(numbers(b"VERTICES 1 2", ">i4", 2)) == [1, 2]
    assert list(numbers(b"VECTORS velocity_um_per_s double", ">f8", 3)) == [100, 0, 0]
    assert list(numbers(b"frame 1 4 double", ">f8", 4)) == [0, 1, 1, 2]
