"""`x += y` means what it does in NumPy, or is refused."""

import operator

import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_array_equal

X = np.arange(1.0, 7).reshape(2, 3)


def through_a_list(x):
    weights = [x * 1, x * 2]
    for w in weights:
        w -= 0.5 * x
    return weights


def through_another_name(x):
    y = z = x * 2
    y += 1
    return [z]


def on_copies(x):
    copies = [x.copy(), +x, x.flatten(), x.astype(x.dtype), x[[1, 0]], np.full_like(x, x[0, 0])]
    copies += [np.tile(x, 1), np.conj(x), np.take(x, 0, axis=0), np.array(x, like=x)]
    for copy in copies:
        copy *= 3
    return [x, *copies]


def on_a_scalar(x):
    total = first = x.sum()
    total += x
    return [total, first]


def on_the_only_view(x):
    h = (x * 2).reshape(3, 2)
    h += 1
    h @= h.T @ h
    return [h]


def in_a_narrower_type(x):
    y = x.astype(np.float32)
    y += x
    return [y]


def on_an_argument(x):
    x += x * x
    return [x.sum()]


@pytest.mark.parametrize(
    "f",
    [
        *(through_a_list, through_another_name, on_copies, on_a_scalar),
        *(on_the_only_view, in_a_narrower_type, on_an_argument),
    ],
)
def test_as_in_numpy(f):
    x = X.copy()
    for got, expected in zip(skerry.jit(f)(x), f(X.copy()), strict=True):
        assert_array_equal(got, expected, strict=True)
    assert_array_equal(x, X)


def test_a_gradient_is_of_the_value_before_the_change():
    def both(x):
        return skerry.grad(lambda x: on_an_argument(x)[0])(x), x

    gradient, after = skerry.jit(both)(X)
    assert_array_equal(gradient, 1 + 2 * X)
    assert_array_equal(after, X)


def test_a_sparse_tensor_is_scaled_in_place_and_added_to_anew():
    def f(a):
        b = scaled = a * 1
        b *= 2
        b += a
        return b, scaled

    total, scaled = skerry.jit(f)(scipy.sparse.csr_array(X))
    assert_array_equal(total.toarray(), 3 * X)
    assert_array_equal(scaled.toarray(), 2 * X)


@pytest.mark.parametrize(
    "view", [lambda y: y[0], lambda y: y.T, np.ravel, np.real, lambda y: np.hsplit(y, 3)[1]]
)
@pytest.mark.parametrize("changes_the_view", [True, False])
def test_a_view_that_would_change_too_is_refused(view, changes_the_view):
    def f(x):
        y = x * 2
        changed, other = (view(y), y) if changes_the_view else (y, view(y))
        changed += 1
        return other

    with pytest.raises(TypeError, match=r"test_in_place.py:\d+: .* another view"):
        skerry.jit(f)(X)


def test_a_change_that_only_the_caller_could_see_is_refused():
    def descend(weights):
        for w in weights:
            w -= 1

    with pytest.raises(TypeError, match="caller would not see"):
        skerry.jit(descend)([X])


def test_the_type_and_the_shape_cannot_grow():
    with pytest.raises(TypeError, match="int64 cannot take float64"):
        skerry.jit(operator.iadd)(X.astype(int), X)
    for small in X[0], X[:1]:
        with pytest.raises(skerry.Error, match="in place"):
            skerry.jit(operator.iadd)(small, X)


def test_a_parameter_of_rank_0_is_not_skipped():
    def descend(weights):
        for w in weights:
            w -= 1
        return weights

    with pytest.raises(TypeError, match="another view"):
        skerry.jit(descend)([X, np.array(2.0)])
    assert skerry.jit(operator.isub)(np.array(2.0), 1) == 1


@pytest.mark.parametrize("view", [lambda a: a.data, lambda a: a.tocsr(), lambda a: a.T])
def test_nor_is_a_change_to_a_sparse_tensors_values(view):
    def f(a):
        alias = view(a)
        alias *= 2
        return a

    with pytest.raises(TypeError, match="another view"):
        skerry.jit(f)(scipy.sparse.csr_array(X))
