"""What a traced function gets in place of tensors."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._tensors.types import MASKED, Array, DType, Operand, Tensor
from .scope import Scope, describe
from .sizes import Extent, Size

#: The `order` of a tensor that follows from a reordered input, but has a pattern of its own.
LOST = -1


_DEFERRING = {"dot"} | {
    f"__{side}{name}__" for name in ("add", "sub", "mul", "matmul", "truediv") for side in ("", "r")
}
_ADVICE = {
    "numpy": "np.stack makes one tensor of a list, and docs/vocabulary.md lists what takes that",
    "scipy.sparse": "use skerry.sparse, or make the matrix an argument or a SparseTensor",
    "scipy.special": "skerry.nn has softmax, log_softmax and logsumexp",
}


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
    #: SciPy would hold its entries column by column.
    by_columns: bool = False
    #: It was converted to CSR or sorted, so it comes back in no argument's layout.
    by_rows: bool = False
    #: See Mark.SPARSE_GRADIENT.
    sparse_gradient: bool = False
    #: For Trace.get_order, if the caller has its entries in another order than row-major.
    order: int | None = None


@dataclass(slots=True)
class Memory:
    """What NumPy would hold a tensor and its views in."""

    #: It is the caller's, who sees no change to it.
    is_argument: bool = False
    #: Where one of those tensors was changed, as by `+=`. The others are then out of date.
    changed_at: str | None = None


class Tracer(Operand):
    """A tensor that has a type but no values yet."""

    __slots__ = ("_gradient_of", "_memory", "_scope", "_traits", "_type", "_value")

    def __init__(
        self, scope: Scope, value: int, traits: Traits, gradient_of: int | None = None
    ) -> None:
        self._scope, self._value, self._traits = scope, value, traits
        #: With this call's sizes. What is built must not depend on one that was not read.
        self._type = scope.builder.sized_type(value)
        self._gradient_of, self._memory = gradient_of, Memory()

    def _become(self, other: Tracer) -> Tracer:
        for name in Tracer.__slots__:
            setattr(self, name, getattr(other, name))
        return self

    def _copy(self, memory: Memory | None = None) -> Tracer:
        """Another object for the same value, which by default can be changed on its own."""
        copy = object.__new__(Tracer)._become(self)
        copy._memory = memory or Memory()
        return copy

    def _may_match(self, other: Tracer) -> bool:
        """Whether both have one element type and, as far as it is known, one shape."""
        sizes = zip(self._type.shape, other._type.shape, strict=False)
        return (self.dtype, self.ndim) == (other.dtype, other.ndim) and all(
            None in pair or pair[0] == pair[1] for pair in sizes
        )

    def _extent(self, axis: int) -> Extent:
        scope, key, number = self._scope, (self._value, axis), self._type.shape[axis]
        if key not in scope.extents:
            value = scope.builder.add_extent(*key)
            scope.extents[key] = number if value is None else Size(scope, value, number, True)
        return scope.extents[key]

    @property
    def shape(self) -> tuple[Extent, ...]:
        return tuple(map(self._extent, range(self.ndim)))

    @property
    def ndim(self) -> int:
        return len(self._type.shape)

    @property
    def size(self) -> Extent:
        """As in SciPy, that of a sparse tensor counts only what it stores."""
        if self.format == "dense":
            return math.prod(self.shape)
        return math.prod(self.shape[self.ndim - self._type.dense_dims :], start=self.nnz)

    @property
    def dtype(self) -> DType:
        return self._type.dtype

    @property
    def format(self) -> str:
        """CSC is held as CSR, and only lists its entries by columns."""
        return (
            "csc" if self._type.format == "csr" and self._traits.by_columns else self._type.format
        )

    @property
    def nnz(self) -> Extent:
        if self.format == "dense":
            raise TypeError("a dense tensor has no nnz")
        (values,) = self._scope.builder.add_op("values", [self._value], {}, None, None)
        return Tracer(self._scope, values, Traits())._extent(0)

    def _length(self) -> Extent:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return self._extent(0)

    def __len__(self) -> int:
        return int(self._length())

    def __iter__(self) -> Iterator[Tensor]:
        return iter([self[i] for i in range(len(self))])

    def __copy__(self) -> Tracer:
        return self._copy()

    def __hash__(self) -> int:
        return id(self)

    def __repr__(self) -> str:
        return f"Traced({self._type})"

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "a traced value cannot be changed; `x = x.at[key].set(value)` gives a changed copy"
        )

    def _refuse_value(self, advice: str) -> NoReturn:
        _ = self._scope.builder  # an escaped value has a better message
        raise TypeError(
            describe(f"{self!r} has no value while its function is traced. Use {advice}")
        )

    def _concrete(self) -> NoReturn:
        self._refuse_value("Skerry's ops on it, np.where in place of `if`, or jit's static_argnums")

    __bool__ = __int__ = __index__ = __float__ = __complex__ = _concrete

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        # The function of NumPy's or SciPy's that the user called.
        frame, module, name = sys._getframe(1), "", ""
        while (inner := frame.f_globals.get("__name__", "")).startswith(("numpy.", "scipy.")):
            if inner.startswith("numpy.ma."):
                raise TypeError(MASKED)
            module, name, frame = inner, frame.f_code.co_name, frame.f_back or sys._getframe()
        if not module:
            self._refuse_value(
                "np.stack for a list of such values, astype to convert one, "
                "or skerry.index(array, ids) to look one up in a NumPy array"
            )
        # SciPy leaves `matrix @ self` to __rmatmul__ only if NumPy sees one opaque object.
        if module.startswith("scipy.sparse.") and name in _DEFERRING:
            return np.empty((), object)
        package = ".".join(part for part in module.split(".")[:2] if part[0] != "_")
        advice = _ADVICE.get(package, "write it with the functions that docs/vocabulary.md lists")
        called = "a constructor" if name == "__init__" else name
        raise TypeError(describe(f"Skerry cannot trace {called} of {package}; {advice}"))
