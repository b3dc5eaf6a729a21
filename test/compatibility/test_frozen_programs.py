"""Programs and files that a release has accepted must give the same results in every later one.

Each folder in Inputs holds the samples of one version of the dialect, which never change. If one
fails, mend Skerry.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

SKERRY = Path(os.environ["SKERRY"])
INPUTS = Path(__file__).parent / "Inputs"
PROGRAMS = sorted(INPUTS.glob("*/*.mlir"))


def get_inputs(program):
    signature = re.search(r"@main\((.*?)\)", program.read_text())[1]
    return [next(program.parent.glob(f"inputs/{x}.*")) for x in re.findall(r"%(\w+)", signature)]


def load_results(folder):
    arrays = {}
    for path in folder.iterdir():
        file = np.load(path)
        for key, array in ({"data": file} if path.suffix == ".npy" else file).items():
            arrays[f"{path.stem.removeprefix('result')}.{key}"] = array
    return arrays


@pytest.mark.parametrize("form", [".mlir", ".generic", ".mlirbc"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_same_results(program, form, tmp_path):
    command = [SKERRY, "run", program.with_suffix(form), *get_inputs(program), "-o", tmp_path]
    subprocess.run(command, check=True)
    results, expected = load_results(tmp_path), np.load(program.with_suffix(".expected.npz"))
    assert sorted(results) == sorted(expected)
    for key, wanted in expected.items():
        got = results[key]
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), key
        if wanted.dtype.kind in "fc":
            eps = np.finfo(wanted.dtype).eps
            bound = 256 * eps if eps < 1e-10 else eps
            np.testing.assert_allclose(got, wanted, rtol=bound, atol=bound, err_msg=key)
        else:
            np.testing.assert_array_equal(got, wanted, err_msg=key)


def get_version_section(version):
    """The section's id, and then its length and the version as MLIR's one-byte varints."""
    return bytes([7, 1 << 1 | 1, version << 1 | 1])


def test_bytecode_is_written_with_the_newest_frozen_version():
    newest = max(int(folder.name[1:]) for folder in INPUTS.iterdir())
    program = b"func.func @f() { skerry.constant(value = 1) : tensor<f32> return }"
    bytecode = subprocess.check_output([f"{SKERRY}-opt", "--emit-bytecode"], input=program)
    assert get_version_section(newest) in bytecode


def test_bytecode_from_the_future_is_refused():
    bytecode = (INPUTS / "v1/shapes.mlirbc").read_bytes()
    future = bytecode.replace(get_version_section(1), get_version_section(99), 1)
    done = subprocess.run([SKERRY, "compile", "-"], input=future, capture_output=True)
    assert done.returncode == 1
    assert b"this program needs version 99 of the skerry dialect" in done.stderr
