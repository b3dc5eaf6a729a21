"""A slope near 0 keeps its relative accuracy. The expected values are mpmath's."""

import mpmath
import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_allclose

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])
mpmath.mp.dps = 80


def expect(got, exact, dtype):
    assert got.dtype == dtype
    assert_allclose(got, np.array(exact, float), rtol=12 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "f, exact",
    [
        (skerry.expm1, mpmath.exp),
        (skerry.sigmoid, lambda x: mpmath.sech(x / 2) ** 2 / 4),
        (lambda d: skerry.rank_loss(d * 0 + 1, d, d * 0), lambda d: -1 / (1 + mpmath.exp(d))),
    ],
    ids=["expm1", "sigmoid", "rank_loss"],
)
def test_slopes_far_from_zero(f, exact, dtype):
    x = np.array([-80, -40, -10, -0.5, 0, 10, 20, 40, 80], dtype)
    expect(skerry.grad(lambda x: f(x).sum())(x), [exact(mpmath.mpf(float(v))) for v in x], dtype)


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_array])
def test_log_softmax_of_a_dominant_entry_and_its_slope(layout, dtype):
    x = np.array([[1, 31, 2], [64, 4, 4], [3, 3, -40]], dtype)
    wanted = np.array([[0, 1, 0], [1, 0, 0], [1, 0, 0]], dtype)
    powers = [[mpmath.exp(int(v)) for v in row] for row in x]
    shares = np.array([[p / sum(row) for p in row] for row in powers])

    def dense(result):
        return result.toarray() if scipy.sparse.issparse(result) else result

    def loss(x):
        return (skerry.log_softmax(x) * wanted).sum()

    expect(dense(skerry.log_softmax(layout(x))), np.vectorize(mpmath.log)(shares), dtype)
    # An exponent of 60 that is rounded once moves its power by that many eps.
    got = dense(skerry.grad(loss)(layout(x)))
    assert_allclose(got, np.array(wanted - shares, float), rtol=100 * np.finfo(dtype).eps)
