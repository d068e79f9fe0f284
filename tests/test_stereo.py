import functools
import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import traces
from editors import Editor, flow_text, node
from gl_scenes import HEIGHT, WIDTH
from support import COMMAND, ROOT, read_table, run_cornu

pytestmark = pytest.mark.skipif(not shutil.which("apitrace"), reason="apitrace is not installed")
ON_CPU = ("--device", "cpu")
SQUARES = {"rules": [{"program": 1, "name": "a"}], "separation": 0.05, "convergence": 4}


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """The trace of a scene in gl_scenes.py."""
    folder = tmp_path_factory.mktemp("traces")

    @functools.cache
    def trace_of(scene, frames=3):
        path = folder / f"{scene}.trace"
        program = [sys.executable, ROOT / "tests/gl_scenes.py", scene, str(frames)]
        environment = {key: text for key, text in os.environ.items() if key != "LD_LIBRARY_PATH"}
        command = ["apitrace", "trace", "--api", "egl", "-o", path, *program]
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return path

    return trace_of


@pytest.fixture
def profile(cornu, tmp_path):
    def profile_of(trace, *flags):
        table = cornu("stereo", "profile", trace, "-o", "made.json", *flags, *ON_CPU).stdout
        found = json.loads((tmp_path / "made.json").read_text())
        assert list(read_table(table)["verdict"]) == [row["verdict"] for row in found["evidence"]]
        return found

    return profile_of


@pytest.fixture
def render(cornu, tmp_path):
    def pictures_of(trace, rules, *flags):
        (tmp_path / "p.json").write_text(json.dumps(rules))
        cornu("stereo", "render", trace, "--profile", "p.json", "-o", "out.npy", *flags, *ON_CPU)
        return np.load(tmp_path / "out.npy")

    return pictures_of


@pytest.fixture
def retracer(tmp_path):
    """The environment in which a script stands in for eglretrace."""

    def install(script):
        path = tmp_path / "bin/eglretrace"
        path.parent.mkdir()
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return {"PATH": f"{path.parent}:{os.environ['PATH']}"}

    return install


def verdicts(found):
    return [(row["name"], row["verdict"]) for row in found["evidence"]]


def disparities(pair):
    """Right eye minus left, in pixels, of the red, green and blue squares and the grey sky."""
    centres = []
    for eye in np.split(pair, 2, axis=1):
        lit = eye > 0
        masks = [lit[..., channel] & (lit.sum(axis=2) == 1) for channel in range(3)]
        centres.append([np.nonzero(mask)[1].mean() for mask in [*masks, lit.all(axis=2)]])
    return np.subtract(centres[1], centres[0])


def test_every_form_of_parameter_is_listed_and_judged(record, profile, render):
    found = profile(record("forms"))
    accepted = ["a", "b", "c[2]", "D.d", "e[]", "F.f", "g"]
    assert dict(verdicts(found)) == {
        **dict.fromkeys(accepted, "shear"),
        **dict.fromkeys(["n", "c[0]", "c[1]", "h"], "leave"),
    }
    assert [rule["name"] for rule in found["rules"] if rule.get("transposed")] == ["b"]
    assert sorted(rule["offset"] for rule in found["rules"] if "buffer" in rule) == [0] * 12 + [96]
    assert found["made"]["replays"] <= 3 * len(found["evidence"])

    (pair,) = render(record("forms"), found, "--convergence", 0, "--separation", 8 / WIDTH)
    left, right = np.split(pair, 2, axis=1)
    is_hud = (left[..., 0] > 0) & (abs(left[..., 1] - left[..., 0] / 2) < 2)
    assert is_hud.any() and (left[is_hud] == right[is_hud]).all()
    left[is_hud] = right[is_hud] = 0
    assert left.any() and (left[:, :-8] != right[:, 8:]).any(axis=2).sum() <= 4


def test_doubles_pipelines_named_buffers_and_equal_programs(record, profile, render):
    found = profile(record("modern"))
    accepted = ["a", "B.b", "C.c", "d", "e", "F.f", "G.g", "h", "I.i"]
    expected = [("B.m", "leave"), *((name, "shear") for name in accepted)]
    assert sorted(verdicts(found)) == sorted(expected)
    assert len({rule["program"] for rule in found["rules"] if rule.get("name") == "h"}) == 10

    (pair,) = render(record("modern"), found, "--convergence", 0, "--separation", 8 / WIDTH)
    left, right = np.split(pair, 2, axis=1)
    assert left.any() and (left[:, :-8] != right[:, 8:]).any(axis=2).sum() <= 4


