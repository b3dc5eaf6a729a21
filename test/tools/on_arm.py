"""Libraries that are cross-compiled for AArch64, under emulation. `./dev arm quick` runs this."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from commands import BUILD, EXAMPLES, SKERRY, cmake_setting, succeed, write

#: It calls `m_main` on a square matrix from its input, and prints the bytes of each dense result.
CALLER = """
#include "m.h"
#include <stdio.h>
static double cells[256 * 256];
int main(void) {
  int64_t shape[] = {256, 256};
  SkerryTensor *argument, *results[m_main_results];
  FILE *out = fopen("out", "wb");
  if (!fread(cells, sizeof cells, 1, fopen("in", "rb")) ||
      skerryTensorCreate(0, 0, SKERRY_F64, 2, shape, cells, 0, &argument) ||
      m_main(0, &argument, results))
    return 1;
  for (int i = 0; i < m_main_results; ++i)
    fwrite(skerryTensorData(results[i]), sizeof cells, 1, out);
}"""
X = np.random.default_rng(0).standard_normal((256, 256))
X[abs(X) < 1] = 0


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    folder, sources = tmp_path_factory.mktemp("arm"), EXAMPLES.parent / "runtime"
    names = re.findall(r"internal/\w+\.cpp", (sources / "CMakeLists.txt").read_text())
    flags = [
        "--target=aarch64-linux-gnu",
        "-std=c++20",
        "-O1",
        "-shared",
        "-fPIC",
        f"-I{BUILD}/include",
        "-Wl,-soname,libSkerryRuntime.so.1",
    ]
    succeed(
        cmake_setting("CMAKE_CXX_COMPILER"),
        *flags,
        *(sources / x for x in names),
        "-o",
        folder / "libSkerryRuntime.so.1",
    )
    return folder / "libSkerryRuntime.so.1"


def run(runtime, body, *flags):
    types = "!M = tensor<?x?xf64>\n!F = tensor<?x?xf32>\n!S = tensor<?x?xf32, #skerry.csr<i32>>"
    write("m.mlir", f"{types}\nfunc.func @main(%x: !M) -> !M {{\n{body}\nreturn %y : !M\n}}")
    succeed(SKERRY, "compile", "m.mlir", "--cpu=neoverse-n1", "-o", "m.so", *flags)
    write("main.c", CALLER)
    succeed(
        "aarch64-linux-gnu-gcc",
        "main.c",
        f"-I{BUILD}/include",
        "m.so",
        runtime,
        f"-Wl,-rpath,.:{runtime.parent}",
    )
    X.tofile("in")
    outputs = []
    for threads in "14":
        succeed(
            "qemu-aarch64",
            "-cpu",
            "neoverse-n1",
            "-L",
            "/usr/aarch64-linux-gnu",
            "a.out",
            env={"SKERRY_NUM_THREADS": threads},
        )
        outputs.append(Path("out").read_bytes())
    assert outputs[0] == outputs[1]
    return np.frombuffer(outputs[0]).reshape(-1, *X.shape)


def test_math_and_its_gradient(runtime):
    y, slopes = run(
        runtime,
        "%s = skerry.sinh(%x) : !M\n%c = skerry.cos(%s) : !M\n%y = skerry.erf(%c) : !M",
        "--grad=0",
    )
    inner = np.cos(np.sinh(X))
    np.testing.assert_allclose(y, scipy.special.erf(inner), 0, 1e-13)
    np.testing.assert_allclose(
        slopes, -2 / np.pi**0.5 * np.exp(-(inner**2)) * np.sin(np.sinh(X)) * np.cosh(X), 0, 1e-11
    )


def test_sparse_and_dense_products(runtime):
    body = """%f = skerry.cast(%x) : (!M) -> !F
      %a = skerry.to_sparse(%f) : (!F) -> !S
      %p = skerry.softmax(%a) : !S
      %h = skerry.matmul(%p, %f) : (!S, !F) -> !F
      %z = skerry.matmul(%h, %f) : (!F, !F) -> !F
      %y = skerry.cast(%z) : (!F) -> !M"""
    weights = scipy.special.softmax(np.where(X == 0, -np.inf, X), 1)
    np.testing.assert_allclose(run(runtime, body)[0], weights @ X @ X, 0, 1e-4)
