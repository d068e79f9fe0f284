"""All that decides a run's results, so that a rerun never mixes in parts of another."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from .._engine import Data
from .._errors import UsageError, warn
from .._frames import Frames
from .._settings import Settings
from .._source import FileSource

FORMAT_VERSION = 1


def _digest_of_files(paths: list[str]) -> str:
    """Without their folders, so that a recording may move."""
    digest = hashlib.sha256()
    for path in paths:
        facts = os.stat(path)
        digest.update(os.fsencode(f"{os.path.basename(path)}/{facts.st_size}/{facts.st_mtime_ns}/"))
    return digest.hexdigest()[:16]


def _digest_of_data(data: Data) -> str:
    arrays = {"": data.pixels} if isinstance(data, Frames) else dict(data)
    digest = hashlib.sha256()
    for name in arrays:
        array = np.asarray(arrays[name], str if arrays[name].dtype == object else None)
        digest.update(f"{name}/{array.shape}/{array.dtype}/".encode() + array.tobytes())
    return digest.hexdigest()[:16]


def identity_of(settings: Settings, source: FileSource) -> dict[str, Any]:
    numbers = source.numbers
    choices = {
        "operation": settings.descriptor.name,
        "the recording (a file's name, size or time)": _digest_of_files(source.sequence.paths),
        "the selection of frames": f"{numbers.start}:{numbers.stop}:{numbers.step}",
        "the set of outputs": ",".join(port.name for port in settings.outputs),
        **source.sequence.options,
        **settings.parameters,
        **{port: _digest_of_data(data) for port, data in settings.constants.items()},
    }
    if settings.median_window is not None:
        choices["background"] = f"median:{settings.median_window}".removesuffix(":0")
    return {
        "format": "cornu-parts",
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "choices": choices,
    }


def compare_identities(earlier: dict[str, Any], now: dict[str, Any], folder: Path) -> None:
    if earlier.get("format_version") != FORMAT_VERSION:
        raise UsageError(f"{folder} needs a later release than {__version__}")
    before, after = earlier.get("choices", {}), now["choices"]
    for name in {**after, **before}:
        if before.get(name) != after.get(name):
            raise UsageError(
                f"{folder}: {name} has changed from {before.get(name, 'its default')} to "
                f"{after.get(name, 'its default')}; repeat the earlier call, or delete the folder "
                "to start over"
            )
    if earlier.get("version") != __version__:
        warn(f"the earlier frames were done with version {earlier.get('version')}")
