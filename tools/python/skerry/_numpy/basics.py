"""What spellings of several families are made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .. import _ops as ops
from .._tensors.types import FLOAT, INTEGER, DType, Tensor, kind_of, to_integers
from .._tracing import promotion
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, Size, peek
from .._tracing.trace import get_trace
from .._tracing.tracer import Tracer


class AxisError(_core.Error, IndexError):
    """As NumPy's, it is both a ValueError and an IndexError."""


def to_axes(axes: Any, rank: int) -> tuple[int, ...]:
    """Counted from the start. None stands for all."""
    given = tuple(range(rank)) if axes is None else to_integers(axes, "axis")
    for axis in given:
        if not -rank <= axis < rank:
            raise refuse(f"axis {axis} is out of range for rank {rank}", AxisError)
    normal = tuple(axis % rank for axis in given)
    if len(set(normal)) < len(normal):
        raise refuse(f"an axis is repeated in {given}")
    return normal


def to_axis(axis: Any, rank: int) -> int:
    return to_axes([axis], rank)[0]


def is_traced(extent: Extent) -> bool:
    return type(extent) is Size or isinstance(extent, Tracer)


def to_size(x: Any) -> Extent:
    """An int stays one."""
    return get_trace().to_size(x) if is_traced(x) else to_integers([x], "a size")[0]


def fail_if(condition: Tensor, message: str) -> None:
    """If it holds in any cell."""
    get_trace().fail_if(ops.reduce_sum(condition, dtype=bool), message)


def require_equal(x: Extent, y: Extent, message: str) -> None:
    if None not in (peek(x), peek(y)) and peek(x) != peek(y):
        raise refuse(f"{message}: {peek(x)} and {peek(y)}")
    if x is not y and (is_traced(x) or is_traced(y)):
        fail_if(ops.compare(x, y, "ne"), message)


def require_integers(x: Tracer, what: str) -> None:
    if kind_of(x.dtype) != INTEGER:
        raise refuse(f"{what} must be integers, but are {x.dtype}")


def with_traits(x: Tracer, **traits: Any) -> Tracer:
    view = x._copy(x._memory)
    view._traits = x._traits._replace(**traits)
    return view


def cast(x: Tracer, dtype: Any) -> Tensor:
    return x if dtype is None or (x.dtype == dtype and not x._traits.weak) else ops.cast(x, dtype)


def convert(dtype: DType, *operands: Tracer) -> list[Tracer]:
    return [cast(promotion.convert(get_trace(), x, dtype), dtype) for x in operands]


def to_inexact(*operands: Tracer) -> list[Tracer]:
    """In the one type that NumPy's math functions would take them in."""
    dtype = promotion.result_type(*operands)
    return convert(dtype if kind_of(dtype) >= FLOAT else np.result_type(dtype, "f2"), *operands)


def widen(x: Tracer) -> Tensor:
    """A half type as float32, so that a formula rounds only once."""
    return ops.cast(x, np.float32) if kind_of(x.dtype) == FLOAT and x.dtype.itemsize == 2 else x


def in_row_major(x: Tracer) -> Tracer:
    return with_traits(x, by_columns=False, order=None)


def get_values(x: Tracer) -> Tensor:
    """In row-major order, whatever order the caller keeps them in."""
    return ops.values(in_row_major(x))


def get_coordinates(x: Tracer) -> list[Tensor]:
    """Likewise."""
    axes = range(x.ndim - x._type.dense_dims)
    return [ops.coordinates(in_row_major(x), axis) for axis in axes]


def map_values(x: Tracer, function: Callable[[Tracer], Tensor]) -> Tensor:
    """Applies a function of dense tensors to what x stores."""
    if x.format == "dense":
        return function(x)
    result = ops.with_values(in_row_major(x), function(get_values(x)))
    return with_traits(result, by_columns=x._traits.by_columns, order=x._traits.order)


def keep_order(x: Tracer, find_coordinates: Callable[[], Sequence[Tensor]]) -> Tensor:
    """x, whose entries are read in the order of those coordinates, should anything read them."""

    def find_places() -> Tensor:
        coordinates = find_coordinates()
        message = "the entries are read as they were given, but some repeat; call sum_duplicates()"
        require_equal(x.nnz, coordinates[0].shape[0], message)
        return ops.index(ops.with_values(in_row_major(x), ops.iota(x.nnz)), *coordinates)

    return with_traits(x, order=get_trace().add_order(find_places))


def move_to_front(x: Tensor, axes: Sequence[int]) -> Tensor:
    perm = [*axes, *(axis for axis in range(x.ndim) if axis not in axes)]
    return x if perm == sorted(perm) else ops.transpose(x, perm)


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    perm = [axis for axis in range(x.ndim) if axis != source]
    perm.insert(destination, source)
    return move_to_front(x, perm)


def insert_axis(x: Tensor, axis: int) -> Tensor:
    # A reshape can copy an extent only to the same position.
    return move_axis(ops.reshape(x, [0] * x.ndim + [1]), x.ndim, axis)


def drop_axis(x: Tensor, axis: int) -> Tensor:
    """One whose extent is 1."""
    return ops.reshape(move_axis(x, axis % x.ndim, x.ndim - 1), [0] * (x.ndim - 1))


def lay_along(vector: Tensor, axis: int, rank: int) -> Tensor:
    """So that it broadcasts along that axis of a tensor of that rank."""
    return ops.reshape(vector, [0] + [1] * (rank - 1 - axis))


def positions(x: Tensor, axis: int) -> Tensor:
    """Each cell's coordinate along an axis of x, in a shape that broadcasts."""
    return lay_along(ops.iota(x.shape[axis]), axis, x.ndim)


def reshape_like(x: Tensor, extents: Sequence[Extent]) -> Tensor:
    """The result is dense."""
    return ops.reshape_grad(ops.constant(0, extents, x.dtype), x)


def ravel(x: Tensor) -> Tensor:
    return ops.reshape(x, [-1])


def along(x: Tensor, axis: int, key: Any) -> Tensor:
    return x[(*[slice(None)] * axis, key)]


def to_floats(*operands: Tracer | None) -> list[Any]:
    dtype = promotion.result_type(*(x for x in operands if x is not None))
    dtype = dtype if kind_of(dtype) >= FLOAT else np.dtype(float)
    return [None if x is None else convert(dtype, x)[0] for x in operands]


def zeros_on(x: Tracer) -> Tensor:
    """Zeros wherever x stores a value."""
    return map_values(x, lambda values: ops.constant(0, values.shape, values.dtype))
