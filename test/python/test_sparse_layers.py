"""Softmax along any axis, attention at a pattern, and principal components."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special
import skerry
from samples import assert_close, check_derivatives, dense, sparse
from skerry.linalg import pca_lowrank


@pytest.mark.parametrize(
    "format, blocks, axis",
    [("csr", 0, 0), ("csr", 0, 1), ("coo", 0, -2), ("coo", 1, 1), ("coo", 2, 0), ("coo", 2, 1)],
)
def test_softmax_along_any_axis(format, blocks, axis):
    cells = dense(*[3, 4, 2][: 3 - blocks], seed=1) > -0.3
    stored = np.broadcast_to(cells[(..., *[None] * blocks)], (3, 4, 2))
    pattern = skerry.to_sparse(stored * 1.0, format, dense_dims=blocks)

    def f(x):
        y = skerry.mask_as(x, pattern)
        return skerry.softmax(y, axis).todense(), skerry.log_softmax(y, axis).todense()

    def reference(x):
        logs = scipy.special.log_softmax(np.where(stored, x, -1e300), axis)
        return np.where(stored, np.exp(logs), 0), np.where(stored, logs, 0)

    check_derivatives(f, reference, dense(3, 4, 2), order=1)


@pytest.mark.parametrize("masks", [0, 1, 2])
def test_attention(masks):
    layout = dense(6, 4, 5) > -0.5
    given = [np.array([[1.0, 1, 0, 1, 1], [0, 0, 0, 0, 0]]), np.tri(4, 5, dtype=bool)][:masks]
    seen = layout.reshape(2, 3, 4, 5)
    for mask in [mask[:, None, None] for mask in given[:1]] + given[1:]:
        seen = seen & (mask != 0)

    def reference(q, k, v):
        return (seen * scipy.special.softmax(np.where(seen, q @ k.mT / 2, -1e300), -1)) @ v

    check_derivatives(
        lambda *operands: skerry.nn.attention(*operands, skerry.to_sparse(layout * 1.0), *given),
        reference,
        dense(2, 3, 4, 4),
        dense(2, 3, 5, 4),
        dense(2, 3, 5, 2),
        order=1,
    )


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape, unit", [((30, 5), 1), ((5, 30), 1e200), ((9, 6), 1e-200)])
def test_all_components_give_the_matrix(shape, unit, center):
    a = sparse(*shape)
    u, s, v = pca_lowrank(a * unit, center=center)
    wanted = a.toarray() - center * a.mean(0)
    assert_close(u * (s / unit) @ v.T, wanted)
    assert_close(s / unit, np.linalg.svd(wanted, compute_uv=False))
    rank = np.linalg.matrix_rank(wanted)
    for basis in u[:, :rank], v[:, :rank]:
        assert_close(basis.T @ basis, np.eye(rank))


def test_leading_components_of_a_matrix_too_large_to_be_dense():
    n = 200_000
    sizes = np.r_[[100, 90, 80], np.full(n - 3, 0.1)].astype("f4")
    a = scipy.sparse.csr_array((sizes, (np.arange(n), np.arange(n)[::-1])))
    u, s, v = pca_lowrank(a, 4, center=False)
    assert s.dtype == np.float32
    assert_close(s[:3], [100, 90, 80], 1e-5)
    assert_close(abs(u[:3, :3]), np.eye(3), 1e-5)


def test_components_have_gradients():
    check_derivatives(
        lambda a: pca_lowrank(a, niter=1)[1],
        lambda a: np.linalg.svd(a.toarray() - a.mean(0), compute_uv=False),
        sparse(7, 3),
        order=1,
    )


def test_zeros_have_no_components_and_too_many_are_refused():
    assert not pca_lowrank(scipy.sparse.csr_array((4, 3)))[1].any()
    assert np.isnan(pca_lowrank(np.full((3, 2), np.nan))[1]).all()
    with pytest.raises(skerry.Error, match="q is greater"):
        pca_lowrank(sparse(4, 3), 4)
