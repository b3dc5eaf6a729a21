"""Sparse tensors as lists of entries, which most of SciPy's vocabulary is written in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor
from .._tracing.sizes import Extent
from .._tracing.tracer import LOST, Tracer
from .basics import fail_if, get_coordinates, get_values, insert_axis, map_values, with_traits


def assemble(
    coordinates: Sequence[Tensor],
    values: Tensor,
    shape: Sequence[Extent],
    like: Tracer,
    format: Any = None,
) -> Tensor:
    """With the index type of `like`, and by default its format."""
    indices = ops.concatenate(*(insert_axis(axis, 0) for axis in coordinates), axis=0)
    result = ops.from_coo(
        indices, values, shape, format or like._type.format, like._type.index_dtype, values.ndim - 1
    )
    order = None if like._traits.order is None else LOST
    matrix, by_columns = (
        x and len(shape) == 2 for x in (like._traits.matrix, like._traits.by_columns)
    )
    return with_traits(
        result, matrix=matrix, by_columns=by_columns, by_rows=like._traits.by_rows, order=order
    )


def keep(x: Tracer, mask: Tensor, format: Any = None) -> Tensor:
    """The entries for which `mask`, which is in row-major order, holds."""
    (kept,) = mask.nonzero()
    return assemble(
        [axis[kept] for axis in get_coordinates(x)], get_values(x)[kept], x.shape, x, format
    )


def drop_zeros(x: Tracer) -> Tensor:
    return x if x._type.dense_dims else keep(x, get_values(x) != 0)


def combine_cells(
    function: Callable[[Tracer, Tracer], Tensor],
    on_numbers: Callable[[Any, Any], Any],
    x: Tracer,
    y: Tracer,
) -> Tensor:
    """A function of dense operands on any, with SciPy's choice of the result's format.

    `on_numbers` is the same function for Python's numbers.
    """
    sparse = [z for z in (x, y) if z.format != "dense"]
    if not sparse or any(z.format == "dense" and z.ndim for z in (x, y)):
        return function(*(ops.to_dense(z) if z.format != "dense" else z for z in (x, y)))

    # What it gives for the cells that nothing is stored in.
    absent = [0 if z.format != "dense" else z._traits.literal for z in (x, y)]
    if None not in absent and on_numbers(*absent):
        whole = function(*map(ops.to_dense, (x, y)))
        result = ops.to_sparse(whole, sparse[0]._type.format, sparse[0]._type.index_dtype)
        return with_traits(result, by_columns=sparse[0]._traits.by_columns)
    if len(sparse) == 2:
        marks = (ops.cast(z, np.int8) for z in sparse)
        union = ops.add(*marks)
        x, y = (ops.mask_as(z, union) for z in sparse)
        return drop_zeros(map_values(x, lambda values: function(values, get_values(y))))

    def apply(values: Tensor) -> Tensor:
        return function(values, y) if sparse[0] is x else function(x, values)

    if None in absent:
        message = "the result would fill every cell; use to_dense(), or make the number static"
        fail_if(ops.cast(apply(ops.constant(0, (), sparse[0].dtype)), bool), message)
    return drop_zeros(map_values(sparse[0], apply))
