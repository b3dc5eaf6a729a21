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
    #: Dense, or sparse with rows that add up to 1.
    features: Any
    labels: NDArray[np.int64]
    train: NDArray[np.int64]
    val: NDArray[np.int64]
    test: NDArray[np.int64]


def load(folder: Path, split: int = 0) -> Graph:
    """Reads adjacency.mtx, features.npz, labels.npy and {train,val,test}_idx.npy, or one .npz."""
    if not folder.is_dir():
        return load_archive(folder, split)
    return prepare(
        scipy.io.mmread(folder / "adjacency.mtx"),
        scipy.sparse.load_npz(folder / "features.npz"),
        np.load(folder / "labels.npy"),
        [np.load(folder / f"{name}_idx.npy") for name in ("train", "val", "test")],
    )


def load_archive(path: Path, split: int) -> Graph:
    """In the layout of Platonov et al., 2023, which has several splits."""
    with np.load(path) as file:
        labels, (rows, columns) = file["node_labels"], file["edges"].T
        masks = [file[f"{name}_masks"] for name in ("train", "val", "test")]
        return prepare(
            scipy.sparse.coo_array((np.ones(len(rows)), (rows, columns)), [len(labels)] * 2),
            file["node_features"],
            labels,
            [np.flatnonzero(mask[split]) for mask in masks],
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
    if scipy.sparse.issparse(features):
        totals = abs(features).sum(axis=1)
        features = scipy.sparse.csr_array(features) / np.where(totals, totals, 1).reshape(-1, 1)
        features = features.tocsr()
    return Graph(
        (edges + edges.T + scipy.sparse.eye_array(nodes) > 0).astype(np.float32).tocsr(),
        features.astype(np.float32),
        *(array.astype(np.int64) for array in (labels, *split)),
    )


def sample(adjacency: Any, nodes: Any, fanout: int, rng: np.random.Generator) -> tuple[Any, Any]:
    """At most `fanout` other neighbours of each node, as a matrix that takes their mean.

    Also gives the nodes of its columns, which start with `nodes`.
    """
    edges = adjacency[nodes].tocoo()
    rows, columns = (axis[edges.col != nodes[edges.row]] for axis in edges.coords)
    shuffled = np.argsort(rows + rng.random(len(rows)))
    kept = shuffled[np.arange(len(rows)) - np.searchsorted(rows, rows) < fanout]
    rows, columns = rows[kept], columns[kept]
    outer = np.concatenate([nodes, np.setdiff1d(columns, nodes)])
    places = np.empty(adjacency.shape[0], np.int32)
    places[outer] = np.arange(len(outer))
    shares = (1 / np.bincount(rows)[rows]).astype(np.float32)
    return scipy.sparse.csr_array(
        (shares, (rows, places[columns])), (len(nodes), len(outer))
    ), outer
