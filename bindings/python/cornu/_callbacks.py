"""Python functions that the library calls. No exception can pass through C, so one waits here."""

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

_OK, _STOPPED = 0, 6  # of cornu_status
# Those whose handlers are commonly written to raise.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGALRM")]


class Callbacks:
    def __init__(self) -> None:
        self.failure: BaseException | None = None
        # Asked at Ctrl-C. True means that it has dealt with it.
        self.on_interrupt: Callable[[], bool] | None = None

    def make(self, prototype: Any, function: Callable[..., int | None]) -> Any:
        """A C function, which tells the library to stop once something was raised."""
        return prototype(functools.partial(self._call, function))

    def _call(self, function: Callable[..., int | None], *arguments: Any) -> int:
        try:
            if self.failure is None:
                return function(*arguments) or _OK
        except BaseException as failure:
            self.keep(failure)
        return _OK if self.failure is None else _STOPPED

    def keep(self, failure: BaseException) -> None:
        if not (
            isinstance(failure, KeyboardInterrupt) and self.on_interrupt and self.on_interrupt()
        ):
            self.failure = failure

    def raise_failure(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure


def _handle(handler: Callable[..., object], number: int, frame: FrameType | None) -> None:
    try:
        handler(number, frame)
    except BaseException as failure:
        if frame is None or frame.f_code is not Callbacks._call.__code__:
            raise
        frame.f_locals["self"].keep(failure)


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Goes round calls that have callbacks.

    Python handles a signal at its next instruction. During a call into C that is the first of a
    callback, before any `try`, where ctypes would print the exception and drop it.
    """
    is_main = threading.current_thread() is threading.main_thread()
    handlers = {n: h for n in _SIGNALS if is_main and callable(h := signal.getsignal(n))}
    ours = {number: functools.partial(_handle, handler) for number, handler in handlers.items()}
    try:
        for number in ours:
            signal.signal(number, ours[number])
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is ours[number]:
                signal.signal(number, handler)
