"""Sorting, searching and counting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import FLOAT, Tensor, kind_of
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.sizes import least
from .._tracing.tracer import Tracer
from .._transforms.eager import Extents, lift, spelling
from .arithmetic import to_numbers
from .basics import (
    cast,
    convert,
    fail_if,
    get_coordinates,
    get_values,
    move_axis,
    move_to_front,
    ravel,
    require_equal,
    require_integers,
    reshape_like,
    to_axes,
    to_axis,
    to_size,
)
from .indexing import take_along_axis
from .joining import concatenate, stack
from .registry import both, implements
from .segments import add_up, count_members, count_up_to
from .shapes import expand_dims, size


@both(np.argsort)
@spelling
def argsort(a: Tracer, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Tensor:
    """It is always stable."""
    a, axis = (ravel(a), 0) if axis is None else (a, to_axis(axis, a.ndim))
    (rows,) = to_numbers(cast(move_axis(a, axis, a.ndim - 1), a.dtype))
    return move_axis(ops.argsort(rows), a.ndim - 1, axis)


@implements(np.sort)
@spelling
def sort(a: Tracer, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Tensor:
    return take_along_axis(a, argsort(a, axis), axis)


@implements(np.lexsort)
@spelling
def lexsort(keys: Sequence[Tracer], axis: int = -1) -> Tensor:
    order = argsort(keys[0], axis)
    for key in keys[1:]:
        require_equal(key.shape[axis], order.shape[axis], "the keys' lengths differ")
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


@spelling
def top_k(operand: Tracer, k: Extents) -> tuple[Tensor, Tensor]:
    """The `k` greatest values along the last axis, in descending order, and their positions.

    Of equal values the first comes first, and NaN is the greatest.
    """
    order, count = ops.argsort(to_numbers(operand)[0], descending=True), to_size(k)
    wanted = ops.cast(count, np.int64)
    fail_if((wanted < 0) | (wanted > operand.shape[-1]), "k is negative, or beyond the last axis")
    return take_along_axis(operand, order[..., :count], -1), order[..., :count]


@both(np.searchsorted)
@spelling
def searchsorted(a: Tracer, v: Tracer, side: str = "left", sorter: Tracer | None = None) -> Tensor:
    if side not in ("left", "right"):
        raise refuse(f"side must be 'left' or 'right', but is {side!r}")
    # Here a Python number has a type of its own.
    a, v = to_numbers(a if sorter is None else a[sorter], cast(v, v.dtype))
    return ops.searchsorted(a, v, side == "right")


@implements(np.digitize)
@spelling
def digitize(x: Tracer, bins: Tracer, right: bool = False) -> Tensor:
    side = "left" if right else "right"
    falls = (bins[:1] > bins[-1:]).any()
    rising = ops.select(falls, bins[::-1], bins)
    fail_if(rising[1:] < rising[:-1], "the bins neither ascend nor descend")
    found = searchsorted(rising, x, side)
    return ops.select(falls, bins.shape[0] - found, found)


@implements(np.isin)
@spelling
def isin(
    element: Tracer, test_elements: Tracer, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    known = sort(test_elements, None)
    found = (searchsorted(known, element, "right") > searchsorted(known, element)) & (
        element == element
    )
    return ~found if invert else found


@implements(np.interp)
@spelling
def interp(
    x: Tracer, xp: Tracer, fp: Tracer, left: Tracer | None = None, right: Tracer | None = None
) -> Tensor:
    require_equal(xp.shape[0], fp.shape[0], "the lengths of xp and fp differ")
    x, xp = convert(np.dtype(np.float64), x, xp)
    fp, beyond = cast(fp, np.result_type(fp.dtype, np.float64)), searchsorted(xp, x, "right")
    low, high = ops.maximum(beyond - 1, 0), ops.minimum(beyond, xp.shape[0] - 1)
    inside = fp[low] + (fp[high] - fp[low]) / (xp[high] - xp[low]) * (x - xp[low])
    is_known = ((low == high) & (x == x)) | ((x == xp[low]) & (inside != inside))
    result = ops.select(is_known, fp[low], inside)
    result = result if left is None else ops.select(x < xp[0], left, result)
    return result if right is None else ops.select(x > xp[-1], right, result)


@both(np.nonzero)
@spelling
def nonzero(a: Tracer) -> tuple[Tensor, ...]:
    if a.format == "dense":
        return tuple(get_coordinates(ops.to_sparse(cast(a, bool), "coo", np.int64)))
    (kept,) = nonzero(get_values(a))
    return tuple(ops.cast(axis[kept], a._type.index_dtype) for axis in get_coordinates(a))


implements(np.flatnonzero)(lambda a: nonzero(a.ravel())[0])
implements(np.argwhere)(lambda a: stack(nonzero(a), 1))


@implements(np.unique)
@spelling
def unique(
    ar: Tracer,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    flat = ravel(ops.cast(ar, ar.dtype))
    order = argsort(flat)
    values = flat[order]
    differs = values[1:] != values[:-1]
    if equal_nan:
        differs = differs & (values[:-1] == values[:-1])
    is_first = concatenate([ops.constant(True, [least(flat.shape[0], 1)]), differs])
    (starts,) = nonzero(is_first)
    results = [values[starts]]
    if return_index:
        results.append(order[starts])
    if return_inverse:
        zeros = ops.constant(0, flat.shape, np.int64)
        results.append(reshape_like(ops.index_put(zeros, is_first.cumsum() - 1, order), ar.shape))
    if return_counts:
        results.append(np.diff(starts, append=flat.shape[0]))
    return tuple(results) if len(results) > 1 else results[0]


@implements(np.bincount)
@spelling
def bincount(x: Tracer, /, weights: Tracer | None = None, minlength: Extents = 0) -> Tensor:
    (x,) = to_numbers(x)
    require_integers(x, "what is counted")
    if x.ndim != 1:
        raise refuse(f"np.bincount takes a vector, but got {x._type}")
    fail_if(x < 0, "np.bincount takes no negative number")
    count = to_size(ops.maximum(count_up_to(x), minlength))
    if weights is None:
        return count_members(x, count)
    require_equal(x.shape[0], weights.shape[0], "the numbers of values and weights differ")
    return add_up(cast(weights, np.float64), x, count)


def _find_quantile(
    a: Tracer, q: Tracer, axis: Any, keepdims: bool, blend: Callable[..., Tensor]
) -> Tensor:
    """`blend` takes the two nearest values, and how far from the first to the second to go."""
    axes = to_axes(axis, a.ndim)
    moved, count = move_to_front(a if kind_of(a.dtype) >= FLOAT else a * 1.0, axes), size(a, axes)
    rows = sort(reshape_like(moved, (count, *moved.shape[len(axes) :])), 0)
    # With no values, every index leads to this row.
    rows = ops.pad(rows, [0] * rows.ndim, [1] + [0] * (rows.ndim - 1), np.nan)
    place = ops.cast(q, np.float64).clip(0, 1) * (count - 1)
    low, high = (rows[ops.cast(rounded(place), np.int64)] for rounded in (np.floor, np.ceil))
    part = ops.cast(place - np.floor(place), result_type(rows, q))[(..., *[None] * (rows.ndim - 1))]
    last = rows[count - 1]
    result = ops.select(last != last, np.nan, ops.select(low == high, low, blend(low, high, part)))
    return expand_dims(result, [axis + q.ndim for axis in axes]) if keepdims else result


@implements(np.quantile)
@spelling
def quantile(
    a: Tracer, q: Tracer, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    if method != "linear":
        raise refuse(f"Skerry cannot trace a quantile by the method {method!r}; use 'linear'")
    fail_if(~((q >= 0) & (q <= 1)), "a quantile is out of range")
    return _find_quantile(a, q, axis, keepdims, lambda low, high, part: low + (high - low) * part)


@implements(np.percentile)
@spelling
def percentile(
    a: Tracer, q: Tracer, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    return quantile(a, q / 100, axis, method=method, keepdims=keepdims)


@implements(np.median)
@spelling
def median(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return _find_quantile(a, lift(0.5), axis, keepdims, lambda low, high, _: (low + high) / 2)
