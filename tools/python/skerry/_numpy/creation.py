"""New tensors, triangles and diagonals. NumPy hands over a constructor only if it has `like=`."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import FLOAT, Tensor, kind_of
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, greatest, least
from .._tracing.tracer import Tracer
from .._transforms.eager import lift, spelling
from .basics import (
    cast,
    convert,
    fail_if,
    lay_along,
    move_axis,
    move_to_front,
    positions,
    ravel,
    to_axes,
    to_size,
)
from .registry import both, implements, method, refuse_matrix
from .shapes import broadcast_arrays, broadcast_to


@implements(np.array, np.asarray, np.asanyarray, np.ascontiguousarray)
@spelling
def asarray(a: Tracer, dtype: Any = None) -> Tensor:
    return cast(a, a.dtype if dtype is None else dtype)


@implements(np.full)
@spelling
def full(shape: Any, fill_value: Tracer, dtype: Any = None) -> Tensor:
    return broadcast_to(asarray(fill_value, dtype), shape)


@implements(np.full_like)
@spelling
def full_like(a: Tracer, fill_value: Tracer, dtype: Any = None, *, shape: Any = None) -> Tensor:
    return full(
        a.shape if shape is None else shape, fill_value, a.dtype if dtype is None else dtype
    )


def _add_filling(number: int, functions: list[Any], likes: list[Any]) -> None:
    implements(*functions)(lambda shape, dtype=float: full(shape, number, dtype or float))
    implements(*likes)(
        lambda a, dtype=None, *, shape=None: full_like(a, number, dtype, shape=shape)
    )


_add_filling(0, [np.zeros, np.empty], [np.zeros_like, np.empty_like])
_add_filling(1, [np.ones], [np.ones_like])


@implements(np.arange)
@spelling
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
    start, stop = (0, start) if stop is None else (start, stop)
    first, last, stride = map(lift, (start, stop, step))
    if kind_of(result_type(first, last, stride)) < FLOAT and type(step) is int and step:
        span = to_size(stop) - to_size(start) if step > 0 else to_size(start) - to_size(stop)
        count = (span + (abs(step) - 1)) // abs(step)
    else:
        fail_if(stride == 0, "the step of a range is 0")
        count = to_size(ops.cast(np.ceil((last - first) / stride), np.int64))
    return cast(ops.iota(greatest(count, 0)) * stride + first, dtype)


@implements(np.linspace)
@spelling
def linspace(start: Tracer, stop: Tracer, num: Any = 50, endpoint: bool = True) -> Tensor:
    start, stop = broadcast_arrays(*convert(result_type(start * 1.0, stop * 1.0), start, stop))
    steps = lay_along(ops.iota(num), 0, start.ndim + 1)
    parts = greatest(to_size(num) - int(endpoint), 1)
    return ops.select(
        steps == parts, stop, ops.cast(steps, start.dtype) * ((stop - start) / parts) + start
    )


@implements(np.meshgrid)
@spelling
def meshgrid(*xi: Tracer, sparse: bool = False, indexing: str = "xy") -> tuple[Tensor, ...]:
    if indexing not in ("ij", "xy"):
        raise refuse(f"indexing must be 'ij' or 'xy', but is {indexing!r}")
    axes = [1 - i if i < 2 <= len(xi) and indexing == "xy" else i for i in range(len(xi))]
    lines = [
        lay_along(ravel(x), axis, len(xi))[(None,) * axis] for x, axis in zip(xi, axes, strict=True)
    ]
    result: tuple[Tensor, ...] = tuple(lines) if sparse else broadcast_arrays(*lines)
    return result


def _get_offsets(rows: Extent, columns: Extent) -> Tensor:
    """For each cell of a matrix, which diagonal it is on."""
    return ops.iota(columns) - ops.iota(rows)[:, None]


@implements(np.eye)
@spelling
def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Tensor:
    return ops.cast(_get_offsets(N, N if M is None else M) == k, dtype)


def _add_triangle(function: Any, predicate: str) -> None:
    @implements(function)
    @spelling
    def triangle(m: Tracer, k: Any = 0) -> Tensor:
        rows, columns = m.shape[-2:] if m.ndim > 1 else m.shape * 2
        is_kept = ops.compare(_get_offsets(rows, columns), k, predicate)
        return ops.select(is_kept, m, ops.constant(0, (), m.dtype))


_add_triangle(np.tril, "le")
_add_triangle(np.triu, "ge")


@implements(np.diagonal)
@spelling
def diagonal(a: Tracer, offset: Any = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    if a.format == "dense":
        refuse_matrix("diagonal", "indices", a)
    a, offset = move_to_front(a, to_axes((axis1, axis2), a.ndim)), to_size(offset)
    top, left = greatest(-offset, 0), greatest(offset, 0)
    count = greatest(least(a.shape[0] - top, a.shape[1] - left), 0)
    # A lookup goes through all of a sparse tensor's entries, so the square is cut out first.
    square, steps = a[top : top + count, left : left + count], ops.iota(count)
    return move_axis(ops.index(square, steps, steps), 0, a.ndim - 2)


@both(np.trace)
def trace(a: Tensor, offset: Any = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


@implements(np.diag)
@spelling
def diag(v: Tracer, k: Any = 0) -> Tensor:
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise refuse(f"np.diag takes a vector or a matrix, but got {v._type}")
    top, left = greatest(-to_size(k), 0), greatest(to_size(k), 0)
    zeros, steps = ops.constant(0, [v.shape[0] + top + left] * 2, v.dtype), positions(v, 0)
    return ops.index_put(zeros, v, steps + top, steps + left)


@method("diagonal")
def _diagonal(a: Tensor, offset: Any = 0, axis1: int = 0, axis2: int = 1, *, k: Any = 0) -> Tensor:
    """SciPy calls the offset k."""
    return diagonal(a, offset + k, axis1, axis2)
