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


def split_aux(
    output: Any, has_aux: bool, who: str = "with has_aux, the function"
) -> tuple[Any, Any]:
    if has_aux and not (isinstance(output, tuple | list) and len(output) == 2):
        raise TypeError(f"{who} must return a pair, not {output!r}")
    return (output[0], output[1]) if has_aux else (output, None)


def lift_like(given: Any, like: Tracer, owner: str = "result", role: str = "cotangent") -> Tracer:
    """A gradient or a tangent for `like`."""
    trace = get_trace()
    x = trace.lift(given)
    if kind_of(x.dtype) <= kind_of(like.dtype):
        x = promotion.convert(trace, x, like.dtype)
    if not x._may_match(like):
        raise refuse(
            f"a {owner} of shape {like._type.shape} and type {like.dtype} needs a {role} "
            f"like it, but got {x._type.shape} and {x.dtype}"
        )
    return x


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
        self.aux: Any
        output, self.aux = split_aux(output, has_aux)
        leaves, structure = _core.flatten(output)
        self.results = [trace.lift(leaf) for leaf in leaves]
        self.output = structure.unflatten([x._copy() for x in self.results])

    def differentiate(self, seeds: Sequence[Any] | None) -> tuple[list[Tracer], tuple[Any, ...]]:
        """The results again, and the primals' gradients. Those with a seed of None are left out."""
        trace, results, incoming = self._trace, self.results, []
        if seeds is not None:
            pairs = [
                (x, seed)
                for x, seed in zip(results, seeds, strict=True)
                if seed is not None and is_inexact(x)
            ]
            results = [x for x, _ in pairs]
            incoming = [lift_like(seed, x)._value for x, seed in pairs]
        inputs = [x._value for x in self._inputs]
        callee = "callee", None, inputs, [x._value for x in results]
        attributes = {"wrt": [*range(len(inputs))]}
        values = trace.builder.add_call("grad", inputs, attributes, [callee], incoming, locate())
        again = [
            Tracer(trace, value, like._traits) for value, like in zip(values, results, strict=False)
        ]
        gradients = [
            Tracer(trace, value, _get_gradient_traits(primal), gradient_of=primal._value)
            for value, primal in zip(values[len(results) :], self._primals, strict=True)
        ]
        return again, self._structure.unflatten(gradients)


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
