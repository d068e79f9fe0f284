"""Converts the parts that release 0.1.0 kept into the library's format.

Its folder has run.json, with the choices of the run, and a file part-FIRST-END.npz for each part.
That holds the arrays, and under "contents" JSON text:
  warnings  a list of messages, among them "frame N skipped: CAUSE"
  tables    for each port, its column names; column N is the array "PORT.N"
  images    for each port, the metadata of each piece; piece N is the array "PORT.N"

The records that they become are laid out in src/pipeline/record.h.
"""

import hashlib
import json
import math
import os
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import UsageError, warn
from .._frames import DTYPES, METADATA, Frames
from .._job import Data, Job
from .._prepared import resolve
from .._recording import OpenFiles
from .._source import Files, Selection
from .._table import Table
from ._parts import find_parts, path_of, write_whole
from ._work import OperationWork

_STEP_END, _VALUE, _RUN_END = 2, 3, 4


def _digest_of_files(paths: list[str]) -> str:
    lines = (
        f"{os.path.basename(path)}/{status.st_size}/{status.st_mtime_ns}/"
        for path, status in zip(paths, map(os.stat, paths), strict=True)
    )
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()[:16]


def _digest_of_data(data: Data) -> str:
    digest = hashlib.sha256()
    for name, values in ({"": data.pixels} if isinstance(data, Frames) else data).items():
        array = np.asarray(values, str if values.dtype == object else None)
        digest.update(f"{name}/{array.shape}/{array.dtype}/".encode() + array.tobytes())
    return digest.hexdigest()[:16]


def _selection_of(work: OperationWork) -> Selection:
    if isinstance(work.source, Selection):
        return work.source
    constants = (given for given in work.settings.inputs.values() if isinstance(given, Files))
    left_out = {os.path.realpath(path) for given in constants for path in given.inputs}
    left_out -= set(map(os.path.realpath, work.source.inputs))
    paths = OpenFiles(work.source.inputs, {}).paths
    files = OpenFiles([path for path in paths if os.path.realpath(path) not in left_out], {})
    return Selection(files, range(files.count))


def _choices_of(work: OperationWork, selection: Selection) -> dict[str, str]:
    settings, numbers = work.settings, selection.numbers
    parameters, constants = resolve(settings)
    background = settings.inputs.get("background")
    is_median = settings.takes_median and isinstance(background, Files)
    return {
        "operation": work.name,
        "the recording (a file's name, size or time)": _digest_of_files(selection.files.paths),
        "the selection of frames": f"{numbers.start}:{numbers.stop}:{numbers.step}",
        "the set of outputs": ",".join(port.name for port in settings.outputs),
        **selection.files.options,
        **parameters,
        **{port: _digest_of_data(data) for port, data in constants.items()},
        **({"background": background.inputs[0]} if is_median else {}),  # type: ignore[union-attr]
    }


def _read_record_of_run(path: Path) -> dict[str, Any]:
    try:
        earlier = json.loads(path.read_bytes())
    except (OSError, ValueError):
        earlier = None
    if not isinstance(earlier, dict) or earlier.get("format") != "cornu-parts":
        raise UsageError(f"{path} is not Cornu's record of a run; choose another folder")
    if earlier.get("format_version") != 1:
        raise UsageError(f"{path.parent} needs a later release")
    return earlier


def _numbers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def _text(text: str) -> bytes:
    return _numbers(len(encoded := os.fsencode(text))) + encoded


def _value(data: Data) -> bytes:
    if isinstance(data, Frames):
        pixels, metadata = data.pixels, [data.metadata.get(name, math.nan) for name in METADATA[:8]]
        head = _numbers(0, DTYPES.index(pixels.dtype.name), *pixels.shape)
        return head + struct.pack("<8d", *metadata) + _text("") + bytes(pixels.tobytes())
    content = _numbers(1, len(data), len(data.columns))
    for name, column in data.items():
        kind = "fiU".index(column.dtype.kind)
        cells = b"".join(map(_text, column)) if kind == 2 else column.tobytes()
        content += _text(name) + _numbers(kind) + cells
    return content


def _record(kind: int, frame: int, content: bytes) -> bytes:
    payload, checksum = _numbers(kind, frame) + content, 0xCBF29CE484222325
    for byte in payload:  # FNV-1a
        checksum = (checksum ^ byte) * 0x100000001B3 & 0xFFFFFFFFFFFFFFFF
    return _numbers(len(payload), checksum) + payload


def _records_of(path: Path, numbers: range) -> Iterator[bytes]:
    with np.load(path) as arrays:
        contents = json.loads(str(arrays["contents"]))
        tables = {
            port: Table({name: arrays[f"{port}.{index}"] for index, name in enumerate(names)})
            for port, names in contents["tables"].items()
        }
        images = [
            (port, Frames(arrays[f"{port}.{index}"], metadata))
            for port, pieces in contents["images"].items()
            for index, metadata in enumerate(pieces)
        ]
    damage = {}
    for message in contents["warnings"]:
        if skip := re.fullmatch(r"frame (\d+) skipped: (.*)", message):
            damage[int(skip[1])] = skip[2]
        else:
            warn(message)
    for frame in numbers:
        pieces: list[tuple[str, Data]] = [p for p in images if p[1].metadata["frame"] == frame]
        if frame not in damage:
            pieces += [(port, table[table["frame"] == frame]) for port, table in tables.items()]
        for port, data in pieces:
            yield _record(_VALUE, frame, _text(f"operation.{port}") + _value(data))
        yield _record(_STEP_END, frame, _text(damage.get(frame, "")))


def migrate_parts(folder: Path, work: OperationWork, job: Job) -> None:
    """Each old part goes only once its new form is in place, so a break loses nothing."""
    record, parts = folder / "run.json", find_parts(folder, "npz")
    if not parts and not record.exists():
        return
    earlier, selection = _read_record_of_run(record), _selection_of(work)
    before, after = earlier.get("choices", {}), _choices_of(work, selection)
    for name in {**after, **before} if parts else ():
        if before.get(name) != after.get(name):
            raise UsageError(
                f"{folder}: {name} has changed from {before.get(name, 'its default')} to "
                f"{after.get(name, 'its default')}; repeat the earlier call, or delete the folder "
                "to start over"
            )
    identity = json.loads(job.text("identity")) | {"version": earlier.get("version")}
    for span, path in parts:
        if zipfile.is_zipfile(path):  # else it was cut short, and is done anew
            heading = json.dumps(identity | {"part": [span.start, span.stop]}).encode() + b"\n"
            records = [*_records_of(path, selection.numbers[span.start : span.stop])]
            records += [_record(_RUN_END, 0, _text(""))] * (span.stop == selection.count)
            write_whole(path_of(folder, span), b"".join([heading, *records]))
        path.unlink()
    record.unlink()
