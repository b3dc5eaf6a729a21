"""A sparse tensor's arrays are read in the order in which SciPy holds them."""

import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_array_equal

A = scipy.sparse.csr_array([[0, 1.0, 2], [0, 0, 3], [4, 5, 0]])
VALUES, ROWS, COLUMNS = np.array([1.0, 2, 3]), np.array([2, 0, 1]), np.array([0, 1, 2])


@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize(
    "expression",
    [
        *("a.T", "a.T > 0", "a != 0", "a[:, [0, 1]]", "a[[0, 2]]", "a.T[[0, 2]]", "a[::2]"),
        *("a.maximum(0)", "a.tocsr()", "a.tocsc()", "2 * a", "sparse.vstack([a, a])"),
    ],
)
def test_a_result_keeps_scipys_format(expression, format):
    def f(a, sparse):
        result = eval(expression)
        return result.format, result.indptr, result.indices, result.data, result.size

    a = A.asformat(format)
    got = skerry.jit(lambda a: f(a, skerry.sparse))(a)
    for ours, theirs in zip(got, f(a, scipy.sparse), strict=True):
        assert_array_equal(ours, theirs)


def test_a_csc_argument_comes_back_as_it_was_asked_for():
    by_rows, by_columns = skerry.jit(lambda a: (a.tocsr(), np.tanh(2 * a)))(A.tocsc())
    assert (by_rows.format, by_columns.format) == ("csr", "csc")
    assert_array_equal(by_rows.data, A.data)


def test_a_sparse_tensor_has_no_order_by_columns():
    with pytest.raises(AttributeError, match=r"to_scipy\(\).tocsc\(\)"):
        skerry.SparseTensor(A).tocsc()


def test_a_new_tensor_keeps_the_order_that_it_was_given():
    def f(sparse, w, rows, columns):
        a = sparse.coo_array((w, (rows, columns)), shape=(3, 3))
        b = sparse.csr_array((w, rows, np.array([0, 3])), shape=(1, 3))
        found = [a.data, a.row, (2 * a).data, a.tocsr().data, b.data * b.indices]
        a.sum_duplicates()
        return [*found, a.data, a.col]

    got = skerry.jit(lambda *x: f(skerry.sparse, *x))(VALUES, ROWS, COLUMNS)
    for ours, theirs in zip(got, f(scipy.sparse, VALUES, ROWS, COLUMNS), strict=True):
        assert_array_equal(ours, theirs)


def test_repeats_are_not_read_as_they_were_given():
    def f(w, rows):
        return skerry.sparse.coo_array((w, (rows, rows)), shape=(3, 3)).data

    with pytest.raises(skerry.Error, match="sum_duplicates"):
        skerry.jit(f)(VALUES, np.array([1, 0, 1]))


def test_a_transpose_leaves_unsorted_entries_where_they_are():
    a = scipy.sparse.coo_array((VALUES, (ROWS, COLUMNS)))
    got = skerry.jit(lambda a: (a.T.data, a.T.row, a.T.T.row))(a)
    assert_array_equal(got, [VALUES, COLUMNS, ROWS])


def test_a_sorted_result_stays_sorted():
    a = scipy.sparse.csr_array((VALUES, ROWS, [0, 3]))
    assert_array_equal(skerry.jit(lambda a: a.sorted_indices())(a).indices, [0, 1, 2])


@pytest.mark.parametrize("turn", [lambda a: a.T, lambda a: a.tocsc()])
def test_values_by_columns_are_not_put_back_by_rows(turn):
    with pytest.raises(skerry.Error, match="call tocsr"):
        skerry.jit(lambda a: skerry.with_values(turn(a), turn(a).data))(A)
