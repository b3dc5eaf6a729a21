"""Eigen, by way of InEigen.cpp. Results are allocated inside the timed call."""

import ctypes
import os
from ctypes import byref, c_int64, c_void_p

import numpy as np
import scipy.sparse as sp

from peers import Forms, aligned, entry_rows, transposed, view, windowed

library = ctypes.CDLL(
    "{BENCHMARK_BUILD}/test/benchmarks/eigen-{SKERRY_CPU}.so".format(**os.environ)
)
VERSION = "Eigen {}.{}".format(*divmod(library.version(), 100))
forms = Forms(autograd=False)


class Operand(ctypes.Structure):
    _fields_ = [(name, c_int64) for name in ["rows", "columns", "count"]]
    _fields_ += [(name, c_void_p) for name in ["offsets", "indices", "values"]]


def wrap(values):
    rows = len(values) if values.ndim else 1
    operand = Operand(rows, values.size // max(rows, 1), values.size, values=values.ctypes.data)
    operand.array = values
    return operand


def operand(x):
    values = x.data if sp.issparse(x) else x
    result = wrap(aligned(values.shape, values.dtype))
    result.array[...] = values
    if sp.issparse(x) and x.format == "csr":
        result.rows, result.columns, result.pattern = *x.shape, x
        result.offsets, result.indices = x.indptr.ctypes.data, x.indices.ctypes.data
    return result


def to_numpy(x):
    if not x.offsets:
        return x.array
    values, columns = view(x.values, "f4", x.count), view(x.indices, "i4", x.count)
    return sp.csr_array((values, columns, view(x.offsets, "i4", x.rows + 1)), (x.rows, x.columns))


def calling(name, inputs, *shapes, dtype=np.float32):
    """A call that gives new results of these shapes."""
    function, arguments = getattr(library, name), [byref(operand(x)) for x in inputs]

    def call():
        results = [wrap(aligned(shape, dtype)) for shape in shapes]
        function(*arguments, *map(byref, results))
        return results

    return call


def joined(*calls):
    return lambda: [result for call in calls for result in call()]


@forms.own("unary")
def unary(row, a):
    return calling("unary" + row.options[0].capitalize(), [a], [a.nnz])


@forms.rewrite("chain")
def chain(row, a):
    if row.from_python:
        return None
    return calling("chain" + a.dtype.name.capitalize(), [a], [], [a.nnz], dtype=a.dtype)


@forms.rewrite("log_loss", "rank_loss", "window")
def loss(row, *inputs):
    name = row.work.replace("_loss", "Loss")
    return calling(name, inputs, [], *(inputs[i].shape for i in row.wrt))


@forms.own("dense_sum")
def dense_sum(row, x):
    (axes,) = row.options
    if axes == (0, 2):
        outer = calling("sumEachColumn", [x], x.shape[1:])

        def call():
            y = wrap(aligned(x.shape[1:2], x.dtype))
            library.sumEachRow(byref(outer()[0]), byref(y))
            return [y]

        return call
    name = {(0,): "sumEachColumn", (1,): "sumEachRow", (0, 1): "sumAll"}[axes]
    return calling(name, [x], np.delete(x.shape, axes).tolist())


@forms.rewrite("put_add", "put_set")
def put(row, x, values, *rest):
    name = row.work.removeprefix("put_") + ("Rows" if values.ndim == 2 else "Cells")
    return calling(name, [x, values, *rest], x.shape, x.shape, values.shape)


@forms.own("transpose")
def transpose(row, *inputs):
    operands, Operands = [*map(operand, inputs)], Operand * len(inputs)

    def call():
        results = Operands()
        library.transpose(len(inputs), Operands(*operands), results)
        return results

    return call


@forms.own("sparse_sum")
def sparse_sum(row, a, g=None, by_row="multiplyByOnes"):
    (axis,) = row.options[0]
    forward = calling(by_row if axis else "sumSparseColumns", [a], [a.shape[1 - axis]])
    if g is None:
        return forward
    return joined(forward, calling("gather", [g, entry_rows(a) if axis else a.indices], [a.nnz]))


@forms.rewrite("sparse_sum")
def sum_values(row, a, g=None):
    return sparse_sum(row, a, g, "sumSparseRows") if row.options == ((1,),) else None


@forms.rewrite("slice")
def slice_values(row, a, g=None):
    sources = windowed(a).data
    forward = calling("gather", [a, sources], sources.shape)
    return forward if g is None else joined(forward, calling("scatter", [g, sources], [a.nnz]))


@forms.rewrite("reshape")
def reshape_values(row, *inputs):
    return joined(*(calling("copyValues", [x], [x.nnz]) for x in inputs))


@forms.own("spmm")
def spmm(row, p, v, g=None):
    if g is None:
        return calling("spmm", [p, v], [p.shape[0], v.shape[1]])
    return calling("spmmGradients", [p, v, g, transposed(p)], g.shape, [p.nnz], v.shape)


@forms.rewrite("sddmm")
def sddmm(row, p, q, k):
    return calling("sddmm", [p, q, k], [p.nnz])


@forms.rewrite("attention")
def attention(row, p, q, k, v, g):
    return calling("attention", [p, q, k, v, g, transposed(p)], g.shape, q.shape, k.shape, v.shape)
