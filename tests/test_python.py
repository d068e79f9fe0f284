"""The Python package, from the source tree, beside the command."""

import functools
import inspect
import io
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import weakref

import numpy as np
import pytest
import tifffile

import cornu
from cornu import _dlpack
from cornu._catalog import DESCRIPTORS
from holograms import DETECT, OPTICS, cut_short, recording, save_frames
from support import ROOT, run_cornu

OPTICAL = {"wavelength": "632.8nm", "pixel": "2um"}
DETECTION = {**OPTICAL, "z": ("100um", "700um", "30um"), "method": "threshold"}
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT / "bindings/python")}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return functools.partial(run_cornu, cwd=tmp_path)


@pytest.fixture
def image():
    return np.random.default_rng(0).integers(0, 1000, (37, 52), np.uint16)


def csv_of(table, path="python.csv"):
    cornu.write(path, table)
    assert len(table) > 0
    with open(path) as file:
        return file.read()


def test_every_operation_has_the_flags_and_defaults_of_its_command(command):
    for name, descriptor in DESCRIPTORS.items():
        function = functools.reduce(getattr, name.split("."), cornu)
        arguments = inspect.signature(function).parameters
        text = command(*name.split("."), "--help").stdout
        assert function.__doc__.startswith(descriptor.summary)
        for field in descriptor.parameters:
            assert f"{field.argument} : " in function.__doc__
            assert field.positional or f"--{field.name.replace('_', '-')}" in text
            default = arguments[field.argument].default
            if isinstance(default, bool | str):
                assert str(default).lower() == field.default.lower() or default is False
            elif field.default:
                assert default == float(field.default)


@pytest.mark.parametrize("background", ["none", "median", "median:5", "frames/background.png"])
def test_a_folder_gives_the_table_of_the_command(command, tmp_path, background):
    folder = save_frames(tmp_path / "frames", recording(12) + 50)
    cut_short(folder / "frame4.png")
    cornu.write("dark.tif", np.random.default_rng(2).integers(40, 60, (3, 96, 96), np.uint16))
    if "/" in background:
        cornu.write(background, np.full((96, 96), 1050, np.uint16))
    wanted = command(*DETECT, "frames", "--background", background, "--dark=dark.tif", status=3)
    with pytest.warns(cornu.CornuWarning, match="frame 4 skipped: .*frame4.png") as caught:
        found = cornu.holo.detect(folder, background=background, dark="dark.tif", **DETECTION)
    assert csv_of(found) == wanted.stdout
    assert caught[0].filename == __file__


def test_a_slice_keeps_numbers_times_and_the_median(command):
    for name in ("a.tif", "b.tif"):
        cornu.write(name, recording(6), interval_s=0.25)
    wanted = command(*DETECT, "a.tif", "b.tif", "--frames=4:9", "--background=median").stdout
    found = cornu.holo.detect(cornu.open("?.tif")[4:9], background="median", **DETECTION)
    assert csv_of(found) == wanted
    assert list(found["time_s"]) == list(found["frame"] / 4)


def test_arrays_give_the_images_of_the_command(command, device):
    frames = recording(3)
    np.save("in.npy", frames)
    command("filter", "sobel", "in.npy", "-o", "out.npy", "--device", device)
    assert np.array_equal(cornu.filter.sobel(frames, device=device), np.load("out.npy"))
    assert np.array_equal(cornu.filter.sobel(frames[1], device=device), np.load("out.npy")[1])


def test_windows_planes_and_further_outputs_match_the_command(command):
    frames = recording(6)
    np.save("in.npy", frames)
    command("speckle", "flow", "in.npy", "--temporal=3", "--window=5", "-o", "flow.npy")
    for given in (frames, iter(frames), list(frames), "in.npy"):
        flow = cornu.speckle.flow(given, temporal=3, window=5)
        assert np.array_equal(flow, np.load("flow.npy"), equal_nan=True)

    reconstruct = ["holo", "reconstruct", "in.npy", *OPTICS, "--z=0:400um:100um", "-o", "out.npy"]
    command(*reconstruct)
    planes = cornu.holo.reconstruct(frames, z=(0, "400um", "100um"), **OPTICAL)
    assert np.array_equal(planes, np.load("out.npy"))
    command(*reconstruct, "--kind=all-in-focus", "--depth=depth.npy")
    sharp, depth = cornu.holo.reconstruct(
        frames, z="0:400um:100um", kind="all-in-focus", depth=True, **OPTICAL
    )
    assert np.array_equal(sharp, np.load("out.npy"))
    assert np.array_equal(depth, np.load("depth.npy"))


