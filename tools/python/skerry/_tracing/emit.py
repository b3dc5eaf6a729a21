"""Adding one op to a trace, with Python's conventions for its operands.

The dialect gives its types. This file only converts operands to what the op takes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensors.types import BOOLEAN, INTEGER, DType, dtype_of, kind_of
from . import promotion
from .entry_order import to_own_order, to_row_major
from .scope import refuse
from .trace import ResultChoice, Trace, is_ordinary
from .tracer import Tracer
from .traits import MOVES, find_traits, refine_traits

#: Operands whose element type has nothing to do with the others'.
_APART = ("condition", "indices", "keep", "like", "mask")
#: Ops whose integer result may wrap.
_OVERFLOWS = ("abs", "add", "add_scalar", "mul", "neg", "scale", "square", "sub")


def emit(
    trace: Trace,
    name: str,
    roles: Sequence[str],
    given: Sequence[Any],
    attributes: dict[str, Any],
    choice: ResultChoice,
) -> list[Tracer]:
    """`roles` are the operands' names in the op's record, or "size" for the last ones."""
    roles = [role for role in roles if role != "size"]
    operands = [trace.lift(operand) for operand in given[: len(roles)]]
    sizes = [trace.to_size(size) for size in given[len(roles) :]]
    alike = [x for role, x in zip(roles, operands, strict=True) if role not in _APART]
    traits = find_traits(name, alike, attributes, choice)

    converted, dtype = _convert_elements(trace, name, alike, attributes)
    rest = iter(converted)
    operands = [
        _to_index(trace, x) if role == "indices" else x if role in _APART else next(rest)
        for role, x in zip(roles, operands, strict=True)
    ]
    if name in ("add", "sub", "mul", "div"):
        operands = _to_one_encoding(trace, *operands)
    elif name == "with_values":
        operands[1] = to_row_major(trace, *operands)
    if traits.weak and name in _OVERFLOWS and kind_of(operands[0].dtype) == INTEGER:
        promotion.require_no_overflow(trace, name, operands, attributes)

    choice, results = _complete(trace, name, choice, operands, attributes), []
    for value in trace.add_op(name, [*operands, *sizes], attributes, choice):
        result = Tracer(trace, value, traits)
        result._traits = refine_traits(name, roles, operands, result)
        results.append(result if dtype is None else promotion.cast(trace, result, dtype))
    trace.notice_pause(alike, results)
    if name in ("coordinates", "values"):
        return [to_own_order(trace, operands[0], results[0])]
    return results


def _convert_elements(
    trace: Trace, name: str, operands: list[Tracer], attributes: dict[str, Any]
) -> tuple[list[Tracer], DType | None]:
    """Also gives the type to round the result to, if the op is computed in a wider one."""
    if not operands:
        return operands, None
    if name == "compare":
        return promotion.for_comparison(trace, operands), None
    dtype = promotion.result_type(*operands)
    if name in ("index_max", "index_min", "index_put") and kind_of(dtype) == kind_of(
        operands[0].dtype
    ):
        return [promotion.convert(trace, x, operands[0].dtype) for x in operands], None
    if name in ("index_put", "with_values") or name.endswith("_grad"):
        return [promotion.convert(trace, x, dtype) if x._traits.weak else x for x in operands], None
    if name in (*MOVES, "cast", "complex", "isnan"):
        return [promotion.convert(trace, x, dtype) for x in operands], None

    is_arithmetic = not name.startswith("bitwise_")
    if is_arithmetic and kind_of(dtype) == BOOLEAN and all(x._traits.weak for x in operands):
        dtype = promotion.INT64  # True + True is 2
    numbers = [x for x in attributes.values() if isinstance(x, float) and not is_ordinary(x)]
    wide = promotion.arithmetic_type(dtype, [*operands, *map(trace.lift, numbers)])
    return [promotion.convert(trace, x, wide) for x in operands], None if wide == dtype else dtype


def _to_index(trace: Trace, x: Tracer) -> Tracer:
    if x.dtype == np.uint64:  # what int64 cannot hold stays out of range
        limit = trace.add_number(2**63 - 1, x.dtype)
        x = Tracer(trace, trace.add_op("minimum", [x, limit], {})[0], x._traits)
    if kind_of(x.dtype) != INTEGER:
        return x
    return promotion.cast(trace, x, np.dtype(np.int32 if np.can_cast(x.dtype, "i4") else np.int64))


def _to_one_encoding(trace: Trace, x: Tracer, y: Tracer) -> list[Tracer]:
    """Two sparse operands take the first one's format and the wider index type."""
    if x._type.index_dtype is None or y._type.index_dtype is None:
        return [x, y]
    index = np.promote_types(x._type.index_dtype, y._type.index_dtype)
    choice = ResultChoice(None, x._type.format, index, x._type.dense_dims)
    return [
        z
        if (z._type.format, z._type.index_dtype) == (choice.format, index)
        else Tracer(trace, trace.add_op("to_sparse", [z], {}, choice)[0], z._traits)
        for z in (x, y)
    ]


def _complete(
    trace: Trace,
    name: str,
    choice: ResultChoice,
    operands: list[Tracer],
    attributes: dict[str, Any],
) -> ResultChoice:
    """Fills in the defaults that follow from the operands."""
    if choice.shape is not None:
        extents = [*map(trace.to_extent, choice.shape)]
        usual = operands[-1].dtype if operands else dtype_of(attributes["value"])
        choice = choice._replace(
            shape=extents, dtype=usual if choice.dtype is None else choice.dtype
        )
    if choice.format not in (None, "dense") and choice.index_dtype is None:
        index = operands[0].dtype if name == "from_coo" else operands[0]._type.index_dtype
        return choice._replace(index_dtype=np.dtype(np.int64 if index == np.int64 else np.int32))
    if choice.index_dtype is not None:
        kept = "dense" if name == "reduce_sum" else operands[0].format
        if (choice.format or kept) == "dense":
            raise refuse("a dense result has no index_dtype")
    return choice
