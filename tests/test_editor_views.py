"""Looking at data in the editor, in headless Chromium."""

import base64
import io

import numpy as np
import pytest
from PIL import Image

import holograms
import test_editor
from editors import Editor, flow_text, node
from holograms import position, recording
from support import read_table
from test_editor import card, has_text, names, port, settle

chromium, page = test_editor.chromium, test_editor.page

OPTICS = {"wavelength": "632.8nm", "pixel": "2um"}
SELECTED_BAR = (242, 163, 60)


def pane(name, part="canvas"):
    return f'[data-pane="{name}"] {part}'


def drawn(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def pixels(page, selector):
    drawn(page)
    address = page.each(selector, "e.toDataURL()")[0]
    return np.array(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))


def middle_of(page, name, colour):
    """Where a pane has this colour, on the screen."""
    rows, columns = np.nonzero((pixels(page, pane(name)) == (*colour, 255)).all(axis=2))
    box = page.each(pane(name), "e.getBoundingClientRect().toJSON()")[0]
    return box["x"] + columns.mean(), box["y"] + rows.mean()


def cells(page, column):
    drawn(page)
    place = page.each(".sheet th").index(column) + 1
    return page.each(f".sheet td:nth-child({place})")


def sort_falling(page, column):
    """Two clicks at one place, as a hand would make them."""
    title = f'.sheet [data-name="{column}"]'
    page.place(title)
    drawn(page)
    page.click(title, times=2)
    assert page.each(title, "e.ariaSort") == ["descending"]


def inspected(page):
    """Its values, once its images are there."""
    page.until(lambda: page.each(".closeup dt") and pixels(page, '[aria-label="Fit"]').any())
    page.until(lambda: page.each('.closeup[aria-busy="false"]', "1"))
    return dict(zip(page.each(".closeup dt"), page.each(".closeup dd"), strict=True))


def save(page, name, folder):
    page.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    page.click(pane(name, '[title="Save as a picture"]'))
    [path] = page.until(lambda: list(folder.glob(f"*-{name}.png")))
    return np.array(Image.open(path).convert("RGB"))


def computed(page):
    script = "import('./preview.js').then(({preview}) => [...preview.nodes.values()])"
    return {state["node"]: state["computed"] for state in page.evaluate(script)}


def add_after(page, name, output, words, place):
    """Through the search that a dropped wire opens."""
    before = len(names(page))
    page.each("#notices", "e.replaceChildren()")
    page.press("f")
    page.drag(port(name, "out", output), place)
    page.fill(".finder input", words)
    page.until(lambda: len(names(page)) > before)
    settle(page)


def test_from_recorded_droplets_to_a_particle_filtered_tracks_and_a_plot(page, shared, tmp_path):
    source, folder = shared / "data/holo/recorded/droplets", tmp_path / "droplets"
    folder.mkdir()
    for name in ("background", "frame001", "frame002", "frame003"):
        Image.open(source / f"{name}.png").crop((0, 0, 640, 512)).save(folder / f"{name}.png")
    with Editor(tmp_path, "droplets") as editor:
        page.load(editor.url)
        has_text(page, ".setup .found", "3 frames")
        page.fill('[name="wavelength"]', "632.8", then="Tab")
        page.fill('[name="pixel"]', "10")
        has_text(page, ".sheet", "z_um")
        sort_falling(page, "significance")
        page.click(".sheet tbody tr:first-child td:first-child")
        values = inspected(page)
        known = read_table(source / "frame001.reference.csv")
        x, y, z = (float(values[axis].split()[0]) for axis in "xyz")
        nearest = np.hypot(known["x_um"] - x, known["y_um"] - y).argmin()
        assert z == pytest.approx(known["z_um"][nearest], abs=1000)
        assert "±" in values["diameter"]
        amplitude = pixels(page, '[aria-label="Refocused"]')[..., 0]
        assert amplitude[90:100, 74:84].mean() < 60 < 180 < amplitude[30:40, 130:140].mean()
        data, model, residual = (
            pixels(page, '[aria-label="Fit"]')[26:96, left + 10 : left + 100, 0].astype(float)
            for left in (0, 108, 216)
        )
        assert np.corrcoef(data.ravel(), model.ravel())[0, 1] > 0.8
        assert residual.std() < data.std() / 2

        page.press("Escape")
        page.click('[title="Go to the end"]')
        add_after(page, "tracks", "tracks", "filter rows", (820, 500))
        page.choose('[name="by"]', "track")
        page.fill('[name="where"]', "detections == 3 and diameter_um > 70")
        settle(page)
        before = computed(page)
        page.click(card("tracks", "header"))
        page.fill('[name="gap"]', "0")
        settle(page)
        after = computed(page)
        assert after["tracks"] > before["tracks"]
        assert after["particles"] == before["particles"] == 3

        page.click(card("filter_rows", ".picture"), times=2)
        has_text(page, ".sheet", "vy_um_per_frame")
        drawn(page)
        shown = page.each(".sheet output")[0]
        page.choose('[title="Kind of plot"]', "scatter")
        page.choose('[title="Upwards"]', "vy_um_per_frame")
        assert len(np.unique(save(page, "plot", tmp_path / "saved").reshape(-1, 3), axis=0)) > 100
        page.click('[title="Keep this plot as a node"]')
        page.until(lambda: page.each('[name="y"]', "e.value") == ["vy_um_per_frame"])
        page.press("Escape")
        add_after(page, "plot", "picture", "write", (700, 70))
        page.fill('[name="path"]', "speeds.svg")
        page.click("#toolbar .primary")
        has_text(page, "#notices", "7 of 7 results were at hand")
    tracks = read_table(tmp_path / "droplets-tracks.csv")
    sizes = [tracks["diameter_um"][tracks["particle"] == each] for each in set(tracks["particle"])]
    kept = sum(3 for each in sizes if len(each) == 3 and each.mean() > 70)
    assert 0 < kept < len(tracks["frame"])
    assert shown.startswith(f"{kept} rows")
    assert (tmp_path / "speeds.svg").read_text().count('stroke-width="8"') == kept


