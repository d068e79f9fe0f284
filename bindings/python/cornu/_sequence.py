"""The files of a recording as one sequence of frames, numbered and timed as a job does it."""

import collections
import contextvars
import math
import os
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ._context import Context
from ._errors import DataError, UsageError
from ._frames import Frames, unwrap
from ._job import inspect_files
from ._library import Handle, c, encode, option_list
from ._memory import Array

_MOST_READERS = 8


class _Cursor:
    """One thread's open file."""

    def __init__(self, options: dict[str, str]) -> None:
        self.context = Context()
        self._options = options
        self._path = ""
        self._reader = Handle(c.reader_release)

    def reader_of(self, path: str) -> Handle:
        if path != self._path:
            reader, options = Handle(c.reader_release), option_list(self._options)
            self.context.check(c.reader_open(self.context, encode(path), options, reader.place))
            self._path, self._reader = path, reader
        return self._reader


class FileSequence:
    """Any thread may read. It pickles, and has full paths, so that other machines can read too."""

    def __init__(
        self, inputs: list[str], options: dict[str, str], left_out: Collection[str] = ()
    ) -> None:
        """Files that are `left_out` count only where they are named one by one."""
        if "-" in inputs:
            raise UsageError("standard input cannot be opened as a recording")
        files = inspect_files(inputs, options)
        if left_out:
            unwanted = set(map(os.path.realpath, left_out)) - set(map(os.path.realpath, inputs))
            files = files[np.array([os.path.realpath(f) not in unwanted for f in files["file"]])]
        sound = files[files["error"] == ""]
        if len(sound) == 0:
            raise DataError(f"{inputs[0]} holds no frames of its own")
        if np.isnan(files["frames"]).any():
            raise UsageError(f"{inputs[0]}: a pipe cannot be opened as a recording")
        self.options = options
        self._names = files["file"]
        self.paths = [os.path.abspath(path) for path in self._names]
        self.dtype = str(sound["dtype"][0])
        self.frame_shape = tuple(int(sound[axis][0]) for axis in ("height", "width", "channels"))
        self._ends = np.cumsum(files["frames"]).astype(np.int64)
        self._idle: dict[int, list[_Cursor]] = {}  # by process, as a fork shares open files
        self._differences = [
            f"{other} and {sound['file'][0]} differ in {name}"
            for name in ("height", "width", "channels", "dtype")
            for other in sound["file"][sound[name] != sound[name][0]][:1]
        ]
        self._read_clocks([os.path.abspath(path) for path in sound["file"]])

    def require_alike(self) -> None:
        if self._differences:
            raise DataError(f"{self._differences[0]}; the frames of one recording must be alike")

    def _read_clocks(self, paths: list[str]) -> None:
        cursor = _Cursor(self.options)
        first = cursor.reader_of(paths[0])
        names = ("time_s", "interval_s", "exposure_s", "bit_depth", "pixel_um", "sequential")
        self.metadata = {name: float(c.reader_get(first, name.encode())) for name in names}
        self._clocks_restart = False
        previous_s = self.metadata["time_s"]
        for path in paths[1:]:
            start_s = c.reader_get(cursor.reader_of(path), b"time_s")
            if not start_s > previous_s:
                self._clocks_restart = True
                break
            previous_s = start_s
        self._idle[os.getpid()] = [cursor]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle": {}}

    def __len__(self) -> int:
        return int(self._ends[-1])

    @property
    def has_times(self) -> bool:
        is_clocked = not self._clocks_restart and not math.isnan(self.metadata["time_s"])
        return is_clocked or not math.isnan(self.metadata["interval_s"])

    def names_of(self, numbers: Array) -> Array:
        """The file of each of these frames, as the user named it."""
        return self._names[self._ends.searchsorted(numbers, "right")]

    def read(self, number: int) -> Frames:
        file = int(self._ends.searchsorted(number, "right"))
        index = number - (int(self._ends[file - 1]) if file else 0)
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            cursor = idle.pop()
        except IndexError:
            cursor = _Cursor(self.options)
        try:
            reader, array = cursor.reader_of(self.paths[file]), Handle(c.array_release)
            cursor.context.check(c.reader_read(cursor.context, reader, index, array.place))
            if not array:
                raise DataError(f"{self.paths[file]}: the file ends before this frame")
            frame = unwrap(cursor.context, array)
        finally:
            idle.append(cursor)
        frame.metadata["frame"] = number
        if self._clocks_restart:
            frame.metadata["time_s"] = number * self.metadata["interval_s"]
        elif len(self.paths) > 1 and "time_s" in frame.metadata:
            frame.metadata["time_s"] -= self.metadata["time_s"]
        return frame

    def _try_read(self, number: int) -> Frames | DataError:
        try:
            return self.read(number)
        except DataError as damage:
            return damage

    def read_each(
        self, numbers: Collection[int], threads: int | None
    ) -> Iterator[Frames | DataError]:
        """Each frame, or what is wrong with it. With threads to spare, they are decoded ahead."""
        readers = min(threads or len(os.sched_getaffinity(0)), _MOST_READERS, len(numbers))
        if readers <= 1 or self.metadata["sequential"]:
            yield from map(self._try_read, numbers)
            return
        ahead: collections.deque[Future[Frames | DataError]] = collections.deque()
        with ThreadPoolExecutor(readers, "cornu-reader") as pool:
            for number in numbers:
                ahead.append(pool.submit(contextvars.copy_context().run, self._try_read, number))
                if len(ahead) > readers:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
