"""The sparse kernels as upstream's sparsifier compiles them, with and without its vectorizer."""

import ctypes
import os
import re
import subprocess
import tempfile
import weakref
from pathlib import Path

import numpy as np

from peers import view

CACHE = Path(os.environ["BENCHMARK_BUILD"], "CMakeCache.txt").read_text()
TOOLS = Path(re.search("^LLVM_DIR:PATH=(.*)", CACHE, re.MULTILINE)[1]).parents[2] / "bin"
libc = ctypes.CDLL(None)


def describe(array):
    """A memref's descriptor."""
    strides = [stride // array.itemsize for stride in array.strides]
    return np.array([array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides])


def list_levels(a):
    """The positions and the coordinates of each compressed level."""
    if a.ndim == 2:
        return [a.indptr, a.indices]
    levels, parents = [], np.array([0])
    for depth in range(1, a.ndim + 1):
        starts = np.flatnonzero(np.diff(a.coords[:depth], prepend=-1).any(0))
        levels += [np.searchsorted(starts, [*parents, a.nnz]), a.coords[depth - 1][starts]]
        parents = starts
    return [x.astype(np.int32) for x in levels]


def add_entry(problem, levels):
    """`@entry` takes the sparse operand's arrays, and gives the result's, with its values first."""
    types = [f"tensor<{len(x)}xi32>" for x in levels]
    names = [f"%level{i}" for i in range(len(levels))]
    dense = [f"%x{i}" for i in range(1, len(problem.operands))]
    values, results, given = f"tensor<{problem.operands[0].nnz}xf32>", "!Y", "%y"
    arguments = zip([*names, "%values", *dense], [*types, values, *problem.types[1:]], strict=True)
    body = f"""%x0 = sparse_tensor.assemble ({", ".join(names)}), %values
      : ({", ".join(types)}), {values} to !X0
  {problem.linalg}"""
    if problem.gives_sparse:
        results, given = "memref<?xf32>, memref<?xi32>, memref<?xi32>", "%v, %p, %c"
        body += """
  %v = sparse_tensor.values %y : !Y to memref<?xf32>
  %p = sparse_tensor.positions %y {level = 1 : index} : !Y to memref<?xi32>
  %c = sparse_tensor.coordinates %y {level = 1 : index} : !Y to memref<?xi32>"""
    return f"""{problem.program("").partition("func.func")[0]}
func.func @entry({", ".join(map(": ".join, arguments))}) -> ({results})
    attributes {{llvm.emit_c_interface}} {{
  {body}
  return {given} : {results}
}}"""


def compile_entry(text, lanes):
    options = f"enable-runtime-library=false vl={lanes} reassociate-fp-reductions=true"
    with tempfile.TemporaryDirectory() as folder:
        code = text.encode()
        for command in [
            ["mlir-opt", f"--sparsifier={options}"],
            ["mlir-translate", "--mlir-to-llvmir"],
            [
                "clang",
                "-O3",
                "-march=native",
                "-w",
                "-shared",
                "-fPIC",
                "-xir",
                "-",
                f"-o{folder}/k.so",
            ],
        ]:
            code = subprocess.check_output([TOOLS / command[0], *command[1:]], input=code)
        return ctypes.CDLL(f"{folder}/k.so")._mlir_ciface_entry


def make_forms(problem):
    a, *dense = problem.operands
    levels = list_levels(a)
    arrays = [*map(np.ascontiguousarray, [*levels, a.data, *dense])]
    shape = (
        [a.nnz] if problem.gives_sparse else [problem.extents[x] for x in problem.subscripts[-1]]
    )

    def make_call(lanes):
        entry = compile_entry(add_entry(problem, levels), lanes)

        def call():
            descriptors = [np.zeros(15, np.int64), *map(describe, arrays)]
            entry(*(x.ctypes for x in descriptors))
            result = view(int(descriptors[0][1]), "f4", *shape)
            for allocated in descriptors[0][: 15 if problem.gives_sparse else 1 : 5]:
                weakref.finalize(result, libc.free, ctypes.c_void_p(int(allocated)))
            return [result]

        return call

    return {"plain": make_call(0), "vectors": make_call(8)}
