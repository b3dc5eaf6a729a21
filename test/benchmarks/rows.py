"""The benchmark's rows: each one's Skerry program and the names of its inputs."""

import re
from dataclasses import dataclass, replace

from inputs import cast, central, reshaped

TYPES = """\
!Scalar = tensor<{element}>
!Vector = tensor<?x{element}>
!Matrix = tensor<?x?x{element}>
!Cube = tensor<?x?x?x{element}>
!Ids = tensor<?xi32>
!Csr = tensor<?x?x{element}, #skerry.csr<i32>>
!Coo = tensor<?x?x{element}, #skerry.coo<i32>>
"""


@dataclass(frozen=True)
class Row:
    name: str
    work: str  # what the peers' forms are registered under
    arguments: str  # as in MLIR, and named as in inputs.py
    result: str  # the type of %y
    body: str
    options: tuple = ()  # what tells the rows of one work apart
    wrt: tuple = ()
    seed: str | None = None  # the incoming gradient's input
    element: str = "f32"
    cached_maps: bool = True  # whether what was derived from a pattern may outlive a call
    from_python: bool = False
    new_values: bool = False  # whether the first input's values differ from call to call
    callees: str = ""
    tolerance: float | None = None  # if the element type's is too strict

    @property
    def parameters(self):
        """The program's input names and their types."""
        pairs = dict(pair[1:].split(": ") for pair in self.arguments.split(", "))
        return pairs | ({self.seed: self.result} if self.seed else {})

    @property
    def slug(self):
        return re.sub(r"\W", "_", self.name)

    @property
    def is_sparse(self):
        return any(name in ["a", "a_abs", "a_coo", "p", "graph"] for name in self.parameters)

    def load(self, inputs):
        """Its inputs, in its element type."""
        tensors = [inputs[name] for name in self.parameters]
        return tensors if self.element == "f32" else [cast(x, self.element) for x in tensors]

    def with_gradient(self, *wrt, seed=None):
        return replace(self, name=self.name + "+g", wrt=wrt, seed=seed)

    def program(self, shape):
        """The text, for a first input of this shape. Only attributes depend on that."""
        body = self.body.strip()
        if "{" in body:
            body = body.format(
                starts=[part.start for part in central(shape)],
                ends=[part.stop for part in central(shape)],
                shape=list(reshaped(shape)),
            )
        head = "private @forward" if self.wrt else "@main"
        text = TYPES.format(element=self.element) + (
            f"{self.callees}\nfunc.func {head}({self.arguments}) -> {self.result} {{\n"
            f"  {body}\n  return %y : {self.result}\n}}\n"
        )
        if not self.wrt:
            return text
        names, types = list(self.parameters), list(self.parameters.values())
        signature = ", ".join(f"%{name}: {type}" for name, type in self.parameters.items())
        results = ", ".join(["%y", *(f"%d{names[i]}" for i in self.wrt)])
        returned = ", ".join([self.result, *(types[i] for i in self.wrt)])
        return text + (
            f"\nfunc.func @main({signature}) -> ({returned}) {{\n"
            f"  {results} = skerry.grad(%{', %'.join(names)}, "
            f"callee = @forward, wrt = {list(self.wrt)})\n"
            f"      : ({', '.join(types)}) -> ({returned})\n"
            f"  return {results} : {returned}\n}}\n"
        )


def unary(op, x="a"):
    return Row(op, "unary", f"%{x}: !Csr", "!Csr", f"%y = skerry.{op}(%{x}) : !Csr", (op,))


def chain(name, x="a", type="!Csr", **fields):
    body = f"""
  %scaled = skerry.scale(%{x}, scale = 1.5) : {type}
  %tanh = skerry.tanh(%scaled) : {type}
  %square = skerry.square(%tanh) : {type}
  %log = skerry.log1p(%square) : {type}
  %y = skerry.reduce_sum(%log) : ({type}) -> !Scalar"""
    return Row(name, "chain", f"%{x}: {type}", "!Scalar", body, **fields).with_gradient(0)


def loss(op, *names):
    body = f"""
  %loss = skerry.{op}(%{", %".join(names)}) : !Vector
  %y = skerry.reduce_sum(%loss) : (!Vector) -> !Scalar"""
    return Row(op, op, ", ".join(f"%{name}: !Vector" for name in names), "!Scalar", body)


