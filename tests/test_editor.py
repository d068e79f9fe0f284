"""The editor's page, used through mouse and keyboard in headless Chromium."""

import json

import numpy as np
import pytest

from browser import Browser
from editors import Editor, flow_text, node
from holograms import recording
from support import ROOT


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def page(chromium):
    chromium.faults.clear()
    yield chromium
    assert chromium.faults == []


def card(name, part=""):
    return f'.card[data-node="{name}"] {part}'


def port(name, side, port_name):
    return card(name, f'.{side}[data-port="{port_name}"] i')


def names(page):
    return page.each(".card", "e.dataset.node")


def settle(page):
    page.until(lambda: page.each('body[aria-busy="false"]', "1"))


def picture(page, name):
    settle(page)
    return page.until(lambda: page.each(card(name, "canvas"), "e.toDataURL()"))[0]


def has_text(page, selector, text):
    return page.until(lambda: text in "".join(page.each(selector)))


def saved(page, path):
    page.press("Ctrl+s")
    page.until(lambda: not page.each(".name.changed"))
    return json.loads(path.read_text())["nodes"]


def test_a_dragged_flow_previews_saves_and_runs(page, cornu, tmp_path):
    np.save(tmp_path / "in.npy", np.random.default_rng(1).random((3, 48, 64), np.float32))
    with Editor(tmp_path) as editor:
        page.load(editor.url)
        page.drag('[data-type="read"]', (360, 200))
        has_text(page, card("read", ".trouble"), "path")
        page.click('#inspector [title="Choose a file"]')
        page.click('.files [title="in.npy"]', times=2)
        page.fill("#palette input", "blur", then=None)
        page.drag(".entry", (620, 200))
        page.drag(port("read", "out", "image"), port("blur", "in", "image"))
        page.fill('[name="sigma"]', "1")
        source, sharp = picture(page, "read"), picture(page, "blur")
        page.fill('[name="sigma"]', "3")
        assert picture(page, "blur") != sharp
        assert picture(page, "read") == source
        has_text(page, card("blur", "time"), "ms")

        page.fill("#palette input", "write", then=None)
        page.drag(".entry", (880, 200))
        page.drag(port("blur", "out", "image"), card("write", "header"))
        page.fill('[name="path"]', "out.npy")
        page.press("Ctrl+s")
        page.fill("dialog input", "mine")
        has_text(page, "#notices", "Saved mine.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.npy", "mine.json"]
    cornu("run", "mine.json", "--device=cpu")
    cornu("filter", "blur", "in.npy", "--sigma=3", "--device=cpu", "-o", "direct.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.load(tmp_path / "direct.npy"))


def test_unsaved_edits_outlive_the_command(page, tmp_path):
    (tmp_path / "flow.json").write_text(flow_text(one=node("constant", value=1)))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click(card("one", "header"))
        page.fill('[name="own-label"]', "not saved")
        page.until(lambda: page.evaluate("JSON.stringify(localStorage).includes('not saved')"))
    page.load("about:blank")
    with Editor(tmp_path, "flow.json") as again:
        page.load(again.url)
        has_text(page, card("one", "b"), "not saved")
        settle(page)


def test_edits_can_be_copied_undone_and_reloaded(page, tmp_path):
    markup, path = '<img src=x onerror="alert(1)">', tmp_path / "flow.json"
    np.save(tmp_path / "in.npy", np.random.default_rng(1).integers(0, 255, (32, 32), np.uint8))
    edge = node("cnn.run", {"image": "constructor"}, template="Threshold", **{"max-time": 99})
    path.write_text(
        flow_text(constructor={**node("read", path="in.npy"), "label": markup}, edge=edge)
    )
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        before = picture(page, "edge")
        assert page.each(card("constructor", "b")) == [markup]
        page.click(card("edge", "header"))
        assert page.each('[name="max_time"]', "e.value") == ["99"]
        page.choose('[name="template"]', "Edge")
        assert page.each('[name="control-4"]', "e.value") == ["8"]
        page.fill('[name="control-1"]', "2")
        assert picture(page, "edge") != before

        page.drag((240, 70), (1090, 740), "Shift")
        page.press("Ctrl+c")
        page.press("Ctrl+v")
        page.until(lambda: len(names(page)) == 4)
        page.press("Delete")
        assert len(names(page)) == 2
        page.press("Ctrl+z")
        page.click(card("edge2", "header"))
        page.fill('[name="own-label"]', "half typed", then=None)
        page.load()
        has_text(page, card("edge2", "b"), "half typed")
        page.press("Ctrl+z")
        nodes = saved(page, path)
    assert nodes["edge2"]["inputs"] == {"image": "constructor2"}
    assert nodes["edge2"]["parameters"]["control"] == "-1 2 -1; -1 8 -1; -1 -1 -1"
    assert "label" not in nodes["edge2"]


def test_the_viewer_shows_pixels_planes_and_particles(page, tmp_path):
    frames, path = recording(2), tmp_path / "flow.json"
    np.save(tmp_path / "in.npy", frames)
    optics = {"wavelength": "632.8nm", "pixel": "2um"}
    planes = node("holo.reconstruct", {"hologram": "frames"}, z="100um:0.5mm:100um", **optics)
    found = node("holo.detect", {"hologram": "frames"}, z="100um:700um", method="quick", **optics)
    path.write_text(flow_text(frames=node("read", path="in.npy"), planes=planes, found=found))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        picture(page, "found")
        page.click(card("frames", ".picture"), times=2)
        page.press(".")
        has_text(page, "#transport output", "Step 2 of 2")
        settle(page)
        page.mouse("Moved", (600, 300), button="none")
        x, y, value = (
            float(word.strip(",:")) for word in page.each(".readout")[0].split()[1:] if word != "y"
        )
        assert value == pytest.approx(frames[1, int(y), int(x)], rel=1e-6)

        page.press("Escape")
        page.click(card("planes", ".picture"), times=2)
        has_text(page, ".depth output", "z 300 µm · plane 3 of 5")
        page.fill('[name="z-to"]', "300")
        has_text(page, ".depth output", "z 200 µm · plane 2 of 3")
        assert saved(page, path)["planes"]["parameters"]["z"] == "100um:300um:100um"

        page.press("Escape")
        page.click(card("found", ".picture"), times=2)
        has_text(page, ".sheet", "z_um")
        pixels = "e.getContext('2d').getImageData(0, 0, e.width, e.height).data"
        has_colour = f"{pixels}.some((red, i, all) => i % 4 === 0 && red !== all[i + 2])"
        page.until(lambda: page.each(".stage canvas", has_colour)[0])


def test_a_broken_file_is_named_and_an_example_takes_its_place(page, tmp_path):
    (tmp_path / "bad.json").write_text('{\n"cornu_flow": 1,,')
    with Editor(tmp_path, "bad.json") as editor:
        page.load(editor.url)
        has_text(page, "#notices", "bad.json")
        assert page.each("#toolbar .name") == ["Untitled"]
        page.click('[title="Examples"]')
        assert len(page.each(".menu button")) == len(list(ROOT.glob("examples/*.json")))
        page.click('.menu [title="Worm detection"]')
        picture(page, "scene")
        assert not any(page.each(".trouble"))
    assert [path.name for path in tmp_path.iterdir()] == ["bad.json"]


def test_a_scalar_feeds_a_parameter_and_a_renamed_port_keeps_its_wire(page, tmp_path):
    (tmp_path / "flows").mkdir()
    np.save(tmp_path / "in.npy", np.random.default_rng(1).random((3, 32, 32), np.float32))
    nodes = {"frames": node("read", path="in.npy"), "step": node("counter")}
    nodes["soft"] = node("filter.arithmetic", {"image": "frames"}, operator="add")
    (tmp_path / "flow.json").write_text(flow_text(**nodes))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.drag(port("step", "out", "value"), port("soft", "in", "other"))
        has_text(page, "#notices", "takes images, not scalars")
        page.drag(port("step", "out", "value"), card("soft", "header"))
        page.click('.menu [title="value"]')
        page.place(port("soft", "in", "value"))
        page.press(" ")
        has_text(page, card("step", "output"), "2")

        page.drag('[data-type="repeat"]', (1000, 480))
        page.drag(port("soft", "out", "image"), port("repeat", "in", "image"))
        page.fill('[name="times"]', "2")
        page.click(card("repeat", "header"), times=2)
        page.click(card("image", "header"))
        page.fill('[name="own-name"]', "start")
        page.click("#trail button")
        picture(page, "repeat")
        page.press("Ctrl+Shift+s")
        page.fill("dialog input", "flows/moved.json")
        has_text(page, "#notices", "Saved flows/moved.json")
        page.click("#toolbar .primary")
        has_text(page, "#notices", "Ran 3 steps")
    nodes = json.loads((tmp_path / "flows/moved.json").read_text())["nodes"]
    assert nodes["frames"]["parameters"]["path"] == "../in.npy"
    assert nodes["soft"]["inputs"] == {"image": "frames", "value": "step"}
    assert nodes["repeat"]["inputs"] == {"start": "soft"}
    assert nodes["repeat"]["flow"]["nodes"]["result"]["parameters"] == {"feeds": "start"}


def test_cell_values_look_like_their_greys_and_a_replay_waits(page, tmp_path):
    np.save(tmp_path / "in.npy", np.repeat(np.array([[0, 255]], np.uint8), 8, axis=1))
    (tmp_path / "flow.json").write_text(
        flow_text(
            frames=node("read", path="in.npy"),
            cells=node("cnn.run", {"image": "frames"}, template="Threshold", type="float32"),
            held=node("delay", {"value": "cells", "initial": "cells"}),
            black=node("cnn.run", {"image": "cells"}, template="FillBlack"),
            stereo=node("stereo.profile", trace="absent.trace"),
        )
    )
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        assert picture(page, "cells") == picture(page, "held") == picture(page, "frames")
        corner = "e.getContext('2d').getImageData(0, 0, 1, 1).data[0]"
        assert page.each(card("black", "canvas"), corner) == [0]
        has_text(page, card("stereo", ".trouble"), "opened once you play")
        assert not page.each(".card.failed")
        page.click('[title="Step (.)"]')
        has_text(page, ".card.failed", "No such file")
        page.click(card("held", ".picture"), times=2)
        page.until(lambda: page.each('[title="Colours"]', "e.value") == ["Inverted"])
