"""Which workers there are, and the device of each."""

import os
import re

import dask
from dask.system import CPU_COUNT
from distributed import LocalCluster

from .._context import Context, DeviceOptions
from .._table import devices

# Dask's watch over itself takes several per cent of each core, for a dashboard that is not there.
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.worker.memory.monitor-interval": "10s",
    "distributed.scheduler.work-stealing-interval": "500ms",
}


def usable_gpus(device: str | None) -> list[str]:
    """The devices of this machine among which workers are shared out; none means the CPU."""
    chosen = device or os.environ.get("CORNU_DEVICE") or "auto"
    if chosen == "cpu":
        return []
    if ":" in chosen:
        return chosen.split(",")
    found = devices()
    found = found[found["available"] != 0]
    if chosen == "auto" and "cuda:0" in found["device"]:
        chosen = "cuda"  # known without taking memory on the card
    elif chosen != "cuda" or "cuda:0" not in found["device"]:
        chosen = Context(DeviceOptions(chosen)).device().split(":")[0]
    rows = [row for row, name in enumerate(found["device"]) if name.startswith(f"{chosen}:")]
    # OpenCL also lists processors, after the GPUs.
    alike = [
        row for row in rows if chosen == "cuda" or found["name"][row] == found["name"][rows[0]]
    ]
    return [str(found["device"][row]) for row in alike]


def device_of_worker(name: object, device: str | None) -> str:
    """Dask numbers the workers of a machine or batch job at the end of their names."""
    gpus = usable_gpus(device)
    number = re.search(r"\d*$", str(name))
    return gpus[int(number and number[0] or 0) % len(gpus)] if gpus else "cpu"


def local_cluster(workers: int | None = None, *, device: str | None = None) -> LocalCluster:
    """The cluster that `run` starts for itself: a process for each GPU, or else for each core.

    It listens on this machine only. Keep one open to save its start over several runs.
    """
    with dask.config.set(_QUIET):
        return LocalCluster(
            n_workers=workers or len(usable_gpus(device)) or CPU_COUNT,
            threads_per_worker=1,
            processes=True,
            memory_limit=0,  # Cornu keeps a budget of its own
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        )
