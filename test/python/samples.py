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


def get_stored(x):
    return x.data if scipy.sparse.issparse(x) else np.asarray(x)


def with_stored(x, values):
    if not scipy.sparse.issparse(x):
        return values
    return scipy.sparse.csr_array((values, x.indices, x.indptr), x.shape)


def find_slope(f, args, steps, h=1e-6):
    """Of a function of NumPy's and SciPy's arrays, by central differences."""
    above, below = (
        f(*(with_stored(x, get_stored(x) + t * s) for x, s in zip(args, steps, strict=True)))
        for t in (h, -h)
    )
    return (above - below) / (2 * h)


def check_derivatives(f, reference, *args, order=2, tolerance=1e-5):
    """`f` gives what `reference` does, and has its slopes in both modes, up to `order`.

    Each order above the first is compared with differences of the one below.
    """
    assert_close(skerry.jit(f)(*args), reference(*args), tolerance * 1e-3)
    random, everything = np.random.default_rng(7), tuple(range(len(args)))

    def add_up(results, densify):
        results = results if isinstance(results, tuple | list) else [results]
        return sum(np.sin(densify(x).real + densify(x).imag + 1).sum() for x in results)

    def draw(x):
        real, imaginary = random.standard_normal((2, *get_stored(x).shape))
        return real + 1j * imaginary if np.iscomplexobj(x) else real

    def loss(*xs):
        return add_up(f(*xs), skerry.to_dense)

    def known(*xs):
        return add_up(reference(*xs), lambda x: x.toarray() if scipy.sparse.issparse(x) else x)

    for _ in range(order):
        steps = [draw(x) for x in args]
        expected = find_slope(known, args, steps)
        gradients = skerry.grad(loss, everything)(*args)
        slope = sum(np.vdot(get_stored(g), s).real for g, s in zip(gradients, steps, strict=True))
        tangents = [with_stored(x, s) for x, s in zip(args, steps, strict=True)]
        for got in slope, skerry.jvp(loss, args, tangents)[1]:
            np.testing.assert_allclose(got, expected, tolerance, tolerance)

        def loss(*xs, below=loss):
            return add_up(skerry.grad(below, everything)(*xs), skerry.to_dense)

        known = skerry.jit(loss)
