"""Compiling a Python function once for each kind of arguments."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from . import _core, _hosts, _trace
from ._types import is_number, to_integers

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class _Static:
    """Being callable, it belongs to a call's structure, where it is compared by value."""

    value: Any
    kind: type = field(repr=False)

    def __call__(self) -> Any:
        return self.value


def jit(
    fun: Callable[P, R],
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
) -> Callable[P, R]:
    """Traces and compiles `fun` when it is first called with each kind of arguments.

    Arguments and results are tensors and numbers, in any nesting of tuples, lists and dicts.
    A static argument is any hashable object; `fun` is compiled for each of its values.
    """
    positions = set(to_integers(static_argnums, "static_argnums"))
    names = {static_argnames} if isinstance(static_argnames, str) else set(static_argnames)
    if not positions and not names:
        return functools.wraps(fun)(compiled(fun))

    for position, parameter in enumerate(inspect.signature(fun).parameters.values()):
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD and (
            position in positions or parameter.name in names
        ):
            positions.add(position)
            names.add(parameter.name)

    def unwrap(x: Any) -> Any:
        return x.value if isinstance(x, _Static) else x

    untyped: Callable[..., R] = fun
    inner = compiled(
        lambda *args, **kwargs: untyped(
            *map(unwrap, args), **{name: unwrap(x) for name, x in kwargs.items()}
        )
    )

    @functools.wraps(fun)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        return inner(
            *(_fix(x) if {i, i - len(args)} & positions else x for i, x in enumerate(args)),
            **{name: _fix(x) if name in names else x for name, x in kwargs.items()},
        )

    return call


def _fix(value: Any) -> _Static:
    try:
        hash(value)
    except TypeError:
        raise TypeError(f"a static argument must be hashable, but is {value!r}") from None
    return _Static(value, type(value))


def compiled(
    fun: Callable[..., R], fix_integers: bool = False, host: _hosts.Host | None = None
) -> Callable[..., R]:
    """`fix_integers` makes Python's integers static. With a `host`, all results are of its kind."""
    if not callable(fun):
        raise TypeError(f"expected a function, but got {fun!r}")
    dispatcher = _core.Dispatcher(fix_integers)
    call_native, get_trace = dispatcher.call, _trace.current.get

    def call(*args: Any, **kwargs: Any) -> Any:
        trace = get_trace()
        if trace is None and host is None:
            result = call_native((args, kwargs))
            if result is not NotImplemented:
                return result

        leaves, structure = _core.flatten((args, kwargs), fix_integers)
        if trace is not None:
            args, kwargs = structure.unflatten([trace.lift(leaf) for leaf in leaves])
            return fun(*args, **kwargs)

        arguments = [_hosts.to_argument(leaf) for leaf in leaves]
        natives = [argument.native for argument in arguments]
        variant = dispatcher.find(structure, natives) or dispatcher.add(
            _make_variant(fun, structure, arguments)
        )
        results = variant.function.call(natives + variant.constants)
        return variant.results.unflatten(_hosts.answer(results, variant.gradients, arguments, host))

    return call


def _make_variant(
    fun: Callable[..., Any], structure: _core.Structure, arguments: Sequence[_hosts.Argument]
) -> _core.Variant:
    trace = _trace.Trace()
    parameters = [trace.add_parameter(argument) for argument in arguments]
    args, kwargs = structure.unflatten(parameters)
    leaves, results = _core.flatten(trace.run(lambda: fun(*args, **kwargs)))
    function, constants, gradients = _trace.compile_trace(parameters, [*map(trace.lift, leaves)])
    numbers = [is_number(argument.native) for argument in arguments]
    nnz = [parameter._value.fixed_nnz for parameter in parameters]
    return _core.Variant(structure, results, function, constants, numbers, nnz, gradients)
