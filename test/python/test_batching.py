"""vmap, against a loop of calls. test_vocabulary.py tries it on each expression."""

import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import assert_close, check_derivatives, dense, sparse


def check(f, *batches, order=1):
    compiled = skerry.jit(f)

    def each(*xs):
        return np.stack([compiled(*member) for member in zip(*xs, strict=True)])

    check_derivatives(skerry.vmap(f), each, *batches, order=order)


def test_axes():
    x, w, bias = dense(3, 4, 5), dense(4, 2), dense(2, 5)

    def f(x, layer):
        return {"y": x @ layer["w"] + layer["bias"], "w": layer["w"] * 2}

    got = skerry.vmap(f, (-1, {"w": None, "bias": 1}), {"y": 1, "w": None})(
        x, {"w": w, "bias": bias}
    )
    assert_close(got["y"], np.einsum("ijb,jk->ibk", x, w) + bias.T)
    assert_close(got["w"], w * 2)
    assert_close(skerry.vmap(lambda x, scale: scale + 0 * x[0, 0])(x, scale=dense(3)), dense(3))
    assert_close(skerry.vmap(lambda x: w)(x), np.stack([w] * 3))
    assert skerry.vmap(lambda x: x @ w)(dense(0, 4)).shape == (0, 2)


def test_it_nests():
    x, y = dense(3, 5), dense(4, 5)
    distances = skerry.vmap(skerry.vmap(lambda u, v: np.linalg.norm(u - v), (None, 0)), (0, None))
    check_derivatives(distances, lambda x, y: np.linalg.norm(x[:, None] - y, axis=2), x, y)


@pytest.mark.parametrize("mapped", [(0, None), (None, 0), (0, 0)])
@pytest.mark.parametrize(
    "f",
    [
        lambda x, i: x[i],
        lambda x, i: x[:, i],
        lambda x, i: x[i[0], :, i[1:]],
        lambda x, i: x.at[:, i].add(x[:, :3]),
        lambda x, i: x.at[i[0]].set(1.0),
        lambda x, i: skerry.segment_max(x[:3], i, 4).clip(-9),
        lambda x, i: np.searchsorted(np.sort(x[0, 0]), i * 0.3),
    ],
)
def test_indices(f, mapped):
    xs, ids = dense(2, 4, 4, 4), np.array([[3, 0, 3], [1, 2, 0]])
    args = [z if axis == 0 else z[0] for z, axis in zip((xs, ids), mapped, strict=True)]
    members = [
        [z[n if axis == 0 else 0] for z, axis in zip((xs, ids), mapped, strict=True)]
        for n in (0, 1)
    ]
    assert_close(skerry.vmap(f, mapped)(*args), np.stack([skerry.jit(f)(*m) for m in members]))


def test_a_check_names_the_member_s_values():
    with pytest.raises(skerry.Error, match="index 9 is out of range"):
        skerry.vmap(lambda x, i: x[i])(dense(3, 4), np.array([0, 9, 11]))


def test_each_sample_has_its_gradient_on_the_pattern():
    a, xs = sparse(4, 5), dense(3, 5)
    gradients = skerry.vmap(skerry.grad(lambda a, x: np.sin(a @ x).sum()), (None, 0))(a, xs)
    want = np.stack([np.outer(np.cos(a @ x), x) * (a.toarray() != 0) for x in xs])
    assert scipy.sparse.issparse(gradients)
    assert_close(gradients, want)


def test_values_on_one_pattern():
    a = sparse(5, 5)

    def f(values, x):
        own = skerry.with_values(a, values)
        return (own @ own + a.T)[1:] @ x + own.sum(0)[1:] + own[np.arange(4), np.arange(4)]

    check(f, dense(3, a.nnz), dense(3, 5))


