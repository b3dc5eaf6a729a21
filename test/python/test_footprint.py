"""Memory and time follow the entries. Formed whole, these tensors could never be held."""

import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_allclose

N = 5_000_000
ROWS, COLUMNS = np.array([[0, 17, N - 1], [5, N - 1, 0]])
VALUES = np.array([2.0, 3.0, 4.0])


@pytest.fixture(params=[scipy.sparse.csr_array, scipy.sparse.coo_array], scope="module")
def x(request):
    return request.param((VALUES, (ROWS, COLUMNS)), shape=(N, N))


@pytest.fixture(scope="module")
def factors():
    return np.random.default_rng(0).uniform(0.5, 1, (2, N, 2))


# Each with its value and its slope, given the product and x's value at one entry.
SAMPLED = {
    "mask_as": (lambda x, w, h: skerry.mask_as(w @ h.T, x), lambda p, v: (p, 1 + 0 * p)),
    "times": (lambda x, w, h: (w @ h.T) * x, lambda p, v: (p * v, v)),
    "over": (lambda x, w, h: x / (w @ h.T), lambda p, v: (v / p, -v / p**2)),
    "transposed": (lambda x, w, h: x * (h @ w.T).T, lambda p, v: (p * v, v)),
    "chain": (
        lambda x, w, h: x * skerry.tanh(0.5 * (w @ h.T) + 1),
        lambda p, v: (v * np.tanh(p / 2 + 1), v / 2 / np.cosh(p / 2 + 1) ** 2),
    ),
    "sliced": (lambda x, w, h: x * (2 * (w @ h.T))[:N, :], lambda p, v: (2 * p * v, 2 * v)),
    "reversed": (lambda x, w, h: x * (w[::-1] @ h.T)[::-1], lambda p, v: (p * v, v)),
    "batch": (
        lambda x, w, h: (x.reshape(1, N, N) * (w[None] @ h.T)).reshape(N, N),
        lambda p, v: (p * v, v),
    ),
    "batch on the right": (
        lambda x, w, h: (x.reshape(1, N, N) * (w @ h.T[None])).reshape(N, N),
        lambda p, v: (p * v, v),
    ),
    "two batches": (
        lambda x, w, h: (x.reshape(1, N, N) * (2 * (w[None] @ h.T[None]))).reshape(N, N),
        lambda p, v: (2 * p * v, 2 * v),
    ),
    "outer": (
        lambda x, w, h: x * (w[:, :1] * h[:, 0] + w[:, 1:] * h[:, 1]),
        lambda p, v: (p * v, v),
    ),
}


@pytest.mark.parametrize("f, exact", SAMPLED.values(), ids=SAMPLED)
def test_a_sampled_product_is_never_formed_forward_or_backward(f, exact, x, factors):
    w, h = factors
    values, slopes = exact((w[ROWS] * h[COLUMNS]).sum(1), VALUES)
    assert_allclose(skerry.jit(f)(x, w, h).data, values, rtol=1e-13)
    dw, dh = skerry.grad(lambda w, h: f(x, w, h).sum(), (0, 1))(w, h)
    assert_allclose(dw[ROWS], slopes[:, None] * h[COLUMNS], rtol=1e-12)
    assert_allclose(dh[COLUMNS], slopes[:, None] * w[ROWS], rtol=1e-12)
    assert np.count_nonzero(dw) == np.count_nonzero(dh) == 6


def test_nor_is_it_at_second_order(x, factors):
    w, h = factors

    def slope(h, w):
        return skerry.grad(lambda w: skerry.square(x * (w @ h.T)).sum())(w).sum()

    product, v = (w[ROWS] * h[COLUMNS]).sum(1, keepdims=True), VALUES[:, None]
    expected = 2 * v**2 * (product + w[ROWS] * h[COLUMNS].sum(1, keepdims=True))
    assert_allclose(skerry.grad(slope)(h, w)[COLUMNS], expected, rtol=1e-12)


def test_a_sparse_product_is_sampled_too(x):
    a = scipy.sparse.coo_array(([1.0, 2.0, 3.0], ([0, 0, 17], [0, 1, 1])), shape=(N, 2))
    b = np.stack([np.arange(N) % 7, np.ones(N)])
    got = skerry.jit(lambda x, a, b: skerry.mask_as(a @ b, x))(x, a, b)
    assert_allclose(got.data, [1 * 5 + 2, 3, 0])


def test_a_mean_and_its_gradient_walk_no_extent():
    a = scipy.sparse.coo_array(([3.0, 5.0], ([0, 1], [7, 2**40])), shape=(2, 2**50))
    value, gradient = skerry.value_and_grad(lambda a: a.mean())(a)
    assert value == 8 / 2**51
    assert_allclose(gradient.data, [2.0**-51] * 2)
    assert_allclose(skerry.jit(lambda a: a.mean(1))(a), [3 / 2**50, 5 / 2**50])
