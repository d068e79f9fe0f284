"""Whatever a user may give as frames, behind one interface."""

import itertools
import os
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import DataError, UsageError, warn
from ._frames import Frames, as_frames, is_one_image
from ._job import Paths, path_list
from ._peers import NUMPY, as_array, peer_of
from ._recording import Recording
from ._sequence import FileSequence


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Images: TypeAlias = ArrayLike | SupportsDLPack | Paths | Iterable[ArrayLike | SupportsDLPack]


class Source:
    """Frames that come once, in order. Subclasses can go back."""

    is_alone = False  # one image, rather than a stack of any length
    has_times = False
    count: int | None = None
    paths: Collection[str] = ()

    def __init__(self, arrays: Iterable[object]) -> None:
        self._arrays = arrays

    def batches(self) -> Iterator[Frames]:
        number = 0
        for array in self._arrays:
            batch = Frames(as_frames(array).pixels, {"frame": number})
            number += len(batch)
            yield from batch.in_pieces()

    def singles(self) -> Iterator[Frames]:
        for batch in self.batches():
            if len(batch) == 1:
                yield batch
            else:
                yield from (batch.part(index, 1) for index in range(len(batch)))


class Seekable(Source):
    """A selection of `numbers` from `total` frames, any of which can be read."""

    numbers: range
    total: int
    frame_bytes: int

    def read_each(self, numbers: Collection[int]) -> Iterator[Frames | DataError]:
        raise NotImplementedError


class ArraySource(Seekable):
    def __init__(self, array: Any) -> None:
        array = as_array(array)
        self._frames = Frames(as_frames(array).pixels, {"frame": 0})
        super().__init__([self._frames.pixels])
        self.is_alone = is_one_image(tuple(array.shape))
        self.count = self.total = len(self._frames)
        self.numbers = range(self.total)
        self.frame_bytes = self._frames.pixels.nbytes // self.total

    def read_each(self, numbers: Collection[int]) -> Iterator[Frames | DataError]:
        if peer_of(self._frames.pixels) is not NUMPY:
            raise UsageError("a median is taken on the host; for frames on a GPU, give one image")
        return (self._frames.part(number, 1) for number in numbers)


class FileSource(Seekable):
    def __init__(self, sequence: FileSequence, numbers: range, threads: int | None) -> None:
        self.sequence, self.numbers, self._threads = sequence, numbers, threads
        self.count, self.total = len(numbers), len(sequence)
        self.is_alone = self.total == 1
        self.has_times = sequence.has_times
        self.paths = sequence.paths
        self.frame_bytes = int(np.prod(sequence.frame_shape)) * np.dtype(sequence.dtype).itemsize

    def read_each(self, numbers: Collection[int]) -> Iterator[Frames | DataError]:
        return self.sequence.read_each(numbers, self._threads)

    def batches(self) -> Iterator[Frames]:
        for number, frame in zip(self.numbers, self.read_each(self.numbers), strict=True):
            if isinstance(frame, Frames):
                yield frame
            elif self.is_alone:
                raise frame
            else:
                warn_of_skip(number, frame)


def warn_of_skip(number: int, cause: object) -> None:
    warn(f"frame {number} skipped: {cause}")


def _is_array(value: object) -> bool:
    return any(hasattr(value, name) for name in ("__array__", "__array_interface__", "__dlpack__"))


def _is_ragged(images: Iterable[Any]) -> bool:
    return len({image.shape for image in images if getattr(image, "ndim", 0) >= 2}) > 1


def as_source(
    value: Any, threads: int | None = None, left_out: Collection[str] = (), may_differ: bool = False
) -> Source:
    """The files `left_out` are not taken from a folder or a pattern."""
    if isinstance(value, Source):
        return value
    if isinstance(value, Recording):
        return FileSource(value._sequence, value._numbers, threads)
    first = value[0] if isinstance(value, list | tuple) and value else value
    if isinstance(value, Iterator):
        # Such as Path.glob's, or a camera's.
        head = list(itertools.islice(value, 1))
        value = itertools.chain(head, value)
        first = head[0] if head and isinstance(head[0], str | os.PathLike) else value
    if isinstance(first, str | os.PathLike):
        sequence = FileSequence(path_list(value), {}, left_out)
        if not may_differ:
            sequence.require_alike()
        return FileSource(sequence, range(len(sequence)), threads)
    if _is_array(value):
        return ArraySource(value)
    if first is not value and peer_of(first) is NUMPY and not _is_ragged(value):
        return ArraySource(value)
    if isinstance(value, Iterable):
        return Source(value)
    raise TypeError(f"give an array, a recording, files or an iterable, not {type(value).__name__}")
