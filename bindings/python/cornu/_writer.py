"""Writing frames and tables to files."""

import os
from typing import Any

from ._context import Context
from ._errors import UsageError
from ._frames import Frames, wrap
from ._library import Handle, c, decode, encode, word_list
from ._peers import NUMPY, peer_of
from ._progress import Progress, reporting
from ._source import as_source
from ._table import FilePath, as_table, is_table, wrap_table
from ._values import as_text


def write(
    path: FilePath,
    data: Any,
    *,
    range: str | tuple[float, float] | None = None,
    pixel_um: float | None = None,
    interval_s: float | None = None,
    progress: Progress = None,
) -> None:
    """Writes a table or frames, whole or not at all. The extension picks the format.

    data: a Table, DataFrame or dict; or an array, a recording, or an iterable of frames.
    range: the values that become black and white where PNG cannot hold the pixel type.
    pixel_um, interval_s: calibrate a TIFF file for ImageJ.
    progress: True shows a bar. A function is called with the frames done, and their total.
    """
    context, name = Context(), os.fspath(path)
    writer = Handle(c.writer_release, context)
    options = word_list([] if range is None else ["range", as_text(range)])
    context.check(c.writer_open(context, encode(name), options, writer.place))
    kind = "table" if is_table(data) else "image"
    if decode(c.writer_type(writer)) != kind:
        formats = ".csv, .nc or .vtk" if kind == "table" else ".tif, .png or .npy"
        raise UsageError(f"{name}: write {kind}s to {formats}")
    if kind == "table":
        context.check(c.writer_add_table(context, writer, wrap_table(context, as_table(data))))
    else:
        given = {"pixel_um": pixel_um, "interval_s": interval_s}
        metadata = {name: value for name, value in given.items() if value is not None}
        source, done = as_source(data), 0
        with reporting(progress, name) as report:
            for batch in source.singles() if progress and source.is_at_hand else source.batches():
                if peer_of(batch.pixels) is not NUMPY:
                    raise UsageError("the frames lie on a GPU; bring them to the host first")
                frames = wrap(context, Frames(batch.pixels, batch.metadata | metadata))
                context.check(c.writer_add(context, writer, frames))
                report(done := done + len(batch), source.count)
    context.check(c.writer_commit(context, writer))
