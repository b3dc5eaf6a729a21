"""Extents, and the numbers that follow from them, as values of the compiled program."""

from __future__ import annotations

import builtins
import contextlib
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from .._tensors.types import Operand, is_number
from .scope import Scope, describe, locate

#: An int, or a Size.
Extent: TypeAlias = Any
_Binary: TypeAlias = Callable[[Any, Any], Any]
_OPS: dict[_Binary, str] = {
    operator.add: "addi",
    operator.sub: "subi",
    operator.mul: "muli",
    operator.floordiv: "divsi",
    min: "minsi",
    max: "maxsi",
}


class Size:
    """Acts as a Python number, and is fixed only where Python needs its value.

    A whole one is a value of the builder. Any other is a `formula`: a function and its operands.
    """

    __slots__ = ("_formula", "_is_natural", "_number", "_scope", "_value")

    def __init__(
        self,
        scope: Scope,
        value: int,
        number: Any,
        is_natural: bool = False,
        formula: tuple[_Binary, Any, Any] | None = None,
    ) -> None:
        """`number` is its value in this call, or None if that depends on the data."""
        self._scope, self._value, self._number = scope, value, number
        self._is_natural, self._formula = is_natural, formula

    def fix(self) -> Any:
        """Its number. The function is then compiled anew for each other."""
        if self._number is None:
            raise TypeError(
                describe("this size depends on the data, so it is not known while tracing")
            )
        if self._formula:
            for operand in self._formula[1:]:
                fix(operand)
        elif self._scope.is_open:
            self._scope.builder.fix_size(self._value)
            if self._scope.fixed_at is None:
                self._scope.fixed_at = describe("")
        return self._number

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `isinstance(n, int)`. A subclass of int would give its value away unnoticed."""
        return float if self._formula else int

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self.__class__, name):
            raise AttributeError(f"a size has no attribute {name!r}")
        return getattr(self.fix(), name)

    def __repr__(self) -> str:
        return "?" if self._number is None else repr(self.fix())

    def __format__(self, specification: str) -> str:
        return format(self.fix(), specification) if specification else repr(self)

    def __reduce__(self) -> Any:
        return self.__class__, (self.fix(),)

    def __neg__(self) -> Any:
        return _compute(operator.mul, self, -1)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.asarray(self.fix(), dtype)

    def __array_ufunc__(self, ufunc: Any, how: str, *operands: Any, **options: Any) -> Any:
        if any(isinstance(x, Operand) for x in operands):
            return NotImplemented
        return getattr(ufunc, how)(*map(fix, operands), **options)


def fix(x: Any) -> Any:
    return x.fix() if type(x) is Size else x


def peek(x: Extent) -> Any:
    """Its number in this call, or None. What is built must hold for any other too."""
    return x._number if type(x) is Size else x


def to_value(scope: Scope, x: Extent) -> int:
    if type(x) is Size and x._scope is scope and not x._formula:
        return x._value
    return scope.builder.add_constant_size(operator.index(x))


def least(x: Extent, y: Extent) -> Extent:
    return _compute(min, x, y)


def greatest(x: Extent, y: Extent) -> Extent:
    return _compute(max, x, y)


def _is_natural(x: Extent) -> bool:
    """Whether it is surely not negative."""
    return bool(x._is_natural if type(x) is Size else x >= 0)


def _emit(function: _Binary, x: Extent, y: Extent) -> Size:
    scope = (x if type(x) is Size else y)._scope
    number = None if None in (peek(x), peek(y)) else function(peek(x), peek(y))
    if number is not None and abs(number) >= 2**62:
        return function(fix(x), fix(y))  # type: ignore[no-any-return]
    values = to_value(scope, x), to_value(scope, y)
    is_natural = (any if function is max else all)(map(_is_natural, (x, y)))
    value = scope.builder.add_arithmetic(_OPS[function], *values, locate())
    return Size(scope, value, number, is_natural and function is not operator.sub)


def _compute(function: _Binary, *operands: Any) -> Any:
    if any(isinstance(x, Operand) for x in operands):
        return NotImplemented
    x, y = (fix(z) if type(z) is Size and not z._scope.is_open else z for z in operands)
    sizes = [z for z in (x, y) if type(z) is Size]
    if not sizes or not all(type(z) is Size or is_number(z) for z in (x, y)):
        return function(fix(x), fix(y))

    is_whole = isinstance(x, int) and isinstance(y, int)
    if not is_whole or function is operator.truediv:
        if function not in _TRACED or any(isinstance(z, complex) for z in (x, y)):
            return function(fix(x), fix(y))
        number = None if None in (peek(x), peek(y)) else function(peek(x), peek(y))
        return Size(sizes[0]._scope, 0, number, formula=(function, x, y))
    neutral = {operator.add: 0, operator.mul: 1}.get(function)
    if any(type(z) is int and z == neutral for z in (x, y)):
        return sizes[0]
    if function in (operator.floordiv, operator.mod):
        if not _is_natural(y):
            return function(fix(x), fix(y))
        # The op rounds toward zero.
        dividend = x if _is_natural(x) else x + (y - 1) * greatest(least(x, 0), -1)
        quotient = _emit(operator.floordiv, dividend, y)
        return quotient if function is operator.floordiv else x - quotient * y
    if function not in _OPS or any(type(z) is not Size and abs(z) >= 2**62 for z in (x, y)):
        return function(fix(x), fix(y))
    return _emit(function, x, y)


#: What a size that is no whole number can be computed by.
_TRACED = operator.add, operator.sub, operator.mul, operator.truediv, operator.pow


def _add_operators() -> None:
    def add(name: str, function: _Binary) -> None:
        setattr(Size, f"__{name}__", lambda x, y: _compute(function, x, y))
        setattr(Size, f"__r{name}__", lambda x, y: _compute(function, y, x))

    def add_use(name: str, function: Callable[..., Any]) -> None:
        def use(x: Size, *others: Any) -> Any:
            if any(isinstance(y, Operand) for y in others):
                return NotImplemented
            return function(x.fix(), *map(fix, others))

        setattr(Size, f"__{name}__", use)

    for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
        add(name, getattr(operator, f"__{name}__"))
    add("divmod", divmod)
    for name in "eq", "ne", "lt", "le", "gt", "ge", "index", "abs", "pos", "invert":
        add_use(name, getattr(operator, name))
    for function in bool, int, float, complex, hash, round, math.floor, math.ceil, math.trunc:
        add_use(function.__name__, function)


_add_operators()
_plain_len = len
_tracing: list[None] = []


def _len(sized: Any, /) -> Any:
    if issubclass(type(sized), Operand) and hasattr(type(sized), "_length"):
        return sized._length()
    return _plain_len(sized)


@contextlib.contextmanager
def giving_lengths() -> Iterator[None]:
    """Lets `len` give a Size. Python's own would make a plain int of it, and so fix it."""
    _tracing.append(None)
    if builtins.len is _plain_len:
        builtins.len = _len
    try:
        yield
    finally:
        _tracing.pop()
        if not _tracing and builtins.len is _len:
            builtins.len = _plain_len
