"""Ops and spellings, which add to the trace if there is one and otherwise run at once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._tensors.hosts import to_array
from .._tracing.attributes import to_attribute, to_choice
from .._tracing.emit import emit
from .._tracing.trace import ResultChoice, current, get_trace, refuse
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


def spelling(fun: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a function of traced values take any tensors, in a trace or outside one.

    Positional arguments are tensors or numbers. Keyword arguments are static, and immutable.
    """

    def traced(*operands: Any, **options: Any) -> Any:
        return fun(*map(get_trace().lift, operands), **options)

    compiled = Compiled(traced)

    @functools.wraps(fun)
    def call(*operands: Any, **options: Any) -> Any:
        if current.get():
            return traced(*operands, **options)
        return compiled(
            *map(_to_leaf, operands), **{k: _core.Static(x) for k, x in options.items()}
        )

    return call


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
        return _emit(name, roles, plain, choice, *values)
    return _compile_op(name)(_core.Static((roles, plain, choice)), *map(_to_leaf, values))
