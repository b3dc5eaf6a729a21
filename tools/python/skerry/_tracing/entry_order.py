"""The values of a CSC or unsorted argument, which are taken and given in its own order."""

from __future__ import annotations

from .scope import refuse
from .trace import ResultChoice, Trace
from .tracer import LOST, Tracer, Traits


def note_reading(trace: Trace, way: str) -> None:
    """Of a tensor that SciPy would hold by columns, `data` goes by those, and the ops by rows."""
    trace.ways_read.add(way)
    if len(trace.ways_read) > 1:
        raise refuse(
            "this tensor's `data` and coordinates go by columns, but skerry.values and with_values "
            "by rows; call tocsr() on it first"
        )


def _find_order(trace: Trace, x: Tracer) -> Tracer | None:
    """Where each of the caller's entries of `x` stands, unless they are in row-major order."""
    if x._traits.by_columns and x._traits.order in (None, LOST):
        note_reading(trace, "rows")
    if x._traits.order is None:
        return None
    trace.orders_used.add(x._traits.order)
    if LOST in trace.orders_used and len(trace.orders_used) > 1:
        raise refuse(
            "the values of a CSC or unsorted tensor are in its own order, and those of a tensor "
            "on another pattern in row-major order; pass it as a SparseTensor, or call "
            "tocsr().sorted_indices() on it"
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
    choice = ResultChoice(values.dtype, shape=[*map(trace.to_extent, values.shape)])
    zeros = Tracer(trace, trace.add_op("constant", [], {"value": 0}, choice)[0], Traits())
    return Tracer(trace, trace.add_op("index_put", [zeros, values, order], {})[0], values._traits)
