"""Comparisons, choices, logic and bits."""

from __future__ import annotations

import operator as python
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import COMPLEX, FLOAT, Operand, Tensor, TensorLike, kind_of
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.sizes import peek
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .arithmetic import to_numbers
from .basics import cast, convert, map_values, to_inexact
from .entries import combine_cells
from .registry import both, implements, method, operator


def _add_comparison(ufunc: np.ufunc, predicate: str) -> None:
    def compare_dense(x: Tracer, y: Tracer) -> Tensor:
        if x.dtype.kind + y.dtype.kind not in ("iu", "ui") or kind_of(result_type(x, y)) < FLOAT:
            return ops.compare(x, y, predicate)
        # No type holds both int64 and uint64, but NumPy compares them exactly.
        bits = [ops.cast(z, np.uint64) for z in (x, y)]
        return ops.select(
            (x < 0) | (y < 0),
            ops.compare(x, y, predicate),
            ops.compare(bits[0], bits[1], predicate),
        )

    # On a SparseTensor, `==` stays refused, since `in` and dicts would call it unasked.
    @method(f"__{predicate}__", Tracer if predicate in ("eq", "ne") else Operand)
    @implements(ufunc)
    @spelling
    def compare(x: Tracer, y: Tracer) -> Tensor:
        return combine_cells(compare_dense, getattr(python, predicate), x, y)


_add_comparison(np.equal, "eq")
_add_comparison(np.not_equal, "ne")
_add_comparison(np.less, "lt")
_add_comparison(np.less_equal, "le")
_add_comparison(np.greater, "gt")
_add_comparison(np.greater_equal, "ge")


@implements(np.where)
@spelling
def where(condition: Tracer, x: Tracer | None = None, y: Tracer | None = None) -> Tensor:
    if x is None and y is None:
        return condition.nonzero()
    if x is None or y is None:
        raise refuse("np.where takes both x and y, or neither")
    return ops.select(cast(condition, bool), x, y)


@implements(np.select)
@spelling
def select(
    condlist: Sequence[Tracer], choicelist: Sequence[Tracer], default: TensorLike = 0
) -> Tensor:
    for condition, choice in reversed([*zip(condlist, choicelist, strict=True)]):
        default = ops.select(condition, choice, default)
    return default


def _add_extreme(
    ufunc: np.ufunc,
    lenient: np.ufunc,
    op: Callable[..., Tensor],
    on_booleans: Callable[..., Tensor],
) -> Any:
    def dense(x: Tracer, y: Tracer) -> Tensor:
        return (on_booleans if result_type(x, y) == np.bool_ else op)(x, y)

    @method(ufunc.__name__)
    @implements(ufunc)
    @spelling
    def extreme(x: Tracer, y: Tracer) -> Tensor:
        return combine_cells(dense, ufunc, x, y)

    @implements(lenient)
    @spelling
    def skipping_nan(x: Tracer, y: Tracer) -> Tensor:
        return dense(ops.select(isnan(x), y, x), ops.select(isnan(y), x, y))

    return extreme


maximum = _add_extreme(np.maximum, np.fmax, ops.maximum, ops.bitwise_or)
minimum = _add_extreme(np.minimum, np.fmin, ops.minimum, ops.bitwise_and)


@both(np.clip)
@spelling
def clip(
    a: Tracer,
    a_min: Tracer | None = None,
    a_max: Tracer | None = None,
    *,
    min: Tracer | None = None,
    max: Tracer | None = None,
) -> Tensor:
    for extreme, bounds in [(maximum, (a_min, min)), (minimum, (a_max, max))]:
        for bound in bounds:
            a = (
                a
                if bound is None or _is_beyond(a, bound, extreme is minimum)
                else extreme(a, bound)
            )
    return a


def _is_beyond(x: Tracer, bound: Tracer, above: bool) -> bool:
    """Whether it is a Python int that no value of x's type reaches."""
    if x.dtype.kind not in "iu" or type(number := bound._traits.literal) is not int:
        return False
    return number > np.iinfo(x.dtype).max if above else number < np.iinfo(x.dtype).min


operator("and")(implements(np.bitwise_and)(ops.bitwise_and))
operator("or")(implements(np.bitwise_or)(ops.bitwise_or))
operator("xor")(implements(np.bitwise_xor)(ops.bitwise_xor))


