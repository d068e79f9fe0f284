"""A prepared operation over frames that are at hand, in order with the peers' GPU streams."""

import weakref
from collections.abc import Callable, Iterable, Iterator

from ._catalog import Field
from ._context import Context
from ._errors import UsageError
from ._frames import Frames, unwrap, wrap
from ._job import Data, Job, Piece
from ._library import Handle, c, decode, encode
from ._peers import NUMPY, GpuPeer, Peer, Stream, peer_of
from ._progress import Report
from ._settings import Input, Settings, attach
from ._source import InMemory, Source
from ._table import Table, unwrap_table, wrap_table


def _in_memory(given: Input) -> Data | None:
    if isinstance(given, Table):
        return given
    return given.frames if isinstance(given, InMemory) and given.count == 1 else None


def resolve(settings: Settings) -> tuple[dict[str, str], dict[str, Data]]:
    """The parameters and further inputs. A job reads those in files, and takes a stack's median."""
    parameters, inputs = dict(settings.parameters), dict(settings.inputs)
    if settings.takes_median:
        del inputs["background"]
    constants = {p: data for p, given in inputs.items() if (data := _in_memory(given)) is not None}
    files = [f.name for f in settings.descriptor.parameters if f.file and f.name in parameters]
    if files or len(constants) < len(inputs):
        with Job(Context(), settings.descriptor.name) as job:
            for name in files:
                job.set(name, parameters[name])
                parameters[name] = job.text(name)
            for port, given in inputs.items():
                if port not in constants or port == "dark":  # a background's median needs it
                    attach(job, port, given)
            constants |= {port: job.constant(port) for port in inputs if port not in constants}
    return parameters, constants


def _format_of(frames: Frames) -> object:
    """All that an operation may take from its first frame when it prepares."""
    return frames.pixels.shape[1:], peer_of(frames.pixels).dtype_name(frames.pixels)


class Prepared:
    """It stays prepared from run to run where it can."""

    def __init__(self, context: Context, settings: Settings) -> None:
        self.context = context
        self._descriptor, self._outputs = settings.descriptor, settings.outputs
        self._is_per_frame = settings.is_per_frame
        parameters, self._unpushed = resolve(settings)
        self._constants = set(self._unpushed)
        self._pushed: dict[str, Handle] = {}  # the library may still read these
        self._peer: Peer = NUMPY  # whose arrays the results are
        self._streams_of_released: dict[int, Stream] = {}
        self._format: object = None  # None while the operation needs a reset
        self._handle = handle = Handle(c.operation_release, (context, self._pushed))
        context.check(c.operation_create(context, encode(self._descriptor.name), handle.place))
        for name, text in parameters.items():
            context.check(c.operation_set(handle, encode(name), encode(text)))
        for port in self._outputs:
            context.check(c.operation_request(handle, encode(port.name)))
        context.check(c.operation_check(handle))

    def value_of(self, parameter: str) -> str | None:
        text = c.operation_get(self._handle, encode(parameter))
        return None if text is None else decode(text)

    def applies(self, parameter: str) -> bool:
        return bool(c.operation_applies(self._handle, encode(parameter)))

    def steps(self, main: Input | None, singly: bool, report: Report) -> Iterator[Iterator[Piece]]:
        """The pieces of each step, which must be taken before the next step's."""
        port = self._descriptor.main_input
        inputs: Iterable[Data] = [main] if isinstance(main, Table) else []
        if isinstance(main, Source):
            inputs = main.singles() if singly else main.batches()
        total = main.count if isinstance(main, Source) else 1
        previous, self._format = self._format, None
        format, done = None, 0
        report(done, total)
        for data in inputs:
            if done == 0:
                format = _format_of(data) if isinstance(data, Frames) else None
                self._begin(needs_reset=format is None or format != previous)
            self._push(port.name if port else "", data)
            yield self._drain()
            done += len(data) if isinstance(data, Frames) else 1
            if isinstance(data, Frames):
                report(done, total)
        if self._is_per_frame and isinstance(main, Source):
            self._format = format
            return
        if done == 0:
            self._begin(needs_reset=True)
        self._call(c.operation_flush)
        yield self._drain()
        if not isinstance(main, Source):
            report(1, 1)

    def _begin(self, needs_reset: bool) -> None:
        if needs_reset:
            c.operation_reset(self._handle)
            self._forget_frames()
        for port in list(self._unpushed):
            self._push(port, self._unpushed[port])
            del self._unpushed[port]

    def _forget_frames(self) -> None:
        for port in self._pushed.keys() - self._constants:
            del self._pushed[port]

    def _join(self, stream: Stream) -> None:
        self.context.check(c.context_join_cuda(self.context, stream.handle))

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        # The call may use a released result's memory again, while a peer's kernels still read it.
        while self._streams_of_released:
            self._join(self._streams_of_released.popitem()[1])
        self.context.check(function(self._handle, *arguments))

    def _push(self, port: str, data: Data) -> None:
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

    def _drain(self) -> Iterator[Piece]:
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
