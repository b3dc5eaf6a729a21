"""One test for each row of "Differences" in docs/paddle.md, in the same order.

Each shows both sides, so it also fails when a release of Paddle makes the row untrue.
"""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skerry as package
from numpy.testing import assert_allclose, assert_array_equal
from side_by_side import Call, Tensor, from_paddle, paddle, run_paddle, run_skerry, to_paddle

pytestmark = pytest.mark.optional

A = np.array([[1.0, 0, 2, 0], [0, 0, 3, 4], [5, 6, 0, 0]])
BATCH = np.arange(12.0).reshape(2, 2, 3) % 4
BLOCKS = np.array([[[1.0, 2], [3, 4]], [[0, 0], [0, 0]], [[5, 6], [7, 8]]])
HYBRID = Tensor(BLOCKS, "coo", np.array([True, False, True]))


def dense(values, dtype=None):
    return Tensor(np.array(values, dtype))


def sparse(array, format="coo"):
    return Tensor(array, format, array != 0)


def skerry(op, operands, like, wrt=(), seed=None, **attributes):
    """The op's result, which has the type of `like`, and its gradients."""
    return run_skerry(Call(op, operands, like.type, attributes, wrt, seed))[0]


def is_right_in_paddle(expression):
    """Evaluates a claim in a process of its own, since Paddle may corrupt its heap and hang."""
    script = f"""import signal
from {__name__} import *
signal.signal(signal.SIGALRM, signal.SIG_DFL)
signal.alarm(3)
print("started", flush=True)
print(bool({expression}))"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, timeout=120
    )
    assert b"started" in done.stdout, done.stderr
    assert b"NameError" not in done.stderr
    return b"True" in done.stdout


def test_gradient_is_paired_by_coordinate():
    x, seed = sparse(A), sparse(A[::-1])
    _, theirs = run_paddle(paddle.sparse.sin, [x], [0], lambda _: seed)
    assert_allclose(theirs.values, seed.values * np.cos(x.values))
    _, ours = skerry("sin", [x], x, (0,), seed)
    assert_allclose(ours.values, (seed.array * np.cos(A))[x.stored])


def test_gradient_of_slice_keeps_the_pattern():
    x, seed = sparse(A), sparse(A[1:])
    _, theirs = run_paddle(
        lambda x: paddle.sparse.slice(x, [0], [1], [3]), [x], [0], lambda _: seed
    )
    assert theirs.values.tolist() == [3, 4, 5, 6]
    _, ours = skerry("slice", [x], seed, (0,), seed, axes=[0], starts=[1], ends=[3])
    assert ours.values.tolist() == [0, 0, 3, 4, 5, 6]


def test_gradient_of_sub_on_two_patterns():
    claim = """(run_paddle(paddle.sparse.subtract, [sparse(A), sparse(A[::-1])], [0, 1],
                           lambda y: y.with_values(np.ones(8)))[1].array == (A != 0)).all()"""
    assert not is_right_in_paddle(claim)
    x, y = sparse(A), sparse(A[::-1])
    _, dx, dy = skerry("sub", [x, y], x, (0, 1), dense(np.ones(A.shape)))
    assert_array_equal(dx.array, 1 * x.stored)
    assert_array_equal(dy.array, -1 * y.stored)


def test_repeated_entries_are_added():
    indices, values = [[0, 0], [1, 1]], [1.0, 2.0]
    theirs = paddle.sparse.sparse_coo_tensor(indices, values, A.shape)
    assert theirs.nnz() == 2
    assert theirs.to_dense().numpy()[0, 1] == 2
    [ours] = skerry("from_coo", [dense(indices), dense(values)], sparse(A))
    assert ours.values.tolist() == [3]


def test_transposed_coo_is_sorted():
    theirs = paddle.sparse.transpose(to_paddle(sparse(A)), [1, 0])
    assert theirs.values().tolist() == [1, 2, 3, 4, 5, 6]
    [ours] = skerry("transpose", [sparse(A)], sparse(A.T), perm=[1, 0])
    assert ours.file["data"].tolist() == [1, 5, 6, 2, 3, 4]


def test_sum_takes_every_axis():
    x = sparse(BATCH)
    [theirs] = run_paddle(lambda x: paddle.sparse.sum(x, [0, 1]), [x])
    assert_array_equal(theirs.array, BATCH.sum(0))
    [ours] = skerry("reduce_sum", [x], sparse(np.ones(3)), axes=[0, 1])
    assert_array_equal(ours.array, BATCH.sum((0, 1)))


@pytest.mark.parametrize(
    ("x", "axes", "kept"),
    [(sparse(A), [], [1]), (sparse(A, "csr"), [-1], [3, 1]), (HYBRID, [0], [1, 2, 2])],
)
def test_sum_drops_its_axes(x, axes, kept):
    assert list(paddle.sparse.sum(to_paddle(x), axes or None).shape) == kept
    expected = dense(x.array.sum(tuple(axes) or None))
    assert_array_equal(skerry("reduce_sum", [x], expected, axes=axes)[0].array, expected.array)


def test_gradient_of_csr_row_sums():
    x, seed = sparse(A, "csr"), sparse(np.array([[1.0], [2], [3]]), "csr")
    _, theirs = run_paddle(lambda x: paddle.sparse.sum(x, -1), [x], [0], lambda _: seed)
    assert theirs.values.tolist() == [3] * 6
    _, ours = skerry("reduce_sum", [x], seed, (0,), seed, axes=[-1], keep_dim=True)
    assert ours.values.tolist() == [1, 1, 2, 2, 3, 3]


def test_blocks_are_sliced_and_transposed():
    theirs = paddle.sparse.slice(to_paddle(HYBRID), [0], [1], [3])
    assert theirs.values().tolist() == [2]
    like = Tensor(BLOCKS[1:], "coo", HYBRID.stored[1:])
    [ours] = skerry("slice", [HYBRID], like, axes=[0], starts=[1], ends=[3])
    assert_array_equal(ours.array, BLOCKS[1:])

    claim = """(run_paddle(lambda x: paddle.sparse.transpose(x, [0, 2, 1]), [HYBRID])[0].array
                == BLOCKS.transpose(0, 2, 1)).all()"""
    assert not is_right_in_paddle(claim)
    [ours] = skerry("transpose", [HYBRID], HYBRID, perm=[0, 2, 1])
    assert_array_equal(ours.array, BLOCKS.transpose(0, 2, 1))


def test_patterns_of_mul_and_div():
    x, y = sparse(A), sparse(A[::-1])
    assert_array_equal(run_paddle(paddle.sparse.multiply, [x, y])[0].stored, x.stored | y.stored)
    assert_array_equal(skerry("mul", [x, y], x)[0].stored, x.stored & y.stored)
    assert run_paddle(paddle.sparse.divide, [x, y])[0].stored.all()
    assert_array_equal(skerry("div", [x, y], x)[0].stored, x.stored)


def index_put(x, value, *indices):
    return paddle.index_put(x, indices, value)


def test_index_is_checked():
    operands = [dense(np.zeros((2, 3))), dense([7.0]), dense([0]), dense([4])]
    assert run_paddle(index_put, operands)[0].array.tolist() == [[0, 0, 0], [0, 7, 0]]
    with pytest.raises(RuntimeError, match="the index 4 is out of range for axis 1"):
        skerry("index_put", operands, operands[0])


def test_overwritten_value_gets_no_gradient():
    operands, seed = [dense(np.zeros(3)), dense([7.0, 8, 9]), dense([1, 1, 0])], dense([1.0, 2, 3])
    _, theirs = run_paddle(index_put, operands, [1], lambda _: seed)
    assert theirs.array.tolist() == [2, 2, 1]
    assert skerry("index_put", operands, seed, (1,), seed)[1].array.tolist() == [0, 2, 1]


def test_nan_in_relu_and_leaky_relu():
    x, seed = dense([np.nan]), dense([2.0])
    assert run_paddle(paddle.nn.functional.relu, [x])[0].array == 0
    assert np.isnan(skerry("relu", [x], x)[0].array)
    assert run_paddle(paddle.nn.functional.leaky_relu, [x], [0], lambda _: seed)[1].array == 0
    assert skerry("leaky_relu", [x], x, (0,), seed)[1].array == 2


def test_gradient_of_complex_sign():
    z, seed = dense([2 + 0j]), dense([1j])
    assert run_paddle(paddle.sign, [z], [0], lambda _: seed)[1].array == 0
    # A step of t·i from 2 turns the sign by t/2.
    assert_allclose(skerry("sign", [z], z, (0,), seed)[1].array, 0.5j)


def test_gradient_of_a_label():
    pred, label = dense([[0.25]], np.float32), dense([[1]], np.float32)
    inputs = to_paddle(pred), to_paddle(label)
    for x in inputs:
        x.stop_gradient = False
    paddle.nn.functional.log_loss(*inputs, epsilon=0.0).backward()
    assert inputs[1].grad is None
    _, ours = skerry("log_loss", [pred, label], pred, (1,), label, epsilon=0)
    assert_allclose(ours.array, math.log(3), rtol=1e-6)


def test_scalars_keep_their_precision():
    x, rounded = sparse(np.array([2.0])), float(np.float32(0.1))
    assert run_paddle(lambda x: paddle.sparse.multiply(x, 0.1), [x])[0].array == 2 * rounded
    assert skerry("scale", [x], x, scale=0.1)[0].array == 0.2
    x = dense([2.0])
    assert_allclose(run_paddle(lambda x: paddle.pow(x, 0.1), [x])[0].array, 2**rounded, rtol=1e-15)
    assert_allclose(skerry("pow", [x], x, factor=0.1)[0].array, 2**0.1, rtol=1e-15)


def test_cast_saturates():
    x = dense([np.nan, 1e30, -1e30])
    [theirs] = run_paddle(lambda x: x.astype("int32"), [x])
    assert theirs.array.tolist() == [-(2**31)] * 3
    assert skerry("cast", [x], theirs)[0].array.tolist() == [0, 2**31 - 1, -(2**31)]


def test_sum_of_small_integers():
    x = dense([100] * 4, np.int8)
    assert run_paddle(paddle.sum, [x])[0].array == 400 - 512
    assert skerry("reduce_sum", [x], dense(0, np.int64))[0].array == 400


def test_batched_csr_has_one_run_of_offsets():
    theirs = paddle.to_tensor(BATCH).to_sparse_csr()
    assert theirs.crows().tolist() == [0, 2, 4, 0, 2, 5]
    [ours] = skerry("to_sparse", [dense(BATCH)], from_paddle(theirs))
    assert ours.file["indptr"].tolist() == [0, 2, 4, 6, 9]


GRID = Tensor(np.ones((1, 5, 5, 5, 2)), "coo", np.ones((1, 5, 5, 5), bool))


def find_sides(name, paddles_name, kernel, **options):
    """The extent of the result's grid, in Paddle and in Skerry."""
    ours = getattr(package, name)(
        package.to_sparse(GRID.array, "coo", dense_dims=1), kernel, **options
    )
    kernel = kernel if isinstance(kernel, int) else paddle.to_tensor(kernel)
    theirs = getattr(paddle.sparse.nn.functional, paddles_name)(to_paddle(GRID), kernel, **options)
    return theirs.shape[1], ours.shape[1]


def test_subm_conv_keeps_its_grid():
    assert find_sides("subm_conv", "subm_conv3d", np.ones((3, 3, 3, 2, 2)), dilation=2) == (3, 5)
    assert find_sides("subm_conv", "subm_conv3d", np.ones((2, 2, 2, 2, 2))) == (6, 5)


def test_same_and_ceil_mode_count():
    assert find_sides("conv", "conv3d", np.ones((3, 3, 3, 2, 2)), padding="SAME") == (3, 5)
    assert find_sides("max_pool", "max_pool3d", 2, ceil_mode=True) == (2, 3)


def test_groups_count():
    weight = np.ones((5, 5, 5, 1, 2)) * [1, 2]
    with pytest.raises(AssertionError, match="groups"):
        paddle.sparse.nn.functional.conv3d(to_paddle(GRID), paddle.to_tensor(weight), groups=2)
    assert package.conv(package.to_sparse(GRID.array, "coo"), weight, groups=2).values.tolist() == [
        [125, 250]
    ]
