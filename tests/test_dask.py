"""cornu.dask on a local cluster of two workers, beside a single process."""

import contextlib
import os
import signal

import numpy as np
import pytest

import cornu
import cornu.dask
from cornu.dask import _cluster, _run
from holograms import DETECT, cut_short, files_in, recording, save_frames
from support import run_cornu

DETECTION = {
    "wavelength": "632.8nm",
    "pixel": "2um",
    "z": "100um:700um:30um",
    "method": "threshold",
}


@pytest.fixture
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_frames(tmp_path / "frames", recording(24))


def assert_same(found, wanted):
    assert found.columns == wanted.columns and len(wanted) > 0
    for name in wanted:
        assert np.array_equal(found[name], wanted[name], equal_nan=True)


@pytest.mark.parametrize("background", ["median", "median:5"])
def test_the_file_equals_that_of_the_command(client, frames, tmp_path, background):
    cut_short(frames / "frame7.png")
    wanted = run_cornu(*DETECT, frames, "--frames=3:20", "--background", background, status=3)
    arguments = {"background": background, "output": "out.csv", "client": client, **DETECTION}
    with pytest.warns(cornu.CornuWarning, match="frame 7 skipped"):
        cornu.dask.run("holo.detect", cornu.open("frames")[3:20], **arguments)
    assert (tmp_path / "out.csv").read_text() == wanted.stdout
    assert files_in(tmp_path) == ["frames", "out.csv", "out.csv.json"]


def test_a_cluster_is_started_when_none_is_given(client, frames, monkeypatch):
    monkeypatch.setattr(_run, "local_cluster", lambda **_: contextlib.nullcontext(client.cluster))
    assert np.array_equal(cornu.dask.run(cornu.filter.sobel, frames), cornu.filter.sobel(frames))


def test_images_are_returned_or_written(client, frames):
    arguments = {"wavelength": "632.8nm", "pixel": "2um", "z": "0:400um:100um"}
    arguments |= {"kind": "all-in-focus"}
    sharp, depth = cornu.holo.reconstruct(frames, depth=True, **arguments)
    found = cornu.dask.run("holo.reconstruct", frames, client=client, depth="z.tif", **arguments)
    assert np.array_equal(found[0], sharp) and found[1] is None
    assert np.array_equal(cornu.open("z.tif"), depth)
    assert cornu.open("z.tif").info["pixel_um"] == pytest.approx(2)


@pytest.mark.parametrize("window", [{}, {"temporal": 4}, {"temporal": 3, "average": 5}])
def test_speckle_windows_overlap_between_parts(client, frames, window):
    found = cornu.dask.run("speckle.flow", frames, client=client, frames_per_part=3, **window)
    assert np.array_equal(found, cornu.speckle.flow(frames, **window), equal_nan=True)


def test_a_selection_may_skip_frames_or_go_backwards(client, frames):
    arguments = {"background": "median", **DETECTION}
    whole = cornu.holo.detect(frames, **arguments)
    for chosen in slice(1, 20, 3), slice(20, 2, -4):
        selection = cornu.open(frames)[chosen]
        wanted = whole[
            np.concatenate([np.flatnonzero(whole["frame"] == n) for n in range(24)[chosen]])
        ]
        assert_same(cornu.holo.detect(selection, **arguments), wanted)
        assert_same(cornu.dask.run("holo.detect", selection, client=client, **arguments), wanted)


def test_rows_name_their_files_as_they_were_given(client, frames):
    arguments = {"reference": "frames/frame0.png", "threshold": 1}
    wanted = cornu.compare(image="frames/frame?.png", **arguments)
    for folder, name_of in ("/", os.path.abspath), (os.getcwd(), str):
        client.run(os.chdir, folder)
        found = cornu.dask.run("compare", "frames/frame?.png", client=client, **arguments)
        assert list(found["file"]) == list(map(name_of, wanted["file"]))


def test_the_parameter_file_and_the_report_are_those_of_the_command(client, frames, tmp_path):
    files = {"output": "a.csv", "report": "a.html"}
    cornu.dask.run("holo.detect", frames, client=client, background="median", **files, **DETECTION)
    run_cornu("holo", "detect", frames, "--config=a.csv.json", "-o", "b.csv", "--report=b.html")
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    sizes = [(tmp_path / name).stat().st_size for name in ("a.html", "b.html")]
    assert sizes[0] == pytest.approx(sizes[1], rel=0.01)


