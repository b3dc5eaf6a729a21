"""skerry run and skerry bench, and the command line as a whole."""

import json
import os
import pty

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from commands import EXAMPLES, SKERRY, VECTOR, execute, refusal, skerry, succeed, unary, write

CHAIN = [EXAMPLES / "chain.mlir", EXAMPLES / "matrix.mtx"]
TWO = unary("square", "first") + unary("neg", "second")


def result(program, *flags):
    skerry("run", write("p.mlir", program), "x.npy", "-o", "out", *flags)
    return np.load("out/result0.npy").tolist()


@pytest.mark.parametrize("flag", ["--threads=2", "--no-fuse", "--cpu=x86-64", "--verify-each"])
def test_chain_and_gradient(flag):
    skerry("run", *CHAIN, "--grad=0", "-o", "out", flag)
    matrix = scipy.sparse.csr_array(scipy.io.mmread(CHAIN[1]))
    tanh = np.tanh(1.5 * matrix.data)
    assert np.load("out/result0.npy") == pytest.approx(np.log1p(tanh**2).sum(), rel=1e-5)
    gradient = scipy.sparse.load_npz("out/result1.npz")
    assert np.array_equal(gradient.indices, matrix.indices)
    slope = 3 * tanh * (1 - tanh**2) / (1 + tanh**2)
    np.testing.assert_allclose(gradient.data, slope, rtol=1e-4, atol=1e-6)


def test_sparse_format():
    skerry("run", *CHAIN, "--grad=0", "-o", "out", "--sparse-format=mtx")
    assert scipy.io.mmread("out/result1.mtx").shape == scipy.io.mmread(CHAIN[1]).shape


def test_program_from_standard_input_is_printed():
    printed = skerry("run", "-", "x.npy", stdin=unary("square"))
    assert printed.startswith("result 0: tensor<3xf32>")
    assert "9" in printed
    assert "<stdin>:2:" in refusal("run", "-", "x.npy", stdin=unary("sqaure"))


def test_program_as_editors_and_tools_save_it():
    assert result("\ufeff" + unary("square").replace("\n", "\r\n")) == [1, 4, 9]
    succeed(SKERRY.with_name("skerry-opt"), "-", "--emit-bytecode", "-o=b", stdin=unary("neg"))
    with open("b", "rb") as bytecode:
        assert result(bytecode.read()) == [-1, 2, -3]
    assert "UTF-16" in refusal("run", write("p.mlir", unary("neg").encode("utf-16")))


def test_upstream_sparse_encodings():
    def program(levels):
        kind = f"tensor<?x?xf32, #sparse_tensor.encoding<{{map = (i, j) -> ({levels})}}>>"
        return write("p.mlir", unary("square", kind=kind))

    skerry("run", program("i : dense, j : compressed"), CHAIN[1], "--grad=0", "-o", "out")
    gradient = scipy.sparse.load_npz("out/result1.npz")
    assert gradient.format == "csr"
    np.testing.assert_allclose(gradient.toarray(), 2 * scipy.io.mmread(CHAIN[1]).toarray(), 1e-6)
    assert "no format for" in refusal("run", program("j : compressed, i : dense"), CHAIN[1])


def test_entry():
    assert result(unary("square", "only")) == [1, 4, 9]
    assert result(TWO + unary("abs")) == [1, 2, 3]
    assert result(TWO, "--entry=second") == [-1, 2, -3]
    assert "'first', 'second'" in refusal("run", "p.mlir", "x.npy")
    assert "no function 'third'" in refusal("run", "p.mlir", "x.npy", "--entry=third")
    assert "no public function" in refusal("run", write("p.mlir", ""))


@pytest.mark.parametrize("name", ["sinf", "skerryFrameBegin", '"llvm.sin"', '"a b\\00"'])
def test_function_may_have_any_name(name):
    assert result(unary("sin", name), "--cpu=x86-64") == pytest.approx(np.sin([1, -2, 3]))


def test_errors_keep_the_users_location():
    program = unary("sin", kind="tensor<?xi32>")
    message = refusal("run", write("p.mlir", program))
    assert message.startswith("p.mlir:2:8: error: ")
    assert "%y = skerry.sin(%x)" in message
    # A location is only named. Opening this one would never end.
    program = program.replace("\n  return", ' loc("/dev/zero":7:3)\n  return')
    assert refusal("run", write("p.mlir", program)).startswith("/dev/zero:7:3: error: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Usage:"),
        (["p.mlir"], "expected a command, but got 'p.mlir'"),
        (["run"], "positional argument"),
        (["run", "missing.mlir"], "missing.mlir: cannot read the program: No such file"),
        (["run", "p.mlir"], f"expected 1 input file, but got 0\n  argument 0: {VECTOR}"),
        (["run", "p.mlir", "missing.npy"], "missing.npy: "),
        (["run", "p.mlir", "x.npy", "-o", ""], "expected a path, but it is empty"),
        (["run", "p.mlir", "x.npy", "--threads=0"], "count of 1 or more, but got '0'"),
        (["run", "p.mlir", "x.npy", "--threads=100000"], "100000"),
        (["run", "p.mlir", "x.npy", "--grad=1"], "argument 1"),
        (["run", "p.mlir", "x.npy", "--grad=-1"], "argument -1"),
        (["run", "p.mlir", "x.npy", "--cpu=z80"], "unknown CPU 'z80'; the CPUs are native, "),
        (["run", "p.mlir", "x.npy", "--gard=0"], "'--gard=0'"),
        (["run", "p.mlir", "x.npy", "--emit=asm"], "'--emit=asm'"),
    ],
)
def test_bad_command_line(arguments, message):
    write("p.mlir", unary("square"))
    assert message in refusal(*arguments)


