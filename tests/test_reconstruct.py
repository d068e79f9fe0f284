"""`cornu holo reconstruct` against a propagator in float64 NumPy."""

import numpy as np
import pytest

WAVELENGTH = 0.6328


def propagate(contrast, pixel, z, shape=None, index=1.0, fresnel=False):
    shape = shape or contrast.shape
    fy, fx = (np.fft.fftfreq(length, pixel) for length in shape)
    f2, cutoff = fx**2 + fy[:, None] ** 2, index / WAVELENGTH
    lag = f2 / (2 * cutoff) if fresnel else cutoff - np.sqrt(np.maximum(cutoff**2 - f2, 0))
    waves = np.fft.fft2(contrast, shape) * np.exp(2j * np.pi * z * lag) * (f2 < cutoff**2)
    return 1 + np.fft.ifft2(waves)[: contrast.shape[0], : contrast.shape[1]]


def scattered_error(got, wanted):
    """Relative to the scattered light alone: the reference would hide an error."""
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted - 1)


def hologram_of(discs, shape, pixel):
    """Opaque discs (x, y, radius in pixels; z in um), free of wrap-around."""
    y, x = np.indices((4 * shape[0], 4 * shape[1]))
    field = np.ones(y.shape)
    for x0, y0, radius, z in discs:
        shadow = np.clip(radius + 0.5 - np.hypot(x - x0, y - y0), 0, 1)
        field = field + propagate(-shadow, pixel, -z) - 1
    return np.abs(field[: shape[0], : shape[1]]) ** 2


@pytest.fixture
def reconstruct(cornu, tmp_path):
    def run(image, pixel, z, *flags, status=0):
        np.save(tmp_path / "in.npy", image.astype("f4"))
        optics = ["--wavelength", f"{WAVELENGTH}um", "--pixel", f"{pixel}um", "--z", z]
        done = cornu(
            "holo", "reconstruct", "in.npy", *optics, "--flatten", "none", *flags, "-o", "out.npy",
            status=status,
        )  # fmt: skip
        run.messages = done.stderr
        return np.load(tmp_path / "out.npy") if status == 0 else None

    return run


def noise(shape):
    image = np.random.default_rng(1).uniform(0.5, 1.5, shape).astype("f4").astype("f8")
    return image, image / image.mean() - 1


@pytest.mark.parametrize(
    ("shape", "pixel", "z"),
    [((1024, 1024), 0.75, 160_000), ((1024, 1024), 10, 160_000), ((101, 150), 0.3, -40)],
)
def test_unpadded_complex_planes_agree_with_float64(reconstruct, device, shape, pixel, z):
    image, contrast = noise(shape)
    flags = ["--kind", "complex", "--pad", "none", "--device", device]
    planes = reconstruct(image, pixel, f"{z}um:{z + 14}um:7um", *flags)
    assert planes.shape == (3, *shape)
    for k, plane in enumerate(planes):
        assert scattered_error(plane, propagate(contrast, pixel, z + 7 * k)) < 1e-5


def test_the_index_and_the_fresnel_kernel_change_the_propagator(reconstruct):
    image, contrast = noise((60, 80))
    flags = ["--kind", "complex", "--pad", "none", "--index", "1.33"]
    exact = reconstruct(image, 0.75, "50um", *flags)[0]
    fresnel = reconstruct(image, 0.75, "50um", *flags, "--kernel", "fresnel")[0]
    assert scattered_error(exact, propagate(contrast, 0.75, 50, index=1.33)) < 1e-5
    assert scattered_error(fresnel, propagate(contrast, 0.75, 50, index=1.33, fresnel=True)) < 1e-5
    assert scattered_error(fresnel, exact) > 0.1


def test_padding_stands_for_an_endless_empty_surround(reconstruct):
    image = hologram_of([(8, 50, 3, 250)], (96, 120), 1.0)
    endless = propagate(image / image.mean() - 1, 1.0, 250, (2048, 2048))
    padded = reconstruct(image, 1.0, "250um", "--kind", "complex")[0]
    periodic = reconstruct(image, 1.0, "250um", "--kind", "complex", "--pad", "none")[0]
    assert scattered_error(padded, endless) < 0.02
    assert scattered_error(periodic, endless) > 0.2


