import numpy as np
import pytest
from scipy import fft
from scipy.ndimage import gaussian_filter

from support import read_table

OPTICS = ("--wavelength", "532nm", "--pixel", "2um")


@pytest.fixture
def focus(cornu):
    def run(*arguments):
        table = read_table(cornu("holo", "focus", *arguments).stdout)
        return {name: column[0] for name, column in table.items()}

    return run


def test_finds_a_layer_and_its_suggestion_can_be_used(cornu, focus, tmp_path, device):
    scene = ("--size", "300x200", "--z", "3mm", "--count", 30, "--noise", 0.02, "--falloff", 0.3)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    found = focus("h.png", *OPTICS, "--device", device, "--curve", "curve.csv")
    assert found["z_um"] == pytest.approx(3000, rel=0.01)
    assert 2000 < found["z_min_um"] < 3000 < found["z_max_um"] < 4000
    curve = read_table(tmp_path / "curve.csv")
    assert curve["z_um"][curve["sharpness"].argmax()] == pytest.approx(3000, rel=0.02)
    closer = focus("h.png", *OPTICS, *found["suggestion"].split()[1:], "--device", device)
    assert closer["z_um"] == pytest.approx(3000, rel=0.01)


def test_encloses_a_cloud(cornu, focus):
    scene = ("--size", "384x384", "--z", "1mm:2.5mm", "--count", 400, "--noise", 0.02)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    found = focus("h.png", *OPTICS)
    assert 500 < found["z_min_um"] <= 1000
    assert 2500 <= found["z_max_um"] < 3200
    assert focus("h.png", *OPTICS, "--z", "0:2mm")["suggestion"].endswith("or wider")


def test_a_narrow_beam_does_not_hide_the_layer(cornu, focus, tmp_path):
    scene = ("--size", "256x256", "--z", "2mm", "--count", 20, "--noise", 0.02, "--bits", 32)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.npy")
    y, x = np.ogrid[:256, :256]
    beam = np.exp(-((x - 100) ** 2 + (y - 140) ** 2) / 120**2)
    np.save(tmp_path / "lit.npy", (np.load(tmp_path / "h.npy") * beam).astype(np.float32))
    assert focus("lit.npy", *OPTICS)["z_um"] == pytest.approx(2000, rel=0.02)


def round_beam(kind):
    """The field on the sensor, of a beam that leaves the corners unlit."""
    y, x = np.ogrid[:256, :256]
    radius = np.hypot(x - 135, y - 122)
    if kind == "soft":
        return 1 / np.sqrt(1 + np.exp((radius - 115) / 4))
    if kind == "one side":
        return np.clip((x + 0.2 * y - 70) / 2, 0, 1)
    f2 = fft.fftfreq(768, 2)[:, None] ** 2 + fft.fftfreq(768, 2) ** 2
    distance = {"sharp": 0, "iris": 800}[kind]
    spectrum = fft.fft2(np.clip(115 - radius, 0, 1), (768, 768))
    return fft.ifft2(spectrum * np.exp(-1j * np.pi * 0.532 * distance * f2))[:256, :256]


@pytest.mark.parametrize("kind", ["sharp", "soft", "iris", "one side"])
def test_the_rim_of_a_beam_is_no_object(cornu, focus, tmp_path, kind, device):
    scene = ("--size", "256x256", "--z", "2mm", "--count", 20, "--noise", 0, "--bits", 32)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.npy")
    hologram, beam = np.load(tmp_path / "h.npy"), abs(round_beam(kind)) ** 2
    for name, light in ("lit.npy", hologram / hologram.mean()), ("empty.npy", 1):
        frame = np.random.default_rng(0).poisson(50 + 2000 * beam * light)
        np.save(tmp_path / name, frame.astype(np.uint16))
    found = focus("lit.npy", *OPTICS, "--device", device)
    assert found["z_um"] == pytest.approx(2000, rel=0.02)
    assert 1000 < found["z_min_um"] < 2000 < found["z_max_um"] < 3000
    # The fringes of an iris meet on its axis, in a spot that is truly sharp.
    if kind != "iris":
        assert np.isnan(focus("empty.npy", *OPTICS, "--device", device)["z_um"])


def test_a_search_at_negative_z_suggests_no_positive_z(cornu, focus):
    scene = ("--size", "256x256", "--z", "20um:2mm", "--count", 100, "--noise", 0.02)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    assert focus("h.png", *OPTICS, "--z=-4mm:0")["suggestion"].endswith("mm:0")


def test_sharpness_is_the_kurtosis_of_the_field_of_a_clear_object(focus, tmp_path, device):
    y, x = np.ogrid[:128, :192]
    clear = np.exp(0.8j * (np.hypot(x - 70, y - 50) < 2.5))
    f2 = fft.fftfreq(128, 2)[:, None] ** 2 + fft.fftfreq(192, 2) ** 2
    phase = 2j * np.pi * (np.sqrt(0.532**-2 - f2) - 1 / 0.532)
    hologram = abs(fft.ifft2(fft.fft2(clear) * np.exp(700 * phase))) ** 2
    np.save(tmp_path / "h.npy", hologram.astype(np.float32))
    options = ("--z", "0:1mm:50um", "--flatten", "none", "--curve", "c.csv", "--device", device)
    assert focus("h.npy", *OPTICS, *options)["z_um"] == pytest.approx(700, abs=60)

    curve = read_table(tmp_path / "c.csv")
    spectrum = fft.fft2(hologram / hologram.mean() - 1)
    for z, sharpness in zip(curve["z_um"], curve["sharpness"], strict=True):
        s = fft.ifft2(spectrum * np.exp(-z * phase))
        s /= np.sqrt(np.mean(abs(s) ** 2))
        assert sharpness == pytest.approx(np.mean(abs(s) ** 4) - 2 - abs(np.mean(s**2)) ** 2, 0.01)


