"""NumPy's and SciPy's `x[key]`, and the functions that take elements."""

from __future__ import annotations

import numbers
import operator
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.fingerprints import is_tensor
from .._tensors.types import BOOLEAN, FLOAT, Operand, Tensor, kind_of
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import lift, spelling, to_indices
from .basics import (
    along,
    fail_if,
    get_coordinates,
    get_values,
    insert_axis,
    is_traced,
    lay_along,
    move_axis,
    move_to_front,
    positions,
    ravel,
    require_equal,
    require_integers,
    to_axis,
    to_size,
)
from .entries import assemble
from .joining import find_owners
from .registry import both, implements, refuse_matrix

_END = 2**63 - 1
#: In the static form of a key, it stands for the next index array.
_ARRAY = "array"


def _to_item(item: Any) -> Any:
    if isinstance(item, slice):
        return slice(_to_bound(item.start), _to_bound(item.stop), _to_step(item.step))
    if item is None or item is ...:
        return item
    return _to_bound(item) if _is_integer(item) else to_indices(item)


def _is_array(item: Any) -> bool:
    return not (item is None or item is ... or type(item) in (int, slice))


def to_items(key: Any) -> list[Any]:
    """Each is an int, a slice, None, an ellipsis or a traced array."""
    items = map(_to_item, key if isinstance(key, tuple) else [key])
    return [lift(item) if _is_array(item) else item for item in items]


def get_item(x: Tensor, key: Any) -> Tensor:
    items = [*map(_to_item, key if isinstance(key, tuple) else [key])]
    static = tuple(_ARRAY if _is_array(item) else item for item in items)
    arrays = [*filter(_is_array, items)]
    result = _index(x, *arrays, key=static)
    # One that is traced may stand for a Python int.
    is_view = all(isinstance(index, Tracer) and not index.ndim for index in arrays)
    if is_view and isinstance(x, Tracer) and x.format == "dense" and result.ndim:
        return result._copy(x._memory)
    return result


Operand.__getitem__ = get_item


def _is_integer(item: Any) -> bool:
    if isinstance(item, numbers.Integral):
        return not isinstance(item, bool)
    return hasattr(type(item), "__index__") and not is_tensor(item)


def _to_bound(bound: Any) -> Any:
    if isinstance(bound, Tracer) and bound._traits.literal is not None:
        bound = bound._traits.literal
    if bound is None or is_traced(bound):
        return bound
    return max(-_END, min(operator.index(bound), _END))


def _to_step(step: Any) -> int | None:
    return None if step is None else operator.index(_to_bound(step))


def require_mask_fits(x: Tracer, mask: Tracer) -> None:
    for own, extent in zip(x.shape, mask.shape, strict=False):
        require_equal(own, extent, "the extents of the tensor and of the mask differ")


@spelling
def _index(x: Tracer, *arrays: Tracer, key: tuple[Any, ...]) -> Tensor:
    if key == (_ARRAY,) and arrays[0].format != "dense" and is_mask(arrays[0]):
        require_mask_fits(x, arrays[0])
        arrays = arrays[0].nonzero()
        key = (_ARRAY,) * len(arrays)
    rest = iter(arrays)
    result = _pick(x, [next(rest) if item is _ARRAY else item for item in key])
    if result.ndim not in (0, 2):
        refuse_matrix("an index that drops or adds an axis", "slices", x)
    return result


def _pick(x: Tensor, items: list[Any]) -> Tensor:
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index can hold only one ellipsis")
    spare = x.ndim - sum(map(count_axes, items))
    if spare < 0:
        raise IndexError(f"too many indices for a tensor of rank {x.ndim}")

    axis = 0
    axes: list[int] = []
    indices: list[Any] = []
    places = []
    for position, item in enumerate(items):
        if item is ...:
            axis += spare
        elif item is None:
            x, axis = insert_axis(x, axis), axis + 1
        elif isinstance(item, slice):
            x, axis = _slice(x, axis, item), axis + 1
        else:
            if not count_axes(item):  # a lone boolean is a mask for a new axis
                x, item = insert_axis(x, axis), insert_axis(item, 0)
            axes += range(axis, axis + count_axes(item))
            axis += count_axes(item)
            indices.append(item)
            places.append(position)
    if not indices:
        return x
    if x.format != "dense":
        return _pick_sparse(x, axes, indices)

    picked = ops.index(move_to_front(x, axes), *_stretch_masks(indices))
    # NumPy leaves the indices' shape in front only if something stands between two of them.
    if places[-1] - places[0] >= len(places):
        return picked
    count = picked.ndim - (x.ndim - len(axes))
    return move_to_front(picked, range(count, count + axes[0]))


def is_mask(item: Any) -> bool:
    return isinstance(item, Tracer) and kind_of(item.dtype) == BOOLEAN


