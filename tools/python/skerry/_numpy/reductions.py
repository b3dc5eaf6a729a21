"""Sums, extremes, moments and norms, and the running forms of the first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import COMPLEX, FLOAT, DType, Tensor, kind_of, to_dtype
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import (
    along,
    cast,
    drop_axis,
    map_values,
    move_to_front,
    positions,
    ravel,
    reshape_like,
    to_axes,
    to_axis,
    widen,
)
from .joining import concatenate
from .registry import both, implements, refuse_matrix
from .shapes import broadcast_to, expand_dims, size
from .sparse_extremes import find_extremes, locate_extremes


def _get_total_type(x: Tracer, dtype: Any) -> DType:
    if dtype is not None or kind_of(x.dtype) >= FLOAT:
        return x.dtype if dtype is None else to_dtype(dtype)
    return np.dtype(np.uint64 if x.dtype.kind == "u" else np.int64)


def _get_axes(x: Tracer, axis: Any, keepdims: bool, what: str) -> tuple[int, ...]:
    axes = to_axes(axis, x.ndim)
    if len(axes) < 2 and not keepdims:
        refuse_matrix(f"{what} along an axis", "keepdims=True", x)
    return axes


def _keep(result: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    return expand_dims(result, axes) if keepdims else result


@both(np.sum)
@spelling
def sum(
    a: Tracer,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Tracer | None = None,
) -> Tensor:
    axes, dtype = _get_axes(a, axis, keepdims, "a sum or mean"), _get_total_type(a, dtype)
    # To the op, no axes stand for all.
    total = ops.reduce_sum(a, axes, keepdims, dtype) if axes else ops.cast(a, dtype)
    return total if initial is None else total + ops.cast(initial, dtype)


def _count(x: Tracer, axis: Any) -> Tensor:
    """As a float, since a sparse tensor may have more cells than int64 can count."""
    count = ops.constant(1, (), np.float64)
    for each in to_axes(axis, x.ndim):
        count = count * x.shape[each]
    return count


def _get_mean_type(x: Tracer, dtype: Any) -> DType:
    return _get_total_type(x, np.float64 if dtype is None and kind_of(x.dtype) < FLOAT else dtype)


def _divide(total: Tensor, count: Tensor, dtype: DType) -> Tensor:
    return cast(ops.div(total, ops.cast(count, total.real.dtype)), dtype)


@both(np.mean)
@spelling
def mean(a: Tracer, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    """Absent entries count as zeros."""
    dtype = _get_mean_type(a, dtype)
    total = sum(a, axis, np.float32 if dtype.itemsize == 2 else dtype, keepdims=keepdims)
    return _divide(total, _count(a, axis), dtype)


@implements(np.average)
@spelling
def average(
    a: Tracer, axis: Any = None, weights: Tracer | None = None, *, keepdims: bool = False
) -> Tensor:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    if weights.ndim < a.ndim:
        axes = to_axes(axis, a.ndim)
        weights = expand_dims(
            move_to_front(weights, np.argsort(axes).tolist()),
            [i for i in range(a.ndim) if i not in axes],
        )
    if kind_of(a.dtype) < FLOAT:
        weights = cast(weights, np.result_type(weights.dtype, np.float64))
    weights = broadcast_to(weights, a.shape)
    return sum(a * weights, axis, keepdims=keepdims) / sum(weights, axis, keepdims=keepdims)


def _square_magnitude(x: Tensor) -> Tensor:
    return ops.square(x.real) + ops.square(x.imag) if kind_of(x.dtype) == COMPLEX else ops.square(x)


def _take_root(total: Tensor, degree: float = 2) -> Tensor:
    """As in PyTorch, a norm has the slope 0 where it is 0, which is its least."""
    if degree < 0:
        return total ** (1 / degree)
    inner = ops.select(total == 0, 1, total)
    return ops.select(total == 0, 0, ops.sqrt(inner) if degree == 2 else inner ** (1 / degree))


@both(np.var)
@spelling
def var(
    a: Tracer,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Tensor:
    x = cast(a, _get_mean_type(a, dtype))
    squares = _square_magnitude(widen(x) - mean(widen(x), axis, keepdims=True))
    count = ops.maximum(_count(a, axis) - (ddof + correction), 0)
    return _divide(sum(squares, axis, keepdims=keepdims), count, x.real.dtype)


@both(np.std)
def std(
    a: Tensor,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    correction: float = 0,
) -> Tensor:
    return _take_root(var(a, axis, dtype, ddof=ddof, keepdims=keepdims, correction=correction))


@both(np.any)
@spelling
def any(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return sum(a, axis, bool, keepdims=keepdims)


@both(np.all)
@spelling
def all(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return ~any(~cast(a, bool), axis, keepdims=keepdims)


@both(np.count_nonzero)
@spelling
def count_nonzero(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return sum(cast(a, bool), axis, keepdims=keepdims)


def _add_extreme(
    function: Any, alias: Any, locator: Any, ufunc: np.ufunc, op: Callable[..., Tensor]
) -> Any:
    @both(function, alias)
    @spelling
    def extreme(
        a: Tracer,
        axis: Any = None,
        *,
        keepdims: bool = False,
        initial: Tracer | None = None,
        explicit: bool = False,
    ) -> Tensor:
        axes = _get_axes(a, axis, keepdims and a.format == "dense", "an extreme")
        if a.dtype == np.bool_:
            numbers = ops.cast(a, np.int8)
            return ops.cast(
                extreme(numbers, axis, keepdims=keepdims, initial=initial, explicit=explicit), bool
            )
        if a.format != "dense":
            result = _keep(find_extremes(a, axes, ufunc, explicit), axes, keepdims)
            return result if initial is None else ufunc(result, initial)
        if initial is None:
            return op(a, axes, keepdims) if axes else a
        # It is one more element, and ties as one.
        moved = move_to_front(a, axes)
        rest = moved.shape[len(axes) :]
        rows = moved if len(axes) == 1 else reshape_like(moved, (size(a, axes), *rest))
        rows = concatenate([rows, broadcast_to(ops.cast(initial, a.dtype), (1, *rest))])
        return _keep(op(rows, 0), axes, keepdims)

    @both(locator)
    @spelling
    def locate(
        a: Tracer, axis: Any = None, *, keepdims: bool = False, explicit: bool = False
    ) -> Tensor:
        axes = _get_axes(a, None if axis is None else [axis], keepdims, "a position")
        if a.format != "dense":
            return _keep(locate_extremes(a, axes, ufunc, explicit), axes, keepdims)
        # A half value is rounded, so that both uses see the same.
        x = ops.cast(ravel(a) if axis is None else a, a.dtype)
        each = 0 if axis is None else axes[0]
        wins = (x == extreme(x, each, keepdims=True)) | (x != x)
        return _keep(
            ops.reduce_min(ops.select(wins, positions(x, each), 2**63 - 1), each), axes, keepdims
        )

    return extreme


max = _add_extreme(np.max, np.amax, np.argmax, np.maximum, ops.reduce_max)
min = _add_extreme(np.min, np.amin, np.argmin, np.minimum, ops.reduce_min)
implements(np.ptp)(
    lambda a, axis=None, *, keepdims=False: (
        max(a, axis, keepdims=keepdims) - min(a, axis, keepdims=keepdims)
    )
)


def _add_running(function: Any, op: Callable[..., Tensor]) -> Any:
    @both(function)
    @spelling
    def running(a: Tracer, axis: Any = None, dtype: Any = None) -> Tensor:
        x = cast(a, _get_total_type(a, dtype))
        x, axis = (ravel(x), 0) if axis is None else (x, axis)
        return (
            ops.cast(op(ops.cast(x, np.int64), axis), bool) if x.dtype == np.bool_ else op(x, axis)
        )

    return running


cumsum = _add_running(np.cumsum, ops.cumsum)
cumprod = _add_running(np.cumprod, ops.cumprod)


@both(np.prod)
@spelling
def prod(a: Tracer, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    axes, dtype = _get_axes(a, axis, keepdims, "a product"), _get_total_type(a, dtype)
    x = widen(cast(a, dtype))
    for each in sorted(axes, reverse=True):
        # After a 1, so that an empty axis has a last product too.
        border = [int(other == each) for other in range(x.ndim)]
        last = along(
            cumprod(ops.pad(x, border, [0] * x.ndim, 1), each, x.dtype), each, slice(-1, None)
        )
        x = drop_axis(last, each)
    return _keep(cast(x, dtype), axes, keepdims)


@implements(np.diff)
@spelling
def diff(
    a: Tracer,
    n: int = 1,
    axis: int = -1,
    prepend: Tracer | None = None,
    append: Tracer | None = None,
) -> Tensor:
    axis = to_axis(axis, a.ndim)
    if n < 0:
        raise refuse(f"the order of a difference cannot be {n}")
    edge = [1 if other == axis else extent for other, extent in enumerate(a.shape)]
    parts = [x if x.ndim else broadcast_to(x, edge) for x in (prepend, a, append) if x is not None]
    a = concatenate(parts, axis) if n and len(parts) > 1 else a
    for _ in range(n):
        later, earlier = along(a, axis, slice(1, None)), along(a, axis, slice(-1))
        a = later != earlier if a.dtype == np.bool_ else later - earlier
    return a


def _fill_nan(x: Tracer, number: float) -> Tensor:
    return ops.select(x != x, number, x) if kind_of(x.dtype) >= FLOAT else x


@implements(np.nansum)
@spelling
def nansum(a: Tracer, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    return sum(_fill_nan(a, 0), axis, dtype, keepdims=keepdims)


@implements(np.nanmean)
@spelling
def nanmean(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    dtype = _get_mean_type(a, None)
    return _divide(
        nansum(widen(cast(a, dtype)), axis, keepdims=keepdims),
        sum(a == a, axis, keepdims=keepdims),
        dtype,
    )


def _add_nan_extreme(function: Any, extreme: Callable[..., Tensor], worst: float) -> None:
    @implements(function)
    @spelling
    def skipping_nan(a: Tracer, axis: Any = None, *, keepdims: bool = False) -> Tensor:
        result = extreme(_fill_nan(a, worst), axis, keepdims=keepdims)
        if kind_of(a.dtype) < FLOAT:
            return result
        return ops.select(any(a == a, axis, keepdims=keepdims), result, np.nan)


_add_nan_extreme(np.nanmax, max, -np.inf)
_add_nan_extreme(np.nanmin, min, np.inf)


@implements(np.linalg.vector_norm)
@spelling
def vector_norm(x: Tracer, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Tensor:
    x = cast(x, _get_mean_type(x, None))
    if ord == 2:
        result = _take_root(sum(map_values(widen(x), _square_magnitude), axis, keepdims=keepdims))
    elif ord in (0, 1):
        result = sum(abs(widen(x)) if ord else cast(x, bool), axis, keepdims=keepdims)
    elif ord in (np.inf, -np.inf):
        result = (max if ord > 0 else min)(
            abs(x), axis, keepdims=keepdims, initial=0 if ord > 0 else None
        )
    else:
        result = _take_root(sum(abs(widen(x)) ** ord, axis, keepdims=keepdims), ord)
    return cast(result, x.real.dtype)


@implements(np.linalg.norm)
@spelling
def norm(x: Tracer, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Tensor:
    axes = to_axes(axis, x.ndim)
    if ord is None or (len(axes) == 2 and ord == "fro"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2 or ord not in (1, -1, np.inf, -np.inf):
        raise refuse(
            f"Skerry cannot trace a norm of order {ord!r} over {len(axes)} axes; "
            "a matrix has 'fro', ±1 and ±inf"
        )
    sums = vector_norm(x, axis=axes[abs(ord) != 1], keepdims=True, ord=1)
    return (max if ord > 0 else min)(sums, axes, keepdims=keepdims)


def _add_method_of_ufunc(ufunc: np.ufunc, how: str, function: Callable[..., Tensor]) -> None:
    implements((ufunc, how))(lambda array, axis=0, **options: function(array, axis, **options))


for _ufunc, _function in {
    np.add: sum,
    np.multiply: prod,
    np.maximum: max,
    np.minimum: min,
    np.logical_and: all,
    np.logical_or: any,
}.items():
    _add_method_of_ufunc(_ufunc, "reduce", _function)
_add_method_of_ufunc(np.add, "accumulate", cumsum)
_add_method_of_ufunc(np.multiply, "accumulate", cumprod)
