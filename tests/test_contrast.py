"""From frame to contrast. Reconstructed at z = 0, the amplitude is 1 + the contrast."""

import numpy as np
import pytest

SHAPE = (45, 67)
AT_ZERO = ["holo", "reconstruct", "--wavelength=500nm", "--pixel=5um", "--z=0", "--pad=none"]


@pytest.fixture
def contrast(cornu, tmp_path):
    def run(frame, *options, device="cpu", status=0, **constants):
        np.save(tmp_path / "frame.npy", frame)
        for name, image in constants.items():
            np.save(tmp_path / f"{name}.npy", image)
            options += (f"--{name}={name}.npy",)
        done = cornu(
            *AT_ZERO, "frame.npy", *options, "--device", device, "-o", "a.npy", status=status
        )
        return done.stderr if status else np.load(tmp_path / "a.npy")[0] - 1

    return run


def fringes():
    return 0.2 * np.cos(np.arange(SHAPE[1]) * 2.0) * np.cos(np.arange(SHAPE[0]) * 1.7)[:, None]


def test_without_flattening_the_mean_divides(contrast, device):
    frame = np.random.default_rng(1).integers(500, 900, SHAPE).astype(np.uint16)
    got = contrast(frame, "--flatten=none", device=device)
    np.testing.assert_allclose(got, frame / frame.mean() - 1, atol=1e-5)


def test_a_sloping_beam_is_flattened(contrast, device):
    rows, columns = np.indices(SHAPE)
    got = contrast((300 + 6 * columns - 2 * rows) * (1 + fringes()), device=device)
    # In a corner, few fringes average out.
    np.testing.assert_allclose(got, fringes(), atol=0.03)
    assert np.std(got - fringes()) < 0.003


def test_a_gaussian_beam_is_followed_across_few_fringes(contrast, device):
    rows, columns = np.indices((96, 96)) / 96
    beam = 900 * np.exp(-2 * (columns - 0.4) ** 2 - 2 * (rows - 0.55) ** 2)
    assert np.std(contrast(beam, "--z=0:20mm:20mm", device=device)) < 0.01


def test_a_large_shadow_is_no_dip_in_the_beam(contrast, device):
    rows, columns = np.indices((160, 200))
    passed = np.where(np.hypot(columns - 90, 1.3 * (rows - 75)) < 50, 0.3, 1)
    got = contrast((700 + 2 * columns - rows) * passed, device=device)
    np.testing.assert_allclose(got, passed - 1, atol=0.02)


def test_background_dark_and_laser_level(contrast, device):
    random = np.random.default_rng(2)
    light, dark = random.uniform(500, 900, SHAPE), random.uniform(80, 120, SHAPE)
    frame = 1.3 * light * (1 + fringes()) + dark
    got = contrast(frame, background=light + dark, dark=dark, device=device)
    np.testing.assert_allclose(got, fringes(), atol=2e-3)


def test_dead_pixels_and_gaps_say_nothing(contrast, device):
    background = np.full(SHAPE, 100.0)
    background[5:8, 5:8] = 0
    frame = background * (1 + fringes())
    frame[20, 30], frame[21, 40] = np.nan, np.inf
    wanted = np.where(np.isfinite(frame) & (background > 0), fringes(), 0)
    got = contrast(frame, background=background, device=device)
    np.testing.assert_allclose(got, wanted, atol=2e-3)


def test_unfit_backgrounds_are_refused(contrast):
    frame = np.full(SHAPE, 100.0)
    assert "44x30" in contrast(frame, background=np.ones((30, 44)), status=1)
    assert "no light" in contrast(frame, background=0 * frame, status=1)
    assert "dark frame" in contrast(frame, background=frame, dark=frame, status=1)


@pytest.mark.parametrize(("level", "warns"), [(0, True), (-1, True), (1, False)])
def test_a_frame_without_a_level_gets_a_warning(cornu, tmp_path, level, warns):
    frame = np.random.default_rng(3).normal(0, 1, SHAPE)
    np.save(tmp_path / "frame.npy", frame - frame.mean() + level)
    assert ("no light" in cornu(*AT_ZERO, "frame.npy", "-o", "a.npy").stderr) == warns
