"""The nodes filter_rows and plot."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from editors import flow_text, node
from holograms import recording
from support import read_table

SVG = "{http://www.w3.org/2000/svg}"
TABLE = """particle,z_um,diameter_um,kind<it>,time_s
0,1000,1.5,drop,0.001
1,2500,,"a, b",0.002
0,3000,2.5,drop,0.003
2,500,9.5,ice,0.004
"""


@pytest.fixture
def run(cornu, tmp_path):
    (tmp_path / "in.csv").write_text(TABLE)

    def run_node(kind, path, status=0, /, **parameters):
        (tmp_path / "flow.json").write_text(
            flow_text(
                rows=node("read_table", path="in.csv"),
                subject=node(kind, {"table": "rows"}, **parameters),
                out=node("write", {"data": "subject"}, path=path),
            )
        )
        return cornu("run", "flow.json", "--device=cpu", status=status)

    return run_node


@pytest.mark.parametrize(
    "where, by, rows",
    [
        ("diameter_um != 9.5", "row", [0, 2]),
        ("not diameter_um > 2", "row", [0, 1]),
        ("1mm<=Z_um<3mm", "row", [0, 1]),
        ("particle = 2 or particle == 0 AND time_s > 2ms", "row", [2, 3]),
        ("(particle = 2 or particle == 0) and time_s < 2ms", "row", [0]),
        ("`kind<it>` == 'a, b' or diameter_um > particle and z_um < 6e2", "row", [1, 3]),
        ("z_um < -1", "row", []),
        ("detections >= 2", "track", [0, 2]),
        ("z_um > 2000", "track", [1]),
    ],
)
def test_the_rows_that_meet_a_condition_are_kept(run, where, by, rows):
    head, *lines = TABLE.splitlines()
    kept = run("filter_rows", "-", where=where, by=by).stdout
    assert kept.splitlines() == [head, *(lines[row] for row in rows)]


@pytest.mark.parametrize(
    "where, status, cause",
    [
        ("z_um >", 2, "a column or a value"),
        ("z_um > 1,5", 2, "no unit"),
        ("z_um > 1 particle < 2", 2, "'and' or 'or'"),
        ("z_um > 5ms", 2, "cannot be given in ms"),
        ("(" * 99 + "z_um > 1", 2, "32 deep"),
        ("z_um == 'a", 2, "closing quote"),
        ("size > 1", 1, "no column 'size'"),
        ("`kind<it>` > 1", 1, "holds text"),
    ],
)
def test_a_wrong_condition_is_named(run, where, status, cause):
    assert cause in run("filter_rows", "-", status, where=where).stderr


def test_a_histogram_counts_the_rows_of_all_frames(cornu, tmp_path):
    np.save(tmp_path / "in.npy", recording(12))
    optics = {"wavelength": "632.8nm", "pixel": "2um", "z": "100um:700um", "method": "quick"}
    (tmp_path / "flow.json").write_text(
        flow_text(
            frames=node("read", path="in.npy"),
            found=node("holo.detect", {"hologram": "frames"}, **optics),
            right=node("filter_rows", {"table": "found"}, where="x_um > 60"),
            plot=node("plot", {"table": "right"}, x="x_um", bin=50),
            picture=node("write", {"data": "plot"}, path="plot.svg"),
            rows=node("write", {"data": "plot.rows"}, path="rows.csv"),
            page=node("report", {"table": "right"}, path="right.html"),
        )
    )
    cornu("run", "flow.json", "--device=cpu")
    places = read_table(tmp_path / "rows.csv")["x_um"]
    assert len(places) == 9
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    heights = np.array([float(bar.get("height")) for bar in root.iter(f"{SVG}rect")][1:])
    assert 9 * heights / heights.sum() == pytest.approx(np.histogram(places, [50, 100, 150])[0])
    assert {"x (µm)", "count"} < {text.text for text in root.iter(f"{SVG}text")}
    data = re.search(
        r'type="application/json">(.*?)</script>', (tmp_path / "right.html").read_text()
    )
    assert json.loads(data[1])["rows"] == 9


def test_lines_join_the_rows_of_a_track_and_colours_have_a_scale(run, tmp_path):
    run("plot", "p.svg", kind="line", x="time_s", y="z_um")
    root = ElementTree.parse(tmp_path / "p.svg").getroot()
    [line] = [path.get("d") for path in root.iter(f"{SVG}path") if path.get("stroke-width") == "2"]
    x1, y1, x2, y2 = map(float, re.findall(r"[\d.]+", line))
    assert (x1, y2, x2 > x1, y1 > y2) == (120, 50, True, True)
    assert "particle 2" in {text.text for text in root.iter(f"{SVG}text")}

    run("plot", "p.png", kind="scatter", x="time_s", y="z_um", colour="particle")
    pixels = np.array(Image.open(tmp_path / "p.png")).astype(int)
    assert tuple(pixels[570, 990]) == (255, 50, 40)
    assert pixels[55, 1028, 0] > 200 > pixels[565, 1028, 0]
    assert "no numbers under 'kind" in run("plot", "p.png", 1, x="kind<it>").stderr
    assert "over 1000 bars" in run("plot", "p.png", 1, x="z_um", bin=1).stderr
