"""Simulates laser speckle over tissue with a vessel, and maps the flow.

For a recording of your own, put `cornu.open("cortex.tif")` in place of `frames`.
"""

import numpy as np

import cornu

# The vessel's speckle changes ten times as fast as the tissue's.
frames = cornu.speckle.simulate(
    tau="500us", vessel_tau="50us", exposure="5ms", count=10, size=(160, 120)
)
# Simulated speckle has a beta of 1. For a camera, give calibration="setup.json" in its place.
flow = cornu.speckle.flow(frames, average="all", beta=1, per_second=True, exposure="5ms")[0]

tissue, vessel = np.nanmedian(flow), np.nanpercentile(flow, 95)
print(f"Flow, as 1/tau: {tissue:.0f}/s in the tissue and {vessel:.0f}/s in the vessel")
print(f"The vessel's is {vessel / tissue:.1f} times as fast")
cornu.write("flow.tif", flow)
