"""The values of a CSC or unsorted argument, which are taken and given in its own order."""

from __future__ import annotations

from .trace import ResultChoice, Trace, refuse
from .tracer import LOST, Tracer, Traits, axes_of


def _find_order(trace: Trace, x: Tracer) -> Tracer | None:
    """Where each of the caller's entries of `x` stands, unless they are in row-major order."""
    if x._traits.order is None:
        return None
    trace.orders_used.add(x._traits.order)
    if LOST in trace.orders_used and len(trace.orders_used) > 1:
        raise refuse(
            "the values of a CSC or unsorted argument are in its own order, and those of a tensor "
            "on another pattern in row-major order; pass the argument as a SparseTensor"
        )
    return None if x._traits.order == LOST else trace.get_order(x._traits.order)


def to_own_order(trace: Trace, x: Tracer, values: Tracer) -> Tracer:
    order = _find_order(trace, x)
    if order is None:
        return values
    return Tracer(trace, trace.add_op("index", [values, order], {})[0], values._traits)


def to_row_major(trace: Trace, x: Tracer, values: Tracer) -> Tracer:
    order = _find_order(trace, x)
    if order is None or values.ndim == 0:
        return values
    choice = ResultChoice(values.dtype, shape=[(v._value, axis) for v, axis in axes_of(values)])
    zeros = Tracer(trace, trace.add_op("constant", [], {"value": 0}, choice)[0], Traits())
    return Tracer(trace, trace.add_op("index_put", [zeros, values, order], {})[0], values._traits)
