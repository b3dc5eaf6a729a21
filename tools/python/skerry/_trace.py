"""Running a function on traced values, and compiling what it did."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from . import _cache, _core, _hosts, _tracer
from ._graph import NNZ, Body, Extent, Op, Value, walk, write_attribute, write_program
from ._types import COMPLEX, TensorType, dtype_of, is_number, kind_of, to_array

T = TypeVar("T")
current: ContextVar[Trace | None] = ContextVar("skerry's trace", default=None)
_PACKAGE = os.path.dirname(__file__) + os.sep


class Trace:
    """The outermost transformed function has one. Those that it calls add to it."""

    def __init__(self) -> None:
        self._captured: dict[int, Value] = {}

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        token = current.set(self)
        try:
            return function(*arguments)
        finally:
            current.reset(token)

    def add_parameter(self, argument: _hosts.Argument) -> _tracer.Tracer:
        type = argument.type
        value = Value(type._replace(shape=tuple(1 if n == 1 else None for n in type.shape)), ())
        value.extents = [
            Extent(size, frozenset([(value, axis)]))
            for axis, size in enumerate(argument.native_shape)
        ]
        if type.format != "dense":
            value.nnz = Extent(argument.native.nnz, frozenset([(value, NNZ)]))
        return _tracer.Tracer(self, value, weak=is_number(argument.native))

    def lift(self, operand: Any, dtype: np.dtype[Any] | None = None) -> _tracer.Tracer:
        """A traced value for any tensor or number. `dtype` is for a number."""
        if isinstance(operand, _tracer.Tracer) and operand._trace is self:
            return operand
        if is_number(operand):
            return _tracer.Tracer(self, self._add_number(operand, dtype), weak=True)
        if isinstance(operand, list | tuple | range):
            array = to_array(operand) if len(operand) else np.zeros(0, np.int64)
            return _tracer.Tracer(self, self._capture(array), weak=True)
        return _tracer.Tracer(self, self._capture(operand))

    def _add_number(self, number: complex, dtype: np.dtype[Any] | None) -> Value:
        dtype = dtype_of(number) if dtype is None else dtype
        if kind_of(dtype) == COMPLEX:
            return self._capture(np.array(number, dtype))
        op = Op("constant", [], {"value": write_attribute("value", "scalar", number)}, locate())
        op.results.append(Value(TensorType(dtype, ()), (), op))
        return op.results[0]

    def _capture(self, tensor: Any) -> Value:
        """Makes a copy of it a hidden parameter."""
        argument = _hosts.to_argument(tensor)
        if argument.host.is_trained(tensor):
            raise refuse(
                "a tensor that requires a gradient would become a constant here; "
                "pass it as an argument, or detach it"
            )
        value = self._captured.get(id(tensor))
        if value is None or not argument.holds(value.captured):
            extents = [Extent(size) for size in argument.native_shape]
            value = Value(argument.type, extents, captured=argument.copy().native)
            if argument.type.format != "dense":
                value.nnz = Extent(argument.native.nnz)
            self._captured[id(tensor)] = value
        return value


def locate() -> tuple[str, int] | None:
    """The innermost line of the user's, within the function that is being traced."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not Trace.run.__code__:
        if not frame.f_code.co_filename.startswith(_PACKAGE):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None


def refuse(message: object) -> _core.Error:
    where = locate()
    return _core.Error(f"{where[0]}:{where[1]}: {message}" if where else str(message))


def compile_trace(
    parameters: Sequence[_tracer.Tracer], results: Sequence[_tracer.Tracer]
) -> tuple[_core.Function, list[Any], list[int | None]]:
    """The code, its hidden arguments, and the parameter that each result is the gradient of."""
    inputs = [parameter._value for parameter in parameters]
    outputs = [result._value for result in results]
    hidden = [value for value in walk(outputs, lambda _: False)[1] if value.captured is not None]
    function = _cache.compile(write_program(Body(inputs + hidden, outputs)).encode())
    positions: dict[Value | None, int] = {value: i for i, value in enumerate(inputs)}
    gradients = [positions.get(result._gradient_of) for result in results]
    return function, [value.captured for value in hidden], gradients
