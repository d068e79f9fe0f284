"""A context of the library: its device, and calls whose failures raise."""

import ctypes
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from . import _errors, _interrupt
from ._library import Handle, c, decode, encode

_WarningHandler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p)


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
        self._left_call: Future[int] | None = None
        self._device: str | None = None
        # A handler written in Python would swallow a KeyboardInterrupt.
        handler = _WarningHandler(self._warnings.__setitem__)
        self._handle = Handle(c.context_release, handler)
        self._handle._as_parameter_.value = c.context_create()
        self._as_parameter_ = self._handle._as_parameter_
        if not self._handle:
            raise _errors.OutOfMemoryError("out of host memory")
        c.context_on_warning(self, handler, None)
        for name, value in self.options._asdict().items():
            if value is not None:
                self.check(c.context_set(self, encode(name), encode(str(value))))

    def check(self, status: int) -> None:
        """Passes on the warnings of the last call, and raises its failure."""
        failure = decode(c.context_error(self)) if status else ""
        messages = list(self._warnings)
        self._warnings.clear()
        for message in messages:
            _errors.warn(decode(message))
        if status:
            raise _errors.BY_STATUS.get(status, _errors.Error)(failure)

    def run(self, call: Callable[[], int]) -> None:
        """Checks a call that may take long. After Ctrl-C it ends unseen: see `settle`."""
        if not _interrupt.is_main_thread():
            return self.check(call())
        self._left_call = _interrupt.start(call)
        status = self._left_call.result()
        self._left_call = None
        return self.check(status)

    @property
    def was_interrupted(self) -> bool:
        return self._left_call is not None

    def settle(self) -> None:
        """Waits for a call that Ctrl-C left, so that the context may be used again."""
        if self._left_call:
            self._left_call.exception()
            self._left_call = None
            self._warnings.clear()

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


def shared_context(options: DeviceOptions | None = None) -> Context:
    """This thread's context for these options. It keeps its device open and its kernels built."""
    contexts: dict[object, Context] = _of_thread.__dict__.setdefault("contexts", {})
    key = (options, os.getpid(), os.environ.get("CORNU_DEVICE"))
    if key not in contexts or contexts[key].was_interrupted:
        contexts[key] = Context(options)
    return contexts[key]
