"""Writes the type stubs of the operations: python -m cornu._stubs FOLDER"""

import ast
import sys
import textwrap
from pathlib import Path

from ._catalog import DESCRIPTORS, Descriptor
from ._signatures import Verbatim, docstring_of, signature_of

_IMPORTS = """\
from collections.abc import Sequence
from typing import Any, Literal, overload

from cornu._memory import Array
from cornu._source import Images
from cornu._table import FilePath, TableLike
"""


def _definition(descriptor: Descriptor) -> str:
    name, signature = descriptor.name.rpartition(".")[2], signature_of(descriptor)
    docstring = docstring_of(descriptor).replace("\\", "\\\\").replace('"', '\\"')
    body = textwrap.indent(f'"""{docstring}"""\n', "    ")
    optional = [port.argument for port in descriptor.optional_outputs]
    if not optional:
        return f"def {name}{signature}:\n{body}"
    never = Verbatim("Literal[False]")
    plain = signature.replace(
        parameters=[
            parameter.replace(annotation=never) if parameter.name in optional else parameter
            for parameter in signature.parameters.values()
        ]
    )
    more = signature.replace(return_annotation=Verbatim("Any"))
    return "".join(f"@overload\ndef {name}{variant}:\n{body}" for variant in (plain, more))


def _package_head(families: list[str]) -> str:
    """What __init__.py has beside the operations."""
    source = ast.parse(Path(__file__).with_name("__init__.py").read_text())
    public = vars(sys.modules["cornu"])["__all__"]
    imports = [ast.unparse(node) for node in source.body if isinstance(node, ast.ImportFrom)]
    imports += [f"from . import {family}" for family in families]
    return "\n".join([*imports, f"__all__ = {public}", "__version__: str", ""])


def write_stubs(folder: Path) -> None:
    modules: dict[str, list[str]] = {"": []}
    for name, descriptor in DESCRIPTORS.items():
        modules.setdefault(name.rpartition(".")[0], []).append(_definition(descriptor))
    for family, definitions in modules.items():
        head = "from cornu._table import Table\n" if family else _package_head(list(modules)[1:])
        text = "\n".join([_IMPORTS + head, *definitions])
        (folder / f"{family or '__init__'}.pyi").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_stubs(Path(sys.argv[1]))
