"""Recordings: frames that are read when they are asked for."""

import math
import operator
from collections.abc import Iterator
from typing import Any, SupportsIndex, overload

import numpy as np

from ._frames import without_spare_axes
from ._job import Paths, path_list
from ._memory import Array
from ._sequence import FileSequence
from ._values import as_text


class Recording:
    """What `cornu.open` gives. An index reads one frame, and a slice is another recording, whose
    frames keep their numbers. `numpy.asarray` reads all frames."""

    def __init__(self, sequence: FileSequence, numbers: range) -> None:
        self._sequence = sequence
        self._numbers = numbers

    @property
    def files(self) -> list[str]:
        return list(self._sequence.paths)

    @property
    def shape(self) -> tuple[int, ...]:
        """(frames, height, width), and channels if there are several."""
        height, width, channels = self._sequence.frame_shape
        return (len(self), height, width, channels)[: 4 if channels > 1 else 3]

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._sequence.dtype)

    @property
    def info(self) -> dict[str, float]:
        """Those of bit_depth, pixel_um, interval_s and exposure_s that the files tell."""
        metadata = self._sequence.metadata
        names = ("bit_depth", "pixel_um", "interval_s", "exposure_s")
        return {name: metadata[name] for name in names if not math.isnan(metadata[name])}

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, key: SupportsIndex) -> Array: ...
    @overload
    def __getitem__(self, key: slice) -> "Recording": ...
    def __getitem__(self, key: SupportsIndex | slice) -> "Array | Recording":
        if isinstance(key, slice):
            return Recording(self._sequence, self._numbers[key])
        if not -len(self) <= operator.index(key) < len(self):
            raise IndexError(f"there is no frame {key} among {len(self)}")
        pixels: Array = without_spare_axes(self._sequence.read(self._numbers[key]).pixels, True)
        return pixels

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        stack = np.empty(self.shape, dtype or self.dtype)
        for index, frame in enumerate(self):
            stack[index] = frame
        return stack

    def __repr__(self) -> str:
        return f"<cornu.Recording {self.shape} {self.dtype} from {self._sequence.paths[0]}>"


def open(
    inputs: Paths, *, channel: str | int | None = None, raw: str | None = None, stored: bool = False
) -> Recording:
    """Opens files, a folder or a pattern as one recording, in natural order. It reads headers only.

    channel: read one channel: "grey", "red", "green", "blue", "alpha", or a number from 0.
    raw: the files are bare frames, such as "1280x1024:Mono12p".
    stored: leave a camera's black level and time stamp in the pixels.
    """
    given = {"channel": channel, "raw": raw, "stored": stored or None}
    options = {name: as_text(value) for name, value in given.items() if value is not None}
    sequence = FileSequence(path_list(inputs), options)
    sequence.require_alike()
    return Recording(sequence, range(len(sequence)))
