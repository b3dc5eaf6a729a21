"""The attributes and conversions of SciPy's sparse arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor
from .._tracing.entry_order import note_reading
from .._tracing.scope import refuse
from .._tracing.trace import get_trace
from .._tracing.tracer import LOST, Tracer
from .._transforms.eager import spelling
from .basics import get_values, in_row_major, map_values, require_equal, with_traits
from .registry import attribute, method


def _require_sparse(x: Tracer, name: str) -> None:
    if x.format == "dense":
        raise AttributeError(f"a dense tensor has no attribute {name!r}")


def _as_stored(x: Tracer) -> tuple[Tracer, bool]:
    """A tensor whose values come in SciPy's order, and whether it is x's transpose."""
    if not x._traits.by_columns or x._traits.order not in (None, LOST):
        return (with_traits(x, order=None) if x._traits.order == LOST else x), False
    note_reading(get_trace(), "columns")
    return in_row_major(ops.transpose(x, [1, 0])), True


@attribute("data")
@spelling
def data(x: Tracer) -> Tensor:
    _require_sparse(x, "data")
    return ops.values(_as_stored(x)[0])


@attribute("coords")
@spelling
def coords(x: Tracer) -> tuple[Tensor, ...]:
    _require_sparse(x, "coords")
    stored, is_turned = _as_stored(x)
    axes = range(x.ndim - x._type.dense_dims)[:: -1 if is_turned else 1]
    return tuple(ops.cast(ops.coordinates(stored, axis), x._type.index_dtype) for axis in axes)


attribute("row")(lambda x: coords(x)[-2] if x.ndim > 1 else coords(x)[0] * 0)
attribute("col")(lambda x: coords(x)[-1])
attribute("indices", Tracer)(lambda x: coords(x)[0 if x._traits.by_columns else -1])


@attribute("indptr")
@spelling
def indptr(x: Tracer) -> Tensor:
    _require_sparse(x, "indptr")
    if x.ndim != 2:
        raise refuse(f"only a matrix has an indptr, and not {x._type}")
    lines = ops.transpose(x, [1, 0]) if x._traits.by_columns else x
    return ops.cast(ops.offsets(lines), x._type.index_dtype)


@method("toarray")
@spelling
def toarray(x: Tracer) -> Tensor:
    return ops.to_dense(x)


@method("todense")
@spelling
def todense(x: Tracer) -> Tensor:
    return with_traits(ops.to_dense(x), matrix=x._traits.matrix)


@method("asformat")
@spelling
def asformat(x: Tracer, format: str | None) -> Tensor:
    _require_sparse(x, "asformat")
    if format is None or (format == "coo" == x.format):
        return x
    if format not in ("coo", "csc", "csr"):
        raise refuse(f"Skerry has no sparse format {format!r}; use csr, csc or coo")
    result = with_traits(
        ops.to_sparse(x, "coo" if format == "coo" else "csr"), by_rows=format == "csr"
    )
    if format == "coo" or format == x.format:
        return with_traits(result, by_columns=x._traits.by_columns)
    return with_traits(
        result, by_columns=format == "csc", order=None if x._traits.order is None else LOST
    )


method("tocoo")(lambda x: asformat(x, "coo"))
method("tocsc", Tracer)(lambda x: asformat(x, "csc"))
method("tocsr")(lambda x: asformat(x, "csr"))


@method("sorted_indices")
def sorted_indices(x: Any) -> Tensor:
    """What is stored is sorted and has no repeats. Only the caller's order is left to forget."""
    if not isinstance(x, Tracer):
        return x
    return with_traits(x, by_columns=x.format == "csc", by_rows=True, order=None)


@method("sort_indices")
@method("sum_duplicates")
def sum_duplicates(x: Any) -> None:
    if isinstance(x, Tracer):
        x._become(sorted_indices(x))


@method("getnnz")
@spelling
def getnnz(x: Tracer, axis: Any = None) -> Tensor:
    ones = map_values(x, lambda values: ops.constant(1, values.shape, np.int64))
    return ops.reduce_sum(ones, axis)


@spelling
def prune(a: Tracer, keep: Tracer | None = None) -> Tensor:
    """The sparse a with only the entries for which `keep` is true, by default those that are not 0.

    `keep` has a boolean for each of `a.data`, or for each cell of a.
    """
    if a.format == "dense":
        raise refuse("only a sparse tensor can be pruned")
    if keep is None:
        values = get_values(a) != 0
        flags = values.any(tuple(range(1, values.ndim))) if values.ndim > 1 else values
    elif keep.dtype != bool:
        raise refuse(f"`keep` must hold booleans, but is {keep._type}")
    elif keep.ndim > 1 or keep.format != "dense":
        flags = get_values(ops.mask_as(keep, a))
    elif a._type.dense_dims:
        flags = keep
    else:
        require_equal(keep.size, a.nnz, "the numbers of flags in `keep` and of entries differ")
        stored, is_turned = _as_stored(a)
        marked = ops.with_values(stored, keep)
        flags = get_values(ops.transpose(marked, [1, 0]) if is_turned else marked)
    return ops.prune(a, flags)
