"""The constructors and functions of scipy.sparse, which SciPy cannot hand over to a trace."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _ops as ops
from ._numpy.basics import (
    cast,
    fail_if,
    get_coordinates,
    get_values,
    keep_order,
    require_equal,
    require_integers,
    to_size,
    with_traits,
)
from ._numpy.entries import keep
from ._numpy.joining import concatenate, find_owners, stack
from ._numpy.shapes import atleast_2d, broadcast_to
from ._tensors.arguments import to_argument
from ._tensors.fingerprints import is_tensor
from ._tensors.types import Format, Tensor
from ._tracing.scope import refuse
from ._tracing.sizes import Extent, greatest, least
from ._tracing.tracer import Tracer
from ._transforms.eager import Extents, Nested, lift, spelling

__all__ = [
    *("block_array", "block_diag", "coo_array", "csc_array", "csr_array", "diags_array"),
    *("eye_array", "find", "hstack", "issparse", "kron", "kronsum", "tril", "triu", "vstack"),
]
#: SciPy's constructors of an spmatrix, each with that of an array.
_OF_MATRICES = {
    **{f"{format}_matrix": f"{format}_array" for format in ("coo", "csc", "csr")},
    **{"bmat": "block_array", "diags": "diags_array", "spdiags": "diags_array"},
    **dict.fromkeys(["eye", "identity"], "eye_array"),
}


def __getattr__(name: str) -> Any:
    advice = f"; use {_OF_MATRICES[name]}, whose `*` is elementwise" if name in _OF_MATRICES else ""
    raise AttributeError(f"skerry.sparse has no {name!r}{advice}")


def issparse(x: Any) -> bool:
    """Whether it is a sparse tensor, traced or not."""
    if isinstance(x, Tracer):
        return x.format != "dense"
    return is_tensor(x) and to_argument(x).is_sparse


def _assemble(
    coordinates: Sequence[Tensor],
    values: Tensor,
    shape: Sequence[Extent],
    format: str,
    index_dtype: Any,
) -> Tensor:
    held: Format = "coo" if format == "coo" else "csr"
    return ops.from_coo(stack(coordinates), values, shape, held, index_dtype).asformat(format)


def _to_matrix(x: Any) -> Tracer:
    x = lift(x)
    if x.format == "dense":
        x = ops.to_sparse(cast(atleast_2d(x), x.dtype), "coo")
    if x.ndim != 2 or x._type.dense_dims:
        raise refuse(f"expected a matrix, but got {x._type}")
    return x  # type: ignore[no-any-return]


def _get_index_dtype(*parts: Tracer) -> Any:
    """Of sparse tensors, or of index arrays."""
    wide = any((x._type.index_dtype or x.dtype).itemsize > 4 for x in parts)
    return np.int64 if wide else np.int32


def _from_lines(values: Tracer, minor: Tracer, offsets: Tracer, shape: Any, format: str) -> Tensor:
    require_integers(offsets, "the offsets")
    starts, count = ops.cast(offsets, np.int64), values.shape[0]
    is_bad = (starts[0] != 0) | (starts[-1] != count) | (np.diff(starts) < 0).any()
    fail_if(is_bad, "indptr must ascend from 0 to the number of entries")
    major = find_owners(starts[:-1].clip(0, count), count)
    turn = -1 if format == "csc" else 1
    if shape is None:
        shape = (starts.shape[0] - 1, minor.max() + 1)[::turn]
    require_equal(
        to_size(shape[::turn][0]) + 1, starts.shape[0], "indptr has the wrong length for the shape"
    )
    coordinates = (major, minor)[::turn]
    result = _assemble(coordinates, values, shape, format, _get_index_dtype(minor, offsets))
    return keep_order(result, lambda: coordinates)


def _make_constructor(format: str) -> Callable[..., Tensor]:
    @spelling
    def construct(
        arg1: Nested, shape: Extents = None, dtype: Any = None, copy: bool = False
    ) -> Tensor:
        """From a tensor, a shape, `(data, (rows, columns))` or `(data, indices, indptr)`."""
        if not isinstance(arg1, tuple):
            x = lift(arg1)
            if x.format == "dense":
                x = ops.to_sparse(cast(x, x.dtype), "coo" if format == "coo" else "csr")
            for own, extent in zip(x.shape, shape or (), strict=shape is not None):
                require_equal(own, to_size(extent), "the shape is not the tensor's")
            return cast(with_traits(x.asformat(format), matrix=False), dtype)
        if not any(isinstance(part, tuple | list) or np.ndim(part) for part in arg1):
            nothing = [ops.iota(0)] * len(arg1)
            return _assemble(nothing, ops.constant(0, [0], dtype or float), arg1, format, np.int32)
        values = cast(lift(arg1[0]), dtype)
        if len(arg1) == 3 and format != "coo":
            return _from_lines(values, lift(arg1[1]), lift(arg1[2]), shape, format)
        if len(arg1) != 2:
            raise refuse(f"{format}_array takes no tuple of {len(arg1)} arrays")
        coordinates = [*map(lift, arg1[1])]
        for axis in coordinates:
            require_integers(axis, "coordinates")
        index_dtype = _get_index_dtype(*coordinates)
        coordinates = [ops.cast(axis, np.int64) for axis in coordinates]
        shape = [axis.max() + 1 for axis in coordinates] if shape is None else shape
        result = _assemble(coordinates, values, shape, format, index_dtype)
        return keep_order(result, lambda: coordinates) if format == "coo" else result

    construct.__name__ = construct.__qualname__ = f"{format}_array"
    return construct


coo_array, csc_array, csr_array = map(_make_constructor, ["coo", "csc", "csr"])


@spelling
def diags_array(
    diagonals: Nested,
    /,
    *,
    offsets: Any = 0,
    shape: Extents = None,
    format: str | None = None,
    dtype: Any = None,
) -> Tensor:
    """A diagonal for each offset, or one if there is only one. It is CSR by default."""
    is_one = not np.iterable(offsets)
    lines, offsets = (
        [*map(lift, [diagonals] if is_one else diagonals)],
        [offsets] if is_one else [*offsets],
    )
    if len(lines) != len(offsets) or len(set(offsets)) < len(offsets):
        raise refuse(f"{len(lines)} diagonals need as many different offsets, but got {offsets}")
    if shape is None:
        shape = [lines[0].size + abs(offsets[0])] * 2
    height, width = map(to_size, shape)
    rows, columns, values = [], [], []
    for line, offset in zip(lines, offsets, strict=True):
        top, left = max(-int(offset), 0), max(int(offset), 0)
        count = greatest(least(height - top, width - left), 0)
        rows.append(ops.iota(count) + top)
        columns.append(ops.iota(count) + left)
        is_single = line._type.shape in ((), (1,))
        values.append(broadcast_to(line if is_single else line[:count], count))
    # SciPy makes floats of integers here.
    data = concatenate(values)
    data = cast(data, dtype) if dtype is not None else data * 1.0
    return _assemble(
        [concatenate(rows), concatenate(columns)], data, (height, width), format or "csr", np.int32
    )


@spelling
def eye_array(
    m: Extents, n: Extents = None, *, k: int = 0, dtype: Any = float, format: str | None = None
) -> Tensor:
    """Ones on one diagonal."""
    return diags_array(1, offsets=k, shape=(m, m if n is None else n), format=format, dtype=dtype)


def _place(
    blocks: Sequence[tuple[Tracer, Extent, Extent]],
    shape: Sequence[Extent],
    format: str,
    dtype: Any,
) -> Tensor:
    """Each block comes with the coordinates of its corner."""
    coordinates = [
        concatenate([get_coordinates(x)[axis] + corner[axis] for x, *corner in blocks])
        for axis in range(2)
    ]
    values = concatenate([get_values(x) for x, _, _ in blocks], dtype=dtype)
    return _assemble(
        coordinates, values, shape, format, _get_index_dtype(*(x for x, _, _ in blocks))
    )


@spelling
def block_array(blocks: Nested, *, format: str | None = None, dtype: Any = None) -> Tensor:
    """From rows of matrices, where None is an empty one. It has their format if they agree."""
    grid = [[None if x is None else _to_matrix(x) for x in row] for row in blocks]
    given = [(x, i, j) for i, row in enumerate(grid) for j, x in enumerate(row) if x is not None]
    if not given or len({len(row) for row in grid}) > 1:
        raise refuse("the blocks must be rows of one length, which hold a matrix")
    heights, widths = {i: x.shape[0] for x, i, _ in given}, {j: x.shape[1] for x, _, j in given}
    for x, i, j in given:
        require_equal(x.shape[0], heights[i], f"the heights of the blocks in row {i} differ")
        require_equal(x.shape[1], widths[j], f"the widths of the blocks in column {j} differ")
    tops, lefts = (
        [*itertools.accumulate((extents.get(i, 0) for i in range(count)), initial=0)]
        for extents, count in [(heights, len(grid)), (widths, len(grid[0]))]
    )
    formats = {x.format for x, _, _ in given}
    is_uniform = len(given) == len(grid) * len(grid[0]) and len(formats) == 1
    placed = [(x, tops[i], lefts[j]) for x, i, j in given]
    return _place(
        placed, (tops[-1], lefts[-1]), format or (formats.pop() if is_uniform else "coo"), dtype
    )


def vstack(blocks: Sequence[Any], format: str | None = None, dtype: Any = None) -> Tensor:
    """The matrices one below the other."""
    return block_array([[x] for x in blocks], format=format, dtype=dtype)


def hstack(blocks: Sequence[Any], format: str | None = None, dtype: Any = None) -> Tensor:
    """The matrices side by side."""
    return block_array([[*blocks]], format=format, dtype=dtype)


@spelling
def block_diag(mats: Sequence[Tracer], format: str | None = None, dtype: Any = None) -> Tensor:
    """The matrices along the diagonal of one."""
    placed, top, left = [], 0, 0
    for x in map(_to_matrix, mats):
        placed.append((x, top, left))
        top, left = top + x.shape[0], left + x.shape[1]
    return _place(placed, (top, left), format or "coo", dtype)


@spelling
def kron(A: Tracer, B: Tracer, format: str | None = None) -> Tensor:
    """Its indices are int64, since its extents are products."""
    a, b = _to_matrix(A), _to_matrix(B)
    pairs = zip(get_coordinates(a), get_coordinates(b), b.shape, strict=True)
    coordinates = [(outer[:, None] * extent + inner).ravel() for outer, inner, extent in pairs]
    shape = [m * n for m, n in zip(a.shape, b.shape, strict=True)]
    return _assemble(
        coordinates,
        np.outer(get_values(a), get_values(b)).ravel(),
        shape,
        format or "coo",
        np.int64,
    )


@spelling
def kronsum(A: Tracer, B: Tracer, format: str | None = None) -> Tensor:
    """`kron(eye, A) + kron(B, eye)`, for square matrices."""
    a, b = _to_matrix(A), _to_matrix(B)
    for x in a, b:
        require_equal(*x.shape, "a Kronecker sum needs square matrices")  # type: ignore[call-arg]
    ones = functools.partial(eye_array, dtype=np.result_type(a, b))
    return (kron(ones(b.shape[0]), a) + kron(b, ones(a.shape[0]))).asformat(format or "csr")


def _keep_triangle(x: Tracer, k: Tracer, predicate: str, format: str | None) -> Tensor:
    rows, columns = get_coordinates(x := _to_matrix(x))
    return keep(x, ops.compare(columns - rows, k, predicate), "coo").asformat(format)


@spelling
def tril(A: Tracer, k: Extents = 0, format: str | None = None) -> Tensor:
    """The entries on and below the diagonal `k`."""
    return _keep_triangle(A, k, "le", format)


@spelling
def triu(A: Tracer, k: Extents = 0, format: str | None = None) -> Tensor:
    """The entries on and above the diagonal `k`."""
    return _keep_triangle(A, k, "ge", format)


@spelling
def find(A: Tracer) -> tuple[Tensor, ...]:
    """The rows, the columns and the values of the entries that are not 0."""
    x = _to_matrix(A)
    values = get_values(x)
    return (*x.nonzero(), values[values != 0])
