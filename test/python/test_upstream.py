"""Programs in upstream's dialects, against NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.special
import skerry
from samples import assert_close, dense, sparse

LEVELS = {
    "csr": "(i, j) -> (i : dense, j : compressed)",
    "csc": "(i, j) -> (j : dense, i : compressed)",
    "dcsr": "(i, j) -> (i : compressed, j : compressed)",
    "coo": "(i, j) -> (i : compressed(nonunique), j : singleton)",
    "rows": "(i, j) -> (i : compressed, j : dense)",
    "vector": "(i) -> (i : compressed)",
    "csf": "(i, j, k) -> (i : compressed, j : compressed, k : compressed)",
}
PRELUDE = "".join(
    f"#{name} = #sparse_tensor.encoding<{{map = {map}}}>\n" for name, map in LEVELS.items()
)
PRELUDE += "!V = tensor<?xf64>\n!M = tensor<?x?xf64>\n!S = tensor<?x?xf64, #csr>\n"
ELEMENTS = {"f": "f", "i": "i", "b": "i"}


def type_of(x, encoding="csr"):
    element = "i1" if x.dtype == bool else f"{ELEMENTS[x.dtype.kind]}{8 * x.dtype.itemsize}"
    return f"tensor<{'?x' * x.ndim}{element}{f', #{encoding}' * sp.issparse(x)}>"


def to_dense(x):
    return (
        x.toarray() if sp.issparse(x) else x.to_dense() if isinstance(x, skerry.SparseTensor) else x
    )


def run(types, result, body, *operands, grad=()):
    """The arguments are %a, %b and so on, and the result is %y."""
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abcde", types, strict=False))
    text = f"{PRELUDE}func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"
    return skerry.compile(text, grad=grad)(*operands)


def run_generic(maps, body, *operands, encoding="csr", grad=()):
    """`maps` is like "i,j; j -> i". The last operand is the start. Cells are %x0 and so on."""
    inputs, output = maps.split("->")
    loops = sorted({x for x in maps if x in "ijkl"})
    indexing = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({x})>" for x in [*inputs.split(";"), output]
    )
    kinds = ", ".join('"parallel"' if x in output else '"reduction"' for x in loops)
    types = [type_of(x, {1: "vector", 2: encoding}.get(x.ndim, "csf")) for x in operands]
    elements = [x.split(",")[0].rstrip(">").split("x")[-1].removeprefix("tensor<") for x in types]
    names = [f"%{name}" for name in "abcde"[: len(types)]]
    text = f"""%y = linalg.generic {{indexing_maps = [{indexing}], iterator_types = [{kinds}]}}
        ins({", ".join(names[:-1])} : {", ".join(types[:-1])}) outs({names[-1]} : {types[-1]}) {{
      ^bb0({", ".join(f"%x{i}: {x}" for i, x in enumerate(elements))}):
        {body.replace(";", chr(10))}
        linalg.yield %r : {elements[-1]}
      }} -> {types[-1]}"""
    return run(types, types[-1], text, *operands, grad=grad)


A, B, W, X = (
    sparse(5, 4),
    sparse(5, 4).multiply(dense(5, 4) > 0).tocsr() + sp.eye_array(5, 4),
    dense(4, 3),
    dense(5, 4),
)
MULTIPLY_ADD = "%p = arith.mulf %x0, %x1 : f64; %r = arith.addf %x2, %p : f64"


@pytest.mark.parametrize("encoding", ["csr", "csc", "dcsr", "coo"])
def test_a_product_and_its_gradients(encoding):
    start = dense(5, 3)
    y, da, dw = run_generic(
        "i,k; k,j -> i,j", MULTIPLY_ADD, A, W, start, encoding=encoding, grad=(0, 1)
    )
    assert_close(y, A @ W + start)
    assert_close(to_dense(da), W.sum(1) * (A.toarray() != 0))
    assert_close(dw, A.T @ np.ones((5, 3)))


a, b, EMPTY = A.toarray(), B.toarray(), sp.csr_array((5, 4))
CUBE = sp.coo_array(dense(3, 4, 5) * (dense(3, 4, 5) > 0.3))
THREE = (
    "%p = arith.mulf %x0, %x1 : f64; %q = arith.mulf %p, %x2 : f64; %r = arith.addf %x3, %q : f64"
)
NESTS = {
    "sddmm": ("i,j; i,k; j,k -> i,j", THREE, [A, dense(5, 3), W, EMPTY], a * (dense(5, 3) @ W.T)),
    "mttkrp": (
        "i,j,l; j,k; l,k -> i,k",
        THREE,
        [CUBE, W, dense(5, 3), np.zeros((3, 3))],
        np.einsum("ijl,jk,lk->ik", CUBE.toarray(), W, dense(5, 3)),
    ),
    "sparse product": ("i,k; j,k -> i,j", MULTIPLY_ADD, [A, B, sp.csr_array((5, 5))], a @ b.T),
    "inner product": ("i,j; i,j ->", MULTIPLY_ADD, [A, B, np.array(2.0)], 2 + (a * b).sum()),
    "sparse vector": (
        "i,j; j -> i",
        MULTIPLY_ADD,
        [X, sp.coo_array([0, 2.0, 0, 1]), np.zeros(5)],
        X @ [0, 2, 0, 1],
    ),
    "difference": ("i,j; i,j -> i,j", "%r = arith.subf %x0, %x1 : f64", [A, B, EMPTY], a - b),
    "sparse plus dense": (
        "i,j; j -> i,j",
        "%r = arith.addf %x0, %x1 : f64",
        [A, X[0], X],
        a + X[0],
    ),
    "absent cells count": ("i,j -> i,j", "%r = math.cos %x0 : f64", [A, X], np.cos(a)),
    "and under a sum": (
        "i,j -> i",
        "%e = math.exp %x0 : f64; %r = arith.addf %e, %x1 : f64",
        [A, np.zeros(5)],
        np.exp(a).sum(1),
    ),
    "and in a maximum": (
        "i,j -> j",
        "%r = arith.maximumf %x0, %x1 : f64",
        [-abs(A), np.full(4, -9.0)],
        (-abs(a)).max(0),
    ),
    "transpose": ("j,i -> i,j", "%r = arith.negf %x0 : f64", [A, EMPTY.T.tocsr()], -a.T),
    "quotient": ("i,j; i,j -> i,j", "%r = arith.divf %x0, %x1 : f64", [A, X, EMPTY], a / X),
    "product of a row": ("i,j -> i", "%r = arith.mulf %x0, %x1 : f64", [X, np.ones(5)], X.prod(1)),
    "taken away": ("i,j -> i", "%r = arith.subf %x1, %x0 : f64", [A, np.ones(5)], 1 - a.sum(1)),
    "trace": ("i,i ->", "%r = arith.addf %x1, %x0 : f64", [A[:4], np.array(0.0)], a.trace()),
    "correlation": (
        "i + j; j -> i",
        MULTIPLY_ADD,
        [X.ravel(), W[0], np.zeros(18)],
        np.correlate(X.ravel(), W[0]),
    ),
    "position": (
        "i,j -> i,j",
        "%i = linalg.index 1 : index; %n = arith.index_cast %i : index to i64;"
        "%f = arith.sitofp %n : i64 to f64; %r = arith.mulf %x0, %f : f64",
        [A, EMPTY],
        a * np.arange(4),
    ),
    "any": ("i,j -> i", "%r = arith.ori %x0, %x1 : i1", [X > 1, np.zeros(5, bool)], (X > 1).any(1)),
}


@pytest.mark.parametrize("name", NESTS)
def test_a_nest_of_loops(name):
    maps, body, operands, expected = NESTS[name]
    assert_close(to_dense(run_generic(maps, body, *operands)) * 1.0, expected * 1.0)


def test_a_sparse_result_keeps_to_the_entries():
    huge = sp.csr_array(([2.0], ([7], [9])), shape=(10**5, 10**9))
    y = run(["!S"], "!S", "%s = math.sqrt %a : !S\n%y = arith.addf %s, %a : !S", huge)
    assert y.data.tolist() == [2 + 2**0.5]


REALS = np.array([-2.5, -1, -0.5, -0.0, 0.49999999999999994, 0.5, 1.5, 7, np.inf, np.nan])
OTHERS = np.roll(REALS, 3)
WHOLES, DIVISORS = np.int8([-128, -7, -1, 0, 1, 7, 127]), np.int8([3, 2, -2, 5, -3, -2, 6])
U, V = WHOLES.view(np.uint8), DIVISORS.view(np.uint8)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("math.ceil", np.ceil(REALS)),
        ("math.trunc", np.trunc(REALS)),
        ("math.round", [-3, -1, -1, 0, 0, 1, 2, 7, np.inf, np.nan]),
        ("math.roundeven", np.rint(REALS)),
        ("math.exp2", np.exp2(REALS)),
        ("math.erf", scipy.special.erf(REALS)),
        ("arith.maxnumf %b,", np.fmax(OTHERS, REALS)),
        ("arith.minimumf %b,", np.minimum(OTHERS, REALS)),
        ("math.fma %b, %b,", OTHERS * OTHERS + REALS),
    ],
)
def test_an_op_on_floats(op, expected):
    np.testing.assert_allclose(
        run(["!V", "!V"], "!V", f"%y = {op} %a : !V", REALS, OTHERS), expected
    )


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("divsi", np.trunc(WHOLES / DIVISORS)),
        ("floordivsi", WHOLES // DIVISORS),
        ("ceildivsi", np.ceil(WHOLES / DIVISORS)),
        ("remsi", np.fmod(WHOLES, DIVISORS)),
        ("divui", U // V),
        ("remui", U % V),
        ("maxui", np.maximum(U, V)),
        ("muli", WHOLES * DIVISORS),
    ],
)
def test_an_op_on_integers(op, expected):
    type = "tensor<?xi8>"
    y = run([type] * 2, type, f"%y = arith.{op} %a, %b : {type}", WHOLES, DIVISORS)
    assert y.tolist() == expected.astype(int).astype(np.int8).tolist()


@pytest.mark.parametrize("predicate", ["oeq", "one", "olt", "ord", "ueq", "une", "uge", "uno"])
def test_a_comparison_of_floats(predicate):
    unordered = np.isnan(REALS) | np.isnan(OTHERS)
    holds = {
        "eq": REALS == OTHERS,
        "ne": REALS != OTHERS,
        "lt": REALS < OTHERS,
        "ge": REALS >= OTHERS,
        "rd": True,
        "no": False,
    }
    y = run(["!V"] * 2, "tensor<?xi1>", f"%y = arith.cmpf {predicate}, %a, %b : !V", REALS, OTHERS)
    assert (y == np.where(unordered, predicate[0] == "u", holds[predicate[1:]])).all()


def put(x, key, value):
    x = x.copy()
    x[key] = value
    return x


ONE = "%one = arith.constant 1 : index\n"
PAD = """%fill = arith.constant VALUE : f64
    %y = tensor.pad %a low[1, 0] high[0, 2]
    { ^bb0(%i: index, %j: index): tensor.yield %fill : f64 } : """
SHAPES = {
    "slice": (
        "!M",
        "tensor<2xf64>",
        "%y = tensor.extract_slice %a[1, 1] [1, 2] [1, 2] : !M to tensor<2xf64>",
        X[1, 1::2],
    ),
    "insert a slice": (
        "!M",
        "!M",
        "%c = arith.constant dense<[7.0, 8.0]> : tensor<2xf64>\n"
        "%y = tensor.insert_slice %c into %a[0, 1] [2, 1] [3, 1] : tensor<2xf64> into !M",
        put(X, np.s_[::3, 1], [7, 8]),
    ),
    "cells": (
        "!M",
        "!M",
        ONE + "%z = arith.constant 0 : index\n%x = tensor.extract %a[%one, %z] : !M\n"
        "%y = tensor.insert %x into %a[%z, %one] : !M",
        put(X, (0, 1), X[1, 0]),
    ),
    "collapse": ("!M", "!V", "%y = tensor.collapse_shape %a [[0, 1]] : !M into !V", X.ravel()),
    "pad": (
        "!M",
        "!M",
        PAD.replace("VALUE", "3.0") + "!M to !M",
        np.pad(X, [(1, 0), (0, 2)], constant_values=3),
    ),
    "pad sparse": (
        "!S",
        "!S",
        PAD.replace("VALUE", "0.0") + "!S to !S",
        np.pad(a, [(1, 0), (0, 2)]),
    ),
    "join sparse": (
        "!S",
        "!S",
        "%y = tensor.concat dim(1) %a, %a : (!S, !S) -> !S",
        np.hstack([a, a]),
    ),
    "to dense": ("!S", "!M", "%y = sparse_tensor.convert %a : !S to !M", a),
    "to sparse": ("!M", "!S", "%y = sparse_tensor.convert %a : !M to !S", X),
    "count": ("!S", "index", "%y = sparse_tensor.number_of_entries %a : !S", A.nnz),
    "softmax": (
        "!M",
        "!M",
        "%y = linalg.softmax dimension(1) ins(%a : !M) outs(%a : !M) -> !M",
        scipy.special.softmax(X, 1),
    ),
    "generate": (
        "!M",
        "tensor<4xf64>",
        ONE + "%y = tensor.generate { ^bb0(%i: index):\n%x = tensor.extract %a[%i, %one] : !M\n"
        "tensor.yield %x : f64 } : tensor<4xf64>",
        X[:4, 1],
    ),
    "sparse constant": (
        "!M",
        "tensor<2x3xf64>",
        "%y = arith.constant sparse<[[1, 2], [0, 0]], [5.0, 6.0]> : tensor<2x3xf64>",
        [[6, 0, 0], [0, 0, 5]],
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_an_op_on_tensors(name):
    given, result, body, expected = SHAPES[name]
    assert_close(
        to_dense(run([given], result, body, A if given == "!S" else X)) * 1.0,
        np.multiply(expected, 1.0),
    )


def test_a_resource():
    text = """func.func @main(%x: f32) -> tensor<2xf32> {
      %c = arith.constant dense_resource<weights> : tensor<2xf32>
      %s = tensor.splat %x : tensor<2xf32>
      %y = arith.mulf %c, %s : tensor<2xf32>
      return %y : tensor<2xf32>
    }
    {-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}"""
    y, slope = skerry.compile(text, grad=0)(3.0)
    assert (y.tolist(), slope) == ([3, 6], 3)
    with pytest.raises(skerry.Error, match="2:.*resource that is missing"):
        skerry.compile(text.partition("{-#")[0])


def test_a_gradient_passes_through_scalars_in_a_loop():
    body = """%zero = arith.constant 0 : index
      %y = scf.for %i = %zero to %b step %one iter_args(%p = %a) -> f64 {
        %next = arith.mulf %p, %a : f64
        scf.yield %next : f64
      }"""
    assert run(["f64", "index"], "f64", ONE + body, 2.0, 3, grad=0) == (16, 32)


def test_tosa():
    x, w = (z.astype(np.float32)[None] for z in (X, W))
    types = ["tensor<1x5x4xf32>", "tensor<1x4x3xf32>"]
    body = f"""%zero = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
      %p = tosa.matmul %a, %b, %zero, %zero
        : ({", ".join(types)}, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x3xf32>
      %t = tosa.sigmoid %p : (tensor<1x5x3xf32>) -> tensor<1x5x3xf32>
      %y = tosa.reduce_sum %t {{axis = 1 : i32}} : (tensor<1x5x3xf32>) -> tensor<1x1x3xf32>"""
    y, dw = run(types, "tensor<1x1x3xf32>", body, x, w, grad=1)
    s = scipy.special.expit(X @ W)
    np.testing.assert_allclose(y[0, 0], s.sum(0), 1e-5)
    np.testing.assert_allclose(dw[0], X.T @ (s * (1 - s)), 1e-4)


@pytest.mark.parametrize(
    ("maps", "operands", "message"),
    [
        ("i,k; k,j -> i,j", [A, W.T, dense(5, 3)], "extents of loop 2"),
        ("i + j; j -> i", [X[0], W[0], np.zeros(3)], "out of range"),
        ("i - j; j -> i", [X[0], W[0], np.zeros(2)], "negative"),
    ],
)
def test_sizes_that_do_not_fit_are_an_error(maps, operands, message):
    with pytest.raises(skerry.Error, match=message):
        run_generic(maps, MULTIPLY_ADD, *operands)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("%p = arith.cmpf ogt, %x0, %zero : f64; %r = arith.select %p, %x0, %zero : f64", [0, 9]),
        ("%r = math.powf %x0, %two : f64", [4, 81]),
        ("%r = arith.minimumf %x0, %two : f64", [-2, 2]),
        ("%r = arith.divf %x0, %x0 : f64", [1, 1]),
        ("%r = arith.constant 0.0 : f64", []),
    ],
)
def test_a_formula_that_keeps_zeros_stays_sparse(formula, expected):
    huge = sp.csr_array(([-2.0, 9], ([7, 8], [9, 9])), shape=(10**5, 10**9))
    constants = "%zero = arith.constant 0.0 : f64; %two = arith.constant 2.0 : f64; "
    assert_close(
        run_generic("i,j -> i,j", constants + formula, huge, huge).data, np.array(expected)
    )


def test_blocks_of_rows_may_be_transposed():
    square, add = sparse(4, 4), "%r = arith.addf %x0, %x1 : f64"
    rows = skerry.to_sparse(square.toarray(), "coo", np.int64, 1)
    text = f"""%y = linalg.generic {{iterator_types = ["parallel", "parallel"], indexing_maps = [
        affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]}}
        ins(%a, %b : !S, tensor<?x?xf64, #rows>) outs(%a : !S) {{
      ^bb0(%x0: f64, %x1: f64, %x2: f64):
        {add}
        linalg.yield %r : f64
      }} -> !S"""
    assert_close(run(["!S", "tensor<?x?xf64, #rows>"], "!S", text, square, rows), square + square.T)


def test_a_sum_of_fused_products():
    y = run_generic("i,k; k,j -> i,j", "%r = math.fma %x0, %x1, %x2 : f64", A, W, np.ones((5, 3)))
    assert_close(y, A @ W + 1)


def test_a_large_odd_power_keeps_its_sign():
    x, powers = np.array([-1.0, -2, -0.5, -1, 3]), np.array([2**53 + 1] * 3 + [2**53 + 2, -3])
    text = "%y = math.fpowi %a, %b : !V, tensor<?xi64>"
    y = run(["!V", "tensor<?xi64>"], "!V", text, x, powers)
    assert_close(y, np.array([-1, -np.inf, 0, 1, 1 / 27]))
    assert np.signbit(y[2])


def test_loops_nest_only_so_deep():
    def nest(depth):
        text = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"
        for i in range(depth):
            start = f"%x{i - 1}" if i else "%a"
            text += f"%y{i or ''} = scf.for %i{i} = %zero to %one step %one "
            text += f"iter_args(%x{i} = {start}) -> !V {{\n"
        text += f"%y{depth} = skerry.neg(%x{depth - 1}) : !V\n"
        text += "".join(f"scf.yield %y{i} : !V }}\n" for i in range(depth, 0, -1))
        return run(["!V"], "!V", text, np.ones(2))

    assert_close(nest(100), -np.ones(2))
    with pytest.raises(skerry.Error, match="nest more than 100 deep"):
        nest(101)
