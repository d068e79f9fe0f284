"""Results that the editor's previews and runs keep for each other."""

import json
import random

import numpy as np
import pytest
from PIL import Image

from editors import Editor, flow_text, node
from holograms import recording, save_frames

FRAMES = 6
OPTICS = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um"}


def tracking(gap=2, method="quick", **more):
    return flow_text(
        frames=node("read", path="frames"),
        found=node("holo.detect", {"hologram": "frames"}, method=method, **OPTICS),
        tracks=node("track", {"particles": "found"}, gap=gap, gate="40um"),
        rows=node("write", {"data": "found"}, path="found.csv"),
        out=node("write", {"data": "tracks"}, path="tracks.csv"),
        **more,
    )


def counts(states, column="computed"):
    return {name: state[column] for name, state in states.items()}


def run(editor, text):
    return editor.ask("run", text=text)


def take_files(folder):
    """Moves the results out of the way."""
    files = {path.name: path.read_bytes() for path in folder.glob("*.csv*")}
    for name in files:
        (folder / name).unlink()
    return {
        name: {**json.loads(text), "flow_file": None, "options": None}
        if name.endswith(".json")
        else text
        for name, text in files.items()
    }


def as_the_command_writes(cornu, folder, text, status=0):
    (folder / "flow.json").write_text(text)
    cornu("run", "flow.json", "--device=cpu", status=status)
    return take_files(folder)


@pytest.fixture
def frames(tmp_path):
    return save_frames(tmp_path / "frames", recording(FRAMES))


def test_a_change_reruns_only_what_it_reaches(frames, tmp_path):
    def plot(column):
        return node("plot", {"table": "tracks"}, x=column)

    with Editor(tmp_path) as editor:
        before = counts(editor.preview(tracking(2, plot=plot("x_um")), step=FRAMES))
        assert before["found"] == before["frames"] == FRAMES
        after = counts(editor.preview(tracking(0, plot=plot("x_um")), step=FRAMES))
        assert {name for name in after if after[name] > before[name]} == {"tracks", "plot"}
        last = counts(editor.preview(tracking(0, plot=plot("y_um")), step=FRAMES))
        assert (last["found"], last["tracks"]) == (FRAMES, after["tracks"])
        back = editor.preview(tracking(0), step=2)
        assert back["found"]["computed"] == FRAMES
        assert back["found"]["outputs"]["particles"]["rows"][0][0] == 1


def test_a_run_and_the_preview_share_results_and_what_was_learnt(cornu, frames, tmp_path):
    for number in range(3, FRAMES):
        (frames / f"frame{number}.png").unlink()
    text = tracking(method="fit")
    with Editor(tmp_path) as editor:
        editor.preview(text, step=2)
        assert run(editor, text)["recalled"] == 2
        first = take_files(tmp_path)
        assert run(editor, text)["computed"] == 0
        after = editor.preview(tracking(0, method="fit"), step=FRAMES)
        assert after["found"]["computed"] == 0
        assert after["found"]["time_ms"] > 1
    assert first == take_files(tmp_path) == as_the_command_writes(cornu, tmp_path, text)
    assert "mtf" in first["found.csv.json"]["parameters"]["found.optics"].lower()


def test_a_changed_or_rejected_frame_gives_no_stale_result(cornu, frames, tmp_path):
    with Editor(tmp_path) as editor:
        editor.preview(tracking(), step=FRAMES)
        Image.fromarray(np.zeros((96, 96), np.uint16)).save(frames / "frame2.png")
        for page in (2, 3):
            assert run(editor, tracking())["skipped"] == 1
            written = take_files(tmp_path)
            assert written == as_the_command_writes(cornu, tmp_path, tracking(), status=3)
            assert editor.preview(tracking(), step=FRAMES, page=page)["tracks"]["outputs"]
        assert editor.preview(tracking(), step=FRAMES, page=4)["tracks"]["computed"] == 0


def test_a_detector_with_state_is_played_back(cornu, tmp_path):
    def text(gap):
        nodes = json.loads(tracking(gap, "fit"))["nodes"]
        nodes["found"]["parameters"]["follow"] = True
        return flow_text(**nodes)

    save_frames(tmp_path / "frames", recording(3))
    with Editor(tmp_path) as editor:
        before = editor.preview(text(2), step=3)["found"]["computed"]
        assert editor.preview(text(0), step=3)["found"]["computed"] == before
        assert run(editor, text(0))["computed"] == 0
    assert take_files(tmp_path) == as_the_command_writes(cornu, tmp_path, text(0))


