"""A function for each operation, and a module for each family: "holo.detect" is holo.detect()."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ._catalog import DESCRIPTORS, Descriptor
from ._context import DeviceOptions, shared_context
from ._operation import Caller
from ._peers import GpuPeer, peer_of
from ._settings import Settings
from ._signatures import docstring_of, signature_of


def _call(descriptor: Descriptor, arguments: dict[str, Any]) -> Any:
    options = DeviceOptions(*(arguments.pop(name, None) for name in DeviceOptions._fields))
    for peer in map(peer_of, arguments.values()):
        if isinstance(peer, GpuPeer) and options.device in (None, "auto"):
            options = options._replace(device=peer.device)
    main = arguments.pop(descriptor.main_input.argument) if descriptor.main_input else None
    progress = arguments.pop("progress", None)
    with shared_context(options) as context:
        return Caller(Settings(descriptor, arguments), context, progress).result_of(main)


def _function_of(descriptor: Descriptor) -> Callable[..., Any]:
    signature = signature_of(descriptor)
    positional = [p.name for p in signature.parameters.values() if p.kind != p.KEYWORD_ONLY]
    required = [p.name for p in signature.parameters.values() if p.default is p.empty]

    def function(*values: Any, **keywords: Any) -> Any:
        # Signature.bind would name only the first argument that is missing, and no near miss.
        if len(values) > len(positional) or keywords.keys() & positional[: len(values)]:
            signature.bind_partial(*values, **keywords)
        arguments = dict(zip(positional, values, strict=False), **keywords)
        missing = [name for name in required if name not in arguments]
        if missing and arguments.keys() <= signature.parameters.keys():
            raise TypeError(f"{descriptor.name} needs {', '.join(missing)}")
        if descriptor.main_input:
            arguments.setdefault(descriptor.main_input.argument, None)
        return _call(descriptor, arguments)

    function.__module__, _, function.__name__ = f"{__package__}.{descriptor.name}".rpartition(".")
    function.__qualname__ = function.__name__
    function.__doc__ = docstring_of(descriptor)
    function.__dict__.update(__signature__=signature, operation_name=descriptor.name)
    return function


def _module(name: str) -> ModuleType:
    if name not in sys.modules:
        parent, _, family = name.rpartition(".")
        sys.modules[name] = module = ModuleType(name, f"The operations of `cornu {family}`.")
        module.__dict__["__all__"] = []
        _publish(_module(parent), family, module)
    return sys.modules[name]


def _publish(module: ModuleType, name: str, value: object) -> None:
    setattr(module, name, value)
    module.__all__.append(name)


def publish_operations() -> None:
    for descriptor in DESCRIPTORS.values():
        function = _function_of(descriptor)
        _publish(_module(function.__module__), function.__name__, function)
