"""Loops and branches, with the signatures of JAX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .. import _ops as ops
from .._numpy.basics import cast, convert, fail_if, require_integers, to_size, with_traits
from .._tensors.types import FLOAT, kind_of, to_integers
from .._tracing import promotion
from .._tracing.scope import describe, refuse
from .._tracing.sizes import fix, greatest, peek
from .._tracing.trace import get_trace
from .._tracing.tracer import Tracer, Traits
from .._transforms.compiled import transformed
from .._transforms.eager import lift
from .bodies import (
    Body,
    add_call,
    compiled_outside,
    copy_of,
    join_orders,
    pair_up,
    row_of,
    trace_body,
    trace_tree,
    wrap,
)


def _conform(x: Tracer, like: Tracer) -> Tracer | None:
    """x in the type of `like`, if it differs only in what the user hardly chose."""
    if x._traits.weak and kind_of(x.dtype) <= kind_of(like.dtype):
        x = promotion.convert(get_trace(), x, like.dtype)
    own, wanted = x._type, like._type
    if not x._may_match(like) or (x.format == "dense") != (like.format == "dense"):
        return None
    if own._replace(shape=()) == wanted._replace(shape=()):
        return x
    stored: Tracer = ops.to_sparse(x, wanted.format, wanted.index_dtype, wanted.dense_dims)
    return stored


class _Carry:
    """A loop's state. A Python number in it takes the type that the body gives it."""

    def __init__(self, init: Any, *counter: Tracer) -> None:
        leaves, self._structure = _core.flatten(init)
        self.first = [lift(x) for x in leaves] + [*counter]
        self._is_settled = True

    def make_inputs(self) -> list[Tracer]:
        return [
            copy_of(x, ordinary=x._traits.weak and kind_of(x.dtype) < FLOAT) for x in self.first
        ]

    def unflatten(self, leaves: Sequence[Tracer]) -> Any:
        return self._structure.unflatten(leaves[: len(self._structure)])

    def accept(self, state: Any) -> list[Tracer]:
        """The leaves of what the body gave."""
        pairs = pair_up(self.unflatten(self.first), state, "the carry")
        leaves = []
        for position, (name, first, given) in enumerate(pairs):
            if given is None:
                raise TypeError(describe(f"{name} must be a tensor, but the body gives None"))
            x = lift(given)
            dtype = promotion.result_type(first, x)
            if first._traits.weak and (dtype != first.dtype or not x._traits.weak):
                first = with_traits(convert(dtype, first)[0], weak=x._traits.weak)
                self.first[position], self._is_settled = first, False
            if (order := join_orders(first, x)) != first._traits.order:
                self.first[position], self._is_settled = with_traits(first, order=order), False
            if (conformed := _conform(x, first)) is None:
                raise TypeError(
                    describe(f"{name} starts as {first._type}, but the body makes it {x._type}")
                )
            leaves.append(conformed)
        return leaves

    def trace(self, rows: Sequence[Tracer], run: Callable[[Any, Any], list[Tracer]]) -> Body:
        """`run` takes a state, and the counter or a row of each of `rows`. It calls `accept`."""
        count = len(self._structure)
        while True:
            self._is_settled = True
            body = trace_body(
                self.make_inputs() + [row_of(x) for x in rows],
                lambda *leaves: run(self.unflatten(leaves), leaves[count:]),
            )
            if self._is_settled:
                return body

    def finish(self, values: Sequence[int], body: Body) -> Any:
        count = len(self.first)
        return self.unflatten(wrap(values[:count], body.inputs[:count]))


@compiled_outside("length", "reverse", "unroll", "checkpoints")
def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: Any = None,
    reverse: bool = False,
    unroll: int | bool = 1,
    *,
    checkpoints: int | None = None,
) -> tuple[Any, Any]:
    """Calls `carry, y = f(carry, x)` for each row x of `xs`. Gives the last carry and all the y.

    A gradient keeps each carry that it needs. With `checkpoints` it keeps only so many, and those
    between two of them, and runs the loop once more. `unroll` has no effect.
    """
    trace, carry = get_trace(), _Carry(init)
    leaves, structure = _core.flatten(xs)
    rows = [lift(x) for x in leaves]
    for x in rows:
        if x.format != "dense" or not x.ndim:
            raise TypeError(describe(f"scan needs the rows of dense tensors, but got {x._type}"))
    if length is None and not rows:
        raise TypeError(describe("scan needs `xs` or a `length`"))
    count = trace.to_size(rows[0].shape[0] if length is None else to_size(length))
    lengths = {n for n in (peek(count), *(x._type.shape[0] for x in rows)) if n is not None}
    if len(lengths) > 1:
        raise refuse(f"scan needs one length, but got {sorted(lengths)}")
    stacked: Any = None

    def step(state: Any, row: Sequence[Tracer]) -> list[Tracer]:
        nonlocal stacked
        pair = f(state, structure.unflatten(row))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(describe(f"scan's function must give a carry and a y, not {pair!r}"))
        ys, stacked = _core.flatten(pair[1])
        if lengths:
            return carry.accept(pair[0]) + ys
        # There may be no trip, and then only the types tell the shapes.
        ys = [*map(lift, ys)]
        for extent in (n for y in ys for n in y.shape if peek(n) is not None):
            fix(extent)
        return carry.accept(pair[0]) + ys

    body = carry.trace(rows, step)
    attributes = {"carried": len(carry.first), "scanned": len(rows), "reverse": bool(reverse)}
    if checkpoints is not None:
        attributes["checkpoints"] = to_integers([checkpoints], "checkpoints")[0]
    values = add_call("scan", [count, *carry.first, *rows], attributes, callee=body)
    ys = [Tracer(trace, value, Traits()) for value in values[len(carry.first) :]]
    return carry.finish(values, body), stacked.unflatten(ys)


