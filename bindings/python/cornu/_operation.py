"""An operation that is prepared once and run on input after input."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np

from ._catalog import find_descriptor
from ._context import Context, DeviceOptions
from ._engine import Data, Engine, Piece
from ._errors import DataError, UsageError
from ._frames import Frames
from ._library import Handle, c
from ._peers import is_tensor, peer_of
from ._results import Results, one_or_tuple
from ._settings import Settings
from ._source import FileSource, Source
from ._table import Table, as_table, unwrap_table

# What to push for one frame or batch, by port. The main input is last.
_Step = dict[str, Data]


class Runner:
    """Feeds an engine, and keeps it prepared from run to run where it can."""

    def __init__(self, settings: Settings, context: Context) -> None:
        self.settings = settings
        self.engine = Engine(context, settings.descriptor, settings.parameters, settings.outputs)
        self._threads = context.options.threads
        self._prepared_for: object = None  # None while the engine needs a reset
        self._has_constants = False
        self._runs = 0

    def open(self, main: Any) -> Source | Table | None:
        descriptor = self.settings.descriptor
        port = descriptor.main_input
        if (main is None) != (port is None):
            problem = f"needs the input '{port.argument}'" if port else "takes no input"
            raise TypeError(f"{descriptor.name} {problem}")
        if port is None:
            return None
        if port.type == "table":
            return as_table(main)
        return self.settings.source_of(main, self._threads)

    def _frame_steps(self, source: Source, port: str, singly: bool) -> Iterator[_Step]:
        window, medians = self.settings.median_window, self.settings.medians(self._threads)
        if window:
            for frame, background in medians.sliding(source, window):
                yield {"background": background, port: frame}
            return
        first: _Step = {} if window is None else {"background": medians.of_recording(source)}
        for frames in source.singles() if singly else source.batches():
            yield {**first, port: frames}
            first = {}

    def _steps(self, main: Source | Table | None, singly: bool) -> Iterable[_Step]:
        port = self.settings.descriptor.main_input
        if main is None or port is None:
            return []
        if isinstance(main, Table):
            return [{port.name: main}]
        return self._frame_steps(main, port.name, singly)

    def _begin(self, format: object, previous_format: object) -> None:
        if format is None or format != previous_format:
            self.engine.reset()
        if not self._has_constants:
            for port, data in self.settings.constants.items():
                self.engine.push(port, data)
            self._has_constants = True

    def run(self, main: Source | Table | None, singly: bool = False) -> Iterator[Iterator[Piece]]:
        """The pieces of each step, which must be taken before the next step's."""
        self.engine.context.settle()
        self._runs = run = self._runs + 1
        previous_format, self._prepared_for = self._prepared_for, None
        is_per_frame = self.settings.descriptor.reach == "frame" and isinstance(main, Source)
        format, has_begun = None, False
        for step in self._steps(main, singly):
            if not has_begun:
                format, has_begun = _format_of(step), True
                self._begin(format, previous_format)
            for port, data in step.items():
                self.engine.push(port, data)
            pieces = self.engine.drain()
            if is_per_frame and isinstance(main, Source) and main.has_times:
                pieces = _with_times(pieces, data)
            if self.settings.descriptor.pictures and isinstance(main, FileSource):
                pieces = _with_file_names(pieces, main)
            yield pieces
            if run != self._runs:
                raise UsageError("the operation was used for other input while it was streaming")
        if is_per_frame:
            self._prepared_for = format
            return
        if not has_begun:
            self._begin(None, None)
        self.engine.flush()
        yield self.engine.drain()

    def result_of(self, main: Any) -> Any:
        source = self.open(main)
        is_frames = isinstance(source, Source)
        count = source.count if isinstance(source, Source) else None
        is_per_frame = self.settings.descriptor.reach == "frame"
        results = Results(self.settings.outputs, count if count and is_per_frame else 0)
        for pieces in self.run(source):
            results.add_all(pieces)
        if results.is_empty and is_frames:
            raise DataError("nothing came of the input: its sound frames are too few")
        return _like(main, results.values(not isinstance(source, Source) or source.is_alone))


def _format_of(step: _Step) -> object:
    """All that an operation may take from its first frame when it prepares."""

    def format_of(frames: Frames) -> object:
        metadata = {k: v for k, v in frames.metadata.items() if k not in ("frame", "time_s")}
        return frames.pixels.shape[1:], peer_of(frames.pixels).dtype_name(frames.pixels), metadata

    return {port: format_of(data) for port, data in step.items() if isinstance(data, Frames)}


def _with_times(pieces: Iterator[Piece], frame: Data) -> Iterator[Piece]:
    time_s = frame.metadata.get("time_s", np.nan) if isinstance(frame, Frames) else np.nan
    for port, data in pieces:
        if isinstance(data, Table) and "frame" in data.columns and "time_s" not in data.columns:
            data = Table({**data, "time_s": np.full(len(data), time_s)})
        yield port, data


def _with_file_names(pieces: Iterator[Piece], source: FileSource) -> Iterator[Piece]:
    for port, data in pieces:
        if isinstance(data, Table) and len(source.paths) > 1:
            data = Table({**data, "file": source.sequence.names_of(data["frame"])})
        yield port, data


def _like(main: object, values: list[Any]) -> Any:
    """A tensor in host memory went in as a NumPy array, and its results go back the same way."""
    if is_tensor(main):
        from_numpy = sys.modules["torch"].from_numpy
        values = [from_numpy(v) if isinstance(v, np.ndarray) else v for v in values]
    return one_or_tuple(values)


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
        **arguments: Any,
    ) -> None:
        context = Context(DeviceOptions(device, threads, memory))
        self._runner = Runner(Settings(find_descriptor(operation), arguments, threads), context)
        self._lock = threading.RLock()

    def __call__(self, input: Any = None, /) -> Any:
        """Gives what the operation's function would. Each call counts its frames from 0."""
        with self._lock:
            return self._runner.result_of(input)

    def stream(self, frames: Any, /) -> Iterator[Any]:
        """Takes frames one at a time, as from a camera, and yields each result once it is known."""
        steps = self._runner.run(self._runner.open(frames), singly=True)
        while True:
            results = Results(self._runner.settings.outputs)
            with self._lock:
                pieces = next(steps, None)
                if pieces is None:
                    return
                results.add_all(pieces)
            if not results.is_empty:
                yield _like(frames, results.values(is_alone=True))

    def _settled_engine(self) -> Engine:
        self._runner.engine.context.settle()
        return self._runner.engine

    @property
    def device(self) -> str:
        """Where it runs, such as "cuda:0". Asking opens the device."""
        with self._lock:
            return self._settled_engine().context.device()

    @property
    def parameters(self) -> Mapping[str, str | None]:
        """The values in use, as text; automatic ones as they were last worked out."""
        with self._lock:
            engine, fields = self._settled_engine(), self._runner.settings.descriptor.parameters
            return {field.argument: engine.value_of(field.name) for field in fields}

    def profile(self) -> Table:
        """The time in each stage and kernel since the last call of this, if the environment had
        CORNU_PROFILE=1 when the operation was made."""
        with self._lock:
            context, table = self._settled_engine().context, Handle(c.table_release)
            context.check(c.context_profile(context, table.place))
            return unwrap_table(table)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an Operation cannot be copied or pickled; make one in each process")

    def __repr__(self) -> str:
        return f"<cornu.Operation {self._runner.settings.descriptor.name}>"
