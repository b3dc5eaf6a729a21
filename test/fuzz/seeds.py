"""Writes first inputs for the fuzzers of the file readers into FOLDER/npy, npz and mtx."""

import gzip
import io
import itertools
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

RANDOM = np.random.default_rng(0)
DTYPES = ["?", "i1", "u2", ">i4", "i8", "u8", "f2", "f4", ">f8", "g", "c8", ">c16"]


def sample(shape, dtype):
    return (RANDOM.integers(0, 2, shape) * RANDOM.integers(1, 100, shape)).astype(dtype)


def saved(save, *arguments, **options):
    buffer = io.BytesIO()
    save(buffer, *arguments, **options)
    return buffer.getvalue()


def npy_seeds():
    for dtype, shape, order in itertools.product(DTYPES, [(), (0, 2), (3,), (2, 3, 2)], "CF"):
        array = np.array(sample(shape, dtype), order=order)
        yield len(shape), saved(np.save, array)[10:]
    yield 1, saved(np.save, sample(4, "u2").view("V2"))[10:]
    yield 2, saved(np.save, sample((40, 30), "i1"))[10:]
    yield 1, saved(np.lib.format.write_array, sample(3, "f4"), (3, 0))[6:]


def archives():
    for kind, dtype in itertools.product(["csr", "csc", "coo", "bsr", "dia"], ["i1", "f4", "c16"]):
        matrix = scipy.sparse.csr_array(sample((4, 6), dtype))
        matrix = matrix.tobsr((2, 3)) if kind == "bsr" else matrix.asformat(kind)
        yield 2, saved(scipy.sparse.save_npz, matrix, compressed=dtype == "f4")
    yield 2, saved(np.savez, sample((2, 3), "f8"))
    yield 1, saved(np.savez, format="csr", shape=[4], indptr=[0, 2], indices=[3, 1], data=[1, 2])
    batch = {"indptr": [0, 1, 1, 3, 4], "indices": [2, 1, 0, 1], "data": sample(4, "f2")}
    yield 3, saved(np.savez, format=b"csr", shape=[2, 2, 3], **batch)
    for axes, dtype in itertools.product([1, 2, 3], ["?", "i8", "f8", "g"]):
        coords, data = RANDOM.integers(0, 2, (axes, 5)), sample((5, *[2] * (3 - axes)), dtype)
        yield 3, saved(np.savez, format=b"coo", shape=[2, 2, 2], coords=coords, data=data)


def npz_seeds():
    for rank, archive in archives():
        yield rank, archive
        with zipfile.ZipFile(io.BytesIO(archive)) as members:
            parts = [name.encode() + b"=" + members.read(name) for name in members.namelist()]
        yield rank, b"<member>".join(parts)


def mtx_seeds():
    for dtype, make in itertools.product(["i8", "f8", "c16"], [np.array, scipy.sparse.coo_array]):
        square = sample((3, 3), dtype) * (1 + 0.5j if dtype == "c16" else 1)
        for matrix in [square[:2], square + square.T, square - square.T, square + square.T.conj()]:
            yield 2, saved(scipy.io.mmwrite, make(matrix))
    odd = (
        "\ufeff %MatrixMarket Matrix Coordinate Real Symmetric\r\n% note\r\n\r\n3 3 5\r\n"
        " 2 1 +1.5D-3 % note\r\n2 1 1e-400\r\n1 3 0.25-100\r\n3.0 3 -inf\r\n2 2 9007199254740993.0"
    )
    yield from [(2, odd.encode()), (2, odd.encode("utf-16-be"))]
    yield 2, gzip.compress(odd.encode(), mtime=0)
    yield 1, b"%%MatrixMarket matrix coordinate pattern general\n5000000000 1 2\n4 1\n2 1\n"
    yield 1, b"%%MatrixMarket vector array unsigned-integer general\n2\n9223372036854775807\n1\n"


def main(folder):
    for name, seeds in {"npy": npy_seeds(), "npz": npz_seeds(), "mtx": mtx_seeds()}.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).mkdir(parents=True)
        for number, ((rank, payload), layout) in enumerate(itertools.product(seeds, range(3))):
            # The element type, rank, format, index type and dense axes, as Harness.cpp reads them.
            choices = [RANDOM.integers(12), rank, layout, RANDOM.integers(2), RANDOM.integers(3)]
            prefix = bytes(ord("0") + choice for choice in choices)
            (folder / name / str(number)).write_bytes(prefix + payload)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
