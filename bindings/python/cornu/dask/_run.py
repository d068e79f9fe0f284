"""What runs on the client: dividing the frames, and keeping the parts for the join."""

import contextlib
import itertools
import math
import os
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Client, as_completed

from .._catalog import find_descriptor
from .._context import Context, DeviceOptions
from .._errors import UsageError, gathered_warnings, warn
from .._job import Job
from .._progress import Progress, reporting
from .._recording import Paths, Recording
from .._results import Results, outputs_by_name
from .._table import FilePath
from ._cluster import local_cluster
from ._migration import migrate_parts
from ._parts import SHARED, PartStore
from ._work import FlowWork, OperationWork, Work
from ._worker import Part, Plan, compute_part

# A part takes this share of what is left for each worker, so that all end together.
_SHARE_OF_REST = 1 / 4
# These bound a part's memory, and what a failure loses.
_MOST_FRAMES_OF_ROWS, _MOST_FRAMES_OF_IMAGES = 64, 4
# Enough to keep a worker busy while results travel, and no pile of them in memory.
_QUEUED_PER_WORKER = 2


def _count_workers(client: Client) -> int:
    """A batch system's workers may all be yet to come."""
    return max(int(sum(client.nthreads().values())), 1)


def _compute(
    client: Client, plan: Plan, spans: Iterator[range]
) -> Generator[tuple[range, Part], None, None]:
    """Yields the parts as they finish. Dask hands those of a lost worker to another."""
    name = f"cornu-{uuid.uuid4().hex}"
    register = getattr(client, "register_plugin", None) or client.register_worker_plugin
    register(plan, name=name)
    running: dict[Any, range] = {}
    finished = as_completed(loop=client.loop)
    try:
        while True:
            room = max(_QUEUED_PER_WORKER * _count_workers(client) - len(running), 0)
            for span in itertools.islice(spans, room):
                future = client.submit(compute_part, name, span, key=f"{name}-{span.start}")
                running[future] = span
                finished.add(future)
            if not running:
                return
            future = next(finished)
            yield running.pop(future), future.result()
    finally:
        if client.status == "running":
            client.cancel(list(running))
            client.unregister_worker_plugin(name)


@dataclass
class _Spread:
    work: Work
    client: Client | None
    options: DeviceOptions
    progress: Progress
    frames_per_part: int | None
    most_frames: int

    def __post_init__(self) -> None:
        if self.frames_per_part is not None and self.frames_per_part < 1:
            raise UsageError(
                f"frames_per_part: {self.frames_per_part} is out of range; it must be at least 1"
            )

    def _divide(self, gaps: list[range], job: Job, client: Client) -> Iterator[range]:
        period, overlap = job.count("period") or 1, job.count("overlap") or 0
        left = sum(map(len, gaps))
        for rest in gaps:
            while rest:
                share = math.ceil(left * _SHARE_OF_REST / _count_workers(client))
                # A part that is shorter than its overlap would mostly do the work of others.
                size = self.frames_per_part or max(min(share, self.most_frames), overlap)
                span = rest[: math.ceil(size / period) * period]
                rest, left = rest[len(span) :], left - len(span)
                yield span

    def _fill(self, store: PartStore, job: Job, warnings: list[str]) -> None:
        total = job.count("total") or 0
        if not (gaps := store.gaps(total)):
            return
        with contextlib.ExitStack() as resources:
            client = self.client
            if client is None:
                cluster = resources.enter_context(local_cluster(device=self.options.device))
                client = resources.enter_context(Client(cluster, set_as_default=False))
            report = resources.enter_context(reporting(self.progress, self.work.name))
            rounds = [iter([SHARED])] * (store.shared is None) + [self._divide(gaps, job, client)]
            for spans in rounds:
                parts = _compute(client, Plan(self.work, self.options, store.shared), spans)
                for span, part in resources.enter_context(contextlib.closing(parts)):
                    store.add(span, part.content)
                    warnings += part.warnings
                    if span:
                        report(store.frames_done, total)

    @contextlib.contextmanager
    def parts_for(self, job: Job, keep: FilePath | None, output: FilePath | None) -> Iterator[None]:
        """Gives the job all of its parts. They stay until what is inside has joined them."""
        job.check()
        if job.count("period") is None:
            raise UsageError(
                f"{self.work.name}: a result depends on the whole recording, so the work cannot "
                "be divided"
            )
        with contextlib.ExitStack() as resources:
            name = keep or (output and f"{os.fspath(output)}.parts")
            folder = Path(name or resources.enter_context(tempfile.TemporaryDirectory("-cornu")))
            folder.mkdir(parents=True, exist_ok=True)
            warnings: list[str] = []
            previous = gathered_warnings.set(warnings)
            try:
                if isinstance(self.work, OperationWork):
                    migrate_parts(folder, self.work, job)
                store = PartStore(folder, job)
                self._fill(store, job, warnings)
                yield
            finally:
                gathered_warnings.reset(previous)
            if not keep:
                store.remove()
        for message in dict.fromkeys(warnings):
            warn(message)


