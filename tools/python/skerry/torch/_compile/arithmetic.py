"""ATen's elementwise ops, reductions and products."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import fx

from ... import _ops as ops
from ..._numpy.basics import cast, fail_if, widen
from ..._tensors.types import FLOAT, DType, Tensor, kind_of
from ..._tracing.tracer import Tracer
from ..._transforms.eager import lift
from .._host import to_numpy_dtype
from .rules import Call, rule


def convert(x: Any, dtype: DType) -> Any:
    """As an operand of arithmetic in that type. A number keeps its precision."""
    if isinstance(x, Tracer) and not x._traits.weak:
        return widen(cast(x, dtype))
    if x is None or isinstance(x, str):
        return x
    return lift(x) * 1.0 if kind_of(dtype) >= FLOAT and not isinstance(x, float) else x


def _pointwise(names: str, formula: Callable[..., Any]) -> None:
    def trace(call: Call, *operands: Any, **options: Any) -> Any:
        return formula(*(convert(x, call.dtype) for x in operands), **options)

    rule(names, is_cheap=True)(trace)


def _comparison(name: str, formula: Callable[[Any, Any], Any]) -> None:
    def trace(call: Call, x: Any, y: Any) -> Any:
        samples = (z.meta["val"] if isinstance(z, fx.Node) else z for z in call.node.args)
        plain = (
            0 if isinstance(z, torch.SymInt) else 0.0 if isinstance(z, torch.SymFloat) else z
            for z in samples
        )
        dtype = to_numpy_dtype(torch.result_type(*plain))
        return formula(
            *(cast(z, dtype) if isinstance(z, Tracer) and not z._traits.weak else z for z in (x, y))
        )

    rule(name, is_cheap=True)(trace)


def _scale(x: Any, alpha: Any) -> Any:
    return x if type(alpha) in (int, float, bool) and alpha == 1 else x * alpha


def _divide(x: Tensor, y: Tensor, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode == "floor":
        return x // y
    quotient = ops.div(x, y)
    return np.trunc(quotient) if rounding_mode and kind_of(quotient.dtype) == FLOAT else quotient


def _clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    x = x if min is None else np.maximum(x, min)
    return x if max is None else np.minimum(x, max)


@rule("pow.Tensor_Scalar", is_cheap=True)
def _power(call: Call, x: Tensor, exponent: Any) -> Tensor:
    x = convert(x, call.dtype)
    if type(exponent) is float and abs(exponent) == 0.5:
        return np.sqrt(x) if exponent > 0 else 1 / np.sqrt(x)
    return x**exponent


for _name in """
    abs acos acosh asin asinh atan atan2 atanh bitwise_and bitwise_or bitwise_xor ceil copysign cos
    cosh exp exp2 expm1 floor fmax fmin fmod hypot log log10 log1p log2 maximum minimum reciprocal
    remainder sin sinh sqrt tan tanh trunc
""".split():  # noqa: SIM905
    _pointwise(_name, getattr(np, _name))
for _name in "erf", "erfc", "neg", "relu", "sigmoid":
    _pointwise(_name, getattr(ops, _name))
for _name in "eq", "ne", "lt", "le", "gt", "ge":
    _comparison(f"{_name}.Tensor {_name}.Scalar", getattr(operator, _name))
for _name in "isinf", "isnan", "logical_and", "logical_not", "logical_or", "logical_xor", "signbit":
    rule(_name, is_cheap=True)(functools.partial(lambda f, _, *xs: f(*xs), getattr(np, _name)))

_pointwise("add.Tensor add.Scalar", lambda x, y, alpha=1: x + _scale(y, alpha))
_pointwise("sub.Tensor sub.Scalar", lambda x, y, alpha=1: x - _scale(y, alpha))
_pointwise("mul.Tensor mul.Scalar", operator.mul)
_pointwise("div true_divide prims.div", _divide)
_pointwise("floor_divide", operator.floordiv)
_pointwise("pow.Tensor_Tensor pow.Scalar", operator.pow)
_pointwise("bitwise_not", operator.invert)
_pointwise("clamp", _clamp)
_pointwise("round.default", np.round)
_pointwise("rsqrt", lambda x: 1 / np.sqrt(x))
_pointwise("sign", lambda x: np.where(np.isnan(x), 0, np.sign(x)))
rule("where.self", is_cheap=True)(
    lambda call, test, x, y: np.where(test, cast(x, call.dtype), cast(y, call.dtype))
)


def _get_axes(x: Tensor, dim: int | Sequence[int] | None) -> Any:
    """No axes mean all, and a scalar has the axis 0."""
    if not x.ndim or dim is None or dim == []:
        return None
    return dim if isinstance(dim, int) else tuple(dim)


def _reduce(
    function: Callable[..., Tensor],
    converts: bool,
    call: Call,
    x: Tensor,
    dim: Any = None,
    keepdim: bool = False,
    dtype: Any = None,
) -> Tensor:
    return function(convert(x, call.dtype) if converts else x, _get_axes(x, dim), keepdims=keepdim)


for _name, _others in {
    "sum": "prims.sum",
    "mean": "",
    "prod": "",
    "amax": "max.default",
    "amin": "min.default",
}.items():
    rule(f"{_name} {_others}")(functools.partial(_reduce, getattr(np, _name), True))
for _name in "argmax", "argmin", "any.default", "any.dim":
    rule(_name)(functools.partial(_reduce, getattr(np, _name.split(".")[0]), False))
rule("any.dims")(
    lambda _, x, dim=None, keepdim=False: np.any(
        x, () if dim == [] else _get_axes(x, dim), keepdims=keepdim
    )
)


def _find_extreme(
    functions: Sequence[Any], call: Call, x: Tensor, dim: int, keepdim: bool = False
) -> list[Tensor]:
    return [_reduce(function, False, call, x, dim, keepdim) for function in functions]


rule("max.dim")(functools.partial(_find_extreme, (np.max, np.argmax)))
rule("min.dim")(functools.partial(_find_extreme, (np.min, np.argmin)))


@rule("var.correction prims.var")
def _variance(
    _: Call, x: Tensor, dim: Any = None, correction: Any = None, keepdim: bool = False
) -> Tensor:
    return np.var(
        widen(x), _get_axes(x, dim), ddof=1 if correction is None else correction, keepdims=keepdim
    )


@rule("cumsum")
def _cumsum(call: Call, x: Tensor, dim: int, dtype: Any = None) -> Tensor:
    return np.cumsum(convert(x, call.dtype), dim) if x.ndim else x


@rule("_assert_async.msg")
def _assert(_: Call, test: Tensor, message: str) -> None:
    fail_if(test == 0, message)


rule("mm.default bmm.default mv dot")(lambda _, x, y: x @ y)
