"""An operation's pieces, put together as its result."""

import collections
import functools
from collections.abc import Callable, Iterable
from typing import Any

from ._catalog import Field
from ._errors import DataError
from ._frames import without_spare_axes
from ._job import Data, Piece
from ._peers import NUMPY, peer_of
from ._table import Table, concatenate


class _Output:
    """A lone image stays where the library made it. Several are copied as they come, so that the
    library can use its memory again: into one block, if they are the frames that were expected."""

    def __init__(self) -> None:
        self._tables: list[Table] = []
        self._crops: list[Any] = []
        self._peer = NUMPY
        self._frame_shape: Any = None
        self._block: Any = None
        self._filled = 0
        self._rest: list[Any] = []

    def add(self, data: Data, expected_frames: int = 0) -> None:
        if isinstance(data, Table):
            self._tables.append(data)
            return
        pixels = data.pixels
        self._peer = peer = peer_of(pixels)
        if "row" in data.metadata:
            with peer.selected():
                self._crops.append(peer.copy(pixels[0]))
            return
        self._frame_shape = self._frame_shape or pixels.shape[1:]
        if pixels.shape[1:] != self._frame_shape:
            raise DataError("the results differ in size, so they make no stack")
        has_room = expected_frames > 1 and self._filled < expected_frames and not self._rest
        with peer.selected():
            if has_room and len(pixels) == 1:
                if self._block is None:
                    self._block = peer.empty(pixels, expected_frames)
                self._block[self._filled] = pixels[0]
                self._filled += 1
            else:
                self._rest.append(peer.copy(pixels) if self._rest else pixels)

    def value(self, is_alone: bool) -> Any:
        """A table, an array, a list of crops, or None if nothing came."""
        if self._crops:
            return self._crops
        parts = ([self._block[: self._filled]] if self._filled else []) + self._rest
        if not parts:
            return concatenate(self._tables) if self._tables else None
        with self._peer.selected():
            pixels = self._peer.concatenate(parts) if len(parts) > 1 else parts[0]
        return without_spare_axes(pixels, is_alone)


def outputs_by_name(pieces: Iterable[Piece]) -> dict[str, Any]:
    outputs: dict[str, _Output] = {}
    for name, data in pieces:
        outputs.setdefault(name, _Output()).add(data)
    return {name: output.value(is_alone=False) for name, output in outputs.items()}


@functools.cache
def _named_tuple(names: tuple[str, ...]) -> Any:
    kind: Any = collections.namedtuple("Outputs", names)  # type: ignore[misc]
    # Pickle cannot find a class that is made here.
    reduce = {"__reduce__": lambda self: (_named, (names, tuple(self))), "__slots__": ()}
    return type("Outputs", (kind,), reduce)


def _named(names: tuple[str, ...], values: Iterable[Any]) -> Any:
    return _named_tuple(names)(*values)


class Results:
    def __init__(self, ports: list[Field]) -> None:
        self._outputs = {port.name: _Output() for port in ports}
        self._ports = ports
        self.expected_frames = 0
        self.is_empty = True

    def add_all(self, pieces: Iterable[Piece]) -> None:
        for port, data in pieces:
            self.is_empty = False
            self._outputs[port].add(data, self.expected_frames)
            del data  # lets its memory serve for the next

    def value(self, is_alone: bool, convert: Callable[[Any], Any] = lambda value: value) -> Any:
        """The only output's, or a named tuple of all."""

        def value_of(port: Field) -> Any:
            value = self._outputs[port.name].value(is_alone)
            if port.per_row:
                return [convert(crop) for crop in value or []]
            return Table({}) if value is None and port.type == "table" else convert(value)

        values = list(map(value_of, self._ports))
        names = tuple(port.argument for port in self._ports)
        return values[0] if len(values) == 1 else _named(names, values)
