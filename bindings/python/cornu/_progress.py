"""The argument `progress`: a bar, or the caller's own function."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

# Frames that are done, and their total if that is known.
Report: TypeAlias = Callable[[int, Any], object]
Progress: TypeAlias = bool | Report | None


@contextlib.contextmanager
def reporting(progress: Progress, label: str) -> Iterator[Report]:
    if callable(progress) or not progress:
        yield progress or (lambda done, total: None)
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, unit="frame") as bar:

        def show(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
