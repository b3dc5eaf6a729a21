"""Skerry functions as differentiable ops of PaddlePaddle."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle

from . import _core, _hosts
from ._framework import Call, FrameworkOp
from ._patterns import Parts, restart, run_on
from ._types import Array, bfloat16, is_bfloat16

__all__ = ["wrap"]


def wrap(fun: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles `fun`, as jit does, to an op that Paddle's autograd can differentiate."""
    op = FrameworkOp(fun, _HOST)
    return functools.wraps(fun)(lambda *args, **kwargs: _apply(op, *args, **kwargs))


def _apply(op: FrameworkOp, /, *args: Any, **kwargs: Any) -> Any:
    call, tensors = Call.split(op, (args, kwargs), paddle.Tensor)
    results = _Layer.apply(call, *tensors)
    return call.results.unflatten(results if isinstance(results, tuple | list) else [results])


class _Layer(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: Any) -> tuple[Any, ...]:
        ctx.call, ctx.needed = call, [not tensor.stop_gradient for tensor in tensors]
        ctx.save_for_backward(*tensors)
        ctx.set_materialize_grads(False)
        return call.forward(tensors)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return tuple(ctx.call.backward(_apply, ctx.saved_tensor(), ctx.needed, cotangents))


class _Paddle(_hosts.Host):
    def split(self, tensor: Any) -> Array | Parts:
        if not tensor.place.is_cpu_place():
            raise _core.Error(f"Skerry runs on the CPU, but a tensor is on {tensor.place}")
        shape = tuple(tensor.shape)
        if tensor.is_sparse_coo():
            return Parts("coo", shape, list(_share(tensor.indices())), _share(tensor.values()))
        if not tensor.is_sparse_csr():
            return _share(tensor)
        offsets = _share(tensor.crows())
        if len(shape) == 3:
            offsets = run_on(offsets.reshape(shape[0], shape[1] + 1))
        return Parts("csr", shape, [offsets, _share(tensor.cols())], _share(tensor.values()))

    def is_trained(self, tensor: Any) -> bool:
        return not tensor.stop_gradient

    def wrap(self, array: Array) -> Any:
        if is_bfloat16(array.dtype):
            return self.wrap(array.view(np.int16)).view(paddle.bfloat16)
        return paddle.from_dlpack(array)

    def join(self, parts: Parts, canonical: bool) -> Any:
        format, shape, indices, values = parts
        if format == "coo":
            # paddle.sparse.sparse_coo_tensor wraps this op in a check that fails if nnz is 0.
            make = paddle._C_ops.sparse_sparse_coo_tensor
            return make(self.wrap(values), self.wrap(np.array(indices)), list(shape))
        offsets, columns = indices
        if len(shape) == 3:
            offsets = restart(offsets, shape).reshape(-1)
        arrays = map(self.wrap, (offsets, columns, values))
        return paddle.sparse.sparse_csr_tensor(*arrays, list(shape))


def _share(tensor: Any) -> Array:
    if tensor.dtype == paddle.bfloat16:
        return _share(tensor.view(paddle.int16)).view(bfloat16())
    return np.from_dlpack(tensor.detach())


_HOST = _Paddle()
