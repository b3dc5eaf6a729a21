"""Sparse kernels, each written in `linalg` and in Skerry's ops."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

#: By a row's name: its subscripts, of which the first operand's are sparse, and Skerry's ops.
KERNELS = {
    "SpMV": ("ij,j->i", "%y = skerry.matmul(%x0, %x1) : (!X0, !X1) -> !Y"),
    "SpMM": ("ij,jk->ik", "%y = skerry.matmul(%x0, %x1) : (!X0, !X1) -> !Y"),
    "SDDMM": (
        "ij,ik,jk->ij",
        """%t = skerry.transpose(%x2, perm = [1, 0]) : (!X2) -> tensor<?x?xf32>
  %p = skerry.matmul(%x1, %t) : (!X1, tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = skerry.mul(%x0, %p) : (!X0, tensor<?x?xf32>) -> !Y""",
    ),
    "sparse sum": ("ij->", "%y = skerry.reduce_sum(%x0) : (!X0) -> !Y"),
    "MTTKRP": (
        "ijl,jk,lk->ik",
        '%y = skerry.einsum(%x0, %x1, %x2, subscripts = "ijl,jk,lk->ik") : (!X0, !X1, !X2) -> !Y',
    ),
}
LEVELS = {
    2: "(i, j) -> (i : dense, j : compressed)",
    3: "(i, j, l) -> (i : compressed, j : compressed, l : compressed)",
}


@dataclass
class Problem:
    subscripts: list
    ops: str
    extents: dict
    operands: list

    @property
    def gives_sparse(self):
        return self.subscripts[-1] == self.subscripts[0]

    def program(self, body):
        """`@main` takes %x0 of the type !X0, and so on, and gives the %y of `body`."""
        levels = LEVELS[len(self.subscripts[0])]
        text = (
            f"#sparse = #sparse_tensor.encoding<{{map = {levels}, posWidth = 32, crdWidth = 32}}>\n"
        )
        for name, axes in zip([*self.types, "!Y"], self.subscripts, strict=True):
            shape = "".join(f"{self.extents[axis]}x" for axis in axes)
            text += f"{name} = tensor<{shape}f32{', #sparse' * (axes == self.subscripts[0])}>\n"
        arguments = ", ".join(f"%x{i}: {type}" for i, type in enumerate(self.types))
        return text + f"func.func @main({arguments}) -> !Y {{\n  {body}\n  return %y : !Y\n}}\n"

    @property
    def types(self):
        return [f"!X{i}" for i in range(len(self.operands))]

    @property
    def linalg(self):
        loops, count = sorted({*"".join(self.subscripts)}, key="ijlk".index), len(self.operands)
        maps = ", ".join(
            f"affine_map<({', '.join(loops)}) -> ({', '.join(axes)})>" for axes in self.subscripts
        )
        kinds = ", ".join(
            '"parallel"' if x in self.subscripts[-1] else '"reduction"' for x in loops
        )
        products = "".join(f"%p{i} = arith.mulf %p{i - 1}, %c{i} : f32\n" for i in range(1, count))
        start = "tensor.empty()" if self.gives_sparse else "arith.constant dense<0.0>"
        return f"""%start = {start} : !Y
  %y = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
      ins({", ".join(f"%x{i}" for i in range(count))} : {", ".join(self.types)})
      outs(%start : !Y) {{
  ^bb0(%p0: f32, {"".join(f"%c{i}: f32, " for i in range(1, count))}%sum: f32):
    {products} %more = arith.addf %sum, %p{count - 1} : f32
    linalg.yield %more : f32
  }} -> !Y"""


def make_problem(name, scale):
    equation, ops = KERNELS[name]
    subscripts, random = equation.replace("->", ",").split(","), np.random.default_rng(0)
    extents = dict.fromkeys("ijl", max(round(50_000 * scale), 16)) | {"k": 32}
    shapes = [tuple(extents[axis] for axis in axes) for axes in subscripts[:-1]]
    cells = random.integers(shapes[0], size=(20 * extents["i"], len(shapes[0])), dtype=np.int32)
    a = sp.coo_array((random.random(len(cells), np.float32), tuple(cells.T)), shapes[0])
    a.sum_duplicates()
    dense = [random.standard_normal(shape, np.float32) for shape in shapes[1:]]
    return Problem(subscripts, ops, extents, [a.tocsr() if a.ndim == 2 else a, *dense])
