"""An argument keeps its own meaning, or is refused by name."""

import operator
import pickle

import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import assert_close, dense, sparse

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
MATRICES = [scipy.sparse.csr_matrix, scipy.sparse.coo_matrix, np.matrix]


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize(
    "text",
    [
        "m * m",
        "m * x",
        "x * m",
        "m ** 2",
        "m.sum(1)",
        "m.mean(0)",
        "m[0]",
        "m.reshape(-1)",
        "(2 * m.T + m) * x",
        "skerry.tanh(m) * x",
    ],
)
def test_what_differs_for_a_matrix_class_is_refused(kind, text):
    compiled, values = skerry.jit(eval(f"lambda m, x: {text}")), sparse(3, 3).toarray()
    compiled(values, values)
    with pytest.raises(TypeError, match="matrix"):
        compiled(kind(values), values)


@pytest.mark.parametrize("kind", MATRICES)
def test_what_a_matrix_class_shares_with_arrays_works(kind):
    def function(m, x):
        return 2 * m - m.T, m @ x, m.sum(), m * x[0, 0]

    m, x = kind(sparse(3, 3).toarray()), dense(3, 3)
    for actual, expected in zip(skerry.jit(function)(m, x), function(m, x), strict=True):
        assert_close(actual, expected)
    with pytest.raises(TypeError, match="matrix"):
        skerry.jit(lambda x: m * x)(x)


MASKED = np.ma.array([1, 0], mask=[False, True])


class Masking:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize(
    "use",
    [
        lambda: skerry.neg([[MASKED], [MASKED]]),
        lambda: skerry.neg([1.0, np.ma.masked]),
        lambda: skerry.neg(Masking()),
        lambda: skerry.jit(lambda tree: tree)({"a": [(MASKED,)]}),
        lambda: skerry.jit(lambda x: x * MASKED)(dense(2)),
        lambda: skerry.jit(lambda x: MASKED * x)(dense(2)),
        lambda: skerry.jit(lambda x: x + [MASKED])(dense(2)),
        lambda: skerry.jit(lambda x: x[[MASKED]])(dense(2)),
        lambda: skerry.SparseTensor.coo([MASKED], [1.0, 2.0], (2,)),
        lambda: skerry.SparseTensor.csr([0, 2], [0, 1], MASKED, (1, 2)),
        lambda: skerry.SparseTensor.coo([[0, 1]], [1, 2], (2,)).with_values(MASKED),
        lambda: setattr(skerry.SparseTensor.coo([[0, 1]], [1, 2], (2,)), "values", MASKED),
    ],
)
def test_a_masked_array_is_refused_at_any_depth(use):
    with pytest.raises(TypeError, match="mask"):
        use()


def shuffled():
    entries = sparse(4, 4).tocoo()
    order = np.random.default_rng(0).permutation(entries.nnz)
    return scipy.sparse.coo_array(
        (entries.data[order], (entries.row[order], entries.col[order])), (4, 4)
    )


@pytest.mark.parametrize("a", [sparse(4, 4).tocsc(), shuffled(), sparse(4, 4) @ sparse(4, 4)])
def test_values_are_in_the_arguments_own_order(a):
    v, x = dense(len(a.data)), dense(4)
    expected = a.copy()
    expected.data = v
    replace = skerry.jit(lambda a, v: skerry.with_values(skerry.tanh(a), v))
    replace(sparse(4, 4), sparse(4, 4).data)
    assert_close(replace(a, v), expected)
    assert_close(skerry.values(a), a.data)
    assert_close(skerry.jit(lambda v: skerry.with_values(a, v) @ x)(v), expected @ x)
    assert_close(skerry.grad(lambda v, a: (skerry.with_values(a, v) * a).sum())(v, a), a.data)
    with pytest.raises(skerry.Error):
        replace(a, dense(len(v) + 1))
    assert_close(skerry.jit(lambda a: skerry.with_values(a, skerry.values(a.T.T)))(a), a)
    with pytest.raises(skerry.Error, match="own order"):
        skerry.jit(lambda a: skerry.with_values(a, skerry.values(a[:4])))(a)


def test_index_types_and_formats_mix():
    a, b = sparse(4, 5), sparse(4, 5, seed=3)
    b.indptr, b.indices = b.indptr.astype(np.int64), b.indices.astype(np.int64)

    def function(a, b):
        return a + b, b - a, a * b, 2 * b, dense(4, 5) * b

    for given in (a, b), (a.tocoo(), b), (b, a.tocoo()):
        for actual, expected in zip(
            skerry.jit(function)(*given),
            function(a.toarray(), b.toarray())
            if given[1] is b
            else function(b.toarray(), a.toarray()),
            strict=True,
        ):
            assert_close(actual, expected)


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_spare_room_after_the_last_entry(format):
    a = sparse(4, 4).asformat(format)
    expected = a.toarray()
    a.data, a.indices = np.append(a.data, [7, 7]), np.append(a.indices, np.int32([99, -1]))
    assert_close(skerry.neg(a), -expected)
    assert_close(skerry.grad(lambda a: (a * a).sum())(a), 2 * expected)
    own = skerry.SparseTensor.csr(a.indptr, a.indices, a.data, a.shape)
    assert_close(own, expected if format == "csr" else expected.T)


def test_any_nonzero_byte_is_true():
    mask = np.uint8([2, 0, 255]).view(bool)
    results = skerry.jit(lambda m, x: (m.sum(), ~m, m * x, x[m]))(mask, np.arange(3.0))
    assert [x.tolist() for x in results] == [2, [False, True, False], [0, 0, 2], [0, 2]]


def test_nothing_done_to_a_converted_copy_reaches_a_sparse_tensor():
    tensor = skerry.SparseTensor.csr([0, 2, 3], [0, 1, 1], [0.0, 2.0, 3.0], (2, 2))
    for change in (
        operator.methodcaller("eliminate_zeros"),
        lambda a: a.data.fill(9),
        lambda a: a.indices.fill(0),
    ):
        change(tensor.to_scipy())
    assert_close(tensor.to_dense(), [[0, 2], [0, 3]])


def test_a_pickle_of_release_0_1(repository):
    stored = (repository / "test/python/sparse_0_1.pickle").read_bytes()
    assert_close(pickle.loads(stored), [[0, 3], [4, 0]])


def test_a_sparse_tensor_is_not_compared_by_identity():
    s, t = (skerry.SparseTensor.coo([[0]], [x], (2,)) for x in (1.0, 2.0))
    for other in 0, t, np.zeros(2):
        with pytest.raises(TypeError, match="cannot be compared"):
            _ = s != other
    scaled = skerry.jit(lambda x, s: s * x, static_argnums=1)
    assert [scaled(2.0, each).values[0] for each in (s, t)] == [2, 4]
