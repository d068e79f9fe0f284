"""Whole commands on Rusticl. scripts/rusticl.sh runs these, in its environment."""

import pytest

from support import read_table

OPTICS = ["--wavelength", "632.8nm", "--pixel", "5um", "--z", "2mm:4mm"]
TOLERANCES = {"x_um": 0.05, "y_um": 0.05, "z_um": 1, "diameter_um": 0.05}


@pytest.mark.parametrize("method", ["fit", "quick", "threshold"])
def test_it_finds_the_same_particles_as_the_cpu(cornu, method):
    scene = ["--size", "100x100", "--count", 3, "--diameter", "30um", "--noise", 0.005]
    cornu("holo", "simulate", *OPTICS, *scene, "--device", "cpu", "-o", "h.png")
    detect = ["holo", "detect", "h.png", *OPTICS, "--method", method, "--device"]
    # Rusticl takes over a minute of a core to compile the fit, and may share that core.
    runs = (cornu(*detect, device, timeout=1800) for device in ("opencl", "cpu"))
    got, wanted = (read_table(run.stdout) for run in runs)
    assert len(wanted["z_um"]) == 3
    for column, tolerance in TOLERANCES.items():
        assert got[column] == pytest.approx(wanted[column], abs=tolerance)
