"""PyTorch Geometric's models, and the graph that they are trained on."""

from dataclasses import dataclass

import numpy as np

HIDDEN, HEADS, RATE = 64, 4, 0.01
#: By a row's name, its class.
MODELS = {
    f"{name}, compiled": kind
    for name, kind in [("GCN", "GCN"), ("GAT", "GAT"), ("SAGE", "GraphSAGE"), ("GIN", "GIN")]
}


@dataclass
class Problem:
    model: str
    features: np.ndarray
    #: Both ways.
    edges: np.ndarray
    labels: np.ndarray


def make_problem(name, scale, graph=None):
    """`graph` is a file in the layout of Platonov et al., 2023."""
    if graph:
        file = np.load(graph)
        features, edges, labels = file["node_features"], file["edges"].T, file["node_labels"]
    else:
        random, nodes = np.random.default_rng(0), max(round(12_000 * scale), 16)
        features, labels = random.standard_normal((nodes, 10)), random.integers(2, size=nodes)
        edges = (nodes * random.random((2, 43 * nodes)) ** 2).astype(int)
    edges = np.hstack([edges, edges[::-1]]).astype(np.int64)
    return Problem(
        MODELS[name],
        features.astype(np.float32),
        np.ascontiguousarray(edges),
        labels.astype(np.int64),
    )
