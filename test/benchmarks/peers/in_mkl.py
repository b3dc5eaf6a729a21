"""Intel's MKL, by its C interface. A sparse matrix is inspected, with hints, before it is timed."""

import ctypes
from ctypes import byref, c_float, c_int, c_void_p
from importlib import metadata

import numpy as np
import scipy.sparse as sp

from peers import Forms, aligned, view

library = ctypes.CDLL(next(f for f in metadata.files("mkl") if "libmkl_rt" in f.name).locate())
VERSION = f"MKL {metadata.version('mkl')}"
forms = Forms(autograd=False)

ROW_MAJOR, DENSE_PLAIN, SPARSE_PLAIN, GENERAL = 101, 111, 10, 20
ONE, ZERO, EXPECTED_CALLS = c_float(1), c_float(0), 100_000


class Description(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ["type", "mode", "diagonal"]]


class Sparse(c_void_p):
    """A CSR matrix of f64, which MKL holds."""

    def __del__(self, destroy=library.mkl_sparse_destroy):
        destroy(self)


def to_numpy(result):
    if not isinstance(result, Sparse):
        return result
    numbers, arrays = [c_int() for _ in range(3)], [c_void_p() for _ in range(4)]
    library.mkl_sparse_d_export_csr(result, *map(byref, numbers + arrays))
    _, rows, columns, starts, ends, indices, values = (x.value for x in numbers + arrays)
    offsets = np.append(view(starts, "i4", rows), view(ends, "i4", rows)[-1])
    parts = view(values, "f8", int(offsets[-1])), view(indices, "i4", int(offsets[-1])), offsets
    return sp.csr_array(parts, (rows, columns), copy=True)


def address(x):
    pointer = c_void_p(x.ctypes.data)
    pointer.array = x
    return pointer


def copy(x):
    result = aligned(x.shape, x.dtype)
    result[...] = x
    return address(result)


def calling(function, before, shape, after=()):
    """A call that puts a new result between two lists of arguments."""

    def call():
        y = np.empty(shape, np.float32)
        function(*before, c_void_p(y.ctypes.data), *after)
        return [y]

    return call


def multiply_sparse(a, b, transposed=False, hints=True):
    handle, general, operation = c_void_p(), Description(GENERAL), SPARSE_PLAIN + transposed
    handle.parts = [*map(address, [a.indptr, a.indptr[1:], a.indices, a.data])]
    library.mkl_sparse_s_create_csr(byref(handle), 0, *a.shape, *handle.parts)
    rows, width = a.shape[transposed], b.shape[-1]
    if hints and b.ndim == 1:
        library.mkl_sparse_set_mv_hint(handle, operation, general, EXPECTED_CALLS)
    elif hints:
        library.mkl_sparse_set_mm_hint(handle, operation, general, ROW_MAJOR, width, EXPECTED_CALLS)
    if hints:
        library.mkl_sparse_optimize(handle)
    first = operation, ONE, handle, general
    if b.ndim == 1:
        return calling(library.mkl_sparse_s_mv, [*first, copy(b), ZERO], rows)
    before = [*first, ROW_MAJOR, copy(b), width, width, ZERO]
    return calling(library.mkl_sparse_s_mm, before, (rows, width), [width])


def multiply_dense(a, b, left=False, right=False):
    """`left` and `right` tell which operand is transposed."""
    if b.ndim == 1:
        before = [ROW_MAJOR, DENSE_PLAIN + left, *a.shape, ONE, copy(a), a.shape[1], copy(b), 1]
        return calling(library.cblas_sgemv, [*before, ZERO], a.shape[left], [1])
    (m, k), n = a.shape[-2:][:: -1 if left else 1], b.shape[-2 if right else -1]
    first = ROW_MAJOR, DENSE_PLAIN + left, DENSE_PLAIN + right, m, n, k, ONE
    if a.ndim == 2:
        before = [*first, copy(a), a.shape[1], copy(b), b.shape[1], ZERO]
        return calling(library.cblas_sgemm, before, (m, n), [n])
    before = [*first, copy(a), a.shape[2], m * k, copy(b), b.shape[2], k * n, ZERO]
    return calling(library.cblas_sgemm_batch_strided, before, (len(a), m, n), [n, m * n, len(a)])


@forms.own("spmm", "sparse_product")
def inspected(row, a, b, g=None):
    return None if row.wrt else multiply_sparse(a, b, *row.options)


@forms.own("spmm", "sparse_product")
def uninspected(row, a, b, g=None):
    return None if row.wrt else multiply_sparse(a, b, *row.options, hints=False)


@forms.own("matmul")
def matmul(row, a, b):
    return multiply_dense(a, b, *row.options) if row.element == "f32" else None


@forms.rewrite("sparse_sum")
def sparse_sum(row, a, g=None):
    (axis,) = row.options[0]
    return None if row.wrt else multiply_sparse(a, np.ones(a.shape[axis], a.dtype), axis == 0)


@forms.rewrite("dense_sum")
def dense_sum(row, x):
    (axes,) = row.options
    return multiply_dense(x, np.ones(len(x), x.dtype), axes == (0,)) if len(axes) == 1 else None


WHOLE, COUNT, ARITHMETIC = 90, 91, 92


def hand_over(a):
    handle = Sparse()
    handle.parts = [*map(address, [a.indptr, a.indptr[1:], a.indices, a.data])]
    library.mkl_sparse_d_create_csr(byref(handle), 0, *a.shape, *handle.parts)
    return handle


def multiply_matrices(a, b, transposed=False, stage=WHOLE, into=None):
    result, general = into or Sparse(), Description(GENERAL)
    left, right = (SPARSE_PLAIN + transposed, general, a), (SPARSE_PLAIN, general, b)
    if status := library.mkl_sparse_sp2m(*left, *right, stage, byref(result)):
        raise RuntimeError(f"mkl_sparse_sp2m gave the status {status}")
    return result


def in_order(a):
    library.mkl_sparse_order(a)
    return [a]


@forms.own("square", "galerkin")
def whole(row, *operands):
    a, *r = map(hand_over, operands)
    if not r:
        return lambda: in_order(multiply_matrices(a, a))
    return lambda: in_order(multiply_matrices(*r, multiply_matrices(a, *r), transposed=True))


@forms.own("square", "galerkin")
def counted_before(row, *operands):
    """Its second stage alone, into results that it has sized."""
    if not row.cached_maps:
        return None
    a, right = hand_over(operands[0]), hand_over(operands[-1])
    first = multiply_matrices(a, right, stage=COUNT)

    def multiply():
        return multiply_matrices(a, right, stage=ARITHMETIC, into=first)

    if row.work == "square":
        return lambda: in_order(multiply())
    left = hand_over(operands[-1].T.tocsr())
    second = multiply_matrices(left, multiply(), stage=COUNT)
    return lambda: in_order(multiply_matrices(left, multiply(), stage=ARITHMETIC, into=second))
