"""Arrays on their way into and out of the library, without copies."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from . import _dlpack
from ._context import Context
from ._errors import DataError
from ._library import Handle, c
from ._memory import view
from ._peers import NUMPY, GpuPeer, Peer, as_array, peer_of

# In the order of cornu_dtype.
DTYPES = ("uint8", "uint16", "uint32", "int8", "int16", "int32", "float32", "float64", "complex64")
# What the other types become, as when the command reads a .npy file.
_CONVERSIONS = {
    "bool": "uint8",
    "float16": "float32",
    "bfloat16": "float32",
    "int64": "float64",
    "uint64": "float64",
    "complex128": "complex64",
}
# See cornu_array_get.
METADATA = (
    "frame time_s interval_s exposure_s bit_depth pixel_um z_um z_step_um mosaic row lossy".split()
)
_CONVERTED_AT_ONCE = 16 << 20  # samples


@dataclass
class Frames:
    """Pixels with four axes (frames, rows, columns, channels), and what is known about them."""

    pixels: Any
    metadata: dict[str, float] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.pixels)

    def part(self, first: int, count: int) -> "Frames":
        """Of frames that have no metadata but, perhaps, their number."""
        numbered = {"frame": self.metadata["frame"] + first} if "frame" in self.metadata else {}
        return Frames(self.pixels[first : first + count], numbered)

    def in_pieces(self) -> Iterator["Frames"]:
        """Whole, unless that would mean converting a long stack at once."""
        pixels = self.pixels
        if peer_of(pixels) is not NUMPY or is_wrapped_as_it_is(pixels):
            yield self
            return
        count = max(_CONVERTED_AT_ONCE // pixels[0].size, 1)
        for first in range(0, len(self), count):
            yield self.part(first, count)


def is_wrapped_as_it_is(pixels: Any) -> bool:
    """Whether a NumPy array needs no conversion."""
    return bool(pixels.dtype.isnative) and NUMPY.dtype_name(pixels) in DTYPES


def is_one_image(shape: tuple[int, ...]) -> bool:
    """Three axes are a colour image if the last has 3 or 4 values, and otherwise a stack."""
    return len(shape) == 2 or (len(shape) == 3 and shape[2] in (3, 4))


def as_frames(value: object) -> Frames:
    pixels = as_array(value)
    shape = tuple(pixels.shape)
    if not 2 <= len(shape) <= 4 or 0 in shape:
        raise DataError(
            f"an array of shape {shape} holds no images; they are (height, width), "
            "(frames, height, width) or (frames, height, width, channels)"
        )
    if is_one_image(shape):
        pixels = pixels[None]
    return Frames(pixels if pixels.ndim == 4 else pixels[..., None])


def without_spare_axes(pixels: Any, is_alone: bool) -> Any:
    """Drops a single channel's axis, and a single frame's if it is to stand alone."""
    if pixels.shape[3] == 1:
        pixels = pixels[..., 0]
    return pixels[0] if is_alone and len(pixels) == 1 else pixels


def in_library_type(pixels: Any) -> Any:
    peer = peer_of(pixels)
    name = peer.dtype_name(pixels)
    if name in _CONVERSIONS:
        with peer.selected():
            converted = peer.convert(pixels, _CONVERSIONS[name])
            return converted * 255 if name == "bool" else converted
    if name not in DTYPES:
        raise DataError(f"elements of type {pixels.dtype} are not pixels")
    return pixels if peer is not NUMPY or pixels.dtype.isnative else pixels.astype(name)


def wrap(context: Context, frames: Frames) -> Handle:
    """The library's array over the same memory, which it keeps alive."""
    pixels = in_library_type(frames.pixels)
    peer = peer_of(pixels)
    dtype = DTYPES.index(peer.dtype_name(pixels))
    shape = (ctypes.c_size_t * 4)(*pixels.shape)
    if isinstance(peer, GpuPeer):
        array = Handle(c.array_release, peer.capsule(pixels))
        address = _dlpack.address_in(array.borrowed)
        context.check(c.array_wrap_cuda(context, address, dtype, shape, array.place))
    else:
        array = Handle(c.array_release, pixels)
        strides = (ctypes.c_ssize_t * 4)(*pixels.strides)
        context.check(c.array_wrap(context, pixels.ctypes.data, dtype, shape, strides, array.place))
    for name, value in frames.metadata.items():
        context.check(c.array_set(context, array, name.encode(), value))
    return array


def unwrap(context: Context, array: Handle, peer: Peer = NUMPY) -> Frames:
    """The peer's array over the library's memory, which it keeps alive."""
    shape, dtype = tuple(c.array_shape(array)[:4]), DTYPES[c.array_dtype(array)]
    if isinstance(peer, GpuPeer):
        pixels = peer.adopt(_dlpack.Export(c.array_cuda_data(array), shape, dtype, peer.gpu, array))
    else:
        address = ctypes.c_size_t()
        context.check(c.array_data(context, array, ctypes.byref(address)))
        pixels = view(address.value, shape, dtype, array)
    metadata = {name: c.array_get(array, name.encode()) for name in METADATA}
    return Frames(
        pixels, {name: value for name, value in metadata.items() if not math.isnan(value)}
    )
