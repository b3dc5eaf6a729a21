"""Made the samples in Inputs: `freeze.py Inputs/vN`. Every expected value comes from NumPy.

Frozen samples never change. For a later version of the dialect, add to this script and freeze
another folder.
"""

import math
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import scipy.io
import scipy.sparse

OPT = Path(__file__).resolve().parents[2] / "build/release/bin/skerry-opt"
FILES = set()
ELEMENTS = {"b1": "i1", "c8": "complex<f32>", "c16": "complex<f64>"}
ELEMENTS |= {f"u{size}": f"ui{8 * size}" for size in (1, 2, 4, 8)}


@dataclass
class Value:
    """A tensor in full. If it is sparse, `stored` marks the cells of its sparse axes."""

    array: np.ndarray
    stored: np.ndarray | None = None
    format: str = "csr"
    index: str = "i32"
    name: str = ""

    @property
    def values(self):
        return self.array if self.stored is None else self.array[self.stored]

    @property
    def type(self):
        dtype = self.array.dtype
        element = ELEMENTS.get(dtype.str[1:], f"{dtype.kind}{8 * dtype.itemsize}")
        if self.stored is not None:
            dense = self.array.ndim - self.stored.ndim
            blocks = f", dense_dims = {dense}" if dense else ""
            element += f", #skerry.{self.format}<{self.index}{blocks}>"
        return f"tensor<{'?x' * self.array.ndim}{element}>"

    def like(self, array):
        return Value(array, self.stored, self.format, self.index)

    def get_arrays(self):
        """As the file of a result holds them."""
        if self.stored is None:
            return {"data": self.array}
        index = f"int{self.index[1:]}"
        coords = np.array(self.stored.nonzero(), index)
        arrays = {"format": np.bytes_(self.format), "shape": np.array(self.array.shape)}
        arrays |= {"data": self.values, "_is_array": np.True_}
        if self.format == "csr":
            offsets = np.append(0, self.stored.sum(-1).cumsum()).astype(index)
            return arrays | {"indptr": offsets, "indices": coords[-1]}
        if self.array.ndim == self.stored.ndim == 2:
            return arrays | {"row": coords[0], "col": coords[1]}
        return arrays | {"coords": coords}


class Sample:
    """A program that returns the result of each op. Its arguments are named as its files."""

    def __init__(self, name, functions=""):
        self.name, self.functions = name, functions
        self.arguments, self.lines, self.results = {}, [], []

    def op(self, op, operands, results, attributes=""):
        results = results if isinstance(results, list) else [results]
        results = [x if isinstance(x, Value) else Value(np.asarray(x)) for x in results]
        for x in results:
            x.name = f"%{len(self.results)}"
            self.results.append(x)
        self.arguments |= {x.name: x.type for x in operands if x.name[1:] in FILES}
        inside = ", ".join([x.name for x in operands] + [attributes] * bool(attributes))
        types = [", ".join(x.type for x in side) for side in (operands, results)]
        names = ", ".join(x.name for x in results)
        self.lines.append(f"{names} = skerry.{op}({inside}) : ({types[0]}) -> ({types[1]})")
        return results[0]

    def freeze(self):
        arguments = ", ".join(f"{name}: {kind}" for name, kind in self.arguments.items())
        types = ", ".join(x.type for x in self.results)
        end = f"return {', '.join(x.name for x in self.results)} : {types}"
        body = "".join(f"  {line}\n" for line in [*self.lines, end])
        text = f"{self.functions}func.func @main({arguments}) -> ({types}) {{\n{body}}}\n"
        Path(f"{self.name}.mlir").write_text(abbreviate(text))
        for flag, suffix in [("--mlir-print-op-generic", "generic"), ("--emit-bytecode", "mlirbc")]:
            command = [OPT, f"{self.name}.mlir", flag, "-o", f"{self.name}.{suffix}"]
            subprocess.run(command, check=True)
        expected = {
            f"{position}.{key}": array
            for position, x in enumerate(self.results)
            for key, array in x.get_arrays().items()
        }
        np.savez_compressed(f"{self.name}.expected.npz", **expected)


