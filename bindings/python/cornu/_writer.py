"""Writing frames and tables to files."""

import os
from typing import Any

from ._context import Context
from ._engine import Data
from ._errors import UsageError
from ._frames import Frames, wrap
from ._library import Handle, c, decode, encode, option_list
from ._peers import NUMPY, peer_of
from ._source import as_source
from ._table import FilePath, Table, as_table, wrap_table
from ._values import as_text


class Writer:
    """The file appears on `commit`, or not at all."""

    def __init__(self, path: FilePath, options: dict[str, str] | None = None) -> None:
        self._context = context = Context()
        self._path = os.fspath(path)
        self._handle = Handle(c.writer_release, context)
        words = option_list(options or {})
        context.check(c.writer_open(context, encode(self._path), words, self._handle.place))

    def require(self, port_type: str) -> None:
        if decode(c.writer_type(self._handle)) != port_type:
            formats = ".csv or .vtk" if port_type == "table" else ".tif, .png or .npy"
            raise UsageError(f"{self._path}: write {port_type}s to {formats}")

    def add(self, data: Data) -> None:
        context = self._context
        if isinstance(data, Table):
            context.check(c.writer_add_table(context, self._handle, wrap_table(context, data)))
        elif peer_of(data.pixels) is NUMPY:
            context.check(c.writer_add(context, self._handle, wrap(context, data)))
        else:
            raise UsageError("the frames lie on a GPU; bring them to the host to write them")

    def commit(self) -> None:
        self._context.check(c.writer_commit(self._context, self._handle))


def write(
    path: FilePath,
    data: Any,
    *,
    range: str | tuple[float, float] | None = None,
    pixel_um: float | None = None,
    interval_s: float | None = None,
) -> None:
    """Writes a table or frames, whole or not at all. The extension picks the format.

    data: a Table, DataFrame or dict; or an array, a recording, or an iterable of frames.
    range: the values that become black and white where PNG cannot hold the pixel type.
    pixel_um, interval_s: calibrate a TIFF file for ImageJ.
    """
    writer = Writer(path, {} if range is None else {"range": as_text(range)})
    writer.require("table" if hasattr(data, "keys") else "image")
    if hasattr(data, "keys"):
        writer.add(as_table(data))
    else:
        given = {"pixel_um": pixel_um, "interval_s": interval_s}
        metadata = {name: value for name, value in given.items() if value is not None}
        for batch in as_source(data).batches():
            writer.add(Frames(batch.pixels, batch.metadata | metadata))
    writer.commit()
