"""cornu run: each kind of node, paths and overrides."""

import os
import signal
import subprocess

import numpy as np
import pytest
from PIL import Image

from flows import add, inside, node, text, write
from support import COMMAND, read_table

FRAMES = np.random.default_rng(2).integers(0, 200, (6, 21, 34), "u1")
READ = {"frames": node("read", path="in.npy")}


@pytest.fixture
def run(cornu, tmp_path):
    """Runs the nodes on FRAMES. The result has `image` and `values`, from out.npy and a print."""
    np.save(tmp_path / "in.npy", FRAMES)

    def run_flow(nodes, *flags, **options):
        (tmp_path / "flow.json").write_text(text({**READ, **nodes}))
        done = cornu("run", "flow.json", *flags, **options)
        done.image = np.load(tmp_path / "out.npy") if (tmp_path / "out.npy").exists() else None
        done.values = list(read_table(done.stdout).get("value", [])) if done.stdout else None
        return done

    return run_flow


def test_paths_follow_the_file_and_overrides_the_current_folder(cornu, tmp_path):
    folder = tmp_path / "a [1]"
    (folder / "parts").mkdir(parents=True)
    for index in (10, 2):
        Image.fromarray(FRAMES[index // 10]).save(folder / f"f{index}.png")
    (folder / "parts/invert.tem").write_text(
        "FEEDBACK 0 0 0 0 1 0 0 0 0\nCONTROL 0 0 0 0 -1 0 0 0 0"
    )
    part = inside(node("cnn.run", {"image": "x"}, template="invert.tem", time=1, dt=1, initial=0))
    (folder / "parts/part.json").write_text(text(part))
    nodes = {
        "frames": node("read", path="f*.png"),
        "part": node("subflow", {"x": "frames"}, file="parts/part.json"),
        "save": write("part.y", "out.npy"),
    }
    (folder / "flow.json").write_text(text(nodes))
    cornu("run", folder / "flow.json")
    np.testing.assert_array_equal(np.load(folder / "out.npy"), 255 - FRAMES[:2])
    cornu("run", folder / "flow.json", "--set", "save.path=b.npy", "--set=part/middle.control=1")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), FRAMES[:2])


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_reductions(run, cornu, tmp_path, device, dtype):
    image = np.random.default_rng(3).integers(0, 60000, (2, 301, 257)).astype(dtype)
    image[:, :3] = 0
    if dtype == "f4":
        image[0, 5, 5:7] = np.nan, np.inf
    np.save(tmp_path / "in.npy", image)
    statistics = {"mean": np.mean, "sum": np.sum, "minimum": np.min, "maximum": np.max}
    statistics |= {"count": len, "nonzeros": np.count_nonzero, "zeros": lambda v: (v == 0).sum()}
    nodes = {name: node("reduce", {"data": "frames"}, statistic=name) for name in statistics}
    run(nodes | {f"{name}2": write(name, f"{name}.csv") for name in statistics}, "--device", device)
    for name, function in statistics.items():
        wanted = [function(frame[np.isfinite(frame)].astype("f8")) for frame in image]
        np.testing.assert_allclose(read_table(tmp_path / f"{name}.csv")["value"], wanted, 1e-12)


def test_a_column_is_reduced(run, tmp_path):
    (tmp_path / "t.csv").write_text("a,x_um\n1,2.5\n2,\n3,4.5\n")
    nodes = {"t": node("read_table", path="t.csv"), "print": write("r", "-")}
    assert run({**nodes, "r": node("reduce", {"data": "t"}, column="x_um")}).values == [3.5]
    assert run({**nodes, "r": node("reduce", {"data": "t"}, statistic="count")}).values == [3]


