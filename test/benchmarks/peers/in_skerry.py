"""Skerry, through its C API. A row that is called from Python uses the package instead."""

import ctypes
import os
import time
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p
from functools import partial

import numpy as np
import scipy.sparse as sp
from inputs import ELEMENTS

from peers import Stored, view

CSR, COO = 1, 2
CODES = {"i32": 4, "bf16": 7, "f32": 8, "f64": 9, "complex<f32>": 10}
DTYPES = {code: np.dtype(ELEMENTS[name]) for name, code in CODES.items()}
COPY_VALUES, PEAK_BYTES = 1, 1
Shape = c_int64 * 9


def integers(names):
    return [(name, c_int64) for name in names.split()]


class Type(ctypes.Structure):
    _fields_ = [*integers("element format index denseDims rank"), ("shape", Shape)]


class Indices(ctypes.Structure):
    _fields_ = [*integers("format index rank"), ("shape", Shape), ("count", c_int64)]
    _fields_ += [("offsets", c_void_p), ("coordinates", c_void_p * 9)]


class CompileOptions(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("name", c_char_p), ("entry", c_char_p), ("cpu", c_char_p)]
    _fields_ += integers("gradient gradientCount flags diagnose diagnoseState")


library = ctypes.CDLL(os.environ["BENCHMARK_BUILD"] + "/lib/libSkerry.so")


def bind(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)(("skerry" + name, library))


def bind_fallible(name, *arguments):
    def check(error, *_):
        if error:
            raise RuntimeError(bind("ErrorMessage", c_char_p, c_void_p)(error).decode())

    function = bind(name, c_void_p, *arguments)
    function.errcheck = check
    return function


P, N = c_void_p, c_int64
compile_text = bind_fallible("Compile", c_char_p, c_size_t, P, P)
call_function = bind_fallible("FunctionCall", P, P, P, N, P, N)
create_pattern = bind_fallible("PatternCreate", P, P, N, N, P)
create_tensor = bind_fallible("TensorCreate", P, P, N, N, P, P, N, P)
release_function = bind("FunctionRelease", None, P)
release_pattern = bind("PatternRelease", None, P)
release_tensor = bind("TensorRelease", None, P)
clear_cache = bind("PatternClearCache", None, P)
get_indices = bind("PatternIndices", None, P, P)
get_type = bind("TensorType", POINTER(Type), P)
get_data = bind("TensorData", P, P)
get_pattern = bind("TensorPattern", P, P)
get_statistic = bind("ContextStatistic", N, P, ctypes.c_int)
reset_peak = bind("ContextResetPeak", None, P)
VERSION = "Skerry " + bind("Version", c_char_p)().decode()


class Tensor:
    def __init__(self, handle):
        self._as_parameter_ = c_void_p(handle)

    def __del__(self, release=release_tensor):
        release(self)


def to_skerry(x):
    pattern, tensor, shape = P(), P(), x.shape
    if sp.issparse(x):
        indices = Indices(CSR if x.format == "csr" else COO, CODES["i32"], 2, shape, x.nnz)
        if x.format == "csr":
            indices.offsets, indices.coordinates[1] = x.indptr.ctypes.data, x.indices.ctypes.data
        else:
            indices.coordinates[:2] = [axis.ctypes.data for axis in x.coords]
        create_pattern(None, byref(indices), indices.format, indices.index, byref(pattern))
        x, shape = x.data, ()
    code = next(code for code, dtype in DTYPES.items() if dtype == x.dtype)
    values = x.ctypes.data
    create_tensor(
        None, pattern, code, len(shape), Shape(*shape), values, COPY_VALUES, byref(tensor)
    )
    release_pattern(pattern)
    return Tensor(tensor.value)


def to_numpy(tensor):
    if not isinstance(tensor, Tensor):
        return from_package(tensor)
    type = get_type(tensor).contents
    shape, dtype = tuple(type.shape[: type.rank]), DTYPES[type.element]
    if not (pattern := get_pattern(tensor)):
        return view(get_data(tensor), dtype, *shape)
    indices = Indices()
    get_indices(pattern, byref(indices))
    ones, columns = np.ones(indices.count, bool), view(indices.coordinates[1], "i4", indices.count)
    if type.format == CSR:
        cells = sp.csr_array((ones, columns, view(indices.offsets, "i4", shape[0] + 1)), shape)
    else:
        rows = view(indices.coordinates[0], "i4", indices.count)
        cells = sp.coo_array((ones, (rows, columns)), shape)
    return Stored(cells, view(get_data(tensor), dtype, indices.count))


class Call:
    def __init__(self, row, inputs):
        text = row.program(inputs[0].shape).encode()
        options = CompileOptions(ctypes.sizeof(CompileOptions), cpu=os.environb[b"SKERRY_CPU"])
        self.function = P()
        start = time.perf_counter()
        compile_text(text, len(text), byref(options), byref(self.function))
        self.compile_ms = 1000 * (time.perf_counter() - start)
        self.tensors = [to_skerry(x) for x in inputs]
        self.arguments = (P * len(inputs))(*(tensor._as_parameter_ for tensor in self.tensors))
        self.results = (P * (1 + len(row.wrt)))()
        self.uncached = [] if row.cached_maps else [get_pattern(x) for x in self.tensors]
        self.bits = view(get_data(self.tensors[0]), "u1", 1) if row.new_values else None
        reset_peak(None)

    def __del__(self, release=release_function):
        release(self.function)

    def __call__(self):
        for pattern in self.uncached:
            clear_cache(pattern)
        if self.bits is not None:
            self.bits ^= 1
        arguments, results = self.arguments, self.results
        call_function(self.function, None, arguments, len(arguments), results, len(results))
        return [Tensor(result) for result in results]

    def figures(self):
        return {"compile_ms": self.compile_ms, "peak_bytes": get_statistic(None, PEAK_BYTES)}


def from_package(result):
    return result.to_scipy() if hasattr(result, "to_scipy") else result


def chain_from_python(row, a):
    import skerry

    def chain(x):
        scaled = skerry.scale(x, scale=1.5)
        return skerry.reduce_sum(skerry.log1p(skerry.square(skerry.tanh(scaled))))

    call = partial(skerry.value_and_grad(chain), skerry.SparseTensor(a))
    call.figures = Call(row, [a]).figures
    return call


def sweep(case, operands):
    import skerry

    operands = [skerry.SparseTensor(x) if sp.issparse(x) else x for x in operands]
    return partial(skerry.jit(case.function(copy=False)), *operands)


class forms:
    @staticmethod
    def names(row):
        return {"program": True}

    @staticmethod
    def prepare(name, row, inputs):
        return chain_from_python(row, *inputs) if row.from_python else Call(row, inputs)
