"""jit, grad, value_and_grad and vjp."""

import collections
import copy
import functools
import pickle

import numpy as np
import pytest
import skerry
from samples import Counted, assert_close, dense, loss, loss_and_gradients, sparse


def test_nested_arguments_and_results():
    Pair = collections.namedtuple("Pair", "left right")

    @skerry.jit
    def f(tree, *, scale):
        x, pair = tree["x"], tree["rest"][0]
        return {"sum": x + pair.left, "more": [Pair(x * scale, None), (pair.right, "text", 2)]}

    x, y = dense(3), dense(3, seed=1)
    for _ in range(2):  # the second call takes the cached path
        result = f({"x": x, "rest": [Pair(y, x)]}, scale=2.0)
        assert_close(result["sum"], x + y)
        pair, (same, text, two) = result["more"]
        assert_close(pair.left, 2 * x)
        assert (pair.right, text, two) == (None, "text", 2)
        assert_close(same, x)
        assert not np.shares_memory(same, x)


def test_no_tensors_at_all():
    assert skerry.jit(lambda: None)() is None


def test_sizes_and_patterns_do_not_recompile():
    f = Counted(lambda a, w: loss(a, w) + (a @ w).mean() + (w - w[:1]).sum())
    for rows, inner in (5, 4), (9, 4), (0, 3), (17, 30):
        a, w = sparse(rows, inner), dense(inner, 3)
        value = f(a, w)
        if rows:
            assert_close(value, np.tanh(a @ w).sum() + (a @ w).mean() + (w - w[:1]).sum())
    assert f.traces == 1


def test_an_extent_of_one_broadcasts():
    f = Counted(lambda x, y: x + y)
    for shape in (3, 4), (1, 4), (3, 1), (3, 4):
        assert_close(f(dense(3, 4), dense(*shape)), dense(3, 4) + dense(*shape))
    assert f.traces == 3
    assert_close(skerry.jit(lambda x, y: x[1:] + y)(dense(2), dense(5)), dense(2)[1:] + dense(5))


def test_only_an_extent_that_was_read_recompiles():
    f = Counted(lambda x, w: (x @ w).sum() / int(skerry.tanh(x @ w).T[1:].shape[0]))
    for rows, inner, columns, traces in (5, 4, 3, 1), (6, 7, 3, 1), (6, 7, 5, 2), (2, 2, 3, 2):
        x, w = dense(rows, inner), dense(inner, columns)
        assert_close(f(x, w), (x @ w).sum() / (columns - 1))
        assert f.traces == traces


def test_an_extent_that_follows_from_several():
    f = skerry.jit(lambda x: x.sum() / len(x.reshape(-1)))
    for shape in (2, 3), (4, 3), (4, 5):
        assert_close(f(dense(*shape)), dense(*shape).mean())


def test_a_whole_shape_is_not_read():
    f = Counted(lambda x: skerry.constant(2, x.shape, x.dtype))
    for shape in (2, 3), (4, 5):
        assert_close(f(dense(*shape)), np.full(shape, 2))
    assert f.traces == 1


def test_reading_nnz():
    f = skerry.jit(lambda a: a.sum() / len(skerry.values(a)))
    for a in sparse(6, 6), sparse(6, 6, seed=5), sparse(9, 9):
        assert_close(f(a), a.data.mean())


def test_numbers_are_traced_and_take_the_tensors_precision():
    f = Counted(lambda x, rate: x - (rate / 2 + 1) * x)
    x = dense(4).astype(np.float32)
    for rate in 0.5, 0.25, 3, 5:
        assert f(x, rate).dtype == np.float32
        assert_close(f(x, rate), -rate / 2 * x, 1e-6)
    assert f.traces == 2
    assert f(x, np.array(0.5)).dtype == np.float64


def test_static_arguments():
    f = skerry.jit(lambda x, n, flip=False: x[:n] * (-1 if flip else 1), 1, "flip")
    x = dense(5)
    assert_close(f(x, 2), x[:2])
    assert_close(f(x, n=3), x[:3])
    assert_close(f(x, 3, True), -x[:3])
    with pytest.raises(TypeError, match="hashable"):
        f(x, [1])


def test_a_buffer_that_is_refilled_while_tracing():
    def f(x):
        buffer = np.zeros(3)
        for i in range(3):
            buffer[i] = i + 1
            x = x + buffer
        return x

    assert_close(skerry.jit(f)(dense(3)), f(dense(3)))


@skerry.jit
def decorated(x):
    return 2 * x


