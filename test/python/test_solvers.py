"""skerry.linalg, against LAPACK."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import skerry
from samples import assert_close, check_derivatives, dense, sparse
from skerry.linalg import cg, gmres, solve, solve_triangular


def to_array(a):
    return a.toarray() if scipy.sparse.issparse(a) else a


def lapack(a, b):
    return np.linalg.solve(to_array(a), b)


def make_laplacian(side, ends=2):
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side)).tolil()
    line[0, 0] = line[-1, -1] = ends
    return scipy.sparse.kronsum(line, line, "csr")


GENERAL = (sparse(6, 6) + 4 * scipy.sparse.eye_array(6)).tocsr()
TURNED = (GENERAL + 1j * sparse(6, 6, seed=2)).tocsr()
MATRICES = {
    "definite": make_laplacian(3)[:6, :6],
    "indefinite": (make_laplacian(3)[:6, :6] - 3.3 * scipy.sparse.eye_array(6)).tocsr(),
    "general": GENERAL,
    "pivots": GENERAL[::-1].sorted_indices(),
    "complex": TURNED,
    "hermitian": (TURNED @ TURNED.conj().T).tocsr().sorted_indices(),
}


@pytest.mark.parametrize("form", [lambda a: a, to_array], ids=["sparse", "dense"])
@pytest.mark.parametrize("name", MATRICES)
def test_solve(name, form):
    a = form(MATRICES[name])
    check_derivatives(solve, lapack, a, dense(6, 2).astype(a.dtype))
    assert_close(solve(a, dense(6)), lapack(a, dense(6)))


def test_types_and_batches():
    a, b = dense(2, 1, 4, 4) + 4 * np.eye(4), dense(3, 4, 2)
    check_derivatives(np.linalg.solve, np.linalg.solve, a, b, order=1)
    assert_close(solve(a, dense(4)), np.linalg.solve(a, dense(4)))
    assert_close(solve(GENERAL.tocoo(), dense(2, 6, 3)), lapack(GENERAL, dense(2, 6, 3)))
    assert solve(GENERAL.astype(np.float32), dense(6).astype(np.float32)).dtype == np.float32
    assert_close(solve(np.array([[2, 0], [0, 4]]), np.array([1, 1])), [0.5, 0.25])
    assert solve(np.zeros((0, 0)), np.zeros(0)).shape == (0,)
    assert solve(GENERAL, np.zeros((6, 0))).shape == (6, 0)


def test_a_pattern_s_factors_follow_its_values():
    a, b = MATRICES["definite"].copy(), dense(6)
    compiled = skerry.jit(lambda a, b: solve(a, b))
    for change in 1, 1, -1, np.linspace(1, 2, a.nnz), 0, 2:
        a.data = MATRICES["definite"].data * change
        if a.data.any():
            assert_close(compiled(a, b), lapack(a, b))
        else:
            with pytest.raises(skerry.Error, match="singular"):
                compiled(a, b)


@pytest.mark.parametrize("form", [lambda a: a, to_array], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    "options", [{}, {"lower": True, "trans": "C"}, {"lower": True, "unit_diagonal": True}]
)
def test_a_triangle_reads_no_other_cell(options, form):
    check_derivatives(
        lambda a, b: solve_triangular(a, b, **options),
        lambda a, b: scipy.linalg.solve_triangular(to_array(a), b, **options),
        form(TURNED),
        dense(6) + 0j,
    )


@pytest.mark.parametrize("form", [lambda a: a, to_array], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    "a",
    [
        make_laplacian(20, ends=1) * 0.1,
        scipy.sparse.csr_array(dense(30, 29) @ dense(29, 30)),
        scipy.sparse.csr_array(np.arange(1.0, 10).reshape(3, 3)),
        scipy.sparse.csr_array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]]),
        scipy.sparse.csr_array([[1.0, 0, 0], [1, 0, 0], [1, 1, 1]]),
        scipy.sparse.csr_array((3, 3)),
    ],
)
def test_a_singular_matrix_is_an_error_even_if_there_is_a_solution(a, form):
    with pytest.raises(skerry.Error, match="singular"):
        solve(form(a), a @ dense(a.shape[0]))


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, to_array], ids=["sparse", "dense"])
def test_bad_scaling_is_not_singular(form):
    scales, x = 10.0 ** np.array([-40, 0, 30, 5, -9, 12]), dense(6)
    for a in to_array(GENERAL), to_array(MATRICES["definite"]):
        assert_close(solve(form(scales[:, None] * a), scales * (a @ x)), x)
        assert_close(solve(form(a * scales), a @ x) * scales, x, 1e-9)
    assert_close(solve(form(scales[:, None] * a * scales), scales * (a @ x)) * scales, x)
    hilbert = scipy.linalg.hilbert(10)
    assert_close(solve(form(hilbert), hilbert.sum(1)), np.ones(10), 1e-2)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: solve(GENERAL * np.nan, dense(6)), "an infinity or a NaN"),
        (lambda: solve(sparse(6, 5), dense(6)), "square"),
        (lambda: solve(GENERAL, dense(5)), "cannot solve"),
        (lambda: solve_triangular(np.tri(3)[::-1], dense(3)), "diagonal in row 2 is zero"),
        (lambda: cg(GENERAL, dense(5)), "cannot multiply"),
        (lambda: cg(lambda x: x[1:], dense(5)), "A must keep the type"),
        (lambda: cg(GENERAL, dense(6), rtol=-1), "not negative"),
        (lambda: gmres(GENERAL, dense(6), restart=0), "restart"),
        (
            lambda: cg(make_laplacian(9), dense(81), maxiter=3),
            r"after 3 steps .* residual is 0\.\d+",
        ),
        (lambda: gmres(make_laplacian(9), dense(81), restart=2, maxiter=3), "after 3 cycles"),
        (lambda: cg(make_laplacian(9, ends=1), dense(81)), "did not converge"),
        (lambda: gmres(make_laplacian(9, ends=1), dense(81)), "did not converge"),
        (lambda: cg(GENERAL, dense(6) * np.nan), "did not converge"),
    ],
)
def test_a_failure_says_why(call, message):
    with pytest.raises(skerry.Error, match=message):
        call()


@pytest.mark.parametrize("name", ["definite", "hermitian"])
def test_cg(name):
    a = MATRICES[name]
    check_derivatives(
        lambda a, b: cg(a + a.conj().T, b, rtol=1e-13),
        lambda a, b: lapack(a + a.conj().T, b),
        a,
        dense(6).astype(a.dtype),
    )


@pytest.mark.parametrize("name, restart", [("general", 3), ("pivots", 20), ("complex", 4)])
def test_gmres(name, restart):
    a = MATRICES[name]
    check_derivatives(
        lambda a, b: gmres(a, b, rtol=1e-13, restart=restart), lapack, a, dense(6).astype(a.dtype)
    )


@pytest.mark.parametrize("method", [cg, gmres])
def test_a_function_and_a_preconditioner(method):
    def f(shift, b, guess):
        def apply(u):
            padded = np.pad(u, 1)
            near = padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]
            return (4 + shift**2) * u - near

        return method(apply, b, guess, rtol=1e-13, M=lambda r: r / (4 + shift**2))

    def reference(shift, b, _):
        a = make_laplacian(4) + scipy.sparse.diags_array(shift.ravel() ** 2)
        return lapack(a, b.ravel()).reshape(4, 4)

    check_derivatives(f, reference, *(dense(4, 4, seed=seed) for seed in range(3)), order=1)


@pytest.mark.parametrize("method", [cg, gmres])
def test_the_tolerances_hold_at_any_scale(method):
    a, b = make_laplacian(12), dense(144)
    for dtype, scale in (np.float32, 1e-30), (np.float32, 1e30), (float, 1):
        x = method(a.astype(dtype), (b * scale).astype(dtype))
        assert np.linalg.norm(a @ x / scale - b) < 2e-5 * np.linalg.norm(b)
    assert not method(a, b * 0, b).any()
    assert 1e-6 < np.linalg.norm(a @ method(a, b, rtol=0, atol=0.01) - b) <= 0.01
    exact = scipy.sparse.csr_array(np.linalg.inv(a.toarray()))
    assert_close(method(a, b, M=exact, maxiter=1), lapack(a, b), 1e-9)
    assert_close(method(a, b, lapack(a, b), maxiter=0), lapack(a, b))
    slopes = skerry.grad(lambda b: 1e-12 * method(a, b, rtol=1e-9, atol=1e-3).sum())(b)
    np.testing.assert_allclose(slopes, lapack(a, np.full(144, 1e-12)), 1e-6)


@pytest.mark.parametrize(
    "method",
    [solve, lambda a, b: cg(a, b, rtol=1e-13), lambda a, b: gmres(a, b, rtol=1e-13)],
    ids=["solve", "cg", "gmres"],
)
def test_solves_in_batches_and_loops(method):
    a = MATRICES["definite"]

    def run(solve, scale, b):
        return solve(a * scale, b * np.array([1, 0, 1e-3]))

    check_derivatives(
        lambda *x: run(method, *x), lambda *x: run(lapack, *x), np.array(2.0), dense(6, 3), order=1
    )
    scales = np.array([1.0, 3])
    check_derivatives(
        skerry.vmap(lambda scale, b: method(a * scale, b)),
        lambda scales, bs: lapack(a, bs.T).T / scales[:, None],
        scales,
        dense(2, 6),
        order=1,
    )
    check_derivatives(
        lambda scale, b: skerry.fori_loop(0, 2, lambda _, x: method(a * scale, np.sin(x)), b),
        lambda scale, b: lapack(a * scale, np.sin(lapack(a * scale, np.sin(b)))),
        np.array(2.0),
        dense(6),
        order=1,
    )
    assert_close(skerry.jacobian(lambda b: method(a, b))(dense(6)), np.linalg.inv(a.toarray()))


def test_the_gradient_of_cg_holds_for_a_matrix_that_is_not_quite_symmetric():
    a = scipy.sparse.diags_array([-1, 5, -0.7], offsets=[-1, 0, 1], shape=(20, 20)).tocsr()
    slopes = skerry.grad(lambda b: skerry.linalg.cg(a, b, rtol=1e-9)[5])(np.ones(20))
    assert_close(slopes, np.linalg.inv(a.toarray())[5], 1e-8)


def test_an_operator_may_promote_and_a_jacobian_have_many_sides():
    a = np.array([[2.0, 1], [1, 3]])
    x = skerry.linalg.cg(lambda v: a @ v, np.ones(2, np.float32), rtol=1e-12)
    assert_close(x, np.linalg.solve(a, np.ones(2)))
    jacobian = skerry.jacobian(lambda b: skerry.linalg.cg(a, b, rtol=1e-12))(dense(2, 3))
    assert_close(jacobian, np.einsum("ik,jl->ijkl", np.linalg.inv(a), np.eye(3)))


def test_singular_values_that_tie_have_a_gradient():
    a = np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    slopes = skerry.grad(lambda a: (skerry.linalg.pca_lowrank(a, q=2)[1] ** 2).sum())(a)
    assert_close(slopes, 2 * a, 1e-7)
