"""The arithmetic operators, and their ufuncs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import BOOLEAN, COMPLEX, FLOAT, Tensor, TensorLike, kind_of
from .._tracing.promotion import result_type
from .._tracing.sizes import Size
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import cast, convert, fail_if, map_values, to_inexact, with_traits
from .registry import implements, method, operator, refuse_matrix

method("__neg__")(implements(np.negative)(ops.neg))
method("__pos__")(implements(np.positive)(lambda x: x))
implements(np.sign)(ops.sign)


def _on_booleans(op: Callable[..., Tensor], *operands: Tracer) -> Tensor:
    """For an op that takes only numbers. Booleans count as 0 and 1, and give whether it is 0."""
    if result_type(*operands) != np.bool_ or all(x._traits.weak for x in operands):
        return op(*operands)
    return ops.cast(op(*(ops.cast(x, np.int8) for x in operands)), bool)


def to_numbers(*operands: Tracer) -> list[Tracer]:
    """Where NumPy has no loop for booleans, it takes them as int8."""
    if result_type(*operands) != np.bool_ or all(x._traits.weak for x in operands):
        return list(operands)
    return [ops.cast(x, np.int8) for x in operands]


def _match_formats(x: Tracer, y: Tracer) -> list[Tracer]:
    """For a sum, which is dense if either term is."""
    if (x.format == "dense") == (y.format == "dense"):
        return [x, y]
    sparse, dense = (y, x) if x.format == "dense" else (x, y)
    if dense._traits.literal == 0:  # as Python's `sum` starts from
        zeros = map_values(sparse, lambda values: ops.constant(0, values.shape, values.dtype))
        return [zeros if z is dense else z for z in (x, y)]
    if not dense.ndim:  # the op refuses it, as SciPy does
        return [x, y]
    whole = with_traits(ops.to_dense(sparse), matrix=sparse._traits.matrix)
    return [whole if z is sparse else z for z in (x, y)]


@operator("add")
@implements(np.add)
@spelling
def add(x: Tracer, y: Tracer) -> Tensor:
    return _on_booleans(ops.add, *_match_formats(x, y))


@operator("sub")
@implements(np.subtract)
@spelling
def subtract(x: Tracer, y: Tracer) -> Tensor:
    return ops.sub(*_match_formats(x, y))


@method("multiply")
@spelling
def multiply_cells(x: Tracer, y: Tracer) -> Tensor:
    return _on_booleans(ops.mul, x, y)


@operator("mul")
@implements(np.multiply)
@spelling
def multiply(x: Tracer, y: Tracer) -> Tensor:
    if x.ndim and y.ndim:
        refuse_matrix("`*`", "`@` or skerry.mul", x, y)
    return _on_booleans(ops.mul, x, y)


@method("__abs__")
@implements(np.absolute)
@spelling
def absolute(x: Tracer) -> Tensor:
    return _on_booleans(ops.abs, x)


@implements(np.square)
@spelling
def square(x: Tracer) -> Tensor:
    return ops.square(*to_numbers(x))


@operator("truediv")
@implements(np.divide)
@spelling
def divide(x: Tracer, y: Tracer) -> Tensor:
    return ops.div(x if kind_of(result_type(x, y)) >= FLOAT else ops.mul(x, 1.0), y)


@implements(np.reciprocal)
@spelling
def reciprocal(x: Tracer) -> Tensor:
    return ops.div(1, *to_numbers(x))


@implements(np.fmod)
@spelling
def fmod(x: Tracer, y: Tracer) -> Tensor:
    return ops.rem(*to_numbers(x, y))


@operator("divmod")
@implements(np.divmod)
@spelling
def divide_with_remainder(x: Tracer, y: Tracer) -> tuple[Tensor, Tensor]:
    x, y = to_numbers(x, y)
    rest = ops.rem(x, y)
    # The ops round toward zero.
    is_over = (rest != 0) & ((rest < 0) != (y < 0))
    step = ops.cast(is_over, rest.dtype)
    if kind_of(rest.dtype) < FLOAT:
        quotient = ops.div(x, y) - step
    else:
        quotient = ops.stop_gradient(ops.select(y == 0, x / y, ops.rint((x - rest) / y) - step))
    results = quotient, ops.select(is_over, rest + y, rest)
    is_weak = x._traits.weak and y._traits.weak
    quotient, rest = (with_traits(z, weak=is_weak) for z in results)
    return quotient, rest


operator("floordiv")(implements(np.floor_divide)(lambda x, y: divide_with_remainder(x, y)[0]))
operator("mod")(implements(np.remainder)(lambda x, y: divide_with_remainder(x, y)[1]))


@operator("pow")
@implements(np.power)
def power(x: TensorLike, exponent: Any) -> Tensor:
    if isinstance(exponent, Tracer) and exponent._traits.literal is not None:
        exponent = exponent._traits.literal
    is_known = type(exponent) is not Size and isinstance(
        exponent, int | float | np.integer | np.floating
    )
    return _power_by_number(x, exponent) if is_known else _power(x, exponent)


@method("power")
def _power_of_cells(x: TensorLike, n: Any, dtype: Any = None) -> Tensor:
    x = x if dtype is None else ops.cast(x, dtype)
    if isinstance(x, Tracer) and x._traits.matrix:
        return with_traits(power(with_traits(x, matrix=False), n), matrix=True)
    return power(x, n)


@spelling
def _power_by_number(x: Tracer, exponent: Any) -> Tensor:
    refuse_matrix("`**`", "`@` or skerry.pow", x)
    if isinstance(exponent, np.generic):
        x, exponent = cast(x, np.result_type(x.dtype, exponent.dtype)), exponent.item()
    elif isinstance(exponent, float) and kind_of(x.dtype) < FLOAT:
        x = ops.mul(x, 1.0)
    elif kind_of(x.dtype) == BOOLEAN:
        x = ops.cast(x, np.int8 if exponent == 2 else np.int64)
    if exponent == 2:
        return ops.square(x)
    if kind_of(x.dtype) == FLOAT:
        return ops.pow(x, exponent)
    if exponent % 1 or exponent <= 0:
        return _power(x, exponent)
    half = x if exponent == 1 else ops.square(_power_by_number(x, int(exponent) // 2))
    return ops.mul(half, x) if exponent % 2 and exponent > 1 else half


@spelling
def _power(x: Tracer, y: Tracer) -> Tensor:
    refuse_matrix("`**`", "`@` or skerry.pow", x)
    if x.format != "dense" and not y.ndim:
        fail_if(y == 0, "a sparse tensor to the power 0 is dense; use to_dense()")
        return map_values(x, lambda values: _power(values, y))
    x, y = to_numbers(x, y)
    dtype = result_type(x, y)
    if kind_of(dtype) == FLOAT:
        return ops.power(x, y)
    is_weak = x._traits.weak and y._traits.weak
    x, y = convert(dtype, x, y)
    if kind_of(dtype) == COMPLEX:
        return ops.select(x == 0, ops.cast(y == 0, dtype), ops.exp(y * ops.log(x)))
    fail_if(y < 0, "an integer cannot be raised to a negative power")
    if is_weak:
        fail_if(abs(ops.power(*to_inexact(x, y))) >= 2.0**63, "a Python int does not fit int64")
    # By squaring.
    result = ops.select(y & 1 != 0, x, 1)
    for bit in range(1, 8 * dtype.itemsize):
        x = x * x
        result = ops.select(y >> bit & 1 != 0, result * x, result)
    return with_traits(result, weak=is_weak)


@implements(np.float_power)
@spelling
def float_power(x: Tracer, y: Tracer) -> Tensor:
    return _power(*convert(np.result_type(result_type(x, y), np.float64), x, y))