def total(name, work, x, type, result, *axes):
    body = f"%y = skerry.reduce_sum(%{x}, axes = {list(axes)}) : ({type}) -> {result}"
    return Row(name, work, f"%{x}: {type}", result, body, (axes,))


def put(name, accumulate, x, values, type, *ids):
    arguments = f"%{x}: !Matrix, %{values}: {type}" + "".join(f", %{i}: !Ids" for i in ids)
    body = f"""
  %y = skerry.index_put(%{x}, %{values}, %{", %".join(ids)}, accumulate = {str(accumulate).lower()})
      : (!Matrix, {type}{", !Ids" * len(ids)}) -> !Matrix"""
    row = Row(name, "put_add" if accumulate else "put_set", arguments, "!Matrix", body)
    return row.with_gradient(0, 1, seed=f"{x}_seed")


def both(row, *wrt, seed):
    return row, row.with_gradient(*wrt, seed=seed)


WINDOW = """
  %padded = skerry.pad(%image, low = [16, 16], high = [16, 16], value = 0.5) : !Matrix
  %reversed = skerry.reverse(%padded, axes = [0, 1]) : !Matrix
  %window = skerry.slice(%reversed, axes = [0, 1], starts = [8, 8], ends = [-24, -24]) : !Matrix
  %scaled = skerry.scale(%window, scale = 1.5, bias = 0.1) : !Matrix
  %erf = skerry.erf(%scaled) : !Matrix
  %y = skerry.reduce_sum(%erf) : (!Matrix) -> !Scalar"""
TRANSPOSE = "%y = skerry.transpose(%a, perm = [1, 0]) : !Csr"
SLICE = "%y = skerry.slice(%a, axes = [0, 1], starts = {starts}, ends = {ends}) : !Csr"
RESHAPE = "%y = skerry.reshape(%a_coo, shape = {shape}) : !Coo"
SPMM = "%y = skerry.matmul(%p, %v) : (!Csr, !Matrix) -> !Matrix"
SDDMM = """
  %kt = skerry.transpose(%k, perm = [1, 0]) : !Matrix
  %y = skerry.masked_matmul(%q, %kt, %p) : (!Matrix, !Matrix, !Csr) -> !Csr"""
ATTENTION = """
  %kt = skerry.transpose(%k, perm = [1, 0]) : !Matrix
  %scores = skerry.masked_matmul(%q, %kt, %p) : (!Matrix, !Matrix, !Csr) -> !Csr
  %scaled = skerry.scale(%scores, scale = 0.125) : !Csr
  %weights = skerry.softmax(%scaled) : !Csr
  %y = skerry.matmul(%weights, %v) : (!Csr, !Matrix) -> !Matrix"""


def product(name, work, left, right, result, *transposed):
    """Each operand is its input's name and its type. `transposed` has a flag for each."""
    body, operands = "", []
    for (x, type), flag in zip([left, right], [*transposed, False], strict=False):
        body += f"  %{x}_t = skerry.transpose(%{x}, perm = [1, 0]) : {type}\n" * flag
        operands.append(f"%{x}_t" if flag else f"%{x}")
    body += f"  %y = skerry.matmul({', '.join(operands)}) : ({left[1]}, {right[1]}) -> {result}"
    arguments = ", ".join(f"%{x}: {type}" for x, type in [left, right])
    return Row(name, work, arguments, result, body, transposed)


def sparse_product(matrix, width=None, transposed=False):
    name = f"{matrix}{'ᵀ' * transposed} × {width or 'vector'}"
    operand = f"{matrix}_{'rows' if transposed else 'columns'}"
    dense = (f"{operand}_{width}", "!Matrix") if width else (operand, "!Vector")
    return product(name, "sparse_product", (matrix, "!Csr"), dense, dense[1], transposed)


def dense_product(name, left, right, transposed=(False, False)):
    a, b = (
        ("_".join(map(str, [x, *shape])), ["!Vector", "!Matrix", "!Cube"][len(shape) - 1])
        for x, shape in [("x", left), ("w", right)]
    )
    return product(name, "matmul", a, b, b[1], *transposed)


TABLE_ROWS = "table", "row_values", "!Matrix", "row_ids"
IMAGE_CELLS = "image", "cell_values", "!Vector", "cell_rows", "cell_columns"

