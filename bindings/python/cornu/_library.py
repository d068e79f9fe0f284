"""libcornu through ctypes, which lets go of the GIL during every call."""

import ctypes
import os
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# Each function's result, then its arguments, by these letters.
_TYPES = {
    "-": None,
    "i": c_int,
    "n": c_size_t,
    "m": c_ssize_t,
    "d": c_double,
    "s": c_char_p,
    "p": c_void_p,
    "N": POINTER(c_size_t),
}
_FUNCTIONS = {
    "version": "s",
    "list_devices": "ipp",
    "context_create": "p",
    "context_release": "-p",
    "context_set": "ipss",
    "context_device": "ippp",
    "context_join_cuda": "ipp",
    "context_error": "sp",
    "context_on_warning": "-ppp",
    "context_on_poll": "-ppp",
    "context_profile": "ipp",
    "array_wrap": "ippippp",
    "array_wrap_cuda": "ippipp",
    "array_release": "-p",
    "array_dtype": "ip",
    "array_shape": "Np",
    "array_data": "ippp",
    "array_cuda_data": "pp",
    "array_get": "dps",
    "array_set": "ippsd",
    "table_create": "ipp",
    "table_read": "ipspp",
    "table_release": "-p",
    "table_add_column": "ippsi",
    "table_resize": "ippn",
    "table_rows": "np",
    "table_columns": "np",
    "table_column_name": "spn",
    "table_column_type": "ipn",
    "table_column_data": "ppn",
    "table_text": "spnn",
    "table_set_text": "ippnns",
    "descriptor_at": "pn",
    "descriptor_get": "sps",
    "descriptor_field": "ppin",
    "field_get": "sps",
    "operation_create": "ipsp",
    "operation_release": "-p",
    "operation_set": "ipss",
    "operation_get": "sps",
    "operation_applies": "ips",
    "operation_request": "ips",
    "operation_check": "ip",
    "operation_push": "ipsp",
    "operation_push_table": "ipsp",
    "operation_pull": "ipsp",
    "operation_pull_table": "ipsp",
    "operation_flush": "ip",
    "operation_reset": "-p",
    "recording_open": "ipppp",
    "recording_release": "-p",
    "recording_frames": "np",
    "recording_files": "ippp",
    "recording_read": "ippnp",
    "writer_open": "ipspp",
    "writer_release": "-p",
    "writer_type": "sp",
    "writer_add": "ippp",
    "writer_add_table": "ippp",
    "writer_commit": "ipp",
    "job_create": "ipsp",
    "job_create_flow": "ipp",
    "job_release": "-p",
    "job_set": "ipss",
    "job_add_input": "ips",
    "job_set_array": "ipsp",
    "job_set_table": "ipsp",
    "job_set_source": "ipsmpp",
    "job_request": "ips",
    "job_on_progress": "-ppp",
    "job_run": "ip",
    "job_next": "ipppp",
    "job_check": "ip",
    "job_stop": "-p",
    "job_constant": "ipsp",
    "job_run_part": "ipnns",
    "job_add_part": "ips",
    "job_text": "sps",
    "job_get": "dps",
}


def _find_library() -> Path:
    """A wheel has its own. A source tree uses $CORNU_BUILD, or else its build folder."""
    package = Path(__file__).resolve().parent
    name = "libcornu.dll" if os.name == "nt" else "libcornu.so"
    if (package / "_native").is_dir():
        return package / "_native" / name
    return Path(os.environ.get("CORNU_BUILD", package / "../../../build"), name).resolve()


def _load() -> SimpleNamespace:
    try:
        library = ctypes.CDLL(str(_find_library()))
    except OSError as error:
        raise ImportError(f"Cornu's library does not load: {error}") from error
    functions = {}
    for name, letters in _FUNCTIONS.items():
        functions[name] = function = getattr(library, f"cornu_{name}")
        function.restype, *arguments = (_TYPES[letter] for letter in letters)
        function.argtypes = arguments
    return SimpleNamespace(**functions)


c = _load()


class Handle:
    """Owns one of the library's handles, and keeps `borrowed` alive until that is released."""

    def __init__(self, release: Callable[[c_void_p], None], borrowed: object = None) -> None:
        self._as_parameter_ = c_void_p()
        self._release = release
        self.borrowed = borrowed

    @property
    def place(self) -> Any:
        """For the function that makes the handle to put it in."""
        return ctypes.byref(self._as_parameter_)

    def __bool__(self) -> bool:
        return bool(self._as_parameter_)

    def give_up(self) -> c_void_p:
        """The handle, for another to release."""
        handle, self._as_parameter_ = self._as_parameter_, c_void_p()
        return handle

    def release(self) -> None:
        self._release(self.give_up())

    def __del__(self) -> None:
        self._release(self._as_parameter_)


def encode(text: str) -> bytes:
    """C would silently cut the text at a zero."""
    if "\0" in text:
        raise ValueError(f"{text!r} holds a null character")
    return os.fsencode(text)


def decode(text: bytes | None) -> str:
    return os.fsdecode(text or b"")


def word_list(words: Iterable[str]) -> Any:
    """Ended by NULL."""
    encoded = list(map(encode, words))
    return (c_char_p * (len(encoded) + 1))(*encoded)
