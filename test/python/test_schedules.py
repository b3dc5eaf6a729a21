"""Each form that a schedule picks at run time agrees with NumPy and SciPy, on each kind of CPU."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse as sp
import skerry
from skerry._transforms import cache

FLAGS = Path("/proc/cpuinfo").read_text().split()
rng = np.random.default_rng(0)


# Between them: gathers or picks, masked stores or pieces, and each width.
@pytest.fixture(params=["native", "skylake-avx512", "x86-64-v3", "x86-64"])
def cpu(request, monkeypatch):
    if {"skylake-avx512": "avx512vl", "x86-64-v3": "avx2"}.get(request.param, "sse2") not in FLAGS:
        pytest.skip("this machine cannot run it")
    monkeypatch.setattr(cache, "CPU", request.param)
    cache.compile.cache_clear()
    yield
    cache.compile.cache_clear()


def whole(*shape, dtype=np.float32):
    """Small integers, whose sums are exact in any order."""
    x = rng.integers(-3, 4, (2, *shape))
    return (x[0] + 1j * x[1] if np.dtype(dtype).kind == "c" else x[0]).astype(dtype)


def banded(rows, offsets):
    return sp.diags_array([1.0] * len(offsets), offsets=offsets, shape=(rows, rows + 3))


def scattered(rows, columns, count):
    cells = rng.integers(rows, size=count), rng.integers(columns, size=count)
    return sp.coo_array((np.ones(count), cells), shape=(rows, columns))


PATTERNS = {
    "stencil": sp.kronsum(*[banded(21, [-1, 0, 1]).tocsr()[:, :21]] * 2),
    "bands in many chunks": banded(30_011, [-40, -1, 0, 2, 900]),
    "bands too long": banded(300, range(-70, 70, 2)),
    "empty bands": sp.vstack([scattered(20, 50, 200), sp.coo_array((99, 50)), np.ones((1, 50))]),
    "runs": sp.kron(scattered(40, 30, 150), np.ones((3, 11))),
    "many runs": sp.vstack([np.ones((9, 700)), scattered(1, 700, 300)]),
    "gaps": scattered(100_003, 70, 900),
    "gaps both ways": scattered(50_000, 60_000, 700),
    "gaps at no end": sp.coo_array(([1, 1, 1], ([0, 0, 199], [0, 4, 4]))),
    "irregular": scattered(500, 400, 3000),
    "long rows": scattered(3, 9000, 5000),
    "no entries": sp.coo_array((40, 9)),
}


def each_matrix(dtype=np.float32):
    for name, pattern in PATTERNS.items():
        a = sp.csr_array(pattern)
        a.sum_duplicates()
        a.data = whole(a.nnz, dtype=dtype)
        yield name, a


def with_values(a, values):
    if sp.issparse(a):
        return sp.csr_array((values, a.indices, a.indptr), a.shape)
    return skerry.with_values(a, values)


def with_layout(a, format, index):
    a = a.asformat(format, copy=True)
    if format == "csr":
        a.indices, a.indptr = a.indices.astype(index), a.indptr.astype(index)
    else:
        a.coords = tuple(axis.astype(index) for axis in a.coords)
    return skerry.SparseTensor(a)


@pytest.mark.parametrize(
    ("format", "index", "dtype"),
    [("csr", np.int32, np.float32), ("coo", np.int64, np.float64), ("csr", np.int32, np.complex64)],
)
def test_a_matrix_times_a_vector(cpu, format, index, dtype):
    functions = [
        lambda a, u, v: a @ v,
        lambda a, u, v: a @ (v + 1) * u - 2,
        lambda a, u, v: (u * (a @ v)).sum(),
        lambda a, u, v: a.T @ u,
    ]
    compiled = [*map(skerry.jit, functions)]
    for name, a in each_matrix(dtype):
        u, v = (whole(extent, dtype=dtype) for extent in a.shape)
        ours = with_layout(a, format, index)
        # The second call finds the survey cached, and other values.
        for factor in [1, -2]:
            for function, fast in zip(functions, compiled, strict=True):
                got = fast(ours.with_values(ours.values * factor), u, v)
                np.testing.assert_array_equal(got, function(a * factor, u, v), name)


def test_no_row_sees_the_columns_of_another(cpu):
    product = skerry.jit(lambda a, v: a @ v)
    for name, a in each_matrix():
        a.data[:] = 1
        v = np.where(rng.random(a.shape[1]) < 0.05, np.float32("nan"), whole(a.shape[1]))
        np.testing.assert_array_equal(product(a, v), a @ v, name)


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_a_matrix_times_every_width(cpu, format):
    functions = [
        lambda a, w, z: a @ w,
        lambda a, w, z: a @ w + w[0],
        lambda a, w, z: a @ w - z,
        lambda a, w, z: a.T @ z,
    ]
    compiled = [*map(skerry.jit, functions)]
    for name, a in each_matrix():
        ours = with_layout(a, format, np.int32)
        for width in [3, 16, 29] if a.shape[0] > 1000 else [*range(2, 18), 31, 32, 91]:
            z, w = (whole(extent, width) for extent in a.shape)
            for function, fast in zip(functions, compiled, strict=True):
                np.testing.assert_array_equal(fast(ours, w, z), function(a, w, z), name)


def test_rows_with_gaps_may_be_updated_in_place(cpu):
    def function(a, b, v):
        y = b @ v
        return y + y.sum() + a @ v

    a, v = dict(each_matrix())["gaps"], whole(70)
    b = sp.csr_array(scattered(*a.shape, 5000), dtype=np.float32)
    np.testing.assert_array_equal(skerry.jit(function)(a.tocoo(), b, v), function(a, b, v))


@pytest.mark.parametrize("format", ["csr", "coo"])
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.complex128])
def test_no_row_spills_over_the_entries_of_another(cpu, format, dtype):
    def in_place(a, u):
        sums = np.cumsum(a.data, dtype=dtype)
        b = with_values(a, sums)
        return b * u[:, None]

    functions = [
        lambda a, u: a * u[:, None],
        lambda a, u: a * a.sum(axis=1)[:, None],
        lambda a, u: a[1:, 2:-1],
        in_place,
    ]
    compiled = [*map(skerry.jit, functions)]
    for name, a in each_matrix(dtype):
        ours, u = with_layout(a, format, np.int32), whole(a.shape[0], dtype=dtype)
        for function, fast in zip(functions, compiled, strict=True):
            assert (fast(ours, u).to_scipy() != function(a, u)).nnz == 0, name


SIZES = [
    (2, 65, 70),
    (4, 300, 33),
    (5, 2, 3),
    (7, 19, 8),
    (13, 47, 9),
    (250, 270, 301),
    (3, 5, 9000),
]


@pytest.mark.parametrize("dtype", [np.float32, np.complex128, ml_dtypes.bfloat16])
@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("right", [False, True])
def test_a_dense_product_in_every_layout(cpu, dtype, left, right):
    def function(x, w):
        return (x.T if left else x) @ (w.T if right else w)

    compiled = skerry.jit(function)
    for m, n, k in SIZES:
        x = whole(*(m, k)[:: -1 if left else 1], dtype=dtype)
        w = whole(*(k, n)[:: -1 if right else 1], dtype=dtype)
        wide = np.promote_types(dtype, np.float32)
        want = function(x.astype(wide), w.astype(wide)).astype(dtype)
        np.testing.assert_array_equal(
            compiled(x, w).astype(wide), want.astype(wide), str((m, n, k))
        )


@pytest.mark.parametrize("right", [False, True])
def test_a_dense_product_with_its_neighbours(cpu, right):
    def function(x, w, row, column):
        return np.maximum((2 * x) @ (w.T if right else w) + row, 0) * column[:, None]

    compiled = skerry.jit(function)
    for m, n, k in SIZES:
        operands = whole(m, k), whole(*(k, n)[:: -1 if right else 1]), whole(n), whole(m)
        np.testing.assert_array_equal(compiled(*operands), function(*operands))


@pytest.mark.parametrize(
    ("x", "w"), [(2.0**-130, 2.0**100), (2.0**100, 2.0**-130), (2.0**-65,) * 2]
)
def test_a_bf16_product_keeps_subnormal_numbers(x, w):
    left, right = np.full((7, 11), x, ml_dtypes.bfloat16), np.full((11, 20), w, ml_dtypes.bfloat16)
    got = skerry.matmul(left, right).astype(np.float64)
    np.testing.assert_array_equal(got, np.full((7, 20), 11 * x * w))


def test_an_odd_term_of_bf16_meets_no_stray_infinity():
    x, w = np.ones((7, 11), ml_dtypes.bfloat16), np.ones((11, 20), ml_dtypes.bfloat16)
    x[2, -1] = w[-1, 3] = np.inf
    want = x.astype(np.float32) @ w.astype(np.float32)
    for got in skerry.matmul(x, w), skerry.jit(lambda x, w: x.T @ w)(x.T.copy(), w):
        np.testing.assert_array_equal(got.astype(np.float32), want)


def test_a_product_has_the_same_bits_on_any_number_of_threads():
    x, w = (rng.standard_normal(shape, np.float32) for shape in [(300, 9000), (9000, 290)])
    compiled, before, results = skerry.jit(lambda x, w: x @ w), skerry.get_num_threads(), []
    try:
        for threads in [1, 3, 32]:
            skerry.set_num_threads(threads)
            results.append(compiled(x, w).tobytes())
    finally:
        skerry.set_num_threads(before)
    assert len(set(results)) == 1


@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32, np.complex128])
def test_transposes_and_strides(cpu, dtype):
    def function(x, y, j):
        return x.T, np.where(y != 0, x.T, y), x[::3, ::2], x[:, j], x[1:] != x[:-1]

    compiled = skerry.jit(function)
    for m, n in [(2, 131), (131, 3), (8, 8), (70, 65), (1100, 1000)]:
        operands = whole(m, n, dtype=dtype), whole(n, m, dtype=dtype), rng.integers(-n, n, 11)
        for got, want in zip(compiled(*operands), function(*operands), strict=True):
            np.testing.assert_array_equal(got, want)


def test_a_few_repeated_writes_into_a_large_result(cpu):
    compiled = skerry.jit(lambda x, values, i: skerry.index_put(x + 1, values, i, accumulate=True))
    for width in [(), (3,)]:
        x, values, i = whole(90_000, *width), whole(400, *width), rng.integers(100, size=400) * 900
        want = x + 1
        np.add.at(want, i, values)
        np.testing.assert_array_equal(compiled(x, values, i), want)


def test_coordinates_that_recur_are_still_compared():
    compiled = skerry.jit(lambda ij, v, n: skerry.from_coo(ij, v, shape=(n, n)), static_argnums=2)
    ij = rng.integers(90, size=(2, 6000))
    for call in range(12):
        # Too small a change for a sample to notice, and another shape.
        ij[1, 1] += call == 4
        n, v = 100 + (call >= 8), whole(6000)
        got = compiled(ij, v, n).to_dense()
        np.testing.assert_array_equal(got, sp.coo_array((v, ij), (n, n)).toarray())
    ij[0, 1] = 101
    with pytest.raises(skerry.Error, match="101"):
        compiled(ij, v, n)


def test_a_column_major_argument():
    def function(x, w):
        return ((x @ w) ** 2).sum()

    step = skerry.value_and_grad(function)
    x, w = whole(70, 70, dtype=float), whole(70, 2, dtype=float)
    for given in [x, np.asfortranarray(x), np.asfortranarray(x), x]:
        value, gradient = step(given, w)
        assert value == function(x, w)
        np.testing.assert_array_equal(gradient, 2 * x @ w @ w.T)
    cube = np.asfortranarray(whole(20, 15, 17))
    np.testing.assert_array_equal(skerry.reduce_sum(cube, [0]), cube.sum(0))


def test_a_large_function_compiles_on_several_threads():
    def function(a, x):
        return [a @ x @ x.T, x.T @ x, a.T @ x[:, 0], (a @ x).sum(0), x.T * 2, a.T @ x]

    a, x, before = dict(each_matrix())["stencil"], whole(441, 5), skerry.get_num_threads()
    try:
        skerry.set_num_threads(3)
        results = skerry.jit(function)(a, x)
    finally:
        skerry.set_num_threads(before)
    for got, want in zip(results, function(a, x), strict=True):
        np.testing.assert_array_equal(got, want)


def test_the_cpu_can_be_named(python):
    code = "import skerry\ntry: skerry.neg(1.0)\nexcept skerry.Error as error: print(error)"
    assert "unknown CPU 'abacus'" in python("-c", code, SKERRY_CPU="abacus")
