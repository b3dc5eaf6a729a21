"""grad, value_and_grad and vjp, over the op skerry.grad."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._tensors.arguments import Argument, to_argument
from .._tensors.types import FLOAT, kind_of, to_integers
from .._tracing.trace import current, get_trace
from .._tracing.tracer import Tracer
from .compiled import Compiled, Jitted, invoke, transformed
from .executable import trace_call
from .recording import Recording, pull_back


def value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Jitted[..., tuple[Any, Any]]:
    """A compiled function that gives `fun`'s real scalar, and its gradient for each of `argnums`.

    With `has_aux`, `fun` returns a pair of that scalar and anything else, which is passed on.
    """
    return transformed(
        _value_and_grad(fun, argnums, has_aux), value_and_grad, fun, argnums, has_aux
    )


def grad(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Jitted[..., Any]:
    """As value_and_grad, but gives only the gradient, or with `has_aux` the pair of it and aux."""
    both = _value_and_grad(fun, argnums, has_aux)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, gradients = both(*args, **kwargs)
        return (gradients, value[1]) if has_aux else gradients

    return transformed(gradient, grad, fun, argnums, has_aux)


def choose_arguments(
    fun: Callable[..., Any], argnums: Sequence[int], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Callable[..., Any], list[Any]]:
    """`fun` as a function of the arguments `argnums` alone, and those."""
    shown = argnums[0] if len(argnums) == 1 else argnums
    if not all(-len(args) <= position < len(args) for position in argnums):
        raise TypeError(f"argnums is {shown}, but {len(args)} arguments came by position")
    positions = [position % len(args) for position in argnums]
    if len(set(positions)) < len(positions):
        raise TypeError(f"argnums names an argument twice: {shown}")

    def partial(*primals: Any) -> Any:
        chosen = dict(zip(positions, primals, strict=True))
        return fun(*(chosen.get(i, x) for i, x in enumerate(args)), **kwargs)

    return partial, [args[i] for i in positions]


def _value_and_grad(
    fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[..., tuple[Any, Any]]:
    wanted = to_integers(argnums, "argnums")

    def both(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        partial, primals = choose_arguments(fun, wanted, args, kwargs)
        recording = Recording(get_trace(), partial, primals, has_aux)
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

    Outside a traced function, it traces `fun` at each call, and the pullback computes it again.
    """
    if trace := current.get():
        recording = Recording(trace, fun, primals, has_aux)
        output, aux, layout = recording.output, recording.aux, _get_dtypes(recording.output)

        def pullback(cotangent: Any, /) -> tuple[Any, ...]:
            return recording.differentiate(_match(layout, cotangent))[1]

    else:
        output, pullback, aux = _run_vjp(fun, primals, has_aux)
    return (output, pullback, aux) if has_aux else (output, pullback)


def _run_vjp(
    fun: Callable[..., Any], primals: Sequence[Any], has_aux: bool
) -> tuple[Any, Callable[[Any], tuple[Any, ...]], Any]:
    layout = None

    def forward(*traced: Any) -> Any:
        nonlocal layout
        recording = Recording(get_trace(), fun, traced, has_aux)
        layout = _get_dtypes(recording.output)
        return recording.output, recording.aux

    leaves, structure = _core.flatten((primals, {}))
    executable, inputs = trace_call(forward, structure, [*map(to_argument, leaves)], None)
    # Copies, since the caller may change the inputs before pulling back.
    kept = [_keep(x) for x in inputs]
    backward = _compile_pullback(executable.program)
    wanted = _core.Static(range(len(leaves)))

    def pullback(cotangent: Any) -> Any:
        return structure.unflatten(backward(kept, _match(layout, cotangent), wanted))[0]

    output, aux = invoke(executable, inputs, None)
    return output, pullback, aux


@functools.lru_cache(maxsize=64)
def _compile_pullback(program: bytes) -> Compiled:
    return Compiled(functools.partial(pull_back, program, True))


_copy_tracked = Compiled(lambda x: x)


def _keep(argument: Argument) -> Any:
    return _copy_tracked(argument.tensor) if argument.is_tracked else argument.copy()


def _get_dtypes(output: Any) -> Any:
    leaves, structure = _core.flatten(output)
    return structure.unflatten([leaf.dtype for leaf in leaves])


def _match(output: Any, cotangent: Any) -> list[Any]:
    """The part of `cotangent` that stands where each dtype of `output` does."""
    if isinstance(output, dict):
        if isinstance(cotangent, dict) and cotangent.keys() == output.keys():
            return [leaf for key in output for leaf in _match(output[key], cotangent[key])]
    elif isinstance(output, tuple | list):
        if isinstance(cotangent, tuple | list) and len(cotangent) == len(output):
            return [leaf for pair in zip(output, cotangent, strict=True) for leaf in _match(*pair)]
    elif not isinstance(output, np.dtype):
        return []
    elif kind_of(output) < FLOAT:
        return [None]
    elif not isinstance(cotangent, tuple | list | dict | None):
        return [cotangent]
    raise TypeError(f"the cotangent must be laid out as {output!r}, but is {cotangent!r}")
