"""The descriptors of the library's operations, from which the rest of the package derives."""

import functools
import itertools
import keyword
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ._errors import UsageError
from ._library import c, decode


@dataclass(frozen=True)
class Field:
    """A port or a parameter: see cornu_field_get. A key that does not apply is empty."""

    name: str
    help: str
    type: str
    use: str
    default: str
    minimum: str
    maximum: str
    choices: str
    positional: str
    file: str
    path: str
    learnt_by: str
    per_row: str

    @property
    def argument(self) -> str:
        """Its name in Python."""
        return self.name + "_" * keyword.iskeyword(self.name)


@dataclass(frozen=True)
class Descriptor:
    name: str
    summary: str
    help: str
    reach: str
    pictures: str
    origin: str
    stream_flag: str
    inputs: tuple[Field, ...]
    outputs: tuple[Field, ...]
    parameters: tuple[Field, ...]

    @property
    def main_input(self) -> Field | None:
        return self.inputs[0] if self.inputs and self.inputs[0].use != "constant" else None

    @property
    def other_inputs(self) -> tuple[Field, ...]:
        return self.inputs[1:] if self.main_input else self.inputs

    @property
    def required_outputs(self) -> tuple[Field, ...]:
        return tuple(port for port in self.outputs if port not in self.optional_outputs)

    @property
    def optional_outputs(self) -> tuple[Field, ...]:
        return tuple(port for port in self.outputs[1:] if port.use != "required")


def _until_null(handle_at: Callable[[int], int | None]) -> Iterator[int | None]:
    return itertools.takewhile(bool, map(handle_at, itertools.count()))


def _read_field(handle: int | None) -> Field:
    return Field(*(decode(c.field_get(handle, key.encode())) for key in Field.__annotations__))


def _read_descriptor(handle: int | None) -> Descriptor:
    def text(key: bytes) -> str:
        return decode(c.descriptor_get(handle, key))

    def fields(role: int) -> tuple[Field, ...]:
        handles = _until_null(functools.partial(c.descriptor_field, handle, role))
        return tuple(map(_read_field, handles))

    keys = b"name summary help reach pictures origin stream_flag".split()
    name, summary, help, reach, pictures, origin, flag = map(text, keys)
    return Descriptor(name, summary, help, reach, pictures, origin, flag, *map(fields, range(3)))


DESCRIPTORS = {found.name: found for found in map(_read_descriptor, _until_null(c.descriptor_at))}


def find_descriptor(operation: str | Callable[..., object]) -> Descriptor:
    """From a name such as "holo.detect", or from the function `cornu.holo.detect`."""
    name = getattr(operation, "operation_name", operation)
    if not isinstance(name, str) or name not in DESCRIPTORS:
        raise UsageError(f"there is no operation {name!r}; there are {', '.join(DESCRIPTORS)}")
    return DESCRIPTORS[name]