def test_a_depth_pass_is_told_from_a_shadow_map(record, profile):
    """The metric is set to turn all away, so the search starts from nothing."""
    found = profile(record("shadows"), "--max-distance", 0)
    assert [(rule["name"], rule.get("when")) for rule in found["rules"]] == [
        ("a", {"viewport": "window"}),
        ("b", None),
    ]
    assert {row["unexplained_with_px"] for row in found["evidence"] if row["name"] == "b"} == {0}
    assert 0.75 * 3.5 < found["convergence"] < 0.75 * 7


def test_the_metric_alone_follows_its_thresholds(record, profile):
    lax = profile(record("shadows"), "--method", "metric")
    assert ("c", "shear") in verdicts(lax)
    assert not any("shift_score" in row for row in lax["evidence"])
    assert lax["made"]["replays"] == 1 + len(lax["evidence"])
    strict = profile(record("squares"), "--method", "metric", "--min-ratio", 1, "--max-distance", 0)
    assert ("a", "leave") in verdicts(strict)


def test_a_flow_replays_only_when_asked_and_holds_its_profile_back(record, retracer, tmp_path):
    shutil.copy(record("squares"), tmp_path / "a.trace")
    made, replays = tmp_path / "made.json", tmp_path / "replays"
    env = retracer(f'echo >>{replays}; exec {shutil.which("eglretrace")} "$@"')
    nodes = {"find": node("stereo.profile", trace="a.trace", output=made.name, method="metric")}
    show = node("stereo.render", trace="a.trace", profile="p.json")
    (tmp_path / "p.json").write_text(json.dumps(SQUARES))
    with Editor(tmp_path, env=env) as editor:
        states = editor.preview(flow_text(**nodes, show=show))
        assert all(state["error"].endswith("not opened here") for state in states.values())
        assert not replays.exists()
        assert editor.preview(flow_text(**nodes), live=True)["find"]["outputs"]
        failing = node("reduce", {"data": "find"}, column="absent")
        assert "absent" in editor.ask("run", 400, text=flow_text(**nodes, bad=failing))["error"]
        assert replays.exists() and not made.exists()
        editor.ask("run", text=flow_text(**nodes))
    assert json.loads(made.read_text())["rules"]


def test_a_long_recording_is_probed_in_short_excerpts(cornu, record, retracer, tmp_path):
    trace = record("story", 300)
    real = shutil.which("eglretrace")
    env = retracer(f'echo "$6" >>calls; exec {real} "$@"')
    before = trace.read_bytes()
    found = json.loads(cornu("stereo", "profile", trace, "-o", "-", *ON_CPU, env=env).stdout)
    frames = {row["name"]: row["frame"] for row in found["evidence"] if row["shift_score"] == 1}
    assert frames == {"a": 299, "b": 19, "c": 150}
    assert len(found["rules"]) == 3
    assert max(map(int, (tmp_path / "calls").read_text().split())) < 300
    assert trace.read_bytes() == before


def test_an_orthographic_camera_gives_no_rules(cornu, record):
    done = cornu("stereo", "profile", record("flat"), "-o", "-", *ON_CPU)
    assert json.loads(done.stdout)["rules"] == []
    assert "no matrix acts as a camera" in done.stderr


def test_disparity_follows_depth(record, profile, render):
    found = profile(record("squares"))
    assert found["convergence"] == pytest.approx(0.75 * 2, rel=0.1)
    (pair,) = render(record("squares"), found, "--separation", 0.05, "--convergence", 4)
    assert pair.shape == (HEIGHT, 2 * WIDTH, 3)
    np.testing.assert_allclose(disparities(pair), expected_px(2, 4, 8, np.inf), atol=0.01)


def expected_px(*depths, convergence=4):
    return [0.05 * WIDTH * (1 - convergence / depth) for depth in depths]


