"""Op functions, operators and indexing, against NumPy."""

import re

import numpy as np
import pytest
import scipy.sparse
import scipy.special
import skerry
from samples import assert_close, dense, sparse


def test_every_op_of_the_dialect_is_a_documented_function(repository):
    records = "".join(path.read_text() for path in (repository / "dialect").glob("*.td"))
    functions = {
        name.replace("_", ""): function
        for name, function in (vars(skerry.linalg) | vars(skerry)).items()
        if callable(function)
    }
    names = re.findall(r"^def Skerry_(\w+)Op\b", records, re.MULTILINE)
    assert len(names) > 80
    assert not [name for name in names if not functions[name.lower()].__doc__]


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
        (3 * x).astype(int) ** 5; (3 * x).astype(int) / 2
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


def test_numpys_functions():
    expressions = """
        np.tanh(x); np.exp(x); np.add(y, x); np.where(x > 0, x, y); np.maximum(x, 0); y < x
        np.sum(x, axis=0); np.mean(x, (0, 1)); np.transpose(x); np.reshape(x, -1); np.matmul(x, y)
        np.moveaxis(x, 0, 1); np.flip(x, 0); np.size(x); np.result_type(x, "f4").itemsize
        np.power(x, 2); np.ndim(x); np.ones(4, bool) & (x > 0); x.sum(dtype=np.complex128)
    """
    expressions = re.split(r"\s*[;\n]\s*", expressions.strip())
    check_against_numpy(expressions, dense(3, 4), dense(4))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "uint32", "uint64"])
def test_any_integer_type_is_an_index(dtype):
    x, index = dense(300, 2), np.array([[2, 0], [min(np.iinfo(dtype).max, 299), 1]], dtype)
    check_against_numpy(["x[y]", "x[y[:, 0], y[:, 1]]", "x[y.T[0][::-1]]"], x, index)
    assert_close(skerry.jit(lambda x: x[index])(x), x[index])
    assert_close(skerry.jit(lambda x, i: x[i])(x, index[1, 0]), x[index[1, 0]])
    built = skerry.from_coo(index.T, [1.0, 2.0], (300, 2))
    assert built.to_dense()[tuple(index.T)].tolist() == [1, 2]


def test_rarer_index_forms():
    keys = """
        True; False; np.True_; :, True; True, y; 0, True, :, 1; x.sum() > 0; [[]]
        np.array(1); np.array(1), :, y; (0, 1),; range(2); [True, False, True]; np.ix_([0, 2], [1])
        [y[0], y[1]]; [y[0], 1]; np.uint8(1):np.int16(3); None, y, None; ..., None, y; [[0], [1]], y
        np.array([False, True, False]), y; -3:-1:2; 1::-1; :, :0:-1; y[:1], y; np.zeros(0, np.uint8)
    """
    expressions = [f"x[{key}]" for key in re.split(r"\s*[;\n]\s*", keys.strip())]
    check_against_numpy(expressions, dense(3, 4, 5), np.array([2, -1, 0, 0]))


SHAPES_TO_MULTIPLY = [
    [(4,), (4,)],
    [(4,), (2, 4, 5)],
    [(4,), (3, 2, 4, 5)],
    [(3, 2, 5, 4), (4,)],
    [(2, 3, 4), (4, 5)],
    [(3, 4), (2, 4, 5)],
    [(3, 4), (3, 2, 4, 5)],
    [(1, 3, 4), (2, 4, 5)],
    [(2, 3, 3, 4), (2, 3, 4, 2)],
    [(2, 1, 3, 4), (5, 4, 2)],
    [(2, 3, 1), (1, 5)],
    [(2, 3, 0), (0, 5)],
    [(0, 3, 4), (4, 5)],
    [(2, 2, 0, 4), (2, 4, 3)],
    [(0, 1, 3, 4), (2, 4, 3)],
]


@pytest.mark.parametrize("dtype", [float, np.int8, bool])
def test_products_of_any_ranks(dtype):
    pairs = [[(dense(*shape) * 2).astype(dtype) for shape in pair] for pair in SHAPES_TO_MULTIPLY]
    results = skerry.jit(lambda pairs: [a @ b for a, b in pairs])(pairs)
    for (a, b), result in zip(pairs, results, strict=True):
        assert result.dtype == dtype
        assert_close(result, a @ b)


def test_gradient_of_a_broadcast_product():
    a, b = dense(2, 1, 3, 4), dense(5, 4, 2)
    da, db = skerry.grad(lambda a, b: (a @ b).sum() + (a @ b[0]).sum(), (0, 1))(a, b)
    assert_close(da, np.broadcast_to(b.sum((0, 2)) + b[0].sum(1), a.shape))
    weights = np.array([2, 1, 1, 1, 1])[:, None, None]
    assert_close(db, np.broadcast_to(weights * a.sum((0, 1, 2))[:, None], b.shape))


def test_a_sparse_matrix_times_any_rank():
    a = sparse(3, 4)
    expressions = ["x @ y", "x @ y[None]", "y.transpose(0, 2, 1) @ x.T", "x[:1].reshape(1, 4) @ y"]
    check_against_numpy(expressions, a, dense(2, 4, 5), reference=(a.toarray(), dense(2, 4, 5)))
    row = scipy.sparse.coo_array(a.toarray()[0])
    expressions = ["x @ y", "x @ y[:, 0]", "y.T @ x", "y[:, 0] @ x", "x @ y[None]"]
    check_against_numpy(expressions, row, dense(4, 5), reference=(row.toarray(), dense(4, 5)))


def test_empty_reshapes():
    shapes = ["3, 0", "0", "0, 5, 2", "-1", "-1, 7", "x.shape[::-1]"]
    check_against_numpy([f"x.reshape({shape})" for shape in shapes], np.zeros((0, 3)))
    assert skerry.jit(lambda a: a.reshape(3, 0))(scipy.sparse.csr_array((0, 3))).shape == (3, 0)
    copying = skerry.jit(lambda x: x.reshape(0, 2, 2))
    assert [copying(np.zeros((n, 4))).shape for n in (3, 0, 5)] == [(3, 2, 2), (0, 2, 2), (5, 2, 2)]
