"""Skerry with PyTorch: calls as ops of its autograd, and layers for sparse grids."""

from ._host import HOST as HOST
from ._host import use_sparse_gradient, wrap
from ._layers import AvgPool, BatchNorm, Conv, ConvTranspose, MaxPool, SubmConv

__all__ = [
    *("AvgPool", "BatchNorm", "Conv", "ConvTranspose", "MaxPool", "SubmConv"),
    *("use_sparse_gradient", "wrap"),
]