def test_a_run_that_did_no_frame_is_in_nobodys_way(client, frames):
    with pytest.raises(cornu.UsageError, match="96x96"):
        cornu.dask.run("filter.crop", frames, client=client, output="a.npy", size="100x100")
    cornu.dask.run("filter.crop", frames, client=client, output="a.npy", size="10x10")
    assert np.load("a.npy").shape == (24, 10, 10)


def test_a_rerun_does_only_what_is_missing(client, frames, tmp_path):
    def run(progress, **changes):
        arguments = {"client": client, "output": "out.csv", "progress": progress, **DETECTION}
        return cornu.dask.run(cornu.holo.detect, frames, **arguments | changes)

    def interrupt(done, total):
        if done >= total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupt, frames_per_part=3)
    assert files_in(tmp_path) == ["frames", "out.csv.parts"]
    with pytest.raises(cornu.UsageError, match="pixel has changed from 2um to 3um"):
        run(None, pixel="3um")
    with pytest.raises(cornu.UsageError, match="background has changed"):
        run(None, background=np.ones((96, 96)))

    cut_short(next(tmp_path.glob("*.parts/part-[!0]*")))
    counts = []
    found = run(lambda done, _: counts.append(done), frames_per_part=1)
    assert counts == list(range(10, 25))
    assert_same(found, cornu.holo.detect(frames, **DETECTION))
    assert files_in(tmp_path) == ["frames", "out.csv", "out.csv.json"]


def test_kept_parts_need_no_cluster_and_suit_one_recording_only(client, frames, tmp_path):
    first = cornu.dask.run("holo.detect", frames, client=client, keep="kept", **DETECTION)
    assert_same(cornu.dask.run("holo.detect", frames, client=0, keep="kept", **DETECTION), first)
    os.utime(frames / "frame3.png", (0, 0))
    with pytest.raises(cornu.UsageError, match="the input has changed"):
        cornu.dask.run("holo.detect", frames, client=client, keep="kept", **DETECTION)
    part = tmp_path / "kept/part-0-0.resume"
    part.write_bytes(part.read_bytes().replace(b'"format_version":1', b'"format_version":2'))
    with pytest.raises(cornu.UsageError, match="later release"):
        cornu.dask.run("holo.detect", frames, client=client, keep="kept", **DETECTION)


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("speckle.flow", {"average": "all"}, "cannot be divided"),
        ("filter.blur", {"sigma": -1}, "sigma: -1 is out of range"),
        ("filter.blur", {"output": "out.csv"}, "write images to"),
        ("filter.blur", {"output": "frames/frame1.png"}, "would replace the input"),
        ("filter.crop", {"size": "100x100"}, "96x96"),
    ],
)
def test_mistakes_raise_with_their_cause(client, frames, operation, arguments, message):
    with pytest.raises(cornu.Error, match=message):
        cornu.dask.run(operation, frames, client=client, **arguments)


def test_each_gpu_gets_a_worker(monkeypatch):
    names = ["cuda:0", "cuda:1", "opencl:0", "cpu"]
    found = cornu.Table({"device": names, "available": [1] * 4, "name": ["A", "B", "A", "C"]})
    monkeypatch.setattr(_cluster, "devices", lambda: found)
    monkeypatch.delenv("CORNU_DEVICE", raising=False)
    assert _cluster.usable_gpus(None) == names[:2]
    workers = [0, 1, "SLURMCluster-7-0", "SLURMCluster-7-1"]
    assert [_cluster.device_of_worker(name, None) for name in workers] == names[:2] * 2
    assert _cluster.device_of_worker(1, "cuda:0,cuda:2") == "cuda:2"
    assert _cluster.device_of_worker(1, "cpu") == "cpu"


def test_the_table_is_the_same_when_a_worker_is_killed_half_way(client, frames):
    processes = list(client.run(os.getpid).values())

    def kill(done, total):
        if done >= total / 2 and len(processes) == 2:
            os.kill(processes.pop(), signal.SIGKILL)

    arguments = {"background": "median", **DETECTION}
    found = cornu.dask.run("holo.detect", frames, client=client, progress=kill, **arguments)
    assert len(processes) == 1
    assert_same(found, cornu.holo.detect(frames, **arguments))
