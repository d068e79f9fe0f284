"""Recordings: frames that are read when they are asked for."""

import math
import operator
import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex, TypeAlias, overload

import numpy as np

from ._context import Context
from ._errors import DataError
from ._frames import Frames, unwrap, without_spare_axes
from ._library import Handle, c, word_list
from ._memory import Array
from ._table import FilePath, unwrap_table
from ._values import as_text

Paths: TypeAlias = FilePath | Iterable[FilePath]


def path_list(paths: Paths) -> list[str]:
    return [
        os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]


def is_list(path: str) -> bool:
    return path.startswith("@") and not os.path.exists(path)


def full_path(path: str) -> str:
    return f"@{os.path.abspath(path[1:])}" if is_list(path) else os.path.abspath(path)


class OpenFiles:
    """A cornu_recording that any thread may read. It pickles, with full paths."""

    def __init__(self, inputs: list[str], options: dict[str, str]) -> None:
        self.options = options
        self._lock = threading.Lock()
        context, recording, table = Context(), Handle(c.recording_release), Handle(c.table_release)
        self._open(context, inputs, recording)
        context.check(c.recording_files(context, recording, table.place))
        files = unwrap_table(table)
        self.count: int = c.recording_frames(recording)
        self.paths = [os.path.abspath(path) for path in files["file"]]
        # The paths alone would lose the order of a list, and name the files of a gap.
        self.is_plain = not any(map(is_list, inputs)) and all(map(os.path.exists, self.paths))
        self._inputs = self.paths if self.is_plain else list(map(full_path, inputs))
        self.sound = files[files["error"] == ""]  # see cornu_recording_files
        self._recordings: dict[int, Handle] = {}  # by process, as a fork shares open files

    def _open(self, context: Context, inputs: list[str], recording: Handle) -> None:
        options = word_list(word for pair in self.options.items() for word in pair)
        context.check(c.recording_open(context, word_list(inputs), options, recording.place))

    def read_into(self, context: Context, number: int, place: Any) -> int:
        """See cornu_recording_read."""
        with self._lock:
            recording = self._recordings.setdefault(os.getpid(), Handle(c.recording_release))
            if not recording:
                self._open(context, self._inputs, recording)
            return int(c.recording_read(context, recording, number, place))

    def read(self, number: int) -> Frames:
        context, array = Context(), Handle(c.array_release)
        context.check(self.read_into(context, number, array.place))
        if not array:
            raise DataError(f"{self.paths[0]}: the recording now ends before frame {number}")
        return unwrap(context, array)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_recordings": {}, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())


class Recording:
    """What `cornu.open` gives. An index reads one frame, and a slice is another recording, whose
    frames keep their numbers. `numpy.asarray` reads all frames."""

    def __init__(self, files: OpenFiles, numbers: range) -> None:
        self._files = files
        self._numbers = numbers

    @property
    def files(self) -> list[str]:
        return list(self._files.paths)

    @property
    def shape(self) -> tuple[int, ...]:
        """(frames, height, width), and channels if there are several."""
        sizes = [int(self._files.sound[axis][0]) for axis in ("height", "width", "channels")]
        return (len(self), *sizes[: 3 if sizes[2] > 1 else 2])

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(str(self._files.sound["dtype"][0]))

    @property
    def info(self) -> dict[str, float]:
        """Those of bit_depth, pixel_um, interval_s and exposure_s that the files tell."""
        names = ("bit_depth", "pixel_um", "interval_s", "exposure_s")
        values = {name: float(self._files.sound[name][0]) for name in names}
        return {name: value for name, value in values.items() if not math.isnan(value)}

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, key: SupportsIndex) -> Array: ...
    @overload
    def __getitem__(self, key: slice) -> "Recording": ...
    def __getitem__(self, key: SupportsIndex | slice) -> "Array | Recording":
        if isinstance(key, slice):
            return Recording(self._files, self._numbers[key])
        if not -len(self) <= operator.index(key) < len(self):
            raise IndexError(f"there is no frame {key} among {len(self)}")
        pixels: Array = without_spare_axes(self._files.read(self._numbers[key]).pixels, True)
        return pixels

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        stack = np.empty(self.shape, dtype or self.dtype)
        for index, frame in enumerate(self):
            stack[index] = frame
        return stack

    def __repr__(self) -> str:
        return f"<cornu.Recording {self.shape} {self.dtype} from {self._files.paths[0]}>"


def open(
    inputs: Paths,
    *,
    series: str | int | None = None,
    channel: str | int | None = None,
    slice: int | None = None,
    raw: str | None = None,
    stored: bool = False,
) -> Recording:
    """Opens files, a folder or a pattern as one recording, in natural order. It reads headers only.

    series: read one position or data set: its name, or a number from 0.
    channel: read one channel: its name, a number from 0, "grey", "red", "green", "blue" or "alpha".
    slice: read one plane of each z stack, by its number from 0.
    raw: the files are bare frames, such as "1280x1024:Mono12p".
    stored: leave a camera's black level, curve and time stamp in the pixels.
    """
    axes = {"series": series, "channel": channel, "slice": slice}
    given = {**axes, "raw": raw, "stored": stored or None}
    options = {name: as_text(value) for name, value in given.items() if value is not None}
    files = OpenFiles(path_list(inputs), options)
    sound = files.sound
    for name in "height", "width", "channels", "dtype":
        for other in sound["file"][sound[name] != sound[name][0]]:
            raise DataError(f"{other} and {sound['file'][0]} differ in {name}; they make no stack")
    return Recording(files, range(files.count))
