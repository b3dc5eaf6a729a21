#!/usr/bin/env python3
"""Predicts ratings from embeddings of users and films, which Adagrad updates in place."""

import argparse
import json
import sys
import time
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import skerry

Tensor = Any
WIDTH, BATCH, RATE = 16, 512, 0.3
#: How many ratings' worth of doubt there is in a bias, and in an embedding.
BIAS_PENALTY, EMBEDDING_PENALTY = 2.0, 25.0


class Ratings(NamedTuple):
    #: For each rating, the rows of its user and of its film in one table.
    ids: Tensor
    values: Tensor


def predict(pairs: Tensor) -> Tensor:
    """A row holds a bias, and then an embedding."""
    return pairs[:, :, 0].sum(axis=1) + np.vecdot(pairs[:, 0, 1:], pairs[:, 1, 1:])


def take_step(
    table: Tensor, squares: Tensor, counts: Tensor, batch: Ratings
) -> tuple[Tensor, Tensor]:
    """It reads and writes only the batch's rows, however large the table is."""
    rows, places = np.unique(batch.ids, return_inverse=True)
    penalties = np.array([BIAS_PENALTY] + [EMBEDDING_PENALTY] * WIDTH, np.float32)

    def loss(found: Tensor) -> Tensor:
        pairs = found[places]
        # Over an epoch, each row pays its penalty once.
        doubt = (pairs**2 @ penalties) / counts[batch.ids]
        return ((predict(pairs) - batch.values) ** 2).sum() + doubt.sum()

    gradient = skerry.grad(loss)(table[rows])
    squares = squares.at[rows].add(gradient**2)
    return table.at[rows].subtract(RATE * gradient / np.sqrt(squares[rows])), squares


step = skerry.jit(take_step, donate_argnums=(0, 1))


@skerry.jit
def find_error(table: Tensor, ratings: Ratings) -> Tensor:
    return np.sqrt(np.mean((predict(table[ratings.ids]) - ratings.values) ** 2))


def fit_embeddings(rows: int, train: Ratings, epochs: int, rng: np.random.Generator) -> Tensor:
    table = 0.05 * rng.standard_normal((rows, 1 + WIDTH), np.float32)
    counts = np.bincount(train.ids.ravel(), minlength=rows).astype(np.float32)
    table[:, 0] = table[counts == 0] = 0
    squares = np.full_like(table, 0.01)
    for _ in range(epochs):
        order = rng.permutation(len(train.values))
        for chosen in np.array_split(order, -(-len(order) // BATCH)):
            table, squares = step(
                table, squares, counts, Ratings(train.ids[chosen], train.values[chosen])
            )
    return table


def fit_biases(rows: int, train: Ratings) -> Tensor:
    """The best biases alone under the same penalty, by SciPy, as a table."""
    count = len(train.values)
    uses = scipy.sparse.csr_array(
        (np.ones(2 * count), train.ids.ravel(), np.arange(0, 2 * count + 1, 2)), (count, rows)
    )
    table = np.zeros((rows, 1 + WIDTH), np.float32)
    table[:, 0] = scipy.sparse.linalg.lsqr(uses, train.values, damp=BIAS_PENALTY**0.5)[0]
    return table


def generate(rng: np.random.Generator, users: int = 400, films: int = 200) -> Any:
    """Each user has three tastes, and rates a quarter of the films."""
    tastes = rng.standard_normal((users, 3)) @ rng.standard_normal((3, films))
    scores = 6 + tastes + rng.standard_normal(films) + rng.normal(0, 0.5, tastes.shape)
    return scipy.sparse.coo_array(scores * (rng.random(scores.shape) < 0.25))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    help = (
        "a sparse matrix of users by films, from scipy.sparse.save_npz (default: a generated one)"
    )
    parser.add_argument("file", metavar="FILE", nargs="?", type=Path, help=help)
    parser.add_argument("--epochs", type=int, default=40, metavar="N")
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the split and the start"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    if options.epochs < 1 or options.seed < 0:
        parser.error("--epochs must be 1 or more, and --seed 0 or more")
    rng = np.random.default_rng(options.seed)
    try:
        matrix = scipy.sparse.load_npz(options.file).tocoo() if options.file else generate(rng)
        if matrix.ndim != 2 or matrix.nnz < 10 or not np.isfinite(matrix.data).all():
            raise ValueError("it must be a matrix of 10 finite ratings or more")
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        sys.exit(f"cannot read the ratings in {options.file}: {error}")

    # A stored 0 is a rating too. A tenth of them are held out.
    rows, ids = sum(matrix.shape), np.stack([matrix.row, matrix.shape[0] + matrix.col], axis=1)
    held, kept = np.split(rng.permutation(matrix.nnz), [matrix.nnz // 10])
    values = (matrix.data - matrix.data[kept].mean()).astype(np.float32)
    train, test = (Ratings(ids[part], values[part]) for part in (kept, held))

    start = time.perf_counter()
    table = fit_embeddings(rows, train, options.epochs, rng)
    seconds = time.perf_counter() - start
    ours, biases = (float(find_error(x, test)) for x in (table, fit_biases(rows, train)))
    if options.json:
        print(json.dumps({"test_rmse": ours, "biases_rmse": biases, "seconds": seconds}))
    else:
        print(f"test RMSE {ours:.4f} after {seconds:.1f} s; with biases alone {biases:.4f}")


if __name__ == "__main__":
    main()
