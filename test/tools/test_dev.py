"""What ./dev installs, on a PATH where every installer and build tool is a stand-in."""

import os
import platform
import shutil
from pathlib import Path

import pytest
from commands import EXAMPLES, execute

# It writes down how it was called. Like Debian's, it has room for one OpenMP.
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >>"$LOG"
case "${0##*/} $*" in
sudo*) exec "$@" ;;
apt-get*--simulate*libomp-22-dev*) echo "Remv libomp-dev [1:14.0]" ;;
*-m\\ pip*list*) echo numpy==1.0 ;;
python\\ -c*) exit 1 ;;
esac
"""


def add_stand_in(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(STAND_IN)
    Path(path).chmod(0o755)


@pytest.fixture
def dev(folder):
    """Runs a command on a machine with no compiler. Returns its outcome and its calls."""
    shutil.copy(EXAMPLES.parent / "dev", "dev")
    for name in ["apt-get", "sudo", "cmake", "ctest", "git", "python"]:
        add_stand_in(f"bin/{name}")
    add_stand_in("build/release/bin/skerry")
    for name in [
        "awk",
        "bash",
        "cat",
        "dirname",
        "env",
        "grep",
        "ldd",
        "ln",
        "mkdir",
        "nproc",
        "true",
        "xargs",
    ]:
        os.symlink(shutil.which(name), f"bin/{name}")

    def run(command):
        log = folder / "log"
        log.write_text("")
        env = {"PATH": f"{folder}/bin", "LOG": str(log), "SKERRY_PYTHON": f"{folder}/bin/python"}
        return execute("./dev", command, env=env), log.read_text().splitlines()

    return run


def installs(calls):
    return [call.split() for call in calls if call.startswith("apt-get install -y")]


@pytest.mark.parametrize(
    ("command", "extras"),
    [
        ("demo", set()),
        ("optional", set()),
        ("test", {"libgtest-dev", "gcc"}),
        ("lint", {"libgtest-dev", "clang-tidy-22"}),
    ],
)
def test_each_command_installs_only_what_it_needs(dev, command, extras):
    done, calls = dev(command)
    assert done.returncode == 0, done.stderr
    (words,) = installs(calls)
    assert {"--no-remove", "clang-22"} <= set(words)
    assert set(words) & {"libgtest-dev", "gcc", "clang-tidy-22", "libomp-22-dev"} == extras


def test_apt_is_not_used_if_it_would_remove_a_package(dev):
    done, calls = dev("bench")
    assert done.returncode == 1
    assert "would remove libomp-dev" in done.stdout
    assert not installs(calls)

    add_stand_in("bin/micromamba")
    done, calls = dev("bench")
    assert done.returncode == 0, done.stderr
    assert not installs(calls)
    assert any(call.startswith("micromamba create") and "llvm-openmp" in call for call in calls)


def test_a_conda_toolchain_grows(dev):
    for path in ["bin/micromamba", "build/toolchain/bin/clang++-22"]:
        add_stand_in(path)
    os.mkdir("build/toolchain/conda-meta")
    for name in [
        "mlir",
        "clang",
        "clangxx",
        "sysroot_linux-64",
        "lld",
        "cmake",
        "ninja",
        "libzip",
        "zlib",
        "eigen",
    ]:
        Path(f"build/toolchain/conda-meta/{name}-22.1-0.json").touch()
    assert not any(call.startswith(("apt-get", "micromamba")) for call in dev("demo")[1])
    assert any(call.startswith("micromamba install") for call in dev("test")[1])


def test_a_conda_toolchain_links_with_this_machines_vector_math(dev):
    for path in ["bin/micromamba", "build/toolchain/bin/clang++-22"]:
        add_stand_in(path)
    library = Path("build/toolchain/x86_64-conda-linux-gnu/sysroot/lib64/libmvec.so.1")
    add_stand_in(library)
    assert dev("test")[0].returncode == 0
    assert os.readlink("build/toolchain/bin/cc") == "clang-22"
    assert platform.machine() != "x86_64" or b"_ZGVbN2v_sinh" in library.read_bytes()


def test_pip_must_keep_the_users_versions(dev):
    (install,) = (call for call in dev("test")[1] if "pip" in call and " install " in call)
    assert Path(install.split("--constraint ")[1].split()[0]).read_text() == "numpy==1.0\n"
