"""Differentiating a part of a trace, through the op skerry.grad."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._tensors.types import FLOAT, kind_of
from .._tracing import promotion
from .._tracing.scope import locate, refuse
from .._tracing.trace import ResultChoice, Trace, get_trace
from .._tracing.tracer import Memory, Tracer, Traits


def is_inexact(x: Any) -> bool:
    return kind_of(x.dtype) >= FLOAT


class Recording:
    """One run of a function within a trace, which can then be differentiated."""

    def __init__(
        self, trace: Trace, fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool = False
    ) -> None:
        leaves, self._structure = _core.flatten(tuple(primals))
        self._trace = trace
        self._primals = [trace.lift(leaf)._copy() for leaf in leaves]
        for primal in self._primals:
            if not is_inexact(primal):
                raise TypeError(f"only floats and complex numbers have gradients, not {primal!r}")
        # Stand-ins, so that a primal which `fun` also closes over is a constant there.
        self._inputs = [
            Tracer(trace, trace.add_op("cast", [x], {})[0], x._traits._replace(literal=None))
            for x in self._primals
        ]
        output = fun(
            *self._structure.unflatten([x._copy(Memory(is_argument=True)) for x in self._inputs])
        )
        if has_aux and not (isinstance(output, tuple | list) and len(output) == 2):
            raise TypeError(f"with has_aux, the function must return a pair, not {output!r}")
        self.aux: Any = output[1] if has_aux else None
        leaves, structure = _core.flatten(output[0] if has_aux else output)
        self.results = [trace.lift(leaf) for leaf in leaves]
        self.output = structure.unflatten([x._copy() for x in self.results])

    def differentiate(self, seeds: Sequence[Any] | None) -> tuple[list[Tracer], tuple[Any, ...]]:
        """The results again, and the primals' gradients. There is a seed for each result."""
        trace = self._trace
        incoming = [
            self._lift_seed(seed, result)
            for seed, result in zip(seeds or (), self.results, strict=seeds is not None)
            if is_inexact(result)
        ]
        inputs, results, incoming_values = (
            [tracer._value for tracer in tracers]
            for tracers in (self._inputs, self.results, incoming)
        )
        values = trace.builder.add_gradient(inputs, results, incoming_values, locate())
        again = [
            Tracer(trace, value, like._traits)
            for value, like in zip(values, self.results, strict=False)
        ]
        gradients = [
            Tracer(trace, value, _get_gradient_traits(primal), gradient_of=primal._value)
            for value, primal in zip(values[len(results) :], self._primals, strict=True)
        ]
        return again, self._structure.unflatten(gradients)

    def _lift_seed(self, given: Any, result: Tracer) -> Tracer:
        seed = self._trace.lift(given)
        if kind_of(seed.dtype) <= kind_of(result.dtype):
            seed = promotion.convert(self._trace, seed, result.dtype)
        sizes = zip(seed._type.shape, result._type.shape, strict=False)
        if (seed.dtype, seed.ndim) != (result.dtype, result.ndim) or any(
            None not in pair and pair[0] != pair[1] for pair in sizes
        ):
            raise refuse(
                f"a result of shape {result._type.shape} and type {result.dtype} needs a cotangent "
                f"like it, but got {seed._type.shape} and {seed.dtype}"
            )
        return seed


def _get_gradient_traits(primal: Tracer) -> Traits:
    return primal._traits._replace(ordinary=False, literal=None, sparse_gradient=False)


def pull_back(
    program: bytes,
    repeat: bool,
    inputs: Sequence[Tracer],
    cotangents: Sequence[Tracer | None],
    wanted: Sequence[int],
) -> list[Tracer]:
    """Traces the gradients of a finished program's `wanted` inputs. Its function does not run.

    With `repeat`, each of an input's repeated entries gets its cell's gradient.
    """
    trace = get_trace()
    seeds: list[Tracer] = []

    def forward(*primals: Tracer) -> list[Tracer]:
        chosen = dict(zip(wanted, primals, strict=True))
        results = trace.add_program(program, [chosen.get(i, x) for i, x in enumerate(inputs)])
        # The results are followed by the flags of failures.
        pairs = zip(results, cotangents, strict=False)
        seeded = [(x, seed) for x, seed in pairs if seed is not None and is_inexact(x)]
        seeds.extend(seed for _, seed in seeded)
        return [x for x, _ in seeded]

    gradients = Recording(trace, forward, [inputs[i] for i in wanted]).differentiate(seeds)[1]
    return [
        _to_rows(trace, x)
        if inputs[i]._traits.sparse_gradient
        else x
        if repeat
        else Tracer(trace, x._value, x._traits)
        for i, x in zip(wanted, gradients, strict=True)
    ]


def _to_rows(trace: Trace, x: Tracer) -> Tracer:
    choice = ResultChoice(None, "coo", promotion.INT64, x.ndim - 1)
    return Tracer(trace, trace.add_op("to_sparse", [x], {}, choice)[0], Traits())
