"""What neural networks are made of: activations, normalization, dropout, losses and embeddings."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _ops as ops
from . import random
from ._numpy import elementwise, segments
from ._numpy.basics import (
    cast,
    fail_if,
    get_coordinates,
    get_values,
    in_row_major,
    map_values,
    move_axis,
    require_equal,
    require_integers,
    to_axes,
    to_axis,
    to_floats,
    widen,
)
from ._numpy.grids import to_grid
from ._numpy.joining import find_owners
from ._tensors.types import FLOAT, Tensor, kind_of
from ._tracing.promotion import result_type
from ._tracing.scope import refuse
from ._tracing.sizes import greatest
from ._tracing.tracer import Tracer
from ._transforms.eager import Extents, spelling

__all__ = [
    *("attention", "batch_norm"),
    *("binary_cross_entropy_with_logits", "celu", "cross_entropy", "dropout", "elu"),
    *("embedding_bag", "gelu", "glu", "hard_sigmoid", "hard_silu", "hard_tanh", "layer_norm"),
    *("leaky_relu", "log_sigmoid", "log_softmax", "logsumexp", "mish", "one_hot", "relu", "relu6"),
    *("rms_norm", "selu", "sigmoid", "silu", "soft_sign", "softmax", "softplus", "swish"),
]


def _on_floats(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """A spelling whose first argument is made a float, and is computed with in float32 at least."""

    @functools.wraps(function)
    def call(x: Tracer, *args: Any, **kwargs: Any) -> Tensor:
        (x,) = to_floats(x)
        result = function(widen(x), *args, **kwargs)
        return cast(result, x.dtype) if x.dtype.itemsize == 2 else result

    return spelling(call)


relu, relu6 = ops.relu, ops.relu6


@_on_floats
def leaky_relu(x: Tracer, negative_slope: float = 0.01) -> Tensor:
    """`x` from 0 on, and otherwise `negative_slope * x`."""
    return ops.leaky_relu(x, negative_slope)


@_on_floats
def sigmoid(x: Tracer) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return ops.sigmoid(x)


@_on_floats
def log_sigmoid(x: Tracer) -> Tensor:
    """`-softplus(-x)`."""
    return elementwise.log_sigmoid(x)


@_on_floats
def softplus(x: Tracer) -> Tensor:
    """`log(1 + exp(x))`, which does not overflow."""
    return -log_sigmoid(-x)


@_on_floats
def soft_sign(x: Tracer) -> Tensor:
    """`x / (1 + abs(x))`."""
    return x / (abs(x) + 1)


@_on_floats
def silu(x: Tracer) -> Tensor:
    """`x * sigmoid(x)`."""
    return x * ops.sigmoid(x)


swish = silu


@_on_floats
def mish(x: Tracer) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return x * ops.tanh(softplus(x))


@_on_floats
def gelu(x: Tracer, approximate: bool = False) -> Tensor:
    """With `approximate`, the form that uses tanh."""
    if approximate:
        return x * ops.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    # The op erf is inline in float32, and its error is small beside x.
    return x * (
        0.5 + 0.5 * ops.erf(x * math.sqrt(0.5))
        if x.dtype == np.float32
        else elementwise.normal_cdf(x)
    )


@_on_floats
def elu(x: Tracer, alpha: float = 1.0) -> Tensor:
    """`x` above 0, and otherwise `alpha * expm1(x)`."""
    return ops.select(x > 0, x, alpha * ops.expm1(x))


@_on_floats
def celu(x: Tracer, alpha: float = 1.0) -> Tensor:
    """`x` above 0, and otherwise `alpha * expm1(x / alpha)`."""
    return ops.select(x > 0, x, alpha * ops.expm1(x / alpha))


@_on_floats
def selu(x: Tracer) -> Tensor:
    """The scaled `elu` of Klambauer et al. (2017)."""
    return 1.0507009873554805 * elu(x, 1.6732632423543772)


@_on_floats
def hard_tanh(x: Tracer) -> Tensor:
    """x, clipped to between -1 and 1."""
    return x.clip(-1, 1)


@_on_floats
def hard_sigmoid(x: Tracer) -> Tensor:
    """`relu6(x + 3) / 6`."""
    return ops.relu6(x + 3) / 6


@_on_floats
def hard_silu(x: Tracer) -> Tensor:
    """`x * hard_sigmoid(x)`."""
    return x * hard_sigmoid(x)


@_on_floats
def glu(x: Tracer, axis: int = -1) -> Tensor:
    """The first half along `axis`, times the sigmoid of the second."""
    values, gates = np.split(x, 2, axis)
    return values * ops.sigmoid(gates)


@_on_floats
def softmax(x: Tracer, axis: int = -1) -> Tensor:
    """Of a sparse tensor, only the stored entries take part."""
    return ops.softmax(x, to_axis(axis, x.ndim))


@_on_floats
def log_softmax(x: Tracer, axis: int = -1) -> Tensor:
    """`x - logsumexp(x)` along `axis`."""
    return ops.log_softmax(x, to_axis(axis, x.ndim))


@_on_floats
def logsumexp(a: Tracer, axis: Any = None, keepdims: bool = False) -> Tensor:
    """`log(exp(a).sum(axis))`, which does not overflow."""
    most = ops.stop_gradient(a).max(axis, keepdims=True, initial=-np.inf)
    shift = ops.select(np.isfinite(most), most, 0)
    result = ops.log(ops.exp(a - shift).sum(axis, keepdims=True)) + shift
    return result if keepdims else result.squeeze(to_axes(axis, a.ndim))


@_on_floats
def rms_norm(
    x: Tracer, weight: Tracer | None = None, *, axis: Any = -1, epsilon: float = 1e-5
) -> Tensor:
    """x over the root of its mean square along `axis`, times `weight`."""
    result = x * (ops.square(x).mean(axis, keepdims=True) + epsilon) ** -0.5
    return result if weight is None else result * weight


@_on_floats
def layer_norm(
    x: Tracer,
    weight: Tracer | None = None,
    bias: Tracer | None = None,
    *,
    axis: Any = -1,
    epsilon: float = 1e-5,
) -> Tensor:
    """x with mean 0 and variance 1 along `axis`, times `weight` and plus `bias`."""
    result = rms_norm(x - x.mean(axis, keepdims=True), weight, axis=axis, epsilon=epsilon)
    return result if bias is None else result + bias


@spelling
def batch_norm(
    x: Tracer,
    scale: Tracer,
    bias: Tracer,
    mean: Tracer,
    variance: Tracer,
    training: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
) -> tuple[Tensor, Tensor, Tensor]:
    """x normalized for each channel of its last axis, and the new running `mean` and `variance`.

    In `training` it takes the moments of what x stores, with the biased variance, and the running
    ones keep the share `momentum`. They carry no gradient, and an empty x leaves them alone.
    """
    x = x if x.format == "dense" else to_grid(x)
    (x,) = to_floats(x)
    for vector in scale, bias, mean, variance:
        _require_shape(vector, (x.shape[to_axis(-1, x.ndim)],), "a scale, a bias and the moments")
    rows = widen(x if x.format == "dense" else get_values(x))
    centre, spread = widen(mean), widen(variance)
    if training:
        axes = tuple(range(rows.ndim - 1))
        count = ops.cast(math.prod(rows.shape[:-1]), rows.real.dtype)
        centre = rows.sum(axes) / ops.maximum(count, 1)
        spread = ops.square(abs(rows - centre)).sum(axes) / ops.maximum(count, 1)
        share = ops.cast(count > 0, count.dtype) * (1 - momentum)
        mean, variance = (
            cast(ops.stop_gradient(old + share * (new - old)), result_type(old, x))
            for old, new in [(mean, centre), (variance, spread)]
        )
    y = (rows - centre) * (scale * (spread + epsilon) ** -0.5) + bias
    y = cast(y, x.dtype) if x.dtype.itemsize == 2 else y
    return (y if x.format == "dense" else ops.with_values(in_row_major(x), y)), mean, variance


@spelling
def attention(
    query: Tracer,
    key: Tracer,
    value: Tracer,
    sparse_mask: Tracer,
    key_padding_mask: Tracer | None = None,
    attn_mask: Tracer | None = None,
) -> Tensor:
    """softmax(query · keyᵀ / √d) · value, over the pairs that `sparse_mask` stores.

    The first three are batch × heads × positions × d, and `sparse_mask` has a matrix for each head
    of each sample. A 0 in `key_padding_mask`, which is batch × keys, or in `attn_mask`, which is
    queries × keys, drops a pair. A query with no pair gives zeros.
    """
    if {query.ndim, key.ndim, value.ndim} != {4} or sparse_mask.format == "dense":
        raise refuse("attention takes a query, a key and a value of rank 4, and a sparse mask")
    (batch, heads, queries, depth), keys = query.shape, key.shape[2]
    _require_shape(key, (batch, heads, keys, depth), "keys")
    _require_shape(value, (batch, heads, keys, value.shape[3]), "values")
    _require_shape(sparse_mask, (batch * heads, queries, keys), "the sparse mask's matrices")
    (matrix, row, column), kept = get_coordinates(sparse_mask), []
    if key_padding_mask is not None:
        _require_shape(key_padding_mask, (batch, keys), "the padding mask's cells")
        kept.append(key_padding_mask[matrix // heads, column] != 0)
    if attn_mask is not None:
        _require_shape(attn_mask, (queries, keys), "the attention mask's cells")
        kept.append(attn_mask[row, column] != 0)
    if kept:
        sparse_mask = ops.prune(in_row_major(sparse_mask), kept[0] & kept[-1])
    q, k, v = (z.reshape(batch * heads, *z.shape[2:]) for z in (query, key, value))
    scores = ops.masked_matmul(q * ops.cast(depth, q.dtype) ** -0.5, k.mT, sparse_mask)
    return (ops.softmax(scores) @ v).reshape(batch, heads, queries, value.shape[3])


@spelling
def dropout(key: Tracer, x: Tracer, rate: Tracer) -> Tensor:
    """Each stored value is 0 with probability `rate`, and is otherwise scaled to keep its mean."""
    if rate._traits.literal == 0:
        return x
    x, kept = (x if kind_of(x.dtype) >= FLOAT else x * 1.0), 1 - ops.cast(rate, np.float64)

    def drop(values: Tensor) -> Tensor:
        wide = widen(values)
        scale = ops.cast(ops.select(kept > 0, 1 / kept, 0), wide.real.dtype)
        # A product, because the gradient of a select would carry its mask along.
        return cast(
            wide
            * ops.select(random.bernoulli(key, kept, values.shape), ops.stop_gradient(scale), 0),
            values.dtype,
        )

    return map_values(x, drop)


@spelling
def one_hot(x: Tracer, num_classes: Extents, *, dtype: Any = float, axis: int = -1) -> Tensor:
    """A new axis, with a 1 at each class number. A number that is no class gives zeros."""
    require_integers(x, "class numbers")
    hits = ops.cast(x[..., None] == ops.iota(num_classes), dtype)
    return move_axis(hits, x.ndim, to_axis(axis, x.ndim + 1))


def _reduce(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("mean", "none", "sum"):
        raise refuse(f"reduction must be 'mean', 'sum' or 'none', but is {reduction!r}")
    return losses if reduction == "none" else getattr(losses, reduction)()


def _require_shape(x: Tracer, shape: tuple[Any, ...], what: str) -> None:
    if x.ndim != len(shape):
        raise refuse(f"{what} must have rank {len(shape)}, but are {x._type}")
    for own, extent in zip(x.shape, shape, strict=True):
        require_equal(own, extent, f"{what} have another extent than what they go with")


@_on_floats
def cross_entropy(logits: Tracer, labels: Tracer, reduction: str = "mean") -> Tensor:
    """The classes lie along the last axis. `labels` are their numbers, or their probabilities."""
    logs = ops.log_softmax(logits)
    if kind_of(labels.dtype) == FLOAT:
        _require_shape(labels, logits.shape, "probabilities")
        # A class that is ruled out, and has no weight, adds nothing.
        floor = -float(np.finfo(logs.dtype).max)
        return _reduce(-(labels * ops.maximum(logs, floor)).sum(-1), reduction)
    require_integers(labels, "class numbers")
    _require_shape(labels, logits.shape[:-1], "class numbers")
    fail_if(labels < 0, "a class number is negative")
    return _reduce(-np.take_along_axis(logs, labels[..., None], -1)[..., 0], reduction)


@_on_floats
def binary_cross_entropy_with_logits(
    logits: Tracer, labels: Tracer, reduction: str = "mean"
) -> Tensor:
    """`labels` are booleans or probabilities, in the shape of the logits."""
    _require_shape(labels, logits.shape, "labels")
    chance = ops.cast(labels, logits.dtype)
    return _reduce(chance * softplus(-logits) + (1 - chance) * softplus(logits), reduction)


@spelling
def embedding_bag(
    table: Tracer,
    ids: Tracer,
    offsets: Tracer | None = None,
    *,
    mode: str = "sum",
    weights: Tracer | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of each bag's rows of `table`, each times its weight.

    The bags lie along the last axis of `ids`, or else start at `offsets`. An empty one gives 0.
    """
    if mode not in ("max", "mean", "sum"):
        raise refuse(f"mode must be 'sum', 'mean' or 'max', but is {mode!r}")
    require_integers(ids, "ids")
    fail_if(ids < 0, "an id is negative")
    rows = table[ids]
    if weights is not None:
        _require_shape(weights, ids.shape, "weights")
        rows = rows * weights[(..., *[None] * (table.ndim - 1))]
    if offsets is None:
        axis = to_axis(-1, ids.ndim)
        if mode == "max":
            return ops.select(
                ops.compare(ids.shape[-1], 0, "gt"), rows.max(axis, initial=-np.inf), 0
            )
        return rows.sum(axis) / greatest(ids.shape[-1], 1) if mode == "mean" else rows.sum(axis)
    require_integers(offsets, "offsets")
    starts = ops.cast(offsets, np.int64)
    fail_if(
        (np.diff(starts, append=ids.shape[0]) < 0).any() | (starts[:1] != 0).any(),
        "the offsets must start at 0 and ascend, within the ids",
    )
    bags = ops.maximum(find_owners(starts.clip(0, ids.shape[0]), ids.shape[0]), 0)
    return getattr(segments, f"segment_{mode}")(rows, bags, starts.shape[0])
