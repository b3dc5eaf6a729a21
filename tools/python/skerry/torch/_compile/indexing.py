"""ATen's gathers and scatters. Those of whole rows become message passing."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ... import _ops as ops
from ..._numpy.basics import along, cast, fail_if, move_axis, positions, ravel
from ..._numpy.segments import get_worst
from ..._tensors.types import FLOAT, Tensor, kind_of
from ..._transforms.eager import lift
from .rules import Call, Stretched, rule


def _check(index: Tensor) -> Tensor:
    """Only `x[index]` counts from the end."""
    fail_if(index < 0, "an index is negative")
    return index


def _find_rows(call: Call, dim: int, index: Any) -> Tensor | None:
    """The index as a vector, if it picks whole slices along `dim`."""
    own, other = (call.node.args[i].meta["val"].shape for i in (0, 2))
    compact = index.compact if isinstance(index, Stretched) else index
    if any(
        axis != dim and (compact._type.shape[axis] != 1 or str(own[axis]) != str(other[axis]))
        for axis in range(len(own))
    ):
        return None
    return np.broadcast_to(_check(ravel(compact)), [call.evaluate(other[dim])])


def _find_cells(dim: int, index: Any) -> list[Tensor]:
    index = index.whole if isinstance(index, Stretched) else index
    return [_check(index) if axis == dim else positions(index, axis) for axis in range(index.ndim)]


@rule("gather.default", gathers=True, stretched=2)
def _gather(call: Call, x: Tensor, dim: int, index: Any, sparse_grad: bool = False) -> Tensor:
    dim = range(x.ndim)[dim]
    rows = _find_rows(call, dim, index)
    return ops.index(x, *_find_cells(dim, index)) if rows is None else along(x, dim, rows)


def _combine(
    x: Tensor, new: Tensor, indices: list[Tensor], how: str | None, include_self: bool
) -> Tensor:
    def add(start: Tensor, values: Any) -> Tensor:
        return ops.index_put(start, values, *indices, accumulate=True)

    if how is None:
        return ops.index_put(x, new, *indices)
    if how == "sum" and include_self:
        return add(x, new)
    counts = add(ops.constant(0, x.shape[: len(indices)], np.int64), 1)
    counts = counts[(..., *[None] * (x.ndim - len(indices)))]
    if how in ("amax", "amin"):
        ufunc, op = (np.maximum, ops.index_max) if how == "amax" else (np.minimum, ops.index_min)
        start = x if include_self else np.where(counts > 0, get_worst(x.dtype, ufunc), x)
        return op(start, new, *indices)
    if how not in ("sum", "mean"):
        raise TypeError(f"there is no scatter by {how}")
    total = add(x if include_self else np.where(counts > 0, np.zeros_like(x), x), new)
    if how == "sum":
        return total
    counts = counts + 1 if include_self else np.maximum(counts, 1)
    return (
        total / cast(counts, np.promote_types(x.dtype, "f4"))
        if kind_of(x.dtype) == FLOAT
        else total // counts
    )


def _combine_rows(
    x: Tensor, dim: int, rows: Tensor, new: Tensor, how: str | None, include_self: bool = True
) -> Tensor:
    x, new = (move_axis(z, dim, 0) for z in (x, new))
    return move_axis(_combine(x, new, [rows], how, include_self), 0, dim)


@rule("scatter.src scatter.value scatter_reduce.two", stretched=2)
def _scatter(
    call: Call,
    x: Tensor,
    dim: int,
    index: Any,
    new: Any,
    reduce: str | None = None,
    include_self: bool = True,
) -> Tensor:
    dim, new = range(x.ndim)[dim], cast(lift(new), x.dtype)
    given = call.node.args[2].meta["val"].shape
    shape = [*map(call.evaluate, given)]
    if not new.ndim:
        new = np.broadcast_to(new, shape)
    elif str(call.node.args[3].meta["val"].shape) != str(given):
        new = new[tuple(map(slice, shape))]
    rows = _find_rows(call, dim, index)
    if rows is None:
        return _combine(x, new, _find_cells(dim, index), reduce, include_self)
    return _combine_rows(x, dim, rows, new, reduce, include_self)


@rule("index_add.default")
def _index_add(_: Call, x: Tensor, dim: int, index: Tensor, new: Tensor, alpha: Any = 1) -> Tensor:
    new = new if type(alpha) is int and alpha == 1 else new * alpha
    return _combine_rows(x, range(x.ndim)[dim], _check(ravel(index)), new, "sum")


def _to_key(indices: list[Tensor | None]) -> tuple[Any, ...]:
    if any(x is not None and x.dtype == np.uint8 for x in indices):
        raise TypeError("a mask must be boolean")
    return tuple(slice(None) if x is None else x for x in indices)


@rule("index_put.default _unsafe_index_put")
def _index_put(
    _: Call, x: Tensor, indices: list[Tensor | None], new: Tensor, accumulate: bool = False
) -> Tensor:
    cells = x.at[_to_key(indices)]
    return (cells.add if accumulate else cells.set)(cast(new, x.dtype))


rule("scatter_add.default", stretched=2)(functools.partial(_scatter, reduce="sum"))
rule("index.Tensor _unsafe_index.Tensor", gathers=True)(lambda _, x, indices: x[_to_key(indices)])
rule("index_select.default", gathers=True)(
    lambda _, x, dim, index: along(x, range(x.ndim)[dim], _check(ravel(index)))
)
rule("embedding", gathers=True)(lambda _, table, index, *options: table[_check(index)])
rule("nonzero")(lambda _, x: np.argwhere(x))