def test_compiled_functions_pickle_and_copy():
    a, w = sparse(3, 4), dense(4, 2)
    for restore in copy.deepcopy, lambda f: pickle.loads(pickle.dumps(f)):
        assert restore(decorated) is decorated
        assert_close(restore(skerry.jit(loss))(a, w), np.tanh(a @ w).sum())
        assert_close(
            restore(skerry.jit(skerry.grad(loss, 1)))(a, w), loss_and_gradients(a.toarray(), w)[2]
        )
        assert_close(restore(skerry.jit(skerry.scale, 1))(w, 3), 3 * w)


def test_a_compiled_method():
    class Scaler:
        factor = 2

        @functools.partial(skerry.jit, static_argnums=0)
        def scale(self, x):
            return self.factor * x

    assert_close(Scaler().scale(dense(3)), 2 * dense(3))


def test_a_long_program():
    f = skerry.jit(lambda x: functools.reduce(lambda y, _: -y, range(1501), x) * x.shape[0])
    assert_close(f(dense(3)), -3 * dense(3))


def test_gradient_of_a_tree_with_aux():
    def f(weights, x):
        return loss(x, weights["w"]) + weights["b"][0].sum(), {"twice": 2 * x}

    x, weights = dense(5, 4), {"w": dense(4, 3), "b": [dense(2), dense(3)]}
    value, _, dw = loss_and_gradients(x, weights["w"])
    (total, aux), gradient = skerry.value_and_grad(f, has_aux=True)(weights, x)
    assert_close(total, value + dense(2).sum())
    assert_close(aux["twice"], 2 * x)
    assert_close(gradient["w"], dw)
    assert_close(np.concatenate(gradient["b"]), [1, 1, 0, 0, 0])
    assert_close(skerry.grad(f, has_aux=True)(weights, x)[1]["twice"], 2 * x)


def test_higher_orders():
    f = skerry.sin
    for expected in np.cos(0.3), -np.sin(0.3), -np.cos(0.3), np.sin(0.3):
        f = skerry.grad(skerry.jit(f))
        assert_close(f(0.3), expected)


def test_a_closure_is_constant_to_the_inner_gradient_only():
    # d/dx (x * d/dy (x * y * y) at y = x) = d/dx 2x³
    f = skerry.grad(lambda x: x * skerry.grad(lambda y: x * y * y)(x))
    assert_close(f(2.0), 24)


def test_hessian_vector_product_through_a_sparse_matrix():
    a, x, v = sparse(6, 4), dense(4), dense(4, seed=1)
    hvp = skerry.grad(lambda x, a: (skerry.grad(loss, 1)(a, x) * v).sum())
    y = np.tanh(a @ x)
    assert_close(hvp(x, a), a.T @ (-2 * y * (1 - y**2) * (a @ v)))


def test_integers_steer_python_under_grad():
    f = skerry.grad(lambda x, n, square: functools.reduce(skerry.mul, [x] * n) ** (1 + square))
    assert [f(2.0, 2, False), f(2.0, 3, False), f(2.0, 2, True)] == [4, 12, 32]


def test_vjp():
    a, w, g = sparse(5, 4), dense(4, 3), dense(5, 3)
    output, pullback = skerry.vjp(lambda a, w: {"y": a @ w, "sign": w > 0, "s": w.sum()}, a, w)
    assert_close(output["y"], a @ w)
    expected = (g @ w.T) * (a.toarray() != 0), a.T @ g + 2
    w[:] = 0
    for actual, wanted in zip(pullback({"s": 2.0, "sign": None, "y": g}), expected, strict=True):
        assert_close(actual, wanted)


def test_vjp_nests():
    def f(x, g):
        y, pullback, aux = skerry.vjp(lambda x: (x**3, x), x, has_aux=True)
        return (y + aux + pullback(g)[0]).sum()

    x, g = dense(4), dense(4, seed=1)
    assert_close(skerry.grad(f)(x, g), 3 * x**2 + 1 + 6 * x * g)


def test_compiled_text():
    program = """
    !A = tensor<?x?xf64, #skerry.coo<i64>>
    func.func @scaled(%a: !A, %s: tensor<f64>) -> !A {
      %y = skerry.mul(%a, %s) : (!A, tensor<f64>) -> !A
      return %y : !A
    }
    func.func @other() { return }"""
    a = sparse(4, 5)
    assert_close(skerry.compile(program, "scaled")(a, 3), 3 * a)
    _, da, ds = skerry.compile(program, "scaled", grad=(0, 1))(a, 3)
    assert da.format == "csr"
    assert_close(da.data, np.full(a.nnz, 3))
    assert_close(ds, a.sum())
