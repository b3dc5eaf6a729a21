"""What PyTorch's stand-ins for values tell: their symbolic sizes, and their order in memory."""

from __future__ import annotations

from typing import Any

import sympy
import torch
from torch import fx
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

SYMBOLIC = torch.SymInt, torch.SymFloat, torch.SymBool


def get_sample(node: fx.Node) -> Any:
    """A tensor with no values, a symbolic number, or a sequence of those."""
    if "val" not in node.meta and node.target is torch._prims.rng_prims.run_with_rng_state:
        # The partitioner leaves it out where a checkpoint draws again.
        _, op, *args = fx.map_arg(node.args, get_sample)
        with torch._guards.detect_fake_mode(args) or get_sample(node.args[0]).fake_mode:
            node.meta["val"] = op(*args, **fx.map_arg(node.kwargs, get_sample))
    return node.meta.get("val")


def is_traceable(expression: Any) -> bool:
    """Whether a stage can work it out from its sizes. Any other number is passed in."""
    whole = sympy.Add, sympy.Mul, sympy.Integer, sympy.Symbol, FloorDiv, Mod, PythonMod
    return all(isinstance(x, whole) and x.is_integer for x in sympy.preorder_traversal(expression))


class _Arithmetic:
    """PyTorch's, some of whose functions give SymPy's numbers, which others then refuse."""

    def __getattr__(self, name: str) -> Any:
        function = getattr(PythonReferenceAnalysis, name)

        def call(*args: Any) -> Any:
            number = function(*args)
            if isinstance(number, sympy.Number):
                return int(number) if number.is_Integer else float(number)
            return number

        return call


def evaluate(expression: Any, symbols: dict[Any, Any]) -> Any:
    return sympy_interp(_Arithmetic(), symbols, expression)


def guess(number: Any) -> Any:
    """What it was when the graph was recorded, or else something that it may be."""
    if not isinstance(number, SYMBOLIC):
        return number
    if number.node.hint is not None:
        return number.node.hint
    return evaluate(number.node.expr, dict.fromkeys(number.node.expr.free_symbols, 2))


def get_order(sample: Any) -> list[int]:
    """The axes from the slowest in memory to the fastest."""
    if all(guess(x) <= 1 for x in sample.shape):
        return [*range(sample.ndim)]
    long = [
        axis
        for axis in range(sample.ndim)
        if guess(sample.shape[axis]) > 1 and not is_stretched(sample, axis)
    ]
    ordered = iter(sorted(long, key=lambda axis: -guess(sample.stride(axis))))
    return [next(ordered) if axis in long else axis for axis in range(sample.ndim)]


def is_stretched(sample: Any, axis: int) -> bool:
    return (
        type(sample.stride(axis)) is int
        and not sample.stride(axis)
        and guess(sample.shape[axis]) > 1
    )


def list_symbols(sample: Any, packed: bool = False) -> dict[Any, int | None]:
    """The symbol that a number is, or those that a tensor's extents are, each with its axis."""
    numbers: dict[Any, Any] = (
        {None: sample} if not isinstance(sample, torch.Tensor) else dict(enumerate(sample.shape))
    )
    return {
        x.node.expr: axis
        for axis, x in numbers.items()
        if isinstance(x, SYMBOLIC)
        and x.node.expr.is_Symbol
        and not (packed and is_stretched(sample, axis))
    }
