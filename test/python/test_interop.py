"""NumPy's and SciPy's tensors, and SparseTensor."""

import gc
import pickle

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import assert_close, dense, loss, loss_and_gradients, sparse

step = skerry.value_and_grad(loss, argnums=(0, 1))
identity = skerry.jit(lambda x: x)


def check_step(a, w):
    value, (da, dw) = step(a, w)
    expected, full, expected_dw = loss_and_gradients(a.toarray(), w)
    assert type(da) is type(a)
    assert_close(value, expected)
    assert_close(dw, expected_dw)
    entries, gradient = a.tocoo(copy=True), da.tocoo(copy=True)
    assert np.array_equal(entries.coords, gradient.coords)
    assert_close(da.data, full[entries.coords])


@pytest.mark.parametrize("suffix", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_scipy_comes_back_in_kind(format, suffix):
    a = getattr(scipy.sparse, f"{format}_{suffix}")(sparse(6, 5))
    check_step(a, dense(5, 3))
    transposed = skerry.jit(lambda a: a.T)(a)
    assert type(transposed) is type(a)
    assert_close(transposed, a.T)


@pytest.mark.parametrize("format", ["bsr", "dia", "dok", "lil"])
def test_other_scipy_formats_become_csr(format):
    result = identity(sparse(4, 4).asformat(format))
    assert result.format == "csr"
    assert_close(result, sparse(4, 4))


def test_a_gradient_lines_up_with_unsorted_data():
    a = sparse(8, 8) @ sparse(8, 8)
    assert not a.has_sorted_indices
    before = a.indices.copy()
    check_step(a, dense(8, 3))
    scaled = skerry.jit(lambda a, w: 2 * skerry.grad(loss)(a, w))(a, dense(8, 3))
    assert_close(scaled.data, 2 * step(a, dense(8, 3))[1][0].data)
    scaled.sort_indices()
    assert np.array_equal(a.indices, before)


def test_repeats_are_added_and_each_gets_the_gradient():
    a = scipy.sparse.coo_array(([0.1, 0.2, 0.3], ([1, 0, 1], [2, 0, 2])), (2, 3))
    check_step(a, dense(3, 2))
    assert_close(skerry.tanh(a), np.tanh(a.toarray()))


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_changes_in_place_are_seen(format):
    a, w = scipy.sparse.eye_array(4, format=format), dense(4, 2)
    check_step(a, w)
    (a.col if format == "coo" else a.indices)[:] = [3, 3, 0, 1]
    check_step(a, w)
    a.data *= 2
    check_step(a, w)
    a.resize(6, 4)
    check_step(a, w)


def test_an_empty_matrix():
    check_step(scipy.sparse.csr_array((3, 4)), dense(4, 2))


def test_other_ranks():
    cube = np.maximum(dense(2, 3, 4), 0)
    assert_close(identity(scipy.sparse.coo_array(cube)), cube)
    assert_close(identity(scipy.sparse.csr_array(cube[0, 0])), cube[0, 0])
    batch = skerry.jit(lambda a: a.reshape(2, 3, 4))(scipy.sparse.csr_array(cube.reshape(6, 4)))
    assert isinstance(batch, skerry.SparseTensor)
    assert_close(batch.to_dense(), cube)


def test_every_element_type():
    names = "bool int8 uint8 int16 int32 longlong float16 float32 float64 complex64 complex128"
    arrays = [np.arange(3).astype(dtype) for dtype in [*names.split(), ml_dtypes.bfloat16]]
    for given, result in zip(arrays, identity(arrays), strict=True):
        assert result.dtype == given.dtype
        assert np.array_equal(result, given)


def test_any_memory_layout():
    x = dense(4, 6)
    unaligned = np.frombuffer(b"." + x.tobytes(), offset=1).reshape(x.shape)
    layouts = [x.T, x[::-1, ::2], x.astype(">f8"), np.broadcast_to(x[0], (3, 6)), unaligned]
    for given in 2 * [*layouts, x.view(np.recarray), np.float64(2), np.float32(3)]:
        assert_close(identity(given), given)


def test_sparse_tensor_shares_values_and_owns_its_pattern():
    a = sparse(4, 5)
    expected, tensor = a.toarray(), skerry.SparseTensor(a)
    assert np.shares_memory(tensor.values, a.data)
    assert (tensor.shape, tensor.nnz, tensor.dtype) == (a.shape, a.nnz, a.dtype)
    a.indices[:] = 99
    del a
    gc.collect()
    tensor.values *= 2
    assert_close(identity(tensor), 2 * expected)
    assert_close(tensor.with_values(tensor.values / 2), expected)
    assert_close(pickle.loads(pickle.dumps(tensor)), 2 * expected)
    with pytest.raises(ValueError, match="read-only"):
        tensor.indices[1][0] = 99


def test_sparse_tensor_from_arrays():
    csr = skerry.SparseTensor.csr([0, 2, 3], [2, 0, 1], [1.0, 2.0, 3.0], (2, 3))
    assert_close(csr, [[2, 0, 1], [0, 3, 0]])
    assert csr.values.tolist() == [2, 1, 3]
    hybrid = skerry.SparseTensor.coo([[2, 0, 2]], np.ones((3, 2)), (3, 2))
    assert_close(hybrid.to_dense(), [[1, 1], [0, 0], [2, 2]])
    vast = skerry.SparseTensor.coo(np.int32([[1], [2]]), [4.0], (2**40, 2**20))
    assert vast.sum() == 4


def test_results_outlive_all_else():
    values = skerry.jit(lambda a: 2 * a)(skerry.SparseTensor(sparse(30, 30))).values
    gc.collect()
    skerry.jit(lambda a: 3 * a)(sparse(30, 30))
    assert_close(values, 2 * sparse(30, 30).data)


def test_any_producer_of_dlpack():
    class Producer:
        def __dlpack__(self, **options):
            return dense(2, 3).__dlpack__(**options)

        __dlpack_device__ = staticmethod(dense(2, 3).__dlpack_device__)

    assert_close(identity(Producer()), dense(2, 3))


def test_bfloat16_without_ml_dtypes(python):
    script = """
import sys; sys.modules["ml_dtypes"] = None
import numpy, skerry
print(skerry.cast(skerry.cast(numpy.float32([257, 3]), "bfloat16"), numpy.float32))
"""
    assert python("-c", script) == "[256.   3.]\n"
