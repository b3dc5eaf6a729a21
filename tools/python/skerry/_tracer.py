"""What a traced function gets in place of tensors."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._graph import Extent, Value
from ._operators import DenseOperators
from ._types import Array, Format, Tensor

if TYPE_CHECKING:
    from ._trace import Trace


def _read(extent: Extent | None, what: str) -> int:
    if extent is None:
        raise TypeError(f"{what} depends on the data, so it is not known while tracing")
    return extent.read()


class Shape(Sequence[int]):
    """Acts as a tuple. The function is compiled anew for each size of an extent that it reads."""

    def __init__(self, value: Value, axes: Sequence[int]) -> None:
        self._value, self._axes = value, axes

    def __len__(self) -> int:
        return len(self._axes)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return tuple(Shape(self._value, self._axes[key]))
        return _read(self._value.extents[self._axes[key]], "this extent")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[int]) -> tuple[int, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[int]) -> tuple[int, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        extents = [self._value.extents[axis] for axis in self._axes]
        return repr(tuple(extent.size if extent else None for extent in extents))


class Tracer(DenseOperators):
    """A tensor that has a type but no values yet."""

    __slots__ = ("_gradient_of", "_trace", "_value", "_weak")

    def __init__(
        self, trace: Trace, value: Value, weak: bool = False, gradient_of: Value | None = None
    ) -> None:
        self._trace = trace
        self._value = value
        #: It follows from Python's numbers alone, so it adopts the precision of what it meets.
        self._weak = weak
        self._gradient_of = gradient_of

    @property
    def shape(self) -> Shape:
        return Shape(self._value, range(self.ndim))

    @property
    def ndim(self) -> int:
        return len(self._value.extents)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._value.type.dtype

    @property
    def format(self) -> Format:
        return self._value.type.format

    @property
    def nnz(self) -> int:
        return _read(self._value.nnz, "the nnz of anything but a sparse argument")

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return iter([self[i] for i in range(len(self))])

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"Traced({self._value.type})"

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("a traced value cannot be changed; skerry.index_put gives a changed copy")

    def _concrete(self) -> NoReturn:
        raise TypeError(
            f"{self!r} has no value while its function is traced. Use Skerry's ops on it, "
            "skerry.select in place of `if`, or jit's static_argnums"
        )

    __bool__ = __int__ = __index__ = __float__ = __complex__ = _concrete

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        # SciPy leaves `matrix @ self` to __rmatmul__ only if NumPy sees one opaque object.
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("scipy.sparse."):
            self._concrete()
        return np.empty((), object)