def test_fixed_function_matrices_are_sheared(cornu, record, retracer, render, tmp_path):
    trace = record("fixed", 30)
    env = retracer(f'echo "$6" >>calls; exec {shutil.which("eglretrace")} "$@"')
    done = cornu("stereo", "profile", trace, "-o", "-", *ON_CPU, env=env)
    found = json.loads(done.stdout)
    assert found["rules"] == [{"name": "gl_ProjectionMatrix", "when": {"perspective": True}}]
    assert found["made"]["depths"]["scene"][0] == pytest.approx(2, rel=0.1)
    # The HUD alone makes 70 calls a frame, which an excerpt leaves out.
    assert max(map(int, (tmp_path / "calls").read_text().split())) < 30 * 20

    for pair in render(trace, found, "--separation", 0.05, "--convergence", 4, "--frames", "28:"):
        np.testing.assert_allclose(disparities(pair), expected_px(2, 4, 8, np.inf), atol=0.01)
        left, right = np.split((pair == (255, 255, 0)).all(axis=2), 2, axis=1)
        assert left.sum() == 16 * 16 and (left == right).all()


def test_an_excerpt_keeps_the_matrix_calls_that_last(record, profile):
    nearest, _, farthest = profile(record("receding", 20))["made"]["depths"]["scene"]
    assert [nearest, farthest] == pytest.approx([4 + 2, 8 + 2], rel=0.1)


def test_perspective_in_the_model_view_matrix(record, render):
    rules = {**SQUARES, "rules": [{"name": "gl_ModelViewMatrix"}]}
    (pair,) = render(record("careless"), rules)
    np.testing.assert_allclose(disparities(pair), expected_px(2, 4, 8, 32), atol=0.01)
    assert np.nonzero((pair == (255, 0, 0)).all(axis=2))[0].min() > HEIGHT / 2


def test_a_flat_backdrop_a_distant_scene_and_a_hand(cornu, record, profile, render):
    found = profile(record("panorama", 5))
    assert found["convergence"] == pytest.approx(0.75 * 128, rel=0.1)
    (pair,) = render(record("panorama", 5), found, "--separation", 0.05, "--convergence", 256)
    np.testing.assert_allclose(disparities(pair)[:3], expected_px(2, 4, 8), atol=0.01)
    left, right = np.split(pair, 2, axis=1)
    assert np.ptp(left[0]) > 0 and (left[0, :-8] == right[0, 8:]).all()
    assert pair.any(axis=2).all(), "the backdrop still fills the picture"
    hands = [(eye == (255, 255, 0)).all(axis=2).nonzero()[1].mean() for eye in (left, right)]
    assert abs(hands[1] - hands[0]) <= 1
    command = ("stereo", "render", record("panorama", 5), "--profile", "p.json", "-o", "a.png")
    assert "this is frame 2" in cornu(*command, *ON_CPU).stderr


@pytest.mark.parametrize(
    ("scene", "layers"),
    [("arena", []), ("fading", []), ("dome", ["underlay"]), ("vault", ["underlay"])],
)
def test_the_ground_is_told_from_a_sky(record, profile, scene, layers):
    found = profile(record(scene))
    assert "underlay" in found["made"]["depths"]
    assert found["draws"] == [{"layer": name, "flat": False, "convergence": 0} for name in layers]


@pytest.mark.parametrize("scene", ["sky_pass", "painted", "visor", "moved_visor"])
def test_neither_sky_nor_hud_is_taken_for_the_scene(record, profile, render, scene):
    found = profile(record(scene))
    assert found["convergence"] == pytest.approx(0.75 * 2, rel=0.1)
    flags = ("--separation", 0.05, "--convergence", 4, "--frames", "1:")
    for pair in render(record(scene), found, *flags):
        np.testing.assert_allclose(disparities(pair), expected_px(2, 4, 8, np.inf), atol=0.01)
        if "visor" in scene:
            left, right = np.split((pair == (255, 255, 0)).all(axis=2), 2, axis=1)
            assert abs(left.nonzero()[1].mean() - right.nonzero()[1].mean()) <= 1


def test_handles_stay_on_their_scene(record, profile):
    found = profile(record("editor"))
    assert found["made"]["depths"]["scene"] == pytest.approx([5, 5, 5], rel=0.1)
    assert "overlay" in found["made"]["depths"] and found["draws"] == []


def test_a_picture_of_the_scene_is_no_backdrop(record, profile):
    found = profile(record("composite"))
    assert [rule["name"] for rule in found["rules"]] == ["a", "b"] and found["draws"] == []


