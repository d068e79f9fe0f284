"""Whatever a user may give as frames, behind one interface."""

import functools
import itertools
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _xarray
from ._context import Context
from ._errors import UsageError
from ._frames import Frames, as_frames, is_one_image, is_wrapped_as_it_is
from ._job import Job
from ._memory import Array
from ._peers import NUMPY, as_array, peer_of
from ._recording import OpenFiles, Paths, Recording, path_list

_MOST_BLOCK_BYTES = 256 << 20


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Images: TypeAlias = ArrayLike | SupportsDLPack | Paths | Iterable[ArrayLike | SupportsDLPack]


class Source(ABC):
    count: int | None = None
    is_at_hand = False  # its frames need no reading, numbering or timing

    @abstractmethod
    def attach(self, job: Job, port: str | None) -> None:
        """Makes it the job's input. None is the main port."""

    def is_alone(self, frames: int | None) -> bool:
        """Whether it is one image rather than a stack, given the frames that a job counted."""
        return False

    def batches(self) -> Iterator[Frames]:
        with Job(Context(), None) as job:
            self.attach(job, None)
            job.request(None)
            yield from (data for _, data in job.results() if isinstance(data, Frames))

    def singles(self) -> Iterator[Frames]:
        for batch in self.batches():
            yield from (batch.part(index, 1) for index in range(len(batch)))


def _on_host(frames: Frames) -> Frames:
    if peer_of(frames.pixels) is not NUMPY:
        raise UsageError(
            "medians, flows and files take frames on the host; "
            "for frames on a GPU, give a background as one image"
        )
    return frames


class Live(Source):
    """Arrays that come once, in order."""

    is_at_hand = True

    def __init__(self, arrays: Iterable[object]) -> None:
        self._arrays = arrays

    def attach(self, job: Job, port: str | None) -> None:
        frames = map(_on_host, self.singles())
        job.set_source(port, None, lambda _: next(frames, None))

    def batches(self) -> Iterator[Frames]:
        number = 0
        for array in self._arrays:
            pixels = as_frames(Lazy(array).whole() if _xarray.is_labelled(array) else array).pixels
            yield from Frames(pixels, {"frame": number}).in_pieces()
            number += len(pixels)


class InMemory(Source):
    is_at_hand = True

    def __init__(self, array: Any) -> None:
        array = as_array(array)
        self.frames = Frames(as_frames(array).pixels, {"frame": 0})
        self.count = len(self.frames)
        self._is_one_image = is_one_image(tuple(array.shape))

    def attach(self, job: Job, port: str | None) -> None:
        if is_wrapped_as_it_is(_on_host(self.frames).pixels):
            job.set_data(port, self.frames)
        else:
            job.set_source(port, self.count, lambda index: self.frames.part(index, 1))

    def is_alone(self, frames: int | None) -> bool:
        return self._is_one_image

    def batches(self) -> Iterator[Frames]:
        return self.frames.in_pieces()


class Level(InMemory):
    """A dark frame of one value, which the library takes as a single pixel."""

    def __init__(self, counts: float) -> None:
        super().__init__(np.full((1, 1), counts, np.float32))
        self._counts = counts

    def attach(self, job: Job, port: str | None) -> None:
        job.set(str(port), repr(self._counts))


