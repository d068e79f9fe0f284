"""holo detect --follow, on holograms from the NumPy model of bench/tracer_holograms.py."""

import re
import resource
import subprocess

import numpy as np
import pytest

import cornu as package
import tracer_flows
import tracer_holograms
from support import COMMAND, read_table, run_cornu
from tracer_holograms import Scene

# Two whole windows and a part of a third. The hint saves the search for the smallest.
SPARSE = Scene(64, 0.003, frames=35, speed=1, diameter=3)
KEYWORDS = {"wavelength": "0.6328um", "pixel": "0.75um", "z": "20um:80um", "diameter": "3um"}
FOLLOW = ["holo", "detect", *SPARSE.options, "--diameter=3um", "--follow", "--device=cpu"]


def scored(rows, scene, places):
    truth = tracer_holograms.match(rows, places)
    found, false = tracer_holograms.score(scene, rows["frame"], truth, places)
    return found, false, *tracer_flows.score_links(rows["frame"], truth, rows["particle"])


def rows_by_frame(page):
    return re.search(r'"frames":\{[^}]*\}', page)[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With frames.npy, of which one is black, and optics.json."""
    folder = tmp_path_factory.mktemp("follow")
    frames, _ = tracer_holograms.record(SPARSE)
    np.save(folder / "first.npy", frames[0])
    run_cornu("holo", "calibrate", "first.npy", *SPARSE.options, "-o", "optics.json", cwd=folder)
    frames[15] = 0
    np.save(folder / "frames.npy", frames)
    return folder


@pytest.fixture(scope="module")
def command(folder):
    return [*FOLLOW, folder / "frames.npy", "--optics", folder / "optics.json"]


@pytest.fixture(scope="module")
def unbroken(folder, command):
    words = ["-o", "all.csv", "--residual", "all.npy", "--report", "all.html", "--threads=2"]
    assert "frame 15 skipped" in run_cornu(*command, *words, cwd=folder, status=3).stderr
    return read_table(folder / "all.csv")


def test_tracks_run_through_windows_and_a_skipped_frame(unbroken):
    places = tracer_holograms.tracks(SPARSE)
    found, false, _, wrong = scored(unbroken, SPARSE, places)
    assert (found, false, wrong) == (34 / 35, 0, 0)
    assert set(unbroken["particle"]) == set(range(places.shape[1]))


def test_a_track_has_one_size(unbroken):
    for particle in set(unbroken["particle"]):
        _, counts = np.unique(
            unbroken["diameter_um"][unbroken["particle"] == particle], return_counts=True
        )
        assert counts.max() >= 30
    assert np.median(abs(unbroken["diameter_um"] / SPARSE.diameter - 1)) < 0.01
    np.testing.assert_allclose(unbroken["longest_um"], unbroken["diameter_um"], rtol=1e-6)


def test_a_shrinking_particle_keeps_its_sizes(cornu, folder, tmp_path):
    diameters = np.linspace(4, 3, 8)
    cameras = [tracer_holograms.Camera(Scene(64, 0, diameter=each)) for each in diameters]
    frames = np.array([camera.light(np.array([[24.0, 22, 60]])) for camera in cameras])
    np.save(tmp_path / "in.npy", np.random.default_rng(0).normal(frames, 0.01).astype("f4"))
    rows = read_table(cornu(*FOLLOW, "in.npy", "--optics", folder / "optics.json").stdout)
    np.testing.assert_allclose(rows["diameter_um"], diameters, rtol=0.02)


@pytest.mark.usefixtures("unbroken")
def test_residuals_and_report_are_of_every_sound_frame(cornu, folder, command, tmp_path):
    residuals = np.load(folder / "all.npy")
    assert len(residuals) == 34
    cornu(*command, "--follow=false", "--frames=20:21", "--residual=20.npy")
    afresh = np.load(tmp_path / "20.npy").squeeze()
    assert np.std(residuals[19] - afresh) < 0.2 * np.std(afresh)
    page = (folder / "all.html").read_text()
    cornu(*command, "--follow=false", "--frames=14:17", "--report=few.html", status=3)
    cornu(*command, "--frames=14:17", "--report=followed.html", status=3)
    few, followed = ((tmp_path / name).read_text() for name in ("few.html", "followed.html"))
    assert rows_by_frame(followed) == rows_by_frame(few)
    assert '"view":{' in page


@pytest.mark.usefixtures("unbroken")
def test_it_resumes_to_the_same_bytes(cornu, folder, command, tmp_path):
    """The disk is full in the second window's note."""
    words = [*command, "--resume", "-o", "out.csv", "--residual", "out.npy", "--threads=1"]
    broken = subprocess.run(
        [COMMAND, *words],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert b"too large" in broken.stderr
    assert "flatten has changed" in cornu(*words, "--flatten=none", status=2).stderr
    said = cornu(*words, status=3).stderr
    assert "resuming at frame 17" in said
    assert "earlier frames" not in said
    for suffix in (".csv", ".npy"):
        assert (tmp_path / f"out{suffix}").read_bytes() == (folder / f"all{suffix}").read_bytes()
    assert not (tmp_path / "out.csv.resume").exists()


def test_a_throng_is_solved_from_its_first_frame(cornu, tmp_path):
    """A large drop among the tracers is one row."""
    scene = Scene(96, 0.04, frames=4)
    places, camera = tracer_holograms.tracks(scene), tracer_holograms.Camera(scene)
    drop = tracer_holograms.Camera(Scene(96, 0, diameter=8)).spectrum(np.array([[30.0, 40, 100]]))
    frames = np.array([camera.light(at, drop) for at in places])
    noisy = np.random.default_rng(0).normal(frames, tracer_holograms.NOISE)
    np.save(tmp_path / "in.npy", noisy.astype("f4"))
    done = cornu("holo", "detect", "in.npy", *scene.options, "--follow", "--device=cpu")
    rows = read_table(done.stdout)
    assert rows["diameter_um"][rows["diameter_um"] > 3] == pytest.approx([8] * 4, rel=0.02)
    found, false, right, wrong = scored(rows, scene, places)
    assert found > 0.95
    assert false < 0.02
    assert right > 0.95
    assert wrong < 0.02


def test_unrelated_frames_give_what_a_fresh_fit_does(cornu, folder, tmp_path):
    scenes = [Scene(64, 0.003, frames=1, diameter=3, seed=seed) for seed in range(4)]
    np.save(tmp_path / "in.npy", np.concatenate([tracer_holograms.record(s)[0] for s in scenes]))
    words = [*FOLLOW, "in.npy", "--optics", folder / "optics.json"]
    done = cornu(*words)
    rows, afresh = read_table(done.stdout), read_table(cornu(*words, "--follow=false").stdout)
    for name in ("frame", "x_um", "y_um", "z_um", "diameter_um"):
        np.testing.assert_allclose(rows[name], afresh[name], atol=0.05)
    assert "next to no particle could be followed" in done.stderr


def test_python_and_a_flow_agree_on_each_device(folder, device):
    frames = np.load(folder / "frames.npy")[:5]
    keywords = KEYWORDS | {"optics": str(folder / "optics.json"), "follow": True}
    detect = package.Operation("holo.detect", device=device, **keywords)
    rows = detect(frames)
    assert scored(rows, SPARSE, tracer_holograms.tracks(SPARSE)[:5]) == (1, 0, 1, 0)
    assert len(detect(frames[0])["particle"]) == len(rows["particle"]) // 5
    nodes = {
        "frames": {"type": "input"},
        "find": {"type": "holo.detect", "inputs": {"hologram": "frames"}, "parameters": keywords},
        "rows": {"type": "output", "inputs": {"value": "find"}},
    }
    flow = {"cornu_flow": 1, "nodes": nodes}
    flowed = package.run_flow(flow, {"frames": frames}, device=device)["rows"]
    for name in ("x_um", "diameter_um", "particle"):
        np.testing.assert_array_equal(flowed[name], rows[name])


@pytest.mark.usefixtures("unbroken")
def test_what_needs_single_frames_is_refused(cornu, folder, command):
    assert "gives no crops" in cornu(*command, "--crops", "crops", status=2).stderr
    assert (
        "only where method is fit"
        in cornu(*FOLLOW, folder / "frames.npy", "--method=quick", status=2).stderr
    )
    assert (
        "make the table without it" in cornu("holo", "sizes", folder / "all.csv", status=2).stderr
    )
    done = cornu(*command, "--frames=0:1", "--device=cpu,cpu")
    assert "only cpu is used" in done.stderr


def test_dask_refuses(folder, client):
    import cornu.dask

    with pytest.raises(package.UsageError, match="cannot be divided"):
        cornu.dask.run("holo.detect", folder / "frames.npy", client=client, follow=True, **KEYWORDS)