def run(
    operation: str | Callable[..., object],
    recording: Paths | Recording,
    *,
    client: Client | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    keep: FilePath | None = None,
    frames_per_part: int | None = None,
    progress: Progress = None,
    device: str | None = None,
    threads: int | None = None,
    memory: str | None = None,
    **arguments: Any,
) -> Any:
    """Runs an operation over a recording, and gives what its function would.

    operation: its name or function. The other keyword arguments are the operation's.
    recording: files, a folder, a pattern or a `Recording`, which every worker must be able to read.
    client: the cluster's. Default: that of a `local_cluster`, for the length of the run.
    output: a file for the result. Images that go to a file are not returned.
    report: an HTML file, for an operation whose command has that flag.
    keep: a folder for finished parts, from which a rerun goes on. Default: OUTPUT.parts, which is
        removed at the end.
    progress: True shows a bar. A function is called with the frames done, and their total.
    device: cpu, cuda, opencl, or a list such as "cuda:0,cuda:2", shared out among the workers.
    threads: CPU threads for each of Dask's. Default: 1, or all beside a GPU.
    """
    descriptor = find_descriptor(operation)
    # An optional output that is given a file's name, in place of True, goes there.
    further = {port: arguments.get(port.argument) for port in descriptor.optional_outputs}
    files = {
        port: os.fspath(path)
        for port, path in {descriptor.outputs[0]: output, **further}.items()
        if isinstance(path, str | os.PathLike)
    }
    flags = {port.argument: bool(value) for port, value in further.items()}
    work = OperationWork(descriptor, recording, arguments | flags)
    gives_images = any(port.type == "image" for port in work.settings.outputs)
    most = _MOST_FRAMES_OF_IMAGES if gives_images else _MOST_FRAMES_OF_ROWS
    spread = _Spread(
        work, client, DeviceOptions(device, threads, memory), progress, frames_per_part, most
    )
    written_only = frozenset(port.name for port in files if port.type == "image")
    with work.job(Context(DeviceOptions("cpu", threads, memory)), written_only) as job:
        for port, path in files.items():
            job.set("output" if port is descriptor.outputs[0] else port.name, path)
        if report:
            job.set("report", os.fspath(report))
        results = Results(work.settings.outputs)
        with spread.parts_for(job, keep, output):
            results.expected_frames = job.count("total") or 0
            results.add_all(job.results())
        return results.value(work.source.is_alone(job.count("total")))


def run_flow(
    flow: FilePath | Mapping[str, Any],
    values: Mapping[str, Any] | None = None,
    *,
    client: Client | None = None,
    keep: FilePath | None = None,
    frames_per_part: int | None = None,
    progress: Progress = None,
    device: str | None = None,
    threads: int | None = None,
    memory: str | None = None,
) -> dict[str, Any]:
    """Gives what `cornu.run_flow` would. Every worker must be able to read the flow's inputs.

    The keyword arguments are those of `run`.
    """
    work, options = FlowWork(flow, values or {}), DeviceOptions(device, threads, memory)
    spread = _Spread(work, client, options, progress, frames_per_part, _MOST_FRAMES_OF_IMAGES)
    with (
        work.job(Context(options._replace(device="cpu"))) as job,
        spread.parts_for(job, keep, None),
    ):
        return outputs_by_name(job.results())
