"""A function as traced and compiled for one kind of call."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._closures.conversions import link_to_native
from .._closures.watcher import Closure, Watcher
from .._tensors.arguments import Argument, Mark, answer, to_argument
from .._tensors.fingerprints import fingerprint
from .._tensors.hosts import NUMPY, Host, SciPy, find_paused
from .._tracing.trace import Capture, OrderOf, Trace
from .._tracing.tracer import LOST, Memory, Tracer
from . import cache


class Executable(_core.Variant):
    """Its inputs are the leaves of a call's arguments, and then the hidden ones."""

    def __init__(
        self,
        trace: Trace,
        arguments: _core.Structure,
        results: _core.Structure,
        tracers: list[Tracer],
        hidden: list[Any],
        watcher: Watcher | None,
    ) -> None:
        # Only a call that fails in compiled code puts back what it changed in a donated array.
        donates = any(x.mark & Mark.DONATED for x in trace.inputs)
        flags = trace.check_now() if donates else [flag for flag, _, _ in trace.failures]
        whole, program = trace.builder.finish([x._value for x in tracers + flags])
        trace.close()

        count = len(trace.parameters)
        captures = [x for x in trace.hidden if isinstance(x, Capture)]
        sites = [site for capture in captures for site in capture.sites]
        found = watcher.conclude({id(x.source) for x in captures}, sites) if watcher else Closure()
        closure = found or Closure()
        positions = [closure.find(x) for x in hidden]
        super().__init__(
            arguments,
            results,
            [x.mark for x in trace.inputs[:count]],
            closure.links,
            positions,
            whole,
            [x.native for x in trace.inputs],
            cache.compile(program, debug_nans=trace.debug_nans),
        )

        self.program, self.debug_nans = program, trace.debug_nans
        #: Tells traces apart that differ even in an extent that they read.
        self.signature = hash(whole)
        #: Where the function first used a size as a plain number.
        self.fixed_at = trace.fixed_at
        #: By a framework, the compiled backward pass.
        self.pullbacks: dict[Host, Any] = {}
        self._paused = trace.paused
        self._hidden_marks = [x.mark for x in trace.inputs[count:]]
        self._has_hidden_scipy = any(isinstance(x.host, SciPy) for x in trace.inputs[count:])
        self._count = count
        self._failures = [(kind, message) for _, kind, message in trace.failures]
        self._checked = trace.checked
        parameters: dict[int | None, int] = {
            tracer._value: i for i, tracer in enumerate(trace.parameters)
        }
        self._gradients = [parameters.get(x._gradient_of) for x in tracers]
        self._by_rows = {
            i
            for i, traits in enumerate(x._traits for x in tracers)
            if traits.by_rows and not traits.by_columns and traits.order in (None, LOST)
        }
        #: A tracked tensor that nothing leads to was made for this call's backward pass alone.
        self.is_reusable = found is not None and all(
            id(x.source) in closure.tensors or not x.used.is_tracked for x in captures
        )
        #: By its id, the size of each tensor that it may keep alive.
        self.footprint = {
            id(x): _count_bytes(x) for x in [*hidden, *(x for _, x in closure.tensors.values())]
        }

    def match(self, structure: _core.Structure, arguments: list[Argument]) -> list[Argument] | None:
        """All inputs, if it serves this call."""
        hidden = self.admit(structure, [x.mark for x in arguments])
        if hidden is None:
            return None
        inputs = gather(arguments, hidden, self._hidden_marks) if hidden else arguments
        if inputs is None or not self.accepts([x.native for x in inputs]):
            return None
        # Tracing again tells whether the `no_grad` was the caller's or the function's own.
        if self._paused and any(x.is_tracked and self.ignores_pause(x.host) for x in inputs):
            return None
        if self._has_hidden_scipy and all(x.host is NUMPY for x in arguments):
            self._keep_conversions(hidden, inputs[len(arguments) :])
        return inputs

    def ignores_pause(self, host: Host) -> bool:
        """Whether `host` would now differentiate ops that were traced under its `no_grad`."""
        return host.name in self._paused and host.name not in find_paused()

    def _keep_conversions(self, hidden: Sequence[Any], converted: Sequence[Argument]) -> None:
        """So that the next call with native arguments needs no Python."""
        found = [(i, x, link_to_native(x, converted[i])) for i, x in enumerate(hidden)]
        self.set_conversions([(i, x, links) for i, x, links in found if links])

    def run(self, inputs: Sequence[Argument], host: Host | None) -> list[Any]:
        """The results' leaves, as `host`'s tensors if there is one."""
        try:
            results = self.function.call([x.native for x in inputs])
        except _core.Error as error:
            for kind, message in self._checked:
                if str(error).endswith(ascii(message)):
                    raise kind(message) from None
            raise
        for kind, message in self._failures:
            if results.pop(len(self._gradients)):
                raise kind(message)
        del results[len(self._gradients) :]
        return answer(results, self._gradients, inputs[: self._count], host, self._by_rows)


