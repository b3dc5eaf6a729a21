"""The downstream projects in examples/, against an installed tree that was moved."""

import re
import shutil
from pathlib import Path

import pytest
from commands import BUILD, EXAMPLES, cmake_setting, execute, succeed, unary, write

CMAKE = cmake_setting("CMAKE_COMMAND")
INHERITED = ["C_COMPILER", "CXX_COMPILER", "C_FLAGS", "CXX_FLAGS", "MAKE_PROGRAM"]


def install(folder, *flags):
    succeed(CMAKE, "--install", BUILD, "--prefix", folder / "first", *flags)
    return (folder / "first").rename(folder / "moved away")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("installed"))


def configure(source, prefix):
    settings = [f"-DCMAKE_{name}={cmake_setting(f'CMAKE_{name}')}" for name in INHERITED]
    generator = cmake_setting("CMAKE_GENERATOR")
    return [CMAKE, "-S", source, "-Bb", "-G", generator, f"-DSkerry_ROOT={prefix}", *settings]


def build(source, prefix):
    succeed(*configure(source, prefix))
    succeed(CMAKE, "--build", "b")


def project(*lines):
    Path("source").mkdir(exist_ok=True)
    header = ["cmake_minimum_required(VERSION 3.25)", "project(Client LANGUAGES C)"]
    write("source/CMakeLists.txt", "\n".join([*header, *lines]))
    return "source"


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("backend", "gradient -0.119"),
        ("../test/compatibility/backend_0_1", "gradient -0.119"),
        ("framework", "round 60"),
        ("deploy", "7 0 19\n"),
    ],
)
def test_example(prefix, name, printed):
    build(EXAMPLES / name, prefix)
    program = f"b/{Path(name).name.removesuffix('_0_1')}"
    assert printed in succeed(program)
    libraries = succeed("ldd", program)
    assert str(BUILD / "lib") not in libraries
    assert ("libLLVM" in libraries) == (name != "deploy")


def test_the_code_of_the_manual(prefix):
    page = (EXAMPLES.parent / "docs/embedding.md").read_text(encoding="utf-8")

    def find(language):
        return "".join(re.findall(f"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL))

    source = project(
        "enable_language(CXX)",
        "add_executable(app main.cpp)",
        find("cmake").replace("Skerry REQUIRED", "Skerry REQUIRED COMPONENTS Compiler MLIR"),
        "target_link_libraries(app PRIVATE Skerry::MLIR)",
    )
    shutil.copy(EXAMPLES / "deploy/model.mlir", source)
    # A block's own `step` or `results` hides that of the blocks before it.
    lines = re.sub(r"^(?=#include)", "{\n", find("cpp"), flags=re.MULTILINE).splitlines()
    includes = "\n".join(x for x in lines if x.startswith("#include"))
    body = "\n".join(x for x in lines if not x.startswith(("#include", "...")))
    write(
        "source/main.cpp",
        f"""{includes}
        #include "mlir/Pass/PassManager.h"
        #include "model.h"
        llvm::Error report(std::string_view) {{ return llvm::Error::success(); }}
        llvm::Error use(skerry::Function *step, skerry::Tensor a, skerry::Tensor x, char *text,
                        mlir::DialectRegistry &registry, mlir::PassManager &passManager) {{
          {body} {"}" * lines.count("{")}
          return llvm::Error::success();
        }}
        int main() {{}}""",
    )
    build(source, prefix)
    (header,) = Path("b").rglob("model.h")
    assert all(x in "".join(header.read_text().split()) for x in find("c").split())


def test_programs(prefix):
    chain = EXAMPLES / "chain.mlir"
    assert "result 1" in succeed(
        prefix / "bin/skerry", "run", chain, EXAMPLES / "matrix.mtx", "--grad=0"
    )
    assert "llvm.func" in succeed(prefix / "bin/skerry-opt", chain, "--skerry-pipeline")
    succeed(prefix / "bin/skerry", "compile", chain, "-o", "chain.so")
    assert str(prefix) in succeed("ldd", "./chain.so")
    for file in [*prefix.glob("bin/*"), *prefix.glob("lib/*.so")]:
        assert str(BUILD / "lib") not in succeed("ldd", file)


def test_static_library_with_options(prefix):
    source = project(
        "find_package(Skerry 0.1 REQUIRED)",
        'skerry_add_library(m "a b.mlir" STATIC ENTRY f GRAD 0)',
        "add_executable(client main.c)",
        "target_link_libraries(client m)",
    )
    write("source/a b.mlir", unary("sin", "f") + unary("sin", "g"))
    write(
        "source/main.c",
        """#include "m.h"
        SkerryEntryPoint used = m_f;
        int main(void) { return m_f_results != 2; }""",
    )
    build(source, prefix)
    succeed("b/client")


def test_runtime_alone_needs_no_llvm(folder):
    prefix = install(folder, "--component", "runtime")
    assert not (prefix / "bin").exists()
    source = project(
        "set(CMAKE_DISABLE_FIND_PACKAGE_MLIR ON)",
        "set(CMAKE_DISABLE_FIND_PACKAGE_LLVM ON)",
        "find_package(Skerry REQUIRED)",
        "add_executable(client main.c)",
        "target_link_libraries(client Skerry::Runtime)",
    )
    write(
        "source/main.c",
        """#include "skerry/runtime/Runtime.h"
        int main(void) { return skerryRuntimeVersion() != SKERRY_RUNTIME_VERSION; }""",
    )
    build(source, prefix)
    succeed("b/client")
    assert "LLVM" not in succeed("ldd", "b/client")

    shutil.rmtree("b")
    assert execute(*configure(EXAMPLES / "deploy", prefix)).returncode != 0
