"""Asking for a shape or a type, and rearranging axes."""

from __future__ import annotations

import inspect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Operand, Tensor, TensorLike, to_integers
from .._tracing.attributes import to_extents
from .._tracing.scope import refuse
from .._tracing.sizes import Extent, peek
from .._tracing.tracer import LOST, Tracer
from .._transforms.eager import spelling
from .basics import (
    drop_axis,
    fail_if,
    insert_axis,
    is_traced,
    keep_order,
    ravel,
    require_equal,
    reshape_like,
    to_axes,
    to_axis,
    to_size,
    with_traits,
)
from .registry import attribute, both, implements, method, refuse_matrix

# NumPy's own code for these asks only for attributes and methods.
for _function in np.flip, np.iscomplexobj, np.isrealobj, np.moveaxis, np.ndim, np.shape:
    implements(_function)(inspect.unwrap(_function))
implements(np.fliplr)(lambda m: m[:, ::-1])
implements(np.flipud)(lambda m: m[::-1])
method("to_dense")(ops.to_dense)


def size(a: Tensor, axis: Any = None) -> Extent:
    return math.prod(a.shape[each] for each in to_axes(axis, a.ndim))


implements(np.size)(lambda a, axis=None: a.size if axis is None else size(a, axis))


@implements(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> Any:
    return np.result_type(*(x.dtype if isinstance(x, Operand) else x for x in arrays_and_dtypes))


@both(np.copy)
@spelling
def copy(a: Tracer) -> Tensor:
    return a


@attribute("T")
@implements(np.transpose)
@spelling
def transpose(a: Tracer, axes: Any = None) -> Tensor:
    """With its axes in reverse order, or in that of `axes`."""
    result = ops.transpose(a, range(a.ndim)[::-1] if axes is None else axes)
    if a.format == "dense" or a.ndim != 2 or (axes is not None and to_axes(axes, 2) == (0, 1)):
        return result
    # SciPy leaves the entries where they are.
    result = with_traits(result, by_columns=not a._traits.by_columns)
    if a._traits.order in (None, LOST):
        return result
    return keep_order(result, lambda: [ops.coordinates(a, axis) for axis in (1, 0)])


@method("transpose")
def _transpose(a: Tensor, *axes: Any) -> Tensor:
    return transpose(a, axes[0] if len(axes) == 1 else axes or None)


@both(np.swapaxes)
def swapaxes(a: Tensor, axis1: int, axis2: int) -> Tensor:
    first, second = to_axis(axis1, a.ndim), to_axis(axis2, a.ndim)
    return transpose(a, [{first: second, second: first}.get(axis, axis) for axis in range(a.ndim)])


@attribute("mT")
@implements(np.matrix_transpose, np.linalg.matrix_transpose)
def matrix_transpose(x: Tensor) -> Tensor:
    return swapaxes(x, -1, -2)


@implements(np.reshape)
@spelling
def reshape(a: Tracer, /, shape: Any) -> Tensor:
    given = [*shape] if isinstance(shape, list | tuple | np.ndarray) else [shape]
    if len(given) != 2:
        refuse_matrix("reshape", "skerry.reshape", a)
    if a._type.format == "csr" and len(given) not in (2, 3):
        a = ops.to_sparse(a, "coo")
    # An extent that stays in its place is one that the op can copy.
    copied = [
        0 if is_traced(x) and any(x is own for own in a.shape[i : i + 1]) else x
        for i, x in enumerate(given)
    ]
    if a.format != "dense" and any(map(is_traced, copied)):
        copied = given = [*to_integers(given, "shape")]
    has_zero = any(not is_traced(x) and x == 0 for x in given)
    if a.format == "dense" and any(map(is_traced, copied)):
        return reshape_like(a, _infer([*map(to_size, given)], a.size))
    extents = to_integers(given if has_zero else copied, "shape")
    if not has_zero or min(extents) < 0 or None in a._type.shape or size(a):
        return ops.reshape(a, extents)
    empty = ops.constant(0, extents, a.dtype)
    if a.format == "dense":
        return empty
    return ops.to_sparse(empty, a._type.format, a._type.index_dtype, a._type.dense_dims)


def _infer(shape: list[Extent], count: Extent) -> list[Extent]:
    known = [x for x in shape if is_traced(x) or x != -1]
    if len(known) < len(shape) - 1:
        raise refuse("a shape can hold only one -1")
    if len(known) == len(shape):
        return shape
    if 0 in map(peek, known):
        raise refuse("the -1 of a shape cannot be inferred beside an extent of 0")
    for extent in known:
        count = count // extent
    return [x if is_traced(x) or x != -1 else count for x in shape]


@method("reshape")
def _reshape_method(a: Tensor, *shape: Any) -> Tensor:
    """As in NumPy. Where that would fail, a 0 copies the extent at its position."""
    return reshape(a, shape[0] if len(shape) == 1 else shape)


@method("flatten")
@both(np.ravel)
@spelling
def flatten(a: Tracer) -> Tensor:
    refuse_matrix("ravel", "skerry.reshape", a)
    return ravel(a)


@implements(np.expand_dims)
@spelling
def expand_dims(a: Tracer, axis: Any) -> Tensor:
    for each in sorted(to_axes(axis, a.ndim + len(to_integers(axis, "axis")))):
        a = insert_axis(a, each)
    return a


@both(np.squeeze)
@spelling
def squeeze(a: Tracer, axis: Any = None) -> Tensor:
    refuse_matrix("squeeze", "skerry.reshape", a)
    for each in sorted(to_axes(axis, a.ndim), reverse=True):
        # An extent of 1 is always compiled in, unless it depends on the data.
        if a._type.shape[each] == 1 or axis is not None:
            require_equal(
                a.shape[each], 1, f"axis {each} cannot be squeezed, as its extent is not 1"
            )
            a = drop_axis(a, each)
        elif a._type.shape[each] is None:
            message = f"the extent of axis {each} depends on the data, so squeeze needs an `axis`"
            fail_if(ops.compare(a.shape[each], 1, "eq"), message)
    return a


def _add_padding_of_rank(function: Any, keys: Sequence[Any]) -> Any:
    @implements(function)
    @spelling
    def at_least(*arys: Tracer) -> Any:
        results = [x[keys[x.ndim]] if x.ndim < len(keys) else x for x in arys]
        return results[0] if len(results) == 1 else tuple(results)

    return at_least


atleast_1d = _add_padding_of_rank(np.atleast_1d, [None])
atleast_2d = _add_padding_of_rank(np.atleast_2d, [(None, None), None])
atleast_3d = _add_padding_of_rank(np.atleast_3d, [(None,) * 3, (None, ..., None), (..., None)])


@implements(np.broadcast_to)
@spelling
def broadcast_to(array: Tracer, shape: Any) -> Tensor:
    extents = to_extents(shape)
    if len(extents) < array.ndim:
        raise refuse(f"cannot broadcast {array._type} to a shape of rank {len(extents)}")
    array = expand_dims(array, range(len(extents) - array.ndim))
    if not (axes := [axis for axis, extent in enumerate(array._type.shape) if extent == 1]):
        for own, extent in zip(array.shape, map(to_size, extents), strict=True):
            require_equal(own, extent, "cannot broadcast one extent to another")
        return array
    return ops.reduce_sum_grad(ops.constant(0, extents, array.dtype), array, axes, keep_dim=True)


def joint_shape(*tensors: TensorLike) -> tuple[Extent, ...]:
    joint = ops.constant(True)
    for x in tensors:
        joint = joint & ops.constant(True, x.shape)
    shape: tuple[Extent, ...] = joint.shape
    return shape


@implements(np.broadcast_arrays)
@spelling
def broadcast_arrays(*args: Tracer) -> tuple[Tensor, ...]:
    shape = joint_shape(*args)
    return tuple(broadcast_to(x, shape) for x in args)
