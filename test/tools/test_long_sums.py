"""Every sum is within 64·eps·Σ|terms| at any length, and has the same bits on any threads."""

import math

import numpy as np
import pytest
import scipy.sparse as sp
from commands import skerry, write

NAMES = {
    np.float16: "f16",
    np.float32: "f32",
    np.float64: "f64",
    np.complex64: "complex<f32>",
    np.complex128: "complex<f64>",
    np.int64: "i64",
}
TYPES = [np.float32, np.float64, np.complex64]


def describe(x):
    layout = ", #skerry.csr<i32>" if sp.issparse(x) else ""
    return f"tensor<{'?x' * x.ndim}{NAMES[x.dtype.type]}{layout}>"


def run(body, like, **inputs):
    """The result %y of `body`, in which !NAME is the type of %NAME."""
    aliases = "".join(f"!{n} = {describe(x)}\n" for n, x in (inputs | {"y": like}).items())
    arguments = ", ".join(f"%{name}: !{name}" for name in inputs)
    write("p.mlir", f"{aliases}func.func @main({arguments}) -> !y {{\n{body}\nreturn %y : !y }}")
    files = [name + (".npz" if sp.issparse(x) else ".npy") for name, x in inputs.items()]
    for file, x in zip(files, inputs.values(), strict=True):
        sp.save_npz(file, x, compressed=False) if sp.issparse(x) else np.save(file, x)
    results = []
    for threads in [1, 5]:
        skerry("run", "p.mlir", *files, f"--threads={threads}", "-o", "out")
        dense = not sp.issparse(like)
        results.append(np.load("out/result0.npy") if dense else sp.load_npz("out/result0.npz").data)
    assert results[0].tobytes() == results[1].tobytes()
    return results[0]


def spiked(dtype, length):
    """1, and then terms that each vanish beside it. So adding in order loses the most."""
    terms = np.full(length, 0.49 * np.finfo(dtype).eps, dtype)
    terms[0] = 1
    return terms * dtype(1 + 1j) if np.iscomplexobj(terms) else terms


def even(dtype, length):
    """Equal terms, whose roundings do not cancel."""
    return np.full(length, 0.1 + 0.7j if np.issubdtype(dtype, np.complexfloating) else 0.1, dtype)


def assert_sums(actual, terms, scale=1):
    """The terms all have one direction, and each sum is theirs times a power of two."""
    total = math.fsum(terms.real.tolist()) + 1j * math.fsum(terms.imag.tolist())
    errors = abs(actual.astype(np.complex128) / scale - total)
    assert errors.max() <= 64 * np.finfo(terms.dtype).eps * abs(total)


def scales(*shape):
    """Powers of two, which tell the sums apart."""
    return 2.0 ** (np.arange(math.prod(shape)).reshape(shape) % 7)


@pytest.fixture(params=[spiked, even])
def make(request):
    return request.param


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("rows", "length", "columns"), [(7, 250, 70), (3, 300_001, 5)])
def test_a_dense_product(make, dtype, rows, length, columns):
    terms = make(dtype, length)
    left, right = scales(rows), scales(columns)
    a = np.outer(terms, left).astype(dtype)
    b = np.tile(right, (length, 1)).astype(dtype)
    body = """%t = skerry.transpose(%a, perm = [1, 0]) : !a
              %y = skerry.matmul(%t, %b) : !a"""
    assert_sums(run(body, a, a=a, b=b), terms, np.outer(left, right))


def test_a_product_with_too_many_sums_to_cut_into_parts(make):
    terms = make(np.float32, 9000)
    a, b = np.tile(terms, (1025, 1)), np.ones((len(terms), 513), np.float32)
    assert_sums(run("%y = skerry.matmul(%a, %b) : !a", a, a=a, b=b), terms)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("transposed", [False, True])
def test_a_matrix_times_a_vector(make, dtype, transposed):
    terms = make(dtype, 200_003)
    a, v = np.outer(scales(19), terms).astype(dtype), np.ones(len(terms), dtype)
    body = f"""%t = skerry.transpose(%a, perm = {[1, 0] if transposed else [0, 1]}) : !a
               %y = skerry.matmul(%t, %v) : (!a, !v) -> !v"""
    assert_sums(run(body, v, a=a.T.copy() if transposed else a, v=v), terms, scales(19))


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((300_001, 3), [0]),
        ((301, 4200), [0]),
        ((3, 20_001, 21), [1]),
        ((1001, 5, 203), [0, 2]),
        ((301, 3, 101, 18), [0, 2]),
    ],
)
def test_a_sum_over_leading_axes(make, shape, axes):
    summed = [extent if axis in axes else 1 for axis, extent in enumerate(shape)]
    scale = scales(*(1 if axis in axes else extent for axis, extent in enumerate(shape)))
    terms = make(np.float32, math.prod(summed))
    x = (terms.reshape(summed) * scale).astype(np.float32)
    scale = scale.squeeze().astype(np.float32)
    body = f"%y = skerry.reduce_sum(%x, axes = {axes}) : (!x) -> !y"
    assert_sums(run(body, scale, x=x), terms, scale)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("columns", [(), (70,)])
