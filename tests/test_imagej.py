"""The plugin in Debian's ImageJ, under Xvfb, against ImageJ's own results and the command's."""

import functools
import os
import re
import subprocess

import numpy as np
import pytest
import tifffile

from macros import (
    IMAGEJ,
    IMGLIB2,
    PLUGIN,
    QUICK_START,
    assert_same_table,
    install_plugin,
    java,
    run_macro,
)
from support import ROOT, read_table, run_cornu

OPTICS = ["--wavelength", "632.8nm", "--pixel", "4um"]
DETECT = ["holo", "detect", "holograms.tif", *OPTICS, "--z", "2mm:6mm", "--background", "median"]
TEMPLATE = (
    '{"A": [[0, 0, 0], [0, 2, 0], [0, 0, 0]], "B": [[0, 0, 0], [0, 4, 0], [0, 0, 0]], "z": 0}'
)
NAMES = ["artery", "vein", "both"]
CHECKS = [
    "everyDeviceLeavesJavaWhole",
    "failures",
    "escapeChangesNothing",
    "aStackThatFailsIsReported",
    "everyOperationHasItsCommand",
    "dialogIsRecorded",
    "measurementsAreKept",
    "imgLib2",
    "memoryFreesItself",
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with the plugin installed, and the inputs."""
    folder = tmp_path_factory.mktemp("imagej")
    install_plugin(folder)

    random = np.random.default_rng(1)
    write = functools.partial(tifffile.imwrite, imagej=True)
    for dtype, top in ("uint8", 90), ("uint16", 30000), ("float32", 1):
        frames = (top * random.random((3, 37, 53))).astype(dtype)
        write(folder / f"{dtype}.tif", frames, metadata={"axes": "ZYX"})
    write(folder / "rgb.tif", random.integers(0, 90, (37, 53, 3), "uint8"), photometric="rgb")
    write(folder / "hyperstack.tif", random.integers(0, 900, (4, 3, 2, 17, 23), "uint16"))
    blobs = random.integers(0, 255, (20, 25), "uint8").repeat(6, 0).repeat(6, 1)
    write(folder / "blobs.tif", blobs)
    (folder / "my template.json").write_text(TEMPLATE)

    rows = [
        f"{frame},{70 + 40 * frame + shift},{y},{z},24"
        for frame in range(5)
        for shift, y, z in [(0, 100, 3000), (150, 260, 4000), (200, 400, 5000)]
    ]
    (folder / "truth.csv").write_text("\n".join(["frame,x_um,y_um,z_um,diameter_um", *rows]))
    cornu = functools.partial(run_cornu, cwd=folder)
    particles = ["--particles", "truth.csv", "--size", "128x128", "--noise", 0.01]
    cornu("holo", "simulate", *OPTICS, *particles, "-o", "holograms.tif")
    cornu("speckle", "simulate", "--size", "64x48", "--count", 6, "-o", "speckle.tif")
    return folder


@pytest.fixture(scope="module")
def saved(home):
    """Reads what commands.ijm saved, by name."""
    macro = ROOT / "tests/imagej/commands.ijm"
    # In the speed test, OpenCL on the CPU would spend long on building kernels.
    no_opencl = {"OCL_ICD_VENDORS": str(home)}
    printed = run_macro(home, macro, no_opencl)
    assert (home / "cells.tif").exists(), printed
    return lambda name: (tifffile.imread if ".tif" in name else read_table)(home / name)


@pytest.fixture
def command(home):
    """What the command gives: frames, or else a table."""

    def run(*arguments, frames=True):
        if not frames:
            return read_table(run_cornu(*arguments, cwd=home).stdout)
        run_cornu(*arguments, "-o", "expected.npy", cwd=home)
        return np.load(home / "expected.npy")

    return run


def metadata(path):
    with tifffile.TiffFile(path) as file:
        pixels, length = file.pages[0].tags.valueof("XResolution", (1, 1))
        return {**file.imagej_metadata, "pixel": length / pixels}


@pytest.mark.parametrize("name", ["uint8", "uint16", "float32", "rgb", "hyperstack", "oval"])
def test_sobel_equals_find_edges(saved, name):
    edges, expected = saved(f"{name}-cornu.tif"), saved(f"{name}-imagej.tif")
    assert edges.dtype == expected.dtype
    assert np.array_equal(edges, expected)
    assert not np.array_equal(edges, saved("uint16.tif" if name == "oval" else f"{name}.tif"))


def test_one_slice_is_replaced_and_undone(saved):
    expected = saved("uint16.tif")
    assert np.array_equal(saved("undone.tif"), expected)
    expected[1] = saved("uint16-imagej.tif")[1]
    assert np.array_equal(saved("slice.tif"), expected)


def test_calibrated_values_are_used(saved):
    np.testing.assert_allclose(saved("calibrated.tif"), 2.0 * saved("uint16.tif") - 49, atol=0.01)


def test_speckle_flow_equals_the_commands(saved, command, home):
    flow = command(*"speckle flow speckle.tif --window 5 --average 3 --beta 1 --per-second".split())
    assert np.array_equal(saved("flow.tif"), flow)
    assert metadata(home / "flow.tif")["finterval"] == pytest.approx(0.03)
    assert "window = 5\n" in metadata(home / "flow.tif")["Info"]
    assert "quantity = flow (1/s)\n" in metadata(home / "flow.tif")["Info"]
    with tifffile.TiffFile(home / "flow.tif") as file:
        assert list(file.pages[0].colormap[:, -1] >> 8) == [253, 231, 37], "viridis ends in yellow"

    oval = saved("flow-oval.tif")
    inside = np.isfinite(oval)
    assert inside.mean() == pytest.approx(np.pi / 4, abs=0.02)
    assert np.array_equal(oval[inside], flow[:, 6:26, 10:40][inside])


def test_a_selection_crops_the_input_or_is_a_region(saved, command, home):
    np.save(home / "part.npy", saved("speckle.tif")[:, 6:26, 10:40])
    assert np.array_equal(saved("contrast-cropped.tif"), command("speckle", "contrast", "part.npy"))
    region = ["speckle.tif", "--rectangles", "10,6,30,20"]
    assert_same_table(saved("courses.csv"), command("speckle", "regions", *region, frames=False))


def test_the_roi_managers_regions_may_overlap_and_are_plotted(saved, command, home):
    boxes = ["--rectangles", "4,6,20,20;34,6,20,20;4,6,40,20", "--summary", "wanted.csv"]
    wanted = command("speckle", "regions", "speckle.tif", *boxes, frames=False)
    assert_same_table(saved("managed.csv"), {**wanted, "name": np.array(NAMES * 6)})
    summary = {**read_table(home / "wanted.csv"), "name": np.array(NAMES)}
    assert_same_table(saved("managed-summary.csv"), summary)
    np.testing.assert_allclose(saved("plotted.csv")["flow"], wanted["flow"][::3], rtol=1e-4)


def test_detection_equals_the_commands(saved, command):
    particles = saved("particles.csv")
    assert_same_table(particles, command(*DETECT, frames=False))
    truth = saved("truth.csv")
    assert particles["frame"].tolist() == truth["frame"].tolist()
    np.testing.assert_allclose(np.sort(particles["x_um"]), np.sort(truth["x_um"]), atol=2)
    tracks = command("track", "particles.csv", "--fps", 100, frames=False)
    for name in "particle", "x_um", "vx_um_per_s":
        np.testing.assert_allclose(saved("tracks.csv")[name], tracks[name], atol=1e-2)


def test_rings_lie_on_the_particles(saved):
    rings, particles = saved("rings.csv"), saved("particles.csv")
    assert rings["slice"].tolist() == (particles["frame"] + 1).tolist()
    np.testing.assert_allclose(rings["x"], particles["x_um"] / 4 + 0.5, atol=0.01)
    np.testing.assert_allclose(rings["y"], particles["y_um"] / 4 + 0.5, atol=0.01)
    np.testing.assert_allclose(rings["width"], particles["diameter_um"] / 4, atol=0.01)


def test_particles_in_a_selection_keep_their_places(saved):
    particles = saved("particles.csv")
    inside = (particles["frame"] == 2) & (particles["x_um"] > 160)
    assert inside.sum() == 2
    assert_same_table(saved("part.csv"), {name: cells[inside] for name, cells in particles.items()})
    cropped = saved("part-cropped.csv")
    for x, y in zip(particles["x_um"][inside], particles["y_um"][inside], strict=True):
        assert np.hypot(cropped["x_um"] - x, cropped["y_um"] - y).min() < 2


def test_planes_make_a_calibrated_hyperstack(saved, command, home):
    planes = ["--z", "2mm:4mm:1mm", "--kind", "complex"]
    expected = command("holo", "reconstruct", "holograms.tif", *OPTICS, *planes)
    result = saved("planes.tif")
    assert result.shape == (5, 3, 2, 128, 128)
    assert np.array_equal((result[:, :, 0] + 1j * result[:, :, 1]).reshape(-1, 128, 128), expected)
    scale = metadata(home / "planes.tif")
    assert (scale["pixel"], scale["spacing"], scale["zorigin"]) == (4, 1000, -2)


def test_a_template_comes_from_a_file(saved, command):
    expected = command("cnn", "run", "my template.json", "uint8.tif")
    assert np.array_equal(saved("cells.tif"), expected[0])


def test_a_second_image_goes_by_its_title(saved, command):
    expected = command("compare", "rgb.tif", "uint8.tif", frames=False)["histogram_distance"]
    np.testing.assert_allclose(saved("likeness.csv")["histogram_distance"], expected, atol=1e-5)


def test_a_palette_is_compared_by_its_colours(saved):
    assert saved("palette.csv")["histogram_distance"] == pytest.approx([0], abs=1e-3)


def test_matches_in_a_selection_keep_their_places(saved):
    matches = saved("matches.csv")
    assert len(matches["frame"]) > 10
    for side in "12":
        assert matches[f"x{side}_px"].min() > 40 and matches[f"y{side}_px"].min() > 30
    assert np.median(matches["x2_px"] - matches["x1_px"]) == pytest.approx(8, abs=0.1)


def test_the_speed_test_times_each_device(saved):
    times = saved("devices.csv")
    assert "cpu" in times["device"]
    for name in "sobel_ms", "hologram_ms", "sobel_speedup":
        assert (times[name] > 0).tolist() == (times["available"] == 1).tolist()


@pytest.fixture(scope="module")
def checked(home):
    path = os.pathsep.join(map(str, [IMAGEJ, IMGLIB2, home / "plugins" / PLUGIN.name, home]))
    source = ROOT / "tests/imagej/Checks.java"
    quick = [f"-J{option}" for option in QUICK_START]
    subprocess.run(["javac", *quick, "-cp", path, "-d", home, source], check=True)
    # PoCL takes the signal handlers when it compiles, so its cache must be empty.
    cold = {"POCL_CACHE_DIR": str(home / "pocl")}
    printed = java(home, "-Xcheck:jni", "-cp", path, "cornu.Checks", *CHECKS, env=cold)
    # The check also finds much in Java's own toolkit.
    assert not re.search(r"in native method.*\n\tat cornu", printed), printed
    return re.sub(r"(WARNING in native method|\tat .*\(java|\t- locked).*\n", "", printed)


@pytest.mark.parametrize("name", CHECKS)
def test_from_java(checked, name):
    assert f"{name}: passed" in checked, checked
