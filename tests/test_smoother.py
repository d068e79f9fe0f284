"""Smoothed positions, velocities and accelerations, on paths whose truth is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

import tracer_flows
from support import read_table

FPS = 50
TIMES = np.arange(60) / FPS


def helices(random, count):
    turning = random.uniform(6, 10, (count, 1, 1))
    phase = turning * TIMES[:, None] + random.uniform(0, 7, (count, 1, 3))
    return 20 * np.sin(phase), 20 * turning * np.cos(phase), -20 * turning**2 * np.sin(phase)


def straight_lines(random, count):
    velocity = random.normal(0, 50, (count, 1, 3)) + 0 * TIMES[:, None]
    return velocity * TIMES[:, None], velocity, 0 * velocity


def turbulence(random, count):
    """Sawford's model: the acceleration forgets itself in 3 frames, and the velocity in 30."""
    velocity = random.normal(size=(count, 4200, 3))
    for memory_ms in 60, 600:
        velocity = lfilter([1], [1, -np.exp(-1 / memory_ms)], velocity, axis=1)
    velocity = velocity[:, 3000:] * 100 / velocity[:, 3000:].std()
    places = (np.cumsum(velocity, axis=1) - velocity / 2) / 1000
    return places[:, ::20], velocity[:, ::20], 1000 * np.gradient(velocity, axis=1)[:, ::20]


@pytest.fixture
def smooth(cornu, tmp_path):
    """Gives a function from a column's pattern to its values by particle, frame and axis."""

    def run(places, *options, **more):
        count, frames, _ = places.shape
        table = {"frame": np.tile(np.arange(frames), count)}
        table |= {f"{axis}_um": places[..., i].ravel() for i, axis in enumerate("xyz")}
        tracer_flows.save(table | more, tmp_path / "in.csv")
        flags = ("--device=cpu", f"--fps={FPS}", "--gate=100um", "--gate-z=200um", "--kinematics")
        found = read_table(cornu("track", "in.csv", *flags, *options).stdout)
        assert found["particle"].max() == count - 1
        return lambda name: np.stack(
            [found[name.format(axis)].reshape(frames, count).T for axis in "xyz"], axis=-1
        )

    return run


def apart(places):
    return places + np.arange(len(places))[:, None, None] * [1000, 0, 0]


@pytest.mark.parametrize("motion", [helices, straight_lines, turbulence])
@pytest.mark.parametrize("noise", [0.05, 0.4])
def test_errors_cover_the_truth_and_no_window_does_better(smooth, motion, noise):
    random = np.random.default_rng(1)
    places, velocity, acceleration = motion(random, 500 if motion is straight_lines else 150)
    measured = random.normal(apart(places), [noise, noise, 6 * noise])
    found = smooth(measured)
    for name, error, truth, least, most in [
        ("v{}_um_per_s", "v{}_error_um_per_s", velocity, 0.6, 0.76),
        ("{}_smooth_um", "{}_smooth_error_um", apart(places), 0.6, 0.76),
        ("a{}_um_per_s2", "a{}_error_um_per_s2", acceleration, 0.55, 1),
    ]:
        covered = abs(found(name) - truth) < found(error)
        assert least < covered[..., :2].mean() <= most
        assert least < covered[..., 2].mean() <= most
    misses = [
        np.std(each("v{}_um_per_s") - velocity)
        for each in [found, *(smooth(measured, f"--smooth={window}") for window in (5, 11, 21))]
    ]
    assert misses[0] == min(misses)


def test_stated_errors_weigh_the_positions(smooth):
    random = np.random.default_rng(2)
    places, velocity, _ = helices(random, 40)
    errors = random.choice([0.1, 2], places.shape[:2])
    measured = random.normal(apart(places), errors[..., None])
    stated = {f"{axis}_error_um": errors.ravel() for axis in "xyz"}
    plain, weighed = (smooth(measured, **more)("v{}_um_per_s") - velocity for more in ({}, stated))
    assert weighed.std() < plain.std() / 2


def test_drift_leaves_the_velocities_but_not_the_measured_positions(smooth):
    random = np.random.default_rng(3)
    places, velocity, _ = straight_lines(random, 30)
    drift = np.cumsum(random.normal(1, 2, (len(TIMES), 3)), axis=0)
    found = smooth(apart(places) + drift, "--remove-drift")
    np.testing.assert_allclose(found("v{}_um_per_s"), velocity - velocity.mean(axis=0), atol=0.1)
    np.testing.assert_allclose(found("{}_um"), apart(places) + drift, atol=0.01)
    shared = places.mean(axis=0) + drift - drift[0]
    np.testing.assert_allclose(found("drift_{}_um")[0], shared, atol=0.01)


def test_only_the_columns_of_an_earlier_run_are_dropped(cornu, tmp_path):
    (tmp_path / "in.csv").write_text("frame,x_um,y_um,drift_x_um\n0,1,1,7\n1,2,1,7\n")
    cornu("track", "in.csv", "--kinematics", "--fps=3", "-o", "first.csv")
    assert list(read_table(tmp_path / "first.csv")["drift_x_um"]) == [7, 7]
    again = read_table(cornu("track", "first.csv").stdout)
    assert not {"x_smooth_um", "vx_um_per_s", "track_time_s"} & set(again)


@pytest.mark.parametrize("gap", [100, 1000, 900000])
def test_a_long_gap_spoils_no_velocity(cornu, tmp_path, gap):
    frames = np.r_[np.arange(40), gap + np.arange(40, 80), 2 * gap + 80]
    x = np.random.default_rng(4).normal(20 * np.sin(0.15 * frames), 0.02)
    tracer_flows.save({"frame": frames, "x_um": x, "y_um": 0 * x}, tmp_path / "in.csv")
    found = read_table(cornu("track", "in.csv", "--gap=1000000", "--gate=50um").stdout)
    wanted = np.r_[3 * np.cos(0.15 * frames[:-1]), (x[-1] - x[-2]) / (gap + 1)]
    np.testing.assert_allclose(found["vx_um_per_frame"], wanted, atol=0.1)