def test_a_sparse_product_with_a_long_row(make, dtype, columns):
    terms = make(dtype, 50_001)
    a = sp.csr_array(terms[None])
    b = (np.ones((len(terms), *columns)) * scales(*columns)).astype(dtype)
    body = "%y = skerry.matmul(%a, %b) : (!a, !b) -> !b"
    assert_sums(run(body, b, a=a, b=b), terms, scales(*columns))


def test_a_sampled_product(make):
    terms = make(np.float32, 500_001)
    a, b = np.tile(terms, (2, 1)), np.ones((len(terms), 2), np.float32)
    mask = sp.csr_array(np.eye(2, dtype=np.float32))
    body = "%y = skerry.masked_matmul(%a, %b, %m) : (!a, !b, !m) -> !m"
    assert_sums(run(body, mask, a=a, b=b, m=mask), terms)


@pytest.mark.parametrize("dtype", [*TYPES, np.complex128, np.float16])
@pytest.mark.parametrize("shape", [(5,), (600_000,), (5, 3), (100_000, 3)])
def test_a_scatter_to_a_few_hot_cells(make, dtype, shape):
    terms = make(dtype, 40_000)
    hot = [0, shape[0] // 2, shape[0] - 1]
    at = np.tile(hot, len(terms))
    values = np.repeat(terms, len(hot) * math.prod(shape[1:])).reshape(-1, *shape[1:])
    x = np.zeros(shape, dtype)
    body = "%y = skerry.index_put(%x, %v, %i, accumulate = true) : (!x, !v, !i) -> !x"
    y = run(body, x, x=x, v=values, i=at)
    assert_sums(y[hot], terms)
    assert not np.delete(y, hot, axis=0).any()


@pytest.mark.parametrize("dtype", TYPES)
def test_the_column_sums_of_a_sparse_matrix(make, dtype):
    terms = make(dtype, 300_000)
    a = sp.csr_array(np.outer(terms, scales(3)).astype(dtype))
    assert_sums(
        run("%y = skerry.reduce_sum(%a, axes = [0]) : (!a) -> !y", terms, a=a), terms, scales(3)
    )


def test_an_infinite_term_gives_an_infinite_sum():
    x = np.ones((5000, 3))
    x[7] = [np.inf, -np.inf, 1]
    expected = [np.inf, -np.inf, 5000]
    assert list(run("%y = skerry.reduce_sum(%x, axes = [0]) : (!x) -> !y", x[0], x=x)) == expected
    body = "%y = skerry.index_put(%x, %v, %i, accumulate = true) : (!x, !v, !i) -> !x"
    at = np.tile(np.arange(3), len(x))
    assert list(run(body, x[0], x=np.zeros(3), v=x.ravel(), i=at)) == expected


def small_integers(dtype, *shape):
    """Their sums are exact in any order."""
    return np.random.default_rng(0).integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (1, 1), (40_001, 19), (700, 9001)])
def test_what_is_fused_after_a_sum_in_parts_runs_once(dtype, shape):
    x, b = small_integers(dtype, *shape), small_integers(dtype, shape[1])
    body = """%s = skerry.reduce_sum(%x, axes = [0]) : (!x) -> !b
              %t = skerry.add(%s, %b) : !b
              %q = skerry.mul(%t, %t) : !b
              %y = skerry.reduce_sum(%q) : (!b) -> !y"""
    expected = ((x.sum(0) + b) ** 2).sum()
    assert run(body, np.array(expected), x=x, b=b) == expected


@pytest.mark.parametrize("length", [0, 1, 1025, 20_001])
def test_a_batch_of_products_in_parts(length):
    a, b = small_integers(np.float32, 3, 13, length), small_integers(np.float32, 3, length, 83)
    body = """%p = skerry.matmul(%a, %b) : !a
              %y = skerry.relu(%p) : !a"""
    np.testing.assert_array_equal(run(body, a, a=a, b=b), np.maximum(a @ b, 0))


@pytest.mark.parametrize("dtype", [np.float16, np.complex128, np.int64])
@pytest.mark.parametrize("shape", [(700_001,), (30_001, 21)])
def test_every_write_of_a_sorted_scatter_lands(dtype, shape):
    x, v = small_integers(dtype, *shape), small_integers(dtype, 140_001, *shape[1:])
    at = np.random.default_rng(1).integers(-len(x), len(x), len(v))
    added, replaced = x.copy(), x.copy()
    np.add.at(added, at, v)
    for row, value in zip(at, v, strict=True):
        replaced[row] = value
    for accumulate, expected in [("true", added), ("false", replaced)]:
        body = f"%y = skerry.index_put(%x, %v, %i, accumulate = {accumulate}) : (!x, !v, !i) -> !x"
        np.testing.assert_array_equal(run(body, x, x=x, v=v, i=at), expected)
