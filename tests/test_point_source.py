"""Reconstruction, focus and the threshold method in a diverging beam, whose holograms NumPy makes
from the exact paths."""

import json
import re

import numpy as np
import pytest
import tifffile
from PIL import Image

from spheres import hologram
from support import read_table

WAVELENGTH, PIXEL, SHAPE = 0.5, 4.0, (240, 300)
CENTRE = (np.array(SHAPE[::-1]) - 1) / 2 * PIXEL


def optics(source):
    return ("--wavelength", "500nm", "--pixel", "4um", "--source-distance", f"{source}um")


def discs_at(shadows, source):
    """Discs from their shadows' places, in pixels from the centre, their z and their diameter."""
    return [
        (*(CENTRE + np.array([u, v]) * PIXEL * (1 - z / source)), z, d, None)
        for u, v, z, d in shadows
    ]


def record(path, discs, source, noise=0.0):
    light = hologram(discs, SHAPE, WAVELENGTH, PIXEL, source_distance=source)
    np.save(path, (light + np.random.default_rng(1).normal(0, noise, SHAPE)).astype("f4"))
    return path


def kirchhoff(contrast, source, z, x, y):
    """The field at true places over the beam, by the Rayleigh-Sommerfeld sum over all pixels."""
    k = 2 * np.pi / WAVELENGTH
    rows, columns = np.indices(SHAPE) * PIXEL
    direct = np.sqrt((columns - CENTRE[0]) ** 2 + (rows - CENTRE[1]) ** 2 + source**2)
    field = []
    for x0, y0 in zip(x, y, strict=True):
        before = np.linalg.norm([x0 - CENTRE[0], y0 - CENTRE[1], source - z])
        after = np.sqrt((columns - x0) ** 2 + (rows - y0) ** 2 + z**2)
        waves = np.exp(1j * k * (direct - before - after)) * before / direct * z / after**2
        field.append(1 + (contrast * waves).sum() * 1j * PIXEL**2 / WAVELENGTH)
    return np.array(field)


# The corners are 21 degrees off the axis, where the paraxial picture is over a wave out.
@pytest.mark.parametrize("shadow", [(0, 0), (60, -40)])
def test_a_wide_cone_agrees_with_the_diffraction_integral(cornu, tmp_path, device, shadow):
    source, z = 2000, 1900
    image = np.load(record(tmp_path / "h.npy", discs_at([(*shadow, z, 1.2)], source), source))
    flags = ("--z", f"{z}um", "--kind", "complex", "--flatten", "none", "--device", device)
    cornu("holo", "reconstruct", "h.npy", *optics(source), *flags, "-o", "u.npy")
    columns = 150 + shadow[0] + np.arange(-15, 15)
    rows = np.full(30, 120 + shadow[1])
    places = (CENTRE + (np.stack([columns, rows], 1) * PIXEL - CENTRE) * (1 - z / source)).T
    wanted = kirchhoff(image / image.mean() - 1, source, z, *places)
    got = np.load(tmp_path / "u.npy")[0, rows, columns]
    assert abs(wanted - 1).max() > 0.5
    assert np.linalg.norm(got - wanted) < 0.05 * np.linalg.norm(wanted - 1)


SOURCE = 3000
DISCS = discs_at(
    [(110, 80, 600, 11), (-115, 70, 900, 10), (5, -10, 1200, 8), (-100, -75, 1500, 7)], SOURCE
)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return record(tmp_path_factory.mktemp("cone") / "scene.npy", DISCS, SOURCE, noise=0.005)