def test_amplitude_phase_and_minimum_follow_from_the_complex_planes(reconstruct):
    image = hologram_of([(30, 20, 3, 60)], (50, 70), 1.0)
    planes = {
        kind: reconstruct(image, 1.0, "0:100um:5um", "--kind", kind)
        for kind in ("complex", "amplitude", "phase", "minimum")
    }
    amplitude = np.abs(planes["complex"])
    np.testing.assert_allclose(planes["amplitude"], amplitude, atol=1e-5)
    np.testing.assert_allclose(
        amplitude * np.exp(1j * planes["phase"]), planes["complex"], atol=1e-5
    )
    np.testing.assert_allclose(planes["minimum"][0], amplitude.min(0), atol=1e-5)


def test_all_in_focus_shows_each_disc_dark_at_its_own_depth(reconstruct, tmp_path):
    discs = [(40, 50, 4, 200), (120, 70, 5, 420)]
    image = hologram_of(discs, (128, 160), 1.0)
    flags = ["--kind", "all-in-focus", "--depth", "depth.npy"]
    sharp = reconstruct(image, 1.0, "100um:500um:4um", *flags)[0]
    depth = np.load(tmp_path / "depth.npy")[0]
    for x, y, _, z in discs:
        assert abs(depth[y, x] - z) <= 12
        assert sharp[y - 1 : y + 2, x - 1 : x + 2].max() < 0.35
    assert abs(np.median(sharp) - 1) < 0.05


@pytest.mark.parametrize("kind", ["amplitude", "minimum", "all-in-focus"])
def test_results_do_not_depend_on_memory_or_threads(reconstruct, device, kind):
    image, _ = noise((64, 64))
    flags = ["--kind", kind, "--pad", "none", "--device", device]
    ample = reconstruct(image, 2.0, "0:300um:3um", *flags)
    tight = reconstruct(image, 2.0, "0:300um:3um", *flags, "--memory", "1500kB", "--threads", "1")
    assert ample.tobytes() == tight.tobytes()


@pytest.mark.parametrize("pad", ["auto", "none"])
def test_light_that_is_cut_or_wraps_gets_one_warning(reconstruct, device, pad):
    image = hologram_of([(30, 34, 2, 100)], (64, 64), 2.0)
    reconstruct(image, 2.0, "0:300um:100um", "--pad", pad, "--device", device)
    assert reconstruct.messages == ""
    reconstruct(np.array([image, image]), 2.0, "0:3mm:1mm", "--pad", pad, "--device", device)
    assert reconstruct.messages.count("the z range aliases") == 1


@pytest.mark.parametrize("pad", ["auto", "none"])
@pytest.mark.parametrize("discs", [[], [(60, 66, 14, 2000)]])
def test_the_same_range_gets_none_where_only_noise_is_lost(reconstruct, pad, discs):
    image = hologram_of(discs, (128, 128), 2.0) * noise((128, 128))[0]
    reconstruct(image, 2.0, "0:3mm:1mm", "--pad", pad)
    assert reconstruct.messages == ""


@pytest.mark.parametrize(
    ("pixel", "z", "cause"),
    [
        (10.0, "80um:180um", "looks the same"),
        (5.0, "20um", "looks the same"),
        (0.01, "80mm:81mm:1mm", "no whole fringe"),
    ],
)
def test_mixed_units_get_one_warning(reconstruct, pixel, z, cause):
    reconstruct(noise((64, 64))[0], pixel, z)
    assert cause in reconstruct.messages
    assert len(reconstruct.messages.splitlines()) == 1


def test_a_side_without_room_for_padding_is_refused(reconstruct):
    image, _ = noise((2, 16384))
    reconstruct(image, 2.0, "10um", status=1)
    assert "no room for padding" in reconstruct.messages
    reconstruct(image, 2.0, "10um", "--pad", "none")


@pytest.mark.parametrize(
    ("z", "flags", "status", "cause"),
    [
        ("0:100", [], 2, "lacks a unit"),
        ("1mm:0", [], 2, "reversed"),
        ("0:1m:1nm", [], 2, "planes"),
        ("1mm", ["--wavelength", "632.8um"], 2, "implausible"),
        ("1mm", ["--depth", "depth.npy"], 2, "all-in-focus"),
        ("10um", ["--memory", "20kB"], 1, "too little memory"),
        ("10um", ["--device", "cuda:99"], 1, "cuda:99"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(reconstruct, tmp_path, z, flags, status, cause):
    reconstruct(noise((64, 64))[0], 2.0, z, *flags, status=status)
    assert cause in reconstruct.messages
    assert len(reconstruct.messages.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]
