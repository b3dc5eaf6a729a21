"""NumPy's `@`, on any ranks."""

from __future__ import annotations

import numpy as np

from .. import _ops as ops
from .._tensors.types import BOOLEAN, FLOAT, Tensor, kind_of
from .._tracing.promotion import result_type
from .._tracing.trace import refuse
from .._tracing.tracer import Axis, Tracer, axes_of
from .._transforms.eager import spelling
from .registry import implements, operator, refuse_matrix
from .shapes import insert_axis, move_to_front, reshape_like


@operator("matmul")
@implements(np.matmul)
@spelling
def matmul(a: Tracer, b: Tracer) -> Tensor:
    if not a.ndim or not b.ndim:
        raise refuse("`@` takes no operand of rank 0; use `*`")
    if 1 in (a.ndim, b.ndim):
        refuse_matrix("`@` with a vector", "a column", *(x for x in (a, b) if x.format == "dense"))
    is_dense = a.format == b.format == "dense"
    if (
        b.ndim == 1
        and a.ndim in (2, 3)
        and kind_of(result_type(a, b)) >= FLOAT
        and (a.ndim == 2 or b.format == "dense")
    ):
        return ops.matmul(a, b)
    if a.ndim == 1:
        return _drop_axis(matmul(insert_axis(a, 0), b), -1 if b.ndim == 1 else -2)
    if b.ndim == 1:
        return _drop_axis(matmul(a, insert_axis(b, 1)), -1)
    if is_dense and kind_of(result_type(a, b)) < FLOAT:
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


def _drop_axis(x: Tensor, axis: int) -> Tensor:
    """One whose extent is 1."""
    rest = [other for other in range(x.ndim) if other != axis % x.ndim]
    return ops.reshape(move_to_front(x, rest), [0] * len(rest))


def _add_products(a: Tracer, b: Tracer) -> Tensor:
    """For what the op does not take. Fusion never stores the products."""
    if (a._type.shape[-1] == 1) != (b._type.shape[-2] == 1):
        raise refuse(f"cannot multiply {a._type} by {b._type}")
    dtype, left, right = result_type(a, b), insert_axis(a, a.ndim), insert_axis(b, b.ndim - 2)
    products = left & right if kind_of(dtype) == BOOLEAN else ops.mul(left, right)
    total = ops.reduce_sum(products, -2, dtype=dtype)
    total._traits = total._traits._replace(matrix=a._traits.matrix or b._traits.matrix)
    return total


def _multiply_rows(a: Tracer, b: Tracer) -> Tensor:
    """A batch times one matrix, as one product."""
    if not a.shape[-1]:
        return _add_products(ops.to_dense(a), ops.to_dense(b))
    product = ops.matmul(ops.reshape(a, [-1, a.shape[-1]]), b)
    return reshape_like(product, [*axes_of(a)[:-1], Axis(b, 1)])


def _multiply_batches(a: Tracer, b: Tracer) -> Tensor:
    if 0 in (*a.shape[-2:], *b.shape[-2:]):
        return _add_products(ops.to_dense(a), ops.to_dense(b))
    left, right = (ops.constant(True, [*axes_of(x)[:-2], 1, 1]) for x in (a, b))
    batch = left & right

    def flatten(x: Tracer) -> Tensor:
        whole = ops.select(batch, x, x) if x.format == "dense" else x
        return ops.reshape(whole, [-1, *x.shape[-2:]])

    product = ops.matmul(flatten(a), flatten(b))
    return reshape_like(product, [*axes_of(batch)[:-2], a.shape[-2], b.shape[-1]])