def test_argument_must_be_a_tensor():
    message = refusal("run", write("p.mlir", "func.func @main(%x: vector<2xf32>) { return }"))
    assert "p.mlir:1:1: error: argument 0 of 'main' must be a tensor" in message


def test_cpu_that_this_one_cannot_stand_in_for():
    without = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}
    message = refusal("run", write("p.mlir", unary("sin")), "x.npy", "--cpu=haswell", env=without)
    assert "cannot run code compiled for haswell: it lacks avx2" in message
    assert ",-avx2," in skerry("compile", "p.mlir", "--emit=llvm", env=without)


def chained(definition, count):
    """Aliases that are each defined by the one before."""
    sigil = "!" if "tuple" in definition else "#"
    lines = [f"{sigil}a{i + 1} = " + definition.replace("_", f"{sigil}a{i}") for i in range(count)]
    return "\n".join([f"{sigil}a0 = f32", *lines, unary("neg")])


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("#a = " + "[" * 50_000, "more than 500 deep"),
        ("module {" * 50_000, "more than 500 deep"),
        ("!a = " + "tuple<() -> (" * 50_000, "more than 500 deep"),
        ("#a = " + '["]", // ]\n' * 50_000, "more than 500 deep"),
        ("#a = affine_map<(d) -> (" + "- " * 500_000 + "d)>", "more than 500 deep"),
        ("#a = affine_map<(d) -> (d" + " mod 2" * 500_000 + ")>", "more than 500 deep"),
        (chained("[_]", 50_000), "more than 500 deep"),
        (chained("tuple<_>", 50_000), "more than 500 deep"),
        (chained("[_, _]", 100), "expands to more than 16 MiB"),
    ],
    ids=range(9),
)
def test_excessive_nesting(program, message):
    refused = refusal("run", write("p.mlir", program))
    assert refused.startswith("p.mlir:")
    assert message in refused
    assert len(refused) < 500


def test_long_or_deep_within_the_limit():
    steps = "".join(f"%x{i + 1} = skerry.neg(%x{i}) : !v\n" for i in range(601))
    program = f"""#deep = {"[" * 490}{"]" * 490}
    !v = {VECTOR}
    func.func @main(%x0: !v) -> !v attributes {{my.text = "{"(" * 1000}"}} {{
      {steps} return %x601 : !v
    }}"""
    assert result(program) == [-1, 2, -3]


def test_full_standard_output():
    with open("/dev/full", "w") as full:
        assert "No space left" in refusal("run", *CHAIN, stdout=full)


def test_progress_only_on_a_terminal():
    count = 3_000_000
    header = f"%%MatrixMarket matrix array real general\n{count} 1\n"
    write("big.mtx", header + "0.12345678901234567890\n" * count)
    write("p.mlir", unary("neg", kind="tensor<?x?xf32>"))
    assert execute(SKERRY, "run", "p.mlir", "big.mtx").stderr == ""
    shown = []

    def read(terminal):
        shown.append(os.read(terminal, 4096))
        return shown[-1]

    assert pty.spawn([SKERRY, "run", "p.mlir", "big.mtx"], read) == 0
    assert b"Reading big.mtx: 100%" in b"".join(shown)


def test_bench():
    timing = json.loads(skerry("bench", *CHAIN, "--grad=0", "--json", "--repeat=7", "--threads=3"))
    assert 0 < timing["min_ms"] <= timing["median_ms"]
    assert min(timing["compile_ms"], timing["first_ms"], timing["peak_bytes"]) > 0
    assert (timing["calls"], timing["threads"]) == (7, 3)
    assert "median" in skerry("bench", *CHAIN, "-o", "out")
    assert np.load("out/result0.npy").shape == ()


@pytest.mark.parametrize("command", ["run", "bench", "check-grad", "compile", "explain"])
def test_help_is_short(command):
    assert f"skerry {command} PROGRAM" in skerry("--help")
    text = skerry(command, "--help")
    assert "--cpu=<NAME>" in text
    assert len(text.splitlines()) < 40


def test_version():
    assert skerry("--version").startswith("Skerry 0.")


@pytest.mark.parametrize(
    ("op", "meant"),
    [
        ("skerry.sigmod(%x)", "skerry.sigmoid"),
        ("skerry.Tanh(%x)", "skerry.tanh"),
        ("skerry.sqtr(%x)", "skerry.sqrt"),
        ("skerry.sum(%x)", "skerry.reduce_sum"),
        ("skery.neg(%x)", "skerry.neg"),
        ("relu(%x)", "skerry.relu"),
        ('"skerry.sofmax"(%x)', "skerry.softmax"),
        ("skerry.xylophone(%x)", None),
        ("skerry.scale(%x, scale = )", None),
    ],
)
def test_a_misspelt_op_gets_a_suggestion(op, meant):
    program = unary("neg").replace("skerry.neg(%x) :", f"{op} : ({VECTOR}) ->")
    said = refusal("compile", "-", stdin=program)
    assert f"did you mean '{meant}'?" in said if meant else "did you mean" not in said
