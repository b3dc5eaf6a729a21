"""The functions of one element, or of one pair."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _ops as ops
from .._tensors.types import COMPLEX, FLOAT, Tensor, TensorLike, kind_of
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import cast, convert, map_values, to_inexact, widen, zeros_on
from .registry import attribute, both, implements, method

_Formula = Callable[..., Tensor]


@method("astype")
@implements(np.astype)
def astype(x: TensorLike, dtype: DTypeLike) -> Tensor:
    return ops.cast(x, dtype)


@method("view")
def view(x: TensorLike, dtype: DTypeLike) -> Tensor:
    return ops.bitcast(x, dtype)


def _by_kind(on_reals: _Formula, on_complex: _Formula) -> _Formula:
    return lambda x: (on_complex if kind_of(x.dtype) == COMPLEX else on_reals)(x)


def _on_parts(formula: _Formula) -> _Formula:
    return _by_kind(formula, lambda z: ops.complex(formula(z.real), formula(z.imag)))


def _add_function(
    key: Any, formula: _Formula, keeps_zero: bool, keeps_integers: bool = False
) -> Any:
    """`key` is a ufunc of NumPy's, or the name of one of SciPy's."""
    name = key if isinstance(key, str) else key.__name__

    def compute(x: Tracer) -> Tensor:
        if isinstance(key, str) and (kind_of(x.dtype) < FLOAT or x.dtype.itemsize == 2):
            x = ops.cast(x, np.float64)
        (x,) = to_inexact(x)
        result = formula(widen(x))
        return cast(result, x.dtype) if x.dtype.itemsize == 2 else result

    @implements(key)
    @spelling
    def function(x: Tracer) -> Tensor:
        if x.format != "dense" and not keeps_zero:
            raise TypeError(f"{name} of a sparse tensor is dense; use to_dense()")
        return x if keeps_integers and kind_of(x.dtype) < FLOAT else map_values(x, compute)

    # SciPy's sparse arrays have these as methods.
    return method(name)(function) if keeps_zero and not isinstance(key, str) else function


def _acosh(z: Tensor) -> Tensor:
    return ops.log(z + ops.sqrt(z + 1) * ops.sqrt(z - 1))


def log_add_exp(x: Tensor, y: Tensor) -> Tensor:
    # Unlike a maximum and a magnitude, a choice is smooth where x equals y.
    is_first = x >= y
    most, other = ops.select(is_first, x, y), ops.select(is_first, y, x)
    largest = float(np.finfo(most.dtype).max)
    finite = ops.select(abs(most) == np.inf, ops.copysign(largest, most), most)
    return most + ops.log1p(ops.exp(other - finite))


def log_sigmoid(x: Tensor) -> Tensor:
    return -log_add_exp(-x, ops.constant(0, (), x.dtype))


def normal_cdf(x: Tensor) -> Tensor:
    return 0.5 * ops.erfc(x * -math.sqrt(0.5))


def _sinc(x: Tensor) -> Tensor:
    angle = x * math.pi
    return ops.select(x == 0, 1 - angle * angle / 6, ops.sin(angle) / angle)


for _name in (
    "expm1",
    "log1p",
    "sqrt",
    "sin",
    "sinh",
    "tan",
    "tanh",
    "asin",
    "asinh",
    "atan",
    "atanh",
):
    _add_function(getattr(np, _name), getattr(ops, _name), keeps_zero=True)
for _name in "cos", "cosh", "exp", "log":
    _add_function(getattr(np, _name), getattr(ops, _name), keeps_zero=False)

_KEEPING_ZERO: dict[Any, _Formula] = {
    np.cbrt: ops.cbrt,
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.degrees: lambda x: x * (180 / math.pi),
    np.fabs: ops.abs,
    np.rad2deg: lambda x: x * (180 / math.pi),
    np.radians: lambda x: x * (math.pi / 180),
    np.rint: _on_parts(ops.rint),
    "erf": ops.erf,
    "expm1": ops.expm1,
    "log1p": ops.log1p,
}
_FILLING: dict[Any, _Formula] = {
    np.acos: _by_kind(ops.acos, lambda z: math.pi / 2 - ops.asin(z)),
    np.acosh: _by_kind(ops.acosh, _acosh),
    np.exp2: _by_kind(lambda x: ops.power(2, x), lambda z: ops.exp(z * math.log(2))),
    np.log10: _by_kind(ops.log10, lambda z: ops.log(z) / math.log(10)),
    np.log2: _by_kind(ops.log2, lambda z: ops.log(z) / math.log(2)),
    "erfc": ops.erfc,
    "expit": ops.sigmoid,
    "log_expit": log_sigmoid,
    "logit": lambda p: ops.log(p / (1 - p)),
    "ndtr": normal_cdf,
}
_ROUNDING: dict[Any, _Formula] = {
    np.ceil: lambda x: -ops.floor(-x),
    np.floor: ops.floor,
    np.trunc: lambda x: ops.stop_gradient(ops.copysign(ops.floor(abs(x)), x)),
}
for _key, _formula in (_KEEPING_ZERO | _FILLING | _ROUNDING).items():
    _add_function(_key, _formula, _key not in _FILLING, _key in _ROUNDING)
method("sign")(ops.sign)
implements(np.fix)(lambda x: np.trunc(x))


@implements(np.sinc)
@spelling
def sinc(x: Tracer) -> Tensor:
    return _sinc(x * 1.0)


@both(np.round, np.around)
@spelling
def round_to(a: Tracer, decimals: int = 0) -> Tensor:
    if kind_of(a.dtype) < FLOAT:
        return a if decimals >= 0 else ops.cast(round_to(a * 1.0, decimals), a.dtype)
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


@implements(np.modf)
@spelling
def modf(x: Tracer) -> tuple[Tensor, Tensor]:
    (x,) = to_inexact(x)
    whole = np.trunc(x)
    return ops.select(abs(x) == np.inf, 0, x - whole), whole


def _add_pair_function(key: Any, formula: _Formula) -> None:
    @implements(key)
    @spelling
    def function(x: Tracer, y: Tracer) -> Tensor:
        x, y = to_inexact(x, y)
        return cast(formula(widen(x), widen(y)), x.dtype)


def _heaviside(x: Tensor, middle: Tensor) -> Tensor:
    return ops.select(x == 0, middle, ops.maximum(ops.sign(x), 0))


_add_pair_function(np.atan2, ops.atan2)
_add_pair_function(np.copysign, ops.copysign)
_add_pair_function(np.heaviside, _heaviside)
_add_pair_function(np.hypot, lambda x, y: ops.abs(ops.complex(x, y)))
_add_pair_function(np.logaddexp, log_add_exp)
_add_pair_function(
    np.logaddexp2, lambda x, y: log_add_exp(x * math.log(2), y * math.log(2)) / math.log(2)
)
_add_pair_function("xlogy", lambda x, y: x * ops.log(ops.select((x == 0) & (y == 0), 1, y)))


@implements(np.ldexp)
@spelling
def ldexp(x: Tracer, exponent: Tracer) -> Tensor:
    (x,) = to_inexact(x)
    # In three steps, so that no factor overflows on its own.
    wide, whole = convert(np.dtype(np.float64), x, exponent)
    whole = whole.clip(-2200, 2200)
    third = np.trunc(whole / 3)
    return cast(wide * 2.0 ** (whole - 2 * third) * 2.0**third * 2.0**third, x.dtype)


@attribute("real")
@implements(np.real)
@spelling
def real(x: Tracer) -> Tensor:
    return ops.real(x) if kind_of(x.dtype) == COMPLEX else x


@attribute("imag")
@implements(np.imag)
@spelling
def imag(x: Tracer) -> Tensor:
    if kind_of(x.dtype) == COMPLEX:
        return ops.imag(x)
    return zeros_on(x)


@method("conj")
@both(np.conjugate)
@spelling
def conjugate(x: Tracer) -> Tensor:
    return ops.conj(x) if kind_of(x.dtype) == COMPLEX else x


@implements(np.angle)
@spelling
def angle(z: Tracer, deg: bool = False) -> Tensor:
    radians = np.atan2(imag(z), real(z))
    return np.degrees(radians) if deg else radians