def test_a_stack_is_a_true_volume(cornu, tmp_path, scene, device):
    flags = (*optics(SOURCE), "--z", "300um:1800um:150um", "--device", device)
    cornu("holo", "reconstruct", scene, *flags, "-o", "planes.tif")
    with tifffile.TiffFile(tmp_path / "planes.tif") as file:
        planes, spacing = file.asarray(), file.imagej_metadata["spacing"]
        pixels, length = file.pages[0].tags["XResolution"].value
    pixel = length / pixels
    assert (pixel, spacing) == pytest.approx((PIXEL * 0.9, 150))
    rows, columns = np.indices(SHAPE)
    for x, y, z, d, _ in DISCS:
        column, row = (np.array([x, y]) - CENTRE) / pixel + CENTRE / PIXEL
        near = np.hypot(columns - column, rows - row) < 2.5
        assert planes[:, near].min(axis=1).argmin() == (z - 300) / 150
        shadow = (1 - planes[(z - 300) // 150]) * near
        centroid = [(shadow * axis).sum() / shadow.sum() for axis in (columns, rows)]
        assert centroid == pytest.approx([column, row], abs=0.2)
        assert shadow.sum() * pixel**2 == pytest.approx(np.pi / 4 * d**2, rel=0.25)
    cornu("holo", "reconstruct", scene, *flags, "--kind", "minimum", "-o", "least.npy")
    np.testing.assert_allclose(np.load(tmp_path / "least.npy")[0], planes.min(axis=0), atol=1e-5)


def test_the_depth_map_is_true(cornu, tmp_path, scene):
    flags = ("--z", "300um:1800um:50um", "--kind", "all-in-focus", "--depth", "z.npy")
    cornu("holo", "reconstruct", scene, *optics(SOURCE), *flags, "-o", "sharp.npy")
    for x, y, z, _, _ in DISCS:
        column, row = np.rint((np.array([x, y]) - CENTRE) / 3.6 + CENTRE / PIXEL).astype(int)
        assert np.load(tmp_path / "z.npy")[0, row, column] == pytest.approx(z, abs=51)


@pytest.fixture
def detect(cornu, scene):
    def run(*flags):
        method = ("--method", "threshold", "--z", "400um:1700um")
        return cornu("holo", "detect", scene, *optics(SOURCE), *method, *flags).stdout

    return run


def test_threshold_gives_true_lengths(detect, device):
    found = read_table(detect("--device", device))
    x, y, z, d, _ = zip(*DISCS, strict=True)
    assert found["x_um"] == pytest.approx(x, abs=3)
    assert found["y_um"] == pytest.approx(y, abs=3)
    assert found["z_um"] == pytest.approx(z, abs=20)
    # In a plane wave too, the method is a pixel out on discs of three or four pixels.
    assert np.mean(found["diameter_um"] / d) == pytest.approx(1, abs=0.1)
    assert found["diameter_um"] == pytest.approx(d, abs=3)
    assert found["area_um2"] == pytest.approx(np.pi / 4 * found["diameter_um"] ** 2, rel=1e-5)


def test_limits_on_size_are_true_lengths(detect):
    """Once magnified, all four are over 13 um wide."""
    assert len(read_table(detect("--diameter", "7um:8um"))["z_um"]) == 4
    assert len(read_table(detect("--min-diameter", "11.5um"))["z_um"]) == 0


def test_crops_are_centred_and_in_focus(detect, tmp_path):
    detect("--crops", "crops")
    crops = [np.asarray(Image.open(path), float) for path in (tmp_path / "crops").glob("*.png")]
    assert len(crops) == 4
    for crop in crops:
        distance = np.hypot(*(np.indices(crop.shape) - len(crop) // 2))
        assert crop[distance < 1.2].mean() < 0.4 * crop[distance > 4].mean()


def test_the_report_shows_the_magnified_planes(detect, tmp_path):
    detect("--report", "report.html")
    page = (tmp_path / "report.html").read_text()
    pixel = json.loads(re.search(r'"minimum_pixel": ?([0-9.]+)', page).group(1))
    assert pixel == pytest.approx(PIXEL * (1 - 400 / SOURCE))


@pytest.mark.parametrize("depths", [(), ("--z", "1700um:1980um")])
def test_focus_finds_a_layer_near_the_source(cornu, tmp_path, depths):
    source, z = 2000, 1900
    shadows = [(u, v, z, 1.2) for u, v in [(0, 0), (60, -40), (-70, 30), (20, 55)]]
    record(tmp_path / "h.npy", discs_at(shadows, source), source, noise=0.002)
    found = read_table(cornu("holo", "focus", "h.npy", *optics(source), *depths).stdout)
    assert found["z_um"][0] == pytest.approx(z, abs=1.5)
    assert z - 100 < found["z_min_um"][0] < z < found["z_max_um"][0] < source
    ends = re.findall(r"([0-9.]+)mm", found["suggestion"][0])
    assert [1000 * float(end) for end in ends] == pytest.approx(
        [found["z_min_um"][0], found["z_max_um"][0]]
    )


def test_a_recorded_diatom_is_in_focus_where_its_owners_have_it(cornu, shared):
    folder = shared / "data/holo/recorded/point-source"
    setup = ("--wavelength", "406nm", "--pixel", "12um", "--source-distance", "40.7mm")
    frames = (folder / "ps_image01.jpg", "--background", folder / "ps_bg01.jpg")
    found = read_table(cornu("holo", "focus", *frames, *setup, "--z", "39mm:40mm:25um").stdout)
    assert 1080 < 40700 - found["z_um"][0] < 1180


@pytest.mark.parametrize("command", [("reconstruct", "-o", "u.npy"), ("focus",)])
@pytest.mark.parametrize(
    ("source", "z", "cause"),
    [(3000, "1mm:3mm", "at or beyond the source"), (30, "10um", "implausibly near")],
)
def test_an_impossible_source_is_refused(cornu, scene, command, source, z, cause):
    done = cornu("holo", command[0], scene, *optics(source), "--z", z, *command[1:], status=2)
    assert cause in done.stderr


def test_a_sharp_particle_does_not_hide_a_distant_one(cornu, tmp_path):
    optics = ("--wavelength=532nm", "--pixel=5um", "--source-distance=50mm")
    (tmp_path / "p.csv").write_text("x_um,y_um,z_um,diameter_um\n500,600,5e3,30\n640,760,3e4,30\n")
    scene = ("--size=256x256", "--particles=p.csv", "--noise=0.02")
    cornu("holo", "simulate", *optics, *scene, "-o", "h.png")
    done = cornu("holo", "detect", "h.png", *optics, "--z=2:35mm", "--method=threshold")
    assert read_table(done.stdout)["z_um"] == pytest.approx([5000, 30000], rel=0.02)