def gather(
    arguments: list[Argument], hidden: Sequence[Any], marks: Sequence[int] | None = None
) -> list[Argument] | None:
    """The arguments and the hidden inputs. None unless the latter have those marks."""
    inputs = list(arguments)
    for position, source in enumerate(hidden):
        if isinstance(source, OrderOf):
            layout = inputs[source.position].layout
            assert layout is not None
            source = layout.find_order()
        inputs.append(to_argument(source))
        if marks is not None and inputs[-1].mark != marks[position]:
            return None
    return inputs


def _settle(capture: Capture) -> Any:
    """The tensor itself, to be read at each call, unless the function changed it after using it."""
    if capture.fingerprint is None or capture.fingerprint == fingerprint(capture.source):
        return capture.source
    if capture.used.is_tracked:
        raise _core.Error("the function changed in place a tensor that requires a gradient")
    return capture.used if capture.used.mark or capture.used.layout else capture.used.native


def _count_bytes(tensor: Any) -> int:
    """Roughly, without reading it."""
    if isinstance(tensor, Argument):
        return tensor.values.nbytes
    try:
        return int(
            16 * tensor.nnz if isinstance(getattr(tensor, "nnz", None), int) else tensor.nbytes
        )
    except (AttributeError, RuntimeError, TypeError):
        return 0


def run_traced(
    trace: Trace,
    fun: Callable[..., Any],
    structure: _core.Structure,
    watcher: Watcher | None = None,
) -> tuple[list[Tracer], _core.Structure]:
    """The leaves of what `fun` gives for the trace's parameters, and how they are nested."""
    args, kwargs = structure.unflatten(
        [x._copy(Memory(is_argument=True)) for x in trace.parameters]
    )
    call = functools.partial(fun, *args, **kwargs)
    output = trace.run(functools.partial(watcher.run, call) if watcher else call)
    leaves, results = _core.flatten(output)
    tracers = trace.run(lambda: [*map(trace.lift, leaves)])
    for place in trace.unread_changes.values():
        raise TypeError(f"{place}the caller would not see this change to an argument; return it")
    return tracers, results


def trace_call(
    fun: Callable[..., Any],
    structure: _core.Structure,
    arguments: list[Argument],
    watcher: Watcher | None,
    debug_nans: bool = False,
) -> tuple[Executable, list[Argument]]:
    """Also gives all inputs of this call."""
    trace = Trace(arguments)
    trace.debug_nans = debug_nans
    if watcher:
        trace.on_handover = watcher.notice_handover
    try:
        tracers, results = run_traced(trace, fun, structure, watcher)
        hidden = [_settle(x) if isinstance(x, Capture) else x for x in trace.hidden]
        executable = Executable(trace, structure, results, tracers, hidden, watcher)
    finally:
        trace.close()
    inputs = gather(arguments, hidden)
    assert inputs is not None
    return executable, inputs
