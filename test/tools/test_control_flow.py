"""Loops and branches, from MLIR text."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from commands import EXAMPLES, refusal, skerry, write
from numpy.testing import assert_allclose, assert_array_equal

VECTOR = "tensor<?xf64>"


def function(body, arguments=f"%x: {VECTOR}, %n: tensor<i64>"):
    return write(
        "p.mlir",
        f"""func.func @main({arguments}) -> {VECTOR} {{
  %zero = arith.constant 0 : i64
  %ten = arith.constant 10 : i64
  %number = tensor.extract %n[] : tensor<i64>
  {body}
  return %y : {VECTOR}
}}""",
    )


def inputs(n):
    np.save("x.npy", np.array([1.0, 2.0, 3.0]))
    np.save("n.npy", np.int64(n))
    return "x.npy", "n.npy"


@pytest.mark.parametrize("flags", [[], ["--no-fuse"]])
def test_conjugate_gradients_solve_a_stencil(flags):
    a = scipy.sparse.diags_array([-1, 2.1, -1], offsets=[-1, 0, 1], shape=(500, 500), format="csr")
    b = np.sin(np.arange(500.0))
    scipy.io.mmwrite("a.mtx", a)
    np.save("b.npy", b)
    program = EXAMPLES / "conjugate_gradients.mlir"
    skerry("run", program, "a.mtx", "b.npy", "-o", "out", "--verify-each", *flags)
    assert_allclose(np.load("out/result0.npy"), scipy.sparse.linalg.spsolve(a, b), atol=1e-8)


def test_a_gradient_may_be_taken_inside_a_loop():
    program = function(f"""%one = arith.constant 1 : i64
  %y = scf.for %i = %zero to %number step %one iter_args(%v = %x) -> {VECTOR} : i64 {{
    %loss, %dv = skerry.grad(%v, callee = @loss, wrt = [0]) : ({VECTOR}) -> ({VECTOR}, {VECTOR})
    %step = skerry.scale(%dv, scale = 0.25) : {VECTOR}
    %next = skerry.sub(%v, %step) : {VECTOR}
    scf.yield %next : {VECTOR}
  }}""")
    with open(program, "a") as file:
        file.write(f"""
func.func private @loss(%v: {VECTOR}) -> {VECTOR} {{
  %square = skerry.square(%v) : {VECTOR}
  return %square : {VECTOR}
}}""")
    skerry("run", program, *inputs(3), "-o", "out")
    assert_array_equal(np.load("out/result0.npy"), [1 / 8, 2 / 8, 3 / 8])
    skerry("run", program, *inputs(3), "-o", "out", "--grad=0")
    assert_array_equal(np.load("out/result1.npy"), [1 / 8] * 3)


@pytest.mark.parametrize("step, trips", [(1, 7), (3, 3), (100, 1)])
def test_a_loop_steps_up_to_the_largest_index(step, trips):
    program = function(f"""%from = arith.constant {2**63 - 8} : i64
  %to = arith.constant {2**63 - 1} : i64
  %y = scf.for %i = %from to %to step %number iter_args(%v = %x) -> {VECTOR} : i64 {{
    %next = skerry.add(%v, %v) : {VECTOR}
    scf.yield %next : {VECTOR}
  }}""")
    skerry("run", program, *inputs(step), "-o", "out")
    assert np.load("out/result0.npy")[0] == 2**trips


def test_an_unsigned_step_may_have_its_top_bit_set():
    program = function(f"""%first = arith.constant 0 : i8
  %last = arith.constant 250 : i8
  %step = arith.trunci %number : i64 to i8
  %y = scf.for unsigned %i = %first to %last step %step iter_args(%v = %x) -> {VECTOR} : i8 {{
    %next = skerry.add(%v, %v) : {VECTOR}
    scf.yield %next : {VECTOR}
  }}""")
    skerry("run", program, *inputs(200), "-o", "out")
    assert_array_equal(np.load("out/result0.npy"), [4, 8, 12])


def test_a_gradient_passes_through_a_number():
    program = function(f"""%at = arith.constant 0 : index
  %element = tensor.extract %x[%at] : {VECTOR}
  %factor = tensor.from_elements %element : tensor<f64>
  %y = skerry.mul(%x, %factor) : ({VECTOR}, tensor<f64>) -> {VECTOR}""")
    skerry("run", program, *inputs(0), "--grad=0", "-o", "out")
    assert_array_equal(np.load("out/result1.npy"), [7, 1, 1])


def test_a_check_in_a_branch_counts_only_if_it_is_taken():
    program = function(f"""%taken = arith.cmpi sgt, %number, %zero : i64
  %tail = skerry.slice(%x, axes = [0], starts = [1], ends = [9]) : {VECTOR}
  %y = scf.if %taken -> {VECTOR} {{
    %sum = skerry.add(%x, %tail) : {VECTOR}
    scf.yield %sum : {VECTOR}
  }} else {{
    scf.yield %tail : {VECTOR}
  }}""")
    skerry("run", program, *inputs(0), "-o", "out")
    assert_array_equal(np.load("out/result0.npy"), [2, 3])
    message = refusal("run", program, *inputs(1))
    assert "p.mlir:8:" in message and "are 3 and 2" in message


@pytest.mark.parametrize(
    "body, n, message",
    [
        (
            f"""%y = scf.for %i = %zero to %ten step %number iter_args(%v = %x) -> {VECTOR} : i64 {{
              %next = skerry.sin(%v) : {VECTOR}
              scf.yield %next : {VECTOR}
            }}""",
            0,
            "a loop needs a positive step, but has 0",
        ),
        (
            f"""%count = arith.divsi %ten, %number : i64
            %extent = arith.index_cast %count : i64 to index
            %y = skerry.constant(%extent, value = 1) : (index) -> {VECTOR}""",
            0,
            "integer division by zero",
        ),
        (
            f"""%at = arith.index_cast %number : i64 to index
            %element = tensor.extract %x[%at] : {VECTOR}
            %factor = tensor.from_elements %element : tensor<f64>
            %y = skerry.mul(%x, %factor) : ({VECTOR}, tensor<f64>) -> {VECTOR}""",
            3,
            "the index 3 is out of range for axis 0, whose extent is 3",
        ),
    ],
    ids=["step", "division", "extract"],
)
def test_bad_numbers_are_errors(body, n, message):
    assert message in refusal("run", function(body), *inputs(n))
