"""Skerry with PyTorch: a back end of torch.compile, calls as ops of its autograd, and layers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._host import HOST as HOST
from ._host import use_sparse_gradient, wrap
from ._layers import AvgPool, BatchNorm, Conv, ConvTranspose, MaxPool, SubmConv

__all__ = [
    "AvgPool",
    "BatchNorm",
    "Conv",
    "ConvTranspose",
    "MaxPool",
    "SubmConv",
    "backend",
    "use_sparse_gradient",
    "wrap",
]


def backend(
    graph: Any,
    inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """For `torch.compile(model, backend="skerry")`. `mode` is ignored.

    An op that Skerry lacks is left to PyTorch, or with `options={"strict": True}` is an error.
    """
    # PyTorch's compiler takes seconds to import.
    from ._compile.backend import compile_graph

    if unknown := sorted((options or {}).keys() - {"strict"}):
        raise ValueError(f"Skerry's only option is 'strict', but it was given {unknown}")
    return compile_graph(graph, inputs, bool(options and options.get("strict")))
