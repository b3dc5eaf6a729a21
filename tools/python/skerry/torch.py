"""Skerry functions as differentiable ops of PyTorch."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from . import _core, _hosts
from ._framework import Call, FrameworkOp
from ._patterns import Parts, restart, run_on
from ._types import Array, bfloat16, is_bfloat16

__all__ = ["wrap"]


def wrap(fun: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles `fun`, as jit does, to an op that autograd can differentiate to any order."""
    op = FrameworkOp(fun, _HOST)
    return functools.wraps(fun)(lambda *args, **kwargs: _apply(op, *args, **kwargs))


def _apply(op: FrameworkOp, /, *args: Any, **kwargs: Any) -> Any:
    call, tensors = Call.split(op, (args, kwargs), torch.Tensor)
    results = _Function.apply(call, *tensors)
    return call.results.unflatten(results)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Call, *tensors: Any) -> tuple[Any, ...]:
        ctx.call = call
        ctx.save_for_backward(*tensors)
        ctx.set_materialize_grads(False)
        return call.forward(tensors)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        needed = ctx.needs_input_grad[1:]
        return None, *ctx.call.backward(_apply, ctx.saved_tensors, needed, cotangents)


class _Torch(_hosts.Host):
    def split(self, tensor: Any) -> Array | Parts:
        if tensor.device.type != "cpu":
            raise _core.Error(f"Skerry runs on the CPU, but a tensor is on {tensor.device}")
        tensor, shape = tensor.detach(), tuple(tensor.shape)
        if tensor.layout == torch.strided:
            return _share(tensor)
        if tensor.layout == torch.sparse_coo:
            return Parts("coo", shape, list(_share(tensor._indices())), _share(tensor._values()))
        if tensor.layout not in (torch.sparse_csr, torch.sparse_csc) or tensor.dense_dim():
            raise TypeError(f"Skerry has nothing like this {tensor.layout}; use to_sparse_coo()")
        values = _share(tensor.values()).reshape(-1)
        if tensor.layout == torch.sparse_csc:
            indices = [_share(tensor.ccol_indices()), _share(tensor.row_indices())]
            return Parts("csc", shape, indices, values)
        offsets, columns = _share(tensor.crow_indices()), _share(tensor.col_indices())
        if len(shape) == 3:
            offsets = run_on(offsets)
        return Parts("csr", shape, [offsets, columns.reshape(-1)], values)

    def is_trained(self, tensor: Any) -> bool:
        return bool(tensor.requires_grad)

    def wrap(self, array: Array) -> Any:
        if is_bfloat16(array.dtype):
            return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(array)

    def join(self, parts: Parts, canonical: bool) -> Any:
        format, shape, indices, values = parts
        if format == "csr" and len(shape) == 3:
            offsets = restart(indices[0], shape)
            if len(set(offsets[:, -1])) == 1:
                indices = [offsets, indices[1].reshape(shape[0], offsets[0, -1])]
                values = values.reshape(indices[1].shape)
            else:  # PyTorch's matrices in a batch all have one nnz
                rows = np.repeat(np.arange(shape[0] * shape[1]), np.diff(indices[0]))
                format, indices = "coo", [*np.divmod(rows, shape[1]), indices[1]]
        if format == "coo":
            coordinates = self.wrap(np.array(indices, np.int64))
            return torch.sparse_coo_tensor(
                coordinates,
                self.wrap(values),
                shape,
                check_invariants=False,
                is_coalesced=canonical,
            )
        make = torch.sparse_csr_tensor if format == "csr" else torch.sparse_csc_tensor
        offsets, minor = map(self.wrap, indices)
        return make(offsets, minor, self.wrap(values), shape, check_invariants=False)


def _share(tensor: Any) -> Array:
    tensor = tensor.resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return _share(tensor.view(torch.int16)).view(bfloat16())
    array: Array = tensor.numpy()
    return array


_HOST = _Torch()