def test_tables_go_in_from_pandas_and_files(command):
    particles = cornu.holo.detect(recording(6), **DETECTION)
    frame = particles.to_pandas().assign(note="µ, 'a'")
    assert list(frame.columns) == [*particles.columns, "note"]
    cornu.write("particles.csv", frame)
    wanted = command("track", "particles.csv", "--fps=100", "--gate=40um").stdout
    tracks = cornu.track("particles.csv", fps=100, gate="40um")
    assert csv_of(tracks) == wanted
    assert list(cornu.track(frame, fps=100, gate="40um")["particle"]) == list(tracks["particle"])
    assert len(tracks[tracks["frame"] > 3]) == np.count_nonzero(tracks["frame"] > 3) > 0


def test_a_second_image_goes_by_position(command):
    first, second = (recording(2) // 8).astype(np.uint8)
    cornu.write("a.png", first)
    cornu.write("b.png", second)
    assert csv_of(cornu.compare(first, second)) == command("compare", "a.png", "b.png").stdout


def test_pictures_may_differ_and_rows_name_their_files(command, tmp_path):
    picture = (recording(1)[0] // 8).astype(np.uint8)
    pictures = [picture, picture[:80, :70], np.dstack([picture] * 3)]
    names = ["a.png", "b.png", "c.png"]
    for name, pixels in zip(names, pictures, strict=True):
        cornu.write(name, pixels)
    for operation in cornu.compare, cornu.match:
        found = operation("a.png", names[1:], threshold=1)
        assert csv_of(found) == command(operation.__name__, *names, "--threshold=1").stdout
        for given in pictures[1:], tmp_path.glob("[bc].png"):
            assert list(operation(picture, given, threshold=1)["frame"]) == list(found["frame"])
    with pytest.raises(cornu.DataError, match="make no stack"):
        cornu.match("a.png", names, picture=True)
    with pytest.raises(cornu.DataError, match="b.png is 70x80 .* must be alike"):
        cornu.filter.sobel(names)


def test_a_template_may_be_a_name_a_file_or_weights(command, image):
    picture = (image > 500).astype(np.uint8) * 255
    weights = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    np.save("in.npy", picture)
    command("cnn", "run", "Edge", "in.npy", "--control=0 1 0;1 0 1;0 1 0", "-o", "out.npy")
    assert np.array_equal(cornu.cnn.run("Edge", picture, control=weights), np.load("out.npy")[0])
    with open("t.json", "w", encoding="utf-16") as file:
        json.dump({"format": "cornu-template", "format_version": 1, "A": 2, "B": weights}, file)
    command("cnn", "run", "t.json", "in.npy", "-o", "out.npy")
    assert np.array_equal(cornu.cnn.run("t.json", picture), np.load("out.npy")[0])
    assert "Edge" in cornu.cnn.list()["name"]


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[::-1, ::2],
        lambda a: a.T,
        lambda a: a.astype(">u2"),
        lambda a: a.astype(">f8")[:, ::-3],
        lambda a: a.astype(np.int64),
        lambda a: a.astype(np.float16),
        lambda a: a > 500,
        lambda a: np.broadcast_to(a[0], a.shape),
        lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
        lambda a: np.stack([a, a + 1, a + 2]).astype(np.uint8).transpose(1, 2, 0)[None],
    ],
)
def test_any_layout_and_type_is_read_as_the_command_reads_it(command, image, change):
    np.save("in.npy", change(image))
    command("filter", "blur", "in.npy", "-o", "out.npy")
    found, wanted = cornu.filter.blur(change(image)), np.load("out.npy")
    assert found.dtype == wanted.dtype
    assert np.array_equal(found.reshape(wanted.shape), wanted)


