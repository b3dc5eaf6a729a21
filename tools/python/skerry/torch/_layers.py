"""Modules for grids, which are hybrid COO tensors with the channels last."""

from __future__ import annotations

import inspect
import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._numpy import grids
from .._tracing.scope import refuse
from .._tracing.trace import current
from ..nn import batch_norm


class _Layer(torch.nn.Module):
    _function: Callable[..., Any]

    def __init__(self, **options: Any) -> None:
        super().__init__()
        if unknown := options.keys() - inspect.signature(type(self)._function).parameters.keys():
            raise TypeError(f"{type(self).__name__} has no option {min(unknown)!r}")
        self.options = options

    def forward(self, x: Any) -> Any:
        return type(self)._function(x, **self.options)

    def extra_repr(self) -> str:
        return str(self.options)


class _Convolution(_Layer):
    """`kernel_size` has an extent for each axis of space, or is that of a cube."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Sequence[int],
        *,
        groups: int = 1,
        bias: bool = True,
        dtype: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(**options, groups=groups)
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(f"{groups} groups do not divide {in_channels} and {out_channels}")
        kernel: Any = (
            [kernel_size] * 3 if isinstance(kernel_size, numbers.Integral) else kernel_size
        )
        shape = *kernel, in_channels // groups, out_channels
        bound = max(math.prod(shape[:-1]), 1) ** -0.5

        def draw(*extents: int) -> Any:
            return torch.nn.Parameter(torch.empty(extents, dtype=dtype).uniform_(-bound, bound))

        self.weight = draw(*shape)
        self.register_parameter("bias", draw(out_channels) if bias else None)

    def forward(self, x: Any) -> Any:
        return type(self)._function(x, self.weight, self.bias, **self.options)

    def extra_repr(self) -> str:
        return f"weight={tuple(self.weight.shape)}, {self.options}"


class Conv(_Convolution):
    """`skerry.conv`. Further options, such as `stride`, are its own."""

    _function = grids.conv


class SubmConv(_Convolution):
    """`skerry.subm_conv`, likewise."""

    _function = grids.subm_conv


class ConvTranspose(_Convolution):
    """`skerry.conv_transpose`, likewise."""

    _function = grids.conv_transpose

    def forward(self, x: Any, like: Any) -> Any:  # type: ignore[override]
        return grids.conv_transpose(x, self.weight, self.bias, like=like, **self.options)


class _Pool(_Layer):
    def __init__(self, kernel_size: int | Sequence[int], **options: Any) -> None:
        super().__init__(kernel_size=kernel_size, **options)


class MaxPool(_Pool):
    """`skerry.max_pool`, with its options."""

    _function = grids.max_pool


class AvgPool(_Pool):
    """`skerry.avg_pool`, with its options."""

    _function = grids.avg_pool


class BatchNorm(torch.nn.Module):
    """`skerry.nn.batch_norm`. Unlike in PyTorch's own, `momentum` weighs the old moments."""

    def __init__(
        self, channels: int, *, momentum: float = 0.9, epsilon: float = 1e-5, dtype: Any = None
    ) -> None:
        super().__init__()
        self.options = {"momentum": momentum, "epsilon": epsilon}
        self.weight = torch.nn.Parameter(torch.ones(channels, dtype=dtype))
        self.bias = torch.nn.Parameter(torch.zeros(channels, dtype=dtype))
        self.register_buffer("running_mean", torch.zeros(channels, dtype=dtype))
        self.register_buffer("running_var", torch.ones(channels, dtype=dtype))

    def forward(self, x: Any) -> Any:
        if self.training and current.get():
            raise refuse(
                "in a traced function, BatchNorm cannot update its running moments; "
                "use skerry.nn.batch_norm, which returns them"
            )
        running = self.running_mean, self.running_var
        # The backward pass reads the old ones again.
        old = [moment.clone() for moment in running] if self.training else running
        y, *new = batch_norm(x, self.weight, self.bias, *old, self.training, **self.options)
        if self.training:
            for moment, value in zip(running, new, strict=True):
                moment.copy_(value.detach())
        return y