@pytest.mark.parametrize(
    ("rule", "red", "green"),
    [
        ({"numbers": "0:5", "convergence": 0}, [8] * 5, [4] * 5),
        ({"texture": 1, "strength": -1}, [4] * 5, [-4] * 5),
        ({"program": 1, "strength": 0}, [0, 4, 4, 4, 4], [0, 4, 4, 4, 4]),
    ],
)
def test_rules_select_draws_that_share_an_upload(record, render, rule, red, green):
    rules = {"rules": [{"name": "a"}, {"block": "B", "offset": 16}], "draws": [rule]}
    flags = ("--separation", 0.05, "--convergence", 2, "--frames", "1:")
    rows = [round(HEIGHT / 2 - 18 * (row - 2)) for row in range(5)]
    for pair in render(record("sharing"), rules, *flags):
        starts = [(eye[rows, :, :2] > 0).argmax(axis=1) for eye in np.split(pair, 2, axis=1)]
        assert (starts[1] - starts[0]).T.tolist() == [red, green]


def test_edited_rules_apply_and_the_last_counts(record, render):
    rules = [{"name": "a"}, {"name": "b"}, {"program": 1, "name": "a", "strength": -0.5}]
    rules += [{"name": "b", "strength": 0}, {"name": "a", "when": {"pass": "depth"}}]
    (pair,) = render(record("squares"), {**SQUARES, "rules": rules})
    np.testing.assert_allclose(disparities(pair), [4, 0, -2, 0], atol=0.01)


def test_anaglyphs_and_videos_show_the_same_frames(cornu, record, render, read, tmp_path):
    pairs = render(record("squares"), SQUARES, "--frames", "1:")
    assert len(pairs) == 2 and (pairs[0] != pairs[1]).any()
    left, right = np.split(pairs[1], 2, axis=1)
    command = ("stereo", "render", record("squares"), "--profile", "p.json", *ON_CPU)
    assert "one eye only" in cornu(*command, "--mode", "anaglyph", "-o", "a.png").stderr
    expected = np.dstack([left[..., 0], right[..., 1:]])
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), expected)
    cornu(*command, "--mode", "grey-anaglyph", "--frames", "1:3", "-o", "a.mp4")
    video = read("a.mp4")
    greys = [np.array(Image.fromarray(eye).convert("L")) for eye in (left, right, right)]
    assert len(video) == 2 and np.abs(video[1] - np.dstack(greys).astype(int)).mean() < 1.5


@pytest.mark.parametrize("name", ["es2gears", "glmark2-shadow"])
def test_real_programs_give_the_known_matrices(shared, profile, name):
    folder = shared / "data/traces"
    truth = json.loads((folder / "truth.json").read_text())[f"{name}.trace"]["matrices"]
    rules = profile(folder / f"{name}.trace")["rules"]
    assert {f"{rule['program']}:{rule['name']}" for rule in rules} == {
        key for key, matrix in truth.items() if matrix["shear"]
    }


WHOLE = traces.packed(traces.sample())
BAD_TRACES = {
    "empty": (b"", "empty"),
    "cut in a chunk": (WHOLE[:-9], "truncated"),
    "cut in a call": (traces.packed(traces.sample()[:-2]), "truncated; `apitrace trim"),
    "gzip": (gzip.compress(traces.sample()), "gzip"),
    "garbled": (WHOLE[:8] + b"\2" + WHOLE[9:], "damaged"),
    "newer": (traces.packed(traces.events([], version=7)), "version 7"),
    "not OpenGL": (traces.packed(traces.events([("Direct3DCreate9", 1)])), "no OpenGL draw"),
}


def failure(cornu, tmp_path, trace, *flags, env=None, status=1):
    """The one line of a profile that fails and leaves the old one."""
    (tmp_path / "old.json").write_text("old")
    arguments = ("stereo", "profile", trace, "-o", "old.json", *flags, *ON_CPU)
    (line,) = cornu(*arguments, status=status, env=env).stderr.splitlines()
    assert (tmp_path / "old.json").read_text() == "old"
    return line


@pytest.mark.parametrize("name", BAD_TRACES)
def test_a_bad_trace_is_named_with_the_cause(cornu, tmp_path, name):
    data, cause = BAD_TRACES[name]
    (tmp_path / "bad.trace").write_bytes(data)
    line = failure(cornu, tmp_path, "bad.trace")
    assert "bad.trace" in line and cause in line


def test_a_brotli_trace_is_named(cornu, record, tmp_path):
    command = ["apitrace", "repack", "--brotli=1", record("squares"), tmp_path / "b.trace"]
    subprocess.run(command, check=True, capture_output=True)
    assert "Brotli" in failure(cornu, tmp_path, "b.trace")


