"""skerry check-grad."""

import numpy as np
import pytest
import scipy.sparse
from commands import EXAMPLES, SKERRY, execute, refusal, skerry, unary, write


def check(program, *arguments):
    return skerry("check-grad", write("p.mlir", program), *arguments)


def test_stored_entries_of_a_sparse_matrix():
    matrix = scipy.sparse.random_array((40, 30), density=0.25, rng=0)
    scipy.sparse.save_npz("a.npz", matrix)
    chain = ["check-grad", EXAMPLES / "chain.mlir", "a.npz"]
    assert skerry(*chain) == "argument 0: 100 agree, 0 differ\n"
    assert skerry(*chain, "--samples=1000") == "argument 0: 300 agree, 0 differ\n"


@pytest.mark.parametrize(("element", "count"), [("bf16", 3), ("f16", 3), ("complex<f32>", 6)])
def test_narrow_and_complex_types(element, count):
    np.save("z.npy", np.array([1 + 2j, -0.5j, 3]) if count == 6 else np.array([1, -0.5, 3]))
    constant = "(2.0, -1.0)" if count == 6 else "[2.0, -1.0, 0.5]"
    program = f"""!v = tensor<3x{element}>
    func.func @main(%x: !v) -> !v {{
      %c = arith.constant dense<{constant}> : !v
      %s = skerry.sin(%x) : !v
      %y = skerry.mul(%s, %c) : !v
      return %y : !v
    }}"""
    assert check(program, "z.npy") == f"argument 0: {count} agree, 0 differ\n"


def test_integer_arguments_and_results_are_passed_over():
    np.save("i.npy", np.array([2, 2, 0]))
    program = """!i = tensor<?xi64>
    !v = tensor<?xf32>
    func.func @main(%x: !v, %i: !i, %z: !v) -> (!i, !v) {
      %picked = skerry.index(%x, %i) : (!v, !i) -> !v
      %y = skerry.mul(%picked, %z) : !v
      return %i, %y : !i, !v
    }"""
    lines = [f"argument {position}: 3 agree, 0 differ\n" for position in (0, 2)]
    assert check(program, "x.npy", "i.npy", "x.npy") == "".join(lines)
    assert check(program, "x.npy", "i.npy", "x.npy", "--grad=2") == lines[1]
    integers = write("p.mlir", unary("neg", kind="tensor<?xi64>"))
    assert "no float or complex argument" in refusal("check-grad", integers, "i.npy")


def test_kinks_jumps_and_the_edge_of_the_domain():
    np.save("x.npy", np.array([-1.0, 0, 2]))
    assert check(unary("relu"), "x.npy") == "argument 0: 3 agree, 0 differ\n"
    assert "2 agree, 0 differ, 1 skipped" in check(unary("sign"), "x.npy")
    np.save("x.npy", np.array([0.0, 2]))
    assert "1 agree, 0 differ, 1 skipped" in check(unary("sqrt"), "x.npy")
    np.save("x.npy", np.zeros(0))
    assert "nothing was checked" in refusal("check-grad", "p.mlir", "x.npy")


def test_gradient_that_differs():
    # A fine staircase looks like a slope of 1, but has none.
    program = """!v = tensor<?xf64>
    func.func @main(%x: !v) -> !v {
      %scaled = skerry.scale(%x, scale = 1.0e15) : !v
      %whole = skerry.cast(%scaled) : (!v) -> tensor<?xi64>
      %real = skerry.cast(%whole) : (tensor<?xi64>) -> !v
      %y = skerry.scale(%real, scale = 1.0e-15) : !v
      return %y : !v
    }"""
    done = execute(SKERRY, "check-grad", write("p.mlir", program), "x.npy")
    assert done.returncode == 1
    assert "0 agree, 3 differ\n  stored value 0: the gradient is 0.0" in done.stdout
    assert "p.mlir: the gradient differs" in done.stderr
