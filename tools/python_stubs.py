"""Writes the type stubs of the Python package's operations: python_stubs.py FOLDER

They derive from the descriptors of the library in $CORNU_BUILD.
"""

import ast
import sys
import textwrap
from pathlib import Path
from types import ModuleType

PACKAGE = Path(__file__).resolve().parent.parent / "bindings/python/cornu"

# The package without its __init__.py, which would make NumPy a need of the build.
sys.modules["cornu"] = ModuleType("cornu")
sys.modules["cornu"].__path__ = [str(PACKAGE)]

from cornu._catalog import DESCRIPTORS, Descriptor  # noqa: E402
from cornu._signatures import Verbatim, docstring_of, result_type, signature_of  # noqa: E402

IMPORTS = """\
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

from cornu._memory import Array
from cornu._progress import Progress
from cornu._source import Images
from cornu._table import FilePath, TableLike
"""


def outputs_class(descriptor: Descriptor) -> str:
    ports = descriptor.required_outputs
    fields = "".join(f"    {port.argument}: {result_type(port)}\n" for port in ports)
    name = signature_of(descriptor).return_annotation
    return f"class {name}(NamedTuple):\n{fields}\n" if len(ports) > 1 else ""


def definition(descriptor: Descriptor) -> str:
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


def package_head(families: list[str]) -> str:
    """What __init__.py has beside the operations."""
    statements = ast.parse((PACKAGE / "__init__.py").read_text()).body
    lines = [ast.unparse(statement) for statement in statements]
    kept = [line for line in lines if line.startswith(("from .", "__all__ ="))]
    names = sorted({name.split(".")[0] for name in DESCRIPTORS})
    imports = [f"from . import {family}" for family in families]
    return "\n".join([*kept, *imports, f"__all__ += {names}", "__version__: str", ""])


def write_stubs(folder: Path) -> None:
    modules: dict[str, list[str]] = {"": []}
    for name, descriptor in DESCRIPTORS.items():
        modules.setdefault(name.rpartition(".")[0], []).append(
            outputs_class(descriptor) + definition(descriptor)
        )
    for family, definitions in modules.items():
        head = "from cornu._table import Table\n" if family else package_head(list(modules)[1:])
        text = "\n".join([IMPORTS + head, *definitions])
        (folder / f"{family or '__init__'}.pyi").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write_stubs(Path(sys.argv[1]))
