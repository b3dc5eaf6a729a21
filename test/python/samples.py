"""Inputs, and references that owe nothing to Skerry."""

import numpy as np
import scipy.sparse
import skerry


def dense(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


def sparse(rows, columns, seed=0):
    values = dense(rows, columns, seed=seed)
    return scipy.sparse.csr_array(values * (dense(rows, columns, seed=seed + 1) > 0))


def assert_close(actual, expected, tolerance=1e-11):
    if isinstance(actual, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, tolerance)
        return
    if isinstance(actual, skerry.SparseTensor):
        actual = actual.to_scipy()
    actual, expected = (x.toarray() if scipy.sparse.issparse(x) else x for x in (actual, expected))
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def loss(a, w):
    return skerry.reduce_sum(skerry.tanh(a @ w))


def loss_and_gradients(a, w):
    """Of `loss`, for a dense `a`."""
    y = np.tanh(a @ w)
    return y.sum(), (1 - y**2) @ w.T, a.T @ (1 - y**2)


class Counted:
    """A function under jit that counts how often it was traced."""

    def __init__(self, function, **options):
        self.traces = 0

        def traced(*args, **kwargs):
            self.traces += 1
            return function(*args, **kwargs)

        self.function = skerry.jit(traced, **options)

    def __call__(self, *args, **kwargs):
        return self.function(*args, **kwargs)
