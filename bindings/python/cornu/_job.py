"""A job: the library's engine, which holds every rule about order, times, medians and parts."""

import ctypes
import math
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from ._callbacks import interruptible
from ._context import Context
from ._frames import Frames, unwrap, wrap
from ._library import Handle, c, decode, encode
from ._progress import Report
from ._table import FilePath, Table, unwrap_table, wrap_table

Data: TypeAlias = Frames | Table
Piece: TypeAlias = tuple[str, Data]  # with the name of its port

_ProgressHandler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_FrameHandler = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_size_t, ctypes.POINTER(ctypes.c_void_p), ctypes.c_void_p
)

FLOW = "flow"  # in place of an operation's name


def _name(port: str | None) -> bytes | None:
    return None if port is None else encode(port)


class Job:
    """Use it in a `with`. The port None is the main one, and the operation None copies frames."""

    def __init__(self, context: Context, operation: str | None) -> None:
        self.context = context
        self.report: Report | None = None
        self._borrowed: list[object] = []
        self._handle = handle = Handle(c.job_release, (context, self._borrowed))
        if operation == FLOW:
            context.check(c.job_create_flow(context, handle.place))
        else:
            context.check(c.job_create(context, _name(operation), handle.place))
        handler = self._callback(_ProgressHandler, lambda *_: self._report_progress())
        c.job_on_progress(handle, handler, None)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._handle.release()
        self._borrowed.clear()
        self.context.callbacks.on_interrupt = None

    def _callback(self, prototype: Any, function: Callable[..., int | None]) -> Any:
        self._borrowed.append(callback := self.context.callbacks.make(prototype, function))
        return callback

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        with interruptible():
            self.context.check(function(self._handle, *arguments))

    def _report_progress(self) -> None:
        if self.report:
            self.report(self.count("done") or 0, self.count("total"))

    def count(self, name: str) -> int | None:
        """See cornu_job_get."""
        value = c.job_get(self._handle, encode(name))
        return None if math.isnan(value) else int(value)

    def text(self, name: str) -> str:
        return decode(c.job_text(self._handle, encode(name)))

    def set(self, name: str, value: str) -> None:
        self.context.check(c.job_set(self._handle, encode(name), encode(value)))

    def add_input(self, path: str) -> None:
        self.context.check(c.job_add_input(self._handle, encode(path)))

    def set_data(self, port: str | None, data: Data) -> None:
        if isinstance(data, Table):
            self._call(c.job_set_table, _name(port), wrap_table(self.context, data))
        else:
            self._borrowed.append(array := wrap(self.context, data))
            self._call(c.job_set_array, _name(port), array)

    def set_reader(
        self, port: str | None, count: int | None, read: Callable[[int, Any], int | None]
    ) -> None:
        """`read` is a cornu_frame_handler without its last argument. No count means live."""
        handler = self._callback(_FrameHandler, lambda index, place, _: read(index, place))
        self._call(c.job_set_source, _name(port), -1 if count is None else count, handler, None)

    def set_source(
        self, port: str | None, count: int | None, frame_at: Callable[[int], Frames | None]
    ) -> None:
        latest: list[object] = []  # the job copies a frame only after its handler has returned

        def read(index: int, place: Any) -> None:
            if (frame := frame_at(index)) is not None:
                array = wrap(self.context, frame)
                latest[:] = [array.borrowed]
                place[0] = array.give_up()

        self.set_reader(port, count, read)

    def request(self, port: str | None) -> None:
        self._call(c.job_request, _name(port))

    def end_live_input_at_interrupt(self) -> None:
        """As the command does. A second Ctrl-C abandons the job."""

        def stop() -> bool:
            self.context.callbacks.on_interrupt = None
            if is_live := bool(self.count("live")):
                c.job_stop(self._handle)
            return is_live

        self.context.callbacks.on_interrupt = stop

    def check(self) -> None:
        self._call(c.job_check)

    def constant(self, port: str) -> Frames:
        """What a constant input comes to: its only frame, or the median of a stack."""
        array = Handle(c.array_release)
        self._call(c.job_constant, encode(port), array.place)
        return unwrap(self.context, array)

    def run_part(self, span: range, path: FilePath) -> None:
        self._call(c.job_run_part, span.start, span.stop, encode(os.fspath(path)))

    def add_part(self, path: FilePath) -> None:
        self._call(c.job_add_part, encode(os.fspath(path)))

    def run(self) -> None:
        self._call(c.job_run)
        self._report_progress()

    def results(self) -> Iterator[Piece]:
        """Runs the job, and gives what was requested."""
        while True:
            port, image, rows = ctypes.c_char_p(), Handle(c.array_release), Handle(c.table_release)
            self._call(c.job_next, ctypes.byref(port), image.place, rows.place)
            if port.value is None:
                self._report_progress()
                return
            yield decode(port.value), unwrap(self.context, image) if image else unwrap_table(rows)
