"""Objects that are not round, in the default method of `holo detect`. NumPy makes the holograms."""

import numpy as np
import pytest

from discs import OPTICS, disc, expose, hologram
from support import read_table


def bar(length, width, angle, light=1):
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))

    def shadow(x, y):
        along, across = x * cosine + y * sine, y * cosine - x * sine
        return light * ((abs(along) < length / 2) & (abs(across) < width / 2))

    return shadow


def ellipse(length, width, light=1):
    return lambda x, y: light * (np.hypot(x / length, y / width) < 0.5)


def cross(x, y):
    return (np.minimum(abs(x), abs(y)) < 5) & (np.maximum(abs(x), abs(y)) < 30)


def hexagon(x, y):
    return np.maximum(abs(y), abs(x) * 0.75**0.5 + abs(y) / 2) < 30


def delay(phase):
    return 1 - np.exp(1j * phase)


# The shadow; its area, greatest and least caliper, and perimeter; its angle, if it has one.
SHAPES = {
    "ellipse": (ellipse(42, 14), 462, 42, 14, 93.6, 0),
    "large ellipse": (ellipse(130, 70), 7147, 130, 70, 321, 0),
    "rod": (bar(20, 7, -60), 140, 21.2, 7, 54, -60),
    "square": (bar(32, 32, 0), 1024, 45.3, 32, 128, None),
    "fibre": (bar(120, 8, 37), 960, 120.3, 8, 256, 37),
    "cross": (cross, 1100, 60.8, 49.5, 240, None),
    "hexagon": (hexagon, 3118, 69.3, 60, 208, None),
    "clear": (bar(60, 16, 20, delay(1.2)), 960, 62.1, 16, 152, 20),
    "faint": (bar(36, 8, 70, delay(0.2)), 288, 36.9, 8, 88, 70),
}
DROP = (80.7, 61.2, 503, 8)


@pytest.fixture
def detect(cornu, tmp_path):
    def run(light, *options, z="300um:1500um", device="cpu"):
        np.save(tmp_path / "frame.npy", expose(light))
        words = ["frame.npy", *OPTICS, f"--z={z}", "--device", device, *options]
        done = cornu("holo", "detect", *words)
        assert "warning" not in done.stderr
        return read_table(done.stdout)

    return run


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_is_one_row_with_its_measures(detect, name):
    shadow, area, longest, shortest, perimeter, angle = SHAPES[name]
    found = detect(hologram([disc(*DROP), (240, 190, 1000, shadow)]))
    assert found["not_round"].tolist() == [0, 1]
    assert found["diameter_um"][0] == pytest.approx(8, rel=0.03)
    row = {column: values[1] for column, values in found.items()}
    assert (row["x_um"], row["y_um"]) == pytest.approx((240, 190), abs=1)
    assert row["z_um"] == pytest.approx(1000, abs=15)
    assert row["area_um2"] == pytest.approx(area, rel=0.08)
    assert row["longest_um"] == pytest.approx(longest, abs=3)
    assert row["shortest_um"] == pytest.approx(shortest, abs=2)
    assert row["perimeter_um"] == pytest.approx(perimeter, rel=0.12)
    assert angle is None or row["angle_deg"] == pytest.approx(angle, abs=2)


def test_a_round_particle_has_the_measures_of_a_circle(detect):
    found = detect(hologram([disc(190, 170, 800, 20)]))
    names = ["area_um2", "longest_um", "shortest_um", "perimeter_um", "left_um", "bottom_um"]
    wanted = [100 * np.pi, 20, 20, 20 * np.pi, 180, 180]
    assert [found[name].item() for name in names] == pytest.approx(wanted, rel=0.02)


def test_a_drop_in_the_fringes_of_a_crystal(detect, device):
    light = hologram([disc(215, 150, 600, 8), (200, 190, 1000, bar(90, 24, 0))])
    found = detect(light, device=device)
    assert found["z_um"] == pytest.approx([600, 1000], abs=10)
    assert found["diameter_um"][0] == pytest.approx(8, rel=0.05)
    box = [found[f"{side}_um"][1] for side in ("left", "top", "right", "bottom")]
    assert box == pytest.approx([155, 178, 245, 202], abs=1)


