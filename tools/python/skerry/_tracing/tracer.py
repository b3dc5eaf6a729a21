"""What a traced function gets in place of tensors."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from .._tensors.types import MASKED, Array, DType, Format, Operand, Tensor

#: The `order` of a tensor that follows from a reordered input, but has a pattern of its own.
LOST = -1


class Traits(NamedTuple):
    """What a traced value means to Python beyond its type."""

    #: It follows from Python's numbers alone, so it takes the type of the tensor that it meets.
    weak: bool = False
    #: It is weak, and float32 surely holds it without overflow or underflow.
    ordinary: bool = False
    #: The Python number that it is in every call.
    literal: Any = None
    #: It is a np.matrix or spmatrix, some of whose operators have meanings of their own.
    matrix: bool = False
    #: It holds unsigned integers of a width that Skerry lacks.
    unsigned: bool = False
    #: The position of the input whose entries it shares, if those are not in row-major order.
    order: int | None = None


class Scope:
    """Holds a trace's builder while the trace lasts."""

    def __init__(self) -> None:
        self._builder: _core.Builder | None = _core.create_builder()

    @property
    def builder(self) -> _core.Builder:
        if self._builder is None:
            raise TypeError("a traced value is used outside the call that traced it")
        return self._builder

    def close(self) -> None:
        self._builder = None


class Shape(Sequence[int]):
    """Acts as a tuple. The function is compiled anew for each size of an extent that it reads."""

    def __init__(self, tracer: Tracer, axes: Sequence[int]) -> None:
        self._tracer, self._axes = tracer, axes

    def __len__(self) -> int:
        return len(self._axes)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return tuple(Shape(self._tracer, self._axes[key]))
        return self._tracer._read(self._axes[key], "this extent")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[int]) -> tuple[int, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[int]) -> tuple[int, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(tuple(self._tracer._type.shape[axis] for axis in self._axes))


class Axis(NamedTuple):
    """An extent that is taken at run time, and so is not read."""

    tracer: Tracer
    axis: int


def axes_of(tracer: Tracer) -> list[Axis]:
    return [Axis(tracer, axis) for axis in range(tracer.ndim)]


class Tracer(Operand):
    """A tensor that has a type but no values yet."""

    __slots__ = ("_gradient_of", "_scope", "_traits", "_type", "_value")

    def __init__(
        self, scope: Scope, value: int, traits: Traits, gradient_of: int | None = None
    ) -> None:
        self._scope, self._value, self._traits = scope, value, traits
        #: With this call's sizes. What is built must not depend on one that was not read.
        self._type = scope.builder.sized_type(value)
        self._gradient_of = gradient_of

    def _read(self, axis: int, what: str) -> int:
        size = self._type.shape[axis]
        if size is None:
            raise TypeError(f"{what} depends on the data, so it is not known while tracing")
        self._scope.builder.fix_extent(self._value, axis)
        return size

    @property
    def shape(self) -> Shape:
        return Shape(self, range(self.ndim))

    @property
    def ndim(self) -> int:
        return len(self._type.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> DType:
        return self._type.dtype

    @property
    def format(self) -> Format:
        return self._type.format

    @property
    def nnz(self) -> int:
        if self.format == "dense":
            raise TypeError("a dense tensor has no nnz")
        (values,) = self._scope.builder.add_op("values", [self._value], {}, None, None)
        return Tracer(self._scope, values, Traits())._read(
            0, "the nnz of anything but a sparse argument"
        )

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return iter([self[i] for i in range(len(self))])

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"Traced({self._type})"

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("a traced value cannot be changed; skerry.index_put gives a changed copy")

    def _concrete(self) -> NoReturn:
        _ = self._scope.builder  # an escaped value has a better message
        raise TypeError(
            f"{self!r} has no value while its function is traced. Use Skerry's ops on it, "
            "skerry.select in place of `if`, or jit's static_argnums"
        )

    __bool__ = __int__ = __index__ = __float__ = __complex__ = _concrete

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        # SciPy leaves `matrix @ self` to __rmatmul__ only if NumPy sees one opaque object.
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith("numpy.ma."):
            raise TypeError(MASKED)
        if not caller.startswith("scipy.sparse."):
            self._concrete()
        return np.empty((), object)
