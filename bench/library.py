"""Just enough of the C interface to time an operation from a host image to a host result."""

import ctypes
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CORNU_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("CORNU_SHARED", ROOT.parent / "shared"))
DTYPES = {"uint8": 0, "uint16": 1, "float32": 6}
REAL, INTEGER, TEXT = range(3)

Table = dict[str, NDArray[Any]]
Handle = ctypes.c_void_p

library = ctypes.CDLL(str(BUILD / "libcornu.so"))
for function, result in {
    "context_create": Handle,
    "context_error": ctypes.c_char_p,
    "array_shape": ctypes.POINTER(ctypes.c_size_t),
    "table_column_name": ctypes.c_char_p,
    "table_column_data": Handle,
    "table_text": ctypes.c_char_p,
}.items():
    getattr(library, f"cornu_{function}").restype = result


def median_ms(work: Callable[[], object], seconds: float = 0.3) -> float:
    """After one run to warm up: at least three runs, and more for about this long."""
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def view(address: int | None, dtype: str, count: int) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    memory = (ctypes.c_char * size).from_address(address or 0)
    return np.frombuffer(memoryview(memory), dtype)


def take_table(table: Handle) -> Table:
    rows = library.cornu_table_rows(table)
    columns: Table = {}
    for index in map(ctypes.c_size_t, range(library.cornu_table_columns(table))):
        kind = library.cornu_table_column_type(table, index)
        if kind == TEXT:
            cells = [
                library.cornu_table_text(table, index, ctypes.c_size_t(i)) for i in range(rows)
            ]
            values = np.array([cell.decode() for cell in cells])
        else:
            address = library.cornu_table_column_data(table, index)
            values = view(address, "i8" if kind == INTEGER else "f8", rows).copy()
        columns[library.cornu_table_column_name(table, index).decode()] = values
    library.cornu_table_release(table)
    return columns


def devices() -> dict[str, str]:
    """The names of those available, by identifier."""
    context, table = Handle(library.cornu_context_create()), Handle()
    library.cornu_list_devices(context, ctypes.byref(table))
    library.cornu_context_release(context)
    found = take_table(table)
    rows = zip(found["device"], found["name"], found["available"], strict=True)
    return {str(device): str(name) for device, name, available in rows if available}


def first_gpus(names: dict[str, str]) -> list[str]:
    """PoCL and Rusticl run on the CPU, and serve tests only."""
    on_cpu = ("pthread", "cpu", "llvmpipe")
    return [key for key in names if key.endswith(":0") and not names[key].startswith(on_cpu)]


class Operation:
    """One operation in a context of its own. Use it in a `with` block."""

    def __init__(self, name: str, options: dict[str, str], parameters: dict[str, str]) -> None:
        self.context = Handle(library.cornu_context_create())
        self.handle = Handle()
        self.held = Handle()
        for key, value in options.items():
            self.check(library.cornu_context_set(self.context, key.encode(), value.encode()))
        self.check(
            library.cornu_operation_create(self.context, name.encode(), ctypes.byref(self.handle))
        )
        for key, value in parameters.items():
            self.check(library.cornu_operation_set(self.handle, key.encode(), value.encode()))

    def __enter__(self) -> "Operation":
        return self

    def __exit__(self, *_: object) -> None:
        library.cornu_array_release(self.held)
        library.cornu_operation_release(self.handle)
        library.cornu_context_release(self.context)

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(library.cornu_context_error(self.context).decode())

    def push(self, image: NDArray[Any]) -> None:
        array = Handle()
        data, dtype = Handle(image.ctypes.data), DTYPES[image.dtype.name]
        shape = (ctypes.c_size_t * 4)(1, *image.shape, 1)
        strides = (ctypes.c_ssize_t * 4)(0, *image.strides, 0)
        self.check(
            library.cornu_array_wrap(self.context, data, dtype, shape, strides, ctypes.byref(array))
        )
        self.check(library.cornu_operation_push(self.handle, None, array))
        library.cornu_array_release(array)

    def image_of(self, image: NDArray[Any]) -> NDArray[np.float32]:
        """The result lies in the library's memory until the next call."""
        library.cornu_array_release(self.held)
        self.held, data = Handle(), Handle()
        self.push(image)
        self.check(library.cornu_operation_pull(self.handle, None, ctypes.byref(self.held)))
        self.check(library.cornu_array_data(self.context, self.held, ctypes.byref(data)))
        return view(data.value, "f4", image.size).reshape(image.shape)

    def table_of(self, image: NDArray[Any]) -> Table:
        table = Handle()
        self.push(image)
        self.check(library.cornu_operation_pull_table(self.handle, None, ctypes.byref(table)))
        return take_table(table)

    def profile(self) -> Table:
        table = Handle()
        self.check(library.cornu_context_profile(self.context, ctypes.byref(table)))
        return take_table(table)
