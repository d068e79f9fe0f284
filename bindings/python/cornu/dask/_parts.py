"""The folder that keeps finished parts for a rerun.

part-FIRST-END.resume holds the positions FIRST <= p < END of the selection, and part-0-0.resume
what all parts share. The library writes and reads them, in the format of its resume files.
"""

import contextlib
import os
import re
from pathlib import Path

from .._errors import DataError, UsageError
from .._job import Job

SHARED = range(0, 0)


def path_of(folder: Path, span: range) -> Path:
    return folder / f"part-{span.start}-{span.stop}.resume"


def find_parts(folder: Path, extension: str) -> list[tuple[range, Path]]:
    """In frame order."""
    names = (re.fullmatch(rf"part-(\d+)-(\d+)\.{extension}", n) for n in os.listdir(folder))
    found = sorted((int(name[1]), int(name[2]), name[0]) for name in names if name)
    return [(range(first, end), folder / name) for first, end, name in found]


def write_whole(path: Path, content: bytes) -> None:
    unfinished = path.with_name(f"{path.name}.unfinished")
    with unfinished.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


class PartStore:
    """Hands each part to the job that joins them, which refuses those of another run."""

    def __init__(self, folder: Path, job: Job) -> None:
        self._folder, self._job = folder, job
        self._spans: list[range] = []
        self.shared: bytes | None = None
        parts = find_parts(folder, "resume")
        for span, path in parts:
            try:
                self._take(span)
            except DataError:
                path.unlink()  # cut short, as by a copy that broke off; it is done anew
            except UsageError as refusal:
                if any(span for span, _ in parts):
                    raise UsageError(f"{refusal}, with all others in {folder}") from None
                path.unlink()  # of a run that did no frame

    def _take(self, span: range) -> None:
        self._job.add_part(path_of(self._folder, span))
        if span:
            self._spans.append(span)
        else:
            self.shared = path_of(self._folder, span).read_bytes()

    def add(self, span: range, content: bytes) -> None:
        write_whole(path_of(self._folder, span), content)
        self._take(span)

    @property
    def frames_done(self) -> int:
        return sum(map(len, self._spans))

    def gaps(self, frames: int) -> list[range]:
        spans = sorted(self._spans, key=lambda span: span.start)
        starts = [0, *(span.stop for span in spans)]
        ends = [*(span.start for span in spans), frames]
        if any(start > end for start, end in zip(starts, ends, strict=True)):
            raise UsageError(f"{self._folder}: its parts overlap, as two runs have used it at once")
        return [gap for gap in map(range, starts, ends) if gap]

    def remove(self) -> None:
        """Leaves the folder if something else is in it."""
        for path in self._folder.glob("part-*-*.resume*"):
            path.unlink()
        with contextlib.suppress(OSError):
            self._folder.rmdir()
