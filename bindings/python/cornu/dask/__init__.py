"""An operation over a recording, or a flow, on a dask.distributed cluster.

particles = cornu.dask.run("holo.detect", "flight/", output="particles.csv", **optics)
"""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("cornu.dask needs Dask: install Cornu with its extra, cornu[dask]") from error

from ._cluster import local_cluster
from ._run import run, run_flow

__all__ = ["local_cluster", "run", "run_flow"]
