"""NumPy's `x[key]`, in terms of the ops."""

from __future__ import annotations

import numbers
import operator
from typing import Any

import numpy as np

from . import _apply, _trace
from ._types import BOOLEAN, Tensor, kind_of

_END = 2**63 - 1


def get_item(x: Tensor, key: Any) -> Tensor:
    items = [_normalize(x, item) for item in (key if isinstance(key, tuple) else [key])]
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can hold only one ellipsis")
    spare = x.ndim - sum(map(_count_axes, items))
    if spare < 0:
        raise IndexError(f"too many indices for a tensor of rank {x.ndim}")

    axis = 0
    axes: list[int] = []
    indices: list[Any] = []
    positions = []
    for position, item in enumerate(items):
        if item is ...:
            axis += spare
        elif item is None:
            x, axis = _insert_axis(x, axis), axis + 1
        elif isinstance(item, slice):
            x, axis = _slice(x, axis, item), axis + 1
        else:
            axes += range(axis, axis + _count_axes(item))
            axis += _count_axes(item)
            indices.append(item)
            positions.append(position)
    if not indices:
        return x
    if x.format != "dense" and all(isinstance(index, int) for index in indices):
        return _pick_sparse(x, axes, indices)

    picked = _gather(x, axes, indices)
    # NumPy leaves the indices' shape in front only if something stands between two of them.
    if positions[-1] - positions[0] >= len(positions):
        return picked
    count = picked.ndim - (x.ndim - len(axes))
    return _move_to_front(picked, list(range(count, count + axes[0])))


def _normalize(x: Tensor, item: Any) -> Any:
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, numbers.Integral) and not isinstance(item, bool):
        return int(item)
    return x._trace.lift(item)


def _count_axes(item: Any) -> int:
    if item is None or item is ...:
        return 0
    is_mask = not isinstance(item, int | slice) and kind_of(item.dtype) == BOOLEAN
    return max(item.ndim, 1) if is_mask else 1


def _move_to_front(x: Tensor, axes: list[int]) -> Tensor:
    perm = axes + [axis for axis in range(x.ndim) if axis not in axes]
    return x if perm == sorted(perm) else x.transpose(perm)


def _gather(x: Tensor, axes: list[int], indices: list[Any]) -> Tensor:
    operands = [("x", _move_to_front(x, axes)), *(("indices", index) for index in indices)]
    return _apply.apply("index", operands)


def _insert_axis(x: Tensor, axis: int) -> Tensor:
    # A reshape can copy an extent, without reading it, only to the same position.
    longer = x.reshape([0] * x.ndim + [1])
    return _move_to_front(longer, [*range(axis), x.ndim])


def _slice(x: Tensor, axis: int, window: slice) -> Tensor:
    start, stop, step = (
        None if bound is None else max(-_END, min(operator.index(bound), _END))
        for bound in (window.start, window.stop, window.step)
    )
    if step in (None, 1):
        return x if not start and stop is None else _window(x, axis, start or 0, stop)
    if (start, stop, step) == (None, None, -1):
        return _apply.apply("reverse", [("x", x)], [("axes", "integers", axis)])
    kept = np.arange(*slice(start, stop, step).indices(x.shape[axis]))
    return _move_to_front(_gather(x, [axis], [kept]), list(range(1, axis + 1)))


def _window(x: Tensor, axis: int, start: int, stop: int | None) -> Tensor:
    bounds = {"axes": axis, "starts": start, "ends": _END if stop is None else stop}
    attributes = [(name, "integers", bound) for name, bound in bounds.items()]
    # x[i:i + 1] has an extent of 1 whatever the size of x, so that size need not be read.
    unit = (0 if stop is None else stop) - start == 1
    return _apply.apply("slice", [("x", x)], attributes, unit=unit)


def _pick_sparse(x: Tensor, axes: list[int], indices: list[int]) -> Tensor:
    for axis, index in zip(axes, indices, strict=True):
        x = _window(x, axis, index, index + 1 or None)
        if x._value.type.shape[axis] != 1:
            raise _trace.refuse(f"index {index} is out of range for axis {axis}")
    return _apply.apply("reduce_sum", [("x", x)], [("axes", "integers", axes)], dtype=x.dtype)