MAIN = [
    *map(unary, ["tanh", "sin", "relu", "asinh"]),
    unary("log1p", "a_abs"),
    chain("chain"),
    chain("small chain", "small", from_python=True),
    loss("log_loss", "prediction", "label").with_gradient(0),
    loss("rank_loss", "label", "left", "right").with_gradient(1, 2),
    total("sum 0", "dense_sum", "square", "!Matrix", "!Vector", 0),
    total("sum 1", "dense_sum", "square", "!Matrix", "!Vector", 1),
    total("sum all", "dense_sum", "square", "!Matrix", "!Scalar", 0, 1),
    total("sum 0,2", "dense_sum", "cube", "!Cube", "!Vector", 0, 2),
    Row("window", "window", "%image: !Matrix", "!Scalar", WINDOW).with_gradient(0),
    put("rows add", True, *TABLE_ROWS),
    put("rows set", False, *TABLE_ROWS),
    put("cells add", True, *IMAGE_CELLS),
    put("cells set", False, *IMAGE_CELLS),
    *both(
        Row("transpose", "transpose", "%a: !Csr", "!Csr", TRANSPOSE, cached_maps=False),
        0,
        seed="transpose_seed",
    ),
    *both(total("column sum", "sparse_sum", "a", "!Csr", "!Vector", 0), 0, seed="column_seed"),
    *both(total("row sum", "sparse_sum", "a", "!Csr", "!Vector", 1), 0, seed="row_seed"),
    *both(Row("slice", "slice", "%a: !Csr", "!Csr", SLICE), 0, seed="slice_seed"),
    *both(Row("reshape", "reshape", "%a_coo: !Coo", "!Coo", RESHAPE), 0, seed="reshape_seed"),
    *both(Row("spmm", "spmm", "%p: !Csr, %v: !Matrix", "!Matrix", SPMM), 0, 1, seed="product_seed"),
    Row("sddmm", "sddmm", "%p: !Csr, %q: !Matrix, %k: !Matrix", "!Csr", SDDMM),
    Row(
        "attention",
        "attention",
        "%p: !Csr, %q: !Matrix, %k: !Matrix, %v: !Matrix",
        "!Matrix",
        ATTENTION,
    ).with_gradient(1, 2, 3, seed="product_seed"),
]

FORMS = [
    chain("f64 chain", element="f64"),
    chain("bf16 chain", element="bf16"),
    chain("complex chain", "a_complex", element="complex<f32>"),
    chain("COO chain", "a_coo", "!Coo"),
    replace(dense_product("bf16 square", (1024, 1024), (1024, 1024)), element="bf16"),
]

LEFT, RIGHT = (True, False), (False, True)
PRODUCTS = [
    *(sparse_product(a, n) for a in ["stencil", "graph", "blocks"] for n in [None, 3, 16, 128]),
    *(sparse_product("graph", n, transposed=True) for n in [None, 16]),
    dense_product("x·v", (2000, 2000), (2000,)),
    dense_product("xᵀ·v", (2000, 2000), (2000,), LEFT),
    dense_product("square", (1024, 1024), (1024, 1024)),
    dense_product("layer", (20_000, 512), (512, 64)),
    dense_product("tall", (100_000, 32), (32, 32)),
    dense_product("narrow", (20_000, 256), (256, 3)),
    dense_product("one row·wᵀ", (1, 2048), (2048, 2048), RIGHT),
    dense_product("32 rows·wᵀ", (32, 2048), (2048, 2048), RIGHT),
    dense_product("xᵀ·y", (4096, 512), (4096, 512), LEFT),
    dense_product("skinny xᵀ·y", (200_000, 16), (200_000, 16), LEFT),
    dense_product("batched", (256, 64, 64), (256, 64, 64)),
]

TIME_STEPS, RESIDUAL = 300, 1e-8
CG = (
    f"%y = skerry.cg(%laplacian, %laplacian_rows, rtol = {RESIDUAL:e}) : (!Csr, !Vector) -> !Vector"
)
GALERKIN = """
  %r = skerry.transpose(%aggregates, perm = [1, 0]) : !Csr
  %half = skerry.matmul(%stencil, %aggregates) : !Csr
  %y = skerry.matmul(%r, %half) : !Csr"""
