"""Inputs that hold for all frames, and median backgrounds, by the rules of docs/recordings.md."""

import ctypes
from collections.abc import Iterable, Iterator

import numpy as np

from ._context import DeviceOptions, shared_context
from ._errors import DataError, UsageError
from ._frames import Frames, in_library_type, unwrap, wrap
from ._library import Handle, c
from ._peers import NUMPY, peer_of
from ._source import Seekable, Source, warn_of_skip

_FEWEST_FRAMES, _LONGEST_WINDOW = 3, 255
_FEWEST_SAMPLES, _MOST_SAMPLES, _MOST_SAMPLE_BYTES = 15, 101, 1 << 30


def median_window(port: str, value: object) -> int | None:
    """N for "median:N", 0 for "median", and None for anything else."""
    if port != "background" or not isinstance(value, str) or value.split(":")[0] != "median":
        return None
    if value == "median":
        return 0
    length = value.removeprefix("median:")
    if not length.isdecimal() or not _FEWEST_FRAMES <= int(length) <= _LONGEST_WINDOW:
        raise UsageError(f"background: in {value}, the length must be from 3 to 255")
    return int(length)


class Medians:
    """Taken by the library, on the host."""

    def __init__(self, dark: Frames | None, threads: int | None) -> None:
        self._dark = dark
        self._options = DeviceOptions("cpu", threads)

    def _of(self, frames: Iterable[Frames], is_lit: bool) -> Frames:
        context, median = shared_context(self._options), Handle(c.array_release)

        def dense(frame: Frames) -> Handle:
            if peer_of(frame.pixels) is not NUMPY:
                raise UsageError("a median is taken on the host; give the dark frame there too")
            pixels = np.require(in_library_type(frame.pixels), requirements=["C", "ALIGNED"])
            return wrap(context, Frames(pixels))

        arrays = list(map(dense, frames))
        dark = None if self._dark is None else dense(self._dark)
        handles = (ctypes.c_void_p * len(arrays))(*(array._as_parameter_ for array in arrays))
        context.run(lambda: c.median(context, handles, len(arrays), is_lit, dark, median.place))
        return unwrap(context, median)

    def of_constant(self, port: str, source: Source) -> Frames:
        """The only frame, or the median of a stack of backgrounds or dark frames."""
        if not isinstance(source, Seekable):
            raise TypeError(f"{port}: give an array or files")
        if source.count == 1:
            for frame in source.batches():
                return frame
            raise DataError(f"{port}: its only frame is damaged")
        if port not in ("background", "dark") or not source.count:
            raise DataError(f"{port}: there are {source.count} frames; give one image")
        frames = []
        for sample in _samples(source, source.numbers):
            if isinstance(sample, DataError):
                raise sample
            frames.append(sample)
        return self._of(frames, is_lit=port == "background")

    def of_recording(self, source: Source) -> Frames:
        """It ignores the selection, so that a frame's result does not depend on that."""
        source = _seekable(source)
        frames = [f for f in _samples(source, range(source.total)) if isinstance(f, Frames)]
        if len(frames) < _FEWEST_FRAMES:
            raise DataError(f"background: median needs at least 3 sound frames, not {len(frames)}")
        return self._of(frames, is_lit=True)

    def sliding(self, source: Source, length: int) -> Iterator[tuple[Frames, Frames]]:
        """Each sound frame with its background. At the ends, the window moves inwards."""
        source = _seekable(source)
        held: dict[int, Frames | DataError] = {}
        for number in source.numbers:
            end = min(max(number - length // 2, 0) + length, source.total)
            window = range(max(end - length, 0), end)
            missing = [other for other in window if other not in held]
            held.update(zip(missing, source.read_each(missing), strict=True))
            held = {other: held[other] for other in window}
            frame, sound = held[number], [f for f in held.values() if isinstance(f, Frames)]
            if isinstance(frame, DataError):
                warn_of_skip(number, frame)
            elif len(sound) < 2:
                warn_of_skip(number, "background: a median needs other sound frames nearby")
            else:
                yield frame, self._of(sound, is_lit=True)


def _seekable(source: Source) -> Seekable:
    if not isinstance(source, Seekable):
        raise UsageError("background: a median needs an array or files, which can be read twice")
    return source


def _samples(source: Seekable, numbers: range) -> Iterator[Frames | DataError]:
    affordable = _MOST_SAMPLE_BYTES // source.frame_bytes
    count = min(len(numbers), max(_FEWEST_SAMPLES, min(affordable, _MOST_SAMPLES)))
    places = (index * (len(numbers) - 1) // max(count - 1, 1) for index in range(count))
    return source.read_each([numbers[place] for place in places])
