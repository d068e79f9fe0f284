"""An operation's signature and docstring, from its descriptor."""

import re
import textwrap
from inspect import Parameter, Signature
from typing import NamedTuple

from ._catalog import Descriptor, Field


class Verbatim(str):
    """An annotation that shows as it would be written."""

    def __repr__(self) -> str:
        return str(self)


_ANNOTATIONS = {
    "image": "Images",
    "table": "TableLike",
    "flag": "bool",
    "integer": "int",
    "real": "float",
    "length": "str",
    "time": "str",
    "bytes": "str",
    "length_range": "str | Sequence[str | int]",
    "size": "str | tuple[int, int]",
    "text": "str | float | Sequence[Any] | Array",
}
_NUMBERS = {"integer": int, "real": float}
_COMMON_OPTIONS = {
    "device": ("str", "auto, cpu, cuda[:N] or opencl[:N]. Default: an input's GPU, $CORNU_DEVICE"),
    "threads": ("int", "CPU threads. Default: every core"),
    "memory": ("str", "The most working memory to take on the device, such as 4GB"),
    "progress": ("Progress", "True shows a bar. A function gets the frames done and their total"),
}


class _Argument(NamedTuple):
    name: str
    annotation: str
    default: object
    help: str
    is_positional: bool = False


def _annotation_of(field: Field) -> str:
    words = field.choices.split("|") if field.choices else []
    annotation = _ANNOTATIONS.get(field.type, "Any")
    if field.default == "auto" and "auto" not in words and not annotation.startswith("str"):
        words.append("auto")
    literal = f"Literal[{', '.join(map(repr, words))}]"
    if field.type == "choice":
        return literal
    if field.path:
        return "FilePath"
    if field.file:
        return "FilePath | dict[str, Any]"
    return f"{annotation} | {literal}" if words else annotation


def _default_of(field: Field) -> object:
    if field.use == "required":
        return Parameter.empty
    if field.type == "flag" and field.default != "auto":
        return field.default in ("true", "1")
    if field.type in _NUMBERS and field.default not in ("", "auto"):
        return _NUMBERS[field.type](float(field.default))
    return field.default or None


def _argument_of(field: Field, is_positional: bool) -> _Argument:
    limits = [f"{word} {v}" for word, v in (("from", field.minimum), ("to", field.maximum)) if v]
    help = f"{field.help} ({' '.join(limits)})" if limits else field.help
    return _Argument(field.argument, _annotation_of(field), _default_of(field), help, is_positional)


def _arguments_of(descriptor: Descriptor) -> list[_Argument]:
    """In the command's order: what it takes before the input, the input, then the flags."""
    fields = descriptor.parameters + descriptor.inputs
    leading = [field for field in fields if field.positional]
    leading += [descriptor.main_input] if descriptor.main_input else []
    others = [field for field in fields if field not in leading]
    arguments = [_argument_of(field, field in leading) for field in leading + others]
    # Python lets no argument with a default come before a positional one without.
    for index, argument in enumerate(arguments[: len(leading)]):
        arguments[index] = argument._replace(default=Parameter.empty)
    for port in descriptor.optional_outputs:
        arguments.append(_Argument(port.argument, "bool", False, f"Also return: {port.help}"))
    return arguments + [_Argument(n, kind, None, h) for n, (kind, h) in _COMMON_OPTIONS.items()]


def result_type(port: Field) -> str:
    return "Table" if port.type == "table" else "list[Array]" if port.per_row else "Array"


def result_annotation(descriptor: Descriptor) -> str:
    """Without optional outputs."""
    ports = descriptor.required_outputs
    name = descriptor.name.rpartition(".")[2].title()
    return result_type(ports[0]) if len(ports) == 1 else f"{name}Outputs"


def signature_of(descriptor: Descriptor) -> Signature:
    parameters = [
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Verbatim(annotation + " | None" * (default is None)),
        )
        for name, annotation, default, _, is_positional in _arguments_of(descriptor)
    ]
    return Signature(parameters, return_annotation=Verbatim(result_annotation(descriptor)))


def _wrapped(text: str, indent: str = "") -> str:
    text = re.sub(r"--([a-z][a-z-]*)", lambda flag: flag[1].replace("-", "_"), text)
    return textwrap.fill(text, 88, initial_indent=indent, subsequent_indent=indent)


def docstring_of(descriptor: Descriptor) -> str:
    """In NumPy's style."""
    arguments = [
        f"{argument.name} : {argument.annotation}\n{_wrapped(argument.help, '    ')}"
        for argument in _arguments_of(descriptor)
    ]
    results = [
        f"{port.argument} : {result_type(port)}"
        + ", if asked for" * (port in descriptor.optional_outputs)
        + f"\n{_wrapped(port.help, '    ')}"
        for port in descriptor.outputs
    ]
    sections = [
        f"{descriptor.summary}.",
        *map(_wrapped, descriptor.help.splitlines()),
        "\n".join(["Parameters", "----------", *arguments]),
        "\n".join(["Returns", "-------", *results]),
    ]
    return "\n\n".join(sections) + "\n"
