"""Recordings: order, selection, pipes, several devices, damage and backgrounds."""

import json
import os
import pty
import re
import signal
import subprocess

import numpy as np
import pytest
import tifffile

from holograms import (
    DETECT,
    RECONSTRUCT,
    SIZE,
    cut_short,
    files_in,
    hologram,
    position,
    recording,
    save_frames,
)
from support import COMMAND, read_table

RAW = ["-", "--raw", f"{SIZE}x{SIZE}:Mono16"]


@pytest.fixture(scope="module")
def stack():
    return recording(24)


@pytest.fixture
def frames(tmp_path, stack):
    return save_frames(tmp_path / "frames", stack)


def test_frames_come_in_natural_order(cornu, frames, stack, tmp_path):
    (frames / "notes.txt").write_text("not a frame")
    (frames / "._frame3.png").write_text("left by a Mac")
    for inputs in ([frames], ["frames/*.png"], sorted(frames.glob("frame*.png"))):
        cornu("convert", *inputs, "--threads", "5", "-o", "out.npy")
        assert np.array_equal(np.load(tmp_path / "out.npy"), stack)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("8:12", slice(8, 12)), ("20:", slice(20, 24)), (":2", slice(2)), ("7", slice(7, 8))],
)
def test_frames_are_selected_across_stacks(cornu, stack, tmp_path, given, wanted):
    np.save(tmp_path / "part9.npy", stack[:10])
    tifffile.imwrite(tmp_path / "part10.tif", stack[10:])
    cornu("convert", "part*", "--frames", given, "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), stack[wanted])


def test_a_selection_keeps_the_frames_numbers(cornu, frames):
    table = read_table(cornu(*DETECT, frames, "--frames", "9:12").stdout)
    assert list(table["frame"]) == [9, 10, 11]
    assert table["x_um"] == pytest.approx(position(table["frame"])[0], abs=2)


def test_a_pipe_gives_what_files_give(cornu, frames, stack):
    assert cornu(*DETECT, *RAW, stdin=stack.tobytes()).stdout == cornu(*DETECT, frames).stdout
    assert "no frames" in cornu(*DETECT, *RAW, status=1).stderr


def test_a_pipe_that_ends_within_a_frame(cornu, stack, tmp_path):
    done = cornu("convert", *RAW, "-o", "out.npy", stdin=stack[:3].tobytes()[:-9], status=3)
    assert "frame 2 skipped" in done.stderr
    assert np.array_equal(np.load(tmp_path / "out.npy"), stack[:2])


def test_rows_appear_while_the_camera_runs(stack):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, *DETECT, *RAW], bufsize=0, **pipes) as run:
        run.stdin.write(stack[0].tobytes())
        assert run.stdout.readline().startswith(b"frame,")
        assert run.stdout.readline().startswith(b"0,")
        run.stdin.close()
        assert run.wait() == 0


def test_a_channel_is_picked(cornu, stack, tmp_path):
    colour = np.stack([stack[:2], stack[2:4], stack[4:6]], axis=-1)
    tifffile.imwrite(tmp_path / "colour.tif", colour, photometric="rgb")
    cornu("convert", "colour.tif", "--channel", "green", "-o", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), stack[2:4])


def test_time_runs_on_across_files(cornu, frames, stack, tmp_path):
    for part in range(2):
        metadata = {"axes": "TYX", "finterval": 0.25}
        tifffile.imwrite(tmp_path / f"part{part}.tif", stack[:3], imagej=True, metadata=metadata)
    table = read_table(cornu(*DETECT, "part*.tif").stdout)
    assert list(table["time_s"]) == [0, 0.25, 0.5, 0.75, 1, 1.25]
    assert "time_s" not in read_table(cornu(*DETECT, frames, "--frames", "0").stdout)


