"""CUDA memory in and out of DLPack's capsules."""

import ctypes
from typing import Any

from ._memory import view

CPU, CUDA = 1, 2


class _Tensor(ctypes.Structure):
    """DLTensor, with which a capsule's content begins."""

    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_index", ctypes.c_int32),
        ("axes", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


_capsule_content = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _tensor_in(capsule: object) -> _Tensor:
    return _Tensor.from_address(_capsule_content(capsule, b"dltensor"))


def address_in(capsule: object) -> int:
    """Of the first element. It stays valid as long as the capsule lives."""
    tensor = _tensor_in(capsule)
    return int(tensor.data + tensor.byte_offset)


class Export:
    """Dense CUDA memory for a `from_dlpack` whose stream already waits for it."""

    def __init__(
        self, address: int, shape: tuple[int, ...], dtype: str, gpu: int, owner: object
    ) -> None:
        self._memory = (address, shape, dtype, owner)
        self._gpu = gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._gpu

    def __dlpack__(self, **_: Any) -> object:
        # NumPy makes the capsule, as its deleter is in C: one in Python would fail when it is
        # called during an exception or while the interpreter ends.
        capsule = view(*self._memory).__dlpack__()
        tensor = _tensor_in(capsule)
        tensor.device_type, tensor.device_index = CUDA, self._gpu
        return capsule