def test_members_make_different_numbers_of_trips():
    def f(x, w):
        return skerry.while_loop(lambda x: (x * x).sum() > 0.5, lambda x: np.sin(x * w) * 0.8, x)

    x, w = dense(4, 3) * np.array([[0.1], [1], [3], [9]]), dense(4, 3) * 0.2 + 1
    check(f, x, w, order=2)
    check(skerry.grad(lambda x, w: f(x, w).sum()), x, w)


def test_a_member_that_has_finished_meets_no_check():
    def count(x):
        return skerry.while_loop(lambda s: s[1], lambda s: (s[0] + 1, x[s[0]] > 0), (0, True))[0]

    assert_close(skerry.vmap(count)(np.array([[1.0, 1, -1], [-1, 1, 1]])), [3, 1])
    totals = skerry.vmap(lambda n: skerry.fori_loop(0, n, lambda i, s: s + i, 0))
    assert_close(totals(np.array([4, 0, 2, -1])), [6, 0, 1, 0])


@pytest.mark.parametrize("signs", [[1, -1, 1], [1, 1, 1], [-1, -1, -1]])
def test_each_member_takes_its_own_branch(signs):
    a = sparse(4, 4)

    def f(x):
        return skerry.cond(x[0] > 0, lambda: a @ np.log(x), lambda: np.sqrt(-x))

    x = (dense(3, 4) ** 2 + 0.5) * np.array(signs)[:, None]
    check(f, x, order=2)
    check(skerry.grad(lambda x: f(x).sum()), x)


def test_scans_and_checkpoints():
    def f(h, xs):
        step = skerry.checkpoint(lambda h, x: (np.tanh(h * x), (h * x).sum()))
        last, sums = skerry.scan(step, h, xs, checkpoints=2)
        return last + sums[:3]

    check(f, dense(2, 3), dense(2, 5, 3))
    check(skerry.grad(lambda *x: f(*x).sum(), 1), dense(2, 3), dense(2, 5, 3))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda x: skerry.vmap(lambda v: v[v > 0].sum())(x), "the cells that a mask selects"),
        (lambda x: skerry.vmap(lambda v: v[: v.argmax()].sum())(x), "a shape"),
        (lambda x: skerry.vmap(lambda v: v, out_axes=None)(x), "depends on one"),
        (lambda x: skerry.vmap(np.add)(x, x.T), r"one extent, but got \[2, 3\]"),
        (lambda x: skerry.vmap(np.sin, None)(x), "an argument to map"),
        (lambda x: skerry.vmap(np.sin, 2)(x), "axis 2 is out of range"),
        (lambda x: skerry.vmap(np.sin, (0, 0))(x), "in_axes has"),
        (lambda x: skerry.vmap(np.sin)(sparse(2, 3)), "with_values"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((TypeError, skerry.Error), match=message):
        call(dense(2, 3))


def test_batches_nest_over_branches_and_loops_that_differ():
    def f(v):
        small = skerry.while_loop(lambda z: (z * z).sum() > 1, lambda z: z / 2, v)
        return skerry.cond(v[0] > 0, lambda: np.sqrt(v[0]) * small, lambda: -small)

    def reference(x):
        norms = np.linalg.norm(x, axis=-1, keepdims=True)
        small = x / 2 ** np.ceil(np.log2(norms)).clip(0)
        return np.where(x[..., :1] > 0, np.sqrt(abs(x[..., :1])), -1) * small

    x = 3 * dense(3, 4, 2)
    x[0, :, 0] = abs(x[0, :, 0])  # one batch of the outer takes only one branch
    check_derivatives(skerry.vmap(skerry.vmap(f)), reference, x, order=1)
    slope = skerry.grad(lambda rows: skerry.vmap(f)(rows).sum())
    assert_close(skerry.vmap(slope)(x), np.stack([*map(slope, x)]))


def test_a_mask_may_differ_where_one_value_is_written():
    x = dense(2, 3)
    assert_close(skerry.vmap(lambda v: v.at[v > 0].add(1))(x), x + (x > 0))