def test_threads_and_devices_leave_the_table_alone(cornu, frames, device):
    alone = cornu(*DETECT, frames, "--device", device, "--threads", "1").stdout
    assert list(read_table(alone)["frame"]) == list(range(24))
    assert cornu(*DETECT, frames, "--device", f"{device},{device},{device}").stdout == alone


def test_unlike_devices_take_turns(cornu, frames, devices):
    tables = [cornu(*DETECT, frames, "--device", name).stdout.splitlines()[1:] for name in devices]
    mixed = cornu(*DETECT, frames, "--device", ",".join(devices)).stdout.splitlines()[1:]
    assert mixed == [tables[frame % len(devices)][frame] for frame in range(24)]


def test_damaged_frames_are_named_and_skipped(cornu, frames, tmp_path):
    cut_short(frames / "frame0.png")
    (frames / "frame11.png").write_bytes(b"")
    done = cornu(*DETECT, frames, "--device", "cpu,cpu", "-o", "out.csv", status=3)
    assert re.findall(r"frame (\d+) skipped: \S*frame\1.png", done.stderr) == ["0", "11"]
    assert list(read_table(tmp_path / "out.csv")["frame"]) == [*range(1, 11), *range(12, 24)]
    sidecar = json.loads((tmp_path / "out.csv.json").read_text())
    assert [entry["frame"] for entry in sidecar["skipped"]] == [0, 11]