@compiled_outside("unroll")
def fori_loop(
    lower: Any,
    upper: Any,
    body_fun: Callable[[Any, Any], Any],
    init_val: Any,
    *,
    unroll: int | bool | None = None,
) -> Any:
    """Calls `value = body_fun(i, value)` for each i from `lower` up to `upper`."""
    trace, bounds = get_trace(), [lift(lower), lift(upper)]
    for bound in bounds:
        require_integers(bound, "the bounds of fori_loop")
    start = to_size(lower)
    span = greatest(to_size(upper), start) - start
    fail_if(ops.compare(span, 0, "lt"), "fori_loop cannot make 2**63 trips or more")
    count = greatest(span, 0)
    weak = all(bound._traits.weak for bound in bounds)
    (first,) = convert(promotion.result_type(*bounds), bounds[0])
    carry = _Carry(init_val, with_traits(first, weak=weak))

    def step(value: Any, counter: Sequence[Tracer]) -> list[Tracer]:
        # It never passes `upper`, and so needs no check.
        after = Tracer(trace, trace.add_op("add_scalar", counter, {"value": 1})[0], Traits())
        return [*carry.accept(body_fun(counter[0], value)), after]

    body = carry.trace([], step)
    operands: list[Any] = [trace.to_size(count), *carry.first]
    return carry.finish(
        add_call("scan", operands, {"carried": len(carry.first)}, callee=body), body
    )


def _to_flag(x: Any, what: str) -> Tracer:
    flag = None if isinstance(x, tuple | list | dict | None) else lift(x)
    if flag is None or flag.ndim:
        raise TypeError(describe(f"{what} must be one boolean, but is {x!r}"))
    result: Tracer = cast(flag, np.bool_)
    return result


@compiled_outside()
def while_loop(
    cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any
) -> Any:
    """Calls `value = body_fun(value)` for as long as `cond_fun(value)` holds."""
    carry = _Carry(init_val)
    body = carry.trace([], lambda state, _: carry.accept(body_fun(state)))
    condition = trace_body(
        carry.make_inputs(),
        lambda *leaves: [_to_flag(cond_fun(carry.unflatten(leaves)), "the condition")],
    )
    attributes = {"carried": len(carry.first)}
    return carry.finish(
        add_call("while_loop", carry.first, attributes, condition=condition, callee=body), body
    )


@compiled_outside()
def cond(
    pred: Any, true_fun: Callable[..., Any], false_fun: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fun(*operands)` if `pred` holds, or else `false_fun(*operands)`. Only that runs."""
    trace, flag = get_trace(), _to_flag(pred, "the predicate")
    leaves, structure = _core.flatten(operands)
    tensors = [lift(x) for x in leaves]
    layout: Any = None
    names: list[str] = []

    def run(fun: Callable[..., Any], like: Sequence[Tracer]) -> list[Tracer]:
        """Its results, in the types of `like` as far as they can be."""
        nonlocal layout
        output = fun(*structure.unflatten([x._copy() for x in tensors]))
        if layout is None:
            results, layout = _core.flatten(output)
            return results
        pairs = [*pair_up(layout.unflatten(like), output, "the result")]
        names[:] = [name for name, _, _ in pairs]
        return [_conform_if_possible(lift(x), other) for _, other, x in pairs]

    first = trace_body([], lambda: run(true_fun, ()))
    second = trace_body([], lambda: run(false_fun, first.outputs))
    if any(
        x._traits.weak and x.dtype != y.dtype
        for x, y in zip(first.outputs, second.outputs, strict=True)
    ):
        first = trace_body([], lambda: run(true_fun, second.outputs))
    traits = []
    for name, x, y in zip(names, first.outputs, second.outputs, strict=True):
        if not x._may_match(y) or x._type._replace(shape=()) != y._type._replace(shape=()):
            raise TypeError(
                describe(f"{name} is {x._type} in one branch, but {y._type} in the other")
            )
        order = trace.keep_order(join_orders(x, y))
        both = {
            key: x._traits._asdict()[key] and y._traits._asdict()[key]
            for key in ("weak", "ordinary")
        }
        traits.append(x._traits._replace(literal=None, order=order, **both))
    values = add_call("cond", [flag], {}, on_true=first, on_false=second)
    return layout.unflatten([Tracer(trace, *pair) for pair in zip(values, traits, strict=True)])


def _conform_if_possible(x: Tracer, like: Tracer) -> Tracer:
    conformed = _conform(x, like)
    return x if conformed is None else conformed


def checkpoint(fun: Callable[..., Any]) -> Callable[..., Any]:
    """`fun`, but a gradient keeps only its arguments, and computes the rest again."""

    def run(*args: Any, **kwargs: Any) -> Any:
        body, layout = trace_tree([], lambda: fun(*args, **kwargs))
        return layout.unflatten(wrap(add_call("checkpoint", [], {}, callee=body), body.outputs))

    return transformed(run, checkpoint, fun)
