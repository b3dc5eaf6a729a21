"""skerry compile and skerry explain: their files, and libraries used from C."""

import os
import resource
import shlex
from pathlib import Path

import pytest
from commands import BUILD, SKERRY, cmake_setting, execute, refusal, skerry, succeed, unary, write

TWO = unary("square", "first") + unary("tanh", "second")
CLIENT = """
#include <stdio.h>
static void show(SkerryEntryPoint function) {
  const float values[] = {0.5f, -2};
  const int64_t count = 2;
  SkerryTensor *x, *y = (SkerryTensor *)&x;
  skerryTensorCreate(NULL, NULL, SKERRY_F32, 1, &count, values, 0, &x);
  SkerryError *error = function(NULL, &x, &y);
  if (error)
    printf("%d %d %s\\n", skerryErrorStatus(error), !y, skerryErrorMessage(error));
  else
    printf("%.3f\\n", ((const float *)skerryTensorData(y))[1]);
  skerryErrorRelease(error);
  skerryTensorRelease(y);
  skerryTensorRelease(x);
}
"""


def build_client(headers, functions, files, extra=""):
    includes = [flag for header in headers for flag in ("-include", header)]
    calls = "".join(f"show({function});" for function in functions)
    succeed(
        cmake_setting("CMAKE_C_COMPILER"),
        *shlex.split(cmake_setting("CMAKE_C_FLAGS")),
        *("-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{BUILD}/include", *includes),
        write("client.c", f"{CLIENT}{extra}int main(void) {{ {calls} return 0; }}\n"),
        *(*files, f"-L{BUILD}/lib", "-lSkerryRuntime", "-lm", f"-Wl,-rpath,{BUILD}/lib:$ORIGIN"),
        # A linker with a sysroot looks for a library's own rpath within that.
        f"-Wl,-rpath-link,{BUILD}/lib",
    )
    return "./a.out"


def test_shared_library_exports_its_functions_and_needs_no_llvm():
    skerry("compile", write("p.mlir", TWO), "--emit=shared", "-o", "model.so")
    assert sorted(os.listdir()) == ["model.h", "model.so", "p.mlir", "x.npy"]
    defined = succeed("nm", "--dynamic", "--defined-only", "--format=just-symbols", "model.so")
    assert defined.split() == ["model_first", "model_second"]
    needed = succeed("ldd", "./model.so")
    assert "libSkerryRuntime.so.1 => /" in needed
    assert "LLVM" not in needed and "MLIR" not in needed and "Solvers" not in needed
    client = build_client(["model.h"], ["model_first", "model_second"], ["model.so"])
    assert succeed(client) == "4.000\n-0.964\n"


def test_a_library_that_solves_links_the_solvers():
    program = """!Vector = tensor<2xf32>
func.func private @step(%x: !Vector, %a: tensor<2x2xf32>) -> !Vector {
  %y = skerry.solve(%a, %x) : (tensor<2x2xf32>, !Vector) -> !Vector
  return %y : !Vector
}
func.func @main(%x: !Vector) -> !Vector {
  %a = arith.constant dense<[[0.0, 2.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %n = arith.constant 2 : index
  %y = skerry.scan(%n, %x, %a, callee = @step, carried = 1)
      : (index, !Vector, tensor<2x2xf32>) -> !Vector
  return %y : !Vector
}"""
    skerry("compile", write("p.mlir", program), "-o", "model.so")
    assert "libSkerrySolvers.so.1 => /" in succeed("ldd", "./model.so")
    assert succeed(build_client(["model.h"], ["model_main"], ["model.so"])) == "-0.250\n"


@pytest.mark.parametrize("suffix", [".so", ".o"])
def test_two_libraries_in_one_process(suffix):
    skerry("compile", write("p.mlir", unary("square")), "-o", f"a{suffix}")
    skerry("compile", write("p.mlir", unary("neg")), "-o", f"b{suffix}")
    client = build_client(["a.h", "b.h"], ["a_main", "b_main"], [f"a{suffix}", f"b{suffix}"])
    assert succeed(client) == "4.000\n2.000\n"


def test_library_checks_the_cpu():
    skerry("compile", write("p.mlir", unary("tanh")), "--cpu=haswell", "-o", "model.so")
    client = build_client(["model.h"], ["model_main"], ["model.so"])
    printed = succeed(client, env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})
    assert printed == "4 1 this CPU cannot run code compiled for haswell: it lacks avx2\n"
    # The checks come before any instruction that could fault.
    for symbol in ("model_main", "skerry.check"):
        code = succeed("objdump", f"--disassemble={symbol}", "--no-show-raw-insn", "model.so")
        assert "\tret" in code and "\tv" not in code


