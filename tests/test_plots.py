"""Plots as SVG, and the font of those in PNG."""

import ctypes.util
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from support import read_table

REGIONS = ("speckle", "regions", "in.npy", "--rectangles=0,0,16,16;16,0,16,16", "--device=cpu")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(autouse=True)
def recording(tmp_path):
    shapes = np.arange(2, 8)[:, None, None] * np.ones((16, 32))
    np.save(tmp_path / "in.npy", np.random.default_rng(1).gamma(shapes, 200).astype("u2"))


def test_an_svg_plot_has_the_table_as_lines_and_its_labels_as_text(cornu, tmp_path):
    table = read_table(cornu(*REGIONS, "--fps=2", "--plot=p.svg").stdout)
    root = ElementTree.parse(tmp_path / "p.svg").getroot()
    assert {"time (s)", "region 2"} < {text.text for text in root.iter(f"{SVG}text")}
    dots = [path.get("d") for path in root.iter(f"{SVG}path") if path.get("stroke-width") == "7"]
    heights = [-float(re.findall(r"[\d.]+", dot)[1]) for dot in dots]
    flows = table["flow"].reshape(-1, 2).T.ravel()
    assert np.corrcoef(heights, flows)[0, 1] > 0.99999


def test_other_images_are_no_svg(cornu, tmp_path):
    assert (
        "SVG is for plots"
        in cornu("convert", "in.npy", "--frames=0", "-o", "x.svg", status=2).stderr
    )
    assert not (tmp_path / "x.svg").exists()


@pytest.mark.skipif(not ctypes.util.find_library("cairo"), reason="libcairo is not installed")
def test_a_png_plot_has_smooth_letters(cornu, tmp_path):
    cornu(*REGIONS, "--plot=p.png")
    title = np.array(Image.open(tmp_path / "p.png"))[:45, :, 0]
    assert len(np.unique(title)) > 20
