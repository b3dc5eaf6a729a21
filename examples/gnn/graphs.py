"""Graphs whose nodes are to be classified."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray


class Graph(NamedTuple):
    #: Symmetric, with a 1 for each edge and for each node's loop.
    adjacency: Any
    #: Sparse, with rows that add up to 1.
    features: Any
    labels: NDArray[np.int64]
    train: NDArray[np.int64]
    val: NDArray[np.int64]
    test: NDArray[np.int64]


def load(folder: Path) -> Graph:
    """Reads adjacency.mtx, features.npz, labels.npy and {train,val,test}_idx.npy."""
    return prepare(
        scipy.io.mmread(folder / "adjacency.mtx"),
        scipy.sparse.load_npz(folder / "features.npz"),
        np.load(folder / "labels.npy"),
        [np.load(folder / f"{name}_idx.npy") for name in ("train", "val", "test")],
    )


def generate(nodes: int = 800, classes: int = 4, words: int = 200) -> Graph:
    """Nodes that mostly link within their class, and lean towards its share of the words."""
    rng = np.random.default_rng(0)

    def draw(count: int, choices: int, bias: float) -> Any:
        rows = np.repeat(np.arange(nodes), count)
        columns = rng.integers(choices, size=len(rows))
        akin = (columns - columns % classes + rows % classes) % choices
        columns = np.where(rng.random(len(rows)) < bias, akin, columns)
        return scipy.sparse.coo_array((np.ones(len(rows)), (rows, columns)), (nodes, choices))

    split = np.split(rng.permutation(nodes), [nodes // 10, nodes // 2])
    return prepare(draw(3, nodes, 0.7), draw(12, words, 0.3), np.arange(nodes) % classes, split)


def prepare(adjacency: Any, features: Any, labels: Any, split: list[Any]) -> Graph:
    nodes = len(labels)
    if adjacency.shape != (nodes, nodes) or features.shape[0] != nodes:
        raise ValueError(
            f"there are {nodes} labels, but the adjacency matrix has the shape "
            f"{adjacency.shape} and the features {features.shape}"
        )
    for part in split:
        if part.dtype.kind not in "iu" or not len(part) or part.min() < 0 or part.max() >= nodes:
            raise ValueError(f"each part of the split must hold node numbers below {nodes}")
        if labels.dtype.kind not in "iu" or labels[part].min() < 0:
            raise ValueError("the labels must be class numbers from 0 up")
    edges = abs(scipy.sparse.csr_array(adjacency, dtype=np.float32))
    features = scipy.sparse.csr_array(features, dtype=np.float32)
    totals = abs(features).sum(axis=1)
    return Graph(
        (edges + edges.T + scipy.sparse.eye_array(nodes) > 0).astype(np.float32).tocsr(),
        (features * (1 / np.where(totals, totals, 1))[:, None]).tocsr(),
        *(array.astype(np.int64) for array in (labels, *split)),
    )