def test_a_colour_image_keeps_its_shape(image):
    colour = np.dstack([image, image // 2, image // 3]).astype(np.uint8)
    assert np.array_equal(cornu.filter.crop(colour, size=(20, 10), left=3), colour[:10, 3:23])


def test_neither_input_nor_result_is_copied():
    image = np.ones((1000, 1000), np.float32)
    tracemalloc.start()
    edges = cornu.filter.sobel(image, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 10
    assert edges.flags.writeable and not edges.flags.owndata and not edges.any()


def test_a_prepared_operation_is_used_again(image):
    blur = cornu.Operation(cornu.filter.blur, sigma=1.5, device="cpu")
    held = [blur(image + offset) for offset in range(12)]
    for offset, result in enumerate(held):
        assert np.array_equal(result, cornu.filter.blur(image + offset, sigma=1.5, device="cpu"))
    addresses = {result.ctypes.data for result in held}
    del held, result
    assert blur(image).ctypes.data in addresses
    assert blur(image[:20].astype(np.float32)).shape == (20, 52)

    frames = recording(3)
    detect = cornu.Operation("holo.detect", background=np.full((96, 96), 1000.0), **DETECTION)
    assert [list(detect(frame)["frame"]) for frame in frames] == [[0], [0], [0]]
    assert float(detect.parameters["threshold"]) > 0
    contrast = cornu.Operation("speckle.contrast", average="all")
    assert np.array_equal(contrast(frames), contrast(frames), equal_nan=True)


def test_a_stream_takes_a_frame_only_when_it_needs_one():
    frames, taken = recording(5), []
    contrast = cornu.Operation("speckle.contrast", temporal=3)
    maps = contrast.stream(taken.append(index) or frames[index] for index in range(5))
    first = next(maps)
    assert taken == [0, 1, 2]
    assert np.array_equal([first, *maps], contrast(frames), equal_nan=True)
    maps = contrast.stream(frames)
    next(maps)
    contrast(frames)
    with pytest.raises(cornu.UsageError, match="while it was streaming"):
        next(maps)


def test_a_recording_reads_frames_when_asked(tmp_path):
    frames = recording(11)
    folder = save_frames(tmp_path / "frames", frames)
    opened = cornu.open(folder)
    cut_short(folder / "frame3.png")
    assert (opened.shape, opened.dtype) == (frames.shape, frames.dtype)
    assert np.array_equal(opened[-1], frames[10])
    assert np.array_equal(pickle.loads(pickle.dumps(opened[::2])), frames[::2])
    with pytest.raises(cornu.DataError, match="frame3.png"):
        opened[3]
    with pytest.raises(IndexError):
        opened[11]
    cornu.write(folder / "frame11.png", frames[0, :50])
    with pytest.raises(cornu.DataError, match="frame11.png .* differ in height"):
        cornu.open(folder)


def test_a_job_takes_the_flags_of_the_command(command):
    np.save("in.npy", recording(3))
    summary = cornu.run_job(cornu.holo.detect, "in.npy", output="a.csv", frames=(1, 3), **DETECTION)
    assert summary == (2, 0)
    again = command("holo", "detect", "in.npy", "--config=a.csv.json", "--frames=1:3")
    with open("a.csv") as file:
        assert file.read() == again.stdout


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: cornu.holo.detect(a, **DETECTION | {"pixel": 2}), ValueError, "lacks a unit"),
        (lambda a: cornu.holo.detect(a, pixel="2um"), TypeError, "needs wavelength, z"),
        (lambda a: cornu.filter.blur(a, sigam=2), TypeError, "did you mean 'sigma'"),
        (lambda a: cornu.filter.blur(a, 2), TypeError, "too many"),
        (lambda a: cornu.filter.blur(a, device="cuda:99"), cornu.DeviceError, "cuda:99"),
        (lambda a: cornu.filter.blur(a, memory="1kB"), MemoryError, "too little memory"),
        (lambda a: cornu.filter.blur("absent.png"), OSError, "absent.png"),
        (lambda a: cornu.filter.blur(a[0]), cornu.DataError, r"shape \(52,\)"),
        (lambda a: cornu.filter.blur(a.astype(str)), cornu.DataError, "not pixels"),
        (lambda a: cornu.filter.blur(iter([a, a.T])), cornu.DataError, "the first was 52x37"),
        (lambda a: cornu.filter.blur(iter([])), cornu.DataError, "too few"),
        (lambda a: cornu.holo.detect(a, background="median", **DETECTION), ValueError, "least 3"),
        (lambda a: cornu.track({"frame": [0], "x_um": [1, 2]}), cornu.DataError, "one length"),
        (lambda a: cornu.match(a, a, picture="p.png"), TypeError, "give True"),
        (lambda a: pickle.dumps(cornu.Operation("filter.blur")), TypeError, "in each process"),
        (lambda a: cornu.Operation("holo.detekt"), cornu.UsageError, "no operation"),
    ],
)
def test_mistakes_raise_with_their_cause(image, call, error, message):
    with pytest.raises(error, match=message):
        call(image)