def test_a_detector_in_a_subflow_is_kept_too(frames, tmp_path):
    def text(gap):
        nodes = json.loads(tracking(gap))["nodes"]
        inside = {
            "frames": node("input"),
            "found": nodes["found"],
            "rows": node("output", {"value": "found"}),
        }
        nodes["found"] = {**node("subflow", {"frames": "frames"}), "flow": {"nodes": inside}}
        return flow_text(**nodes)

    with Editor(tmp_path) as editor:
        editor.preview(text(2), step=FRAMES)
        nested = editor.preview(text(0), step=FRAMES)
        assert nested["found/found"]["computed"] == FRAMES
        assert (
            nested["tracks"]["outputs"]
            == editor.preview(tracking(0), step=FRAMES)["tracks"]["outputs"]
        )


def test_past_the_budget_images_go_before_tables(cornu, frames, tmp_path):
    request = {
        "page": 1,
        "path": "",
        "live": False,
        "step": FRAMES,
        "spare": "found.residual found.model",
    }
    with Editor(tmp_path, "--cache=250kB") as editor:
        assert 100e3 < editor.ask("preview", text=tracking(), **request)["kept_bytes"] <= 250e3
        assert editor.preview(tracking(0), **request)["found"]["computed"] == FRAMES
    with Editor(tmp_path, "--cache=0B") as editor:
        editor.preview(tracking(), **request)
        assert editor.preview(tracking(0), **request)["found"]["computed"] == 2 * FRAMES
    assert "cache" in cornu("edit", "--cache=much", status=2).stderr


def test_any_edits_and_seeks_give_what_they_give_without_a_cache(frames, tmp_path, device):
    def text(source, gap, window, steps):
        made = node("holo.simulate", size="64x64", count=2, frames=5, drift="3um", **OPTICS)
        nodes = json.loads(tracking(gap, "threshold"))["nodes"]
        nodes["frames"] = made if source else nodes["frames"]
        nodes["flow"] = node("speckle.regions", {"frames": "frames"}, average=window)
        nodes["long"] = node("filter_rows", {"table": "tracks"}, where="frame > 0")
        nodes["summary"] = node("motion.summary", {"tracks": "long"})
        nodes["plot"] = node("plot", {"table": "found"})
        return json.dumps({"cornu_flow": 1, "steps": steps, "nodes": nodes})

    choices, dice = [(0, 1), (0, 2), (1, 2), (4, 9)], random.Random(1)
    settings = [each[0] for each in choices]
    option = f"--device={device}"
    with Editor(tmp_path, option) as kept, Editor(tmp_path, option, "--cache=0B") as plain:
        for _ in range(25):
            changed = dice.randrange(len(choices))
            settings[changed] = dice.choice(choices[changed])
            request = {
                "step": dice.choice([1, 2, 3, 4, 9, 9]),
                "page": 1 + (dice.random() < 0.1),
            }
            found, wanted = (each.preview(text(*settings), **request) for each in (kept, plain))
            assert not any(counts(wanted, "error").values())
            assert counts(found, "outputs") == counts(wanted, "outputs")
    assert sum(counts(found).values()) < sum(counts(wanted).values())


def test_a_watched_output_is_made_and_the_model_fits(frames, tmp_path):
    def plane(port, **more):
        answer = editor.ask("plane", page=1, aside=True, output=f"found.{port}", **more)
        return np.frombuffer(answer, np.float32)

    with Editor(tmp_path) as editor:
        states = editor.preview(tracking(), step=FRAMES, spare="found.model found.residual")
        assert list(states["found"]["outputs"]) == ["particles"]
        aside = editor.preview(tracking(), step=3, aside=True, watch="found.model found.residual")
        assert aside["found"]["computed"] == aside["tracks"]["runs"] == 0
        data = recording(FRAMES)[2].ravel() / 1000
        assert np.abs(plane("model") + plane("residual") - data).max() < 0.05
        assert plane("residual").std() < 0.3 * data.std()
        window = {"left": 90, "top": 2, "width": 6, "height": 3}
        assert np.array_equal(
            plane("model", window=window), plane("model").reshape(96, 96)[2:5, 90:].ravel()
        )
