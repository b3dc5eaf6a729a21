"""Sparse times sparse, einsum and prune."""

import math

import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import assert_close, check_derivatives, dense, sparse


def multiply(a, b):
    return skerry.jit(lambda a, b: a @ b)(a, b)


def random_matrix(rows, columns, count, seed=0):
    random = np.random.default_rng(seed)
    cells = random.integers(rows, size=count), random.integers(columns, size=count)
    return scipy.sparse.coo_array((random.uniform(1, 2, count), cells), (rows, columns)).tocsr()


def make_star(n):
    hub = np.zeros(n - 1, np.int32)
    spokes = scipy.sparse.csr_array(
        (np.ones(n - 1), (hub, np.arange(1, n, dtype=np.int32))), (n, n)
    )
    return (spokes + spokes.T + scipy.sparse.eye_array(n)).tocsr()


@pytest.mark.parametrize(
    "f",
    [
        lambda a, b: a @ b,
        lambda a, b: (a.T @ b @ a).T,
        lambda a, b: (a @ b).multiply(a),
        lambda a, b: a.tocoo().multiply(3 * (a @ b.T).tanh()),
        lambda a, b: (a @ b) @ np.arange(6.0),
    ],
)
def test_derivatives(f):
    check_derivatives(f, f, sparse(6, 6), sparse(6, 6, seed=4))


@pytest.mark.parametrize(
    "rows, inner, columns, count",
    [
        (900, 700, 800, 9000),
        (40, 30, 1_000_000, 300_000),
        (9, 300_000, 400_000, 100_000),
        (5, 0, 4, 0),
    ],
)
def test_the_pattern_is_sorted_and_follows_from_the_patterns(rows, inner, columns, count):
    a, b = random_matrix(rows, inner, min(count, 5000)), random_matrix(inner, columns, count, 1)
    got, want = multiply(a, b), (a @ b).sorted_indices()
    np.testing.assert_array_equal(got.indptr, want.indptr)
    np.testing.assert_array_equal(got.indices, want.indices)
    np.testing.assert_allclose(got.data, want.data, 1e-13)
    assert multiply(a * 0, b).nnz == want.nnz


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32, np.complex64, complex])
def test_element_types(dtype):
    a, b = (
        (x * (3 + 2j if np.dtype(dtype).kind == "c" else 3)).astype(dtype)
        for x in (sparse(5, 6), sparse(6, 4))
    )
    for right in b, b.toarray(), b.toarray()[:, 0]:
        got = multiply(a, right)
        assert got.dtype == dtype
        assert_close(got, a @ right, 1e-5)


def test_memory_follows_the_entries_and_not_the_extents():
    n = 2**40
    a = skerry.SparseTensor.coo(
        np.array([[3, 3, n - 1], [7, n - 2, 7]]), np.array([2.0, 3, 5]), (n, n)
    )
    gram = a @ a.T
    assert [list(axis) for axis in gram.coords] == [[3, 3, n - 1, n - 1], [3, n - 1, 3, n - 1]]
    assert_close(gram.values, [13, 10, 10, 25])
    gradient = skerry.grad(lambda a: (a @ a.T).multiply(gram).sum())(a)
    assert_close(gradient.values, [2 * (26 + 50), 2 * 39, 2 * (20 + 125)])


def test_batches():
    x, y = (np.maximum(dense(3, 4, 4, seed=seed), 0) for seed in (0, 1))
    assert_close(skerry.to_dense(skerry.to_sparse(x) @ skerry.to_sparse(y, "coo")), x @ y)


def test_a_long_sum_is_accurate():
    terms = np.random.default_rng(0).uniform(0, 1, 300_000)
    row, ones = (
        scipy.sparse.csr_array(terms[None]),
        scipy.sparse.csr_array(np.ones((len(terms), 2))),
    )
    np.testing.assert_allclose(multiply(row, ones).data, math.fsum(terms), 4e-16)


def test_a_product_that_is_too_large_is_refused():
    star = make_star(400_000)
    assert star.indices.dtype == np.int32
    with pytest.raises(skerry.Error, match=r"at least \d+ entries, which overflows .* i32"):
        multiply(star, star)
    star.indices, star.indptr = star.indices.astype(np.int64), star.indptr.astype(np.int64)
    with pytest.raises(
        (skerry.Error, MemoryError), match="out of memory: the product has at least"
    ):
        multiply(star, star)


