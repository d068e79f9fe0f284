"""What the client and each worker make their own jobs from. It pickles, with full paths."""

import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._catalog import Descriptor
from .._context import Context
from .._job import FLOW, Job
from .._recording import full_path, is_list
from .._runs import set_up_flow
from .._settings import Input, Settings
from .._source import Files, InMemory, Selection, Source, as_source
from .._table import is_table


def _full_path(path: str) -> str:
    if os.path.exists(path) or is_list(path) or not glob.has_magic(path):
        return full_path(path)
    return os.path.join(glob.escape(os.getcwd()), os.path.expanduser(path))


def _portable(given: Input) -> Input:
    if isinstance(given, Files):
        return Files(list(map(_full_path, given.inputs)))
    if isinstance(given, Source) and not isinstance(given, InMemory | Selection):
        return InMemory(np.concatenate([batch.pixels for batch in given.batches()]))
    return given


class Work(ABC):
    name: str

    @abstractmethod
    def job(self, context: Context) -> Job:
        """With its settings and inputs, but not yet checked."""


class OperationWork(Work):
    def __init__(self, descriptor: Descriptor, recording: Any, arguments: dict[str, Any]) -> None:
        self.name = descriptor.name
        self.settings = settings = Settings(descriptor, arguments)
        source = as_source(recording)
        if not isinstance(source, Files | Selection):
            raise TypeError("workers read their own frames, so give files or a cornu.Recording")
        self.source: Files | Selection = source
        if isinstance(source, Files):
            self.source = Files(list(map(_full_path, source.inputs)))
        self._as_given, self._folder = source, os.getcwd()
        for port, given in settings.inputs.items():
            if port != "background" or not settings.takes_median:
                settings.inputs[port] = _portable(given)
        for field in descriptor.parameters:
            if field.file and os.path.isfile(text := settings.parameters.get(field.name, "")):
                settings.parameters[field.name] = os.path.abspath(text)

    def job(self, context: Context, written_only: frozenset[str] = frozenset()) -> Job:
        job = Job(context, self.name)
        # The column `file` and the parameter file show the names that the job is given.
        self.settings.apply(job, self._as_given if os.getcwd() == self._folder else self.source)
        for port in self.settings.outputs:
            if port.name not in written_only:
                job.request(port.name)
        return job


class FlowWork(Work):
    name = FLOW

    def __init__(self, flow: Any, values: Mapping[str, Any]) -> None:
        self._flow = flow if isinstance(flow, Mapping) else os.path.abspath(flow)
        self._folder = os.getcwd()
        self._values = dict(values)
        for name, value in values.items():
            if "." not in name:
                self._values[name] = value if is_table(value) else _portable(as_source(value))
            elif isinstance(value, str | os.PathLike) and value != "-":
                is_path = name.endswith(".path") or os.path.isfile(value)
                self._values[name] = _full_path(os.fspath(value)) if is_path else value

    def job(self, context: Context) -> Job:
        job = Job(context, FLOW)
        if isinstance(self._flow, Mapping):
            job.set("folder", self._folder)
        set_up_flow(job, self._flow, self._values)
        return job
