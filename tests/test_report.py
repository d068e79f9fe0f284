import base64
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import tracer_flows
from clouds import Cloud
from support import ROOT, read_table, run_cornu

OPTICS = ("--wavelength", "532nm", "--pixel", "2um")
DETECT = ("holo", "detect", *OPTICS, "--z", "1mm:3mm")
ODD_NAME = "<!--<script><img src=x onerror=document.title='run'>&amp;\"é.tif"

# Frame 0 is empty.
PARTICLES = """frame,x_um,y_um,z_um,diameter_um
1,80,70,1500,12
1,230,150,2500,20
2,84,72,1500,12
"""


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    (folder / "list.csv").write_text(PARTICLES)
    scene = ("--particles", "list.csv", "--size", "160x128", "--noise", 0.01)
    run_cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.tif", cwd=folder)
    return (folder / "h.tif").rename(folder / ODD_NAME)


def data_of(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page.read_text(), re.S)[1])


def picture(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1], validate=True))))


def counts_in(histogram, values):
    edges = (histogram["first"] + np.arange(len(histogram["counts"]) + 1)) * histogram["width"]
    return list(np.histogram(values, edges - 1e-6 * histogram["width"])[0])


def in_browser(page):
    """The page's elements after its scripts have run."""
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("Chromium is not installed")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += [f"--user-data-dir={page.parent / 'profile'}", "--enable-logging=stderr"]
    done = subprocess.run(
        [browser, *options, "--dump-dom", page.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "CONSOLE" not in done.stderr
    return re.search(r"<main>.*</main>", done.stdout, re.S)[0]


def test_the_report_holds_the_run(cornu, recording, tmp_path):
    found = read_table(cornu(*DETECT, recording, "--report", "r.html").stdout)
    data = data_of(tmp_path / "r.html")
    assert data["rows"] == len(found["frame"]) == 3
    assert data["box"] == [[0, 0, 1000], [320, 256, 3000]]
    assert data["histograms"]["frames"]["counts"] == [1, 1, 1]
    assert data["run"]["inputs"] == [str(recording)]
    view = data["view"]
    assert (view["frame"], len(view["points"])) == (1, 2)
    with Image.open(recording) as stack:
        stack.seek(1)
        assert np.corrcoef(picture(view["hologram"]).ravel(), np.ravel(stack))[0, 1] > 0.95
    minimum = picture(view["minimum"])
    assert max(minimum[35, 40], minimum[75, 115]) < np.median(minimum) / 2
    assert [crop["point"][3] for crop in view["crops"]] == pytest.approx([20, 12], rel=0.25)


# Acts as a reader would, and notes in the page what changed.
READER = """<script>addEventListener("load", () => {
  const [canvas, pane] = ["canvas", ".pane"].map((name) => document.querySelector(name));
  const before = canvas.toDataURL();
  canvas.dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: 40 }));
  pane.dispatchEvent(new MouseEvent("click"));
  const shown = pane.viewBox.baseVal.width.toFixed();
  document.querySelector("main").append(`turned ${canvas.toDataURL() !== before}, shows ${shown}`);
})</script>"""


def test_the_page_responds_and_keeps_names_as_text(cornu, recording, tmp_path):
    cornu(*DETECT, recording, "--report", "r.html")
    text = (tmp_path / "r.html").read_text()
    assert (text.count("<script"), text.count("<!--"), text.count("<img")) == (2, 0, 0)
    (tmp_path / "r.html").write_text(text + READER)
    page = in_browser(tmp_path / "r.html")
    assert "turned true, shows 53" in page
    assert "&lt;!--&lt;script&gt;&lt;img src=x onerror=document.title='run'&gt;&amp;amp;" in page
    assert {url[:5] for url in re.findall(r' (?:src|href)="(.*?)"', page)} == {"data:"}
    assert (page.count("<circle"), page.count("<img"), page.count("<canvas")) == (2, 2, 1)
    sizes = np.array([11.25, 11.25, 20])  # about the middles of their bins
    volumes = (318 - 16 - sizes) * (254 - 16 - sizes) * (2000 - sizes)
    shown = float(re.search(r"<b>([\d,]+) /cm³</b>concentration", page)[1].replace(",", ""))
    assert shown == pytest.approx(np.sum(1e12 / 3 / volumes), rel=0.015)
    assert "Along z" in page


def test_a_report_of_many_tracks_is_bounded_and_counts_them_all(cornu, tmp_path):
    table = tracer_flows.record(tracer_flows.cellular_flow(600, 15), 500, 120, (600, 600, 600))
    tracer_flows.save(table, tmp_path / "in.csv")
    tracks = read_table(cornu("track", "in.csv", "--fps", 100, "--report", "r.html").stdout)
    data = data_of(tmp_path / "r.html")
    assert data["rows"] == len(tracks["frame"]) > 50000
    assert len(data["points"]) == 20000
    assert (tmp_path / "r.html").stat().st_size < 1.5e6
    lengths = np.bincount(tracks["particle"].astype(int))
    shown = np.bincount([point[4] for point in data["points"]], minlength=len(lengths))
    assert np.count_nonzero((shown > 0) & (shown != lengths)) <= 1
    histograms = data["histograms"]
    assert histograms["depth"]["counts"] == counts_in(histograms["depth"], tracks["z_um"])
    assert histograms["length"]["counts"] == counts_in(histograms["length"], lengths)
    speed = np.nanmean(np.linalg.norm([tracks[f"v{axis}_um_per_s"] for axis in "xyz"], axis=0))
    page = in_browser(tmp_path / "r.html")
    assert f"<b>{len(lengths):,}</b>tracks" in page
    assert f"<b>{speed:,.0f} µm/s</b>" in page


def test_the_size_figures_are_those_of_holo_sizes_and_show_an_empty_half(cornu, tmp_path):
    cloud = Cloud(z=(3000, 6000), diameters=(10, 16), per_cm3=30000)
    np.save(tmp_path / "h.npy", cloud.frames(12, seed=1))
    detect = ("holo", "detect", "h.npy", *cloud.flags[:2], "--z=0.1mm:6.1mm", "--method=quick")
    cornu(*detect, "-o", "p.csv", "--report", "r.html")
    table = read_table(cornu("holo", "sizes", "p.csv", "--sample-volume=geometric").stdout)
    sizes = data_of(tmp_path / "r.html")["sizes"]
    for name in "d10", "d32", "mvd":
        wanted = [table[f"{name}_um"][0], table[f"{name}_error_um"][0]]
        assert sizes[name] == pytest.approx(wanted, rel=1e-5)
    shown = [each["concentration"][0] for each in sizes["bins"]]
    assert shown == pytest.approx(table["concentration_per_cm3"], rel=1e-5)
    layers = [each["concentration"][0] for each in sizes["layers"]]
    assert layers[:3] == [0, 0, 0]
    assert np.mean(layers[4:]) == pytest.approx(cloud.per_cm3, rel=0.3)


def test_faint_objects_show_beside_an_uneven_beam(cornu, tmp_path):
    (tmp_path / "list.csv").write_text("x_um,y_um,z_um,diameter_um\n120,130,1500,16\n")
    faint = ("--amplitude-factor=0.1", "--falloff=0.6", "--noise=0.002", "--bits=12")
    scene = ("--particles=list.csv", "--size=128x128")
    cornu("holo", "simulate", *OPTICS, *scene, *faint, "-o", "h.tif")
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "clean.tif")
    cornu(*DETECT, "h.tif", "--method=quick", "--report", "r.html")
    view = data_of(tmp_path / "r.html")["view"]
    fringes = np.ravel(Image.open(tmp_path / "clean.tif"))
    assert np.corrcoef(picture(view["hologram"]).ravel(), fringes)[0, 1] > 0.7
    tile = picture(view["crops"][0]["url"])
    assert np.median(tile) - tile[len(tile) // 2, len(tile) // 2] > 120


def test_a_report_of_nothing_still_opens(cornu, recording, tmp_path):
    cornu(*DETECT, recording, "--frames", 0, "--report", "r.html")
    assert "<b>0</b>detections in one frame" in in_browser(tmp_path / "r.html")


def test_crops_show_each_object_in_focus(cornu, recording, tmp_path, device):
    folder = tmp_path / "crops 100%d"
    folder.mkdir()
    for name in (
        "frame000000_0000.png",
        "frame000002_0001.png",
        "frame000002_0001.tif",
        "notes.txt",
    ):
        (folder / name).write_text("earlier")
    found = read_table(cornu(*DETECT, recording, "--crops", folder, "--device", device).stdout)
    names = ["frame000001_0000.png", "frame000001_0001.png", "frame000002_0000.png"]
    files = [name.replace("png", kind) for name in names for kind in ("png", "tif")]
    assert sorted(path.name for path in folder.iterdir()) == [*files, "notes.txt"]
    for name, z in zip(names, found["z_um"], strict=True):
        crop = np.asarray(Image.open(folder / name))
        radius = 3 if z < 2000 else 5
        distance = np.hypot(*(np.indices(crop.shape) - len(crop) // 2))
        assert crop[distance < radius - 1].mean() < 50
        assert crop[distance > radius + 1].mean() == pytest.approx(170, abs=15)


def test_crops_of_an_earlier_longer_run_are_named(cornu, recording):
    for _ in range(2):
        assert "earlier run" not in cornu(*DETECT, recording, "--crops", "c").stderr
    shorter = cornu(*DETECT, recording, "--crops", "c", "--frames", "2")
    assert "2 of those in c are of other frames" in shorter.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (("--report", "kept.png"), 2, "must end in .html"),
        (("--report", "missing/r.html"), 1, "missing/r.html"),
        (("--crops", "kept.html"), 1, "not a folder"),
        (("--crops", "kept.png"), 2, "give a folder, or numbered files"),
        (("--crops", "all.zip"), 2, "-o NAME.zip"),
        (("--report", "kept.html", "--crops", "new", "--background", "kept.png"), 1, "kept.png"),
    ],
)
def test_a_failed_run_changes_nothing(cornu, recording, tmp_path, options, status, cause):
    for name in ("kept.html", "kept.png"):
        (tmp_path / name).write_text("kept")
    assert cause in cornu(*DETECT, recording, *options, "-o", "out.csv", status=status).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        ("kept.html", "kept.png"), "kept"
    )


def test_the_demo_finds_its_particles(build, tmp_path):
    command = [ROOT / "examples/demo.sh", build / "cornu", tmp_path / "the demo"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found, true, false = map(int, re.search(r"Found (\d+) of (\d+) .* (\d+) false", said).groups())
    assert found >= 0.9 * true
    assert false <= 0.03 * true
    assert Image.open(tmp_path / "the demo/marked.png").mode == "RGB"