def abbreviate(text):
    def get_alias(kind):
        words = re.findall(r"csr|coo|dense|complex|u?[if]\d+", kind)
        return f"!{'_'.join(words)}_{kind.count('?')}d"

    pattern = r"tensor<(?:[^<>]|<[^<>]*>)*>"
    aliases = "".join(
        f"{get_alias(kind)} = {kind}\n" for kind in sorted({*re.findall(pattern, text)})
    )
    text = re.sub(pattern, lambda match: get_alias(match[0]), text)
    return aliases + "\n" + re.sub(r"-> \((!\w+)\)", r"-> \1", text)


def given(name, array, *sparse):
    """An argument, and its file."""
    x = Value(np.asarray(array), *sparse, name=f"%{name}")
    FILES.add(name)
    if x.stored is None:
        np.save(f"inputs/{name}.npy", x.array)
        return x
    x.array[~x.stored] = 0
    if x.array.ndim > 2:
        np.savez(f"inputs/{name}.npz", **x.get_arrays())
    elif x.format == "csr":
        scipy.sparse.save_npz(f"inputs/{name}.npz", scipy.sparse.csr_array(x.array))
    else:
        scipy.io.mmwrite(f"inputs/{name}.mtx", scipy.sparse.coo_array(x.array))
    return x


random = np.random.default_rng(1)


def draw(*shape):
    return random.uniform(-0.9, 0.9, shape)


def make_unary(a, b, x, g):
    s = Sample("unary")
    v, erf = a.array, np.vectorize(math.erf)
    from_x = {
        "sin": (np.sin(v), np.cos(v)),
        "tan": (np.tan(v), np.cos(v) ** -2),
        "asin": (np.arcsin(v), (1 - v * v) ** -0.5),
        "atan": (np.arctan(v), 1 / (1 + v * v)),
        "sinh": (np.sinh(v), np.cosh(v)),
        "asinh": (np.arcsinh(v), (1 + v * v) ** -0.5),
        "atanh": (np.arctanh(v), 1 / (1 - v * v)),
        "log1p": (np.log1p(v), 1 / (1 + v)),
        "square": (v * v, 2 * v),
        "abs": (abs(v), np.sign(v)),
        "erf": (erf(v), 2 / np.sqrt(np.pi) * np.exp(-v * v)),
        "leaky_relu": (np.where(v < 0, 0.01 * v, v), np.where(v < 0, 0.01, 1)),
    }
    for op, (value, slope) in from_x.items():
        s.op(op, [a], a.like(value))
        s.op(f"{op}_grad", [a, b], a.like(b.array * slope))
    s.op("leaky_relu", [a], a.like(np.where(v < 0, 0.2 * v, v)), "alpha = 0.2")
    s.op("pow", [a], a.like(v**3), "factor = 3")
    s.op("pow_grad", [a, g], a.like(g.array * 3 * v * v), "factor = 3")

    v = 10 * x.array
    wide = s.op("scale", [x], v, "scale = 10.0")
    positive = s.op("add_scalar", [wide], v + 9, "value = 9")
    for op, operand, value, slope in [
        ("tanh", x, np.tanh(x.array), np.cosh(x.array) ** -2),
        ("expm1", x, np.expm1(x.array), np.exp(x.array)),
        ("sqrt", positive, np.sqrt(v + 9), 0.5 / np.sqrt(v + 9)),
        ("relu", wide, np.maximum(v, 0), v > 0),
        ("relu6", wide, np.clip(v, 0, 6), (v > 0) & (v < 6)),
    ]:
        s.op(f"{op}_grad", [s.op(op, [operand], value), g], g.array * slope)
    s.op("log", [positive], np.log(v + 9))
    s.op("sigmoid", [wide], 1 / (1 + np.exp(-v)))
    for op, function in {"cos": np.cos, "cosh": np.cosh, "exp": np.exp, "sign": np.sign}.items():
        s.op(op, [a], a.like(function(a.array)))
    s.op("neg", [a], a.like(-a.array))
    s.op("scale", [a], a.like(a.array + 0.1), "bias = 0.1")
    s.op("scale", [a], a.like(2 * (a.array + 1)), "scale = 2, bias = 1, bias_after_scale = false")
    s.op("isnan", [s.op("sqrt", [a], a.like(np.sqrt(a.array)))], a.like(a.array < 0))
    narrow = s.op("cast", [a], Value(a.array.astype(np.float32), a.stored, "csr", "i64"))
    s.op("cast_grad", [a, narrow], a.like(narrow.array.astype(float)))
    s.op("cast", [wide], v.astype(np.float16))
    s.op("cast", [wide], np.maximum(v, 0).astype(np.uint8))
    s.op("cast", [wide], v.astype(np.int8))
    integers = s.op("cast", [wide], v.astype(np.int16))
    s.op("div_scalar", [integers], (integers.array / 2).astype(np.int16), "value = 2")
    return s


