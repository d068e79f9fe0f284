"""An operation's pieces, put together as its result."""

from collections.abc import Iterable
from typing import Any

from ._catalog import Field
from ._engine import Data, Piece
from ._errors import DataError
from ._frames import Frames, without_spare_axes
from ._peers import NUMPY, peer_of
from ._table import Table, concatenate


class _Stack:
    """A lone piece stays where the library made it. Several are copied as they come, so that the
    library can use its memory again: into one block, if they are the frames that were expected."""

    def __init__(self, expected: int) -> None:
        self._expected = expected
        self._peer = NUMPY
        self._frame_shape: Any = None
        self._block: Any = None
        self._filled = 0
        self._rest: list[Any] = []

    def add(self, pixels: Any) -> None:
        self._peer = peer = peer_of(pixels)
        self._frame_shape = self._frame_shape or pixels.shape[1:]
        if pixels.shape[1:] != self._frame_shape:
            raise DataError("the results differ in size, so they make no stack")
        has_room = self._expected > 1 and self._filled < self._expected and not self._rest
        with peer.selected():
            if has_room and len(pixels) == 1:
                if self._block is None:
                    self._block = peer.empty(pixels, self._expected)
                self._block[self._filled] = pixels[0]
                self._filled += 1
            else:
                self._rest.append(peer.copy(pixels) if self._rest else pixels)

    def whole(self) -> Any:
        parts = ([self._block[: self._filled]] if self._filled else []) + self._rest
        with self._peer.selected():
            return self._peer.concatenate(parts) if len(parts) > 1 else next(iter(parts), None)


class Results:
    def __init__(self, outputs: list[Field], expected_frames: int = 0) -> None:
        self._outputs = outputs
        self._stacks = {port.name: _Stack(expected_frames) for port in outputs}
        self._tables: dict[str, list[Table]] = {port.name: [] for port in outputs}
        self.is_empty = True

    def add(self, port: str, data: Data) -> None:
        self.is_empty = False
        if isinstance(data, Frames):
            self._stacks[port].add(data.pixels)
        else:
            self._tables[port].append(data)

    def add_all(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self.add(*piece)
            del piece  # lets its memory serve for the next

    def values(self, is_alone: bool) -> list[Any]:
        """For each output, a table, an array, or None if no image came."""

        def value(port: Field) -> Any:
            if port.type == "table":
                return concatenate(self._tables[port.name])
            pixels = self._stacks[port.name].whole()
            return None if pixels is None else without_spare_axes(pixels, is_alone)

        return list(map(value, self._outputs))


def one_or_tuple(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)
