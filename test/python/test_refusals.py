"""Bad input gets an exception that names the cause, and mistakes point at the user's line."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special
import skerry
from samples import assert_close, dense, sparse

identity = skerry.jit(lambda x: x)


def line_of(function):
    return rf"test_refusals\.py:{function.__code__.co_firstlineno}\b"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x @ x, "cannot multiply .*2x3xf64"),
        (lambda x: skerry.sin_grad(x, x.astype(np.float32)), "element type"),
        (lambda x: skerry.to_sparse(x) + 1, "to_dense"),
        (lambda x: skerry.relu(x > 0), "tensor of floats"),
        (lambda x: x.sum(2), "axis 2 is out of range"),
        (lambda x: x.reshape(4, -1), "cannot reshape"),
        (lambda x: x.reshape([1] * 9 + [6]), "rank 10"),
        (lambda x: skerry.compare(x, x, '"}\n'), "predicate"),
        (lambda x: skerry.to_sparse(x[0]), "rank"),
        (lambda x: skerry.to_sparse(x, "csc"), "format must be"),
        (lambda x: skerry.to_sparse(x, "coo", dense_dims=2), "dense"),
        (lambda x: skerry.to_sparse(x, index_dtype=np.float32), "int32 or int64"),
        (lambda x: skerry.to_sparse(x)[2], "out of range"),
        (lambda x: skerry.constant(0, (-1, 2)), "negative extent"),
        (lambda x: x.astype(np.int8) + 300, "300"),
        (lambda x: x @ 2.0, "rank 0"),
        (lambda x: (x > 0)[:, :1] @ (x > 0), "cannot multiply"),
        (lambda x: x[x], "i1, i32 or i64"),
        (lambda x: x[2], "2"),
    ],
)
def test_mistakes_name_the_line(function, message):
    with pytest.raises(skerry.Error, match=f"{line_of(function)}.*{message}"):
        skerry.jit(function)(dense(2, 3))


def test_compiled_code_names_the_line():
    def pick(x, rows): return x[rows] @ x  # fmt: skip

    f = skerry.jit(pick)
    f(dense(3, 3), np.array([0, 1]))
    with pytest.raises(skerry.Error, match=f"{line_of(pick)}.*77"):
        f(dense(3, 3), np.array([0, 77]))
    with pytest.raises(skerry.Error, match=f"{line_of(pick)}.*4"):
        f(dense(3, 4), np.array([0, 1]))
    assert_close(f(dense(3, 3), np.array([0, 1])), dense(3, 3)[:2] @ dense(3, 3))


def test_an_odd_file_name_stays_text():
    name = 'a"b\\c\n{}%s é.py'
    f = skerry.jit(eval(compile("lambda x, i: x[i]", name, "eval")))
    with pytest.raises(skerry.Error) as raised:
        f(dense(3), 5)
    assert name in str(raised.value)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x[0] > 0 else -x, "no value while"),
        (lambda x: np.asarray(x), "no value while"),
        (lambda x: np.spacing(x), "ufunc spacing"),
        (lambda x: np.add(x, x, out=np.zeros(3)), "out="),
        (lambda x: np.linalg.eig(x), "numpy.linalg.eig"),
        (lambda x: np.cos(skerry.to_sparse(x, "coo")), "to_dense"),
        (lambda x: range(len(x[x > 0])), "depends on the data"),
        (lambda x: skerry.pow(x, x[0]), "not traced"),
        (lambda x: x.__setitem__(0, 1), r"\.at\["),
        (lambda x: np.histogram2d(x, x), "numpy.histogram2d; use np.digitize"),
        (lambda x: np.add.at(x, 0, 1), r"add with at\(\); use x\.at"),
        (lambda x: np.sum(x, where=x > 0), "numpy.sum with where=; use np.where"),
        (lambda x: scipy.special.softmax(x), "softmax of scipy.special; skerry.nn"),
        (lambda x: scipy.sparse.vstack([skerry.to_sparse(x[None])]), "vstack of .* skerry.sparse"),
        (lambda x: x.reshape(1.5), "takes integers"),
        (lambda x: x.astype(np.longdouble), "no element type float128"),
        (lambda x: object(), "no tensor"),
        (skerry.grad(lambda x: x), "real scalar"),
        (skerry.grad(lambda x: x.sum(), argnums=1), "argnums"),
        (lambda x: skerry.grad(lambda n: n * 1.0)(3), "only floats"),
        (lambda x: skerry.vjp(lambda y: (y, y), x)[1](x), "laid out"),
    ],
)
def test_misuse_of_traced_values(function, message):
    with pytest.raises(TypeError, match=message):
        skerry.jit(function)(dense(3))


def test_a_traced_value_that_escaped():
    escaped = []
    skerry.jit(escaped.append)(dense(3))
    for use in lambda: escaped[0] + 1, lambda: skerry.jit(lambda x: x + escaped[0])(dense(3)):
        with pytest.raises(TypeError, match="outside the call"):
            use()


def test_a_cotangent_of_the_wrong_shape():
    with pytest.raises(skerry.Error, match=r"shape \(3,\).*got \(4,\)"):
        skerry.vjp(skerry.sin, dense(3))[1](dense(4))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (np.array(["a"]), "no element type"),
        (np.array([None]), "no element type"),
        (np.zeros(2, np.longdouble), "no element type"),
        (np.zeros([1] * 10), "rank"),
        (np.ma.masked_array([1.0], [True]), "mask"),
    ],
)
def test_bad_arguments(argument, message):
    with pytest.raises((TypeError, skerry.Error), match=message):
        identity(argument)


def test_a_list_that_holds_itself():
    loop = []
    loop.append(loop)
    with pytest.raises(RecursionError):
        identity(loop)


@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize(
    ("array", "damage"),
    [
        ("indices", lambda x: x + 5),
        ("indices", lambda x: x - 5),
        ("indices", lambda x: x.astype(np.int64) + 2**32),
        ("indices", lambda x: x[:-1]),
        ("indptr", lambda x: x[:-1]),
        ("indptr", lambda x: x[:0]),
        ("indptr", lambda x: x[[0, 3, 2, 1, 4, 5]]),
        ("indptr", lambda x: x + 1),
        ("indptr", lambda x: x * 10**6),
        ("data", lambda x: x[:-1]),
    ],
)
def test_a_matrix_that_was_damaged_between_calls(format, array, damage):
    a = sparse(5, 5).asformat(format)
    identity(a)
    setattr(a, array, damage(getattr(a, array)))
    with pytest.raises(skerry.Error):
        identity(a)


@pytest.mark.parametrize(
    ("coords", "values", "shape", "message"),
    [
        ([[0], [7]], [1.0], (2, 2), "7"),
        ([[0], [0.5]], [1.0], (2, 2), "must be integers"),
        ([[0], [0, 1]], [1.0], (2, 2), "differ in length"),
        ([[0], [0]], [1.0, 2.0], (2, 2), "values must have the shape"),
        ([[0]], [1.0], (2, 2), "values must have the shape"),
        ([[0], [0]], [1.0], (2,), "coordinates for 2 axes"),
        ([], [], (), "coordinates for 0 axes"),
        ([0, 1], [1.0], (2, 2), "rank 1"),
        ([[0], [0]], [1.0], (2, -2), "negative"),
        ([[0], [0]], [1.0], (2, 2**64), "64 bits"),
        ([[0]] * 10, [1.0], [1] * 10, "rank 10"),
    ],
)
def test_bad_coordinates(coords, values, shape, message):
    with pytest.raises((TypeError, skerry.Error), match=message):
        skerry.SparseTensor.coo(coords, values, shape)


def test_a_result_too_large_for_memory():
    with pytest.raises(skerry.Error, match="too large"):
        skerry.SparseTensor.coo([[0], [0]], [1.0], (2**28, 2**28)).to_dense()
    # Within the limit on elements, but more than an address space holds.
    with pytest.raises(MemoryError):
        skerry.SparseTensor.coo([[0], [0]], [1j], (2**22, 2**22 - 1)).to_dense()


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("func.func @f(", "<program>:1"),
        ("", "no public function"),
        (b"\xff\xfe", "<program>"),
        ("module attributes {a.b = " + "[" * 50_000, "deep|nest"),
    ],
    ids=["cut short", "empty", "binary", "deep"],
)
def test_bad_programs(program, message):
    with pytest.raises(skerry.Error, match=message):
        skerry.compile(program)


def test_bad_calls_of_a_program():
    f = skerry.compile("func.func @f(%x: tensor<2xf32>) { return }")
    with pytest.raises(TypeError, match="takes 1 arguments"):
        f()
    for argument in dense(2), np.zeros(3, np.float32), sparse(2, 2):
        with pytest.raises(skerry.Error, match="tensor<2xf32>"):
            f(argument)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ids: skerry.segment_sum(np.ones(2), ids), "no tensor has room for the index"),
        (lambda ids: np.bincount(ids), "no tensor has room for the index"),
        (lambda ids: skerry.segment_sum(np.ones(2), 0 * ids, -1), "num_segments is negative"),
    ],
)
def test_impossible_numbers_of_segments(call, message):
    with pytest.raises(skerry.Error, match=message):
        skerry.jit(call)(np.array([0, 2**63 - 1]))