def make_binary(a, b, x, g):
    s = Sample("binary")
    row = given("row", draw(4))
    c = s.op("to_sparse", [b], Value(b.array, b.stored))
    s.op("add", [a, c], Value(a.array + c.array, a.stored | c.stored))
    s.op("sub", [a, c], Value(a.array - c.array, a.stored | c.stored))
    s.op("mul", [a, c], Value(a.array * c.array, a.stored & c.stored))
    s.op("div", [a, row], a.like(a.array / row.array))
    s.op("maximum", [x, row], np.maximum(x.array, row.array))
    for predicate in ["eq", "ne", "lt", "le", "gt", "ge"]:
        holds = getattr(x.array, f"__{predicate}__")(row.array)
        condition = s.op("compare", [x, row], holds, f'predicate = "{predicate}"')
    s.op("select", [condition, x, g], np.where(condition.array, x.array, g.array))
    z = s.op("complex", [x, g], x.array + 1j * g.array)
    for op, function in {"conj": np.conj, "real": np.real, "imag": np.imag, "abs": abs}.items():
        s.op(op, [z], function(z.array))
    s.op("sin_grad", [z, z], z.array * np.cos(z.array).conj())
    s.op("cast", [z], z.array.astype(np.complex64))

    p, y = given("pred", abs(draw(3, 4))), given("label", 1.0 * (draw(3, 4) > 0))
    d, t, dout = x.array - p.array, 2 * y.array - 1, g.array
    s.op("rank_loss", [y, x, p], np.logaddexp(0, d) - y.array * d)
    dleft = dout * (1 / (1 + np.exp(-d)) - y.array)
    s.op("rank_loss_grad", [y, x, p, g], [dleft, -dleft])
    likelihood = np.where(y.array, p.array, 1 - p.array)
    s.op("log_loss", [p, y], -np.log(likelihood + 1e-4))
    s.op("log_loss_grad", [p, y, g], -dout * t / (likelihood + 0.01), "epsilon = 0.01")
    score = s.op("scale", [x], 3 * x.array, "scale = 3")
    s.op("hinge_loss", [score, y], np.maximum(0, 1 - score.array * t))
    s.op("hinge_loss_grad", [score, y, g], -dout * t * (score.array * t < 1))
    norm = s.op("l1_norm", [a], abs(a.array).sum())
    s.op("l1_norm_grad", [a, norm], a.like(norm.array * np.sign(a.array)))
    return s