def test_nothing_but_damage_is_a_failure(cornu, frames, tmp_path):
    for name in ("frame0.png", "frame1.png"):
        cut_short(frames / name)
    cornu("convert", frames, "--frames", ":2", "-o", "out.npy", status=1)
    assert files_in(tmp_path) == ["frames"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("rest", [b"", bytes(999)], ids=["between frames", "within a frame"])
def test_a_signal_ends_a_live_input_and_keeps_it(stack, tmp_path, stop, rest):
    (tmp_path / "out.npy").write_text("earlier")
    long = np.concatenate([stack] * 4)  # more than a pipe holds, so the run is under way
    words = [COMMAND, "convert", *RAW, "-o", tmp_path / "out.npy"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdin.write(long.tobytes() + rest)
        run.stdin.flush()
        run.send_signal(stop)
        assert (run.wait(timeout=20), run.stderr.read()) == (0, b"")
    assert files_in(tmp_path) == ["out.npy"]
    assert np.array_equal(np.load(tmp_path / "out.npy"), long)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_file_of_any_other_run(stack, tmp_path, stop):
    np.save(tmp_path / "in.npy", np.concatenate([stack] * 100))
    (tmp_path / "out.npy").write_text("earlier")
    words = [COMMAND, *DETECT, "in.npy", "--method=fit", "--residual", "out.npy"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=tmp_path, **pipes) as run:
        run.stdout.readline()
        run.send_signal(stop)
        assert run.communicate(timeout=20)[1].endswith(b"interrupted; no file was written\n")
        assert run.returncode == -stop
    assert files_in(tmp_path) == ["in.npy", "out.npy"]
    assert (tmp_path / "out.npy").read_text() == "earlier"


def test_a_terminal_shows_progress(tmp_path):
    np.save(tmp_path / "in.npy", recording(500))
    terminal, its_end = pty.openpty()
    words = [
        COMMAND,
        *DETECT,
        "in.npy",
        "--z",
        "100um:700um:2um",
        "--device",
        "cpu",
        "-o",
        "out.csv",
    ]
    with subprocess.Popen(words, stderr=its_end, cwd=tmp_path) as run:
        os.close(its_end)
        shown = b""
        while b" left" not in shown:
            shown += os.read(terminal, 4096)
        run.terminate()
    os.close(terminal)
    assert re.search(rb"\[[#.]+\] \d+/500 +[\d.]+ frames/s +\d+:\d\d:\d\d left", shown)


def steady_median(frames, dark=0.0):
    light = frames - dark
    levels = light.mean(axis=(1, 2), keepdims=True)
    return (np.median(light * levels.mean() / levels, axis=0) + dark).astype(np.float32)


@pytest.fixture(scope="module")
def flickering(stack):
    """The particle behind a still speck of dust, in a laser that varies by a factor of three."""
    power = np.random.default_rng(2).uniform(0.5, 1.5, (len(stack), 1, 1))
    return (stack * hologram(96, 96, z=500) * power + 200).astype(np.uint16)


def reconstruction(cornu, folder, *words, **options):
    cornu(*RECONSTRUCT, *words, "-o", "planes.npy", **options)
    return np.load(folder / "planes.npy")


@pytest.mark.parametrize("count", [3, 10, 23])
def test_the_median_matches_numpy(cornu, flickering, tmp_path, count):
    np.save(tmp_path / "in.npy", flickering[:count])
    np.save(tmp_path / "dark.npy", np.full((SIZE, SIZE), 200, np.uint16))
    np.save(tmp_path / "median.npy", steady_median(flickering[:count], 200.0))
    common = [cornu, tmp_path, "in.npy", "--frames", "1", "--dark", "dark.npy", "--background"]
    wanted = reconstruction(*common, "median.npy")
    assert reconstruction(*common, "median") == pytest.approx(wanted, abs=1e-4)
    assert reconstruction(*common, "none") != pytest.approx(wanted, abs=1e-2)


@pytest.mark.parametrize(("frame", "first"), [(0, 0), (3, 0), (4, 1), (12, 9), (21, 17), (23, 17)])
def test_the_sliding_median_matches_numpy(cornu, flickering, tmp_path, frame, first):
    np.save(tmp_path / "in.npy", flickering)
    np.save(tmp_path / "median.npy", steady_median(flickering[first : first + 7]))
    one = ["--frames", frame, "--background"]
    wanted = reconstruction(cornu, tmp_path, "in.npy", *one, "median.npy")[0]
    alone = reconstruction(cornu, tmp_path, "in.npy", *one, "median:7")[0]
    assert alone == pytest.approx(wanted, abs=1e-4)
    piped = [*RAW, "--background", "median:7", "--device", "auto,auto"]
    among_all = reconstruction(cornu, tmp_path, *piped, stdin=flickering.tobytes())[frame]
    assert np.array_equal(among_all, alone)


@pytest.mark.parametrize("background", ["median", "median:11"])
def test_a_median_removes_dust_despite_flicker(cornu, flickering, tmp_path, background):
    np.save(tmp_path / "in.npy", flickering - 200)
    assert len(read_table(cornu(*DETECT, "in.npy").stdout)["frame"]) >= 40
    table = read_table(cornu(*DETECT, "in.npy", "--background", background).stdout)
    assert list(table["frame"]) == list(range(24))
    assert table["y_um"] == pytest.approx(position(table["frame"])[1], abs=2)


def test_a_frame_amid_damage_has_no_sliding_median(cornu, frames):
    for name in ("frame4.png", "frame6.png"):
        cut_short(frames / name)
    done = cornu(*DETECT, frames, "--frames", "3:8", "--background", "median:3", status=3)
    assert re.findall(r"frame (\d) skipped", done.stderr) == ["4", "5", "6"]


def test_a_median_needs_frames_that_can_be_read_twice(cornu, frames, stack):
    one = cornu(*DETECT, frames / "frame0.png", "--background", "median", status=1)
    assert "at least 3" in one.stderr
    piped = cornu(*DETECT, *RAW, "--background", "median", stdin=stack[0].tobytes(), status=2)
    assert "median:25" in piped.stderr


def test_a_background_among_the_frames_is_not_one_of_them(cornu, frames):
    np.save(frames / "background.npy", np.full((SIZE, SIZE), 1000, np.float32))
    table = read_table(cornu(*DETECT, frames, "--background", frames / "background.npy").stdout)
    assert list(table["frame"]) == list(range(24))