def test_a_box_keeps_its_place_in_a_region(detect):
    found = detect(hologram([(200, 190, 1000, bar(90, 24, 0))]), "--roi=20,30,170,130")
    box = [found[f"{side}_um"].item() for side in ("left", "top", "right", "bottom")]
    assert box == pytest.approx([155, 178, 245, 202], abs=1.5)


def test_shadows_that_touch_are_parted_by_their_depths(detect):
    light = hologram([(170, 170, 600, bar(110, 30, 90)), (245, 170, 2200, bar(100, 24, 0))])
    found = detect(light, z="300um:3000um")
    assert found["z_um"] == pytest.approx([600, 2200], abs=30)
    assert found["longest_um"] == pytest.approx([114, 103], rel=0.06)


def test_a_thin_fibre_is_no_string_of_drops(detect):
    found = detect(hologram([(200, 170, 1400, bar(180, 6, 25))]))
    assert found["longest_um"] == pytest.approx([180], rel=0.05)


def test_a_fibre_keeps_its_faint_end(detect):
    light = hologram(
        [(140, 170, 1400, bar(130, 16, 0, 0.7)), (275, 170, 1400, bar(140, 12, 0, 0.3))]
    )
    assert detect(light, z="300um:3mm")["longest_um"] == pytest.approx([270], rel=0.05)


def test_a_fibre_that_crosses_the_frame(detect):
    frequencies = np.fft.fftfreq(4096, 0.5)
    places = (np.arange(4096) - 2048) / 2
    carried = np.fft.fft(abs(places) < 6) * np.exp(-1j * np.pi * 0.6328 * 900 * frequencies**2)
    y, x = np.mgrid[0:336, 0:400] - 0.5
    across = (y - 168) * np.cos(0.3) - (x - 200) * np.sin(0.3)
    light = np.interp(across, places, abs(1 - np.fft.ifft(carried)) ** 2)
    found = detect(light.reshape(168, 2, 200, 2).mean(axis=(1, 3)))
    assert found["at_edge"].tolist() == [1]
    assert found["z_um"][0] == pytest.approx(900, rel=0.03)
    assert found["longest_um"][0] > 400
    assert found["angle_deg"][0] == pytest.approx(np.degrees(0.3), abs=1)


@pytest.mark.parametrize("light", [1, 0.4])
def test_an_object_that_fills_the_frame(detect, light):
    frame = hologram([(200, 170, 1500, ellipse(190, 140, light))])[35:135, 40:160]
    found = detect(frame, z="500um:4mm")
    assert found["z_um"] == pytest.approx([1500], rel=0.03)
    assert found["longest_um"] == pytest.approx([190], rel=0.03)


def test_drops_in_a_small_frame_under_a_narrow_beam(detect):
    rows, columns = np.indices((96, 96)) / 96
    beam = np.exp(-2 * (columns - 0.4) ** 2 - 2 * (rows - 0.55) ** 2)
    light = hologram([disc(60, 70, 600, 5), disc(120, 110, 1100, 6)])[:96, :96] * beam
    light += 0.04 * np.random.default_rng(4).standard_normal(light.shape)
    assert detect(light)["z_um"] == pytest.approx([600, 1100], abs=40)


# The shadow, its depth, its area and greatest caliper, and whether it is round.
LARGE = {
    "disc": (ellipse(150, 150), 6000, 17671, 150, True),
    "far ellipse": (ellipse(190, 120), 7000, 17907, 190, False),
    "grey": (ellipse(190, 120, 0.3), 2500, 17907, 190, False),
    "ring": (lambda x, y: abs(np.hypot(x, y) - 42) < 8, 1200, 4222, 100, False),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_object_is_whole_and_at_its_depth(cornu, detect, name):
    shadow, z, area, longest, is_round = LARGE[name]
    found = detect(hologram([(200, 170, z, shadow)]), z="1mm:9mm")
    assert found["not_round"].tolist() == [int(not is_round)]
    assert found["z_um"][0] == pytest.approx(z, rel=0.015)
    assert found["area_um2"][0] == pytest.approx(area, rel=0.04)
    assert found["longest_um"][0] == pytest.approx(longest, rel=0.03)
    focus = read_table(cornu("holo", "focus", "frame.npy", *OPTICS, "--device=cpu").stdout)
    assert focus["z_um"][0] == pytest.approx(z, rel=0.03)
