"""Bringing operands to one element type, as NumPy 2 does. The dialect itself never promotes.

A Python number keeps its value throughout: where the tensors' type could not hold it, the op is
computed in a wider one, or the call fails.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._tensors.types import (
    BOOLEAN,
    COMPLEX,
    FLOAT,
    INTEGER,
    DType,
    bfloat16,
    dtype_of,
    is_bfloat16,
    kind_of,
)
from .trace import DoesNotFit, ResultChoice, Trace, fits
from .tracer import Tracer, Traits

BOOL, INT64, FLOAT16, FLOAT32, FLOAT64 = map(np.dtype, ("?", "i8", "f2", "f4", "f8"))
#: By kind, the type of a Python number.
_WIDEST: list[DType] = [BOOL, INT64, FLOAT64, np.dtype(np.complex128)]


def _kind(x: Tracer) -> int:
    return kind_of(x.dtype if x._traits.literal is None else dtype_of(x._traits.literal))


def _promote(a: DType, b: DType) -> DType:
    if a == b or not (is_bfloat16(a) or is_bfloat16(b)):
        return np.promote_types(a, b) if a != b else a
    other = b if is_bfloat16(a) else a
    return bfloat16() if other.itemsize == 1 else np.promote_types(other, FLOAT32)


def result_type(*operands: Tracer) -> DType:
    weak = max((_kind(x) for x in operands if x._traits.weak), default=BOOLEAN)
    firm = [x.dtype for x in operands if not x._traits.weak]
    dtype = functools.reduce(_promote, firm) if firm else BOOL
    if weak <= kind_of(dtype):
        return dtype
    return _promote(dtype, np.dtype(np.complex64)) if kind_of(dtype) == FLOAT else _WIDEST[weak]


def arithmetic_type(dtype: DType, operands: Sequence[Tracer]) -> DType:
    """What to compute a result of `dtype` in, so that no number overflows or vanishes first."""
    weak = [x._traits for x in operands if x._traits.weak and _kind(x) != BOOLEAN]
    if kind_of(dtype) < FLOAT:
        return dtype
    if not all(traits.ordinary for traits in weak):
        return _WIDEST[kind_of(dtype)]
    if dtype.itemsize == 2 and not all(_is_exact(traits.literal) for traits in weak):
        return FLOAT32
    return dtype


def _is_exact(literal: Any) -> bool:
    """Whether it is known and has so few bits that either half type holds it."""
    if literal is None:
        return False
    fraction, exponent = math.frexp(literal)
    return abs(exponent) < 14 and (fraction * 2**8).is_integer()


def convert(trace: Trace, x: Tracer, dtype: DType) -> Tracer:
    """An implicit conversion, in which a Python int never wraps."""
    if x._traits.literal is not None:
        same = x.dtype == dtype == dtype_of(x._traits.literal)
        return x if same else trace.add_number(x._traits.literal, dtype)
    if x.dtype == dtype:
        return x
    if x._traits.weak and _kind(x) == kind_of(dtype) == INTEGER:
        limits, own = np.iinfo(dtype), np.iinfo(x.dtype)
        _require_within(trace, x, max(limits.min, own.min), min(limits.max, own.max), dtype)
    return cast(trace, x, dtype)


def cast(trace: Trace, x: Tracer, dtype: DType) -> Tracer:
    if x.dtype == dtype:
        return x
    return Tracer(trace, trace.add_op("cast", [x], {}, ResultChoice(dtype))[0], x._traits)


def for_comparison(trace: Trace, operands: Sequence[Tracer]) -> list[Tracer]:
    """A number is compared by value, but a float within a tensor's range is rounded to it first."""
    dtype = result_type(*operands)
    if kind_of(dtype) == INTEGER:
        return _for_integer_comparison(trace, operands, dtype)
    wide = arithmetic_type(dtype, operands)
    if wide == dtype:
        return [convert(trace, x, dtype) for x in operands]
    return [
        _round_if_in_range(trace, convert(trace, x, wide), dtype)
        if x._traits.weak and kind_of(dtype) != COMPLEX
        else convert(trace, x, wide)
        for x in operands
    ]


def _for_integer_comparison(trace: Trace, operands: Sequence[Tracer], dtype: DType) -> list[Tracer]:
    literals = [x._traits.literal for x in operands if x._traits.weak]
    if all(literal is not None and fits(literal, dtype) for literal in literals):
        return [convert(trace, x, dtype) for x in operands]
    if dtype == np.uint64:
        if None in literals:
            return [convert(trace, x, dtype) for x in operands]
        return [
            convert(trace, x, FLOAT64)
            if x._traits.literal is None
            else trace.add_number(math.copysign(math.inf, x._traits.literal), FLOAT64)
            for x in operands
        ]
    if all(literal is None or fits(literal, INT64) for literal in literals):
        return [convert(trace, x, INT64) for x in operands]
    return [
        convert(trace, x, FLOAT64)
        if x._traits.literal is None or fits(x._traits.literal, INT64)
        else trace.add_number(math.inf if x._traits.literal > 0 else -math.inf, FLOAT64)
        for x in operands
    ]


def _round_if_in_range(trace: Trace, x: Tracer, dtype: DType) -> Tracer:
    limits = np.finfo(FLOAT16 if dtype == FLOAT16 else FLOAT32)
    outside = _is_outside(trace, _op(trace, "abs", x), float(limits.tiny), float(limits.max))
    return _op(trace, "select", outside, x, cast(trace, cast(trace, x, dtype), x.dtype))


def require_no_overflow(
    trace: Trace, name: str, operands: Sequence[Tracer], attributes: dict[str, Any]
) -> None:
    """For an op on Python's ints, which are traced in 64 bits."""
    estimate = _op(trace, name, *(cast(trace, x, FLOAT64) for x in operands), **attributes)
    limit = math.nextafter(2.0**63, 0)
    _require_within(trace, estimate, -limit, limit, INT64)


def _require_within(trace: Trace, x: Tracer, low: float, high: float, dtype: DType) -> None:
    outside = _is_outside(trace, x, low, high)
    if outside.ndim:
        (anywhere,) = trace.add_op("reduce_sum", [outside], {}, ResultChoice(BOOL))
        outside = Tracer(trace, anywhere, Traits())
    trace.fail_if(outside, f"a Python int does not fit {dtype}", DoesNotFit)


def _is_outside(trace: Trace, x: Tracer, low: float, high: float) -> Tracer:
    below = _op(trace, "compare", x, trace.add_number(low, x.dtype), predicate="lt")
    above = _op(trace, "compare", x, trace.add_number(high, x.dtype), predicate="gt")
    return _op(trace, "select", below, below, above)


def _op(trace: Trace, name: str, *operands: Tracer, **attributes: Any) -> Tracer:
    return Tracer(trace, trace.add_op(name, operands, attributes)[0], Traits())
