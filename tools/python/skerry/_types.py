"""Element types and tensor types."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core

Array: TypeAlias = NDArray[Any]
Format: TypeAlias = Literal["dense", "csr", "coo"]
#: A traced value inside a traced function. Outside, a tensor of the caller's kind.
Tensor: TypeAlias = Any
#: Any tensor, or a number.
TensorLike: TypeAlias = Any

#: In the order of SkerryElement.
_NAMES = "bool int8 uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"
_NUMPYS_OWN = {np.dtype(name): np.dtype(name) for name in _NAMES.split() if name != "bfloat16"}
BOOLEAN, INTEGER, FLOAT, COMPLEX = range(4)


class TensorType(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    format: Format = "dense"
    index_dtype: np.dtype[Any] | None = None
    dense_dims: int = 0

    def __str__(self) -> str:
        return _core.type_text(self)


@functools.cache
def bfloat16() -> np.dtype[Any]:
    """Not a constant, because ml_dtypes is slow to import."""
    try:
        import ml_dtypes
    except ImportError:  # the bits alone, which is enough for PyTorch's and Paddle's
        return np.dtype([("bfloat16", np.uint16)])
    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def is_bfloat16(dtype: np.dtype[Any]) -> bool:
    return dtype not in _NUMPYS_OWN and dtype == bfloat16()


_core.set_types(lambda element: to_dtype(_NAMES.split()[element]), TensorType)


def kind_of(dtype: np.dtype[Any]) -> int:
    return {"b": BOOLEAN, "i": INTEGER, "u": INTEGER, "c": COMPLEX}.get(dtype.kind, FLOAT)


def is_number(value: object) -> bool:
    """Whether it is one of Python's own numbers, which have no fixed precision."""
    return isinstance(value, int | float | complex)


def dtype_of(number: object) -> np.dtype[Any]:
    return np.dtype(next((k for k in (bool, int, complex) if isinstance(number, k)), float))


def to_dtype(like: Any) -> np.dtype[Any]:
    if isinstance(like, str) and like == "bfloat16":
        return bfloat16()
    dtype: np.dtype[Any] = np.dtype(like)
    if is_bfloat16(dtype):
        return bfloat16()
    if (known := _NUMPYS_OWN.get(dtype if dtype.isnative else dtype.newbyteorder())) is None:
        raise TypeError(f"Skerry has no element type {dtype}; it has {', '.join(_NAMES.split())}")
    return known


def to_array(like: Any) -> Array:
    if isinstance(like, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass its filled()")
    only_dlpack = hasattr(like, "__dlpack__") and not hasattr(like, "__array__")
    array = np.from_dlpack(like) if only_dlpack else np.asarray(like)
    return array.astype(to_dtype(array.dtype), copy=False)


def to_integers(numbers: Any, what: str) -> tuple[int, ...]:
    """One integer or several, each of which fits 64 bits."""
    try:
        integers = tuple(
            map(operator.index, numbers if isinstance(numbers, Iterable) else [numbers])
        )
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
