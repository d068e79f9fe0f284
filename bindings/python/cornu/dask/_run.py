"""What runs on the client: dividing the frames, keeping the parts and joining them."""

import contextlib
import itertools
import math
import os
import tempfile
import uuid
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

from distributed import Client, as_completed

from .._catalog import Descriptor, find_descriptor
from .._context import Context, DeviceOptions
from .._errors import DataError, UsageError, warn
from .._job import Paths
from .._operation import Runner
from .._recording import Recording
from .._results import Results, one_or_tuple
from .._settings import Settings
from .._source import FileSource
from .._table import FilePath
from .._writer import Writer
from ._cluster import local_cluster
from ._identity import identity_of
from ._parts import Part, PartStore
from ._worker import Plan, compute_part

# A part takes this share of what is left for each worker, so that all end together.
_SHARE_OF_REST = 1 / 4
# These bound a part's memory, and what a failure loses.
_MOST_FRAMES_OF_ROWS, _MOST_FRAMES_OF_IMAGES = 64, 4
# Enough to keep a worker busy while results travel, and no pile of them in memory.
_QUEUED_PER_WORKER = 2


def _count_workers(client: Client) -> int:
    """A batch system's workers may all be yet to come."""
    return max(int(sum(client.nthreads().values())), 1)


def _divide(
    gaps: list[range], settings: Settings, client: Client, size: int | None
) -> Iterator[range]:
    gives_images = any(port.type == "image" for port in settings.outputs)
    most = _MOST_FRAMES_OF_IMAGES if gives_images else _MOST_FRAMES_OF_ROWS
    left = sum(map(len, gaps))
    for rest in gaps:
        while rest:
            share = math.ceil(left * _SHARE_OF_REST / _count_workers(client))
            span = rest[: size or min(share, most)]
            rest, left = rest[len(span) :], left - len(span)
            yield span


def _compute(
    client: Client, plan: Plan, numbers: range, spans: Iterator[range]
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
                selected, key = numbers[span.start : span.stop], f"{name}-{span.start}"
                future = client.submit(compute_part, name, selected, key=key)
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


def _open_writers(
    descriptor: Descriptor, output: FilePath | None, arguments: dict[str, Any], inputs: list[str]
) -> dict[str, Writer]:
    """An optional output that is given a file's name, in place of True, goes there."""
    paths = {port: arguments.get(port.argument) for port in descriptor.optional_outputs}
    paths[descriptor.outputs[0]] = output
    taken = set(map(os.path.realpath, inputs))
    writers = {}
    for port, path in paths.items():
        if isinstance(path, str | os.PathLike):
            if os.path.realpath(path) in taken:
                raise UsageError(f"the output {path} would replace an input or another output")
            taken.add(os.path.realpath(path))
            writers[port.name] = Writer(path)
            writers[port.name].require(port.type)
    return writers


def _join(
    store: PartStore, settings: Settings, writers: dict[str, Writer], source: FileSource
) -> Any:
    only_written = {p.name for p in settings.outputs if p.type == "image" and p.name in writers}
    results = Results(settings.outputs, len(source.numbers))
    warnings: dict[str, None] = {}
    is_empty = True
    for part in store.parts():
        warnings |= dict.fromkeys(part.warnings)
        for port, data in part.pieces():
            is_empty = False
            if port in writers:
                writers[port].add(data)
            if port not in only_written:
                results.add(port, data)
    for message in warnings:
        warn(message)
    if is_empty:
        raise DataError("every frame is damaged")
    for writer in writers.values():
        writer.commit()
    return one_or_tuple(results.values(source.is_alone))


def run(
    operation: str | Callable[..., object],
    recording: Paths | Recording,
    *,
    client: Client | None = None,
    output: FilePath | None = None,
    keep: FilePath | None = None,
    frames_per_part: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    device: str | None = None,
    threads: int | None = None,
    memory: str | None = None,
    **arguments: Any,
) -> Any:
    """Runs a per-frame operation over a recording, and gives what its function would.

    operation: its name or function. The other keyword arguments are the operation's.
    recording: files, a folder, a pattern or a `Recording`, which every worker must be able to read.
    client: the cluster's. Default: that of a `local_cluster`, for the length of the run.
    output: a file for the result. Images that go to a file are not returned.
    keep: a folder for finished parts, from which a rerun goes on. Default: OUTPUT.parts, which is
        removed at the end.
    progress: called with the number of frames that are done, and their total.
    device: cpu, cuda, opencl, or a list such as "cuda:0,cuda:2", shared out among the workers.
    threads: CPU threads for each of Dask's. Default: 1, or all beside a GPU.
    """
    descriptor = find_descriptor(operation)
    if descriptor.reach != "frame":
        raise UsageError(f"{descriptor.name} looks at several frames at once and cannot be divided")
    if frames_per_part is not None and frames_per_part < 1:
        raise UsageError(
            f"frames_per_part: {frames_per_part} is out of range; it must be at least 1"
        )
    further = [port.argument for port in descriptor.optional_outputs]
    flags = {name: bool(arguments.get(name)) for name in further}
    settings = Settings(descriptor, arguments | flags, None)
    # Finds wrong values before any worker starts.
    Runner(settings, Context(DeviceOptions("cpu", threads, memory)))
    source = settings.source_of(recording, None)
    if not isinstance(source, FileSource):
        raise TypeError("workers read their own frames, so give files or a cornu.Recording")
    total = len(source.numbers)
    if total == 0:
        raise UsageError("the selection holds no frame")
    inputs = [*source.paths, *settings.constant_files]
    writers = _open_writers(descriptor, output, arguments, inputs)

    with contextlib.ExitStack() as resources:
        folder = keep or (output and f"{os.fspath(output)}.parts")
        folder = folder or resources.enter_context(tempfile.TemporaryDirectory(prefix="cornu-"))
        store = PartStore(Path(folder), identity_of(settings, source))
        if gaps := store.gaps(total):
            settings.fix_background(source, None)
            if client is None:
                cluster = resources.enter_context(local_cluster(device=device))
                client = resources.enter_context(Client(cluster, set_as_default=False))
            plan = Plan(settings, source.sequence, DeviceOptions(device, threads, memory))
            spans = _divide(gaps, settings, client, frames_per_part)
            parts = _compute(client, plan, source.numbers, spans)
            for span, part in resources.enter_context(contextlib.closing(parts)):
                store.add(span, part)
                if progress:
                    progress(store.frames_done, total)
        result = _join(store, settings, writers, source)
        if not keep:
            store.remove()
    return result
