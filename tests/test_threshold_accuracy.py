"""The threshold method on full-size holograms with known answers, from the outside test data."""

import json
import subprocess
import sys

import numpy as np
import pytest

from support import read_table

DETECT = ["holo", "detect", "--method=threshold", "--wavelength=632.8nm"]


@pytest.fixture
def score(cornu, shared, tmp_path):
    def run(name, z):
        stem = shared / "data/holo/synthetic" / name
        cornu(*DETECT, f"{stem}.png", "--pixel=0.75um", "--z", z, "-o", "found.csv")
        scorer = [sys.executable, shared / "tools/score_particles.py", tmp_path / "found.csv", stem]
        return json.loads(subprocess.run(scorer, capture_output=True, check=True).stdout)

    return run


def test_sparse_tracers(score):
    result = score("tracers-100", "0:1100um")
    assert (result["found"], result["false"]) == (100, 0)


def test_dense_tracers(score):
    result = score("tracers-2229", "0:1100um")
    assert result["found"] >= 2000
    assert result["false"] <= 60
    assert result["z_mean_um"] <= 2
    assert result["diameter_mean_relative"] <= 0.1


def near(a, b, across, along):
    """Which rows of table a have a row of table b that close."""
    dx, dy, dz = (a[key][:, None] - b[key] for key in ("x_um", "y_um", "z_um"))
    return ((np.hypot(dx, dy) <= across) & (np.abs(dz) <= along)).any(axis=1)


def test_recorded_droplets(cornu, shared):
    folder = shared / "data/holo/recorded/droplets"
    inputs = [folder / "frame001.png", "--background", folder / "background.png"]
    found = read_table(cornu(*DETECT, *inputs, "--pixel=10um", "--z=80mm:180mm").stdout)
    assert len(found["x_um"]) <= 55
    assert near(read_table(folder / "frame001.reference.csv"), found, 100, 3000).sum() >= 28


def test_back_ends_agree(cornu, shared, devices):
    """A thin slab of the crowded dot plate has many particles in few planes."""
    plate = [shared / "data/holo/recorded/dot-plate/plate.png", "--pixel=10um", "--z=128mm:131mm"]
    first, *others = (read_table(cornu(*DETECT, *plate, "--device", d).stdout) for d in devices)
    assert 1900 <= len(first["x_um"]) <= 2150
    assert np.median(first["z_um"]) == pytest.approx(129650, abs=300)
    for other in others:
        assert near(first, other, 1, 10).mean() >= 0.99
        assert near(other, first, 1, 10).mean() >= 0.99
