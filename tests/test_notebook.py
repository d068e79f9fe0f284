"""The Python package beside the libraries of a notebook."""

import json
import os
import pickle
import signal
import threading

import dask.array
import h5py
import numpy as np
import pandas
import pytest
import xarray
import zarr

import cornu
import flows
from flows import node
from holograms import recording

OPTICS = {"wavelength": "632.8nm", "pixel": "2um"}
DETECTION = {**OPTICS, "z": "100um:700um:30um", "method": "threshold"}
# Three frames, which the shape alone would make a colour image once they are the last axis.
FRAMES = np.random.default_rng(0).integers(0, 1000, (3, 12, 17), np.uint16)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def same(found, wanted):
    return len(wanted) > 0 and pandas.DataFrame(found).equals(pandas.DataFrame(wanted))


def in_hdf5(frames):
    return h5py.File("a.h5", "w").create_dataset("a", data=frames, chunks=(2, *frames.shape[1:]))


STORES = {
    "h5py": in_hdf5,
    "zarr": lambda frames: zarr.array(frames, chunks=(2, *frames.shape[1:])),
    "dask": lambda frames: dask.array.from_array(frames, chunks=(2, -1, -1)),
    "xarray": lambda frames: xarray.DataArray(STORES["dask"](frames), dims=("t", "y", "x")),
}


@pytest.mark.parametrize("store", STORES)
def test_stored_arrays_are_read_a_chunk_at_a_time(store, monkeypatch):
    frames = recording(9)
    stored, reads = STORES[store](frames), []
    read = type(stored).__getitem__

    def counted(self, key, **options):
        part = read(self, key, **options)
        reads.append(len(part))
        return part

    monkeypatch.setattr(type(stored), "__getitem__", counted)
    assert np.array_equal(cornu.filter.sobel(stored), cornu.filter.sobel(frames))
    assert reads == [2, 2, 2, 2, 1]
    for background in "median", "median:3":
        found = cornu.holo.detect(stored, background=background, **DETECTION)
        assert same(found, cornu.holo.detect(frames, background=background, **DETECTION))
    found = cornu.holo.detect(frames[0], background=stored, **DETECTION)
    assert same(found, cornu.holo.detect(frames[0], background=frames, **DETECTION))
    assert max(reads) == 2


def test_a_failure_to_read_reaches_the_caller():
    def broken(block):
        raise OSError("the share has gone")

    stored = STORES["dask"](FRAMES).map_blocks(broken, meta=FRAMES)
    with pytest.raises(OSError, match="the share has gone"):
        cornu.filter.sobel(stored)


@pytest.mark.parametrize(
    "names",
    [("t", "y", "x"), ("Time", "row", "col"), ("z", "y_um", "x_um"), ("shot", "Y (um)", "X (um)")],
)
def test_named_axes_are_respected_in_any_order(names):
    array, wanted = xarray.DataArray(FRAMES, dims=names), cornu.filter.sobel(FRAMES)
    for order in (0, 1, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1):
        turned = array.transpose(*(names[axis] for axis in order))
        assert np.array_equal(cornu.filter.sobel(turned), wanted)
    for given in list(array.T.transpose(names[0], ...)), (image.T for image in array):
        assert np.array_equal(cornu.filter.sobel(given), wanted)
    assert np.array_equal(cornu.filter.sobel(array[1].T), wanted[1])
    assert np.array_equal(cornu.filter.sobel(array.T.variable), wanted)


def test_other_axes():
    def crop(pixels, names):
        return cornu.filter.crop(xarray.DataArray(pixels, dims=names), size=(5, 4))

    assert np.array_equal(crop(FRAMES, ("band", "y", "x")), np.dstack(FRAMES)[:4, :5])
    assert np.array_equal(crop(np.dstack(FRAMES), ("a", "b", "time")), FRAMES[:, :4, :5])
    assert np.array_equal(crop(FRAMES, None), FRAMES[:, :4, :5])
    with pytest.raises(cornu.DataError, match="select, stack or rename"):
        crop(np.stack([FRAMES, FRAMES]), ("t", "z", "y", "x"))
    for spare in FRAMES[:, None, None], FRAMES[None, None]:
        assert np.array_equal(crop(spare, tuple("TCZYX")), FRAMES[:, :4, :5])
    with pytest.raises(cornu.DataError, match="both t and frame"):
        crop(FRAMES, ("t", "frame", "x"))


@pytest.mark.parametrize(
    "times",
    [
        ("t", [10, 30, 70], {"units": "ms"}),
        ("t", np.array([0, 0.02, 0.06]) / 60, {"units": "minutes"}),
        np.datetime64("2020-01-01") + np.array([0, 20, 60], "timedelta64[ms]"),
    ],
)
def test_a_coordinate_of_time_reaches_the_table(times):
    frames = xarray.DataArray(recording(3), dims=("t", "y", "x"), coords={"t": times})
    assert cornu.holo.detect(frames, **DETECTION)["time_s"] == pytest.approx([0, 0.02, 0.06])


def test_the_parts_of_a_result_have_names():
    made = cornu.holo.simulate(size=(64, 64), z="300um:400um", count=2, **OPTICS)
    hologram, truth = made
    assert made.hologram is hologram and made.truth is truth
    assert same(pickle.loads(pickle.dumps(made)).truth, truth)
    z = "0:400um:100um"
    focused = cornu.holo.reconstruct(hologram, z=z, kind="all-in-focus", depth=True, **OPTICS)
    assert focused.depth is focused[1]


