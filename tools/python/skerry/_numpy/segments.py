"""Reductions over the rows that have the same id, as in passing messages along edges."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import FLOAT, Tensor, kind_of
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, peek
from .._tracing.tracer import Tracer
from .._transforms.eager import Extents, spelling
from .basics import cast, fail_if, lay_along, require_equal, require_integers, to_size, widen


def _check(data: Tracer, ids: Tracer, count: Any) -> Extent:
    """Gives the number of segments. The ops refuse an id that is too large."""
    require_integers(ids, "segment ids")
    if ids.ndim != 1 or not data.ndim:
        raise refuse(
            f"segment ids are a vector with one for each row, but got {ids._type} for {data._type}"
        )
    require_equal(data.shape[0], ids.shape[0], "the numbers of rows and of segment ids differ")
    fail_if(ids < 0, "a segment id is negative")
    extent = count_up_to(ids) if count is None else to_size(count)
    if (peek(extent) or 0) < 0:
        raise refuse(f"num_segments is negative: {peek(extent)}")
    return extent


def count_up_to(ids: Tensor) -> Extent:
    """One more than the greatest of some integers, which are not negative."""
    greatest = ops.cast(ids, np.int64).max(initial=-1)
    # It must fail before the sum overflows, and not after the call.
    check = ops.fail_if(greatest == 2**63 - 1, "no tensor has room for the index 2**63 - 1")
    return to_size(ops.after(greatest, check) + 1)


def add_up(data: Tensor, ids: Tensor, count: Extent) -> Tensor:
    zeros = ops.constant(0, (count, *data.shape[1:]), data.dtype)
    return ops.index_put(zeros, data, ids, accumulate=True)


def count_members(ids: Tensor, count: Extent) -> Tensor:
    return ops.index_put(ops.constant(0, [count], np.int64), 1, ids, accumulate=True)


def get_worst(dtype: np.dtype[Any], ufunc: np.ufunc) -> Tensor:
    """What every value beats, for np.maximum or np.minimum."""
    if kind_of(dtype) >= FLOAT:
        return ops.constant(-np.inf if ufunc is np.maximum else np.inf, (), dtype)
    limits = np.iinfo(dtype)
    return ops.constant(0, (), dtype) + (limits.min if ufunc is np.maximum else limits.max)


def take_extremes(data: Tensor, ids: Tensor, count: Extent, ufunc: np.ufunc) -> Tensor:
    if data.dtype == np.bool_:
        return ops.cast(take_extremes(ops.cast(data, np.int8), ids, count, ufunc), bool)
    is_empty = lay_along(count_members(ids, count) == 0, 0, data.ndim)
    start = ops.select(
        is_empty,
        ops.constant(0, (count, *data.shape[1:]), data.dtype),
        get_worst(data.dtype, ufunc),
    )
    return (ops.index_max if ufunc is np.maximum else ops.index_min)(start, data, ids)


@spelling
def segment_sum(data: Tracer, segment_ids: Tracer, num_segments: Extents = None) -> Tensor:
    """For each id below `num_segments`, the sum of the rows of `data` that have it, or 0.

    The ids may be in any order. By default, there is one segment more than the greatest.
    """
    return add_up(data, segment_ids, _check(data, segment_ids, num_segments))


@spelling
def segment_mean(data: Tracer, segment_ids: Tracer, num_segments: Extents = None) -> Tensor:
    """As segment_sum, for the mean."""
    count = _check(data, segment_ids, num_segments)
    data = data if kind_of(data.dtype) >= FLOAT else ops.cast(data, np.float64)
    total = add_up(widen(data), segment_ids, count)
    members = ops.cast(ops.maximum(count_members(segment_ids, count), 1), total.real.dtype)
    return cast(total / lay_along(members, 0, data.ndim), data.dtype)


@spelling
def segment_max(data: Tracer, segment_ids: Tracer, num_segments: Extents = None) -> Tensor:
    """As segment_sum, for the greatest value. Those that tie share the gradient."""
    return take_extremes(data, segment_ids, _check(data, segment_ids, num_segments), np.maximum)


@spelling
def segment_min(data: Tracer, segment_ids: Tracer, num_segments: Extents = None) -> Tensor:
    """As segment_sum, for the least value. Those that tie share the gradient."""
    return take_extremes(data, segment_ids, _check(data, segment_ids, num_segments), np.minimum)


@spelling
def segment_softmax(data: Tracer, segment_ids: Tracer, num_segments: Extents = None) -> Tensor:
    """`data` with a softmax over the rows of each segment, which are as for segment_sum."""
    count = _check(data, segment_ids, num_segments)
    data = data if kind_of(data.dtype) >= FLOAT else ops.cast(data, np.float64)
    x = widen(data)
    lowest = ops.constant(-np.inf, (count, *x.shape[1:]), x.dtype)
    powers = ops.exp(x - ops.index_max(lowest, ops.stop_gradient(x), segment_ids)[segment_ids])
    return cast(powers / add_up(powers, segment_ids, count)[segment_ids], data.dtype)