def make_shapes(a, b, x, g):
    s = Sample("shapes")
    t = s.op("transpose", [a], Value(a.array.T, a.stored.T), "perm = [1, 0]")
    s.op("transpose_grad", [t], a.like(a.array), "perm = [1, 0]")
    flat = Value(b.array.ravel(), b.stored.ravel(), "coo", "i64")
    s.op("reshape_grad", [x, s.op("reshape", [b], flat, "shape = [-1]")], b.array)
    cube = s.op("reshape", [x], x.array.reshape(3, 2, 2), "shape = [0, 2, -1]")
    s.op("transpose", [cube], cube.array.transpose(1, 2, 0), "perm = [1, -1, 0]")
    window = "axes = [-1], starts = [1], ends = [-1]"
    inside = s.op("slice", [a], Value(a.array[:, 1:-1], a.stored[:, 1:-1]), window)
    s.op("slice_grad", [a, inside], a.like(a.array * [0, 1, 1, 0]), window)
    s.op("reverse", [x], x.array[:, ::-1], "axes = [1]")
    s.op("pad", [x], np.pad(x.array, [(1, 0), (2, 1)]), "low = [1, 2], high = [0, 1]")
    padded = np.pad(x.array, [(0, 1), (0, 0)], constant_values=0.5)
    s.op("pad", [x], padded, "low = [0, 0], high = [1, 0], value = 0.5")
    tiles = s.op("broadcast", [x], np.tile(x.array, (2, 3)), "repeats = [2, 3]")
    s.op("broadcast_grad", [x, tiles], 6 * x.array, "repeats = [2, 3]")
    s.op("constant", [], np.int64(2**53 + 1), f"value = {2**53 + 1}")
    s.op("reduce_sum", [x], x.array.sum())
    sums = s.op("reduce_sum", [a], a.array.sum(0), "axes = [0]")
    s.op("reduce_sum_grad", [a, sums], a.like(np.tile(sums.array, (3, 1))), "axes = [0]")
    rows = Value(b.array.sum(1, keepdims=True), b.stored.any(1, keepdims=True), "coo", "i64")
    s.op("reduce_sum", [b], rows, "axes = [1], keep_dim = true")

    i, mask = given("rows", np.array([2, 0, -1], np.int32)), given("mask", x.array > 0)
    s.op("index", [x, i], x.array[i.array])
    s.op("index", [g, mask], g.array[mask.array])
    s.op("reduce_sum", [mask], mask.array.sum(1), "axes = [1]")
    first, second, last = g.array
    s.op("index_put", [x, g, i], np.array([second, x.array[1], last]))
    added = x.array + [second, 0 * first, first + last]
    s.op("index_put", [x, g, i], added, "accumulate = true")
    kept, gathered = g.array * [[0], [1], [0]], g.array[i.array]
    s.op("index_put_grad", [x, x, g, i], [kept, gathered])
    s.op("index_put_grad", [x, x, g, i], [g.array, gathered], "accumulate = true")
    lasts = gathered * [[0], [1], [1]]
    s.op("index_put_grad", [x, x, g, i], [kept, lasts], "last_write_only = true")
    return s


CSR, DENSE = "tensor<?x?xf64, #skerry.csr<i32>>", "tensor<?x?xf64>"
FUNCTIONS = """\
func.func private @sine(%x: !Dense) -> !Dense {
  %y = skerry.sin(%x) : !Dense
  return %y : !Dense
}

func.func private @model(%a: !Csr, %x: !Dense) -> tensor<f64> {
  %s = call @sine(%x) : (!Dense) -> !Dense
  %p = skerry.mul(%a, %s) : (!Csr, !Dense) -> !Csr
  %sum = skerry.reduce_sum(%p) : (!Csr) -> tensor<f64>
  return %sum : tensor<f64>
}

func.func private @slope(%x: !Dense) -> !Dense {
  %y, %dx = skerry.grad(%x, callee = @sine, wrt = [0]) : (!Dense) -> (!Dense, !Dense)
  return %dx : !Dense
}

""".replace("!Csr", CSR).replace("!Dense", DENSE)