def test_a_wire_feeds_a_parameter_unless_it_is_overridden(run):
    nodes = {
        "mean": node("reduce", {"data": "frames"}),
        "level": node("calculate", {"a": "mean"}, operator="multiply", b=1.5),
        "mask": node("filter.threshold", {"image": "frames", "level": "level"}),
        "save": write("mask", "out.npy"),
    }
    levels = 1.5 * FRAMES.mean(axis=(1, 2), keepdims=True)
    np.testing.assert_array_equal(run(nodes).image > 0, levels < FRAMES)
    np.testing.assert_array_equal(run(nodes, "--set", "mask.level=20").image > 0, FRAMES > 20)


def test_delays_in_a_ring_swap_their_values(run):
    nodes = {
        "zero": node("constant", value=0),
        "one": node("constant", value=1),
        "older": node("delay", {"value": "newer", "initial": "zero"}),
        "newer": node("delay", {"value": "sum", "initial": "one"}),
        "sum": node("calculate", {"a": "older", "b": "newer"}),
        "print": write("sum", "-"),
    }
    assert run(nodes).values == [1, 2, 3, 5, 8, 13]
    assert run(nodes, "--steps", 3).values == [1, 2, 3]
    assert run(nodes, "--set", "frames.frames=0").values == [1]
    assert run(nodes, "--set", "frames.frames=0", "--steps", 8).values[-1] == 34


def test_a_switch_follows_its_condition(run):
    nodes = {
        "step": node("counter"),
        "early": node("calculate", {"a": "step"}, operator="less", b=2),
        "grey": node("fill", {"like": "frames"}, value=7),
        "pick": node("switch", {"if_true": "grey", "if_false": "frames", "condition": "early"}),
        "save": write("pick", "out.npy"),
    }
    np.testing.assert_array_equal(run(nodes).image, [*np.full_like(FRAMES[:2], 7), *FRAMES[2:]])


@pytest.mark.parametrize("times", [0, 1, 5])
def test_a_repeat_runs_on_its_own_results(run, times):
    body = inside(add("x", value=2, type="float32"), feeds="x")
    nodes = {"loop": node("repeat", {"x": "frames"}, body, times=times)}
    done = run({**nodes, "save": write("loop", "out.npy")})
    np.testing.assert_array_equal(done.image, FRAMES + 2 * times)


def test_a_repeat_that_never_rests_says_so(run):
    body = inside(add("x", value=10), feeds="x")
    nodes = {"loop": node("repeat", {"x": "frames"}, body, until_unchanged=True)}
    done = run({**nodes, "save": write("loop", "out.npy")})
    assert (done.stderr, done.image.min()) == ("", 255)
    assert "node 'loop': it still changed in round 3" in run(nodes, "--set", "loop.times=3").stderr


@pytest.mark.parametrize("bypass", [{}, {"feeds": "x"}])
def test_a_condition_enables_a_subflow(run, tmp_path, bypass):
    body = inside(add("x", value=1), **bypass)
    body |= {"count": node("counter"), "print": write("count", "-")}
    nodes = {
        "step": node("counter"),
        "odd": node("calculate", {"a": "step"}, operator="remainder", b=2),
        "gate": node("subflow", {"x": "frames", "enable": "odd"}, body),
        "save": write("gate", "out.npy"),
    }
    done = run(nodes)
    wanted = FRAMES + np.arange(6).reshape(-1, 1, 1) % 2
    np.testing.assert_array_equal(done.image, wanted if bypass else wanted[1::2])
    assert done.values == [0, 1, 2]


@pytest.mark.parametrize("name", ["left-eye", "times"])
def test_a_port_may_have_any_name_that_a_node_may(run, name):
    body = {"left_eye": node("input"), name: node("input"), "more": add(name, value=1)}
    body["the-sum"] = node("output", {"value": "more"}, feeds=name)
    wires = {"left_eye": "step", name: "frames"}
    nodes = {"step": node("counter"), "loop": node("repeat", wires, body)}
    done = run({**nodes, "save": write("loop.the-sum", "out.npy")}, "--set=loop.times=3")
    np.testing.assert_array_equal(done.image, FRAMES + 3)


