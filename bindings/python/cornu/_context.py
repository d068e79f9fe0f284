"""A context of the library: its device, and calls whose failures raise."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Iterator
from typing import NamedTuple

from . import _errors
from ._callbacks import Callbacks
from ._library import Handle, c, decode, encode

_WarningHandler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)
_PollHandler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


class DeviceOptions(NamedTuple):
    """None leaves an option at the library's default."""

    device: str | None = None
    threads: int | None = None
    memory: str | None = None


class Context:
    """For one thread at a time."""

    def __init__(self, options: DeviceOptions | None = None) -> None:
        self.options = options or DeviceOptions()
        self._warnings: dict[bytes, None] = {}
        self.callbacks = Callbacks()
        self.has_several_devices = "," in (self.options.device or "")  # which only a job can use
        self._device: str | None = None
        # A handler written in Python would swallow a KeyboardInterrupt.
        handler = _WarningHandler(self._warnings.__setitem__)
        # Being called is enough for Python to handle its signals.
        poll = self.callbacks.make(_PollHandler, lambda _: None)
        self._handle = Handle(c.context_release, (handler, poll))
        self._handle._as_parameter_.value = c.context_create()
        self._as_parameter_ = self._handle._as_parameter_
        if not self._handle:
            raise _errors.OutOfMemoryError("out of host memory")
        c.context_on_warning(self, handler, None)
        c.context_on_poll(self, poll, None)
        for name, value in self.options._asdict().items():
            if value is not None and not (name == "device" and self.has_several_devices):
                self.check(c.context_set(self, encode(name), encode(str(value))))

    def check(self, status: int) -> None:
        """Passes on the warnings of the last call, and raises its failure."""
        failure = decode(c.context_error(self)) if status else ""
        messages = list(self._warnings)
        self._warnings.clear()
        self.callbacks.raise_failure()
        for message in messages:
            _errors.warn(decode(message))
        if status:
            raise _errors.BY_STATUS.get(status, _errors.Error)(failure)

    def device(self, preferred: str | None = None) -> str:
        """Opens the device, which is the preferred one unless the options name another."""
        if self._device is None:
            if preferred and self.options.device in (None, "auto"):
                # Refused if the device is open by now; the caller then finds it to be another.
                c.context_set(self, b"device", encode(preferred))
            identifier = ctypes.c_char_p()
            self.check(c.context_device(self, ctypes.byref(identifier), None))
            self._device = decode(identifier.value)
        return self._device


_of_thread = threading.local()


@contextlib.contextmanager
def shared_context(options: DeviceOptions) -> Iterator[Context]:
    """This thread's context for these options. It keeps its device open and its kernels built.

    It is lent to one call at a time: a generator that feeds a call may make calls of its own.
    """
    contexts: dict[object, list[Context]] = _of_thread.__dict__.setdefault("contexts", {})
    idle = contexts.setdefault((options, os.getpid(), os.environ.get("CORNU_DEVICE")), [])
    context = idle.pop() if idle else Context(options)
    try:
        yield context
    finally:
        idle.append(context)