def test_a_program_without_matrices_is_named(cornu, record, tmp_path):
    assert "no 4x4 matrix uniforms" in failure(cornu, tmp_path, record("bare"))


def test_a_blank_replay_is_named(cornu, record, tmp_path):
    assert "the replay is blank" in failure(cornu, tmp_path, record("unseen"))
    (tmp_path / "p.json").write_text(json.dumps(SQUARES))
    command = ("stereo", "render", record("unseen"), "--profile", "p.json", "-o", "a.png")
    assert "the replay is blank" in cornu(*command, *ON_CPU, status=1).stderr
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exec sleep 60", "the replay hangs"),
        ("printf 'P6 9 9 255\\n'; exec sleep 60", "the replay hangs"),
        ("exit 0", "gave no picture"),
        ("echo a >&2; echo no EGL >&2; exit 1", "gave no picture; its last words: no EGL"),
        ("printf 'P6 9 9 255\\nabc'", "gave no picture"),
        ("echo something else", "no picture of 8-bit colour"),
    ],
)
def test_a_failed_replay_is_named(cornu, record, retracer, tmp_path, script, cause):
    timeout = "0.3s" if "hangs" in cause else "60s"
    env = retracer(script)
    assert cause in failure(cornu, tmp_path, record("squares"), "--timeout", timeout, env=env)


def test_a_missing_retracer_is_named(cornu, record, tmp_path):
    line = failure(cornu, tmp_path, record("squares"), env={"PATH": str(tmp_path)})
    assert "cannot run eglretrace" in line and "apitrace" in line


def test_a_flow_can_be_stopped_in_a_hanging_replay(record, retracer, tmp_path):
    env = {**os.environ, **retracer("touch started; exec sleep 60")}
    find = node("stereo.profile", trace=str(record("squares")), output="p.json")
    (tmp_path / "flow.json").write_text(flow_text(find=find))
    with subprocess.Popen([COMMAND, "run", "flow.json", *ON_CPU], cwd=tmp_path, env=env) as run:
        while run.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        assert run.wait(20) == -signal.SIGINT
    assert not (tmp_path / "p.json").exists()


def test_ctrl_c_ends_a_hanging_replay(record, retracer, tmp_path):
    env = {**os.environ, **retracer("echo started >&2; touch started; exec sleep 60")}
    command = [COMMAND, "stereo", "profile", record("squares"), "-o", "p.json", *ON_CPU]
    with subprocess.Popen(command, cwd=tmp_path, env=env, start_new_session=True) as run:
        while run.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(30) == -signal.SIGINT
    assert not (tmp_path / "p.json").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"rules": [}', "line 1, column 12"),
        ("[]", "not a stereo profile"),
        ('{"format_version": 3, "rules": []}', "needs a later release"),
        ('{"seperation": 1, "rules": []}', 'no key "seperation"'),
        ('{"rules": [{"program": 1}]}', 'rule 1: give "program" and "name"'),
        ('{"rules": [{"name": "a", "when": {"pass": "shadow"}}]}', '"pass" must be'),
        ('{"rules": [], "draws": {}}', '"draws" must be a list'),
        ('{"rules": [], "draws": [{"layer": "scene"}]}', 'draw rule 1: give "strength" or'),
        ('{"rules": [], "draws": [{"layer": "sky"}]}', '"underlay", "scene" or "overlay"'),
        ('{"rules": [], "draws": [{"numbers": "a"}]}', '"numbers" must be a range'),
        ('{"rules": [{"program": 2, "name": "a"}]}', "no rule fits"),
    ],
)
def test_a_bad_profile_is_named_with_the_cause(cornu, record, tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    command = ("stereo", "render", record("squares"), "--profile", "p.json", "-o", "a.png")
    (line,) = cornu(*command, *ON_CPU, status=1).stderr.splitlines()
    assert "p.json" in line and cause in line


def test_no_output_replaces_the_trace(record, tmp_path):
    shutil.copy(record("squares"), tmp_path / "t.json")
    (tmp_path / "p.json").write_text(json.dumps(SQUARES))
    for command in (["profile"], ["render", "--profile", "p.json", "--format", "png"]):
        done = run_cornu("stereo", *command, "t.json", "-o", "./t.json", cwd=tmp_path, status=2)
        assert "would replace the input" in done.stderr
    assert (tmp_path / "t.json").read_bytes() == record("squares").read_bytes()
