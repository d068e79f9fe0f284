"""A user's keyword arguments, sorted by what the descriptor says they are."""

import difflib
import os
from collections.abc import Mapping
from typing import Any

from ._catalog import Descriptor
from ._constants import Medians, median_window
from ._engine import Data
from ._frames import Frames
from ._source import Source, as_source
from ._table import as_table
from ._values import parameter_text


class Settings:
    """Files are read and fixed medians taken here, once. It pickles."""

    def __init__(
        self, descriptor: Descriptor, arguments: Mapping[str, Any], threads: int | None
    ) -> None:
        _check_names(descriptor, arguments)
        given = {name: value for name, value in arguments.items() if value is not None}
        self.descriptor = descriptor
        self.parameters = {
            field.name: parameter_text(field, given[field.argument])
            for field in descriptor.parameters
            if field.argument in given
        }
        for port in descriptor.optional_outputs:
            if isinstance(given.get(port.argument), str | os.PathLike):
                raise TypeError(f"{port.argument}: give True, and save the result with cornu.write")
        self.outputs = [
            port
            for port in descriptor.outputs
            if port not in descriptor.optional_outputs or given.get(port.argument)
        ]
        self.constants: dict[str, Data] = {}
        self.constant_files: list[str] = []
        self.median_window: int | None = None  # 0 for the whole recording
        # The background comes last, as its median needs the dark frame.
        for port in sorted(descriptor.other_inputs, key=lambda port: port.name == "background"):
            value = given.get(port.argument, "none")
            if isinstance(value, str) and value == "none":
                continue
            if (window := median_window(port.name, value)) is not None:
                self.median_window = window
            elif port.type == "table":
                self.constants[port.name] = as_table(value)
            else:
                source = as_source(value, threads)
                self.constant_files += source.paths
                self.constants[port.name] = self.medians(threads).of_constant(port.name, source)

    def source_of(self, frames: Any, threads: int | None) -> Source:
        return as_source(frames, threads, self.constant_files, bool(self.descriptor.pictures))

    def medians(self, threads: int | None) -> Medians:
        dark = self.constants.get("dark")
        return Medians(dark if isinstance(dark, Frames) else None, threads)

    def fix_background(self, source: Source, threads: int | None) -> None:
        """Takes the recording's median now, so that its parts need not."""
        if self.median_window == 0:
            self.constants["background"] = self.medians(threads).of_recording(source)
            self.median_window = None


def _check_names(descriptor: Descriptor, arguments: Mapping[str, Any]) -> None:
    fields = (*descriptor.parameters, *descriptor.other_inputs, *descriptor.optional_outputs)
    known = [field.argument for field in fields]
    for name in arguments:
        if name not in known:
            hints = [f"; did you mean '{hint}'?" for hint in difflib.get_close_matches(name, known)]
            raise TypeError(f"{descriptor.name} has no argument '{name}'{''.join(hints[:1])}")
