"""What runs on the workers."""

import threading
from typing import Any

from distributed import WorkerPlugin, get_worker

from .._context import Context, DeviceOptions
from .._errors import gathered_warnings
from .._operation import Runner
from .._sequence import FileSequence
from .._settings import Settings
from .._source import FileSource
from ._cluster import device_of_worker
from ._parts import Part


class Plan(WorkerPlugin):  # type: ignore[misc]
    """A run's settings, background and list of files. As a plugin, it reaches each worker once,
    also those that join or restart later, and is not lost with any of them."""

    def __init__(self, settings: Settings, sequence: FileSequence, options: DeviceOptions) -> None:
        self._settings = settings
        self._sequence = sequence
        self._options = options
        self._runners: dict[int, Runner] = {}  # one for each of the worker's threads

    def teardown(self, worker: Any) -> None:
        self._runners.clear()

    def _runner(self, worker_name: object) -> Runner:
        thread = threading.get_ident()
        if thread not in self._runners:
            device = device_of_worker(worker_name, self._options.device)
            threads = self._options.threads or (1 if device == "cpu" else None)
            context = Context(DeviceOptions(device, threads, self._options.memory))
            self._runners[thread] = Runner(self._settings, context)
        return self._runners[thread]

    def compute(self, worker_name: object, numbers: range) -> Part:
        part = Part()
        previous = gathered_warnings.set(part.warnings)
        try:
            runner = self._runner(worker_name)
            source = FileSource(self._sequence, numbers, runner.engine.context.options.threads)
            for pieces in runner.run(source):
                for port, data in pieces:
                    part.add(port, data)
        finally:
            gathered_warnings.reset(previous)
        return part


def compute_part(plan_name: str, numbers: range) -> Part:
    worker = get_worker()
    plan: Plan = worker.plugins[plan_name]
    return plan.compute(worker.name, numbers)
