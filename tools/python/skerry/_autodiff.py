"""grad, value_and_grad and vjp, over the op skerry.grad."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from . import _apply, _core, _hosts, _jit, _trace
from ._graph import Body, Op, Value, serials, walk, write_attribute
from ._tracer import Tracer
from ._types import FLOAT, kind_of, to_integers


class Recording:
    """One run of a function within a trace, which can then be differentiated."""

    def __init__(
        self, trace: _trace.Trace, fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool
    ) -> None:
        leaves, self._structure = _core.flatten(tuple(primals))
        self._trace = trace
        self._primals = [trace.lift(leaf) for leaf in leaves]
        for primal in self._primals:
            if kind_of(primal.dtype) < FLOAT:
                raise TypeError(f"only floats and complex numbers have gradients, not {primal!r}")
        # Stand-ins, so that a primal which `fun` also closes over is a constant there.
        inputs = [_apply.call("cast", primal) for primal in self._primals]
        self._inputs: list[Value] = [tracer._value for tracer in inputs]
        self._start = next(serials)
        output = fun(*self._structure.unflatten(inputs))
        if has_aux and not (isinstance(output, tuple | list) and len(output) == 2):
            raise TypeError(f"with has_aux, the function must return a pair, not {output!r}")
        self.aux: Any = output[1] if has_aux else None
        output = output[0] if has_aux else output
        leaves, structure = _core.flatten(output)
        self.results = [trace.lift(leaf) for leaf in leaves]
        self.output = structure.unflatten(self.results)

    def differentiate(self, seeds: Sequence[Any] | None) -> tuple[list[Tracer], tuple[Any, ...]]:
        """The results again, and the primals' gradients. There is a seed for each result."""
        results = [tracer._value for tracer in self.results]
        outer = walk(results, lambda value: value.serial < self._start)[1]
        parameters = list(dict.fromkeys(self._inputs + outer))
        incoming = [
            self._lift_seed(seed, result)
            for seed, result in zip(seeds or (), self.results, strict=seeds is not None)
            if kind_of(result.dtype) >= FLOAT
        ]
        wrt = write_attribute("wrt", "integers", range(len(self._inputs)))
        op = Op("grad", parameters + incoming, {"wrt": wrt}, _trace.locate())
        op.callee = Body(parameters, results)
        op.results = [Value(like.type, like.extents, op) for like in results + self._inputs]
        values = [
            Tracer(self._trace, value, like._weak)
            for value, like in zip(op.results, self.results, strict=False)
        ]
        gradients = [
            Tracer(self._trace, value, primal._weak, gradient_of=primal._value)
            for value, primal in zip(op.results[len(results) :], self._primals, strict=True)
        ]
        return values, self._structure.unflatten(gradients)

    def _lift_seed(self, seed: Any, result: Tracer) -> Value:
        tracer = self._trace.lift(seed)
        if tracer.dtype != result.dtype and (tracer._weak or result._weak):
            tracer = tracer.astype(result.dtype)
        extents = zip(tracer._value.extents, result._value.extents, strict=False)
        if (tracer.dtype, tracer.ndim) != (result.dtype, result.ndim) or any(
            a and b and a.size != b.size for a, b in extents
        ):
            raise _trace.refuse(
                f"a result of shape {result.shape} and type {result.dtype} needs a cotangent "
                f"like it, but got {tracer.shape} and {tracer.dtype}"
            )
        return tracer._value


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """A compiled function that gives `fun`'s real scalar, and its gradient for each of `argnums`.

    With `has_aux`, `fun` returns a pair of that scalar and anything else, which is passed on.
    """
    return functools.wraps(fun)(
        _jit.compiled(_value_and_grad(fun, argnums, has_aux), fix_integers=True)
    )


def grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """As value_and_grad, but gives only the gradient, or with `has_aux` the pair of it and aux."""
    both = _value_and_grad(fun, argnums, has_aux)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return functools.wraps(fun)(_jit.compiled(gradient, fix_integers=True))


