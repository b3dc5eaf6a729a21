"""SuiteSparse:GraphBLAS, by its C interface. A dense matrix is one of its full matrices."""

from importlib import metadata

import numpy as np
import scipy.sparse as sp
from suitesparse_graphblas import check_status, ffi, initialize, lib

from peers import Forms

initialize(blocking=True, memory_manager="c")
VERSION = f"GraphBLAS {metadata.version('suitesparse-graphblas').rpartition('.')[0]}"
forms = Forms(autograd=False)
SEMIRING = lib.GrB_PLUS_TIMES_SEMIRING_FP32


def pointer(x):
    return ffi.from_buffer({"f": "float[]", "d": "double[]"}.get(x.dtype.char, "GrB_Index[]"), x)


class Matrix:
    def __init__(self, shape, is_dense, type=lib.GrB_FP32):
        self.owner, self.shape, self.is_dense = ffi.new("GrB_Matrix*"), shape, is_dense
        lib.GrB_Matrix_new(self.owner, type, *shape)
        self.handle = self.owner[0]

    def __del__(self, free=lib.GrB_Matrix_free):
        free(self.owner)

    def call(self, function, *arguments):
        check_status(self.owner, function(*arguments))
        return self


def matrix(x):
    name = f"FP{8 * x.dtype.itemsize}"
    shape = (len(x), x.size // len(x)) if x.ndim == 1 else x.shape
    result = Matrix(shape, not sp.issparse(x), getattr(lib, f"GrB_{name}"))
    cells = np.indices(result.shape).reshape(2, -1) if result.is_dense else x.tocoo().coords
    values = x.ravel() if result.is_dense else x.data
    parts = map(pointer, [*(axis.astype(np.uint64) for axis in cells), values])
    build = getattr(lib, f"GrB_Matrix_build_{name}")
    return result.call(build, result.handle, *parts, len(values), ffi.NULL)


def to_numpy(x):
    if not isinstance(x, Matrix):
        return x
    count = ffi.new("GrB_Index*")
    x.call(lib.GrB_Matrix_nvals, count, x.handle)
    *cells, values = (np.empty(count[0], type) for type in [np.uint64, np.uint64, np.float64])
    x.call(lib.GrB_Matrix_extractTuples_FP64, *map(pointer, [*cells, values]), count, x.handle)
    result = sp.coo_array((values, [axis.astype(np.int32) for axis in cells]), x.shape)
    return result.toarray() if x.is_dense else result


def product(a, b, shape, descriptor=ffi.NULL, mask=None):
    def call():
        y, where = Matrix(shape, not mask), mask.handle if mask else ffi.NULL
        operands = SEMIRING, a.handle, b.handle, descriptor
        return [y.call(lib.GrB_mxm, y.handle, where, ffi.NULL, *operands)]

    return call


@forms.own("spmm", "sparse_product")
def multiply(row, a, b, g=None):
    if row.wrt:
        return None
    a, b, transposed = matrix(a), matrix(b), row.options == (True,)
    descriptor = lib.GrB_DESC_T0 if transposed else ffi.NULL
    return product(a, b, (a.shape[transposed], b.shape[1]), descriptor)


@forms.rewrite("sparse_sum")
def sparse_sum(row, a, g=None):
    (axis,) = row.options[0]
    ones, descriptor = np.ones(a.shape[axis], a.dtype), ffi.NULL if axis else lib.GrB_DESC_T0
    return None if row.wrt else product(matrix(a), matrix(ones), (a.shape[1 - axis], 1), descriptor)


@forms.own("sddmm")
def sddmm(row, p, q, k):
    return product(matrix(q), matrix(k), p.shape, lib.GrB_DESC_ST1, matrix(p))


@forms.own("transpose")
def transpose(row, *inputs):
    operands = [*map(matrix, inputs)]

    def flip(a):
        y = Matrix(a.shape[::-1], is_dense=False)
        return y.call(lib.GrB_transpose, y.handle, ffi.NULL, ffi.NULL, a.handle, ffi.NULL)

    return lambda: [*map(flip, operands)]


def multiply_matrices(a, b, descriptor=ffi.NULL):
    """In blocking mode, its result is sorted."""
    y = Matrix((a.shape[descriptor == lib.GrB_DESC_T0], b.shape[1]), False, lib.GrB_FP64)
    operands = lib.GrB_PLUS_TIMES_SEMIRING_FP64, a.handle, b.handle, descriptor
    return y.call(lib.GrB_mxm, y.handle, ffi.NULL, ffi.NULL, *operands)


@forms.own("square")
def square(row, a):
    a = matrix(a)
    return lambda: [multiply_matrices(a, a)]


@forms.own("galerkin")
def galerkin(row, a, r):
    a, r = matrix(a), matrix(r)
    return lambda: [multiply_matrices(r, multiply_matrices(a, r), lib.GrB_DESC_T0)]


def count_triangles(lower, descriptor):
    edges, total = matrix(lower), ffi.new("double*")

    def call():
        y = Matrix(lower.shape, False, lib.GrB_FP64)
        operands = lib.GxB_PLUS_PAIR_FP64, edges.handle, edges.handle, descriptor
        y.call(lib.GrB_mxm, y.handle, edges.handle, ffi.NULL, *operands)
        y.call(
            lib.GrB_Matrix_reduce_FP64,
            total,
            ffi.NULL,
            lib.GrB_PLUS_MONOID_FP64,
            y.handle,
            ffi.NULL,
        )
        return [np.array(total[0])]

    return call


@forms.own("triangles")
def triangles_by_rows(row, lower):
    return count_triangles(lower, lib.GrB_DESC_S)


@forms.own("triangles")
def triangles_by_dots(row, lower):
    return count_triangles(lower, lib.GrB_DESC_ST1)
