"""Skerry's own sparse tensor."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .hosts import SciPy, check_untracked, find_host, to_array
from .layouts import find_layout
from .patterns import Parts, attach, block_of, make_pattern
from .types import Array, Format, Operand, TensorLike, is_number, to_shape, with_known_dtype


class SparseTensor(Operand):
    """A checked, immutable pattern and an array of values, in row-major order.

    What a program derives from the pattern, such as its transpose, stays with it for later calls.
    """

    __slots__ = ("_stored",)
    _stored: _core.Stored

    def __init__(self, tensor: TensorLike) -> None:
        """From a sparse tensor of SciPy, whose values it shares if sorted, PyTorch or Paddle."""
        if isinstance(tensor, SparseTensor):
            self._stored = tensor._stored
            return
        host = find_host(tensor)
        if host is None or not isinstance(parts := host.split(tensor), Parts):
            raise TypeError(
                "SparseTensor takes a sparse tensor; skerry.to_sparse takes a dense one"
            )
        check_untracked(host, tensor)
        values = parts.values.copy() if host.is_framework else parts.values
        self._stored = attach(find_layout(tensor, parts).pattern, values, block_of(parts))

    def __init_subclass__(cls) -> None:
        raise TypeError("SparseTensor cannot be subclassed")

    @staticmethod
    def csr(indptr: ArrayLike, indices: ArrayLike, values: ArrayLike, shape: Any) -> SparseTensor:
        """A matrix, or a batch of B with M rows each, whose `indptr` has B * M + 1 offsets."""
        arrays = [to_array(indptr), to_array(indices)]
        return from_parts(Parts("csr", to_shape(shape), arrays, to_array(values)).trim())

    @staticmethod
    def coo(coords: Any, values: ArrayLike, shape: Any) -> SparseTensor:
        """`coords` has an array for each sparse axis. Any further axes of `shape` are dense."""
        arrays = [to_array(axis) for axis in coords]
        return from_parts(Parts("coo", to_shape(shape), arrays, to_array(values)))

    @property
    def shape(self) -> tuple[int, ...]:
        return cast("tuple[int, ...]", self._stored.type.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._stored.type.dtype

    @property
    def format(self) -> Format:
        return self._stored.type.format

    @property
    def nnz(self) -> int:
        return self._stored.pattern.nnz

    @property
    def size(self) -> int:
        """As in SciPy, the number of stored values."""
        return int(self.values.size)

    @property
    def indices(self) -> tuple[Array, ...]:
        """Read-only: CSR's offsets and columns, or COO's coordinates along each sparse axis."""
        return self._stored.pattern.indices

    @property
    def values(self) -> Array:
        """The stored values themselves, which may be changed in place."""
        return self._stored.values

    @values.setter
    def values(self, values: ArrayLike) -> None:
        self._stored.values[...] = values if is_number(values) else to_array(values)

    def with_values(self, values: ArrayLike) -> SparseTensor:
        """The same pattern over other values, which are shared."""
        array, wanted = with_known_dtype(to_array(values)), self.values.shape
        if array.shape != wanted:
            raise _core.Error(f"the values must have the shape {wanted}, but have {array.shape}")
        return wrap(self._stored.pattern.attach(array, True))

    def to_scipy(self) -> Any:
        """A csr_array or coo_array with arrays of its own, which SciPy may rearrange."""
        parts = parts_of(self)._replace(values=self.values.copy())
        converted = SciPy(as_matrix=False).join(parts, canonical=True)
        if converted is None:
            raise _core.Error(f"SciPy has nothing like {self._stored.type}")
        return converted

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            (SparseTensor.csr, (*self.indices, self.values, self.shape))
            if self.format == "csr"
            else (SparseTensor.coo, (self.indices, self.values, self.shape))
        )

    def __eq__(self, other: object) -> Any:
        # Otherwise `s != 0` would be True, which also serves as a mask.
        if is_number(other) or isinstance(other, SparseTensor) or find_host(other) is not None:
            raise TypeError("a SparseTensor cannot be compared; use its values, or to_dense()")
        return NotImplemented

    __hash__ = Operand.__hash__

    def __iter__(self) -> Any:
        return (self[i] for i in range(self.shape[0]))

    def __repr__(self) -> str:
        return f"SparseTensor({self.format}, shape={self.shape}, {self.dtype}, nnz={self.nnz})"


_core.set_sparse_class(SparseTensor)


def wrap(stored: _core.Stored) -> SparseTensor:
    tensor = object.__new__(SparseTensor)
    tensor._stored = stored
    return tensor


def parts_of(tensor: SparseTensor) -> Parts:
    """With copies of the indices, which a new owner may change."""
    indices = [array.copy() for array in tensor.indices]
    return Parts("csr" if tensor.format == "csr" else "coo", tensor.shape, indices, tensor.values)


def from_parts(parts: Parts) -> SparseTensor:
    return wrap(attach(make_pattern(parts), parts.values, block_of(parts)))
