"""Tracing a function that an op will run, and adding that op."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, ParamSpec, TypeVar

from .. import _core
from .._tracing.scope import describe, locate, refuse
from .._tracing.sizes import Size
from .._tracing.trace import current, get_trace
from .._tracing.tracer import LOST, Tracer, Traits
from .._transforms.compiled import Compiled

P = ParamSpec("P")
R = TypeVar("R")


class Body(NamedTuple):
    """The ops of a function, which lie among those of the trace."""

    start: int
    inputs: list[Tracer]
    outputs: list[Tracer]


def copy_of(x: Tracer, **traits: Any) -> Tracer:
    """A new value like x, for a function to take in its place."""
    trace = get_trace()
    (value,) = trace.add_op("cast", [x], {})
    return Tracer(trace, value, x._traits._replace(literal=None, **traits))


def row_of(x: Tracer) -> Tracer:
    """Likewise for any of its rows."""
    trace = get_trace()
    return Tracer(trace, trace.add_op("index", [x, trace.lift(0)], {})[0], Traits())


def trace_body(inputs: Sequence[Tracer], run: Callable[..., Sequence[Any]]) -> Body:
    """`run` takes the inputs, which nothing else uses, and gives tensors or numbers."""
    trace = get_trace()
    with trace.in_function() as start:
        failures = len(trace.failures)
        outputs = [trace.lift(x) for x in run(*(x._copy() for x in inputs))]
        checks = trace.check_now(failures)
        if checks:
            outputs = [
                Tracer(trace, trace.add_op("after", [x, *checks], {})[0], x._traits)
                for x in outputs
            ]
    return Body(start, list(inputs), outputs)


def trace_tree(inputs: Sequence[Tracer], run: Callable[..., Any]) -> tuple[Body, Any]:
    """Likewise if it gives any nesting of those, whose structure comes second."""
    structure = None

    def flatten(*own: Tracer) -> list[Any]:
        nonlocal structure
        results, structure = _core.flatten(run(*own))
        return results

    return trace_body(inputs, flatten), structure


def add_call(
    name: str,
    operands: Sequence[Tracer | Size],
    attributes: dict[str, Any],
    trailing: Sequence[Tracer] = (),
    **bodies: Body,
) -> list[int]:
    def get_values(tracers: Sequence[Tracer | Size]) -> list[int]:
        return [x._value for x in tracers]

    callees = [
        (role, body.start, get_values(body.inputs), get_values(body.outputs))
        for role, body in bodies.items()
    ]
    try:
        return get_trace().builder.add_call(
            name, get_values(operands), attributes, callees, get_values(trailing), locate()
        )
    except _core.Error as error:
        raise refuse(error) from None


def wrap(values: Sequence[int], outputs: Sequence[Tracer]) -> list[Tracer]:
    """An op's results, which mean to Python what those outputs of its function do."""
    trace = get_trace()
    return [
        Tracer(
            trace,
            value,
            x._traits._replace(literal=None, order=trace.keep_order(x._traits.order)),
        )
        for value, x in zip(values, outputs, strict=True)
    ]


def join_orders(x: Tracer, y: Tracer) -> int | None:
    """The `order` trait of a tensor that may be either."""
    return x._traits.order if x._traits.order == y._traits.order else LOST


def pair_up(like: Any, given: Any, name: str) -> Iterator[tuple[str, Any, Any]]:
    """For each leaf of `like`: its path from `name`, itself, and what `given` has there."""
    if isinstance(like, dict) and not hasattr(like, "nnz"):
        if not isinstance(given, dict) or given.keys() != like.keys():
            raise TypeError(describe(f"{name} must have the keys {[*like]}, but is {given!r}"))
        for key in like:
            yield from pair_up(like[key], given[key], f"{name}[{key!r}]")
    elif isinstance(like, tuple | list):
        if not isinstance(given, tuple | list) or len(given) != len(like):
            raise TypeError(describe(f"{name} must have {len(like)} items, but is {given!r}"))
        for i, pair in enumerate(zip(like, given, strict=True)):
            yield from pair_up(*pair, f"{name}[{i}]")
    elif _core.flatten(like)[0]:
        if isinstance(given, tuple | list | dict):
            raise TypeError(describe(f"{name} must be a tensor, but is {given!r}"))
        yield name, like, given
    elif given is not like and (_core.flatten(given)[0] or given != like):
        raise TypeError(describe(f"{name} must be {like!r}, but is {given!r}"))


def compiled_outside(*static: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Outside a trace, the function is compiled for each value of its `static` parameters."""

    def decorate(fun: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(fun)
        # It then follows what the functions among its arguments close over.
        compiled = functools.update_wrapper(Compiled(fun, is_shared=True), fun, updated=())

        @functools.wraps(fun)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            if current.get():
                return fun(*args, **kwargs)
            bound = signature.bind(*args, **kwargs)
            for name in bound.arguments.keys() & static:
                bound.arguments[name] = _core.Static(bound.arguments[name])
            result: R = compiled(*bound.args, **bound.kwargs)
            return result

        return call

    return decorate
