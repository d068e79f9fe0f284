"""What Cornu needs from the libraries whose arrays it takes: NumPy, PyTorch and CuPy.

The last two are never imported here. Whoever holds one of their arrays has done that.
"""

import contextlib
import functools
import sys
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from . import _dlpack
from ._errors import UsageError, warn


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works it out anew each time, which costs more than a small kernel."""
    return dtype.name


class Peer:
    """NumPy, and what CuPy has in common with it."""

    module: Any = np

    def selected(self) -> Any:
        """A context manager in which new arrays go to the same GPU."""
        return contextlib.nullcontext()

    def convert(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)

    def dtype_name(self, array: Any) -> str:
        return _name_of(array.dtype)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def empty(self, model: Any, frames: int) -> Any:
        return self.module.empty((frames, *model.shape[1:]), model.dtype)

    def concatenate(self, arrays: list[Any]) -> Any:
        return self.module.concatenate(arrays)


class Stream(NamedTuple):
    handle: int
    owner: object  # keeps the handle valid


class GpuPeer(Peer, ABC):
    def __init__(self, module: Any, gpu: int) -> None:
        self.module = module
        self.gpu = gpu
        self.device = f"cuda:{gpu}"

    @abstractmethod
    def current_stream(self) -> Stream: ...

    @abstractmethod
    def dense(self, array: Any) -> Any: ...

    def capsule(self, array: Any) -> object:
        """The stream -1 asks for no ordering, as Cornu joins the current stream itself."""
        with self.selected():
            return self.dense(array).__dlpack__(stream=-1)

    def adopt(self, export: _dlpack.Export) -> Any:
        with self.selected():
            return self.module.from_dlpack(export)


class CuPy(GpuPeer):
    def current_stream(self) -> Stream:
        with self.selected():
            stream = self.module.cuda.get_current_stream()
        return Stream(stream.ptr, stream)

    def selected(self) -> Any:
        return self.module.cuda.Device(self.gpu)

    def dense(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)


class PyTorch(GpuPeer):
    def current_stream(self) -> Stream:
        stream = self.module.cuda.current_stream(self.gpu)
        return Stream(stream.cuda_stream, stream)

    def selected(self) -> Any:
        return self.module.cuda.device(self.gpu)

    def dense(self, array: Any) -> Any:
        return array.contiguous()

    def convert(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.module, dtype))

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def copy(self, array: Any) -> Any:
        return array.clone()

    def empty(self, model: Any, frames: int) -> Any:
        return model.new_empty((frames, *model.shape[1:]))

    def concatenate(self, arrays: list[Any]) -> Any:
        return self.module.cat(arrays)


NUMPY = Peer()


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def peer_of(value: Any) -> Peer:
    """NumPy for whatever does not lie on a GPU."""
    if is_tensor(value) and value.is_cuda:
        return PyTorch(sys.modules["torch"], value.device.index)
    if isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ())):
        return CuPy(sys.modules["cupy"], value.device.id)
    return NUMPY


def as_array(value: Any) -> Any:
    """The same memory as an array of `peer_of(value)`."""
    if is_tensor(value):
        value = value.detach().resolve_conj().resolve_neg()
        return value if value.is_cuda else value.numpy()
    if peer_of(value) is not NUMPY:
        return value
    if isinstance(value, np.ma.MaskedArray) and np.any(value.mask):
        warn("the array's mask is ignored: the values under it are used")
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value)
    if value.__dlpack_device__()[0] != _dlpack.CPU:
        raise UsageError(
            f"a {type(value).__name__} on a GPU is not taken; "
            "pass it through cupy.from_dlpack or torch.from_dlpack"
        )
    return np.from_dlpack(value)
