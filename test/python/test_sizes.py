"""One compilation serves every size that Python does not need as a plain number."""

import builtins
import math
import warnings

import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import Counted, assert_close, dense


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x[: y.shape[0]] + y,
        lambda x, y: x[len(x) - len(y) :][::-2],
        lambda x, y: x.reshape(len(x), 2, -1).sum(1),
        lambda x, y: x.reshape(-1, x.shape[1] // 2, 2),
        lambda x, y: x.sum(0) / len(x) + y.mean(0) * (1 / y.size) ** 0.5,
        lambda x, y: x[(len(y) - len(x)) // 2 : -(len(x) % 2) - 1],
        lambda x, y: x[len(y) - 1] * (len(x) * len(y) - 7),
        lambda x, y: np.concatenate([x, np.ones((len(y), x.shape[1]), like=x)]),
        lambda x, y: np.tile(y, (len(x), 1)),
        lambda x, y: x[:, None, :] @ y.T,
        lambda x, y: np.einsum("ij,kj->k", x, y) + np.arange(len(y), like=y),
        lambda x, y: np.array_split(x, 2)[1],
        lambda x, y: np.asarray(len(x) + len(y), like=x),
    ],
)
def test_sizes_are_values(function):
    compiled = Counted(function)
    for rows, others, columns in (12, 4, 6), (15, 5, 8), (17, 7, 6), (40, 3, 10):
        x, y = dense(rows, columns), dense(others, columns)
        assert_close(compiled(x, y), function(x, y))
    assert compiled.traces == 1


def test_each_batch_of_a_graph_runs_the_same_code():
    def loss(x, block):
        return np.tanh(x[: block.shape[0]] + block @ x / block.nnz).sum()

    compiled = Counted(skerry.grad(loss))
    for rows, columns in (3, 9), (5, 8), (4, 20):
        block = scipy.sparse.random_array((rows, columns), density=0.5, format="csr", rng=0)
        x = dense(columns, 2)
        slopes = 1 - np.tanh(x[:rows] + block @ x / block.nnz) ** 2
        want = block.T @ slopes / block.nnz
        want[:rows] += slopes
        assert_close(compiled(x, block), want)
    assert compiled.traces == 1


def test_a_size_may_follow_from_the_data_or_be_an_argument():
    compiled = Counted(lambda x, k: (x[: len(x[x > 0])].sum() / len(x[x > 0]), x[:k], x[k::2]))
    for x, k in (np.array([1.0, -2, 3, 4]), 2), (np.array([-1.0, 5, -3]), -2):
        first, *rest = compiled(x, k)
        assert_close(first, x[: (x > 0).sum()].mean())
        assert_close(rest, [x[:k], x[k::2]])
    assert compiled.traces == 1
    with pytest.raises(TypeError, match="depends on the data"):
        skerry.jit(lambda x: x if len(x[x > 0]) else -x)(dense(3))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if len(x) > 4 else -x,
        lambda x: sum(x[i] for i in range(len(x))),
        lambda x: x + np.arange(len(x)) + np.ones(x.shape),
        lambda x: x / math.sqrt(len(x)) * np.sqrt(len(x)),
        lambda x: x * {3: 1, 5: 2, 6: 3}[len(x)],
        lambda x: x * len(f"{len(x) * 2}") * len([0] * len(x)),
        lambda x: x * (len(x) >> 1) * round(len(x) / 2) * len(x).bit_length(),
        lambda x: x * isinstance(len(x), int) * isinstance(x.shape, tuple),
        lambda x: x.astype(np.float32) * (np.float32(2) / len(x)),
        lambda x: x * (len(x) * 2**62 // 2**61),
    ],
)
def test_a_size_acts_as_an_int(function):
    compiled = skerry.jit(function)
    for length in 3, 5, 6, 3:
        got, want = compiled(dense(length)), function(dense(length))
        assert got.dtype == want.dtype
        np.testing.assert_allclose(got, want, rtol=1e-6)


def test_a_size_that_becomes_one_still_broadcasts():
    compiled = skerry.jit(
        lambda x, y: np.ones((len(x) // 3, 1), like=x).T + y[: len(x) // 3] + x[0]
    )
    for length in 7, 4, 9:
        assert_close(
            compiled(dense(length), dense(5)), 1 + dense(5)[None, : length // 3] + dense(length)[0]
        )


def test_len_is_pythons_own_outside_a_trace():
    plain, kept = builtins.len, []
    skerry.jit(lambda x: kept.append(len(x)) or x)(dense(4))
    with pytest.raises(ZeroDivisionError):
        skerry.jit(lambda x: len(x) // 0)(dense(4))
    assert builtins.len is plain
    assert [*range(kept[0] + 1)] == [0, 1, 2, 3, 4]


def test_a_function_that_keeps_compiling_says_why_once():
    def total(x):
        return sum(x[i] for i in range(len(x)))

    line = total.__code__.co_firstlineno + 1
    by_size, by_option = skerry.jit(total), skerry.jit(lambda x, n: x * n, static_argnums=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for n in range(2, 10):
            by_size(dense(n))
            by_option(dense(3), n)
    first, second = caught
    assert f"test_sizes.py:{line}: a size is used" in str(first.message)
    assert "static argument" in str(second.message)
    assert first.filename == __file__
