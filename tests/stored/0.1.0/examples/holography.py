"""Simulates a short recording of drifting particles, finds them, and links them into tracks.

For a recording of your own, put `cornu.open("run.cine")` in place of `frames`.
"""

import numpy as np

import cornu

WAVELENGTH, PIXEL, FPS = "632.8nm", "2um", 1000
COUNT, FRAMES, DRIFT_UM = 6, 5, 4.0

random = np.random.default_rng(1)
x_um, y_um = np.linspace(80, 400, COUNT), random.uniform(80, 430, COUNT)
z_um = random.uniform(600, 1400, COUNT)

frames = []
for number in range(FRAMES):
    scene = {"x_um": x_um + DRIFT_UM * number, "y_um": y_um, "z_um": z_um}
    hologram, _ = cornu.holo.simulate(
        particles=scene | {"diameter_um": np.full(COUNT, 12.0)},
        wavelength=WAVELENGTH,
        pixel=PIXEL,
        size=(256, 256),
        noise=0.01,
        seed=number,
    )
    frames.append(hologram)

particles = cornu.holo.detect(frames, wavelength=WAVELENGTH, pixel=PIXEL, z=("500um", "1500um"))
first = particles[particles["frame"] == 0]
print(f"Found {len(particles)} of {COUNT * FRAMES} particles")
print(f"Depths in the first frame: {np.sort(first['z_um']).round(1)} um")
print(f"They were simulated at:    {np.sort(z_um).round(1)} um")

tracks = cornu.track(particles, fps=FPS)
print(f"{len(set(tracks['particle']))} tracks, written to tracks.csv")
cornu.write("tracks.csv", tracks)
cornu.write("marked.png", cornu.mark(frames[0], particles=first, pixel=PIXEL))
