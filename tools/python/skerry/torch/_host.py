"""PyTorch's tensors, and Skerry's calls as ops of its autograd."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from .. import _core
from .._tensors.hosts import Differentiable, Host
from .._tensors.patterns import Parts, restart, run_on
from .._tensors.types import Array, DType, is_bfloat16, to_dtype
from .._transforms.compiled import InFramework

_functorch = torch._C._functorch
#: Whether a transform of torch.func is at work.
_is_transforming = torch._C._are_functorch_transforms_active


def wrap(fun: Callable[..., Any]) -> Callable[..., Any]:
    """As jit, but all results are PyTorch's tensors, and int and bool arguments are static."""
    function: Callable[..., Any] = InFramework(fun, HOST, fix_integers=True).made_by(wrap, fun)
    return function


def use_sparse_gradient(table: Any) -> Any:
    """Makes Skerry's calls give `table` a sparse gradient of rows, and returns it.

    That is the kind that torch.optim's SparseAdam, Adagrad and SGD take.
    """
    if not isinstance(table, torch.Tensor) or table.layout != torch.strided or not table.ndim:
        raise TypeError(f"expected a dense torch.Tensor with rows, but got {table!r}")
    table._skerry_sparse_gradient = True
    return table


def _save(ctx: Any, call: Differentiable, tensors: Sequence[Any]) -> None:
    ctx.call = call
    ctx.save_for_backward(*tensors)
    ctx.set_materialize_grads(False)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, call: Differentiable, *tensors: Any) -> tuple[Any, ...]:
        _save(ctx, call, tensors)
        return call.forward(tensors)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        return None, *ctx.call.backward(ctx.saved_tensors, ctx.needs_input_grad[1:], cotangents)


class _Transformable(torch.autograd.Function):
    """The form that torch.func needs, which is slower to call."""

    @staticmethod
    def forward(call: Differentiable, *tensors: Any) -> tuple[Any, ...]:
        return call.forward(tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        _save(ctx, inputs[0], inputs[1:])

    backward = staticmethod(_Function.backward)

    @staticmethod
    def vmap(info: Any, axes: Sequence[int | None], call: Differentiable, *tensors: Any) -> Any:
        def pick(tensor: Any, axis: int | None, i: int) -> Any:
            if axis is None:
                return tensor
            # An empty batch has results of some shape all the same.
            return (
                tensor.select(axis, i) if info.batch_size else tensor.sum(axis, dtype=tensor.dtype)
            )

        rows = [
            HOST.record(call, [pick(x, axis, i) for x, axis in zip(tensors, axes[1:], strict=True)])
            for i in range(max(info.batch_size, 1))
        ]
        columns = [torch.stack(column) for column in zip(*rows, strict=True)]
        return tuple(x if info.batch_size else x[:0] for x in columns), (0,) * len(columns)


class _Torch(Host):
    name = "torch"
    is_framework = guards_inputs = True

    def is_tracked(self, tensor: Any) -> bool:
        return bool(
            (tensor.requires_grad and torch.is_grad_enabled())
            or _functorch.is_functorch_wrapped_tensor(tensor)
            or (
                forward_ad._current_level >= 0
                and forward_ad.unpack_dual(tensor).tangent is not None
            )
        )

    def takes_sparse_gradient(self, tensor: Any) -> bool:
        return hasattr(tensor, "_skerry_sparse_gradient")

    def get_gradient(self, tensor: Any) -> Any:
        return tensor.grad if tensor.is_leaf or tensor.retains_grad else None

    def get_precision(self) -> object:
        return torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu")

    def hides_values(self, tensor: Any) -> bool:
        return bool(_functorch.is_functorch_wrapped_tensor(tensor))

    def can_record(self, tensor: Any) -> bool:
        # torch.func fails on most sparse tensors, even on one that it need not follow.
        return tensor.layout == torch.strided or self.is_tracked(tensor) or not _is_transforming()

    def record(self, call: Differentiable, tensors: Sequence[Any]) -> Sequence[Any]:
        results: Sequence[Any] = (_Transformable if _is_transforming() else _Function).apply(
            call, *tensors
        )
        return results

    def split(self, tensor: Any) -> Array | Parts:
        _check_readable(tensor)
        while _functorch.is_functorch_wrapped_tensor(tensor):
            if tensor.layout == torch.strided:
                return np.zeros(tensor.shape, to_numpy_dtype(tensor.dtype))
            if _functorch.is_batchedtensor(tensor):
                raise TypeError("torch.func.vmap cannot batch a sparse argument of Skerry's")
            tensor = _functorch.get_unwrapped(tensor)
        if not _is_transforming():
            return _split(tensor)
        with torch._C._DisableFuncTorch():
            return _split(tensor)

    def wrap(self, array: Array) -> Any:
        if is_bfloat16(array.dtype):
            return self.wrap(array.view(np.int16)).view(torch.bfloat16)
        # PyTorch can resize only the storage that it allocated itself.
        return torch.from_numpy(array).clone()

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


def _check_readable(tensor: Any) -> None:
    if not tensor.is_cpu:
        raise _core.Error(f"Skerry runs on the CPU, but a tensor is on {tensor.device}")
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ or _is_recording():
        raise TypeError(
            f"Skerry must read the values of this {type(tensor).__name__}, so make_fx, "
            "torch.export and other tracers cannot record its calls"
        )


def _is_recording() -> bool:
    """Whether PyTorch is making a graph, in which a call's results would be constants."""
    if torch._C._get_tracing_state():
        return True
    # Any other recorder has imported this module.
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(
        proxies
        and (torch._C._len_torch_dispatch_stack() or torch._C._len_torch_function_stack())
        and proxies.get_proxy_mode()
    )


def _split(tensor: Any) -> Array | Parts:
    if tensor.layout == torch.strided:
        return share(tensor)
    tensor, shape = tensor.detach(), tuple(tensor.shape)
    if tensor.layout == torch.sparse_coo:
        return Parts("coo", shape, list(share(tensor._indices())), share(tensor._values()))
    if tensor.layout not in (torch.sparse_csr, torch.sparse_csc) or tensor.dense_dim():
        raise TypeError(f"Skerry has nothing like this {tensor.layout}; use to_sparse_coo()")
    values = share(tensor.values()).reshape(-1)
    if tensor.layout == torch.sparse_csc:
        indices = [share(tensor.ccol_indices()), share(tensor.row_indices())]
        return Parts("csc", shape, indices, values)
    offsets, columns = share(tensor.crow_indices()), share(tensor.col_indices())
    if len(shape) == 3:
        offsets = run_on(offsets)
    return Parts("csr", shape, [offsets, columns.reshape(-1)], values)


def share(tensor: Any) -> Array:
    """Unlike tensor.numpy(), it leaves the storage resizable. So the array must not be kept."""
    dtype = to_numpy_dtype(tensor.dtype)
    if tensor._is_zerotensor():
        return np.zeros(tensor.shape, dtype)
    if not tensor.untyped_storage().nbytes() and tensor.numel():
        raise _core.Error("a tensor's storage has been freed")
    if not tensor.is_contiguous() or tensor.is_conj() or tensor.is_neg():
        tensor = tensor.detach().resolve_conj().resolve_neg().contiguous()
    return _core.view_memory(dtype, tensor.shape, tensor.data_ptr(), tensor)


@functools.cache
def to_numpy_dtype(dtype: Any) -> DType:
    return to_dtype(str(dtype).removeprefix("torch."))


HOST = _Torch()
