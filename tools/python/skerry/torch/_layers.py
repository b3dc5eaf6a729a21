"""Modules for grids, which are hybrid COO tensors with the channels last."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch

from .._numpy import grids
from .._tracing.scope import refuse
from .._tracing.trace import current
from ..nn import batch_norm


class _Convolution(torch.nn.Module):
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
        super().__init__()
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(f"{groups} groups do not divide {in_channels} and {out_channels}")
        kernel = [kernel_size] * 3 if isinstance(kernel_size, int) else kernel_size
        shape = *kernel, in_channels // groups, out_channels
        bound = max(math.prod(shape[:-1]), 1) ** -0.5

        def draw(*extents: int) -> Any:
            return torch.nn.Parameter(torch.empty(extents, dtype=dtype).uniform_(-bound, bound))

        self.options = {**options, "groups": groups}
        self.weight = draw(*shape)
        self.register_parameter("bias", draw(out_channels) if bias else None)

    def extra_repr(self) -> str:
        return f"weight={tuple(self.weight.shape)}, {self.options}"


class Conv(_Convolution):
    """`skerry.conv`. Further options, such as `stride`, are its own."""

    def forward(self, x: Any) -> Any:
        return grids.conv(x, self.weight, self.bias, **self.options)


class SubmConv(_Convolution):
    """`skerry.subm_conv`, likewise."""

    def forward(self, x: Any) -> Any:
        return grids.subm_conv(x, self.weight, self.bias, **self.options)


class ConvTranspose(_Convolution):
    """`skerry.conv_transpose`, likewise."""

    def forward(self, x: Any, like: Any) -> Any:
        return grids.conv_transpose(x, self.weight, self.bias, like=like, **self.options)


class _Pool(torch.nn.Module):
    def __init__(self, kernel_size: int | Sequence[int], **options: Any) -> None:
        super().__init__()
        self.options = {"kernel_size": kernel_size, **options}

    def extra_repr(self) -> str:
        return str(self.options)


class MaxPool(_Pool):
    """`skerry.max_pool`, with its options."""

    def forward(self, x: Any) -> Any:
        return grids.max_pool(x, **self.options)


class AvgPool(_Pool):
    """`skerry.avg_pool`, with its options."""

    def forward(self, x: Any) -> Any:
        return grids.avg_pool(x, **self.options)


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
