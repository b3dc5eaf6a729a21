"""Op functions, operators and indexing, against NumPy."""

import inspect
import re

import numpy as np
import pytest
import scipy.special
import skerry
from samples import assert_close, dense, sparse


def test_every_op_of_the_dialect_is_a_documented_function(repository):
    records = "".join(path.read_text() for path in (repository / "dialect").glob("*.td"))
    functions = {
        name.replace("_", ""): function
        for name, function in vars(skerry).items()
        if inspect.isfunction(function)
    }
    names = re.findall(r"^def Skerry_(\w+)Op\b", records, re.MULTILINE)
    assert len(names) > 80
    assert all(functions[name.lower()].__doc__ for name in names)


def test_attributes_and_their_defaults():
    def f(x):
        return [
            skerry.scale(x, 2, 1, bias_after_scale=False),
            skerry.leaky_relu(x),
            skerry.pad(x, [1, 0], [0, 2], value=-np.inf),
            skerry.reduce_sum(x, -1, keep_dim=True),
            skerry.compare(x, 0, "le"),
            skerry.index_put(x, 1, [0, 0], accumulate=True),
            skerry.softmax(x),
            *skerry.rank_loss_grad(x, x, x, x),
        ]

    x = dense(2, 3)
    expected = [
        2 * (x + 1),
        np.where(x < 0, 0.01 * x, x),
        np.pad(x, [(1, 0), (0, 2)], constant_values=-np.inf),
        x.sum(-1, keepdims=True),
        x <= 0,
        x + [[2], [0]],
        scipy.special.softmax(x, -1),
        x * (0.5 - x),
        x * (x - 0.5),
    ]
    for actual, wanted in zip(skerry.jit(f)(x), expected, strict=True):
        assert_close(actual, wanted)


def test_choices_of_result_type():
    x = np.array([[0, 100], [100, 100]], np.int8)
    assert skerry.reduce_sum(x) == 300
    assert skerry.reduce_sum(x, dtype=np.int8) == 44
    assert skerry.cast(x, np.float16).dtype == np.float16
    assert_close(skerry.constant(7, (2, 3)), np.full((2, 3), 7))

    coo = skerry.to_sparse(x, "coo", np.int64)
    assert (coo.format, coo.indices[0].dtype, coo.nnz) == ("coo", np.int64, 3)
    assert skerry.cast(coo, index_dtype=np.int32).indices[0].dtype == np.int32
    assert skerry.to_sparse(x, "coo", dense_dims=1).values.shape == (2, 2)
    assert skerry.reduce_sum(coo, 0, format="coo").values.tolist() == [100, 200]
    built = skerry.from_coo([[1, 0, 1], [2, 0, 2]], [1.0, 2.0, 3.0], (2, 3), "csr")
    assert_close(built, [[2, 0, 0], [0, 0, 4]])


def check_against_numpy(expressions, *arguments, reference=None):
    """One program for them all, which keeps the test quick."""
    functions = [eval(f"lambda x, y=None: {text}", {"np": np}) for text in expressions]
    results = skerry.jit(lambda *traced: [f(*traced) for f in functions])(*arguments)
    for text, f, result in zip(expressions, functions, results, strict=True):
        print(text)
        assert_close(result, f(*(reference or arguments)))


def test_operators():
    expressions = """
        x + y; 1 + x; x - y; 1 - x; x * y; np.float32(2) * x; np.arange(4.0) * x; x / y; 2 / x
        -x; +x; abs(x); x**2; abs(x) ** 1.5; x**-1; x * 10**20; x.T; x @ x.T; x @ y; y @ x.T; y @ y
        x < y; x <= 0; 0 < x; x >= y; x == x; x != y; ~(x > 0); (x > 0) & (y > 0); (x > 0) | (y > 0)
        x.reshape(2, -1); x.reshape(x.shape[::-1]); x.transpose(1, 0); x.astype(np.int32)
        x.sum(); x.sum(0); x.sum(axis=()); x.mean(); x.mean(-1, keepdims=True); (x > 0).mean(0)
        x.astype(complex) * 1j; sum(x); x.size; x.shape == (3, 4)
    """
    check_against_numpy(re.split(r"\s*[;\n]\s*", expressions.strip()), dense(3, 4), dense(4))


def test_indexing():
    keys = """
        1; -1; 1, 2, 3; :, 1; ..., -2; 1:; :-1, 1:3; 5:1; -100:100; :10**30; -1:; ::-1; :, ::2
        ..., 3:0:-2; None; :, None; ..., None; 1, None, :, 2; (); ...; y; :, y; y, y; y, :, y
        :, y, y; 0, :, y; :, 0, y; y[:, None], y; [2, 0]; []; x > 0; x[:, :, 0] > 0
        :, x[0] > 0; np.array([True, False, True]); :, y, ..., y; np.int64(1)
    """
    expressions = [f"x[{key}]" for key in re.split(r"\s*[;\n]\s*", keys.strip())]
    check_against_numpy(expressions, dense(3, 4, 5), np.array([2, -1, 0, 0]))


def test_sparse_operators():
    expressions = """
        2 * x; x / 2; -x; x * y; x + x; x - x * x; x.T; x @ y; y[:5] @ x; x[1:4, 2:]; x[2]
        x[:, -1]; x[1, 2]; x.reshape(3, 10); x.sum(0); x.mean(); abs(x); x**2
    """
    a, y = sparse(5, 6), dense(6)
    expressions = re.split(r"\s*[;\n]\s*", expressions.strip())
    check_against_numpy(expressions, a, y, reference=(a.toarray(), y))


def test_gradient_through_indexing():
    f = skerry.grad(lambda x, rows: x[rows, 1:].sum() + x[-1, ::2].sum())
    assert_close(f(dense(3, 3), np.array([0, 0])), [[0, 2, 2], [0, 0, 0], [1, 0, 1]])


def test_outside_a_traced_function():
    a, w = sparse(4, 5), dense(5, 2)
    assert_close(skerry.tanh(w), np.tanh(w))
    assert_close(skerry.tanh(a), np.tanh(a.toarray()))
    tensor = skerry.SparseTensor(a)
    assert_close((2 * tensor - tensor)[1:] @ w, a[1:] @ w)
    assert_close(w.T @ tensor.T, (a @ w).T)


def test_integer_division_is_not_silently_truncated():
    with pytest.raises(skerry.Error, match="astype"):
        skerry.jit(lambda x: x / 2)(np.arange(3))
