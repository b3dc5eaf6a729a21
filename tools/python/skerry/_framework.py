"""A function as an op of another framework's autograd, to any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _autodiff, _core, _hosts, _jit
from ._tracer import Tracer
from ._types import FLOAT, kind_of


class FrameworkOp:
    """Keeps only its inputs for the backward pass, which is one too and recomputes the rest."""

    def __init__(self, fun: Callable[..., Any], host: _hosts.Host) -> None:
        self._fun, self._host = fun, host
        self.run = _jit.compiled(fun, fix_integers=True, host=host)
        self._backward: FrameworkOp | None = None

    @property
    def backward(self) -> FrameworkOp:
        """Takes this op's arguments, a cotangent or None for each result, and the leaves to
        differentiate by.
        """
        if self._backward is None:
            self._backward = FrameworkOp(self._pull_back, self._host)
        return self._backward

    def _pull_back(self, tree: Any, cotangents: Sequence[Any], wanted: Sequence[int]) -> list[Any]:
        leaves, structure = _core.flatten(tree, fix_integers=True)
        seeds: list[Any] = []

        def partial(*primals: Any) -> list[Any]:
            chosen = dict(zip(wanted, primals, strict=True))
            args, kwargs = structure.unflatten([chosen.get(i, x) for i, x in enumerate(leaves)])
            results = _core.flatten(self._fun(*args, **kwargs))[0]
            seeded = [
                (result, cotangent)
                for result, cotangent in zip(results, cotangents, strict=True)
                if cotangent is not None
                and isinstance(result, Tracer)
                and kind_of(result.dtype) >= FLOAT
            ]
            seeds.extend(cotangent for _, cotangent in seeded)
            return [result for result, _ in seeded]

        pullback = _autodiff.vjp(partial, *(leaves[i] for i in wanted))[1]
        # A framework adds up repeated entries, so a gradient is not copied to each of them.
        return [Tracer(x._trace, x._value) for x in pullback(seeds)]


@dataclass
class Call:
    """One call of an op. The framework sees its flat tensors; this holds all else."""

    op: FrameworkOp
    arguments: _core.Structure
    #: With None where the framework's tensors go.
    others: list[Any]
    results: _core.Structure = field(init=False)

    @staticmethod
    def split(op: FrameworkOp, tree: Any, tensor_type: type) -> tuple[Call, list[Any]]:
        leaves, structure = _core.flatten(tree, fix_integers=True)
        others = [None if isinstance(x, tensor_type) else x for x in leaves]
        return Call(op, structure, others), [x for x in leaves if isinstance(x, tensor_type)]

    def _join(self, tensors: Sequence[Any]) -> Any:
        rest = iter(tensors)
        return self.arguments.unflatten([next(rest) if x is None else x for x in self.others])

    def forward(self, tensors: Sequence[Any]) -> tuple[Any, ...]:
        args, kwargs = self._join(tensors)
        leaves, self.results = _core.flatten(self.op.run(*args, **kwargs))
        return tuple(leaves)

    def backward(
        self,
        apply: Callable[..., Any],
        tensors: Sequence[Any],
        needed: Sequence[bool],
        cotangents: Sequence[Any],
    ) -> list[Any]:
        """A gradient or None for each tensor. `apply(op, *args)` calls an op in the framework."""
        positions = [i for i, x in enumerate(self.others) if x is None]
        wanted = [position for position, need in zip(positions, needed, strict=True) if need]
        gradients = iter(apply(self.op.backward, self._join(tensors), cotangents, wanted))
        return [next(gradients) if need else None for need in needed]
