"""Jobs: an operation from files to files, exactly as the command runs it."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from ._catalog import find_descriptor
from ._context import Context
from ._library import Handle, c, encode
from ._table import FilePath, Table, unwrap_table
from ._values import as_text, field_text

Paths: TypeAlias = FilePath | Iterable[FilePath]

_ProgressHandler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


class JobSummary(NamedTuple):
    frames: int
    skipped: int  # damaged, and named in warnings


def path_list(paths: Paths) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


class _Job:
    def __init__(self, operation: str | None, inputs: list[str], settings: dict[str, str]) -> None:
        self.context = context = Context()
        self.stop = stop = threading.Event()
        handler = _ProgressHandler(lambda *_: stop.is_set())
        self.handle = Handle(c.job_release, (context, handler))
        context.check(c.job_create(context, operation and encode(operation), self.handle.place))
        c.job_on_progress(self.handle, handler, None)
        for name, value in settings.items():
            context.check(c.job_set(self.handle, encode(name), encode(value)))
        for path in inputs:
            context.check(c.job_add_input(self.handle, encode(path)))

    def run(self, call: Callable[[], int]) -> None:
        try:
            self.context.run(call)
        finally:
            if self.context.was_interrupted:
                self.stop.set()
                self.context.settle()
                # Releasing waits for the frames that are under way.
                threading.Thread(target=self.handle.release, daemon=True).start()


def inspect_files(inputs: list[str], options: dict[str, str]) -> Table:
    """See cornu_job_inspect."""
    job, files = _Job(None, inputs, options), Handle(c.table_release)
    job.run(lambda: c.job_inspect(job.handle, files.place))
    return unwrap_table(files)


def run_job(
    operation: str | Callable[..., object], inputs: Paths = (), *, output: FilePath, **flags: object
) -> JobSummary:
    """Runs an operation from files to files as the command does, with any of the command's flags.

    That brings reports, resuming, several devices and the parameter file:

        cornu.run_job("holo.detect", "run2.cine", config="run1.csv.json", output="run2.csv")
    """
    descriptor = find_descriptor(operation)
    settings = {"output": os.fspath(output)}
    fields = {field.argument: field for field in descriptor.parameters}
    for name, value in flags.items():
        if value is not None and name in fields:
            settings[fields[name].name] = field_text(fields[name], value)
        elif value is not None:
            settings[name] = as_text(value)
    job = _Job(descriptor.name, path_list(inputs), settings)
    job.run(lambda: c.job_run(job.handle))
    return JobSummary(*(int(c.job_get(job.handle, name)) for name in (b"done", b"skipped")))