@method("__invert__")
@implements(np.invert)
@spelling
def invert(x: Tracer) -> Tensor:
    if x.dtype == np.bool_:
        return ops.bitwise_xor(x, True)
    return ops.bitwise_xor(x, np.iinfo(x.dtype).max if x.dtype.kind == "u" else -1)


@operator("lshift")
@implements(np.left_shift)
@spelling
def left_shift(x: Tracer, y: Tracer) -> Tensor:
    return ops.shift_left(*to_numbers(x, y))


@operator("rshift")
@implements(np.right_shift)
@spelling
def right_shift(x: Tracer, y: Tracer) -> Tensor:
    return ops.shift_right(*to_numbers(x, y))


@implements(np.bitwise_count)
@spelling
def bitwise_count(x: Tracer) -> Tensor:
    bits = ops.cast(ops.cast(abs(x), f"u{x.dtype.itemsize}"), np.uint64)
    # Neighbouring fields of 1, 2, 4, ... bits add up their counts.
    for width in 1, 2, 4, 8, 16, 32:
        mask = (2**64 - 1) // (2**width + 1)
        bits = (bits & mask) + (bits >> width & mask)
    return ops.cast(bits, np.uint8)


def _add_connective(ufunc: np.ufunc, op: Callable[..., Tensor]) -> None:
    implements(ufunc)(lambda x, y: op(ops.cast(x, bool), ops.cast(y, bool)))


_add_connective(np.logical_and, ops.bitwise_and)
_add_connective(np.logical_or, ops.bitwise_or)
_add_connective(np.logical_xor, ops.bitwise_xor)
implements(np.logical_not)(lambda x: ~ops.cast(x, bool))


@implements(np.isnan)
@spelling
def isnan(x: Tracer) -> Tensor:
    return map_values(x, lambda values: values != values)


@implements(np.isinf)
@spelling
def isinf(x: Tracer) -> Tensor:
    if kind_of(x.dtype) == COMPLEX:
        return map_values(x, lambda z: isinf(ops.real(z)) | isinf(ops.imag(z)))
    # A half value that has overflowed is infinite only once it is rounded.
    return map_values(
        x, lambda values: abs(ops.cast(values, to_inexact(values)[0].dtype)) == np.inf
    )


implements(np.isfinite)(lambda x: ~(isnan(x) | isinf(x)))
implements(np.isposinf)(lambda x: isinf(x) & (x > 0))
implements(np.isneginf)(lambda x: isinf(x) & (x < 0))


@implements(np.signbit)
@spelling
def signbit(x: Tracer) -> Tensor:
    return ops.copysign(1, *to_inexact(x)) < 0


@implements(np.nan_to_num)
@spelling
def nan_to_num(
    x: Tracer, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None
) -> Tensor:
    if kind_of(x.dtype) < FLOAT:
        return x
    if kind_of(x.dtype) == COMPLEX:
        return ops.complex(
            *(nan_to_num(part, copy, nan, posinf, neginf) for part in (x.real, x.imag))
        )
    most = float(np.finfo(x.dtype).max) if x.dtype.kind == "f" else 255 * 2.0**120
    limit = ops.select(
        x > 0, most if posinf is None else posinf, -most if neginf is None else neginf
    )
    return ops.select(isnan(x), nan, ops.select(isinf(x), ops.cast(limit, x.dtype), x))


@implements(np.isclose)
@spelling
def isclose(
    a: Tracer, b: Tracer, rtol: TensorLike = 1e-5, atol: TensorLike = 1e-8, equal_nan: bool = False
) -> Tensor:
    if kind_of(result_type(a, b)) < FLOAT:
        a, b = convert(np.dtype(np.float64), a, b)
    is_near = (abs(a - b) <= atol + rtol * abs(b)) & ~isinf(b) | (a == b)
    return is_near | isnan(a) & isnan(b) if equal_nan else is_near


implements(np.allclose)(
    lambda a, b, rtol=1e-5, atol=1e-8, equal_nan=False: isclose(a, b, rtol, atol, equal_nan).all()
)


@implements(np.array_equal)
@spelling
def array_equal(a1: Tracer, a2: Tracer) -> Tensor:
    if [*map(peek, a1.shape)] != [*map(peek, a2.shape)] and a1.shape != a2.shape:
        return ops.constant(False)
    return (a1 == a2).all()