def test_what_a_subflow_holds_back_comes_out_at_the_end(run, cornu, tmp_path):
    body = inside(node("speckle.contrast", {"frames": "x"}, average="all"))
    body["x"] = READ["frames"]
    nodes = {"frames": node("subflow", flow=body), "save": write("frames", "out.npy")}
    cornu("speckle", "contrast", "in.npy", "--average", "all", "-o", "wanted.npy")
    np.testing.assert_array_equal(run(nodes).image, np.load(tmp_path / "wanted.npy"))


def test_a_subflow_takes_what_only_comes_at_the_end(run):
    body = inside(node("filter.arithmetic", {"image": "x", "other": "first"}, operator="multiply"))
    body["first"] = node("read", path="in.npy", frames=0)
    nodes = {
        "late": node("speckle.contrast", {"frames": "frames"}, average="all"),
        "part": node("subflow", {"x": "late"}, {**body, "more": node("cnn.list")}),
        "save": write("part", "out.npy"),
    }
    plain = run({**nodes, "save": write("late", "out.npy")}).image
    np.testing.assert_array_equal(run(nodes, timeout=30).image, plain * FRAMES[0])


def test_a_repeat_counts_its_rounds_through(run):
    body = inside(node("calculate", {"a": "x", "b": "round"}), feeds="x") | {
        "round": node("counter")
    }
    nodes = {
        "zero": node("constant", value=0),
        "loop": node("repeat", {"x": "zero"}, body, times=3),
    }
    assert run({**nodes, "print": write("loop", "-")}).values == [3, 12, 21, 30, 39, 48]


def test_a_wire_restarts_a_simulator(run, cornu, tmp_path):
    nodes = {
        "step": node("counter"),
        "frames": node("speckle.simulate", {"seed": "step"}, count=1, size="16x8"),
        "save": write("frames", "out.npy"),
    }
    cornu("speckle", "simulate", "--count=1", "--size=16x8", "--seed=2", "-o", "wanted.npy")
    np.testing.assert_array_equal(
        run(nodes, "--steps", 3).image[2:], np.load(tmp_path / "wanted.npy")
    )


def test_planes_and_a_median_background_equal_the_command(run, cornu, tmp_path):
    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": "10um:200um:1um"}
    nodes = {
        "empty": node("read", path="in.npy", median=True),
        "planes": node("holo.reconstruct", {"hologram": "frames", "background": "empty"}, **optics),
        "save": write("planes", "out.npy"),
    }
    flags = [f"--{name}={value}" for name, value in optics.items()]
    cornu("holo", "reconstruct", "in.npy", *flags, "--background=median", "-o", "wanted.npy")
    np.testing.assert_array_equal(run(nodes).image, np.load(tmp_path / "wanted.npy"))


def test_an_operation_with_a_table_for_each_frame_equals_its_command(run, cornu, tmp_path):
    nodes = {
        "first": node("read", path="in.npy", frames=0),
        "alike": node("compare", {"image": "frames", "reference": "first"}),
        "print": write("alike", "-"),
    }
    np.save(tmp_path / "first.npy", FRAMES[0])
    assert run(nodes).stdout == cornu("compare", "first.npy", "in.npy").stdout


def test_a_video_is_read_and_written(run, read):
    run({"save": write("frames", "film.mkv")})
    done = run({"save": write("frames", "out.npy")}, "--set", "frames.path=film.mkv")
    np.testing.assert_array_equal(done.image, read("film.mkv"))
    assert len(done.image) == len(FRAMES)


def test_a_damaged_frame_is_skipped(run, tmp_path):
    for index, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / f"f{index}.png")
    (tmp_path / "f2.png").write_bytes((tmp_path / "f2.png").read_bytes()[:99])
    done = run({"save": write("frames", "out.npy")}, "--set", "frames.path=f?.png", status=3)
    assert "node 'frames': f2.png" in done.stderr
    np.testing.assert_array_equal(done.image, np.delete(FRAMES, 2, 0))


PIPE = {"frames": node("read", path="-", raw="34x21:Mono8"), "save": write("frames", "out.npy")}