class Lazy(Source):
    """An array of h5py, zarr, dask or xarray, read in blocks that follow its own chunks."""

    def __init__(self, array: Any) -> None:
        self._times: Array | None = None
        self._is_one_image = is_one_image(tuple(array.shape))
        chunks = getattr(array, "chunks", None)
        if _xarray.is_labelled(array):
            array = _xarray.without_spare_dimensions(array)
            axes = _xarray.axes_of(array)
            array, self._is_one_image = array.transpose(*axes.values()), "frames" not in axes
            stored = array.encoding.get("preferred_chunks", {}).get(axes.get("frames"), 1)
            chunks, self._times = (
                array.chunks or [stored],
                _xarray.times_of(array, axes.get("frames")),
            )
        self._array = array
        self.count = 1 if self._is_one_image else int(array.shape[0])
        frame_bytes = math.prod(array.shape[1:]) * np.dtype(array.dtype).itemsize
        chunk = int(np.max(chunks[0])) if chunks else 1
        self._block_frames = max(min(chunk, _MOST_BLOCK_BYTES // max(frame_bytes, 1)), 1)

    def _read(self, first: int, count: int) -> Array:
        """With all four axes."""
        part = self._array if self._is_one_image else self._array[first : first + count]
        pixels = np.asarray(part)[None] if self._is_one_image else np.asarray(part)
        return pixels if pixels.ndim == 4 else pixels[..., None]

    def whole(self) -> Array:
        return self._read(0, self.count or 0)

    def attach(self, job: Job, port: str | None) -> None:
        # Two blocks, as a sliding median reads ahead of the frame in hand.
        block_at = functools.lru_cache(2)(lambda first: self._read(first, self._block_frames))
        metadata = {}
        if self._times is not None and len(self._times) > 1:
            metadata["interval_s"] = float(np.median(np.diff(self._times)))

        def frame_at(index: int) -> Frames:
            place = index % self._block_frames
            time = {} if self._times is None else {"time_s": float(self._times[index])}
            return Frames(block_at(index - place)[place : place + 1], metadata | time)

        job.set_source(port, self.count, frame_at)

    def is_alone(self, frames: int | None) -> bool:
        return self._is_one_image


class Files(Source):
    """Files, folders and patterns, which the job opens itself."""

    def __init__(self, inputs: list[str]) -> None:
        self.inputs = inputs

    def attach(self, job: Job, port: str | None) -> None:
        if port is None:
            for path in self.inputs:
                job.add_input(path)
        elif len(self.inputs) == 1:
            job.set(port, self.inputs[0])
        else:
            self.opened().attach(job, port)

    def opened(self) -> "Selection":
        files = OpenFiles(self.inputs, {})
        return Selection(files, range(files.count))

    def is_alone(self, frames: int | None) -> bool:
        return frames == 1


class Selection(Source):
    """The frames of a Recording."""

    def __init__(self, files: OpenFiles, numbers: range) -> None:
        if not numbers:
            raise UsageError("the selection holds no frame")
        self.files, self.numbers, self.count = files, numbers, len(numbers)

    def _read(self, job: Job, port: str | None, numbers: range) -> None:
        def read(index: int, place: Any) -> int:
            return self.files.read_into(job.context, numbers[index], place)

        job.set_reader(port, len(numbers), read)

    def attach(self, job: Job, port: str | None) -> None:
        """The job gets the whole of a main input, as its medians ignore the selection."""
        if port is not None:
            return self._read(job, port, self.numbers)
        whole = range(self.files.count)
        if self.numbers.step > 0 and self.files.is_plain:
            Files(self.files.paths).attach(job, None)
            for name, value in self.files.options.items():
                job.set(name, value)
        else:
            self._read(job, None, whole := whole[:: 1 if self.numbers.step > 0 else -1])
        if self.numbers != whole:
            first, last = whole.index(self.numbers[0]), whole.index(self.numbers[-1])
            job.set("frames", f"{first}:{last + 1}:{abs(self.numbers.step)}".removesuffix(":1"))

    def is_alone(self, frames: int | None) -> bool:
        return self.files.count == 1


def _is_array(value: object) -> bool:
    return any(hasattr(value, name) for name in ("__array__", "__array_interface__", "__dlpack__"))


def _is_lazy(value: Any) -> bool:
    """It looks like a stack, but does not offer its memory."""
    is_stack = all(hasattr(value, name) for name in ("shape", "dtype", "__getitem__"))
    is_in_memory = hasattr(type(value), "__array_interface__") or hasattr(value, "__dlpack__")
    return is_stack and not is_in_memory and 2 <= len(value.shape) <= 4 and 0 not in value.shape


def _is_ragged(images: Iterable[Any]) -> bool:
    return len({image.shape for image in images if getattr(image, "ndim", 0) >= 2}) > 1


def as_source(value: Any) -> Source:
    if isinstance(value, Source):
        return value
    if isinstance(value, Recording):
        return Selection(value._files, value._numbers)
    if _xarray.is_labelled(value) or _is_lazy(value):
        return Lazy(value)
    first = value[0] if isinstance(value, list | tuple) and value else value
    if isinstance(value, Iterator):
        # Such as Path.glob's, or a camera's.
        head = list(itertools.islice(value, 1))
        value = itertools.chain(head, value)
        first = head[0] if head and isinstance(head[0], str | os.PathLike) else value
    if isinstance(first, str | os.PathLike):
        return Files(path_list(value))
    if _is_array(value):
        return InMemory(value)
    if first is not value and peer_of(first) is NUMPY and not _is_ragged(value):
        if _xarray.is_labelled(first):
            return InMemory(np.concatenate([Lazy(image).whole() for image in value]))
        return InMemory(value)
    if isinstance(value, Iterable):
        return Live(value)
    raise TypeError(f"give an array, a recording, files or an iterable, not {type(value).__name__}")
