"""Times reading 100 MB Matrix Market files, beside scipy.io.mmread."""

import argparse
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

TYPE = "tensor<?x?xf64, #skerry.csr<i32>>"
PROGRAM = f"""
func.func @main(%a: {TYPE}) -> tensor<f64> {{
  %sum = "skerry.reduce_sum"(%a) : ({TYPE}) -> tensor<f64>
  return %sum : tensor<f64>
}}
"""
ORDER, ENTRIES = 500_000, 3_000_000


def matrices():
    random = np.random.default_rng(0)
    cells = random.integers(ORDER, size=(2, ENTRIES))
    matrix = scipy.sparse.coo_array((random.random(ENTRIES), cells), shape=(ORDER, ORDER))
    matrix = matrix.tocsr().tocoo()
    yield "by row", matrix
    yield "by column", matrix.T
    order = random.permutation(matrix.nnz)
    cells = matrix.row[order], matrix.col[order]
    yield "shuffled", scipy.sparse.coo_array((matrix.data, cells), shape=matrix.shape)


def read_as_csr(path):
    return scipy.io.mmread(path).tocsr()


def fastest(functions, rounds):
    """Each function's least milliseconds, taking turns."""
    times = np.empty((rounds, len(functions)))
    for turn, position in np.ndindex(times.shape):
        start = time.perf_counter()
        functions[position]()
        times[turn, position] = time.perf_counter() - start
    return 1000 * times.min(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skerry", nargs="?", default="build/release/bin/skerry")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        program, large, tiny = (Path(folder, name) for name in ["sum.mlir", "a.mtx", "b.mtx"])
        program.write_text(PROGRAM)
        scipy.io.mmwrite(tiny, scipy.sparse.eye_array(2))

        def skerry(path):
            subprocess.run([options.skerry, "run", program, path], check=True, capture_output=True)

        print("entries      MB  Skerry ms  mmread ms  ratio  with tocsr ms  ratio")
        for name, matrix in matrices():
            scipy.io.mmwrite(large, matrix)
            readers = [partial(read, large) for read in [skerry, scipy.io.mmread, read_as_csr]]
            whole, coo, csr, start_up = fastest([*readers, partial(skerry, tiny)], options.rounds)
            ours = whole - start_up
            print(
                f"{name:10} {large.stat().st_size / 1e6:4.0f} {ours:10.0f}"
                f" {coo:10.0f} {coo / ours:6.2f} {csr:14.0f} {csr / ours:6.2f}"
            )


if __name__ == "__main__":
    main()
