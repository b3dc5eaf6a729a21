"""Joining, splitting, repeating, rolling and padding."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor, to_integers
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, greatest, least
from .._tracing.tracer import Tracer
from .._transforms.eager import lift, spelling
from .basics import (
    along,
    cast,
    fail_if,
    get_coordinates,
    get_values,
    insert_axis,
    is_traced,
    ravel,
    require_equal,
    require_integers,
    reshape_like,
    to_axis,
    to_size,
)
from .entries import assemble
from .registry import both, implements
from .shapes import atleast_1d, atleast_2d, atleast_3d, broadcast_to


def _join_blocks(parts: list[Tracer], axis: Any) -> Tensor:
    """Hybrid tensors along a dense axis, on the union of their patterns."""
    rank, dense_dims = parts[0].ndim, parts[0]._type.dense_dims
    own = to_axis(axis or 0, rank) - (rank - dense_dims) + 1
    if own < 1 or any((x.ndim, x._type.dense_dims) != (rank, dense_dims) for x in parts):
        raise refuse(
            "np.concatenate joins sparse tensors only along a dense axis; "
            "use skerry.sparse.hstack or vstack"
        )
    widened: list[Tensor] = []
    for x in parts:
        values = get_values(x)
        blocks = [
            values
            if i == len(widened)
            else ops.constant(0, (values.shape[0], *y.shape[-dense_dims:]), x.dtype)
            for i, y in enumerate(parts)
        ]
        values = ops.concatenate(*blocks, axis=own)
        widened.append(
            assemble(get_coordinates(x), values, (*x.shape[:-dense_dims], *values.shape[1:]), x)
        )
    return functools.reduce(ops.add, widened)


@implements(np.concatenate)
@spelling
def concatenate(arrays: Sequence[Tracer], axis: Any = 0, *, dtype: Any = None) -> Tensor:
    parts = [cast(x, x.dtype if dtype is None else dtype) for x in arrays]
    if any(x.format != "dense" for x in parts):
        return _join_blocks(parts, axis)
    return ops.concatenate(*(parts if axis is not None else map(ravel, parts)), axis=axis or 0)


@implements(np.stack)
@spelling
def stack(arrays: Sequence[Tracer], axis: int = 0, *, dtype: Any = None) -> Tensor:
    return concatenate(
        [insert_axis(x, to_axis(axis, x.ndim + 1)) for x in arrays], axis, dtype=dtype
    )


def _add_stacking(function: Any, expand: Callable[[Tracer], Tensor], axis: int) -> None:
    @implements(function)
    @spelling
    def stack_along(tup: Sequence[Tracer], *, dtype: Any = None) -> Tensor:
        parts = [*map(expand, tup)]
        return concatenate(parts, min(axis, parts[0].ndim - 1) if parts else 0, dtype=dtype)


_add_stacking(np.vstack, atleast_2d, 0)
_add_stacking(np.hstack, atleast_1d, 1)
_add_stacking(np.dstack, atleast_3d, 2)
_add_stacking(np.column_stack, lambda x: x if x.ndim > 1 else atleast_2d(x).T, 1)
implements(np.append)(lambda arr, values, axis=None: concatenate([arr, values], axis))


@implements(np.array_split)
@spelling
def array_split(ary: Tracer, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    axis, cuts = to_axis(axis, ary.ndim), indices_or_sections
    if not np.iterable(cuts):
        if (count := to_integers(cuts, "the number of sections")[0]) < 1:
            raise refuse(f"cannot split into {count} sections")
        each, longer = ary.shape[axis] // count, ary.shape[axis] % count
        cuts = [each * i + least(longer, i) for i in range(1, count)]
    return [along(ary, axis, slice(*pair)) for pair in itertools.pairwise([None, *cuts, None])]


@implements(np.split)
@spelling
def split(ary: Tracer, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    parts: list[Tensor] = array_split(ary, indices_or_sections, axis)
    if not np.iterable(indices_or_sections):
        require_equal(parts[0].shape[axis], parts[-1].shape[axis], "the sections' extents differ")
    return parts


implements(np.vsplit)(lambda ary, indices_or_sections: split(ary, indices_or_sections))
implements(np.hsplit)(
    lambda ary, indices_or_sections: split(ary, indices_or_sections, int(ary.ndim > 1))
)
implements(np.dsplit)(lambda ary, indices_or_sections: split(ary, indices_or_sections, 2))


def _repeat_axis(x: Tracer, axis: int, count: Extent, inner: bool) -> Tensor:
    """Repeats each element if `inner`, and otherwise the whole axis."""
    if not is_traced(count) and count == 1:
        return x
    shape = [*x.shape]
    copies = broadcast_to(
        insert_axis(x, axis + inner), [*shape[: axis + inner], count, *shape[axis + inner :]]
    )
    shape[axis] *= count
    return reshape_like(copies, shape)


@implements(np.tile)
@spelling
def tile(A: Tracer, reps: Any) -> Tensor:
    counts = [*map(to_size, reps if np.iterable(reps) else [reps])]
    x = A[(None,) * (len(counts) - A.ndim)]
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        x = _repeat_axis(x, axis, count, inner=False)
    return x


def find_owners(starts: Tensor, total: Extent) -> Tensor:
    """For each of `total` places, which of some consecutive runs it is in. `starts` ascend."""
    marks = ops.index_put(ops.constant(0, [total + 1], np.int64), 1, starts, accumulate=True)
    return ops.cumsum(marks[:total], 0) - 1


@both(np.repeat)
@spelling
def repeat(a: Tracer, repeats: Any, axis: Any = None) -> Tensor:
    a, axis = (ravel(a), 0) if axis is None else (a, to_axis(axis, a.ndim))
    counts = lift(repeats)
    require_integers(counts, "the repeats")
    if not counts.ndim:
        return _repeat_axis(a, axis, to_size(repeats), inner=True)
    counts = broadcast_to(ops.cast(counts, np.int64), a.shape[axis])
    fail_if(counts < 0, "a count of repeats is negative")
    counts = ops.maximum(counts, 0)
    return along(a, axis, find_owners(ops.cumsum(counts, 0) - counts, to_size(counts.sum())))


@implements(np.roll)
@spelling
def roll(a: Tracer, shift: Any, axis: Any = None) -> Tensor:
    if axis is None:
        return reshape_like(roll(ravel(a), shift, 0), a.shape)
    shifts, axes = (
        [*x] if isinstance(x, list | tuple | np.ndarray) else [x] for x in (shift, axis)
    )
    count = max(len(shifts), len(axes))
    for amount, each in zip(
        shifts * (count // len(shifts)), axes * (count // len(axes)), strict=True
    ):
        each = to_axis(each, a.ndim)
        cut = -to_size(amount) % greatest(a.shape[each], 1)
        a = concatenate([along(a, each, slice(cut, None)), along(a, each, slice(cut))], each)
    return a


def _to_pairs(given: Any, rank: int, what: str) -> list[list[Any]]:
    """Two for each axis, by NumPy's broadcasting."""
    rows = [*given] if isinstance(given, list | tuple | np.ndarray) else [given]
    rows = [[*row] for row in rows] if isinstance(rows[0], list | tuple | np.ndarray) else [rows]
    if len(rows) not in (1, rank) or any(len(row) not in (1, 2) for row in rows):
        raise refuse(f"{what} must be one or two numbers, or that for each of {rank} axes")
    return [row * (2 // len(row)) for row in rows] * (rank // len(rows))


def _fold_back(steps: Tensor, period: Tensor, mirror: Tensor) -> Tensor:
    phase = steps % ops.maximum(period, 1)
    return ops.minimum(phase, mirror - phase)


#: For each mode, the positions that are read, from those that are wanted and the extent.
_BORDERS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "edge": lambda steps, n: steps.clip(0, n - 1),
    "reflect": lambda steps, n: _fold_back(steps, 2 * n - 2, 2 * n - 2),
    "symmetric": lambda steps, n: _fold_back(steps, 2 * n, 2 * n - 1),
    "wrap": lambda steps, n: steps % n,
}


@implements(np.pad)
@spelling
def pad(
    array: Tracer, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0
) -> Tensor:
    if mode != "constant" and mode not in _BORDERS:
        raise refuse(
            f"Skerry cannot trace np.pad in the mode {mode!r}; use constant, {', '.join(_BORDERS)}"
        )
    widths = [[*map(to_size, pair)] for pair in _to_pairs(pad_width, array.ndim, "pad_width")]
    is_static = not any(is_traced(width) for pair in widths for width in pair)
    if mode == "constant" and is_static and type(constant_values) in (int, float):
        border = np.array(constant_values).astype(array.dtype).real.item()
        return ops.pad(array, [low for low, _ in widths], [high for _, high in widths], border)
    values = _to_pairs(constant_values, array.ndim, "constant_values")
    for axis, (pair, fills) in enumerate(zip(widths, values, strict=True)):
        before, extent, after = array.shape[:axis], array.shape[axis], array.shape[axis + 1 :]
        if mode == "constant":
            low, high = (
                broadcast_to(ops.cast(fill, array.dtype), (*before, width, *after))
                for width, fill in zip(pair, fills, strict=True)
            )
        else:
            steps = ops.iota(pair[0]) - pair[0], ops.iota(pair[1]) + extent
            low, high = (
                along(array, axis, _BORDERS[mode](x, lift(greatest(extent, 1)))) for x in steps
            )
        array = concatenate([low, array, high], axis)
    return array
