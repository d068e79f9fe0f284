"""Camera frames in, measurements out, on CUDA, OpenCL and the CPU.

Each command is a function with the same names and defaults:

    particles = cornu.holo.detect(image, wavelength="632.8nm", pixel="0.75um", z=("0um", "1100um"))
    particles["z_um"]
"""

from . import _functions, _library
from ._errors import (
    CornuWarning,
    DataError,
    DeviceError,
    Error,
    FileError,
    OutOfMemoryError,
    UsageError,
)
from ._operation import Operation
from ._recording import Recording, open
from ._runs import run_flow, run_job
from ._table import Table, devices, read_table
from ._writer import write

__all__ = [
    "CornuWarning",
    "DataError",
    "DeviceError",
    "Error",
    "FileError",
    "Operation",
    "OutOfMemoryError",
    "Recording",
    "Table",
    "UsageError",
    "devices",
    "open",
    "read_table",
    "run_flow",
    "run_job",
    "write",
]
__version__ = _library.decode(_library.c.version())

for _name in __all__:
    globals()[_name].__module__ = __name__
_functions.publish_operations()
