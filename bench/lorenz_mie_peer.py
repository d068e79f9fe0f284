"""Prints the ms that pylorenzmie takes, on one thread, to fit all pixels of the recorded sphere
from a good guess. It fails unless that fit is near the published one."""

import os
import statistics
import sys
import time

os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np
from PIL import Image
from pylorenzmie.analysis import Hologram, Optimizer
from pylorenzmie.theory import LorenzMie, Sphere

PIXEL = 0.048


def fit_ms(frame: Hologram) -> float:
    model = LorenzMie()
    model.instrument.wavelength, model.instrument.magnification = 0.447, PIXEL
    model.instrument.n_m = 1.34
    sphere = model.single(Sphere)
    sphere.r_p = [7.3 / PIXEL, 7.3 / PIXEL, 7.5 / PIXEL]
    sphere.a_p, sphere.n_p = 1.05, 1.53
    optimizer = Optimizer(model=model)
    began = time.perf_counter()
    optimizer.optimize(frame)
    seconds = time.perf_counter() - began
    if abs(sphere.z_p * PIXEL / 7.65 - 1) > 0.1:
        sys.exit(f"pylorenzmie did not find the sphere:\n{optimizer.report()}")
    return 1e3 * seconds


if __name__ == "__main__":
    pixels = np.asarray(Image.open(sys.argv[1]), float)
    print(statistics.median(fit_ms(Hologram(pixels / np.median(pixels))) for _ in range(5)))
