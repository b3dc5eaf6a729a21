"""From a caller's index arrays to a checked pattern."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from .. import _core
from .types import Array, TensorType, to_shape, with_known_dtype


class Parts(NamedTuple):
    """A sparse tensor as its owner lays it out, in any order."""

    format: Literal["csr", "csc", "coo"]
    shape: tuple[int, ...]
    #: Offsets, which run on through a batch, and indices; or each sparse axis's coordinates.
    indices: Sequence[Array]
    values: Array

    def trim(self) -> Parts:
        """Without the spare room that may follow the last entry."""
        if self.format == "coo" or not self.indices[0].size:
            return self
        offsets, indices = self.indices
        if (
            offsets.dtype.kind not in "iu"
            or (offsets.ndim, indices.ndim, self.values.ndim) != (1,) * 3
        ):
            return self
        end = offsets[-1]
        if not 0 <= end < len(indices) == len(self.values):
            return self
        return self._replace(indices=(offsets, indices[:end]), values=self.values[:end])


def make_pattern(parts: Parts) -> _core.Pattern:
    shape = to_shape(parts.shape)
    arrays = _to_one_index_type(parts.indices, shape)
    if parts.format == "coo":
        if not 1 <= len(arrays) <= len(shape):
            raise _core.Error(f"there are coordinates for {len(arrays)} axes of the shape {shape}")
        if len({len(array) for array in arrays}) > 1:
            raise _core.Error(f"the coordinates differ in length: {list(map(len, arrays))}")
        return _create("coo", shape, arrays, len(shape) - len(arrays))

    if len(shape) not in ((2, 3) if parts.format == "csr" else (2,)):
        raise _core.Error(f"a {parts.format} tensor cannot have the shape {shape}")
    offsets, indices = arrays
    wanted = (math.prod(shape[:-1]) if parts.format == "csr" else shape[1]) + 1
    if len(offsets) != wanted:
        raise _core.Error(f"the shape {shape} needs {wanted} offsets, but there are {len(offsets)}")
    if parts.format == "csr":
        return _create("csr", shape, arrays)

    if offsets[0] != 0 or offsets[-1] != len(indices) or np.any(offsets[1:] < offsets[:-1]):
        raise _core.Error(f"the offsets must rise from 0 to the number of entries, {len(indices)}")
    columns = np.repeat(np.arange(shape[1], dtype=indices.dtype), np.diff(offsets))
    by_column = _create("coo", shape, [indices, columns])
    return by_column.convert(TensorType(np.dtype(bool), shape, "csr", indices.dtype))


def attach(pattern: _core.Pattern, values: Array, block: Sequence[int]) -> _core.Stored:
    """`values` are in the order that the pattern was given."""
    wanted = (pattern.given_count, *block)
    if values.shape != wanted:
        raise _core.Error(f"the values must have the shape {wanted}, but have {values.shape}")
    return pattern.attach(with_known_dtype(values), False)


def block_of(parts: Parts) -> tuple[int, ...]:
    return tuple(parts.shape[len(parts.indices) :]) if parts.format == "coo" else ()


def _create(
    format: Literal["csr", "coo"], shape: tuple[int, ...], arrays: list[Array], dense_dims: int = 0
) -> _core.Pattern:
    type = TensorType(np.dtype(bool), shape, format, arrays[0].dtype, dense_dims)
    return _core.Pattern.create(type, arrays)


def _to_one_index_type(arrays: Sequence[Array], shape: tuple[int, ...]) -> list[Array]:
    for array in arrays:
        if array.size and array.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, but are {array.dtype}")
        if array.ndim != 1:
            raise _core.Error(f"an index array must have rank 1, but has the shape {array.shape}")
        if array.dtype == np.uint64 and array.max(initial=0) >= 2**63:
            raise _core.Error(f"the index {array.max()} is out of range")
    narrow = max(shape, default=0) < 2**31 and all(np.can_cast(x.dtype, np.int32) for x in arrays)
    return [array.astype(np.int32 if narrow else np.int64, copy=False) for array in arrays]


def run_on(offsets: Array) -> Array:
    """One array of offsets for a batch, from a row for each matrix that starts at 0."""
    if offsets[:, 0].any():
        raise _core.Error("the offsets of each matrix in a batch must start at 0")
    return np.concatenate([[0], np.diff(offsets).ravel()]).cumsum().astype(offsets.dtype)


def restart(offsets: Array, shape: tuple[int, ...]) -> Array:
    """The inverse of run_on."""
    rows: Array = offsets[np.arange(shape[0])[:, None] * shape[1] + np.arange(shape[1] + 1)]
    rows -= rows[:, :1].copy()
    return rows
