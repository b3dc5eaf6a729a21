"""Whole training steps: their first weights and their batches. Each library has its own models."""

from dataclasses import dataclass

import numpy as np

RATE, HEADS, CLASSES = 0.01, 4, 8
#: By a row's name, its model and the rows of its table.
STEPS = {
    "attention": ("attention", 0),
    "max aggregation": ("maximum", 0),
    "sampled GraphSAGE": ("sage", 0),
    "GIN": ("gin", 0),
    "Adagrad, 2M × 32": ("table", 2_000_000),
    "Adagrad, 20M × 32": ("table", 20_000_000),
}


@dataclass
class Problem:
    model: str
    weights: list
    #: The steps go through them in turn. There are more than any cache of sorted ids holds.
    batches: list


class Maker:
    def __init__(self, scale):
        self.random, self.scale = np.random.default_rng(0), scale

    def extent(self, full):
        return max(round(full * self.scale), 16)

    def normal(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def matrices(self, *shapes):
        return [self.normal(*shape) / np.float32(shape[0] ** 0.5) for shape in shapes]

    def graph(self, nodes, edges, features):
        """Its features, and its edges' sources and targets in no order."""
        nodes = self.extent(nodes)
        return self.normal(nodes, features), *self.random.integers(
            nodes, size=(2, self.extent(edges))
        )

    def labels(self, count):
        return self.random.integers(CLASSES, size=count)

    def attention(self, _):
        graph = self.graph(20_000, 400_000, 64)
        return self.matrices(*[(64, 64)] * 3, (64, CLASSES)), [(*graph, self.labels(len(graph[0])))]

    def maximum(self, _):
        graph = self.graph(20_000, 400_000, 64)
        return self.matrices((64, 64), (64, CLASSES)), [(*graph, self.labels(len(graph[0])))]

    def gin(self, _):
        """Graphs of 40 nodes, side by side."""
        x, source, offset = self.graph(20_000, 200_000, 64)
        target = np.minimum(source - source % 40 + offset % 40, len(x) - 1)
        owner = np.arange(len(x)) // 40
        weights = [w / 4 for w in self.matrices(*[(64, 64)] * 6, (64, CLASSES))]
        return weights, [(x, source, target, owner, self.labels(owner[-1] + 1))]

    def sage(self, _):
        """1,024 nodes, with 10 neighbours each and 15 of each of those, from 200,000."""
        x, batches = self.normal(self.extent(200_000), 100), []
        for _ in range(24):
            nodes, blocks = self.random.choice(len(x), min(self.extent(1024), len(x)), False), []
            labels = self.labels(len(nodes))
            for fanout in 10, 15:
                drawn = self.random.integers(len(x), size=len(nodes) * fanout)
                target = np.arange(len(drawn)) // fanout
                inner, nodes = nodes, np.concatenate([nodes, np.setdiff1d(drawn, nodes)])
                order = np.argsort(nodes)
                blocks.insert(
                    0, (order[np.searchsorted(nodes, drawn, sorter=order)], target, inner)
                )
            batches.append((x, nodes, blocks, labels))
        return self.matrices((100, 64), (100, 64), (64, CLASSES), (64, CLASSES)), batches

    def table(self, rows):
        """Bags of 8 rows, of which a few come often."""
        rows, count = self.extent(rows), self.extent(2048)
        table = np.resize(self.normal(1009, 32) / 8, (rows, 32))
        batches = [
            (
                (rows * self.random.random((count, 8)) ** 3).astype(int),
                self.random.random(count, np.float32).round(),
            )
            for _ in range(64)
        ]
        return [table, *self.matrices((32,))], batches


def make_problem(name, scale):
    model, rows = STEPS[name]
    return Problem(model, *getattr(Maker(scale), model)(rows))