def test_a_pipe_is_read_to_its_end(run):
    counted = {**PIPE, "step": node("counter"), "print": write("step", "-")}
    done = run(counted, stdin=FRAMES.tobytes())
    np.testing.assert_array_equal(done.image, FRAMES)
    assert done.values == list(range(6))
    assert "node 'frames': it gave no frames" in run(PIPE, status=1).stderr


def test_a_named_pipe_whose_writer_is_brief(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    FRAMES.tofile(tmp_path / "in.raw")
    with subprocess.Popen(["cp", "in.raw", "pipe"], cwd=tmp_path):
        np.testing.assert_array_equal(run(PIPE, "--set=frames.path=pipe", timeout=30).image, FRAMES)


def test_a_live_pipe_drops_what_piles_up_but_not_the_newest(tmp_path):
    """Nobody reads the output until all frames are in, and a few fill its pipe."""
    frames = np.arange(100, dtype="u1").repeat(256**2).reshape(100, 256, 256)
    source = node("read", path="-", raw="256x256:Mono8", live=True)
    nodes = {"frames": source, "save": write("frames", "-", format="raw")}
    (tmp_path / "flow.json").write_text(text(nodes))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([COMMAND, "run", tmp_path / "flow.json"], **pipes) as process:
        process.stdin.write(frames.tobytes())
        written, messages = process.communicate()
    numbers = list(written[:: 256**2])
    assert written == frames[numbers].tobytes()
    assert numbers == sorted(set(numbers))
    assert (numbers[-1], len(numbers) < 30) == (99, True)
    assert f"{len(numbers)} frames done and {100 - len(numbers)} dropped".encode() in messages


@pytest.mark.parametrize("is_live", [True, False])
def test_ctrl_c_ends_a_live_flow_and_abandons_another(tmp_path, is_live):
    source = PIPE["frames"] if is_live else node("cnn.simulate", scene="blobs", frames=9999999)
    nodes = {**PIPE, "frames": source, "step": node("counter"), "print": write("step", "-")}
    (tmp_path / "flow.json").write_text(text(nodes))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "run", tmp_path / "flow.json"], **pipes) as process:
        os.write(process.stdin.fileno(), FRAMES.tobytes())
        for _ in range(1 + len(FRAMES)):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == (0 if is_live else -signal.SIGINT)
    if is_live:
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), FRAMES)
    else:
        assert [path.name for path in tmp_path.iterdir()] == ["flow.json"]


def with_program(tmp_path, name, script):
    (tmp_path / name).write_text(f'#!/bin/sh\necho "$@" >{name}.words\n{script}\n')
    (tmp_path / name).chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}"}


def test_a_webcam_goes_through_ffmpeg(run, tmp_path):
    FRAMES.tofile(tmp_path / "camera.raw")
    nodes = {**PIPE, "frames": node("webcam", camera=2, size="34x21", live=False)}
    env = with_program(tmp_path, "ffmpeg", "cat camera.raw; exec sleep 60")
    np.testing.assert_array_equal(run(nodes, "--steps", 4, env=env, timeout=30).image, FRAMES[:4])
    assert "-f v4l2 -video_size 34x21 -i /dev/video2" in (tmp_path / "ffmpeg.words").read_text()
    env = with_program(tmp_path, "ffmpeg", "echo No such device >&2")
    assert "the camera failed: No such device" in run(nodes, env=env, status=1).stderr


def test_a_window_gets_every_frame(run, tmp_path):
    env = with_program(tmp_path, "ffplay", "cat >shown.raw")
    run({"window": node("show", {"image": "frames"}, range="0:255")}, env=env)
    size = (tmp_path / "ffplay.words").read_text().split("-video_size ")[1].split()[0]
    width, height = map(int, size.split("x"))
    shown = np.fromfile(tmp_path / "shown.raw", "u1").reshape(6, height, width, -1)
    np.testing.assert_allclose(shown[:, :21, :34, 0], FRAMES, atol=1)
