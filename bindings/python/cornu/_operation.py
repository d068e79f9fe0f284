"""Calls of an operation, once or on input after input."""

import contextlib
import functools
import itertools
import json
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from ._callbacks import interruptible
from ._catalog import find_descriptor
from ._context import Context, DeviceOptions
from ._errors import DataError, UsageError
from ._job import Job, Piece
from ._library import Handle, c
from ._peers import is_tensor
from ._prepared import Prepared
from ._progress import Progress, Report, reporting
from ._results import Results
from ._settings import Input, Settings
from ._source import Source
from ._table import Table, unwrap_table

# The pieces of each step, which must be taken before the next step's.
_Steps = Generator[Iterable[Piece], None, None]


class Caller:
    """Frames that are at hand go straight to a prepared operation, without a copy. Whatever must be
    read, numbered, timed, joined in a median or learnt from goes through a job."""

    def __init__(self, settings: Settings, context: Context, progress: Progress) -> None:
        self.settings, self.context, self._progress = settings, context, progress
        self._parameters_of_job: dict[str, str | None] | None = None
        self._frames_of_job: int | None = None

    @functools.cached_property
    def prepared(self) -> Prepared:
        return Prepared(self.context, self.settings)

    def parameter(self, name: str) -> str | None:
        if self._parameters_of_job is None:
            return self.prepared.value_of(name)
        return self._parameters_of_job.get(name)

    def _profits_by_job(self, source: Source) -> bool:
        """An operation that learns from a recording is heavy enough to repay several workers on a
        stack, even where it has nothing to learn."""
        return source.count != 1 and any(
            field.learnt_by
            and (source.count or field.name not in self.settings.parameters)
            and self.prepared.applies(field.name)
            for field in self.settings.descriptor.parameters
        )

    def _needs_job(self, main: Input | None) -> bool:
        if self.settings.takes_median or self.context.has_several_devices:
            return True
        if self.settings.descriptor.origin:
            return True
        if isinstance(main, Source):
            return not main.is_at_hand or self._profits_by_job(main)
        # Only a job knows how far a simulation or a replay has come.
        return main is None and bool(self._progress)

    def _steps_of_job(self, main: Input | None, report: Report) -> _Steps:
        with Job(self.context, self.settings.descriptor.name) as job:
            job.report = report
            if self.context.has_several_devices:
                job.set("device", str(self.context.options.device))
            self.settings.apply(job, main)
            for port in self.settings.outputs:
                job.request(port.name)
            if not self.context.has_several_devices:
                self.context.device()  # the job then computes on it, with the kernels that it has
            job.check()
            self._frames_of_job = job.count("total")
            for _, pieces in itertools.groupby(job.results(), lambda _: job.count("step")):
                yield pieces
            self._parameters_of_job = json.loads(job.text("parameters"))["parameters"]

    def steps(self, main: Input | None, singly: bool) -> _Steps:
        self._parameters_of_job = self._frames_of_job = None
        with reporting(self._progress, self.settings.descriptor.name) as report:
            if self._needs_job(main):
                yield from self._steps_of_job(main, report)
            else:
                yield from self.prepared.steps(main, singly or bool(self._progress), report)

    def result_of(self, given: Any) -> Any:
        main = self.settings.main_input(given)
        source = main if isinstance(main, Source) else None
        is_per_frame = source is not None and self.settings.is_per_frame
        results = Results(self.settings.outputs)
        with interruptible(), contextlib.closing(self.steps(main, singly=False)) as steps:
            for pieces in steps:
                if source and is_per_frame:
                    results.expected_frames = source.count or self._frames_of_job or 0
                results.add_all(pieces)
        if results.is_empty and source:
            raise DataError("nothing came of the input: its sound frames are too few")
        return results.value(not source or source.is_alone(self._frames_of_job), _like(given))


def _like(given: object) -> Callable[[Any], Any]:
    """A tensor in host memory went in as a NumPy array, and its results go back the same way."""

    def convert(pixels: Any) -> Any:
        is_back = is_tensor(given) and isinstance(pixels, np.ndarray)
        return sys.modules["torch"].from_numpy(pixels) if is_back else pixels

    return convert


class Operation:
    """An operation with its arguments, which keeps its plans and memory from call to call.

        detect = cornu.Operation("holo.detect", wavelength="632.8nm", pixel="10um", z="8cm:18cm")
        particles = detect(frame)

    It takes the operation's name or function, and every argument of that but the first input. It
    has a context of its own, so several run side by side on threads; calls on one take turns.
    """

    def __init__(
        self,
        operation: str | Callable[..., object],
        *,
        device: str | None = None,
        threads: int | None = None,
        memory: str | None = None,
        progress: Progress = None,
        **arguments: Any,
    ) -> None:
        settings = Settings(find_descriptor(operation), arguments)
        self._caller = Caller(settings, Context(DeviceOptions(device, threads, memory)), progress)
        self._caller.prepared  # noqa: B018 (finds mistakes now)
        self._lock = threading.RLock()
        self._streaming: _Steps | None = None

    def _end_stream(self) -> None:
        if self._streaming:
            self._streaming.close()
        self._streaming = None

    def __call__(self, input: Any = None, /) -> Any:
        """Gives what the operation's function would. Each call counts its frames from 0."""
        with self._lock:
            self._end_stream()
            return self._caller.result_of(input)

    def stream(self, frames: Any, /) -> Iterator[Any]:
        """Takes frames one at a time, as from a camera, and yields each result once it is known."""
        settings = self._caller.settings
        with self._lock:
            self._end_stream()
            self._streaming = steps = self._caller.steps(settings.main_input(frames), singly=True)
        with contextlib.closing(steps):
            while True:
                results = Results(settings.outputs)
                with self._lock, interruptible():
                    if self._streaming is not steps:
                        raise UsageError(
                            "the operation was used for other input while it was streaming"
                        )
                    pieces = next(steps, None)
                    if pieces is None:
                        return
                    results.add_all(pieces)
                if not results.is_empty:
                    yield results.value(True, _like(frames))

    @property
    def device(self) -> str:
        """Where it runs, such as "cuda:0". Asking opens the device."""
        with self._lock:
            return self._caller.context.device()

    @property
    def parameters(self) -> Mapping[str, str | None]:
        """The values in use, as text; automatic ones as they were last worked out."""
        with self._lock:
            fields = self._caller.settings.descriptor.parameters
            return {field.argument: self._caller.parameter(field.name) for field in fields}

    def profile(self) -> Table:
        """The time in each stage and kernel since the last call of this, if the environment had
        CORNU_PROFILE=1 when the operation was made."""
        with self._lock:
            context, table = self._caller.context, Handle(c.table_release)
            context.check(c.context_profile(context, table.place))
            return unwrap_table(table)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Operation cannot be copied or pickled; make one in each process")

    def __repr__(self) -> str:
        return f"<cornu.Operation {self._caller.settings.descriptor.name}>"