def make_sparse(a, b, x, g):
    s = Sample("sparse", FUNCTIONS)
    sine, cosine = np.sin(x.array), np.cos(x.array)
    gradients = [(a.array * sine).sum(), a.array * cosine, a.like(sine)]
    s.op("grad", [a, x], gradients, "callee = @model, wrt = [1, 0]")
    s.op("grad", [x, g], [cosine, -g.array * sine], "callee = @slope, wrt = [0]")

    dense = s.op("to_dense", [b], b.array)
    s.op("to_sparse", [dense], b.like(b.array))
    values = s.op("values", [a], a.values)
    s.op("with_values", [a, s.op("neg", [values], -a.values)], a.like(-a.array))
    s.op("mask_as", [b, a], a.like(b.array))
    blocks = given("blocks", draw(3, 4, 2), a.stored, "coo", "i32")
    s.op("reduce_sum", [blocks], Value(blocks.array.sum(2), a.stored, "coo"), "axes = [2]")
    s.op("exp", [blocks], blocks.like(np.exp(blocks.array)))
    batch = given("batch", draw(2, 3, 4), np.array([a.stored, b.stored]), "csr", "i64")
    swapped = Value(batch.array.swapaxes(1, 2), batch.stored.swapaxes(1, 2), "csr", "i64")
    s.op("transpose", [batch], swapped, "perm = [0, 2, 1]")

    w = given("weights", draw(4, 4))
    s.op("matmul", [a, w], a.array @ w.array)
    s.op("matmul", [x, w], x.array @ w.array)
    s.op("masked_matmul", [x, w, b], b.like(x.array @ w.array))
    powers = np.exp(a.array) * a.stored
    s.op("softmax", [a], a.like(powers / powers.sum(1, keepdims=True)))
    s.op("log_softmax", [x], x.array - np.log(np.exp(x.array).sum(1, keepdims=True)))

    s.lines += ["%one = arith.constant 1 : index", f"%n = tensor.dim %x, %one : {x.type}"]
    n = SimpleNamespace(name="%n", type="index")
    at, terms = given("at", [[3, 0, 3]]), given("terms", [1.0, 2.0, 4.0])
    vector = np.array([2.0, 0, 0, 5])
    s.op("from_coo", [at, terms, n], Value(vector, vector != 0, "coo"))
    s.op("constant", [n], np.full(4, 0.1, np.float32), "value = 0.1")
    return s


def make_arithmetic(a, b, x, g):
    s = Sample("arithmetic")
    v, w = x.array, g.array
    large = s.op("add_scalar", [x], v + 2, "value = 2")
    s.op("erfc", [a], a.like(np.vectorize(math.erfc)(a.array)))
    for op in ["acosh", "log2", "log10", "cbrt", "floor", "rint"]:
        s.op(op, [large], getattr(np, op)(large.array))
    s.op("acos", [x], np.acos(v))
    for op, function in {"rem": np.fmod, "atan2": np.atan2, "copysign": np.copysign}.items():
        s.op(op, [x, g], function(v, w))
    s.op("minimum", [x, g], np.minimum(v, w))
    s.op("power", [large, g], large.array**w)
    s.op("stop_gradient", [a], a.like(a.array))
    s.op("fail_if", [s.op("isnan", [x], np.isnan(v))], np.isnan(v), 'message = "a NaN"')

    bits = s.op("bitcast", [x], v.view(np.uint64))
    counts = given("counts", np.array([0, 1, 31, 63], np.uint64))
    for op in ["bitwise_and", "bitwise_or", "bitwise_xor"]:
        s.op(op, [bits, counts], getattr(np, op)(bits.array, counts.array))
    s.op("shift_left", [bits, counts], bits.array << counts.array)
    s.op("shift_right", [bits, counts], bits.array >> counts.array)
    s.op("cast", [bits], bits.array.astype(np.uint32))
    s.op("cast", [bits], bits.array.astype(np.uint16))
    return s


def make_order(a, b, x, g):
    s = Sample("order")
    v, w = x.array, g.array
    rows = given("rows", np.array([2, 0, -1], np.int32))
    for name, function in {"max": np.maximum, "min": np.minimum}.items():
        s.op(f"reduce_{name}", [x], function.reduce(v, None))
        kept = function.reduce(v, 1, keepdims=True)
        s.op(f"reduce_{name}", [x], kept, "axes = [-1], keep_dim = true")
        function.at(changed := v.copy(), rows.array, w)
        s.op(f"index_{name}", [x, g, rows], changed)
    s.op("cumsum", [x], v.cumsum(0), "axis = 0")
    s.op("cumprod", [x], v.cumprod(1), "axis = -1")
    s.op("argsort", [x], v.argsort())
    s.op("argsort", [x], (-v).argsort(), "descending = true")
    edges = given("edges", np.sort(v[0]))
    s.op("searchsorted", [edges, x], edges.array.searchsorted(v))
    s.op("searchsorted", [edges, x], edges.array.searchsorted(v, "right"), "right = true")

    s.op("concatenate", [x, g, x], np.hstack([v, w, v]), "axis = 1")
    s.op("roll", [x], np.roll(v, (1, -2), (1, 0)), "shifts = [1, -2], axes = [1, 0]")
    s.lines += ["%zero = arith.constant 0 : index", "%three = arith.constant 3 : index"]
    zero, three = (SimpleNamespace(name=name, type="index") for name in ("%zero", "%three"))
    s.op("strided_slice", [x, three, zero], v[:, 3:0:-2], "axis = 1, step = -2")
    s.op("strided_slice", [a, zero, three], Value(a.array[:, :3], a.stored[:, :3]), "axis = 1")
    columns = s.op("iota", [three], np.arange(3))
    s.op("index", [a, rows, columns], a.array[rows.array, columns.array])
    s.op("coordinates", [a], a.stored.nonzero()[1], "axis = 1")
    s.op("offsets", [b], np.append(0, b.stored.sum(1).cumsum()))
    return s


