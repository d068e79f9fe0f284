"""What runs on the workers."""

import tempfile
import threading
from pathlib import Path
from typing import Any, NamedTuple

from distributed import WorkerPlugin, get_worker

from .._context import Context, DeviceOptions
from .._errors import gathered_warnings
from .._job import Job
from ._cluster import device_of_worker
from ._work import Work


class Part(NamedTuple):
    content: bytes
    warnings: list[str]


class Plan(WorkerPlugin):  # type: ignore[misc]
    """As a plugin, it reaches each worker once, also those that join or restart later, and is not
    lost with any of them. `shared` is the part 0 to 0, once that is known."""

    def __init__(self, work: Work, options: DeviceOptions, shared: bytes | None) -> None:
        self._work, self._options, self._shared = work, options, shared
        self._jobs: dict[int, Job] = {}  # one for each of the worker's threads
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def setup(self, worker: Any) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cornu-", dir=worker.local_directory)
        if self._shared:
            self._path("shared").write_bytes(self._shared)

    def teardown(self, worker: Any) -> None:
        self._jobs.clear()  # one that is at work lives until its part is done

    def _path(self, name: object) -> Path:
        assert self._folder
        return Path(self._folder.name, str(name))

    def _start_job(self, worker_name: object) -> Job:
        device = device_of_worker(worker_name, self._options.device)
        threads = self._options.threads or (1 if device == "cpu" else None)
        job = self._work.job(Context(DeviceOptions(device, threads, self._options.memory)))
        job.check()
        if self._shared:
            job.add_part(self._path("shared"))
        return job

    def compute(self, worker_name: object, span: range) -> Part:
        thread, warnings = threading.get_ident(), list[str]()
        previous = gathered_warnings.set(warnings)
        try:
            # Taken out meanwhile, so that a job that has failed is not used again.
            job = self._jobs.pop(thread, None) or self._start_job(worker_name)
            job.run_part(span, self._path(thread))
            self._jobs[thread] = job
        finally:
            gathered_warnings.reset(previous)
        return Part(self._path(thread).read_bytes(), warnings)


def compute_part(plan_name: str, span: range) -> Part:
    worker = get_worker()
    plan: Plan = worker.plugins[plan_name]
    return plan.compute(worker.name, span)