def test_all_views_share_one_selection_and_follow_it_to_its_frame(page, tmp_path):
    np.save(tmp_path / "in.npy", recording(7))
    found = node("holo.detect", {"hologram": "frames"}, z="100um:700um", method="quick", **OPTICS)
    (tmp_path / "flow.json").write_text(
        flow_text(
            frames=node("read", path="in.npy", frames="1:7:2", roi="16,8,80,88"),
            found=found,
            plot=node("plot", {"table": "found"}, x="x_um", bin=10),
        )
    )
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click('[title="Go to the end"]')
        page.click(card("plot", ".picture"), times=2)
        has_text(page, "#viewer header", "3 rows, on frame 5")
        page.choose('[title="The column that gives the colours"]', "frame")
        page.click(".sheet tbody tr:nth-child(2) td:first-child")
        assert inspected(page)["frame"] == "3"
        has_text(page, "#viewer header", "on frame 3")
        ring, bar = middle_of(page, "picture", (255,) * 3), middle_of(page, "plot", SELECTED_BAR)
        dot = middle_of(page, "3D", (255,) * 3)
        page.mouse("Moved", ring, button="none")
        column, row = (int(word.strip(",")) for word in page.each(".readout")[0].split()[1:4:2])
        assert (2 * (16 + column), 2 * (8 + row)) == pytest.approx(position(3), abs=4)
        sharp = pixels(page, '[aria-label="Refocused"]')[90:100, 74:84, 0].mean()
        page.drag(".through input", '.through [title="Back to the focus"]')
        page.until(
            lambda: pixels(page, '[aria-label="Refocused"]')[90:100, 74:84, 0].mean() > sharp + 30
        )

        for place in (ring, bar, dot):
            page.click(".sheet tbody tr:first-child td:first-child")
            has_text(page, ".closeup h3", "Row 1")
            page.click(place)
            has_text(page, ".closeup h3", "Row 2")
        for name in ("picture", "3D", "table", "particle"):
            assert save(page, name, tmp_path / "saved").std() > 5
        left, top = page.place(pane("3D"))
        page.drag((left - 170, top - 150), (left + 170, top + 150), "Shift")
        has_text(page, ".sheet output", "3 selected")
        page.press("Escape")
        page.click(card("found", ".picture"), times=2)
        has_text(page, ".sheet output", "1 row, 1 selected")
        assert computed(page)["found"] == 3


def test_an_output_without_a_wire_is_computed_when_it_is_opened(page, cornu, tmp_path):
    np.save(tmp_path / "in.npy", recording(1))
    cornu(
        "holo",
        "focus",
        "in.npy",
        *holograms.OPTICS,
        "--z=100um:700um",
        "--curve=curve.csv",
        "--device=cpu",
    )
    curve = read_table(tmp_path / "curve.csv")
    np.save(tmp_path / "bar.npy", np.pad(np.zeros((4, 20), np.uint8), 6, constant_values=255))
    (tmp_path / "flow.json").write_text(
        flow_text(
            frames=node("read", path="in.npy"),
            focus=node("holo.focus", {"hologram": "frames"}, z="100um:700um", **OPTICS),
            bar=node("read", path="bar.npy"),
            cells=node("cnn.run", {"image": "bar"}, template="Threshold", time=4),
        )
    )
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click(card("focus", ".picture"), times=2)
        page.click('.tabs [title="curve"]')
        lists = pane("plot", "select")
        page.until(lambda: page.each(lists, "e.value") == ["line", "z_um", "sharpness"])
        sort_falling(page, "sharpness")
        assert float(cells(page, "z_um")[0]) == pytest.approx(
            curve["z_um"][curve["sharpness"].argmax()]
        )
        page.press("Escape")
        page.click(card("cells", ".picture"), times=2)
        page.click('.tabs [title="snapshots"]')
        has_text(page, ".depth output", "t 2 τ · plane 3 of")
        page.click('[title="Play through the planes"]')
        has_text(page, ".depth output", "plane 2 of")