def test_a_table_is_at_home_in_pandas_and_in_a_notebook():
    table = cornu.Table({"x_um": np.arange(30) / 3, "note": ["<b>"] * 30})
    for given in table, table[:0]:
        frame = pandas.DataFrame(given)
        assert frame.shape == (len(given), 2) and frame.equals(given.to_pandas())
    shown = table._repr_html_()
    assert "<th>x_um</th>" in shown and "<td>&lt;b&gt;</td>" in shown and "30 rows" in shown
    table["x_mm"] = table["x_um"] / 1000
    assert pickle.loads(pickle.dumps(table)).columns == ["x_um", "note", "x_mm"]
    with pytest.raises(cornu.DataError, match="one length"):
        table["short"] = [1, 2]


EDGES = json.loads(
    flows.text(
        {
            "frames": node("input"),
            "blur": node("filter.blur", {"image": "frames"}),
            "smooth": node("output", {"value": "blur"}),
        }
    )
)
LONG_CALLS = {
    "array": lambda progress: cornu.filter.sobel(FRAMES, progress=progress),
    "file": lambda progress: cornu.filter.sobel("in.npy", progress=progress),
    "prepared": lambda progress: cornu.Operation("speckle.contrast", progress=progress)(FRAMES),
    "simulator": lambda progress: cornu.speckle.simulate(count=3, size=(32, 32), progress=progress),
    "job": lambda progress: cornu.run_job(
        "filter.sobel", FRAMES, output="a.npy", progress=progress
    ),
    "flow": lambda progress: cornu.run_flow(EDGES, {"frames": FRAMES}, progress=progress),
    "write": lambda progress: cornu.write("a.tif", FRAMES, progress=progress),
}


@pytest.mark.parametrize("call", LONG_CALLS)
def test_every_long_call_shows_progress(call, capsys):
    np.save("in.npy", FRAMES)
    reports = []
    LONG_CALLS[call](lambda *report: reports.append(report))
    assert reports[-1] == (3, 3) and capsys.readouterr().err == ""
    LONG_CALLS[call](True)
    assert "3/3" in capsys.readouterr().err


def test_a_flow_takes_and_gives_arrays():
    found = cornu.run_flow(EDGES, {"frames": FRAMES, "blur.sigma": 3})
    assert np.array_equal(found["smooth"], cornu.filter.blur(FRAMES, sigma=3))


def test_a_flow_takes_files_for_a_node():
    np.save("in.npy", FRAMES)
    found = cornu.run_flow(EDGES, {"frames": "in.npy", "blur.sigma": 3})
    assert np.array_equal(found["smooth"], cornu.filter.blur(FRAMES, sigma=3))


@pytest.mark.parametrize(
    ("hold", "side", "changed"),
    [
        (lambda frames: frames.astype(">u2"), 256, 1),
        (lambda frames: xarray.DataArray(frames, dims=("t", "y", "x")), 256, 1),
        (lambda frames: xarray.DataArray(frames, dims=("t", "y", "x")), 1024, -1),
    ],
)
def test_a_job_does_not_resume_on_other_frames(hold, side, changed):
    frames = np.zeros((300, side, side), "u1")

    def interrupt(done, total):
        if done > 1:
            raise KeyboardInterrupt

    def run():
        flags = {"output": "a.npy", "resume": True, "threads": 1, "sigma": 60}
        cornu.run_job("filter.blur", hold(frames), progress=interrupt, **flags)

    with pytest.raises(KeyboardInterrupt):
        run()
    frames[changed, 5, 5] = 1
    with pytest.raises(cornu.UsageError, match="the input has changed"):
        run()


def test_a_generator_that_feeds_a_call_may_make_calls():
    frames = recording(5)
    smooth = (cornu.filter.blur(frame, sigma=0.5) for frame in frames)
    found = cornu.holo.detect(smooth, background="median:3", **DETECTION)
    wanted = cornu.filter.blur(frames, sigma=0.5)
    assert same(found, cornu.holo.detect(wanted, background="median:3", **DETECTION))


def test_a_job_resumes_and_writes_its_parameters_and_report(caplog):
    np.save("in.npy", recording(40))
    flags = {"output": "a.csv", "report": "a.html", "resume": True, "threads": 1, **DETECTION}
    slow = flags | {"z": "100um:700um:1um"}

    def interrupt(done, total):
        if done > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cornu.run_job("holo.detect", "in.npy", progress=interrupt, **slow)
    assert sorted(os.listdir()) == ["a.csv.resume", "in.npy"]
    with caplog.at_level("INFO", "cornu"):
        assert cornu.run_job("holo.detect", "in.npy", **slow) == (40, 0)
    assert "resuming at frame" in caplog.text
    assert list(cornu.read_table("a.csv")["frame"]) == list(range(40))
    assert sorted(os.listdir()) == ["a.csv", "a.csv.json", "a.html", "in.npy"]


def test_ctrl_c_ends_a_live_job_and_keeps_its_recording():
    def camera():
        yield from FRAMES
        signal.raise_signal(signal.SIGINT)
        yield from FRAMES

    threads = threading.active_count()
    assert cornu.run_job("filter.sobel", camera(), output="a.npy").frames == 3
    assert np.array_equal(np.load("a.npy"), cornu.filter.sobel(FRAMES))
    assert threading.active_count() == threads
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
