"""`x.at[key]`, which gives changed copies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor, TensorLike, kind_of
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import lift
from .basics import along, convert, positions
from .indexing import count_axes, is_mask, require_mask_fits, to_items
from .joining import concatenate
from .registry import attribute
from .shapes import broadcast_to


class Cells:
    """The cells `x[key]`. Where the key repeats one, all its values count; for `set`, the last."""

    def __init__(self, x: Tracer, key: Any) -> None:
        if x.format != "dense":
            raise refuse("`at` takes a dense tensor; change a sparse one's values with with_values")
        self._x, self._items = x, to_items(key)

    def get(self) -> Tensor:
        return self._x[tuple(self._items)]

    def set(self, values: TensorLike) -> Tensor:
        return self._update(values, ops.index_put, lambda _, new: new)

    def add(self, values: TensorLike) -> Tensor:
        return self._update(
            values, lambda *operands: ops.index_put(*operands, accumulate=True), np.add
        )

    def subtract(self, values: TensorLike) -> Tensor:
        return self.add(-self._convert(values))

    def max(self, values: TensorLike) -> Tensor:
        return self._update(values, _on_numbers(ops.index_max), np.maximum)

    def min(self, values: TensorLike) -> Tensor:
        return self._update(values, _on_numbers(ops.index_min), np.minimum)

    def _convert(self, values: TensorLike) -> Tracer:
        given, dtype = lift(values), self._x.dtype
        if kind_of(given.dtype) > kind_of(dtype):
            raise refuse(
                f"{given.dtype} values would be cut short in a tensor of {dtype}; use astype"
            )
        return convert(dtype, given)[0]

    def _update(
        self, values: TensorLike, scatter: Callable[..., Tensor], combine: Callable[..., Tensor]
    ) -> Tensor:
        x, new = self._x, self._convert(values)
        mask: Any = self._items[0] if len(self._items) == 1 else None
        if is_mask(mask) and mask.format == "dense" and new.ndim <= x.ndim - mask.ndim:
            # All cells get the same, so they need not be listed.
            require_mask_fits(x, mask)
            chosen = mask[(..., *[None] * (x.ndim - mask.ndim))]
            return np.where(chosen, combine(x, broadcast_to(new, x.shape)), x)
        old = self.get()
        while new.ndim > old.ndim and new._type.shape[0] == 1:
            new = new[0]
        new = broadcast_to(new, old.shape)

        # The axes after the last that the key narrows are written whole.
        items, spare = [*self._items], x.ndim - sum(map(count_axes, self._items))
        while items and (items[-1] is ... or _is_whole(items[-1])):
            items.pop()
        rank = sum(spare if item is ... else count_axes(item) for item in items)
        if rank != 1 and all(
            item is ... or (isinstance(item, slice) and _has_unit_step(item)) for item in items
        ):
            windows = [
                w for item in items for w in ([slice(None)] * spare if item is ... else [item])
            ]
            return _replace(x, windows, combine(old, new))
        if (
            all(isinstance(item, Tracer) and item.ndim for item in items)
            and old._type.shape[0] is not None
        ):
            return scatter(x, new, *items)
        if not rank:  # the key only adds axes
            return Cells(x[None], (0, *items))._update(new, scatter, combine)[0]
        cells = ops.constant(0, x.shape[:rank], np.int64)
        grids = [broadcast_to(positions(cells, axis), cells.shape) for axis in range(rank)]
        return scatter(x, new, *(grid[tuple(items)] for grid in grids))


def _on_numbers(op: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def scatter(x: Tensor, values: Tensor, *indices: Tensor) -> Tensor:
        if x.dtype != np.bool_:
            return op(x, values, *indices)
        return ops.cast(op(ops.cast(x, np.int8), ops.cast(values, np.int8), *indices), bool)

    return scatter


def _has_unit_step(window: slice) -> bool:
    return window.step in (None, 1)


def _is_whole(item: Any) -> bool:
    return (
        isinstance(item, slice)
        and item.start is None
        and item.stop is None
        and _has_unit_step(item)
    )


def _replace(x: Tensor, windows: list[slice], new: Tensor, axis: int = 0) -> Tensor:
    """x with `new` in a window, which is quicker to read around than to scatter into."""
    if axis == len(windows):
        return new
    window = windows[axis]
    middle = _replace(along(x, axis, window), windows, new, axis + 1)
    if _is_whole(window):
        return middle
    before = along(x, axis, slice(0 if window.start is None else window.start))
    after = along(x, axis, slice(before.shape[axis] + middle.shape[axis], None))
    return concatenate([before, middle, after], axis)


@attribute("at", Tracer)
class At:
    def __init__(self, x: Tracer) -> None:
        self._x = x

    def __getitem__(self, key: Any) -> Cells:
        return Cells(self._x, key)
