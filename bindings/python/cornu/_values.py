"""Python values as the text that the library's parameters take."""

import codecs
import json
import os
from pathlib import Path

import numpy as np

from ._catalog import Field
from ._errors import FileError


def as_text(value: object, pair_separator: str = ":") -> str:
    """A tuple is a range. A list has commas, and semicolons between its rows."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, tuple):
        return pair_separator.join(map(as_text, value))
    if isinstance(value, list):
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


def _names_file(text: str) -> bool:
    """By the command's rule: it exists, or looks like a path."""
    return os.path.isfile(text) or bool(set(text) & set("./") and not set(text) & set("\n{"))


def _read_text(path: str) -> str:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def parameter_text(field: Field, value: object) -> str:
    """An operation opens no file: it takes the content, told from a name by its last line break."""
    text = field_text(field, value)
    if field.file and (isinstance(value, os.PathLike) or _names_file(text)):
        return _read_text(text) + "\n"
    return text
