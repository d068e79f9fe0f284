import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import fft, special

from support import read_table

WAVELENGTH, PIXEL = 0.6328, 0.75
OPTICS = ("--wavelength", "632.8nm", "--pixel", "0.75um")


def write_list(path, rows, header="x_um,y_um,z_um,diameter_um"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


@pytest.fixture
def simulate(cornu, tmp_path):
    def run(*arguments, optics=OPTICS):
        cornu("holo", "simulate", *optics, *arguments, "-o", "h.npy")
        return np.load(tmp_path / "h.npy")

    return run


def angular_spectrum(particles, width, height, wavelength, pixel, period=512, fine=4):
    """The hologram from the discs' spectra on a wide, fine grid, averaged exactly over pixels."""
    f = fft.fftfreq(period * fine, pixel / fine)
    radial = np.maximum(np.hypot(f[:, None], f), 1e-12)
    live = radial < 1 / wavelength
    fy, fx = (f[index] for index in np.nonzero(live))
    radial = radial[live]
    axial = np.sqrt(wavelength**-2 - radial**2) - 1 / wavelength
    spectrum = np.zeros(live.shape, complex)
    for x, y, z, d in particles:
        # Light that would wrap round has left the frame long before.
        travel = abs(z) * radial / (axial + 1 / wavelength) / (period * pixel)
        disc = (
            d / 2 * special.j1(np.pi * d * radial) / radial * special.erfc((travel - 0.5) * 8) / 2
        )
        spectrum[live] += disc * np.exp(2j * np.pi * (z * axial - fx * x - fy * y))
    light = abs(1 - fft.ifft2(spectrum) * (fine / pixel) ** 2) ** 2
    box = np.sinc(f * pixel)
    averaged = fft.irfft2(fft.rfft2(light) * np.outer(box, box[: len(f) // 2 + 1]))
    return averaged[::fine, ::fine][:height, :width]


PARTICLES = [
    (20.3, 14.8, 60, 3),
    (31.1, 22.2, 25, 6.5),
    (40.9, 9.4, -80, 4),
    (-6.2, 30, 120, 5),
    (22, 16, 150, 14),
]


@pytest.fixture(scope="module")
def expected():
    return angular_spectrum(PARTICLES, 71, 45, WAVELENGTH, PIXEL)


@pytest.mark.parametrize(("oversample", "tolerance"), [(2, 0.003), (5, 0.0015)])
def test_agrees_with_the_angular_spectrum(
    simulate, tmp_path, device, expected, oversample, tolerance
):
    listed = write_list(tmp_path / "list.csv", PARTICLES)
    options = ("--size", "71x45", "--bits", 32, "--oversample", oversample, "--device", device)
    (hologram,) = simulate("--particles", listed, *options)
    assert np.linalg.norm(hologram - expected) / np.linalg.norm(expected - 1) < tolerance


@pytest.mark.parametrize("z", [4, 30, 700])
def test_the_spot_behind_a_disc_has_its_closed_form(simulate, tmp_path, z):
    listed = write_list(tmp_path / "list.csv", [(0.02, 0.02, z, 20)])
    optics = ("--wavelength", "632.8nm", "--pixel", "5nm", "--index", 1.33)
    (hologram,) = simulate("--particles", listed, "--size", "9x9", "--bits", 32, optics=optics)
    assert hologram[4, 4] == pytest.approx(z**2 / (z**2 + 10**2), abs=3e-3)


def test_a_disc_in_the_plane_hides_its_area(simulate, tmp_path):
    listed = write_list(tmp_path / "list.csv", [(310, 322, 0, 200)])
    optics = ("--wavelength", "532nm", "--pixel", "10um")
    (hologram,) = simulate("--particles", listed, "--size", "64x64", "--bits", 32, optics=optics)
    assert hologram[32, 31] == pytest.approx(0, abs=1e-5)
    assert (1 - hologram).sum() == pytest.approx(np.pi * 10**2, rel=0.01)


def test_light_does_not_wrap_round(simulate, tmp_path):
    listed = write_list(tmp_path / "list.csv", [(2, 3, 200, 4)])
    (small,) = simulate("--particles", listed, "--size", "40x30", "--bits", 32)
    (large,) = simulate("--particles", listed, "--size", "200x150", "--bits", 32)
    assert abs(small - 1).max() > 0.1
    np.testing.assert_allclose(small, large[:30, :40], atol=1e-3)


def test_reproduces_a_hologram_made_elsewhere(simulate, shared):
    stem = shared / "data/holo/synthetic/tracers-100"
    (ours,) = simulate("--particles", f"{stem}.truth.csv", "--bits", 32)
    theirs = np.asarray(Image.open(f"{stem}.png"), float)
    rounding = 12**-0.5
    assert (theirs - ours * theirs.mean() / ours.mean()).std() < 1.15 * rounding


def test_the_truth_appears_beside_the_image_and_remakes_it(cornu, tmp_path):
    scene = ("--z", "50um:300um", "--count", 300, "--diameter", "2um:6um", "--size", "96x64")
    cornu("holo", "simulate", *OPTICS, *scene, "-o", "h.png")
    truth = read_table(tmp_path / "h.truth.csv")
    assert len(truth["frame"]) == 300
    spans = {"x_um": (0, 95 * PIXEL), "y_um": (0, 63 * PIXEL), "z_um": (50, 300)}
    for name, (low, high) in {**spans, "diameter_um": (2, 6)}.items():
        shares = (truth[name] - low) / (high - low)
        assert 0 <= shares.min() < 0.03
        assert 0.97 < shares.max() <= 1
    cornu("holo", "simulate", *OPTICS, *scene[-2:], "--particles", "h.truth.csv", "-o", "again.png")
    first, again = (np.asarray(Image.open(tmp_path / name), int) for name in ("h.png", "again.png"))
    assert abs(first - again).max() <= 1


def test_repeats_bit_for_bit(simulate, device):
    scene = ("--z", "20um:200um", "--count", 20, "--size", "90x200", "--noise", 0.02, "--bits", 32)
    scene += ("--device", device)
    first = simulate(*scene, "--threads", 1)
    assert np.array_equal(first, simulate(*scene, "--threads", 3, "--memory", "2MB"))
    assert not np.array_equal(first, simulate(*scene, "--seed", 1))


@pytest.mark.parametrize("electrons", [4, 100, 2500])
def test_shot_noise_is_poisson(simulate, device, electrons):
    blank = ("--z", "0", "--count", 0, "--size", "400x400", "--bits", 32, "--device", device)
    counts = simulate(*blank, "--noise", electrons**-0.5)[0].astype(float) * electrons
    np.testing.assert_allclose(counts, counts.round(), atol=0.01)
    scaled = (counts - electrons) / electrons**0.5
    assert scaled.mean() == pytest.approx(0, abs=0.01)
    assert scaled.var() == pytest.approx(1, abs=0.02)
    assert (scaled**3).mean() == pytest.approx(electrons**-0.5, abs=0.04)
    assert abs((scaled[1:] * scaled[:-1]).mean()) < 0.01
    assert abs((scaled[:, 1:] * scaled[:, :-1]).mean()) < 0.01


def test_beam_read_noise_and_bit_depth(simulate):
    blank = ("--z", "0", "--count", 0, "--size", "201x161", "--bits", 12, "--falloff", 0.3)
    (beam,) = simulate(*blank, "--level", 0.5)
    assert beam.dtype == np.uint16
    assert (beam.max(), beam.min()) == pytest.approx((4095 / 2, 0.7 * 4095 / 2), abs=1)
    (noisy,) = simulate(*blank, "--level", 0.5, "--read-noise", 0.01)
    assert (noisy - beam.astype(float)).std() == pytest.approx(0.01 * 4095 / 2, rel=0.02)
    assert simulate(*blank, "--level", 2).min() == 4095


def test_a_frame_column_gives_a_stack(cornu, tmp_path):
    rows = [(2, 7, 30, 10, 5), (0, 7, 10, 10, 5)]
    listed = write_list(tmp_path / "list.csv", rows, "frame,particle,x_um,y_um,z_um")
    options = ("--particles", listed, "--diameter", "6um", "--size", "64x32")
    cornu("holo", "simulate", *OPTICS, *options, "-o", "h.tif")
    frames = tifffile.imread(tmp_path / "h.tif")
    assert [bool(frame[13, 15] < 50) for frame in frames] == [True, False, False]
    assert [bool(frame[13, 42] < 50) for frame in frames] == [False, False, True]
    truth = read_table(tmp_path / "h.truth.csv")
    assert (list(truth["frame"]), list(truth["particle"])) == ([0, 2], [7, 7])


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ((), 2, "z: give"),
        (("--z", "1mm", "--bits", 20), 2, "bits"),
        (("--z", "0:1mm:1um"), 2, "without a step"),
        (("--particles", "list.csv", "--count", 3), 2, "not a list"),
        (("--particles", "list.csv"), 1, "diameter_um in data row 2 must be above 0"),
    ],
)
def test_mistakes_are_named(cornu, tmp_path, arguments, status, cause):
    write_list(tmp_path / "list.csv", [(1, 2, 3, 4), (1, 2, 3, -4)])
    done = cornu("holo", "simulate", *OPTICS, *arguments, "-o", "h.png", status=status)
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["list.csv"]


def test_score_counts_each_particle_once(cornu, tmp_path):
    write_list(tmp_path / "truth.csv", [(10, 10, 100, 3), (50, 50, 200, 3), (90, 10, 300, 20)])
    found = [(10.3, 10.4, 102, 4), (10, 10, 110, 3), (50, 52, 200, 3), (90, 11.5, 700, 20)]
    write_list(tmp_path / "found.csv", found)
    score = read_table(cornu("holo", "score", "found.csv", "--truth", "truth.csv", *OPTICS).stdout)
    assert [column[0] for column in score.values()] == pytest.approx([3, 2, 2, 1, 201, 0.5])


def test_mark_rings_the_particles_of_each_frame(cornu, tmp_path, device):
    np.save(tmp_path / "frames.npy", np.full((2, 60, 200), 90, np.uint8))
    rows = [(0, 60, 40, 100, 20), (1, 300, 80, 900, 20), (1, -500, 1e9, 500, 20)]
    listed = write_list(tmp_path / "list.csv", rows, "frame,x_um,y_um,z_um,diameter_um")
    options = ("--particles", listed, "--pixel", "2um", "--device", device)
    cornu("mark", "frames.npy", *options, "-o", "marked.npy")
    pictures = np.load(tmp_path / "marked.npy").astype(int)
    for picture, centre, channel in zip(
        pictures[:, :60], [(20, 30), (40, 150)], [2, 0], strict=True
    ):
        ring = np.argwhere(np.ptp(picture, axis=2) > 100)
        assert ring.mean(axis=0) == pytest.approx(centre)
        assert np.hypot(*(ring - centre).T).min() > 5
        assert picture[tuple(ring[0])].argmax() == channel
    assert np.ptp(pictures[0, 60:], axis=2).max() > 100
