"""Asking for a shape or a type, transposing and reshaping."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Operand, Tensor, TensorLike, to_integers
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .registry import attribute, implements, method, refuse_matrix

# NumPy's own code for these asks only for attributes and methods.
for _function in np.flip, np.iscomplexobj, np.isrealobj, np.moveaxis, np.ndim, np.shape, np.size:
    implements(_function)(inspect.unwrap(_function))


@implements(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> Any:
    return np.result_type(*(x.dtype if isinstance(x, Operand) else x for x in arrays_and_dtypes))


@attribute("T")
@implements(np.transpose)
def transpose(a: Tensor, axes: Any = None) -> Tensor:
    """With its axes in reverse order, or in that of `axes`."""
    return ops.transpose(a, range(a.ndim)[::-1] if axes is None else axes)


@method("transpose")
def _transpose(a: Tensor, *axes: Any) -> Tensor:
    return transpose(a, axes[0] if len(axes) == 1 else axes or None)


@implements(np.reshape)
def reshape(a: TensorLike, /, shape: Any) -> Tensor:
    return _reshape(a, shape=to_integers(shape, "shape"))


@method("reshape")
def _reshape_method(a: Tensor, *shape: Any) -> Tensor:
    """As in NumPy. Where that would fail, a 0 copies the extent at its position."""
    return reshape(a, shape[0] if len(shape) == 1 else shape)


@spelling
def _reshape(x: Tracer, *, shape: tuple[int, ...]) -> Tensor:
    if len(shape) != 2:
        refuse_matrix("reshape", "skerry.reshape", x)
    if min(shape, default=1) != 0 or None in x._type.shape or x.size:
        return ops.reshape(x, shape)
    empty = ops.constant(0, shape, x.dtype)
    if x.format == "dense":
        return empty
    return ops.to_sparse(empty, x.format, x._type.index_dtype, x._type.dense_dims)


def move_to_front(x: Tensor, axes: Sequence[int]) -> Tensor:
    perm = [*axes, *(axis for axis in range(x.ndim) if axis not in axes)]
    return x if perm == sorted(perm) else ops.transpose(x, perm)


def insert_axis(x: Tensor, axis: int) -> Tensor:
    # A reshape can copy an extent, without reading it, only to the same position.
    return move_to_front(ops.reshape(x, [0] * x.ndim + [1]), [*range(axis), x.ndim])


def reshape_like(x: Tensor, extents: Sequence[Any]) -> Tensor:
    """To extents that need not be read."""
    return ops.reshape_grad(ops.constant(0, extents, x.dtype), x)
