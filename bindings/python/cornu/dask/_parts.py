"""The results of some frames in a row, and the folder that keeps them for a rerun.

The folder has run.json (see _identity.py) and a file part-FIRST-END.npz for the positions
FIRST <= p < END of the selection. That holds the arrays, and under "contents" JSON text:
  warnings  a list of messages
  tables    for each port, its column names; column N is the array "PORT.N"
  images    for each port, the metadata of each piece; piece N is the array "PORT.N"
"""

import contextlib
import json
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._engine import Data, Piece
from .._errors import UsageError
from .._frames import Frames
from .._table import Table, concatenate
from ._identity import compare_identities


class Part:
    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.tables: dict[str, list[Table]] = {}
        self.images: dict[str, list[Frames]] = {}

    def add(self, port: str, data: Data) -> None:
        if isinstance(data, Table):
            self.tables.setdefault(port, []).append(data)
        else:
            # A copy, so that the operation can use its memory again.
            self.images.setdefault(port, []).append(Frames(data.pixels.copy(), data.metadata))

    def pieces(self) -> Iterator[Piece]:
        yield from ((port, concatenate(tables)) for port, tables in self.tables.items())
        yield from ((port, piece) for port, pieces in self.images.items() for piece in pieces)

    def save(self, file: IO[bytes]) -> None:
        contents = {
            "warnings": self.warnings,
            "tables": {port: tables[0].columns for port, tables in self.tables.items()},
            "images": {port: [p.metadata for p in pieces] for port, pieces in self.images.items()},
        }
        arrays: dict[str, Any] = {"contents": json.dumps(contents)}
        for port, tables in self.tables.items():
            table = concatenate(tables)
            arrays |= {f"{port}.{index}": table[name] for index, name in enumerate(table)}
        for port, pieces in self.images.items():
            arrays |= {f"{port}.{index}": piece.pixels for index, piece in enumerate(pieces)}
        np.savez(file, **arrays)

    @staticmethod
    def load(path: Path) -> "Part":
        part = Part()
        with np.load(path) as arrays:
            contents = json.loads(str(arrays["contents"]))
            part.warnings = contents["warnings"]
            for port, names in contents["tables"].items():
                columns = {name: arrays[f"{port}.{index}"] for index, name in enumerate(names)}
                part.tables[port] = [Table(columns)]
            for port, metadata in contents["images"].items():
                part.images[port] = [
                    Frames(arrays[f"{port}.{i}"], f) for i, f in enumerate(metadata)
                ]
        return part


@contextlib.contextmanager
def _whole_file(path: Path) -> Iterator[IO[bytes]]:
    unfinished = path.with_name(f"{path.name}.unfinished")
    with unfinished.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


class PartStore:
    def __init__(self, folder: Path, identity: dict[str, Any]) -> None:
        self._folder = folder
        self._record = folder / "run.json"
        folder.mkdir(parents=True, exist_ok=True)
        self._spans = sorted(self._find_spans(), key=lambda span: span.start)
        if self._spans:
            compare_identities(self._earlier_identity(), identity, folder)
        elif not self._record.exists() or self._earlier_identity():
            with _whole_file(self._record) as file:
                file.write(json.dumps(identity, indent=2).encode())

    def _earlier_identity(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError):
            earlier = json.loads(self._record.read_bytes())
            if isinstance(earlier, dict) and earlier.get("format") == "cornu-parts":
                return earlier
        raise UsageError(f"{self._record} is not Cornu's record of a run; choose another folder")

    def _find_spans(self) -> Iterator[range]:
        """A file that was cut short, as by a copy that broke off, is done anew."""
        for path in list(self._folder.iterdir()):
            if found := re.fullmatch(r"part-(\d+)-(\d+)\.npz", path.name):
                if zipfile.is_zipfile(path):
                    yield range(int(found[1]), int(found[2]))
                else:
                    path.unlink()

    def _path_of(self, span: range) -> Path:
        return self._folder / f"part-{span.start}-{span.stop}.npz"

    @property
    def frames_done(self) -> int:
        return sum(map(len, self._spans))

    def gaps(self, frames: int) -> list[range]:
        starts = [0, *(span.stop for span in self._spans)]
        ends = [*(span.start for span in self._spans), frames]
        if any(start > end for start, end in zip(starts, ends, strict=True)):
            raise UsageError(f"{self._folder}: its parts overlap, as two runs have used it at once")
        return [gap for gap in map(range, starts, ends) if gap]

    def add(self, span: range, part: Part) -> None:
        with _whole_file(self._path_of(span)) as file:
            part.save(file)
        self._spans.append(span)

    def parts(self) -> Iterator[Part]:
        """In frame order."""
        for span in sorted(self._spans, key=lambda span: span.start):
            yield Part.load(self._path_of(span))

    def remove(self) -> None:
        """Leaves the folder if something else is in it."""
        for path in [*self._folder.glob("part-*-*.npz*"), self._record]:
            path.unlink()
        with contextlib.suppress(OSError):
            self._folder.rmdir()
