"""NumPy's `@` on any ranks, and its other products."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import BOOLEAN, FLOAT, Tensor, kind_of
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import (
    cast,
    drop_axis,
    insert_axis,
    move_axis,
    ravel,
    require_equal,
    reshape_like,
    to_axes,
)
from .einsum import contract
from .registry import both, implements, operator, refuse_matrix
from .shapes import broadcast_to, joint_shape


@operator("matmul")
@implements(np.matmul)
@spelling
def matmul(a: Tracer, b: Tracer) -> Tensor:
    if not a.ndim or not b.ndim:
        raise refuse("`@` takes no operand of rank 0; use `*`")
    if 1 in (a.ndim, b.ndim):
        refuse_matrix("`@` with a vector", "a column", *(x for x in (a, b) if x.format == "dense"))
    is_dense = a.format == b.format == "dense"
    is_exact = kind_of(result_type(a, b)) < FLOAT
    if not is_dense and is_exact and a.ndim <= 2 and b.ndim <= 2:
        left, right = "ij"[2 - a.ndim :], "jk"[: b.ndim]
        return contract([(a, left), (b, right)], (left + right).replace("j", ""))
    if b.ndim == 1 and a.ndim in (2, 3) and not is_exact and (a.ndim == 2 or b.format == "dense"):
        return ops.matmul(a, b)
    if a.ndim == b.ndim == 1 and "dense" not in (a.format, b.format):
        return contract([(a, "i"), (b, "i")], "")
    if a.ndim == 1:
        return drop_axis(matmul(insert_axis(a, 0), b), -1 if b.ndim == 1 else -2)
    if b.ndim == 1:
        return drop_axis(matmul(a, insert_axis(b, 1)), -1)
    if is_dense and is_exact:
        return _add_products(a, b)
    if a.ndim == b.ndim == 2 or "dense" not in (a.format, b.format):
        return ops.matmul(a, b)
    # An extent of 1 is always compiled in, so looking for one reads nothing.
    if a.ndim == b.ndim == 3 and (a._type.shape[0] == 1) == (b._type.shape[0] == 1):
        return ops.matmul(a, b)
    if b.ndim == 2:
        return _multiply_rows(a, b)
    if a.ndim == 2:
        return _swap(_multiply_rows(_swap(b), _swap(a)))
    return _multiply_batches(a, b)


def _swap(x: Tensor) -> Tensor:
    return ops.transpose(x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])


def _add_products(a: Tracer, b: Tracer) -> Tensor:
    """For what the op does not take. Fusion never stores the products."""
    if (a._type.shape[-1] == 1) != (b._type.shape[-2] == 1):
        raise refuse(f"cannot multiply {a._type} by {b._type}")
    dtype, left, right = result_type(a, b), insert_axis(a, a.ndim), insert_axis(b, b.ndim - 2)
    products = left & right if kind_of(dtype) == BOOLEAN else ops.mul(left, right)
    total = ops.reduce_sum(products, -2, dtype=dtype)
    total._traits = total._traits._replace(matrix=a._traits.matrix or b._traits.matrix)
    return total


def _join_batches(x: Tracer, kept: int) -> Tensor:
    """With one axis in place of all but the last `kept`."""
    if x.format != "dense":
        return ops.reshape(x, [-1, *x.shape[-kept:]])
    return reshape_like(x, (math.prod(x.shape[:-kept]), *x.shape[-kept:]))


def _multiply_rows(a: Tracer, b: Tracer) -> Tensor:
    """A batch times one matrix, as one product."""
    if a.format != "dense" and not a.shape[-1]:
        return _add_products(ops.to_dense(a), ops.to_dense(b))
    return reshape_like(ops.matmul(_join_batches(a, 1), b), (*a.shape[:-1], b.shape[1]))


def _multiply_batches(a: Tracer, b: Tracer) -> Tensor:
    if any(x.format != "dense" and 0 in x.shape[-2:] for x in (a, b)):
        return _add_products(ops.to_dense(a), ops.to_dense(b))
    batch = joint_shape(*(ops.constant(True, x.shape[:-2]) for x in (a, b)))

    def flatten(x: Tracer) -> Tensor:
        return _join_batches(broadcast_to(x, batch + x.shape[-2:]) if x.format == "dense" else x, 2)

    return reshape_like(ops.matmul(flatten(a), flatten(b)), (*batch, a.shape[-2], b.shape[-1]))


@implements(np.tensordot, np.linalg.tensordot)
@spelling
def tensordot(a: Tracer, b: Tracer, axes: Any = 2) -> Tensor:
    given: Any = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    ours, theirs = to_axes(given[0], a.ndim), to_axes(given[1], b.ndim)
    if len(ours) != len(theirs):
        raise refuse(f"the axes {ours} and {theirs} cannot be paired")
    left, right = [*range(a.ndim)], [*range(a.ndim, a.ndim + b.ndim)]
    for one, other in zip(ours, theirs, strict=True):
        require_equal(a.shape[one], b.shape[other], "the extents that are summed over differ")
        right[other] = one
    return contract([(a, left), (b, right)], [label for label in left + right if label not in ours])


@both(np.dot)
@spelling
def dot(a: Tracer, b: Tracer) -> Tensor:
    if not a.ndim or not b.ndim:
        return cast(a, a.dtype) * cast(b, b.dtype) if a._type.format == b._type.format else a * b
    return matmul(a, b) if b.ndim < 3 else tensordot(a, b, (-1, -2))


@implements(np.inner)
@spelling
def inner(a: Tracer, b: Tracer) -> Tensor:
    return tensordot(a, b, (-1, -1)) if a.ndim and b.ndim else dot(a, b)


@implements(np.vdot)
@spelling
def vdot(a: Tracer, b: Tracer) -> Tensor:
    return matmul(ravel(a).conj(), ravel(b))


@implements(np.outer, np.linalg.outer)
@spelling
def outer(a: Tracer, b: Tracer) -> Tensor:
    return ravel(a)[:, None] * ravel(b)


@implements(np.vecdot, np.linalg.vecdot)
@spelling
def vecdot(x1: Tracer, x2: Tracer, *, axis: int = -1) -> Tensor:
    x, y = (move_axis(z, to_axes([axis], z.ndim)[0], z.ndim - 1) for z in (x1, x2))
    require_equal(x.shape[-1], y.shape[-1], "the vectors' lengths differ")
    return (x.conj() * y).sum(-1, result_type(x, y))


@implements(np.kron)
@spelling
def kron(a: Tracer, b: Tracer) -> Tensor:
    a, b = a[(None,) * (b.ndim - a.ndim)], b[(None,) * (a.ndim - b.ndim)]
    whole = slice(None)
    cells = a[(whole, None) * a.ndim] * b[(None, whole) * b.ndim]
    return reshape_like(cells, [m * n for m, n in zip(a.shape, b.shape, strict=True)])


@implements(np.cross, np.linalg.cross)
@spelling
def cross(a: Tracer, b: Tracer) -> Tensor:
    for x in a, b:
        require_equal(x.shape[-1], 3, "a cross product needs vectors of length 3")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


@implements(np.linalg.multi_dot)
@spelling
def multi_dot(arrays: Sequence[Tracer]) -> Tensor:
    return functools.reduce(matmul, arrays)
