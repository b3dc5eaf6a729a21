"""What the untaken branch of a select computed never reaches a gradient.

Each function is compared with one in which the untaken cells were cut out beforehand, and whose
gradient is worked out by hand.
"""

import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_allclose, assert_array_equal
from skerry import select

X = np.array([-1.0, 0.0, 4.0, 9.0])
NAN = np.nan


def slope(f, order=1):
    """Of an elementwise function."""
    for _ in range(order):
        f = skerry.grad(lambda x, f=f: f(x).sum())
    return f


@pytest.mark.parametrize(
    "f, slopes",
    [
        (skerry.sqrt, [lambda x: x**-0.5 / 2, lambda x: -(x**-1.5) / 4, lambda x: 3 * x**-2.5 / 8]),
        (skerry.log, [lambda x: 1 / x, lambda x: -1 / x**2, lambda x: 2 / x**3]),
        (lambda x: 1 / x, [lambda x: -1 / x**2, lambda x: 2 / x**3, lambda x: -6 / x**4]),
        (lambda x: x * skerry.log(x), [lambda x: np.log(x) + 1, lambda x: 1 / x]),
    ],
    ids=["sqrt", "log", "reciprocal", "entropy"],
)
def test_a_guarded_function_has_slope_zero_outside_at_every_order(f, slopes):
    for order, expected in enumerate(slopes, 1):
        got = slope(lambda x: select(x > 0, f(x), 0), order)(X)
        assert_allclose(got, [0, 0, *expected(X[2:])], rtol=1e-13)


def test_either_branch_and_nested_ones_are_guarded():
    def f(x):
        return select(x < 0, skerry.sqrt(-x), select(x > 5, skerry.log(x - 5), x))

    assert_allclose(slope(f)(X), [-0.5, 1, 1, 0.25], rtol=1e-14)


def test_a_slope_that_is_truly_undefined_stays_nan():
    assert np.isnan(slope(lambda x: skerry.sqrt(x) ** 2)(X)[1])
    assert np.isnan(slope(lambda x: select(x >= 0, skerry.sqrt(x) ** 2, 0))(X)[1])


def test_a_cell_that_another_path_takes_stays_live():
    def f(x):
        root = skerry.sqrt(x)
        return select(x > 5, root, 0) + select(x > 1, 2 * root, 0)

    assert_allclose(slope(f)(X), [0, 0, 0.5, 0.5], rtol=1e-14)


def test_a_broadcast_operand_sums_only_the_taken_cells():
    def loss(scale, y):
        return select(skerry.isnan(y), 0, scale * y).sum()

    y = np.array([[1.0, NAN], [3.0, 4.0], [NAN, NAN]])
    assert_array_equal(skerry.grad(loss)(np.ones(2), y), [4, 4])
    assert_array_equal(skerry.grad(loss)(np.ones((3, 1)), y), [[1], [7], [0]])
    assert skerry.grad(loss)(np.float64(1), y) == 8


@pytest.mark.parametrize(
    "move",
    [
        lambda x: x.reshape(2, 2).T,
        lambda x: x[::-1],
        lambda x: x[1:],
        lambda x: x[np.array([3, 0, 2, 1])],
        lambda x: skerry.pad(x, [1], [2]),
        lambda x: skerry.roll(x, [1], [0]),
        lambda x: x.astype(np.float32),
    ],
    ids=["transpose", "reverse", "slice", "index", "pad", "roll", "cast"],
)
def test_the_mask_follows_the_cells_through_a_move(move):
    got = skerry.grad(lambda x: select(move(x) > 0, move(skerry.sqrt(x)), 0).sum())(X)
    assert_allclose(got, [0, 0, 1 / 4, 1 / 6], rtol=1e-14)


def test_a_guarded_norm_of_a_zero_row():
    def loss(x):
        squares = (x * x).sum(1, keepdims=True)
        return select(squares > 0, x / skerry.sqrt(squares), 0)[:, 0].sum()

    got = skerry.grad(loss)(np.array([[0.0, 0.0], [3.0, 4.0]]))
    assert_allclose(got, [[0, 0], [16 / 125, -12 / 125]], rtol=1e-14)


def test_rows_of_nan_features_that_are_masked_out_leave_the_weights_alone():
    x = np.array([[1.0, 2.0], [NAN, 0.0], [0.5, -1.0]])
    w = np.array([[0.1, 0.2, 0.3], [-0.3, 0.2, 0.5]])
    known = np.array([True, False, True])

    def loss(w, x, known):
        return select(known, skerry.tanh(x @ w).sum(1), 0).sum()

    expected = x[known].T @ (1 - np.tanh(x[known] @ w) ** 2)
    assert_allclose(skerry.grad(loss)(w, x, known), expected, rtol=1e-14)


def test_a_nan_reaches_only_the_nodes_that_a_sparse_product_takes_it_to():
    a = scipy.sparse.csr_array(np.array([[1.0, 2.0, 0.0], [0.0, 3.0, 4.0]]))
    h = np.array([[4.0, 1.0], [9.0, 16.0], [-1.0, NAN]])

    def loss(a, h):
        return select(np.array([[True], [False]]), a @ skerry.sqrt(h), 0).sum()

    da, dh = skerry.grad(loss, (0, 1))(a, h)
    assert_allclose(da.toarray(), [[3, 7, 0], [0, 0, 0]], rtol=1e-14)
    assert_allclose(dh, [[1 / 4, 1 / 2], [1 / 3, 1 / 4], [0, 0]], rtol=1e-14)


def test_the_stored_values_of_a_sparse_tensor_are_guarded():
    a = scipy.sparse.csr_array(np.array([[-1.0, 0.0], [4.0, 9.0]]))

    def loss(a, scale):
        roots = skerry.values(skerry.sqrt(a) * scale)
        return select(skerry.values(a) > 0, roots, 0).sum()

    da, dscale = skerry.grad(loss, (0, 1))(a, np.ones(2))
    assert_allclose(da.data, [0, 1 / 4, 1 / 6], rtol=1e-14)
    assert_allclose(dscale, [2, 3], rtol=1e-14)


@pytest.mark.parametrize("normalize", [skerry.softmax, skerry.log_softmax])
def test_a_row_that_is_all_minus_infinity_is_masked_out(normalize):
    x = np.array([[0.0, 1.0], [-np.inf, -np.inf]])
    got = skerry.grad(lambda x: select(np.array([True, False]), normalize(x)[:, 0], 0).sum())(x)
    p = 1 / (1 + np.e)
    first = p * (1 - p) if normalize is skerry.softmax else 1 - p
    assert_allclose(got, [[first, -first], [0, 0]], rtol=1e-14)
