"""Arithmetic, comparisons, logic and the functions of one element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _ops as ops
from .._tensors.types import FLOAT, INTEGER, Tensor, TensorLike, kind_of
from .._tracing.promotion import result_type
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .registry import implements, method, operator, refuse_matrix

operator("add")(implements(np.add)(ops.add))
operator("sub")(implements(np.subtract)(ops.sub))
method("__neg__")(implements(np.negative)(ops.neg))
method("__abs__")(implements(np.absolute)(ops.abs))
method("__pos__")(implements(np.positive)(lambda x: x))
implements(np.square)(ops.square)
implements(np.sign)(ops.sign)
implements(np.maximum)(ops.maximum)
implements(np.where)(ops.select)
method("to_dense")(ops.to_dense)


@method("astype")
def astype(x: TensorLike, dtype: DTypeLike) -> Tensor:
    return ops.cast(x, dtype)


def _to_inexact(x: Tracer) -> Tensor:
    return x if kind_of(x.dtype) >= FLOAT else ops.mul(x, 1.0)


@operator("mul")
@implements(np.multiply)
@spelling
def multiply(x: Tracer, y: Tracer) -> Tensor:
    if x.ndim and y.ndim:
        refuse_matrix("`*`", "`@` or skerry.mul", x, y)
    return ops.mul(x, y)


@operator("truediv")
@implements(np.divide)
@spelling
def divide(x: Tracer, y: Tracer) -> Tensor:
    return ops.div(x if kind_of(result_type(x, y)) >= FLOAT else _to_inexact(x), y)


@method("__pow__")
@implements(np.power)
def power(x: TensorLike, exponent: Any) -> Tensor:
    if isinstance(exponent, Tracer) and exponent._traits.literal is not None:
        exponent = exponent._traits.literal
    return _power(x, exponent=exponent)


@spelling
def _power(x: Tracer, *, exponent: Any) -> Tensor:
    refuse_matrix("`**`", "`@` or skerry.pow", x)
    if isinstance(exponent, np.generic):
        x, exponent = ops.mul(x, ops.constant(1, (), exponent.dtype)), exponent.item()
    elif isinstance(exponent, float):
        x = _to_inexact(x)
    if kind_of(x.dtype) == INTEGER and isinstance(exponent, int) and exponent > 0:
        half = x if exponent == 1 else ops.square(_power(x, exponent=exponent // 2))
        return ops.mul(half, x) if exponent % 2 and exponent > 1 else half
    return (
        ops.square(x)
        if isinstance(exponent, int | float) and exponent == 2
        else ops.pow(x, exponent)
    )


def _add_function(ufunc: np.ufunc, op: Callable[[Tensor], Tensor]) -> None:
    @implements(ufunc)
    @spelling
    def function(x: Tracer) -> Tensor:
        # An op leaves absent cells at 0, which is NumPy's meaning only if the function does.
        with np.errstate(divide="ignore"):
            if x.format != "dense" and ufunc(0.0) != 0:
                raise TypeError(f"np.{ufunc.__name__} of a sparse tensor is dense; use to_dense()")
        return op(x if kind_of(x.dtype) >= FLOAT else ops.cast(x, np.result_type(x.dtype, "f2")))


for _name in "exp", "expm1", "log", "log1p", "sqrt":
    _add_function(getattr(np, _name), getattr(ops, _name))
for _name in "asin", "asinh", "atan", "atanh", "cos", "cosh", "sin", "sinh", "tan", "tanh":
    _add_function(getattr(np, _name), getattr(ops, _name))


def _add_comparison(ufunc: np.ufunc, predicate: str) -> None:
    @method(f"__{predicate}__", Tracer)
    @implements(ufunc)
    def compare(x: TensorLike, y: TensorLike) -> Tensor:
        return ops.compare(x, y, predicate)


_add_comparison(np.equal, "eq")
_add_comparison(np.not_equal, "ne")
_add_comparison(np.less, "lt")
_add_comparison(np.less_equal, "le")
_add_comparison(np.greater, "gt")
_add_comparison(np.greater_equal, "ge")


def _choose(condition: TensorLike, x: TensorLike, y: TensorLike) -> Tensor:
    return ops.cast(ops.select(condition, x, y), bool)


@method("__invert__", Tracer)
@implements(np.invert)
@spelling
def invert(x: Tracer) -> Tensor:
    return _choose(x, False, True)


@operator("and", Tracer)
@implements(np.bitwise_and)
@spelling
def bitwise_and(x: Tracer, y: Tracer) -> Tensor:
    return _choose(x, _choose(y, True, False), False)


@operator("or", Tracer)
@implements(np.bitwise_or)
@spelling
def bitwise_or(x: Tracer, y: Tracer) -> Tensor:
    return _choose(x, True, _choose(y, True, False))