CALLEES = """func.func private @sine(%x: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %y = skerry.sin(%x) : tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}
func.func private @pass_on(%y: tensor<?x?xf64>, %g: tensor<?x?xf64>, %x: tensor<?x?xf64>)
    -> tensor<?x?xf64> {
  return %g : tensor<?x?xf64>
}
func.func private @straight(%x: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %y = skerry.custom_vjp(%x, callee = @sine, backward = @pass_on, wrt = [0]) : tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}
func.func private @add_row(%sum: tensor<?xf64>, %row: tensor<?xf64>)
    -> (tensor<?xf64>, tensor<?xf64>) {
  %next = skerry.add(%sum, %row) : tensor<?xf64>
  return %next, %sum : tensor<?xf64>, tensor<?xf64>
}
func.func private @is_large(%x: tensor<?x?xf64>) -> tensor<i1> {
  %most = skerry.reduce_max(%x) : (tensor<?x?xf64>) -> tensor<f64>
  %half = skerry.constant(value = 0.5) : tensor<f64>
  %y = skerry.compare(%most, %half, predicate = "gt") : (tensor<f64>, tensor<f64>) -> tensor<i1>
  return %y : tensor<i1>
}
"""


def make_functions(a, b, x, g):
    s = Sample("functions", CALLEES)
    v, w = x.array, g.array
    s.op("jvp", [x, g], [np.sin(v), np.cos(v) * w], "callee = @sine, wrt = [0]")
    s.op("grad", [x, g], [np.sin(v), w], "callee = @straight, wrt = [0]")
    s.op("checkpoint", [x], np.sin(v), "callee = @sine")
    row = s.op("reduce_sum", [g], w.sum(0), "axes = [0]")
    batched = "callee = @add_row, mapped = [1], shared = [1]"
    s.op("vmap", [row, x], [row.array + v, row.array], batched)
    s.lines.append("%three = arith.constant 3 : index")
    operands = [SimpleNamespace(name="%three", type="index"), row, x]
    scan, last = "callee = @add_row, carried = 1, scanned = 1", row.array + v.sum(0)
    s.op("scan", operands, [last, row.array + v.cumsum(0) - v], scan)
    s.op("scan", operands, [last, last - v.cumsum(0)], scan + ", reverse = true, checkpoints = 2")
    small = v
    while small.max() > 0.5:
        small = np.sin(small)
    s.op("while_loop", [x], small, "condition = @is_large, callee = @sine, carried = 1")
    s.op("after", [x, g], v)
    s.lines.append("%yes = arith.constant dense<true> : tensor<i1>")
    operands[:2] = [SimpleNamespace(name="%yes", type="tensor<i1>")]
    s.op("cond", operands, np.sin(v), "on_true = @sine, on_false = @straight")
    return s


