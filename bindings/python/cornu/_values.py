"""Python values as the text that the library's parameters take."""

import json
import os

import numpy as np

from ._catalog import Field


def as_text(value: object, pair_separator: str = ":") -> str:
    """A tuple of up to three is a range. A list has commas, and semicolons between its rows."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, tuple) and len(value) <= 3:
        return pair_separator.join(map(as_text, value))
    if isinstance(value, list | tuple):
        if any(isinstance(row, list | tuple | np.ndarray) for row in value):
            return ";".join(as_text(row, ",") for row in value)
        return ",".join(map(as_text, value))
    return json.dumps(value) if isinstance(value, dict) else str(value)


def field_text(field: Field, value: object) -> str:
    if field.type in ("size", "length_range") and isinstance(value, list | np.ndarray):
        value = tuple(value)
    elif field.type == "text" and isinstance(value, tuple) and len(value) != 2:
        value = list(value)  # such as a rectangle, or rows of weights; a pair is a range
    return as_text(value, "x" if field.type == "size" else ":")
