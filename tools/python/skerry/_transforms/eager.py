"""Ops and spellings, which add to the trace if there is one and otherwise run at once."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._tensors.hosts import to_array
from .._tracing.attributes import to_attribute, to_choice
from .._tracing.emit import emit
from .._tracing.scope import refuse
from .._tracing.sizes import Size
from .._tracing.trace import ResultChoice, current, get_trace
from .._tracing.tracer import Tracer
from .compiled import Compiled


def _to_leaf(operand: Any) -> Any:
    if isinstance(operand, list | tuple | range):
        return to_array(operand)
    return operand


def to_indices(operand: Any) -> Any:
    """NumPy makes floats of an empty list, except where it is an index."""
    if isinstance(operand, list | tuple | range) and not _core.flatten(list(operand))[0]:
        return np.asarray(operand, np.int64)
    return operand


def lift(x: Any) -> Tracer:
    """A traced value for any tensor or number, and for nested lists that may hold traced ones."""
    trace = get_trace()
    if not isinstance(x, list | tuple) or not any(
        type(leaf) in (Tracer, Size) for leaf in _core.flatten(x)[0]
    ):
        return trace.lift(x)
    # As in NumPy, the numbers in a list keep their types.
    parts = [apply("cast", [("x", part)], [], dtype=part.dtype) for part in map(lift, x)]
    rank = parts[0].ndim
    columns = [
        ("parts", apply("reshape", [("x", part)], [("shape", "integers", [0] * part.ndim + [1])]))
        for part in parts
    ]
    joined = apply("concatenate", columns, [("axis", "integer", rank)])
    result: Tracer = apply(
        "transpose", [("x", joined)], [("perm", "integers", [rank, *range(rank)])]
    )
    return result


#: For a parameter of a spelling, one extent or several, which need not be compiled in.
Extents: TypeAlias = Any
#: Likewise tensors and numbers in any nesting, which the spelling takes apart itself.
Nested: TypeAlias = Any
#: By its annotation, how a parameter of a spelling is converted. Any other is static.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "Tracer": lift,
    "Tracer | None": lambda x: None if x is None else lift(x),
    "Sequence[Tracer]": lambda many: [*map(lift, many)],
    "Extents": lambda x: x,
    "Nested": lambda x: x,
}


def spelling(fun: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function of traced values take any tensors, in a trace or outside one."""
    signature = inspect.signature(fun)

    def convert(
        arguments: tuple[Any, ...], options: dict[str, Any], how: Callable[[str, Any], Any]
    ) -> inspect.BoundArguments:
        bound = signature.bind(*arguments, **options)
        for name, given in bound.arguments.items():
            parameter = signature.parameters[name]
            one = functools.partial(how, parameter.annotation)
            is_many = parameter.kind == parameter.VAR_POSITIONAL
            bound.arguments[name] = tuple(map(one, given)) if is_many else one(given)
        return bound

    def traced(*arguments: Any, **options: Any) -> Any:
        bound = convert(arguments, options, _to_traced)
        result = fun(*bound.args, **bound.kwargs)
        # It may be an argument, which `+=` must not take it for.
        return result._copy() if isinstance(result, Tracer) else result

    compiled = Compiled(traced)

    @functools.wraps(fun)
    def call(*arguments: Any, **options: Any) -> Any:
        if current.get():
            return traced(*arguments, **options)
        bound = convert(arguments, options, _to_argument)
        return compiled(*bound.args, **bound.kwargs)

    return call


def _to_traced(annotation: str, given: Any) -> Any:
    return _CONVERSIONS[annotation](given) if annotation in _CONVERSIONS else given


def _to_argument(annotation: str, given: Any) -> Any:
    if annotation not in _CONVERSIONS:
        return _core.Static(tuple(given) if isinstance(given, list | np.ndarray) else given)
    if annotation == "Sequence[Tracer]":
        return [*map(_to_leaf, given)]
    return given if annotation in ("Extents", "Nested") else _to_leaf(given)


def _emit(
    name: str,
    roles: Sequence[str],
    attributes: dict[str, Any],
    choice: ResultChoice,
    *operands: Any,
) -> Any:
    results = emit(get_trace(), name, roles, operands, attributes, choice)
    return results[0] if len(results) == 1 else tuple(results)


@functools.cache
def _compile_op(name: str) -> Compiled:
    return Compiled(lambda options, *operands: _emit(name, *options, *operands))


def apply(
    name: str,
    operands: Sequence[tuple[str, Any]],
    attributes: Sequence[tuple[str, str, Any]],
    **choices: Any,
) -> Any:
    """One op, from its operands' roles and values, and its attributes' names, kinds and values.

    `choices` are what the caller says of the result's type.
    """
    if name == "constant" and choices["dtype"] is None:
        value = attributes[0][2]
        choices["dtype"] = np.asarray(value).dtype if isinstance(value, bool | np.generic) else None
    try:
        plain = {key: to_attribute(key, kind, x) for key, kind, x in attributes if x is not None}
        choice = to_choice(**choices) if choices else ResultChoice()
    except _core.Error as error:
        raise refuse(error) from None
    roles = [role for role, _ in operands]
    values = [to_indices(x) if role == "indices" else x for role, x in operands]
    if current.get():
        values = [lift(x) if isinstance(x, list | tuple) else x for x in values]
        return _emit(name, roles, plain, choice, *values)
    return _compile_op(name)(_core.Static((roles, plain, choice)), *map(_to_leaf, values))