@pytest.mark.parametrize(
    "f, factor",
    [
        (lambda s: (s @ s).multiply(s), 1),
        (lambda s: s.tocoo() * (2 * (s @ s.T) / 4), 0.5),
        (lambda s: skerry.mask_as(-(s @ s), s), -1),
        (lambda s: (s @ s).T * s, 1),
        (lambda s: skerry.einsum("ij,jk->ik", s, s) * s, 1),
        (lambda s: skerry.einsum("ij,jk,ik->i", s, s, s), 1),
        (lambda s: skerry.einsum("ij,jk,ki->", s, s.tocoo(), s), 1),
    ],
)
def test_a_sampled_product_is_never_formed(f, factor):
    n = 100_000
    value, gradient = skerry.value_and_grad(lambda s: f(s).sum())(make_star(n))
    assert value == factor * (n + 6 * (n - 1))
    assert gradient.nnz == 3 * n - 2


@pytest.mark.parametrize(
    "subscripts, stored",
    [
        ("ijk,jr,kr->ir", "sdd"),
        ("ijk,ir,jr->rk", "sdd"),
        ("ijk,ia,jb->abk", "sdd"),
        ("ijk,k->ji", "sd"),
        ("ij,ik,jk->ij", "sdd"),
        ("ij,ik,k->ij", "sdd"),
        ("ij,jk,kl->il", "sdd"),
        ("ij,jk,kl->li", "sds"),
        ("ijk,kjl->il", "ss"),
        ("bij,bjk->kbi", "ss"),
        ("ij,ij->", "ss"),
        ("ij,kl->ikjl", "ss"),
        ("ij,kl->k", "ss"),
        ("ij,k->ijk", "sd"),
        ("ij,->ji", "sd"),
        ("iji->j", "s"),
        ("iij,j,j->i", "ssd"),
        ("i,ij,j->", "dsd"),
    ],
)
def test_einsum(subscripts, stored):
    extents = dict(zip("abijklr", [2, 3, 4, 3, 5, 2, 3], strict=True))
    terms = subscripts.split("->")[0].split(",")
    arrays = [dense(*(extents[x] for x in term), seed=n) for n, term in enumerate(terms)]
    masks = [x > -0.3 if kind == "s" else True for x, kind in zip(arrays, stored, strict=True)]

    def f(*xs):
        operands = [
            skerry.mask_as(x, skerry.to_sparse(mask, "coo")) if kind == "s" else x
            for x, mask, kind in zip(xs, masks, stored, strict=True)
        ]
        return skerry.to_dense(skerry.einsum(subscripts, *operands))

    def reference(*xs):
        return np.einsum(subscripts, *(x * mask for x, mask in zip(xs, masks, strict=True)))

    check_derivatives(f, reference, *arrays, order=1)


def test_einsum_s_result_is_sparse_if_its_axes_are():
    a = sparse(4, 5)
    sampled = skerry.einsum("ij,ik,jk->ij", a, dense(4, 2), dense(5, 2))
    assert (sampled.format, sampled.nnz) == ("csr", a.nnz)
    assert isinstance(skerry.einsum("ij,jk", a, dense(5, 2)), np.ndarray)
    with pytest.raises(skerry.Error, match="extents 5 and 4 for 'j'"):
        skerry.einsum("ij,jk", a, a)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_prune(format):
    a = sparse(5, 6).asformat(format)
    want = np.maximum(a.toarray(), 0)
    for f in [
        lambda a: skerry.prune(a, a.data > 0),
        lambda a: skerry.prune(a, a > 0),
        lambda a: skerry.prune(skerry.relu(a)),
    ]:
        for got in f(a), skerry.jit(f)(a):
            assert got.nnz == np.count_nonzero(want)
            assert_close(got, want)
    gradient = skerry.grad(lambda a: skerry.prune(a, a.data > 0).sum())(a)
    assert_close(gradient.data, a.data > 0)
    with pytest.raises(skerry.Error):
        skerry.prune(a, a.data[1:] > 0)


def test_einsum_of_many_operands():
    vectors = 1 + dense(300, 3) / 100
    total = skerry.einsum(",".join("i" * 300), *vectors)
    assert_close(total, vectors.prod(0).sum())
