"""Convolution and pooling. A grid is hybrid COO, with a batch axis, space and the channels."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import get_coordinates, get_values, to_floats
from .segments import segment_max, segment_mean


def _pad(padding: Any) -> dict[str, Any]:
    if not isinstance(padding, str):
        is_nested = np.iterable(padding) and any(map(np.iterable, padding))
        if is_nested and any(np.shape(sides) != (2,) for sides in padding):
            raise refuse(f"the padding must be numbers or pairs of them, but is {padding!r}")
        return {"padding": [x for sides in padding for x in sides] if is_nested else padding}
    if padding.lower() not in ("same", "valid"):
        raise refuse(f"the padding must be numbers, 'same' or 'valid', but is {padding!r}")
    return {"same": padding.lower() == "same"}


@spelling
def conv(
    x: Tracer,
    weight: Tracer,
    bias: Tracer | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """A correlation of the grid x, which stores every cell that an entry reaches.

    `weight` has the kernel's extents, the channels of one group of x, and those of the result.
    Each option is a number, or one for each axis of space. `padding` may also have a pair for
    each, or be "same" or "valid".
    """
    x, weight, bias = to_floats(x, weight, bias)
    return ops.conv(
        x, weight, bias, stride=stride, dilation=dilation, groups=groups, **_pad(padding)
    )


@spelling
def subm_conv(
    x: Tracer, weight: Tracer, bias: Tracer | None = None, *, dilation: Any = 1, groups: int = 1
) -> Tensor:
    """`conv` with the kernel centred, and only at the cells that x stores."""
    x, weight, bias = to_floats(x, weight, bias)
    return ops.subm_conv(x, weight, bias, dilation=dilation, groups=groups)


@spelling
def conv_transpose(
    x: Tracer,
    weight: Tracer,
    bias: Tracer | None = None,
    *,
    like: Tracer,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """The way back to the cells of `like`, from a `conv` or a pooling of it with these options."""
    x, weight, bias = to_floats(x, weight, bias)
    options = {"stride": stride, "dilation": dilation, "groups": groups, **_pad(padding)}
    return ops.conv_transpose(x, weight, like, bias, **options)


@spelling
def max_pool(
    x: Tracer,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """The greatest of the stored cells in each window that has one.

    The windows are those of `conv`, but the stride is by default the kernel's size.
    """
    options = {"stride": stride, "dilation": dilation, "ceil_mode": ceil_mode, **_pad(padding)}
    return ops.max_pool(to_floats(x)[0], kernel_size, **options)


@spelling
def avg_pool(
    x: Tracer,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
) -> Tensor:
    """As `max_pool`, for the mean of the stored cells."""
    options = {"stride": stride, "dilation": dilation, "ceil_mode": ceil_mode, **_pad(padding)}
    return ops.avg_pool(to_floats(x)[0], kernel_size, **options)


def to_grid(x: Tracer) -> Tensor:
    """A sparse x, with a block along its last axis at each entry."""
    if x.format == "dense" or x.ndim < 2 or x._type.dense_dims > 1:
        raise refuse(f"expected a sparse tensor whose last axis is the channels, but got {x._type}")
    return x if x._type.dense_dims else ops.to_sparse(x, "coo", dense_dims=1)


@spelling
def global_max_pool(x: Tracer) -> Tensor:
    """For each sample and channel, the greatest of the stored cells, or 0 if there is none."""
    x = to_grid(x)
    return segment_max(get_values(x), get_coordinates(x)[0], x.shape[0])


@spelling
def global_avg_pool(x: Tracer) -> Tensor:
    """Likewise, their mean."""
    x = to_grid(x)
    return segment_mean(get_values(x), get_coordinates(x)[0], x.shape[0])
