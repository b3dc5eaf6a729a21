"""Element types and tensor types."""

from __future__ import annotations

import functools
import operator
import sys
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from . import imports

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Format: TypeAlias = Literal["dense", "csr", "coo"]
#: A traced value inside a traced function. Outside, a tensor of the caller's kind.
Tensor: TypeAlias = Any
#: Any tensor, or a number.
TensorLike: TypeAlias = Any

#: In the order of SkerryElement.
_NAMES = (
    "bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128 "
    "uint16 uint32 uint64"
)
_NUMPYS_OWN = {np.dtype(name): np.dtype(name) for name in _NAMES.split() if name != "bfloat16"}
BOOLEAN, INTEGER, FLOAT, COMPLEX = range(4)
MASKED = "a masked array would lose its mask; pass its filled()"


class TensorType(NamedTuple):
    dtype: DType
    shape: tuple[int | None, ...]
    format: Format = "dense"
    index_dtype: DType | None = None
    dense_dims: int = 0

    def __str__(self) -> str:
        return _core.type_text(self)


class Operand:
    """A traced value or a SparseTensor. The NumPy layer gives it its operators and methods."""

    __slots__ = ()
    # Makes a matrix of NumPy's or SciPy's leave an operator to this class.
    __array_priority__ = 100

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        __add__: Any
        __radd__: Any
        __sub__: Any
        __rsub__: Any
        __mul__: Any
        __rmul__: Any
        __truediv__: Any
        __rtruediv__: Any
        __matmul__: Any
        __rmatmul__: Any
        __pow__: Any
        __neg__: Any
        __abs__: Any
        __getitem__: Any
        __floordiv__: Any
        __mod__: Any
        __and__: Any
        __rand__: Any
        __or__: Any
        __xor__: Any
        __invert__: Any
        __lshift__: Any
        __rshift__: Any
        __lt__: Any
        __le__: Any
        __gt__: Any
        __ge__: Any
        __eq__: Any
        __ne__: Any


@functools.cache
def bfloat16() -> DType:
    """Not a constant, because ml_dtypes is slow to import."""
    try:
        dtype: DType = np.dtype(imports.load("ml_dtypes").bfloat16)
    except ImportError:  # the bits alone, which is enough for PyTorch's and Paddle's
        return np.dtype([("bfloat16", np.uint16)])
    return dtype


def is_bfloat16(dtype: DType) -> bool:
    return dtype.kind == "V" and dtype == bfloat16()


_core.set_types(lambda element: to_dtype(_NAMES.split()[element]), TensorType)


def kind_of(dtype: DType) -> int:
    return {"b": BOOLEAN, "i": INTEGER, "u": INTEGER, "c": COMPLEX}.get(dtype.kind, FLOAT)


def is_number(value: object) -> bool:
    """Whether it is one of Python's own numbers, which have no fixed precision."""
    # A traced size would pass isinstance.
    return issubclass(type(value), int | float | complex) and not isinstance(value, np.generic)


def dtype_of(number: object) -> DType:
    return np.dtype(next((k for k in (bool, int, complex) if isinstance(number, k)), float))


def to_dtype(like: Any) -> DType:
    if isinstance(like, str) and like == "bfloat16":
        return bfloat16()
    dtype: DType = np.dtype(like)
    if is_bfloat16(dtype):
        return bfloat16()
    if (known := _NUMPYS_OWN.get(dtype if dtype.isnative else dtype.newbyteorder())) is None:
        raise TypeError(f"Skerry has no element type {dtype}; it has {', '.join(_NAMES.split())}")
    return known


def as_array(like: Any) -> Array:
    """A plain array of any element type, over the same memory."""
    only_dlpack = hasattr(like, "__dlpack__") and not hasattr(like, "__array__")
    array = np.from_dlpack(like) if only_dlpack else np.asanyarray(like)
    if is_masked(array):
        raise TypeError(MASKED)
    return np.asarray(array)


def is_masked(value: object) -> bool:
    masked = sys.modules.get("numpy.ma.core")  # NumPy imports it on demand
    return isinstance(value, getattr(masked, "MaskedArray", ()))


def with_known_dtype(array: Array) -> Array:
    return array if array.dtype in _NUMPYS_OWN else array.astype(to_dtype(array.dtype), copy=False)


def to_integers(numbers: Any, what: str) -> tuple[int, ...]:
    """One integer or several, each of which fits 64 bits."""
    try:
        integers = tuple(map(operator.index, numbers if np.iterable(numbers) else [numbers]))
    except TypeError as error:
        raise TypeError(f"{what} takes integers: {error}") from None
    if not all(-(2**63) <= integer < 2**63 for integer in integers):
        raise _core.Error(f"{what} must fit 64 bits, but is {integers}")
    return integers


def to_shape(extents: Any) -> tuple[int, ...]:
    shape = to_integers(extents, "shape")
    if min(shape, default=0) < 0:
        raise _core.Error(f"the shape {shape} has a negative extent")
    return shape
