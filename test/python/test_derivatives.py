"""jvp, jacobian, hessian and custom_vjp. test_vocabulary.py tries jvp on each expression."""

import numpy as np
import pytest
import skerry
from samples import assert_close, check_derivatives, dense, sparse


def test_a_tangent_is_read_at_its_primal_s_pattern():
    a, x = sparse(4, 5), dense(5)
    _, tangent = skerry.jvp(lambda a: a @ x, (a,), (dense(4, 5, seed=3),))
    assert_close(tangent, (dense(4, 5, seed=3) * (a.toarray() != 0)) @ x)


def test_jvp_takes_nestings_integers_and_aux():
    def f(p, ids):
        return {"y": p["x"][ids] * p["scale"], "ids": ids + 1}, p["x"].max()

    x, ids = dense(4), np.array([2, 0])
    primals, tangents = ({"x": x, "scale": 3.0}, ids), ({"scale": 1.0, "x": None}, None)
    output, tangent, aux = skerry.jvp(f, primals, tangents, has_aux=True)
    assert_close(
        (output["y"], tangent["y"], tangent["ids"], aux), (3 * x[ids], x[ids], [0, 0], x.max())
    )


def test_forward_mode_nests_with_itself_and_with_reverse_mode():
    def slope(f):
        return lambda x: skerry.jvp(f, (x,), (np.ones(3),))[1]

    x = dense(3)
    assert_close(slope(slope(slope(np.sin)))(x), -np.cos(x))
    assert_close(skerry.grad(lambda x: slope(np.sin)(x).sum())(x), -np.sin(x))
    assert_close(slope(skerry.grad(lambda x: np.sin(x).sum()))(x), -np.sin(x))
    directions = skerry.vmap(lambda v: skerry.jvp(np.cumsum, (x,), (v,))[1], out_axes=1)
    assert_close(directions(np.eye(3)), np.tri(3))


def test_an_untaken_branch_reaches_no_tangent():
    x = np.array([-1.0, 0.25])
    assert_close(
        skerry.jvp(lambda x: np.where(x > 0, np.sqrt(x), 0), (x,), (x * 0 + 1,))[1], [0, 1]
    )


def test_a_jacobian_has_a_block_for_each_result_and_argument():
    w, x = dense(2, 3), dense(3, 4)
    (by_w, by_x), total = skerry.jacobian(lambda w, x: (w @ x, w.sum()), (0, 1))(w, x)
    assert_close(by_w, np.einsum("ik,lj->ijkl", np.eye(2), x))
    assert_close(by_x, np.einsum("ik,jl->ijkl", w, np.eye(4)))
    assert_close(total, (np.ones((2, 3)), np.zeros((3, 4))))


def test_jacobians_by_and_of_sparse_tensors():
    a, x = sparse(3, 4), dense(4)
    stored = a.toarray() != 0
    assert_close(
        skerry.jacobian(lambda a: a @ x)(a), np.einsum("ij,jk,k->ijk", np.eye(3), stored, x)
    )
    assert_close(skerry.jacobian(lambda x: a * x)(x), a.toarray()[:, :, None] * np.eye(4))


def test_a_hessian_through_a_loop():
    def f(x):
        return skerry.fori_loop(0, 3, lambda _, y: y * x, x).sum() + x[0] * x[1], x.min()

    x = dense(3)
    want = np.diag(12 * x**2)
    want[0, 1] = want[1, 0] = 1
    assert_close(skerry.hessian(f, has_aux=True)(x), (want, x.min()))


@skerry.custom_vjp
def softplus(x):
    return np.log(1 + np.exp(np.minimum(x, 700))) + np.maximum(x - 700, 0)


softplus.defvjp(lambda x: (softplus(x), softplus(x)), lambda y, g: (-g * np.expm1(-y),))


def test_a_custom_rule_serves_every_order_and_mode():
    check_derivatives(softplus, lambda x: np.logaddexp(0, x), dense(4), order=3)
    check_derivatives(skerry.vmap(softplus), lambda x: np.logaddexp(0, x), dense(2, 4))


def make_doubled(scale):
    """Its rule for x is twice the true one."""

    def product(factor, x, w):
        return factor * (x @ w) * scale

    f = skerry.custom_vjp(product, nondiff_argnums=(0,))
    f.defvjp(lambda n, x, w: (f(n, x, w), w), lambda n, w, g: (2 * n * g * w * scale, None))
    return f


@pytest.mark.parametrize(
    "apply",
    [
        lambda f, xs: skerry.vmap(f)(xs).sum(),
        lambda f, xs: skerry.scan(lambda s, x: (s + f(x), None), 0.0, xs)[0],
        lambda f, xs: skerry.checkpoint(lambda xs: f(xs[0]) + f(xs[1]))(xs),
    ],
)
def test_a_custom_rule_is_kept_in_any_transformation(apply):
    def loss(xs, w, scale):
        return apply(lambda x: make_doubled(scale)(3, x, w), xs)

    xs, w = dense(2, 4), dense(4)
    gradients = skerry.grad(loss, (0, 1, 2))(xs, w, 0.5)
    assert_close(gradients, (np.stack([3 * w] * 2), np.zeros(4), 3 * (xs @ w).sum()))


def test_a_rule_may_call_its_function_on_other_arguments():
    flip = skerry.custom_vjp(lambda x: x[::-1])
    flip.defvjp(lambda x: (flip(x), None), lambda _, g: (flip(g),))
    check_derivatives(flip, lambda x: x[::-1], dense(3))


@pytest.mark.parametrize(
    "bwd, message",
    [
        (lambda _, g: g, "must have 1 items"),
        (lambda _, g: (g[1:],), r"shape \(3,\) .* needs a gradient like it"),
    ],
)
def test_a_wrong_rule_is_named(bwd, message):
    f = skerry.custom_vjp(np.sin)
    with pytest.raises(TypeError, match="needs its defvjp"):
        f(dense(3))
    f.defvjp(lambda x: (np.sin(x), None), bwd)
    with pytest.raises((TypeError, skerry.Error), match=message):
        f(dense(3))
