# ruff: noqa: F821
"""Run some of these tests with, for example, `lit -v build/release/test/codegen`."""

import os
from pathlib import Path

import lit.formats

source = Path(__file__).parent
build = Path(config.skerry_build)
llvm = Path(config.llvm_tools)

config.name = "Skerry"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test")

# conda-forge keeps FileCheck and `not` in libexec.
folders = [build / "bin", llvm, llvm.parent / "libexec/llvm", Path(config.lit_program).parent]
config.environment["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
if "-fsanitize=" in config.flags:
    config.available_features.add("sanitizers")
config.substitutions += [
    ("%examples", str(source.parent / "examples")),
    ("%plugin", str(build / "lib/SkerryPlugin.so")),
    ("%python", config.python),
]