def test_the_preview_starts_again_when_an_input_changes(page, tmp_path):
    frames = recording(4)
    for number in range(3):
        np.save(tmp_path / f"f{number}.npy", frames[number])
    found = node("holo.detect", {"hologram": "frames"}, z="100um:700um", method="quick", **OPTICS)
    found["label"] = "Droplets, under a name that crowds the header"
    tracks = node("track", {"particles": "found"})
    text = flow_text(frames=node("read", path="f*.npy"), found=found, tracks=tracks)
    (tmp_path / "flow.json").write_text(text)
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click('[title="Go to the end"]')
        settle(page)
        page.click(card("tracks", ".picture"), times=2)
        has_text(page, "#viewer header", "3 rows")
        settle(page)
        np.save(tmp_path / "f1.npy", frames[3])
        page.click(".sheet tbody tr:nth-child(2) td:first-child")
        has_text(page, "#notices", "An input file has changed")
        settle(page)
        place = dict(zip(cells(page, "frame"), cells(page, "x_um"), strict=True))["1"]
        assert float(place) == pytest.approx(position(3)[0], abs=1)
        page.press("Escape")
        page.click(card("found", ".picture"), times=2)
        has_text(page, "#viewer header", "on frame 2")
        assert page.each("#viewer header small", "e.scrollWidth <= e.clientWidth") == [True]


def test_close_values_are_told_apart(page, tmp_path):
    times = [f"1700000000.00{last}" for last in "1234"]
    rows = [f"{time},{(row + 1) / 7}\n" for row, time in enumerate(times)]
    (tmp_path / "in.csv").write_text("time_s,share\n" + "".join(rows))
    (tmp_path / "flow.json").write_text(flow_text(rows=node("read_table", path="in.csv")))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click(card("rows", ".picture"), times=2)
        has_text(page, ".sheet", "4 rows")
        assert (cells(page, "time_s"), cells(page, "share")[0]) == (times, "0.142857")
        page.click(".sheet tbody tr:nth-child(2) td:first-child")
        has_text(page, ".closeup", f"{times[1]} s")


def test_a_long_table_sorts_scrolls_and_turns_without_stalling(page, tmp_path):
    """By the processor time of the page's thread, which other work on the machine leaves alone."""

    def cost(act):
        def spent():
            drawn(page)
            metrics = page.call("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

        before = spent()
        act()
        return spent() - before

    dice, markup = np.random.default_rng(1), "<img/src=x/onerror=alert>"
    places = dice.uniform(0, 9000, (2000, 3)) + dice.normal(0, 30, (50, 2000, 3)).cumsum(axis=0)
    frames, particles = np.divmod(np.arange(100_000), 2000)
    sizes = dice.permutation(100_000)
    rows = np.column_stack([frames, *places.reshape(-1, 3).T, sizes, particles])
    head = f"frame,x_um,y_um,z_um,diameter_um,particle,{markup}"
    np.savetxt(
        tmp_path / "in.csv", rows, f"%d,%.1f,%.1f,%.1f,%d,%d,{markup}", header=head, comments=""
    )
    (tmp_path / "flow.json").write_text(flow_text(rows=node("read_table", path="in.csv")))
    with Editor(tmp_path, "flow.json") as editor:
        page.load(editor.url)
        settle(page)
        page.click(card("rows", ".picture"), times=2)
        has_text(page, ".sheet output", "100,000 rows")
        assert cells(page, markup)[0] == markup
        page.call("Performance.enable", timeDomain="threadTicks")
        costs = {"sort": cost(lambda: page.click('.sheet [data-name="diameter_um"]'))}
        assert cells(page, "diameter_um")[:3] == ["0", "1", "2"]
        wheel = {"button": "none", "deltaX": 0, "deltaY": 3e6}
        costs["scroll"] = cost(lambda: page.mouse("Wheel", page.place(".sheet > div"), **wheel))
        page.until(lambda: cells(page, "diameter_um")[-1] == "99999")
        assert len(page.each(".sheet tr", "1")) < 40
        still, (x, y) = pixels(page, pane("3D")), page.place(pane("3D"))
        costs["turn"] = cost(lambda: page.drag((x, y), (x + 60, y + 20)))
        assert (pixels(page, pane("3D")) != still).mean() > 0.05
        costs["select"] = cost(lambda: page.click(pane("plot")))
        has_text(page, ".sheet output", ", 2,000 selected")
        page.call("Performance.disable")
    print(costs)
    assert max(costs.values()) < 0.3
