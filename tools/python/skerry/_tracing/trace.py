"""One run of a function on traced values: its inputs, its ops and its requirements."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._tensors.arguments import Argument, Mark, to_argument
from .._tensors.fingerprints import fingerprint
from .._tensors.hosts import find_paused, to_array
from .._tensors.types import COMPLEX, FLOAT, INTEGER, DType, Format, dtype_of, is_number, kind_of
from .scope import Scope, describe, enter, find_user_frame, locate, refuse
from .sizes import Size, giving_lengths, to_value
from .tracer import LOST, Tracer, Traits

T = TypeVar("T")
#: The outermost transformed function has one. Those that it calls add to it.
current: ContextVar[Trace | None] = ContextVar("skerry's trace", default=None)


class DoesNotFit(_core.Error, OverflowError):
    """A Python int that a tensor's element type cannot hold."""


class ResultChoice(NamedTuple):
    """What the caller says of an op's result type. Inference gives the rest."""

    dtype: DType | None = None
    format: Format | None = None
    index_dtype: DType | None = None
    dense_dims: int = 0
    #: Extents. For the builder, each is a number or a tuple of a value.
    shape: Sequence[Any] | None = None


@dataclass
class Capture:
    """A tensor that the function used, but was not given. It becomes a hidden input."""

    source: Any
    fingerprint: object
    #: As it was when it was used, should the function go on to change it.
    used: Argument
    tracer: Tracer
    #: The instructions of the user's that handed it over.
    sites: set[tuple[CodeType, int]] = field(default_factory=set)


class OrderOf(NamedTuple):
    """A hidden input: where each entry of another input stands in row-major order."""

    position: int


def is_ordinary(number: complex) -> bool:
    if isinstance(number, int):
        return abs(number) < 2**127
    return not _core.number_mark(number) & Mark.EXTREME


def fits(number: int, dtype: DType) -> bool:
    return np.iinfo(dtype).min <= number <= np.iinfo(dtype).max


