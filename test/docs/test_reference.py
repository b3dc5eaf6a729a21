"""The op and pass reference is fresh, and each op's example is right."""

import re
import subprocess

import pytest
from reference import BUILD, PAGES, ROOT, get_example, get_public_ops

OPS = get_public_ops()

# What the example of skerry.grad calls.
MODEL = """
func.func private @model(%x: tensor<4xf32>, %w: tensor<4xf32>) -> tensor<f32> {
  %product = skerry.mul(%x, %w) : tensor<4xf32>
  %sum = skerry.reduce_sum(%product) : (tensor<4xf32>) -> tensor<f32>
  return %sum : tensor<f32>
}
func.func private @rule(%y: tensor<f32>, %g: tensor<f32>, %x: tensor<4xf32>, %w: tensor<4xf32>)
    -> tensor<4xf32> {
  %dw = skerry.mul(%x, %g) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %dw : tensor<4xf32>
}
func.func private @step(%w: tensor<4xf32>, %x: tensor<4xf32>) -> (tensor<4xf32>, tensor<f32>) {
  %sum = call @model(%x, %w) : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %x, %sum : tensor<4xf32>, tensor<f32>
}
func.func private @is_large(%x: tensor<4xf32>) -> tensor<i1> {
  %sum = call @model(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %large = skerry.cast(%sum) : (tensor<f32>) -> tensor<i1>
  return %large : tensor<i1>
}
func.func private @halve(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = skerry.scale(%x, scale = 0.5) : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @twice(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = skerry.add(%x, %x) : tensor<4xf32>
  return %y : tensor<4xf32>
}
"""


def pipe(text, program, *arguments):
    done = subprocess.run([BUILD / "bin" / program, *arguments], input=text, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def make_function(op):
    """A function that holds the op's example, and returns its results."""
    example = get_example(op)
    results, call, types = re.fullmatch(r"(.*?) = (.*?) : (.*)", " ".join(example.split())).groups()
    operands = re.findall(r"%\w+", call)
    inputs, _, outputs = types.rpartition(" -> ")
    inputs = re.split(r", (?=tensor|index)", inputs[1:-1]) if inputs else [outputs] * len(operands)
    pairs = [*zip(operands, inputs, strict=True)]
    arguments = ", ".join(f"{name}: {kind}" for name, kind in pairs if kind != "index")
    numbers = "".join(
        f"{name} = arith.constant 3 : index\n" for name, kind in pairs if kind == "index"
    )
    return f"""func.func @{op["opName"]}({arguments}) -> {outputs} {{
  {numbers}{example}
  return {results} : {outputs.strip("()")}
}}
"""


PROGRAM = ("".join(map(make_function, OPS)) + MODEL).encode()


@pytest.mark.parametrize("page", PAGES)
def test_page_is_fresh(page):
    written = (ROOT / page).read_text(encoding="utf-8")
    assert written == PAGES[page](), "run test/docs/reference.py to bring it up to date"


def test_examples_compile():
    code = pipe(PROGRAM, "skerry", "compile", "-", "--verify-each", "--emit=llvm").decode()
    assert len(re.findall(r"^define (?!internal|private)", code, re.MULTILINE)) == len(OPS)


def test_examples_print_what_was_written():
    def split_into_words(use):
        return re.sub(r"%\w+", "%", use.partition(" = ")[2]).split()

    printed = pipe(PROGRAM, "skerry-opt").decode()
    for op in OPS:
        line = re.search(rf".* = skerry\.{op['opName']}\(.*", printed)[0]
        assert split_into_words(line) == split_into_words(get_example(op))


@pytest.mark.parametrize("form", [[], ["--mlir-print-op-generic"], ["--emit-bytecode"]])
def test_examples_round_trip(form):
    assert pipe(pipe(PROGRAM, "skerry-opt", *form), "skerry-opt") == pipe(PROGRAM, "skerry-opt")