@pytest.mark.parametrize("noise", [0, 0.03])
def test_an_empty_frame_has_no_focus(cornu, focus, noise):
    scene = ("--size", "256x256", "--z", "0", "--count", 0, "--noise", noise)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    found = focus("h.png", *OPTICS)
    assert found["suggestion"] == "nothing comes into focus"
    assert np.isnan(found["z_um"])


@pytest.mark.parametrize("light", [(), ("--source-distance", "100mm")])
def test_hot_and_dead_pixels_have_no_focus(focus, tmp_path, light, device):
    frame = np.random.default_rng(0).normal(100, 2, (256, 256))
    frame[[0, 30, 100, 200], [0, 40, 255, 90]] = 255, 255, 900, 0
    np.save(tmp_path / "h.npy", frame)
    assert np.isnan(focus("h.npy", *OPTICS, *light, "--device", device)["z_um"])


@pytest.mark.parametrize(("z", "diameter"), [(800, 24), (1600, 40), (3200, 40), (1600, 80)])
def test_a_large_disc_is_in_focus_at_its_own_depth(cornu, focus, tmp_path, z, diameter, device):
    (tmp_path / "p.csv").write_text(f"x_um,y_um,z_um,diameter_um\n240,256,{z},{diameter}\n")
    scene = ("--size", "256x256", "--particles", "p.csv", "--noise", 0.02)
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    assert focus("h.png", *OPTICS, "--device", device)["z_um"] == pytest.approx(z, rel=0.02)


def large_object(kind, z):
    """An uneven blob of 140 by 70 um, under a sloping beam, in pixels of 2 um."""
    y, x = np.ogrid[-256:256, -256:256]
    radius = np.hypot((x + y) / 50, (x - y) / 25) * (1 + 0.08 * np.cos(3 * np.arctan2(y, x)))
    grain = gaussian_filter(np.random.default_rng(1).normal(0, 5, radius.shape), 1.5)
    thickness = np.sqrt(np.maximum(1 - radius**2, 0))
    passed = {
        "grey": 1 - 0.6 * np.clip((1 - radius) * 20, 0, 1),
        "cell": np.exp(thickness * (5j + 1j * grain - 0.5)),
    }[kind]
    f2 = fft.fftfreq(512, 2)[:, None] ** 2 + fft.fftfreq(512, 2) ** 2
    light = abs(fft.ifft2(fft.fft2(passed) * np.exp(-1j * np.pi * 0.532 * z * f2))) ** 2
    beam = np.linspace(1700, 2300, 230)
    return np.random.default_rng(2).poisson(beam * light[150:350, 130:360]).astype(np.uint16)


@pytest.mark.parametrize(("kind", "z", "within"), [("grey", 1500, 0.03), ("cell", 4000, 0.1)])
def test_an_object_that_fills_the_frame_is_focused_by_its_outline(
    focus, tmp_path, kind, z, within, device
):
    np.save(tmp_path / "h.npy", large_object(kind, z))
    found = focus("h.npy", *OPTICS, "--device", device)
    assert found["z_um"] == pytest.approx(z, rel=within)
    assert found["z_min_um"] < z < found["z_max_um"]


def test_an_outline_keeps_to_the_range_and_its_sign(focus, tmp_path):
    np.save(tmp_path / "h.npy", large_object("grey", 1500))
    assert focus("h.npy", *OPTICS, "--z=-3mm:-200um")["z_um"] == pytest.approx(-1500, rel=0.03)
    assert not focus("h.npy", *OPTICS, "--z=2mm:3mm")["z_um"] < 2000


def test_recorded_plankton_are_in_focus_where_their_owner_has_them(focus, shared):
    optics = ("--wavelength=650nm", "--pixel=1.4um", "--z=300um:8mm", "--device=cpu")
    crops = sorted((shared / "data/holo/recorded/plankton").glob("*.jpg"))
    ratios = [focus(crop, *optics)["z_um"] / float(crop.stem.split("_")[-1]) for crop in crops]
    assert np.sum(abs(np.array(ratios) - 1) < 0.1) >= 28


# Where the objects lie in um, and the optics.
KNOWN = {
    "synthetic/tracers-2229.png": ((10, 1100), "632.8nm", "0.75um", 1),
    "recorded/dot-plate/plate.png": ((129650, 129650), "632.8nm", "10um", 1),
    "recorded/beads/beads1um_crop.tiff": ((7.28, 7.28), "532nm", "38.8nm", 1.52),
    "recorded/colloid/image01.jpg": ((16.35, 17.3), "660nm", "85.1nm", 1.33),
}


@pytest.mark.parametrize("name", KNOWN)
def test_encloses_what_is_known(focus, shared, name):
    (near, far), wavelength, pixel, index = KNOWN[name]
    optics = ("--wavelength", wavelength, "--pixel", pixel, "--index", index)
    found = focus(shared / "data/holo" / name, *optics)
    assert 0.85 * near < found["z_um"] < 1.15 * far
    assert found["z_min_um"] <= near
    assert far <= found["z_max_um"] < 2.2 * far
