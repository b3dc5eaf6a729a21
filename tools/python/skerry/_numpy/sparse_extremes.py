"""The greatest and least values of a sparse tensor, and their positions."""

from __future__ import annotations

import math

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, greatest
from .._tracing.tracer import Tracer
from .basics import fail_if, get_coordinates, get_values, positions, reshape_like
from .segments import count_members, take_extremes


class _Groups:
    """The entries, by the cell of the result that they go to."""

    def __init__(self, x: Tracer, axes: tuple[int, ...]) -> None:
        if x._type.dense_dims:
            raise refuse("a hybrid tensor has no extremes; use its values, or to_dense()")
        for axis in axes:
            fail_if(
                ops.compare(x.shape[axis], 0, "eq"), f"axis {axis} is empty, and so has no extreme"
            )
        self._x = x
        others = tuple(axis for axis in range(x.ndim) if axis not in axes)
        self.shape = [x.shape[axis] for axis in others]
        self.count: Extent = math.prod(self.shape)
        self.ids, self.values = self.number_cells(others), get_values(x)
        self.members = (
            count_members(self.ids, self.count) if others else ops.cast(x.nnz, np.int64)[None]
        )
        self.has_gaps = self.members < math.prod((x.shape[axis] for axis in axes), start=1.0)

    def number_cells(self, axes: tuple[int, ...]) -> Tensor:
        """Each entry's row-major position among `axes`."""
        coordinates = get_coordinates(self._x)
        numbers = coordinates[0] * 0
        for axis in axes:
            numbers = numbers * self._x.shape[axis] + coordinates[axis]
        return numbers

    def find_extremes(self, ufunc: np.ufunc, explicit: bool) -> Tensor:
        if self.shape or self.values.dtype == np.bool_:
            stored = take_extremes(self.values, self.ids, self.count, ufunc)
        else:
            # The 0 counts only if nothing else does.
            padded = ops.pad(self.values, 0, 1)[: greatest(self._x.nnz, 1)]
            stored = ufunc.reduce(padded, keepdims=True)
        if explicit:
            return stored
        zero = ops.constant(0, (), stored.dtype)
        return ops.select(self.has_gaps, ufunc(stored, zero), stored)


def find_extremes(x: Tracer, axes: tuple[int, ...], ufunc: np.ufunc, explicit: bool) -> Tensor:
    """Absent cells count as 0, unless only the `explicit` ones do. As in SciPy, it is COO."""
    groups = _Groups(x, axes)
    result = reshape_like(groups.find_extremes(ufunc, explicit), groups.shape)
    return ops.to_sparse(result, "coo", x._type.index_dtype) if groups.shape else result


def locate_extremes(x: Tracer, axes: tuple[int, ...], ufunc: np.ufunc, explicit: bool) -> Tensor:
    groups, none = _Groups(x, axes), 2**63 - 1
    best, places = groups.find_extremes(ufunc, explicit), groups.number_cells(axes)
    wins = (groups.values == best[groups.ids]) | (groups.values != groups.values)
    first = ops.index_min(
        ops.constant(none, [groups.count], np.int64), ops.select(wins, places, none), groups.ids
    )
    if explicit:
        return reshape_like(ops.select(groups.members > 0, first, 0), groups.shape)
    # The first gap comes after the entries whose place is their rank in the group.
    order = ops.argsort(groups.ids)
    ids = groups.ids[order]
    rank = positions(order, 0) - (ops.cumsum(groups.members, 0) - groups.members)[ids]
    gap = ops.index_min(groups.members, ops.select(places[order] == rank, none, rank), ids)
    return reshape_like(
        ops.select(groups.has_gaps & (best == 0), ops.minimum(first, gap), first), groups.shape
    )
