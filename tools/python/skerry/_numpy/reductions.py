"""Sums and means."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import FLOAT, DType, Tensor, TensorLike, kind_of, to_dtype, to_integers
from .._tracing.tracer import Axis, Tracer
from .._transforms.eager import spelling
from .registry import implements, method, refuse_matrix

Axes = tuple[int, ...] | None


def _to_axes(axis: Any) -> Axes:
    return None if axis is None else to_integers(axis, "axis")


@method("sum")
@implements(np.sum)
def sum(a: TensorLike, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Tensor:
    dtype = None if dtype is None else to_dtype(dtype)
    return _sum(a, axes=_to_axes(axis), dtype=dtype, keepdims=bool(keepdims))


@spelling
def _sum(x: Tracer, *, axes: Axes, dtype: DType | None, keepdims: bool) -> Tensor:
    if axes is not None and len(axes) < 2 and not keepdims:
        refuse_matrix("a sum or mean along an axis", "keepdims=True", x)
    if axes == ():  # to the op, none stands for all
        return x if dtype is None else ops.cast(x, dtype)
    return ops.reduce_sum(x, axes, keepdims, dtype)


@method("mean")
@implements(np.mean)
def mean(a: TensorLike, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    """Absent entries count as zeros. No extent is read."""
    return _mean(a, axes=_to_axes(axis), keepdims=bool(keepdims))


@spelling
def _mean(x: Tracer, *, axes: Axes, keepdims: bool) -> Tensor:
    dtype = x.dtype if kind_of(x.dtype) >= FLOAT else np.dtype(np.float64)
    wide = np.dtype(np.float32) if dtype.itemsize == 2 else dtype
    total = _sum(x, axes=axes, dtype=wide, keepdims=keepdims)
    count = ops.constant(1, (), np.float64)
    for axis in range(x.ndim) if axes is None else axes:
        count = count * ops.reduce_sum(ops.constant(1, [Axis(x, axis % x.ndim)], np.int64))
    return ops.cast(ops.div(total, ops.cast(count, wide)), dtype)