def count_axes(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if is_mask(item) else 1


def _stretch_masks(indices: list[Any]) -> list[Any]:
    """A mask with one true cell broadcasts against an index array. For the op, it does not."""
    arrays = [x for x in indices if isinstance(x, Tracer) and x.ndim and not is_mask(x)]
    longer = [x for x in arrays if x._type.shape[-1] not in (1, None)]
    if not longer or not any(map(is_mask, indices)):
        return indices
    length, stretched = longer[0].shape[-1], []
    for index in indices:
        if not is_mask(index):
            stretched.append(index)
            continue
        count = ops.reduce_sum(index)
        message = "a mask needs one true cell here, or as many as the other indices have"
        fail_if((count != 1) & (count != length), message)
        # With a 0 after them, a wrong count is reported as such and not as a bad index.
        places = ops.iota(length) * (count == length)
        stretched += [ops.pad(axis, 0, 1)[places] for axis in index.nonzero()]
    return stretched


def _slice(x: Tensor, axis: int, window: slice) -> Tensor:
    step = 1 if window.step is None else window.step
    if not step:
        raise refuse("the step of a slice is 0")
    if (
        window.start is None
        and window.stop is None
        and abs(step) == 1
        and (step == 1 or x.format == "dense")
    ):
        return x if step == 1 else ops.reverse(x, axis)
    first, last = (0, _END) if step > 0 else (_END, -_END)
    start, stop = (
        usual if given is None else given
        for given, usual in [(window.start, first), (window.stop, last)]
    )
    if step == 1 and not is_traced(start) and not is_traced(stop):
        return ops.slice(x, axis, start, stop)
    if step == 1 or x.format == "dense":
        return ops.strided_slice(x, start, stop, axis, step)
    return _take_lines(x, axis, ops.strided_slice(ops.iota(x.shape[axis]), start, stop, 0, step))


def _take_lines(x: Tracer, axis: int, chosen: Tensor) -> Tensor:
    """Of a sparse tensor, in the time that the chosen entries take."""
    rows = move_to_front(x, [axis])
    offsets = ops.offsets(rows)
    starts = offsets[:-1][chosen]
    lengths = offsets[1:][chosen] - starts
    firsts = ops.cumsum(lengths, 0) - lengths
    owners = find_owners(firsts, to_size(lengths.sum()))
    sources = (starts - firsts)[owners] + positions(owners, 0)
    coordinates = [owners, *(each[sources] for each in get_coordinates(rows)[1:])]
    result = assemble(
        coordinates, get_values(rows)[sources], (lengths.shape[0], *rows.shape[1:]), x
    )
    return move_axis(result, 0, axis)


def _pick_sparse(x: Tensor, axes: list[int], indices: list[Any]) -> Tensor:
    ranks = [index.ndim if isinstance(index, Tracer) else 0 for index in indices]
    if not any(ranks):
        for axis, index in zip(axes, indices, strict=True):
            # Looking the line up checks the index, and counts it from the start.
            start = to_size(ops.iota(x.shape[axis])[index])
            x = ops.strided_slice(x, start, start + 1, axis)
        return ops.reduce_sum(x, axes, dtype=x.dtype)
    if ranks == [1]:
        return _take_lines(x, axes[0], indices[0])
    if (
        ranks[0] == 2
        and x.ndim == len(indices) == 2
        and indices[0]._type.shape[1] == 1
        and ranks[1]
        and indices[1]._type.shape[:-1] in ((), (1,))
    ):
        return _take_lines(_take_lines(x, 0, ravel(indices[0])), 1, ravel(indices[1]))
    cells = ops.index(move_to_front(x, axes), *_stretch_masks(indices))
    # SciPy gives a matrix of cells as a sparse one.
    return (
        ops.to_sparse(cells, "csr", x._type.index_dtype)
        if cells.ndim == 2 == x.ndim - x._type.dense_dims
        else cells
    )


@both(np.take)
@spelling
def take(a: Tracer, indices: Any, axis: Any = None, *, mode: str = "raise") -> Tensor:
    a, axis = (ravel(a), 0) if axis is None else (a, to_axis(axis, a.ndim))
    chosen = lift(to_indices(indices))
    if mode not in ("raise", "clip", "wrap"):
        raise refuse(f"mode must be 'raise', 'clip' or 'wrap', but is {mode!r}")
    if mode != "raise" or chosen.dtype == np.bool_:
        chosen = ops.cast(chosen, np.int64) if kind_of(chosen.dtype) < FLOAT else chosen
    if mode != "raise":
        chosen = chosen.clip(0, a.shape[axis] - 1) if mode == "clip" else chosen % a.shape[axis]
    return along(a, axis, chosen)


@implements(np.take_along_axis)
@spelling
def take_along_axis(arr: Tracer, indices: Tracer, axis: Any = -1) -> Tensor:
    arr, axis = (ravel(arr), 0) if axis is None else (arr, to_axis(axis, arr.ndim))
    require_integers(indices, "indices")
    if indices.ndim != arr.ndim:
        raise refuse(f"the indices {indices._type} must have the rank of {arr._type}")
    return ops.index(arr, *(indices if i == axis else positions(arr, i) for i in range(arr.ndim)))


@implements(np.compress)
def compress(condition: Any, a: Tensor, axis: Any = None) -> Tensor:
    return take(a, lift(condition).nonzero()[0], axis)


implements(np.extract)(lambda condition, arr: compress(ravel(condition), arr))


@implements(np.ix_)
@spelling
def make_mesh(*args: Tracer) -> tuple[Tensor, ...]:
    lists = (x.nonzero()[0] if is_mask(x) else x for x in args)
    return tuple(lay_along(x, axis, len(args))[(None,) * axis] for axis, x in enumerate(lists))