def test_library_checks_the_runtime():
    skerry("compile", write("p.mlir", unary("tanh")), "-o", "model.so")
    older = "int64_t skerryRuntimeVersion(void) { return SKERRY_RUNTIME_VERSION - 1; }\n"
    printed = succeed(build_client(["model.h"], ["model_main"], ["model.so"], older))
    assert printed.startswith("4 1 this library needs version")


def test_odd_names_stay_text():
    stem = "@3 -x,$(touch y);%%'"
    os.mkdir("-a %b")
    program = unary("neg", '"f */ #error \\22\\0A??/"')
    skerry("compile", write("p.mlir", program), f"-o=-a %b/{stem}.so")
    assert sorted(os.listdir("-a %b")) == [f"{stem}.h", f"{stem}.so"]
    os.rename(f"-a %b/{stem}.h", "odd.h")
    os.rename(f"-a %b/{stem}.so", f"{stem}.so")
    client = build_client(["odd.h"], ["skerry_3_x_touch_y_f_error_"], [f"./{stem}.so"])
    assert succeed(client) == "2.000\n"

    clash = write("p.mlir", unary("neg", '"a.b"') + unary("neg", "a_b"))
    assert "m_a_b in C, and that name is taken" in refusal("compile", clash, "-o", "m.o")


def test_failure_harms_no_file():
    skerry("compile", write("p.mlir", unary("neg")), "-o", "model.o")
    write("mine.h", "int mine;")
    write("p.mlir", TWO)
    os.mkdir("folder.o")

    def snapshot():
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    before = snapshot()
    full = refusal("compile", "p.mlir", "-o", "model.o", preexec_fn=limit_file_size)
    assert "model.o: cannot write it: File too large" in full
    assert "error" in refusal("compile", "-", "-o", "model.o", stdin="nonsense")
    assert "called cc" in refusal("compile", "p.mlir", "-o", "model.so", env={"PATH": "/none"})
    assert "Skerry did not generate" in refusal("compile", "p.mlir", "-o", "mine.o")
    assert "replace the program" in refusal("compile", "p.mlir", "-o", "p.mlir")
    assert "Is a directory" in refusal("compile", "p.mlir", "-o", "folder.o")
    assert "No such file" in refusal("compile", "p.mlir", "-o", "none/model.o")
    assert "needs a file" in refusal("compile", "p.mlir", "--emit=shared")
    assert snapshot() == before


def test_text_goes_to_files_links_and_devices():
    text = skerry("compile", write("p.mlir", unary("neg")), "--emit=llvm")
    os.symlink(write("target", ""), "link.ll")
    skerry("compile", "p.mlir", "-o", "link.ll")
    assert Path("target").read_text() == text
    assert skerry("compile", "p.mlir", "--emit=llvm", "-o", "/dev/stdout") == text


@pytest.mark.parametrize("stage", ["grad", "fused", "loops"])
def test_each_stage_can_be_read_back(stage):
    skerry("compile", write("p.mlir", unary("tanh")), "--grad=0", f"--emit={stage}", "-o", "s.mlir")
    assert execute(BUILD / "bin/skerry-opt", "s.mlir").stdout.strip() == (
        Path("s.mlir").read_text().strip()
    )


def test_explain():
    write("p.mlir", unary("tanh"))
    assert "kernel" in skerry("explain", "p.mlir")
    skerry("explain", "p.mlir", "--dot", "-o", "p.dot")
    assert Path("p.dot").read_text().startswith("digraph")


def test_mlirs_flags_print_and_time_the_passes():
    def log(*flags):
        done = execute(SKERRY, "compile", write("p.mlir", unary("neg")), *flags)
        assert done.returncode == 0, done.stderr
        assert done.stdout == skerry("compile", "p.mlir")
        return done.stderr

    assert log() == ""
    everything = log("--mlir-print-ir-after-all")
    assert "(skerry-differentiate)" in everything and "(skerry-convert-to-llvm)" in everything
    one = log("--mlir-print-ir-before=skerry-fuse", "--mlir-print-debuginfo")
    assert one.count("IR Dump") == 1 and '"p.mlir":2' in one
    times = log("--mlir-timing", "--mlir-disable-threading")
    assert times.count("Execution time report") == 1
    for row in "Differentiate", "Decompose", "Fuse", "LowerToLoops", "Generate machine code":
        assert row in times


def test_a_schedule_with_another_cpus_intrinsics_is_refused():
    fused = skerry("compile", write("p.mlir", unary("neg")), "--emit=fused", "--cpu=haswell")
    done = execute(SKERRY, "compile", write("f.mlir", fused), "--emit=asm", "--cpu=neoverse-n1")
    assert done.returncode == 1 and "scheduled for another CPU" in done.stderr