@pytest.fixture
def slow_work():
    """A prepared operation, and an input of which one frame takes it about half a second."""
    operation = cornu.Operation(
        "holo.reconstruct", z="0:1mm:1um", kind="minimum", device="cpu", threads=1, **OPTICAL
    )
    return operation, np.tile(recording(1)[0], (4, 4))


@pytest.mark.filterwarnings("ignore:the z range aliases")
def test_ctrl_c_stops_within_a_frame_and_the_operation_still_works(slow_work):
    operation, frame = slow_work
    began = time.process_time()
    wanted = operation(frame)
    whole = time.process_time() - began
    threads = threading.active_count()
    # The timer's thread runs only if the GIL is free.
    timer = threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    began = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        operation(frame)
    timer.join()
    time.sleep(whole / 2)  # work that went on unseen would count
    assert time.process_time() - began < whole / 2
    assert threading.active_count() == threads
    assert np.array_equal(operation(frame), wanted)


def test_ctrl_c_stops_a_job_and_leaves_no_file(command, slow_work):
    np.save("in.npy", np.broadcast_to(slow_work[1][:96, :96], (200, 96, 96)))
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        cornu.run_job("holo.focus", "in.npy", output="out.csv", **OPTICAL)
    assert os.listdir() == ["in.npy"]


def test_looking_for_devices_leaves_the_signal_handlers():
    script = (
        "import cornu, signal; signal.signal(signal.SIGUSR1, lambda *_: print('handled'));"
        "cornu.devices(); signal.raise_signal(signal.SIGUSR1)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=ENVIRONMENT) == b"handled\n"


def test_a_forked_child_uses_the_cpu():
    image = np.tile(recording(1)[0], (4, 4))
    blur = cornu.Operation("filter.blur", device="cpu", threads=2)
    wanted = blur(image), cornu.filter.sobel(image, device="cpu", threads=2)
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(60)
            found = blur(image), cornu.filter.sobel(image, device="cpu", threads=2)
            os._exit(0 if np.array_equal(found, wanted) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_dlpack_on_the_host_is_taken_and_on_other_gpus_refused(image):
    class Foreign:
        def __dlpack__(self, **options):
            return image.__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    assert np.array_equal(cornu.filter.sobel(Foreign()), cornu.filter.sobel(image))
    Foreign.__dlpack_device__ = lambda _: (10, 0)
    with pytest.raises(cornu.UsageError, match="from_dlpack"):
        cornu.filter.sobel(Foreign())


def test_a_cuda_capsule_holds_its_memory_until_it_goes():
    owner = io.BytesIO()
    alive = weakref.ref(owner)
    capsule = _dlpack.Export(0x1000, (1, 2, 3, 1), "uint16", 3, owner).__dlpack__(stream=1)
    del owner
    tensor = _dlpack._tensor_in(capsule)
    assert (_dlpack.address_in(capsule), tensor.device_type, tensor.device_index) == (0x1000, 2, 3)
    assert alive()
    del capsule
    assert not alive()


@pytest.mark.parametrize(
    ("script", "printed"),
    [("holography.py", r"Found (\d+) of \1 particles"), ("speckle.py", r"is (9|10)\.\d times")],
)
def test_the_examples_run(tmp_path, script, printed):
    words = [sys.executable, ROOT / "examples" / script]
    assert re.search(
        printed, subprocess.check_output(words, cwd=tmp_path, env=ENVIRONMENT, text=True)
    )


def test_series_and_channels_must_be_chosen(tmp_path):
    stack = np.random.default_rng(1).integers(0, 4096, (4, 2, 2, 8, 9), np.uint16)
    path = tmp_path / "a.ome.tif"
    with tifffile.TiffWriter(path) as file:
        for volume in (stack[::-1], stack):
            file.write(volume, metadata={"axes": "TZCYX", "Channel": {"Name": ["DAPI", "GFP"]}})
    with pytest.raises(cornu.UsageError, match="2 series"):
        cornu.open(path)
    for unchosen in (cornu.open(path, series=1), cornu.open(path, series=1)[::-1]):
        with pytest.raises(cornu.UsageError, match="2 channels"):
            cornu.filter.sobel(unchosen)
    edges = cornu.filter.sobel(cornu.open(path, series=1, channel="GFP", slice=1))
    np.testing.assert_array_equal(edges, cornu.filter.sobel(stack[:, 1, 1]))
