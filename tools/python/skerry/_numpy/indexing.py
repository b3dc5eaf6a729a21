"""NumPy's `x[key]`."""

from __future__ import annotations

import numbers
import operator
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.fingerprints import is_tensor
from .._tensors.types import BOOLEAN, Tensor, kind_of
from .._tracing.trace import get_trace, refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling, to_indices
from .registry import method, refuse_matrix
from .shapes import insert_axis, move_to_front

_END = 2**63 - 1
#: In the static form of a key, it stands for the next index array.
_ARRAY = "array"


@method("__getitem__")
def get_item(x: Tensor, key: Any) -> Tensor:
    items: list[Any] = []
    arrays = []
    for item in key if isinstance(key, tuple) else [key]:
        if isinstance(item, slice):
            items.append(slice(*map(_to_bound, (item.start, item.stop, item.step))))
        elif item is None or item is ...:
            items.append(item)
        elif _is_integer(item):
            items.append(_to_bound(item))
        else:
            items.append(_ARRAY)
            arrays.append(_to_index_array(item))
    return _index(x, *arrays, key=tuple(items))


def _is_integer(item: Any) -> bool:
    if isinstance(item, numbers.Integral):
        return not isinstance(item, bool)
    return hasattr(type(item), "__index__") and not is_tensor(item)


def _to_bound(bound: Any) -> Any:
    if isinstance(bound, Tracer) and bound._traits.literal is not None:
        bound = bound._traits.literal
    return None if bound is None else max(-_END, min(operator.index(bound), _END))


def _to_index_array(item: Any) -> Any:
    if isinstance(item, list | tuple) and any(isinstance(each, Tracer) for each in item):
        rows = [insert_axis(get_trace().lift(each), 0) for each in item]
        rest = [0] * (rows[0].ndim - 1)
        return sum(ops.pad(x, [i, *rest], [len(rows) - 1 - i, *rest]) for i, x in enumerate(rows))
    return to_indices(item)


@spelling
def _index(x: Tracer, *arrays: Tracer, key: tuple[Any, ...]) -> Tensor:
    rest = iter(arrays)
    result = _pick(x, [next(rest) if item is _ARRAY else item for item in key])
    if result.ndim not in (0, 2):
        refuse_matrix("an index that drops or adds an axis", "slices", x)
    return result


def _pick(x: Tensor, items: list[Any]) -> Tensor:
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
            x, axis = insert_axis(x, axis), axis + 1
        elif isinstance(item, slice):
            x, axis = _slice(x, axis, item), axis + 1
        else:
            if not _count_axes(item):  # a lone boolean is a mask for a new axis
                x, item = insert_axis(x, axis), insert_axis(item, 0)
            axes += range(axis, axis + _count_axes(item))
            axis += _count_axes(item)
            indices.append(item)
            positions.append(position)
    if not indices:
        return x
    if x.format != "dense" and all(isinstance(index, int) for index in indices):
        return _pick_sparse(x, axes, indices)

    picked = ops.index(move_to_front(x, axes), *_stretch_masks(indices))
    # NumPy leaves the indices' shape in front only if something stands between two of them.
    if positions[-1] - positions[0] >= len(positions):
        return picked
    count = picked.ndim - (x.ndim - len(axes))
    return move_to_front(picked, range(count, count + axes[0]))


def _is_mask(item: Any) -> bool:
    return isinstance(item, Tracer) and kind_of(item.dtype) == BOOLEAN


def _count_axes(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if _is_mask(item) else 1


def _stretch_masks(indices: list[Any]) -> list[Any]:
    """A mask with one true cell broadcasts against an index array. For the op, it does not."""
    arrays = [x for x in indices if isinstance(x, Tracer) and x.ndim and not _is_mask(x)]
    longer = [x for x in arrays if x._type.shape[-1] not in (1, None)]
    if not longer or not any(map(_is_mask, indices)):
        return indices
    trace, length, stretched = get_trace(), longer[0].shape[-1], []
    for index in indices:
        if not _is_mask(index):
            stretched.append(index)
            continue
        count = ops.reduce_sum(index)
        trace.fail_if(
            (count != 1) & (count != length), f"a mask needs 1 or {length} true cells here"
        )
        # With a 0 after them, a wrong count is reported as such and not as a bad index.
        positions = trace.add_array(np.arange(length)) * (count == length)
        for coordinates in np.indices(tuple(index.shape)):
            stretched.append(
                ops.pad(ops.index(trace.add_array(coordinates), index), 0, 1)[positions]
            )
    return stretched


def _slice(x: Tensor, axis: int, window: slice) -> Tensor:
    start, stop, step = window.start, window.stop, window.step
    if step in (None, 1):
        return x if not start and stop is None else _window(x, axis, start or 0, stop)
    if (start, stop, step) == (None, None, -1):
        return ops.reverse(x, axis)
    kept = get_trace().add_array(np.arange(*window.indices(x.shape[axis])))
    return move_to_front(ops.index(move_to_front(x, [axis]), kept), range(1, axis + 1))


def _window(x: Tensor, axis: int, start: int, stop: int | None) -> Tensor:
    return ops.slice(x, axis, start, _END if stop is None else stop)


def _pick_sparse(x: Tensor, axes: list[int], indices: list[int]) -> Tensor:
    for axis, index in zip(axes, indices, strict=True):
        x = _window(x, axis, index, min(index + 1, _END) or None)
        if x.shape[axis] != 1:
            raise refuse(f"index {index} is out of range for axis {axis}")
    return ops.reduce_sum(x, axes, dtype=x.dtype)
