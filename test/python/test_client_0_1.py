"""A client of release 0.1. It is frozen: if it fails, mend the package and not this file."""

import numpy as np
import pytest
import scipy.sparse
import skerry

OPS = """
    abs abs_grad add add_scalar asin asin_grad asinh asinh_grad atan atan_grad atanh atanh_grad
    broadcast broadcast_grad cast cast_grad compare complex conj constant cos cosh div div_scalar
    erf erf_grad exp expm1 expm1_grad from_coo hinge_loss hinge_loss_grad imag index index_put
    index_put_grad isnan l1_norm l1_norm_grad leaky_relu leaky_relu_grad log log1p log1p_grad
    log_loss log_loss_grad log_softmax mask_as masked_matmul matmul maximum mul neg pad pow
    pow_grad rank_loss rank_loss_grad real reduce_sum reduce_sum_grad relu relu6 relu6_grad
    relu_grad reshape reshape_grad reverse scale select sigmoid sign sin sin_grad sinh sinh_grad
    slice slice_grad softmax sqrt sqrt_grad square square_grad sub tan tan_grad tanh tanh_grad
    to_dense to_sparse transpose transpose_grad values with_values
"""
PROGRAM = """
func.func @twice(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = skerry.scale(%x, scale = 2) : tensor<?xf64>
  return %y : tensor<?xf64>
}"""


def test_names():
    assert all(callable(getattr(skerry, name)) for name in OPS.split())
    assert issubclass(skerry.Error, ValueError)
    assert skerry.__version__.count(".") == 2


def test_transformations():
    def loss(a, w):
        return skerry.reduce_sum(x=skerry.square(a @ w), axes=[0], keep_dim=False), w[::-1]

    a, w = scipy.sparse.csr_array([[1.0, 0], [2, 3]]), np.array([1.0, 2])
    (value, aux), (da, dw) = skerry.value_and_grad(loss, argnums=(0, 1), has_aux=True)(a, w)
    assert (value, aux.tolist()) == (65, [2, 1])
    assert (da.data.tolist(), dw.tolist()) == ([2, 16, 32], [34, 48])

    assert skerry.grad(skerry.grad(lambda x: x * x * x), argnums=0)(2.0) == 12
    y, pullback = skerry.vjp(skerry.square, w)
    assert (y.tolist(), pullback(w)[0].tolist()) == ([1, 4], [2, 8])
    f = skerry.jit(lambda x, n, m: {"y": x[:n] * m}, static_argnums=1, static_argnames="m")
    assert f(w, 1, m=3)["y"].tolist() == [3]
    y, dx = skerry.compile(PROGRAM, entry="twice", grad=[0])(w)
    assert (y.tolist(), dx.tolist()) == ([2, 4], [2, 2])


def test_sparse_tensor():
    a = skerry.SparseTensor.csr(indptr=[0, 1, 2], indices=[1, 0], values=[1.0, 2], shape=(2, 2))
    assert (a.format, a.shape, a.ndim, a.nnz, a.dtype) == ("csr", (2, 2), 2, 2, np.float64)
    assert [array.tolist() for array in a.indices] == [[0, 1, 2], [1, 0]]
    assert skerry.SparseTensor(a.to_scipy()).values.tolist() == [1, 2]
    assert a.with_values([3, 4]).to_dense().tolist() == [[0, 3], [4, 0]]
    b = skerry.to_sparse(a, format="coo", index_dtype=np.int32, dense_dims=0)
    assert skerry.cast(b, dtype=np.int8).values.tolist() == [1, 2]
    with pytest.raises(skerry.Error):
        skerry.SparseTensor.coo(coords=[[2]], values=[1.0], shape=(2,))
