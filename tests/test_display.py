"""Colour maps, video, the window, and pipes that cannot wait."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from support import COMMAND, read_table

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")
FIRST_VIRIDIS, LAST_VIRIDIS = (68, 1, 84), (253, 231, 37)


@pytest.fixture
def recording(cornu):
    cornu(*"speckle simulate --tau 1ms --vessel-tau 100us --size 75x61 --count 4 -o in.tif".split())
    return "in.tif"


def test_every_frame_has_the_same_range_and_a_bar(cornu, tmp_path):
    values = np.array([[[0, 5, 10, np.nan]], [[-3, 5, 99, 5]]], "f4").repeat(5, 1)
    np.save(tmp_path / "in.npy", values.repeat(2, 2))
    cornu("convert", "in.npy", "--colormap", "viridis", "--range", "0:10", "-o", "%d.png")
    first, second = (np.array(Image.open(tmp_path / f"{n}.png")) for n in range(2))
    assert [tuple(first[0, x]) for x in (0, 4, 6)] == [FIRST_VIRIDIS, LAST_VIRIDIS, (128,) * 3]
    assert (first[:, :6] == second[:, :6]).all()
    top, bottom = (
        np.nonzero((first[:, 8:] == end).all(2))[0] for end in (LAST_VIRIDIS, FIRST_VIRIDIS)
    )
    assert top.max() + 50 < bottom.min()


def test_flow_is_in_colour_unless_told_otherwise(cornu, tmp_path, recording):
    flow = ["speckle", "flow", recording, "--average", "all", "-o", "flow.png"]
    assert "colours' range" in cornu(*flow).stderr
    assert Image.open(tmp_path / "flow.png").mode == "RGB"
    cornu(*flow, "--colormap", "none")
    assert np.array(Image.open(tmp_path / "flow.png")).shape == (61, 75)


@needs_ffmpeg
@pytest.mark.parametrize("name", ["flow.mp4", "flow.mkv"])
def test_video_holds_the_pictures(cornu, tmp_path, recording, name):
    flow = ["speckle", "flow", recording, "--range", "0:80"]
    cornu(*flow, "-o", name)
    cornu(*flow, "--colormap", "viridis", "-o", "pictures.npy")
    cornu("convert", name, "-o", "decoded.npy")
    pictures, decoded = np.load(tmp_path / "pictures.npy"), np.load(tmp_path / "decoded.npy")
    assert len(decoded) == 4
    assert np.abs(decoded[:, :60, :74].astype(int) - pictures[:, :60, :74]).mean() < 8


def test_a_missing_ffmpeg_is_named(cornu, tmp_path, recording):
    flow = ["speckle", "flow", recording, "--device", "cpu", "-o", "flow.mp4"]
    assert "ffmpeg: it is not installed" in cornu(*flow, status=1, env={"PATH": "."}).stderr
    assert not (tmp_path / "flow.mp4").exists()


def test_the_window_gets_every_picture_and_may_close(cornu, tmp_path, recording):
    player = tmp_path / "ffplay"
    player.write_text("#!/bin/sh\nexec cat >shown.raw\n")
    player.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    cornu("speckle", "flow", recording, "--show", env=env)
    cornu("speckle", "flow", recording, "--colormap", "viridis", "-o", "written.raw")
    assert (tmp_path / "shown.raw").read_bytes() == (tmp_path / "written.raw").read_bytes()

    player.write_text("#!/bin/sh\n")
    done = cornu("speckle", "flow", recording, "--show", "-o", "flow.npy", env=env)
    assert "the run goes on" in done.stderr
    assert len(np.load(tmp_path / "flow.npy")) == 4


def start(tmp_path, *flags):
    command = [COMMAND, "speckle", *flags, "-", "--raw", "256x256:Mono8", "--device", "cpu"]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=tmp_path)


def test_a_map_leaves_before_the_next_frame_comes(tmp_path):
    with start(tmp_path, "contrast", "--format", "raw", "-o", "-") as running:
        for _ in range(2):
            running.stdin.write(bytes([9]) * 256**2)
            running.stdin.flush()
            assert running.stdout.read(4 * 256**2) == bytes(4 * 256**2)
        assert b"2 frames done and 0 dropped; latency" in running.communicate()[1]


def test_live_drops_and_counts_what_a_stalled_output_holds_up(tmp_path):
    with start(tmp_path, "contrast", "--live", "--format", "raw", "-o", "-") as running:
        running.stdin.write(bytes(100 * 256**2))
        written, messages = running.communicate()
    done = len(written) // (4 * 256**2)
    assert 0 < done < 30
    assert f"{done} frames done and {100 - done} dropped".encode() in messages


def test_frames_keep_their_numbers_across_drops(cornu, tmp_path):
    """Frame n has the contrast n / 250."""
    signs = np.resize([1, -1], (64, 65))[:, :64]
    frames = (250 + np.arange(200)[:, None, None] * signs).astype("u2")
    flags = "--raw 64x64:Mono16 --window 31 --fps 1 --frames 3:190 --live -o out.csv"
    cornu("speckle", "regions", "-", *flags.split(), stdin=frames.tobytes())
    table = read_table(tmp_path / "out.csv")
    np.testing.assert_allclose(250 * table["contrast"], table["frame"], atol=0.3)
    pace = json.loads((tmp_path / "out.csv.json").read_text())["pipe"]
    assert len(table["frame"]) + pace["dropped"] == 187
    assert 0 < pace["mean_latency_s"] <= pace["longest_latency_s"]
