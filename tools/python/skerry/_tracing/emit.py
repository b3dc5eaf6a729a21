"""Adding one op to a trace, with Python's conventions for its operands.

The dialect gives its types. This file only converts operands to what the op takes, and carries
their traits over to the results.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensors.types import BOOLEAN, FLOAT, INTEGER, DType, dtype_of, kind_of
from . import promotion
from .trace import ResultChoice, Trace, is_ordinary, refuse
from .tracer import LOST, Axis, Tracer, Traits, axes_of

#: Operands whose element type has nothing to do with the others'.
_APART = ("condition", "indices", "mask")
#: Ops that only move or choose elements.
_MOVES = ("broadcast", "index", "reshape", "reverse", "select", "slice", "transpose")
#: Ops whose integer result may wrap.
_OVERFLOWS = ("abs", "add", "add_scalar", "mul", "neg", "scale", "square", "sub")
#: Ops whose sparse result does not have an operand's entries in their order.
_REARRANGES = ("reduce_sum", "reshape", "slice", "transpose", "transpose_grad")


def emit(
    trace: Trace,
    name: str,
    roles: Sequence[str],
    given: Sequence[Any],
    attributes: dict[str, Any],
    choice: ResultChoice,
) -> list[Tracer]:
    """`roles` are the operands' names in the op's record."""
    operands = [trace.lift(operand) for operand in given]
    alike = [x for role, x in zip(roles, operands, strict=True) if role not in _APART]
    if name != "cast" and (name not in _MOVES or len(alike) > 1):
        check_signed(alike)
    traits = _find_traits(name, alike, attributes, choice)

    converted, dtype = _convert_elements(trace, name, alike, attributes)
    rest = iter(converted)
    operands = [
        _to_index(trace, x) if role == "indices" else x if role in _APART else next(rest)
        for role, x in zip(roles, operands, strict=True)
    ]
    if name in ("add", "sub", "mul", "div"):
        operands = _to_one_encoding(trace, *operands)
    elif name == "with_values":
        operands[1] = _to_row_major(trace, *operands)
    if traits.weak and name in _OVERFLOWS and kind_of(operands[0].dtype) == INTEGER:
        promotion.require_no_overflow(trace, name, operands, attributes)

    results = []
    for value in trace.add_op(
        name, operands, attributes, _complete(trace, name, choice, operands, attributes)
    ):
        result = Tracer(trace, value, traits)
        result._traits = _refine(name, roles, operands, result)
        if dtype is not None and kind_of(result.dtype) == kind_of(dtype):
            result = promotion.cast(trace, result, dtype)
        results.append(result)
    return [_to_own_order(trace, operands[0], results[0])] if name == "values" else results


def check_signed(operands: Sequence[Tracer]) -> None:
    if any(x._traits.unsigned for x in operands):
        raise TypeError(
            "Skerry has no element type uint16, uint32 or uint64; "
            "such a tensor can only be an index, or be converted by astype"
        )


def _convert_elements(
    trace: Trace, name: str, operands: list[Tracer], attributes: dict[str, Any]
) -> tuple[list[Tracer], DType | None]:
    """Also gives the type to round the result to, if the op is computed in a wider one."""
    if not operands:
        return operands, None
    if name == "compare":
        return promotion.for_comparison(trace, operands), None
    dtype = promotion.result_type(*operands)
    if name == "index_put" and kind_of(dtype) == kind_of(operands[0].dtype):
        return [promotion.convert(trace, x, operands[0].dtype) for x in operands], None
    if name in ("index_put", "with_values") or name.endswith("_grad"):
        return [promotion.convert(trace, x, dtype) if x._traits.weak else x for x in operands], None
    if name in (*_MOVES, "cast"):
        return [promotion.convert(trace, x, dtype) for x in operands], None

    if kind_of(dtype) == BOOLEAN and all(x._traits.weak for x in operands):
        dtype = promotion.INT64  # True + True is 2
    numbers = [x for x in attributes.values() if isinstance(x, float) and not is_ordinary(x)]
    wide = promotion.arithmetic_type(dtype, [*operands, *map(trace.lift, numbers)])
    return [promotion.convert(trace, x, wide) for x in operands], None if wide == dtype else dtype


def _to_index(trace: Trace, x: Tracer) -> Tracer:
    narrow = kind_of(x.dtype) == INTEGER and x.dtype.itemsize < 4
    return promotion.cast(trace, x, np.dtype(np.int32)) if narrow else x


def _to_one_encoding(trace: Trace, x: Tracer, y: Tracer) -> list[Tracer]:
    """Two sparse operands take the first one's format and the wider index type."""
    if x._type.index_dtype is None or y._type.index_dtype is None:
        return [x, y]
    index = np.promote_types(x._type.index_dtype, y._type.index_dtype)
    choice = ResultChoice(None, x.format, index, x._type.dense_dims)
    return [
        z
        if (z.format, z._type.index_dtype) == (x.format, index)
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
        extents = [
            (trace.lift(x.tracer)._value, x.axis) if isinstance(x, Axis) else x
            for x in choice.shape
        ]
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


def _find_traits(
    name: str, alike: list[Tracer], attributes: dict[str, Any], choice: ResultChoice
) -> Traits:
    if choice.dtype is not None:
        return Traits()
    if name == "constant":
        return Traits(weak=True, ordinary=is_ordinary(attributes["value"]))
    return Traits(
        weak=all(x._traits.weak for x in alike),
        ordinary=name in (*_MOVES, "abs", "neg") and all(x._traits.ordinary for x in alike),
        unsigned=name in _MOVES and alike[0]._traits.unsigned,
    )


def _refine(name: str, roles: Sequence[str], operands: list[Tracer], result: Tracer) -> Traits:
    """Adds the traits that depend on the result's type."""
    is_dense = result.format == "dense"
    traits = result._traits._replace(
        ordinary=result._traits.ordinary or (result._traits.weak and kind_of(result.dtype) < FLOAT),
        matrix=result.ndim == 2
        and any(
            x._traits.matrix and (x.format == "dense") == is_dense and role != "indices"
            for role, x in zip(roles, operands, strict=True)
        ),
    )
    orders = [x._traits.order for x in operands if x.format != "dense"]
    if is_dense or all(order is None for order in orders):
        return traits
    if "mask" in roles:
        return traits._replace(order=orders[-1])
    shared = name == "div" or name.endswith("_grad") or len(set(orders)) == 1
    return traits._replace(order=orders[0] if shared and name not in _REARRANGES else LOST)


def _find_order(trace: Trace, x: Tracer) -> Tracer | None:
    """Where each of the caller's entries of `x` stands, unless they are in row-major order."""
    if x._traits.order is None:
        return None
    trace.orders_used.add(x._traits.order)
    if LOST in trace.orders_used and len(trace.orders_used) > 1:
        raise refuse(
            "the values of a CSC or unsorted argument are in its own order, and those of a tensor "
            "on another pattern in row-major order; pass the argument as a SparseTensor"
        )
    return None if x._traits.order == LOST else trace.get_order(x._traits.order)


def _to_own_order(trace: Trace, x: Tracer, values: Tracer) -> Tracer:
    order = _find_order(trace, x)
    if order is None:
        return values
    return Tracer(trace, trace.add_op("index", [values, order], {})[0], values._traits)


def _to_row_major(trace: Trace, x: Tracer, values: Tracer) -> Tracer:
    order = _find_order(trace, x)
    if order is None or values.ndim == 0:
        return values
    choice = ResultChoice(values.dtype, shape=[(v._value, axis) for v, axis in axes_of(values)])
    zeros = Tracer(trace, trace.add_op("constant", [], {"value": 0}, choice)[0], Traits())
    return Tracer(trace, trace.add_op("index_put", [zeros, values, order], {})[0], values._traits)