class Trace(Scope):
    def __init__(self, arguments: Sequence[Argument]) -> None:
        super().__init__()
        #: The arguments, and then the hidden inputs.
        self.inputs: list[Argument] = []
        #: For each of the latter, where a call gets it: a Capture, an OrderOf, or an array.
        self.hidden: list[Any] = []
        #: Flags that tell of a failure, each with the class and message of its error.
        self.failures: list[tuple[Tracer, type[_core.Error], str]] = []
        #: Likewise for those that the program itself checks.
        self.checked: list[tuple[type[_core.Error], str]] = []
        #: The `order` traits of the tensors whose values were taken or replaced.
        self.orders_used: set[int] = set()
        #: Whether any function of the trace asks for that.
        self.debug_nans = False
        #: See note_reading.
        self.ways_read: set[str] = set()
        #: The frameworks whose autograd was off during an op that carries a gradient.
        self.paused: set[str] = set()
        #: It is told of each frame of the user's that hands over a closed-over tensor.
        self.on_handover: Callable[[FrameType], None] = lambda _: None
        self._captures: dict[tuple[int, object], Capture] = {}
        self._orders: dict[int, Tracer] = {}
        self._order_makers: list[Callable[[], Tracer]] = []
        #: The values and the orders that belong to a function which an op runs.
        self._ended: set[int] = set()
        self._ended_orders: set[int] = set()
        self._input_values: set[int] = set()
        #: By its new value, where each argument was changed that nothing has read since.
        self.unread_changes: dict[int, str] = {}
        self.parameters = [self._add_input(argument, fixed=False) for argument in arguments]

    def run(self, function: Callable[[], T]) -> T:
        token = current.set(self)
        try:
            with giving_lengths():
                result: T = enter(function)
            return result
        finally:
            current.reset(token)

    def add_op(
        self,
        name: str,
        operands: Sequence[Tracer | Size],
        attributes: dict[str, Any],
        choice: ResultChoice | None = None,
    ) -> list[int]:
        """The op just as it is given. The dialect infers its types and verifies it."""
        values = [operand._value for operand in operands]
        try:
            return self.builder.add_op(name, values, attributes, choice, locate())
        except _core.Error as error:
            raise refuse(error) from None

    def notice_pause(self, operands: Sequence[Tracer], results: Sequence[Tracer]) -> None:
        if (paused := find_paused()) and all(
            any(kind_of(x.dtype) >= FLOAT and not x._traits.weak for x in tracers)
            for tracers in (operands, results)
        ):
            self.paused.update(paused)

    def fail_if(self, flag: Tracer, message: str, kind: type[_core.Error] = _core.Error) -> None:
        """A call in which the boolean scalar `flag` is true raises, and gives no result."""
        self.failures.append((flag, kind, describe(message)))

    def check_now(self, first: int = 0) -> list[Tracer]:
        """Makes ops of the failures from number `first` on. Something must use their results."""
        checks = [
            Tracer(self, self.add_op("fail_if", [flag], {"message": ascii(message)})[0], Traits())
            for flag, _, message in self.failures[first:]
        ]
        self.checked += [(kind, message) for _, kind, message in self.failures[first:]]
        del self.failures[first:]
        return checks

    @contextlib.contextmanager
    def in_function(self) -> Iterator[int]:
        """For the ops of a function that an op runs. Gives the number of its first value."""
        start, orders = self.builder.count_values(), len(self._order_makers)
        outside, failures = (dict(self.extents), dict(self._orders)), len(self.failures)
        try:
            yield start
        finally:
            self.extents, self._orders = outside
            self._ended |= set(range(start, self.builder.count_values())) - self._input_values
            self._ended_orders.update(range(orders, len(self._order_makers)))
            del self.failures[failures:]

    def keep_order(self, order: int | None) -> int | None:
        """The trait, unless only such a function could work it out."""
        return LOST if order in self._ended_orders else order

    def add_program(self, program: bytes, inputs: Sequence[Tracer]) -> list[Tracer]:
        results = self.builder.add_program(program, [tracer._value for tracer in inputs])
        return [Tracer(self, value, Traits()) for value in results]

    def add_number(self, number: complex, dtype: DType) -> Tracer:
        traits = Traits(weak=True, ordinary=is_ordinary(number), literal=number)
        if kind_of(dtype) == COMPLEX:
            return Tracer(self, self.add_array(np.array(number, dtype))._value, traits)
        if kind_of(dtype) == INTEGER and not fits(int(number.real), dtype):
            raise refuse(f"the Python int {number} does not fit {dtype}", DoesNotFit)
        if kind_of(dtype) == INTEGER and number.real >= 2**63:
            bits = self.add_number(int(number.real) - 2**64, np.dtype(np.int64))
            return Tracer(self, self.add_op("cast", [bits], {}, ResultChoice(dtype))[0], traits)
        whole = isinstance(number, int) and fits(number, np.dtype(np.int64))
        attributes = {"value": int(number.real) if whole else float(number.real)}
        (value,) = self.add_op("constant", [], attributes, ResultChoice(dtype, shape=()))
        return Tracer(self, value, traits)

    def add_array(self, array: Any) -> Tracer:
        """A constant that only Skerry has."""
        argument = to_argument(array)
        self.hidden.append(argument.native)
        return self._add_input(argument, fixed=True)

    def add_order(self, make: Callable[[], Tracer]) -> int:
        """A new `order` trait. `make` tells where each entry stands in row-major order."""
        self._order_makers.append(make)
        return len(self._order_makers) - 1

    def get_order(self, order: int) -> Tracer:
        if order not in self._orders:
            self._orders[order] = self._order_makers[order]()
        return self._orders[order]

    def _add_order_of(self, position: int) -> Tracer:
        layout = self.inputs[position].layout
        assert layout is not None
        self.hidden.append(OrderOf(position))
        return self._add_input(Argument(layout.find_order()), fixed=False)

    def lift(self, operand: Any) -> Tracer:
        """A traced value for any tensor, number or nested list."""
        if isinstance(operand, Tracer):
            if operand._scope is not self:
                raise TypeError(f"{operand!r} is used outside the call that traced it")
            if operand._value in self._ended:
                raise TypeError(
                    describe(
                        f"{operand!r} is used outside the loop, branch or function that made it"
                    )
                )
            if (place := operand._memory.changed_at) is not None:
                raise TypeError(
                    f"{place}this changes a tensor in place, but another view of it is used later; "
                    "write `x = x + y` for `x += y`, or use x.at[...]"
                )
            self.unread_changes.pop(operand._value, None)
            return operand
        if type(operand) is Size:
            return self._lift_size(operand)
        if is_number(operand):
            return self._lift_number(operand)
        if isinstance(operand, list | tuple | range):
            array = to_array(operand)
            # A list of tensors gives a tensor that was derived from them.
            if not all(map(is_number, _core.flatten(operand)[0])):
                return self._capture(array)
            return self.add_array(array)
        return self._capture(operand)

    def _lift_size(self, size: Size) -> Tracer:
        if size._scope is not self:
            return self._lift_number(size.fix())
        traits = Traits(weak=True, ordinary=is_ordinary(size._number or 0))
        if not size._formula:
            return Tracer(self, self.builder.convert_size(size._value), traits)
        function, *operands = size._formula
        return Tracer(self, function(*(self.lift(x) * 1.0 for x in operands))._value, traits)

    def to_size(self, x: Any) -> Size:
        """From an int, a size, or a traced integer of rank 0."""
        if isinstance(x, Tracer) and x._traits.literal is not None:
            x = x._traits.literal
        if not isinstance(x, Tracer):
            is_own = type(x) is Size and x._scope is self and not x._formula
            return x if is_own else Size(self, to_value(self, x), int(x))
        if x.ndim or kind_of(x.dtype) != INTEGER:
            raise TypeError(describe(f"a size must be one integer, but is {x!r}"))
        (wide,) = self.add_op("cast", [self.lift(x)], {}, ResultChoice(np.dtype(np.int64)))
        return Size(self, self.builder.convert_size(wide), None)

    def to_extent(self, x: Any) -> int | tuple[int]:
        """For the builder. An extent of 1 is compiled in, because only then does it broadcast."""
        if type(x) is int:
            return x
        size = self.to_size(x)
        if size._number == 1:
            self.builder.fix_size(size._value)
            return 1
        return (size._value,)

    def _lift_number(self, number: complex) -> Tracer:
        if not isinstance(number, int) or fits(number, np.dtype(np.int64)):
            return self.add_number(number, dtype_of(number))
        # Ops take the literal. The value is there for what asks only its type.
        nearest = float(number) if abs(number) < 2**1023 else math.inf if number > 0 else -math.inf
        traits = Traits(weak=True, ordinary=is_ordinary(number), literal=number)
        return Tracer(self, self.add_number(nearest, np.dtype(float))._value, traits)

    def _capture(self, source: Any) -> Tracer:
        argument = to_argument(source)
        key = id(source), None if argument.host.hides_values(source) else fingerprint(source)
        if key not in self._captures:
            tracer = self._add_input(argument, fixed=True)
            used = argument if argument.is_tracked else argument.copy()
            self._captures[key] = Capture(source, key[1], used, tracer)
            self.hidden.append(self._captures[key])
        if frame := find_user_frame():
            self._captures[key].sites.add((frame.f_code, frame.f_lasti))
            self.on_handover(frame)
        return self._captures[key].tracer._copy()

    def _declare(self, argument: Argument, fixed: bool) -> int:
        nnz = argument.native.nnz if argument.is_sparse else 0
        return self.builder.add_parameter(
            argument.type, nnz, fixed, bool(argument.mark & Mark.DONATED)
        )

    def _add_input(self, argument: Argument, fixed: bool) -> Tracer:
        mark, find_order = argument.mark, functools.partial(self._add_order_of, len(self.inputs))
        value = self._declare(argument, fixed)
        traits = Traits(
            weak=bool(mark & Mark.NUMBER),
            ordinary=mark == Mark.NUMBER,
            matrix=bool(mark & Mark.MATRIX),
            by_columns=bool(mark & Mark.BY_COLUMNS),
            sparse_gradient=bool(mark & Mark.SPARSE_GRADIENT),
            order=self.add_order(find_order) if mark & Mark.REORDERED else None,
        )
        self.inputs.append(argument)
        if mark & Mark.TRANSPOSED:
            reverse = {"perm": [*range(argument.native.ndim)][::-1]}
            (value,) = self.builder.add_op("transpose", [value], reverse, None, None)
        self._input_values.add(value)
        return Tracer(self, value, traits)


def get_trace() -> Trace:
    trace = current.get()
    assert trace is not None
    return trace