def make_algebra(a, b, x, g):
    s = Sample("algebra")
    t = s.op("transpose", [a], Value(a.array.T, a.stored.T), "perm = [1, 0]")
    gram = s.op("matmul", [a, t], Value(a.array @ t.array, a.stored @ t.stored))
    subscripts = 'subscripts = "ij,kj,kl->il"'
    s.op("einsum", [b, x, g], b.array @ x.array.T @ g.array, subscripts)
    keep = given("keep", a.values > 0)
    s.op("prune", [a, keep], Value(np.maximum(a.array, 0), a.array > 0))
    s.op("solve", [gram, x], np.linalg.solve(gram.array, x.array))
    s.op("solve_triangular", [gram, x], np.linalg.solve(np.triu(gram.array), x.array))
    unit = np.linalg.solve(np.tril(gram.array, -1) + np.eye(3), x.array)
    s.op("solve_triangular", [gram, x], unit, "lower = true, unit_diagonal = true")
    column = s.op("reduce_sum", [x], x.array.sum(1), "axes = [1]")
    solution = np.linalg.solve(gram.array, column.array)
    s.op("cg", [gram, column], solution, "rtol = 1e-14, maxiter = 20")
    s.op("gmres", [gram, column, column], solution, "guess = true, rtol = 1e-14, restart = 3")
    return s


def make_grids(a, b, x, g):
    s, stored = Sample("grids"), np.array([[1, 1, 0, 0, 0, 1, 0]], bool)
    line = given("line", draw(1, 7, 2), stored, "coo")
    w, bias = given("taps", draw(3, 2, 2)), given("bias", draw(2))

    def slide(cells, before, after):
        padding = [(0, 0), (before, after), (0, 0)][: cells.ndim]
        return np.lib.stride_tricks.sliding_window_view(np.pad(cells, padding), 3, 1)

    def at(cells, array):
        return Value(array * cells[..., None], cells, "coo")

    windows, counts = slide(line.array, 1, 1), slide(stored, 1, 1).sum(-1)
    y = np.einsum("nict,tck->nik", windows, w.array)
    s.op("subm_conv", [line, w, bias], at(stored, y + bias.array))
    reached = counts[:, ::2] > 0
    coarse = s.op("conv", [line, w], at(reached, y[:, ::2]), "stride = [2], padding = [1]")
    grouped = np.einsum("nict,tc->nic", windows, w.array[:, 0])
    thin = s.op("slice", [w], w.array[:, :1], "axes = [1], starts = [0], ends = [1]")
    s.op("conv", [line, thin], at(counts > 0, grouped), "same = true, groups = 2")
    spaced = np.zeros_like(y)
    spaced[:, ::2] = coarse.array
    back = np.einsum("nict,tck->nik", slide(spaced, 1, 1), w.array[::-1])
    s.op("conv_transpose", [coarse, w, line], at(stored, back), "stride = [2], same = true")
    most = windows.max(-1, where=slide(stored, 1, 1)[:, :, None], initial=-1)
    s.op("max_pool", [line], at(counts > 0, most), "kernel = [3], stride = [1], padding = [1, 1]")
    counts = slide(stored, 0, 2).sum(-1)[:, ::3]
    mean = slide(line.array, 0, 2).sum(-1)[:, ::3] / np.maximum(counts, 1)[..., None]
    s.op("avg_pool", [line], at(counts > 0, mean), "kernel = [3], ceil_mode = true")
    powers = np.exp(a.array) * a.stored
    s.op("softmax", [a], a.like(powers / powers.sum(0)), "axis = 0")
    return s


#: For each version, the samples of what it added.
VERSIONS = {
    "v1": [make_unary, make_binary, make_shapes, make_sparse],
    "v2": [make_arithmetic, make_order, make_functions, make_algebra, make_grids],
}

if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    os.chdir(sys.argv[1])
    Path("inputs").mkdir()
    pattern = np.array([[1, 0, 1, 0], [0, 1, 1, 1], [1, 1, 0, 0]], bool)
    shared = [
        given("csr", draw(3, 4), pattern),
        given("coo", draw(3, 4), np.roll(pattern, 1, 1) & [[True], [False], [True]], "coo", "i64"),
        given("x", draw(3, 4)),
        given("dout", draw(3, 4)),
    ]
    with np.errstate(invalid="ignore"):
        for make in VERSIONS[Path.cwd().name]:
            make(*shared).freeze()
