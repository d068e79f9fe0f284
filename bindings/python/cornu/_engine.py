"""One operation of the library: push, pull and flush, in order with the peers' GPU streams."""

import time
import weakref
from collections.abc import Callable, Iterator
from typing import TypeAlias

from ._catalog import Descriptor, Field
from ._context import Context
from ._errors import UsageError
from ._frames import Frames, unwrap, wrap
from ._library import Handle, c, decode, encode
from ._peers import NUMPY, GpuPeer, Peer, Stream, peer_of
from ._table import Table, unwrap_table, wrap_table

Data: TypeAlias = Frames | Table
Piece: TypeAlias = tuple[str, Data]  # with the name of its port

# Calls that are over this soon need no helper thread for Ctrl-C to work.
_QUICK_S = 0.05


class Engine:
    def __init__(
        self,
        context: Context,
        descriptor: Descriptor,
        parameters: dict[str, str],
        outputs: list[Field],
    ) -> None:
        self.context = context
        self._outputs = outputs
        self._constants = {port.name for port in descriptor.other_inputs}
        self._pushed: dict[str, Handle] = {}  # the library may still read these
        self._peer: Peer = NUMPY  # whose arrays the results are
        self._streams_of_released: dict[int, Stream] = {}
        self._is_quick = False
        self._longest_call_s = 0.0
        self._handle = handle = Handle(c.operation_release, (context, self._pushed))
        context.check(c.operation_create(context, encode(descriptor.name), handle.place))
        for name, text in parameters.items():
            context.check(c.operation_set(handle, encode(name), encode(text)))
        for port in outputs:
            context.check(c.operation_request(handle, encode(port.name)))
        context.check(c.operation_check(handle))

    def value_of(self, parameter: str) -> str | None:
        text = c.operation_get(self._handle, encode(parameter))
        return None if text is None else decode(text)

    def reset(self) -> None:
        c.operation_reset(self._handle)
        self._is_quick = False
        self._forget_frames()

    def _forget_frames(self) -> None:
        for port in self._pushed.keys() - self._constants:
            del self._pushed[port]

    def _join(self, stream: Stream) -> None:
        self.context.check(c.context_join_cuda(self.context, stream.handle))

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        # The call may use a released result's memory again, while a peer's kernels still read it.
        while self._streams_of_released:
            self._join(self._streams_of_released.popitem()[1])
        began = time.perf_counter()
        if self._is_quick:
            self.context.check(function(self._handle, *arguments))
        else:
            self.context.run(lambda: function(self._handle, *arguments))
        self._longest_call_s = max(self._longest_call_s, time.perf_counter() - began)
        self._is_quick &= self._longest_call_s < _QUICK_S

    def push(self, port: str, data: Data) -> None:
        """The results become arrays like the last frames that were pushed."""
        if isinstance(data, Table):
            self._call(c.operation_push_table, encode(port), wrap_table(self.context, data))
            return
        peer = peer_of(data.pixels)
        if isinstance(peer, GpuPeer) and self.context.device(peer.device) != peer.device:
            raise UsageError(
                f"{port}: the array lies on {peer.device}, "
                f"but the operation runs on {self.context.device()}"
            )
        # What it replaces must live until the library has let go of it.
        replaced = self._pushed.get(port)
        self._pushed[port] = array = wrap(self.context, data)
        if port not in self._constants:
            self._peer = peer
        if isinstance(peer, GpuPeer):
            self._join(peer.current_stream())
        self._call(c.operation_push, encode(port), array)
        del replaced

    def flush(self) -> None:
        self._is_quick = False
        self._call(c.operation_flush)

    def _pull(self, port: Field) -> Data | None:
        if port.type == "table":
            table = Handle(c.table_release)
            self._call(c.operation_pull_table, encode(port.name), table.place)
            return unwrap_table(table) if table else None
        array = Handle(c.array_release)
        self._call(c.operation_pull, encode(port.name), array.place)
        if array and isinstance(self._peer, GpuPeer):
            stream = self._peer.current_stream()
            self._join(stream)
            weakref.finalize(array, self._streams_of_released.__setitem__, stream.handle, stream)
        return unwrap(self.context, array, self._peer) if array else None

    def drain(self) -> Iterator[Piece]:
        """Goes round the ports, as the next piece is made only when none has anything."""
        pulled = True
        while pulled:
            pulled = False
            for port in self._outputs:
                data = self._pull(port)
                if data is not None:
                    pulled = True
                    yield port.name, data
                    del data  # lets its memory serve for the next
        if isinstance(self._peer, GpuPeer):
            self._join(self._peer.current_stream())  # the peer may now overwrite the frames
        self._forget_frames()
        self._is_quick, self._longest_call_s = self._longest_call_s < _QUICK_S, 0.0
