"""Passes files through `skerry run` on a program that returns its arguments."""

import io
import os
import shutil
import subprocess

import ml_dtypes
import numpy as np
import scipy.io
import scipy.sparse

SKERRY = os.environ["SKERRY"]
ELEMENTS = {
    "i1": np.bool_,
    "i8": np.int8,
    "ui8": np.uint8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
CSR, COO = "csr<i32>", "coo<i64>"


def tensor(element="f64", layout=None, rank=2):
    return f"tensor<{'?x' * rank}{element}{f', #skerry.{layout}' if layout else ''}>"


def saved(save, *arguments, **options):
    """The bytes that a function such as numpy.save writes."""
    buffer = io.BytesIO()
    save(buffer, *arguments, **options)
    return buffer.getvalue()


def run(folder, inputs, *flags, **options):
    """`inputs` are pairs of a type and a file's bytes or path. Results go to folder/out."""
    types = ", ".join(kind for kind, _ in inputs)
    names = [f"%a{i}" for i in range(len(inputs))]
    arguments = ", ".join(f"{name}: {kind}" for name, (kind, _) in zip(names, inputs, strict=True))
    (folder / "identity.mlir").write_text(
        f"func.func @main({arguments}) -> ({types}) {{ return {', '.join(names)} : {types} }}"
    )
    paths = []
    for position, (_, file) in enumerate(inputs):
        paths.append(f"input{position}" if isinstance(file, bytes) else file)
        if isinstance(file, bytes):
            (folder / paths[-1]).write_bytes(file)
    shutil.rmtree(folder / "out", ignore_errors=True)
    command = [SKERRY, "run", "identity.mlir", *paths, "-o", "out", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=120, **options)


def result_paths(folder, inputs, *flags, **options):
    done = run(folder, inputs, *flags, **options)
    assert done.returncode == 0, done.stderr.decode()
    return sorted((folder / "out").iterdir(), key=lambda path: int(path.stem[len("result") :]))


def results(folder, inputs, *flags, **options):
    """The results as NumPy and SciPy open them."""
    openers = {".npy": np.load, ".npz": scipy.sparse.load_npz, ".mtx": scipy.io.mmread}
    return [openers[path.suffix](path) for path in result_paths(folder, inputs, *flags, **options)]


def refusal(folder, kind, file, **options):
    """The message of a run that must fail and leave no result."""
    done = run(folder, [(kind, file)], **options)
    assert done.returncode == 1, done.stderr.decode()
    assert not list(folder.glob("out/*"))
    return done.stderr.decode()


def assert_same(got, wanted):
    """Equal in type, shape and every bit, and if sparse, in which entries are stored."""
    if scipy.sparse.issparse(wanted):
        got, wanted = got.tocoo(), wanted.tocoo(copy=True)
        wanted.sum_duplicates()
        assert got.shape == wanted.shape
        np.testing.assert_array_equal(got.coords, wanted.coords)
        got, wanted = got.data, wanted.data
    if wanted.dtype == ml_dtypes.bfloat16:
        got = got.view(wanted.dtype)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    assert got.tobytes() == wanted.tobytes(), f"{got} is not {wanted}"
