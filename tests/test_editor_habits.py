"""Starting from a recording, and the board, forms and palette, in headless Chromium."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

import test_editor
from editors import Editor, flow_text, node
from holograms import position, recording, save_frames
from test_editor import card, has_text, names, picture, port, saved, settle

chromium, page = test_editor.chromium, test_editor.page

OPTICS = {"wavelength": "632.8nm", "pixel": "2um"}
BARE = (700, 700)


def choose(page, target, title):
    """From the menu of the right button."""
    point = page.place(target)
    page.mouse("Pressed", point, button="right")
    page.mouse("Released", point, button="right")
    page.click(f'.menu [title="{title}"]')
    page.until(lambda: not page.each(".menu:not(.finder)"))


def select(page, *nodes):
    page.click(card(nodes[0], "header"))
    for name in nodes[1:]:
        for kind in ("Pressed", "Released"):
            page.mouse(kind, page.place(card(name, "header")), modifiers=8)


def values(page, selector):
    return page.each(selector, "e.value")


def shown_fields(page):
    return page.each("#inspector .row:not([hidden]) [name]", "e.name")


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def run(page, answer=None):
    page.each("#notices", "e.replaceChildren()")
    page.click("#toolbar .primary")
    if answer:
        page.click(f'dialog [title="{answer}"]')
    if answer != "Cancel":
        has_text(page, "#notices", "Ran ")


@pytest.fixture
def shapes(tmp_path):
    """A flow that reads a black frame with a hole in it."""
    image = np.full((32, 32), 255, np.uint8)
    image[8:24, 8:24] = 0
    image[12:20, 12:20] = 255
    np.save(tmp_path / "in.npy", image)
    (tmp_path / "flow.json").write_text(flow_text(frames=node("read", path="in.npy")))
    return tmp_path / "flow.json"


def test_a_recording_opens_as_a_ready_flow(page, tmp_path):
    rows, columns = np.mgrid[:96, :96]
    dust = np.where(np.hypot(columns - 20, rows - 70) < 4, 0.3, 1)
    folder = save_frames(tmp_path / "run", (recording(4) * dust).astype(np.uint16))
    Image.fromarray((1000 * dust).astype(np.uint16)).save(folder / "Background.png")
    with Editor(tmp_path, "run/") as editor:
        page.load(editor.url)
        has_text(page, ".setup .found", "4 frames of 96×96")
        assert values(page, '[name="background"]') == ["run/Background.png"]
        page.fill('[name="wavelength"]', "632.8")
        has_text(page, ".setup .trouble", "Give the pixel")
        page.fill('[name="pixel"]', "2")
        page.until(lambda: not page.each("#viewer[hidden]"))
        has_text(page, "#viewer", "z_um")
        page.press("Escape")
        suggested = values(page, '[name^="z"]')
        page.fill('[name="z"]', "1mm:2mm")
        page.click(".suggest")
        page.until(lambda: values(page, '[name^="z"]') == suggested)
        page.fill("#palette input", "reconstruct")
        assert page.each(".fed b") == ["wavelength", "pixel"]
        page.press("Delete")
        run(page)
    found = rows_of(tmp_path / "run-particles.csv")
    assert [row["frame"] for row in found] == ["0", "1", "2", "3"]
    for frame, row in enumerate(found):
        assert (float(row["x_um"]), float(row["y_um"])) == pytest.approx(position(frame), abs=1)
        assert float(row["z_um"]) == pytest.approx(400, abs=20)
    assert (tmp_path / "run-tracks.csv").exists()


@pytest.mark.parametrize(
    ("files", "given", "expected"),
    [
        ("bg01 bg02 image01", ".", ["image01.png", "bg*.png", "", 1]),
        ("im1 im2 im_bg dark", ".", ["im[0-9]*.png", "im_bg.png", "dark.png", 2]),
        ("first second background", ".", [".", "background.png", "", 2]),
        ("f1 f2 bg", "*.png", ["*.png", "bg.png", "", 2]),
        ("a a_bg b b_bg", "b.png", ["b.png", "b_bg.png", "", 1]),
        ("ref_1 ref_2", ".", [".", "", "", 2]),
        ("dark_b_1 dark_b_2 bg", ".", ["dark_b_*.png", "bg.png", "", 2]),
        ("ref_a1 ref_a2 background", ".", ["ref_a*.png", "background.png", "", 2]),
        ("ref_a1 ref_a2 ref_a_dark ref x", "ref_a*", ["ref_a*", "ref.png", "ref_a_dark.png", 2]),
        ("im1 im2 imbg imdark", ".", ["im[0-9]*.png", "imbg.png", "imdark.png", 2]),
        ("Background1 BG2 B1 B2", ".", ["B[0-9]*.png", "B[Ga]*.png", "", 2]),
    ],
)
def test_backgrounds_are_told_from_frames(page, tmp_path, files, given, expected):
    for name in files.split():
        Image.new("L", (8, 8), 99).save(tmp_path / f"{name}.png")
    with Editor(tmp_path, given) as editor:
        page.load(editor.url)
        has_text(page, ".setup .found", f"{expected[3]} frame")
        assert values(page, ".setup input")[:3] == expected[:3]
        page.click(".setup footer button")
        assert names(page) == ["frames"]


def test_menus_searches_and_notes(page, shapes):
    with Editor(shapes.parent, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.drag(port("frames", "out", "image"), (900, 200))
        offered = page.until(lambda: page.each(".finder b"))
        assert "filter.blur" in offered
        assert not {"track", "read"} & set(offered)
        page.fill(".finder input", "holes")
        page.until(lambda: len(names(page)) == 2)
        page.press("Ctrl+z")
        assert (names(page), page.each(".wire")) == (["frames"], [])
        page.press("Ctrl+Shift+z")
        choose(page, ".wire .reach", "Insert a node")
        page.fill(".finder input", "erode")
        page.until(lambda: len(names(page)) == 3)
        page.drag(card("cnn_run2", "header"), (400, 600))
        page.drag(port("cnn_run", "in", "mask"), BARE)
        page.fill(".finder input", "fill")
        choose(page, card("fill", "header"), "Cut")
        choose(page, (300, 100), "Add a note")
        page.call("Input.insertText", text="<b>50% of\nthe light</b>")
        page.drag(".note header", (420, 140))
        choose(page, BARE, "Paste")
        page.until(lambda: "fill" in names(page))
        nodes = saved(page, shapes)
        page.load()
        assert page.until(lambda: values(page, ".note textarea")) == ["<b>50% of\nthe light</b>"]
        settle(page)
        choose(page, ".note header", "Delete")
        assert not page.each(".note")
    assert len(json.loads(shapes.read_text())["editor"]["notes"]) == 1
    assert nodes["cnn_run"]["inputs"] == {"image": "cnn_run2"}
    assert nodes["cnn_run2"]["inputs"] == {"image": "frames"}
    assert nodes["cnn_run"]["parameters"] == {"template": "HoleFiller"}
    assert nodes["cnn_run2"]["parameters"]["template"].startswith("Erosion")


def test_grouping_changes_no_result(page, cornu, tmp_path):
    folder, path = save_frames(tmp_path / "run", recording(4)), tmp_path / "flow.json"
    Image.fromarray(np.full((96, 96), 1000, np.uint16)).save(folder / "bg.png")
    wires = {"hologram": "frames", "background": "bg", "pixel": "pixel"}
    nodes = {
        "frames": node("read", path="run"),
        "bg": node("read", path="run/bg.png"),
        "pixel": node("constant", value="2um"),
        "found": node("holo.detect", wires, wavelength="632.8nm", z="200:600um", method="quick"),
        "tracks": node("track", {"particles": "found"}),
        "one": node("write", {"data": "found"}, path="found.csv"),
        "two": node("write", {"data": "tracks"}, path="tracks.csv"),
    }
    path.write_text(flow_text(**nodes))

    def results():
        cornu("run", "flow.json", "--device=cpu")
        return [rows_of(tmp_path / name) for name in ("found.csv", "tracks.csv")]

    expected = results()
    assert len(expected[0]) == 4
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        for chosen, why in [(("frames", "tracks"), "lies between"), (("one", "two"), "would wait")]:
            select(page, *chosen)
            page.press("Ctrl+g")
            has_text(page, "#notices", why)
        for chosen in [("found", "tracks"), ("frames", "pixel"), ("bg", "found", "one")]:
            page.press("f")
            select(page, *chosen)
            choose(page, card(chosen[0], "header"), "Group into a subflow")
            assert set(saved(page, path)) == {"group", *nodes} - set(chosen)
            assert results() == expected
            page.press("Ctrl+Shift+g")
            wired = {name: each.get("inputs", {}) for name, each in saved(page, path).items()}
            assert wired == {name: each["inputs"] for name, each in nodes.items()}
            choose(page, (240, 70), "Arrange in columns")


def test_templates_are_found_copied_and_typed(page, cornu, shapes):
    folder = shapes.parent
    (folder / "flows").mkdir()
    (folder / "edge.tem").write_text("NEIGHBORHOOD: 1\nFEEDBACK: % A\n0 0 0 0 2.5 0 0 0 -1e-1")
    with Editor(folder, "flow.json") as editor:
        page.load(editor.url)
        for word, name in [("erosion", "Erosion4"), ("enclose", "HoleFiller"), ("blur", "Laplace")]:
            page.fill("#palette input", word, then=None)
            assert name in page.each(".entry b")
        page.fill("#palette input", "hole")
        page.choose('[aria-label="image"]', "frames")
        filled = picture(page, "cnn_run")
        assert filled != picture(page, "frames")
        has_text(page, ".simulated", "Simulated")
        page.choose('[name="template"]', "{own}")
        assert values(page, '[name="feedback-4"], [name="z"]') == ["3", "-1"]
        assert picture(page, "cnn_run") == filled

        page.fill('[name="feedback-0"]', "0 0 0; 0 0 0; 0 0 0")
        page.fill('[name="control-4"]', "-0,5")
        for name, text in [("z", "0"), ("initial", "0"), ("dt", "0.25"), ("time", "2")]:
            page.fill(f'[name="{name}"]', text)
        has_text(page, ".simulated", "Simulated 2 τ, in 8 steps of 0.25 τ")
        has_text(page, card("cnn_run"), "own template")
        page.click("#inspector summary")
        text = values(page, '[name="template-text"]')[0]
        page.fill('[name="template-text"]', text.replace('"white"', '"periodic"'), then="Tab")
        assert values(page, '[name="boundary"]') == ["periodic"]
        page.press("Ctrl+Shift+s")
        page.fill("dialog input", "flows/own.json")
        has_text(page, "#notices", "Saved")

        page.click('#inspector [title="Choose a file"]')
        page.fill("dialog input", "../edge.tem")
        weights = '[name="feedback-4"], [name="feedback-8"]'
        page.until(lambda: values(page, weights) == ["2.5", "-1e-1"])
    flow = json.loads((folder / "flows/own.json").read_text())
    flow["nodes"]["out"] = node("write", {"data": "cnn_run.final_state"}, path="x.npy")
    (folder / "flows/own.json").write_text(json.dumps(flow))
    cornu("run", "flows/own.json", "--device=cpu")
    cells = 1 - np.load(folder / "in.npy") / 127.5
    # Eight Euler steps of dx/dt = -x - u / 2.
    assert np.allclose(np.load(folder / "flows/x.npy").squeeze(), -cells / 2 * (1 - 0.75**8))


def test_forms_follow_the_method_and_take_a_whole_range(page, tmp_path):
    path = tmp_path / "flow.json"
    path.write_text(flow_text(found=node("holo.detect", z="80mm:220mm", na=0.1, **OPTICS)))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        select(page, "found")
        page.until(lambda: {"na", "threshold"} & set(shown_fields(page)) == {"na"})
        page.choose('[name="method"]', "threshold")
        page.until(lambda: {"na", "threshold"} & set(shown_fields(page)) == {"threshold"})
        assert not page.each(port("found", "out", "residual"))
        assert "na" not in saved(page, path)["found"]["parameters"]
        page.choose('[name="method"]', "fit")
        assert values(page, '[name="na"]') == ["0.1"]
        for box, text, stored, boxes in [
            ("z", "120mm:160mm", "120mm:160mm", ["120", "160", ""]),
            ("z", "120mm:160mm", "120mm:160mm", ["120", "160", ""]),
            ("z-to", "1:2:0,5", "1mm:2mm:0,5mm", ["1", "2", "0,5"]),
            ("z-step", "100um:2:3mm", "100um:2:3mm", ["100", "2000", "3000"]),
            ("z", " 15 : 30 cm", "15:30 cm", ["15", "30", ""]),
            ("z-to", "400mm", "15cm:400mm", ["15", "40", ""]),
        ]:
            settle(page)  # a message above the form would move the box away from the pointer
            page.fill(f'[name="{box}"]', text)
            assert values(page, '[name^="z"]') == boxes
            assert saved(page, path)["found"]["parameters"]["z"] == stored


def test_undo_works_wherever_nothing_is_half_typed(page, shapes):
    with Editor(shapes.parent, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.press("/")
        page.call("Input.insertText", text="blur")
        page.press("Enter")
        assert names(page) == ["frames", "blur"]
        page.press("Ctrl+z")
        assert names(page) == ["frames"]
        page.press("Ctrl+y")
        select(page, "blur")
        page.fill('[name="sigma"]', "3")
        page.fill('[name="sigma"]', "4")
        page.press("Ctrl+z")
        assert values(page, '[name="sigma"]') == ["3"]
        page.fill('[name="sigma"]', "5", then=None)
        page.press("Ctrl+z")
        assert saved(page, shapes)["blur"]["parameters"] == {"sigma": 3}


def test_run_asks_before_it_replaces_what_it_did_not_write(page, tmp_path):
    out = tmp_path / "out.csv"
    out.write_text("a thesis")
    sink = node("write", {"data": "one"}, path="out.csv")
    (tmp_path / "flow.json").write_text(flow_text(one=node("constant", value=1), out=sink))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        run(page, "Cancel")
        assert out.read_text() == "a thesis"
        run(page, "Replace")
        assert rows_of(out) == [{"step": "0", "value": "1"}]
        run(page)
        out.write_text("edited")
        page.click("#toolbar .primary")
        has_text(page, "dialog", "this file:\nout.csv")
        page.press("Escape")
    assert out.read_text() == "edited"
