"""Programs at the edges of what the types can hold. Expected values come from mathematics."""

from pathlib import Path

import ml_dtypes
import mpmath
import numpy as np
import pytest
import scipy.sparse
from commands import refusal, skerry

FUSION = pytest.mark.parametrize("flags", [(), ("--no-fuse",)], ids=["fused", "unfused"])


def write(program, *arrays):
    """Returns the arguments of `skerry run`."""
    Path("p.mlir").write_text(program)
    for position, array in enumerate(arrays):
        np.save(f"a{position}.npy", array)
    return ["run", "p.mlir", *(f"a{position}.npy" for position in range(len(arrays))), "-o", "out"]


def result(position=0):
    return np.load(f"out/result{position}.npy")


@pytest.mark.parametrize(
    ("op", "x", "derivative"),
    [
        ("tan", 1 + 50j, lambda z: mpmath.sec(z) ** 2),
        ("atan", 1e20 + 1e20j, lambda z: 1 / (1 + z * z)),
        ("atanh", 1e20 + 1e20j, lambda z: 1 / (1 - z * z)),
        ("asin", 1e20 + 1e20j, lambda z: 1 / mpmath.sqrt(1 - z * z)),
        ("asinh", 1e20 + 1e20j, lambda z: 1 / mpmath.sqrt(1 + z * z)),
        ("asinh", 1e20, lambda x: 1 / mpmath.sqrt(1 + x * x)),
    ],
)
def test_a_gradient_survives_an_argument_whose_square_overflows(op, x, derivative):
    is_complex = isinstance(x, complex)
    kind = "tensor<1xcomplex<f32>>" if is_complex else "tensor<1xf32>"
    program = f"""func.func @main(%x: {kind}) -> {kind} {{
      %y = skerry.{op}(%x) : {kind}
      return %y : {kind}
    }}"""
    skerry(*write(program, np.array([x], np.complex64 if is_complex else np.float32)), "--grad=0")
    wanted = complex(derivative(mpmath.mpmathify(x))).conjugate()
    # The derivative of tan is a difference of numbers near 1.
    np.testing.assert_allclose(result(1), wanted, rtol=1e-5, atol=1e-6 if op == "tan" else 1e-40)


@FUSION
def test_a_cast_to_half_rounds_inside_a_callee(flags):
    program = """!H = tensor<1xf16>
    func.func private @round(%x: !H) -> !H {
      %y = skerry.cast(%x) : !H
      return %y : !H
    }
    func.func @main(%x: !H) -> !H {
      %sum = skerry.add_scalar(%x, value = 1.0e-4) : !H
      %rounded = func.call @round(%sum) : (!H) -> !H
      %y = skerry.sub(%rounded, %x) : !H
      return %y : !H
    }"""
    skerry(*write(program, np.ones(1, np.float16)), *flags)
    assert result() == 0


@FUSION
def test_to_sparse_leaves_out_what_rounds_to_zero(flags):
    program = """!H = tensor<1x2xf16>
    !S = tensor<1x2xf16, #skerry.csr<i32>>
    func.func @main(%x: !H) -> !S {
      %square = skerry.square(%x) : !H
      %y = skerry.to_sparse(%square) : (!H) -> !S
      return %y : !S
    }"""
    skerry(*write(program, np.float16([[1e-5, 2]])), *flags)
    assert list(np.load("out/result0.npz")["indices"]) == [1]


def test_a_wide_integer_is_rounded_to_bf16_once():
    program = """func.func @main(%x: tensor<3xi64>) -> tensor<3xbf16> {
      %y = skerry.cast(%x) : (tensor<3xi64>) -> tensor<3xbf16>
      return %y : tensor<3xbf16>
    }"""
    tie = 2**60 + 2**52
    skerry(*write(program, np.array([tie + 1, -tie - 1, tie])))
    above = 2.0**60 + 2.0**53
    assert list(result().view(ml_dtypes.bfloat16).astype(float)) == [above, -above, 2.0**60]


@FUSION
@pytest.mark.parametrize("repeats", [10**9, 2**32])
def test_an_absurd_size_is_refused_though_nothing_stores_it(repeats, flags):
    program = f"""func.func @main(%x: tensor<?x?xf32>) -> tensor<f32> {{
      %tiles = skerry.broadcast(%x, repeats = [{repeats}, {repeats}]) : tensor<?x?xf32>
      %y = skerry.reduce_sum(%tiles) : (tensor<?x?xf32>) -> tensor<f32>
      return %y : tensor<f32>
    }}"""
    message = refusal(*write(program, np.ones((1, 1), np.float32)), *flags)
    assert "p.mlir:2" in message
    assert "too large" in message or "out of memory" in message


def test_a_product_whose_right_operand_repeats_one_row():
    program = """!M = tensor<?x?xf64>
    func.func @main(%a: !M, %row: tensor<1x?xf64>) -> !M {
      %b = skerry.broadcast(%row, repeats = [5, 1]) : (tensor<1x?xf64>) -> !M
      %c = skerry.matmul(%a, %b) : !M
      return %c : !M
    }"""
    a, row = np.arange(35.0).reshape(7, 5), np.arange(40.0).reshape(1, 40)
    skerry(*write(program, a, row))
    np.testing.assert_array_equal(result(), a @ np.tile(row, (5, 1)))


def test_reshape_grad_samples_a_gradient_with_other_blocks():
    program = """!X = tensor<4x6xf32, #skerry.coo<i64, dense_dims = 1>>
    !G = tensor<3x8xf32, #skerry.coo<i64>>
    func.func @main(%x: !X, %g: !G) -> tensor<4x6xf32> {
      %dx = skerry.reshape_grad(%x, %g) : (!X, !G) -> !X
      %y = skerry.to_dense(%dx) : (!X) -> tensor<4x6xf32>
      return %y : tensor<4x6xf32>
    }"""
    stored = np.float32([[1], [0], [0], [1]]) * np.ones((4, 6), np.float32)
    g = scipy.sparse.random_array((3, 8), density=0.5, dtype=np.float32, rng=0).toarray()
    skerry(*write(program, stored, g))
    np.testing.assert_array_equal(result(), g.reshape(4, 6) * stored)
