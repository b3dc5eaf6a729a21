"""PaddlePaddle's tensors, and Skerry's calls as ops of its autograd."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle

from . import _core
from ._tensors.hosts import Differentiable, Host
from ._tensors.patterns import Parts, restart, run_on
from ._tensors.types import Array, bfloat16, is_bfloat16
from ._transforms.compiled import InFramework

__all__ = ["wrap"]


def wrap(fun: Callable[..., Any]) -> Callable[..., Any]:
    """As jit, but all results are Paddle's tensors, and int and bool arguments are static."""
    function: Callable[..., Any] = InFramework(fun, HOST, fix_integers=True).made_by(wrap, fun)
    return function


class _Layer(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx: Any, call: Differentiable, *tensors: Any) -> tuple[Any, ...]:
        ctx.call, ctx.needed = call, [not tensor.stop_gradient for tensor in tensors]
        ctx.save_for_backward(*tensors)
        ctx.set_materialize_grads(False)
        return call.forward(tensors)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        tensors = ctx.saved_tensor() if paddle.is_grad_enabled() else None
        return tuple(ctx.call.backward(tensors, ctx.needed, cotangents))


class _Paddle(Host):
    name = "paddle"
    is_framework = repeats_gradients = True

    def is_tracked(self, tensor: Any) -> bool:
        return not tensor.stop_gradient and paddle.is_grad_enabled()

    def get_gradient(self, tensor: Any) -> Any:
        return tensor.grad

    def record(self, call: Differentiable, tensors: Sequence[Any]) -> Sequence[Any]:
        results = _Layer.apply(call, *tensors)
        return results if isinstance(results, tuple | list) else [results]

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


HOST = _Paddle()
