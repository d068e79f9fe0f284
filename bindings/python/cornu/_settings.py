"""A user's keyword arguments, sorted by what the descriptor says they are."""

import difflib
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ._catalog import Descriptor, Field
from ._job import Job
from ._source import Files, Level, Source, as_source
from ._table import FilePath, Table, as_table
from ._values import field_text


class TableFile:
    """A table that the job reads itself, so that it finds the parameter file beside it."""

    def __init__(self, path: FilePath) -> None:
        self.path = os.fspath(path)

    def attach(self, job: Job, port: str | None) -> None:
        if port is None:
            job.add_input(self.path)
        else:
            job.set(port, self.path)


Input: TypeAlias = Source | Table | TableFile


def input_of(port: Field, value: Any) -> Input:
    if port.name == "dark" and isinstance(value, numbers.Real):
        return Level(float(value))
    return as_table(value) if port.type == "table" else as_source(value)


def attach(job: Job, port: str | None, given: Input) -> None:
    if isinstance(given, Table):
        job.set_data(port, given)
    else:
        given.attach(job, port)


def check_names(owner: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            hints = [f"; did you mean '{hint}'?" for hint in difflib.get_close_matches(name, known)]
            raise TypeError(f"{owner} has no argument '{name}'{''.join(hints[:1])}")


class Settings:
    """All arguments but the main input. It pickles."""

    def __init__(self, descriptor: Descriptor, arguments: Mapping[str, Any]) -> None:
        fields = (*descriptor.parameters, *descriptor.other_inputs, *descriptor.optional_outputs)
        check_names(descriptor.name, arguments, [field.argument for field in fields])
        given = {name: value for name, value in arguments.items() if value is not None}
        self.descriptor = descriptor
        self.parameters = {
            field.name: field_text(field, given[field.argument])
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
        self.inputs = {
            port.name: input_of(port, value)
            for port in descriptor.other_inputs
            if not isinstance(value := given.get(port.argument, "none"), str) or value != "none"
        }

    @property
    def is_per_frame(self) -> bool:
        """Whether each frame gives its own result, at once."""
        flag = self.parameters.get(self.descriptor.stream_flag, "false")
        return self.descriptor.reach == "frame" and flag.lower() in ("false", "no", "off", "0")

    @property
    def takes_median(self) -> bool:
        """Whether the background is to come from the main input, which only a job can do."""
        background = self.inputs.get("background")
        name = background.inputs[0] if isinstance(background, Files) else ""
        return name.lower().split(":")[0] == "median"

    def main_input(self, value: Any) -> Input | None:
        port = self.descriptor.main_input
        if (value is None) != (port is None):
            problem = f"needs the input '{port.argument}'" if port else "takes no input"
            raise TypeError(f"{self.descriptor.name} {problem}")
        if self.descriptor.origin and isinstance(value, str | os.PathLike):
            return TableFile(value)
        return input_of(port, value) if port else None

    def apply(self, job: Job, main: Input | None) -> None:
        for name, text in self.parameters.items():
            job.set(name, text)
        for port, given in self.inputs.items():
            attach(job, port, given)
        if main is not None:
            attach(job, None, main)
