"""ATen's ops that make, move or convert cells."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _ops as ops
from ..._numpy.basics import along, cast
from ..._tensors.types import Tensor
from ..._tracing.sizes import greatest
from ..._tracing.tracer import Tracer
from ..._transforms.eager import lift
from .rules import Call, Stretched, rule


def stretch(x: Tensor, shape: Any) -> Stretched:
    return Stretched(np.broadcast_to(x, shape), x[(None,) * (len(shape) - x.ndim)])


@rule("expand", is_cheap=True, stretched=0)
def _expand(call: Call, x: Any, *_: Any, **__: Any) -> Stretched:
    return stretch(x.compact if isinstance(x, Stretched) else x, call.shape)


@rule("prims.broadcast_in_dim", is_cheap=True)
def _broadcast(call: Call, x: Tensor, shape: Any, axes: Any) -> Stretched:
    key = tuple(slice(None) if axis in axes else None for axis in range(len(shape)))
    return stretch(x[key], call.shape)


@rule("view.default _unsafe_view squeeze", is_cheap=True)
def _reshape(call: Call, x: Tensor, *_: Any) -> Tensor:
    return np.reshape(x, call.shape)


@rule("full full_like scalar_tensor", is_cheap=True)
def _fill(call: Call, *args: Any, **_: Any) -> Stretched:
    return stretch(cast(lift(args[-1]), call.dtype), call.shape)


@rule("arange prims.iota", is_cheap=True)
def _count(call: Call, *args: Any, start: Any = 0, step: Any = 1, **_: Any) -> Tensor:
    if len(args) > 1:
        start, _, step = (*args, step)[:3]
    return ops.iota(call.shape[0]) * step + start


@rule("slice.Tensor", is_cheap=True)
def _slice(
    _: Call, x: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Tensor:
    return along(x, dim % x.ndim, _to_slice(start, end, step))


def _to_slice(start: Any, end: Any, step: Any) -> slice:
    is_open = type(end) is int and end == 2**63 - 1
    return slice(
        None if type(start) is int and not start else start, None if is_open else end, step
    )


def _put(x: Tensor, dim: int, key: Any, new: Tensor) -> Tensor:
    return x.at[(*[slice(None)] * (dim % x.ndim), key)].set(cast(new, x.dtype))


@rule("slice_scatter")
def _put_slice(
    _: Call, x: Tensor, new: Tensor, dim: int = 0, start: Any = None, end: Any = None, step: Any = 1
) -> Tensor:
    return _put(x, dim, _to_slice(start, end, step), new)


@rule("cat", is_cheap=True)
def _concatenate(call: Call, parts: list[Tracer], dim: int = 0) -> Tensor:
    # An empty vector may stand beside any rank.
    return np.concatenate([cast(x, call.dtype) for x in parts if x.ndim == len(call.shape)], dim)


@rule("constant_pad_nd")
def _pad(call: Call, x: Tensor, widths: list[Any], value: Any = 0) -> Tensor:
    pairs = [*zip(widths[::2], widths[1::2], strict=True)][::-1]
    for axis, (low, high) in enumerate(pairs, x.ndim - len(pairs)):
        if any(type(width) is not int or width < 0 for width in (low, high)):
            x = along(x, axis, slice(greatest(-low, 0), x.shape[axis] - greatest(-high, 0)))
    widths = [(greatest(low, 0), greatest(high, 0)) for low, high in pairs]
    return np.pad(x, [(0, 0)] * (x.ndim - len(pairs)) + widths, constant_values=value)


@rule("diagonal_scatter")
def _put_diagonal(
    _: Call, x: Tensor, new: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    steps, front = ops.iota(new.shape[-1]), np.moveaxis(x, (dim1, dim2), (0, 1))
    cells = front.at[steps + max(-offset, 0), steps + max(offset, 0)]
    return np.moveaxis(cells.set(np.moveaxis(new, -1, 0)), (0, 1), (dim1, dim2))


rule(
    "alias clone detach lift_fresh_copy _to_copy prims.convert_element_type",
    is_cheap=True,
    stretched=0,
)(lambda _, x, *args, **options: x)
rule("copy.default", is_cheap=True)(
    lambda call, _, x, non_blocking=False: np.broadcast_to(x, call.shape)
)
rule("permute", is_cheap=True)(lambda _, x, axes: np.transpose(x, axes))
rule("unsqueeze", is_cheap=True)(lambda _, x, dim: np.expand_dims(x, dim))
rule("select.int", is_cheap=True)(lambda _, x, dim, index: along(x, dim % x.ndim, index))
rule("flip", is_cheap=True)(lambda _, x, axes: np.flip(x, tuple(axes)))
rule("diagonal.default", is_cheap=True)(
    lambda _, x, offset=0, dim1=0, dim2=1: np.diagonal(x, offset, dim1, dim2)
)
rule("select_scatter")(lambda _, x, new, dim, index: _put(x, dim, index, new))