def _value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any]]:
    if not callable(fun):
        raise TypeError(f"expected a function, but got {fun!r}")
    wanted = to_integers(argnums, "argnums")

    def both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        if not all(-len(args) <= position < len(args) for position in wanted):
            raise TypeError(f"argnums is {argnums}, but {len(args)} arguments came by position")
        positions = [position % len(args) for position in wanted]
        if len(set(positions)) < len(positions):
            raise TypeError(f"argnums names an argument twice: {argnums}")

        def partial(*primals: Any) -> Any:
            chosen = dict(zip(positions, primals, strict=True))
            return fun(*(chosen.get(i, x) for i, x in enumerate(args)), **kwargs)

        trace = _trace.current.get()
        assert trace is not None
        recording = Recording(trace, partial, [args[i] for i in positions], has_aux)
        output = recording.output
        if not isinstance(output, Tracer) or output.ndim or kind_of(output.dtype) != FLOAT:
            raise TypeError(f"a gradient needs a real scalar, but the function gave {output!r}")
        (value,), gradients = recording.differentiate(None)
        return (
            (value, recording.aux) if has_aux else value,
            gradients if isinstance(argnums, Sequence) else gradients[0],
        )

    return both


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`fun(*primals)`, a function from its cotangent to the primals' gradients, and maybe aux.

    Outside a traced function, it traces `fun` at each call, and the pullback runs `fun` again.
    """
    trace = _trace.current.get()
    if trace is None:
        output, pullback, aux = _run_vjp(fun, primals, has_aux)
    else:
        recording = Recording(trace, fun, primals, has_aux)
        output, aux = recording.output, recording.aux

        def pullback(cotangent: Any) -> tuple[Any, ...]:
            return recording.differentiate(_match(recording.output, cotangent))[1]

    return (output, pullback, aux) if has_aux else (output, pullback)


def _run_vjp(
    fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool
) -> tuple[Any, Callable[[Any], tuple[Any, ...]], Any]:
    leaves, structure = _core.flatten(primals)
    # Copies, since the caller may change the primals before pulling back.
    arguments = [_hosts.to_argument(leaf).copy() for leaf in leaves]
    trace = _trace.Trace()
    parameters = [trace.add_parameter(argument) for argument in arguments]
    recording = trace.run(Recording, trace, fun, structure.unflatten(parameters), has_aux)

    def evaluate(compute: Callable[[list[Tracer]], Any], more: list[_hosts.Argument]) -> Any:
        added = [trace.add_parameter(argument) for argument in more]
        leaves, structure = _core.flatten(trace.run(compute, added))
        results = [trace.lift(leaf) for leaf in leaves]
        function, constants, gradients = _trace.compile_trace(parameters + added, results)
        natives = function.call([argument.native for argument in arguments + more] + constants)
        return structure.unflatten(_hosts.answer(natives, gradients, arguments + more))

    def pullback(cotangent: Any) -> Any:
        leaves, structure = _core.flatten(_match(recording.output, cotangent))
        return evaluate(
            lambda added: recording.differentiate(structure.unflatten(added))[1],
            [_hosts.to_argument(leaf) for leaf in leaves],
        )

    output, aux = evaluate(lambda _: (recording.output, recording.aux), [])
    return output, pullback, aux


def _match(output: Any, cotangent: Any) -> list[Any]:
    """The part of `cotangent` that stands where each tensor of `output` does."""
    if isinstance(output, dict):
        if isinstance(cotangent, dict) and cotangent.keys() == output.keys():
            return [leaf for key in output for leaf in _match(output[key], cotangent[key])]
    elif isinstance(output, tuple | list):
        if isinstance(cotangent, tuple | list) and len(cotangent) == len(output):
            return [leaf for pair in zip(output, cotangent, strict=True) for leaf in _match(*pair)]
    elif not isinstance(output, Tracer):
        return []
    elif kind_of(output.dtype) < FLOAT:
        return [None]
    elif not isinstance(cotangent, tuple | list | dict | None):
        return [cotangent]
    raise TypeError(f"the cotangent must be laid out as {output!r}, but is {cotangent!r}")
