"""The library's failures as exceptions, and its warnings as Python's."""

import logging
import os
import sys
import warnings
from contextvars import ContextVar


class Error(Exception):
    """Any failure of Cornu. Its text is the library's message."""


class UsageError(Error, ValueError):
    """A wrong name, value or order of calls."""


class DataError(Error, ValueError):
    """Input that is damaged or does not fit the operation."""


class FileError(Error, OSError):
    """The system could not open, read or write a file."""


class DeviceError(Error, RuntimeError):
    """The device is missing or failed."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory, or the budget, ran out."""


class CornuWarning(UserWarning):
    """The work went on, but its result may not be what was meant."""


BY_STATUS = {1: UsageError, 2: DataError, 3: FileError, 4: DeviceError, 5: OutOfMemoryError}

# Where set, warnings are gathered here, as nobody sees those of a cluster's worker.
gathered_warnings: ContextVar[list[str] | None] = ContextVar("gathered_warnings", default=None)


def warn(message: str) -> None:
    """Attributes the warning to the first caller outside this package."""
    gathered = gathered_warnings.get()
    if message.startswith("note: "):
        logging.getLogger("cornu").info("%s", message)
    elif gathered is not None:
        gathered.append(message)
    else:
        package = os.path.dirname(__file__) + os.sep
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(package):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, CornuWarning, stacklevel=level)
