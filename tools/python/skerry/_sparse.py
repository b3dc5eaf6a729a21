"""Skerry's own sparse tensor."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._operators import Operators
from ._patterns import Parts, attach, block_of, make_pattern
from ._types import Array, Format, TensorLike, to_array, to_shape


class SparseTensor(Operators):
    """A checked, immutable pattern and an array of values, in row-major order.

    What a program derives from the pattern, such as its transpose, stays with it for later calls.
    """

    __slots__ = ("_stored",)
    _stored: _core.Stored

    def __init__(self, tensor: TensorLike) -> None:
        """From a sparse tensor of SciPy, PyTorch or Paddle, whose values it shares if sorted."""
        native = _hosts.to_argument(tensor).native
        if not isinstance(native, SparseTensor):
            raise TypeError(
                "SparseTensor takes a sparse tensor; skerry.to_sparse takes a dense one"
            )
        self._stored = native._stored

    def __init_subclass__(cls) -> None:
        raise TypeError("SparseTensor cannot be subclassed")

    @staticmethod
    def csr(indptr: ArrayLike, indices: ArrayLike, values: ArrayLike, shape: Any) -> SparseTensor:
        """A matrix, or a batch of B with M rows each, whose `indptr` has B * M + 1 offsets."""
        arrays = [np.asarray(indptr), np.asarray(indices)]
        return _from_parts(Parts("csr", to_shape(shape), arrays, to_array(values)))

    @staticmethod
    def coo(coords: Any, values: ArrayLike, shape: Any) -> SparseTensor:
        """`coords` has an array for each sparse axis. Any further axes of `shape` are dense."""
        arrays = [np.asarray(axis) for axis in coords]
        return _from_parts(Parts("coo", to_shape(shape), arrays, to_array(values)))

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
    def indices(self) -> tuple[Array, ...]:
        """Read-only: CSR's offsets and columns, or COO's coordinates along each sparse axis."""
        return self._stored.pattern.indices

    @property
    def values(self) -> Array:
        """The stored values themselves, which may be changed in place."""
        return self._stored.values

    @values.setter
    def values(self, values: ArrayLike) -> None:
        self._stored.values[...] = values

    def with_values(self, values: ArrayLike) -> SparseTensor:
        """The same pattern over other values, which are shared."""
        array, wanted = to_array(values), self.values.shape
        if array.shape != wanted:
            raise _core.Error(f"the values must have the shape {wanted}, but have {array.shape}")
        return wrap(self._stored.pattern.attach(array, True))

    def to_dense(self) -> Array:
        return cast(Array, _apply.call("to_dense", self))

    def to_scipy(self) -> Any:
        """A csr_array or coo_array that shares the values."""
        converted = _hosts.SciPy(as_matrix=False).join(parts_of(self), canonical=True)
        if converted is None:
            raise _core.Error(f"SciPy has nothing like {self._stored.type}")
        return converted

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_parts, (parts_of(self),)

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


def _from_parts(parts: Parts) -> SparseTensor:
    return wrap(attach(make_pattern(parts), parts.values, block_of(parts)))


from . import _apply, _hosts  # noqa: E402  (they need SparseTensor)