TRIANGLES = """
  %paths = skerry.masked_matmul(%lower, %lower, %lower) : !Csr
  %y = skerry.reduce_sum(%paths) : (!Csr) -> !Scalar"""
MEMBRANE = "%force = skerry.matmul(%membrane, %u) : (!Csr, !Vector) -> !Vector"
FIVE_POINTS = """
  %p = skerry.pad(%u, low = [1, 1], high = [1, 1]) : !Matrix
  %north = skerry.slice(%p, axes = [0, 1], starts = [0, 1], ends = [-2, -1]) : !Matrix
  %south = skerry.slice(%p, axes = [0, 1], starts = [2, 1], ends = [1000000, -1]) : !Matrix
  %west = skerry.slice(%p, axes = [0, 1], starts = [1, 0], ends = [-1, -2]) : !Matrix
  %east = skerry.slice(%p, axes = [0, 1], starts = [1, 2], ends = [-1, 1000000]) : !Matrix
  %four = skerry.scale(%u, scale = 4.0) : !Matrix
  %three = skerry.sub(%four, %north) : !Matrix
  %two = skerry.sub(%three, %south) : !Matrix
  %one = skerry.sub(%two, %west) : !Matrix
  %force = skerry.sub(%one, %east) : !Matrix"""


def wave(name, suffix, type, force, *others):
    """Leapfrog from rest, and the last state's sum of squares. `others` are matrices."""
    rest = "".join(f", %{x}: !Csr" for x in others)
    step = f"""
func.func private @step(%u: {type}, %old: {type}, %c: {type}{rest}) -> ({type}, {type}) {{
  {force.strip()}
  %pull = skerry.mul(%c, %force) : {type}
  %twice = skerry.scale(%u, scale = 2.0) : {type}
  %drift = skerry.sub(%twice, %old) : {type}
  %new = skerry.sub(%drift, %pull) : {type}
  return %new, %u : {type}, {type}
}}
"""
    operands = ", %".join([f"pulse{suffix}"] * 2 + [f"speed{suffix}", *others])
    body = f"""
  %n = arith.constant {TIME_STEPS} : index
  %u, %old = skerry.scan(%n, %{operands}, callee = @step, carried = 2)
      : (index, {type}, {type}, {type}{", !Csr" * len(others)}) -> ({type}, {type})
  %square = skerry.square(%u) : {type}
  %y = skerry.reduce_sum(%square) : ({type}) -> !Scalar"""
    arguments = f"%speed{suffix}: {type}, %pulse{suffix}: {type}{rest}"
    return Row(
        name, "wave", arguments, "!Scalar", body, callees=step, tolerance=1e-2
    ).with_gradient(0)


def in_f64(name, work, matrices, result, body, vector=None, **fields):
    arguments = [f"%{x}: !Csr" for x in matrices] + [f"%{vector}: !Vector"] * bool(vector)
    return Row(name, work, ", ".join(arguments), result, body, element="f64", **fields)


def first_and_again(row):
    return replace(row, cached_maps=False), replace(row, name=row.name + ", again")


def squared(x):
    body = f"%y = skerry.matmul(%{x}, %{x}) : !Csr"
    return first_and_again(in_f64(f"{x} A·A", "square", [x], "!Csr", body))


def solved(x):
    body = f"%y = skerry.solve(%{x}, %{x}_rows) : (!Csr, !Vector) -> !Vector"
    row = in_f64(f"{x} solve", "solve", [x], "!Vector", body, f"{x}_rows")
    return replace(row, new_values=True, tolerance=1e-8).with_gradient(0, 1, seed=f"{x}_columns")


SCIENCE = [
    in_f64("CG", "cg", ["laplacian"], "!Vector", CG, "laplacian_rows", tolerance=1e-5),
    wave("sparse wave", "", "!Vector", MEMBRANE, "membrane"),
    wave("dense wave", "_grid", "!Matrix", FIVE_POINTS),
    *squared("network"),
    *squared("stencil"),
    *first_and_again(in_f64("Rᵀ·A·R", "galerkin", ["stencil", "aggregates"], "!Csr", GALERKIN)),
    in_f64("triangles", "triangles", ["lower"], "!Scalar", TRIANGLES, cached_maps=False),
    solved("membrane"),
    solved("flow"),
]

ROWS = {row.name: row for row in MAIN + FORMS + PRODUCTS + SCIENCE}
