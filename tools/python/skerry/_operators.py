"""The operators and methods that traced values and SparseTensors share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._types import FLOAT, Tensor, TensorLike, kind_of, to_integers

Binary = Callable[[Any, TensorLike], Tensor]


def _binary(name: str, reflected: bool = False) -> Binary:
    def method(x: Any, y: TensorLike) -> Tensor:
        return _apply.call(name, y, x) if reflected else _apply.call(name, x, y)

    return method


def _compare(predicate: str) -> Binary:
    def method(x: Any, y: TensorLike) -> Tensor:
        return _apply.apply("compare", [("x", x), ("y", y)], [("predicate", "string", predicate)])

    return method


def _select(condition: TensorLike, x: TensorLike, y: TensorLike) -> Tensor:
    return _apply.apply("select", [("condition", condition), ("x", x), ("y", y)])


def _divide(x: TensorLike, y: TensorLike) -> Tensor:
    quotient = _apply.call("div", x, y)
    if kind_of(quotient.dtype) >= FLOAT:
        return quotient
    if getattr(quotient, "_weak", False):
        return _apply.call("div", _apply.call("mul", x, 1.0), y)
    raise _trace.refuse("`/` needs floats; use astype, or skerry.div for a truncated quotient")


class Operators:
    __slots__ = ()
    # Makes `array * self` call __rmul__.
    __array_ufunc__ = None
    __array_priority__ = 100

    @property
    def ndim(self) -> int:
        raise NotImplementedError

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _compare("lt"), _compare("le"), _compare("gt"), _compare("ge")

    def __truediv__(self, other: TensorLike) -> Tensor:
        return _divide(self, other)

    def __rtruediv__(self, other: TensorLike) -> Tensor:
        return _divide(other, self)

    def __matmul__(self, other: TensorLike) -> Tensor:
        return _jit.jit(_matmul)(self, other)

    def __rmatmul__(self, other: TensorLike) -> Tensor:
        return _jit.jit(_matmul)(other, self)

    def __pow__(self, exponent: float) -> Tensor:
        if isinstance(exponent, int | float) and exponent == 2:
            return _apply.call("square", self)
        return _apply.apply("pow", [("x", self)], [("factor", "scalar", exponent)])

    def __neg__(self) -> Tensor:
        return _apply.call("neg", self)

    def __pos__(self) -> Tensor:
        return self

    def __abs__(self) -> Tensor:
        return _apply.call("abs", self)

    def __getitem__(self, key: Any) -> Tensor:
        return _jit.jit(lambda x: _indexing.get_item(x, key))(self)

    @property
    def T(self) -> Tensor:
        """With its axes in reverse order."""
        return self.transpose()

    def transpose(self, *axes: Any) -> Tensor:
        perm = (axes[0] if len(axes) == 1 else axes) if axes else range(self.ndim)[::-1]
        return _apply.apply("transpose", [("x", self)], [("perm", "integers", perm)])

    def reshape(self, *shape: Any) -> Tensor:
        """As skerry.reshape, where a 0 copies the extent at that position."""
        extents = shape[0] if len(shape) == 1 else shape
        return _apply.apply("reshape", [("x", self)], [("shape", "integers", extents)])

    def astype(self, dtype: DTypeLike) -> Tensor:
        return _apply.call("cast", self, dtype=dtype)

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> Tensor:
        return _sum(self, axis, keepdims)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Tensor:
        """Absent entries count as zeros. No extent is read."""
        return _jit.jit(lambda x: _mean(x, axis, keepdims))(self)


class DenseOperators(Operators):
    """Those that only a dense tensor has."""

    __slots__ = ()
    __eq__: Any = _compare("eq")
    __ne__: Any = _compare("ne")

    def __invert__(self) -> Tensor:
        return _select(self, False, True)

    def __and__(self, other: TensorLike) -> Tensor:
        return _select(self, _select(other, True, False), False)

    def __or__(self, other: TensorLike) -> Tensor:
        return _select(self, True, _select(other, True, False))

    __rand__, __ror__ = __and__, __or__


def _matmul(a: Tensor, b: Tensor) -> Tensor:
    if a.ndim == 1 and b.ndim in (1, 2):  # the op takes a vector only on the right
        return _apply.call("matmul", a[None], b)[0]
    return _apply.call("matmul", a, b)


def _sum(x: Any, axis: Any, keepdims: bool, dtype: Any = None) -> Tensor:
    if axis is not None and not to_integers(axis, "axis"):  # to the op, none stands for all
        return x
    attributes = [("axes", "integers", axis), ("keep_dim", "flag", keepdims)]
    return _apply.apply("reduce_sum", [("x", x)], attributes, dtype=dtype)


def _mean(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    dtype = x.dtype if kind_of(x.dtype) >= FLOAT else np.dtype(np.float64)
    wide = np.float32 if dtype.itemsize == 2 else dtype
    total = _sum(x, axis, keepdims, wide).astype(wide)
    count: Any = 1.0
    for each in range(x.ndim) if axis is None else to_integers(axis, "axis"):
        shape = _tracer.Shape(x._value, [each % x.ndim])
        ones = _apply.apply("constant", [], [("value", "scalar", 1)], shape=shape, dtype=None)
        count = count * ones.sum()
    return (total / count).astype(dtype)


from . import _apply, _indexing, _jit, _trace, _tracer  # noqa: E402  (they need Operators)
