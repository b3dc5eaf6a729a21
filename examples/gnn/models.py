"""Four graph networks. The first two have their papers' settings."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import skerry
from graphs import Graph, sample
from skerry import nn

Tensor = Any
Weights = dict[str, Tensor]
#: Dropout while training, and otherwise nothing.
Drop = Callable[[Tensor], Tensor]


class Model:
    epochs, learning_rate, weight_decay, dropout = 200, 0.01, 5e-4, 0.5

    def __init__(self, graph: Graph) -> None:
        self.graph, x = graph, graph.features
        # A SparseTensor is checked once, and keeps its transpose.
        self.x = skerry.SparseTensor(x) if skerry.sparse.issparse(x) else x
        self.features, self.classes = x.shape[1], int(graph.labels.max()) + 1
        target, source = graph.adjacency.nonzero()
        #: What `logits` takes for all the nodes.
        self.inputs: tuple[Any, ...] = self.x, source, target

    def get_shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the weights. A vector is a bias."""
        raise NotImplementedError

    def logits(self, w: Weights, drop: Drop, *inputs: Any) -> Tensor:
        raise NotImplementedError

    def decays(self, name: str) -> bool:
        return True

    def make_batches(self, rng: np.random.Generator) -> Iterator[tuple[Any, Tensor, Tensor]]:
        """For each step of an epoch: the inputs, the rows of the logits that count, and labels."""
        yield self.inputs, self.graph.train, self.graph.labels[self.graph.train]


class GCN(Model):
    """Kipf and Welling, 2017."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        scale = graph.adjacency.sum(axis=1) ** -0.5
        self.inputs = (
            self.x,
            skerry.SparseTensor((graph.adjacency * scale[:, None] * scale).tocsr()),
        )

    def get_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"first": (self.features, 16), "second": (16, self.classes)}

    def logits(self, w: Weights, drop: Drop, *inputs: Any) -> Tensor:
        x, a = inputs
        h = nn.relu(a @ (drop(x) @ w["first"]))
        return a @ (drop(h) @ w["second"])

    def decays(self, name: str) -> bool:
        return name == "first"


class GAT(Model):
    """Veličković et al., 2018."""

    epochs, learning_rate, dropout = 600, 0.005, 0.6

    def get_shapes(self) -> dict[str, tuple[int, ...]]:
        layers = {"first": (self.features, 8, 8), "second": (64, 1, self.classes)}
        shapes: dict[str, tuple[int, ...]] = {}
        for name, (inputs, heads, width) in layers.items():
            shapes |= {name: (inputs, heads * width), f"{name}.bias": (heads * width,)}
            shapes |= {f"{name}.source": (heads, width), f"{name}.target": (heads, width)}
        return shapes

    def logits(self, w: Weights, drop: Drop, *inputs: Any) -> Tensor:
        x, source, target = inputs

        def attend(name: str, h: Tensor) -> Tensor:
            z = (drop(h) @ w[name]).reshape(len(h), *w[f"{name}.source"].shape)
            scores = (
                np.vecdot(z, w[f"{name}.source"])[source]
                + np.vecdot(z, w[f"{name}.target"])[target]
            )
            attention = skerry.segment_softmax(nn.leaky_relu(scores, 0.2), target, len(h))
            heads = skerry.segment_sum(drop(attention)[..., None] * drop(z)[source], target, len(h))
            return heads.reshape(len(h), -1) + w[f"{name}.bias"]

        return attend("second", nn.elu(attend("first", x)))


class Residual(Model):
    """Layers with skip connections, layer norm and GELU, as in Platonov et al., 2023."""

    learning_rate, weight_decay, dropout, width = 0.003, 0, 0.2, 64
    layers: int
    #: For each linear map of a layer, how many widths it takes and gives.
    maps: dict[str, tuple[int, int]]

    def get_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {
            "in": (self.features, self.width),
            "out": (self.width, self.classes),
        }
        for layer, (name, counts) in itertools.product(range(self.layers), self.maps.items()):
            shapes[f"{layer}.{name}"] = tuple(self.width * count for count in counts)
        return shapes | {f"{name}.bias": shape[1:] for name, shape in shapes.items()}


def linear(w: Weights, name: str, x: Tensor) -> Tensor:
    return x @ w[name] + w[f"{name}.bias"]


class SAGE(Residual):
    """Hamilton et al., 2017. Each step samples the neighbourhoods of a batch of nodes."""

    epochs, layers, batch, fanout = 100, 5, 1024, 10
    maps = {"mix": (2, 1), "back": (1, 1)}

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        everyone = np.arange(len(graph.labels))
        whole, _ = sample(graph.adjacency, everyone, len(everyone), np.random.default_rng(0))
        self.inputs = self.x, everyone, [skerry.SparseTensor(whole)] * self.layers

    def make_batches(self, rng: np.random.Generator) -> Iterator[tuple[Any, Tensor, Tensor]]:
        train = rng.permutation(self.graph.train)
        for batch in np.array_split(train, -(-len(train) // self.batch)):
            nodes, blocks = batch, []
            for _ in range(self.layers):
                block, nodes = sample(self.graph.adjacency, nodes, self.fanout, rng)
                blocks.append(block)
            yield (self.x, nodes, blocks[::-1]), np.arange(len(batch)), self.graph.labels[batch]

    def logits(self, w: Weights, drop: Drop, *inputs: Any) -> Tensor:
        x, nodes, blocks = inputs
        h = nn.gelu(drop(linear(w, "in", x[nodes])))
        for layer, block in enumerate(blocks):
            # The sizes differ from batch to batch, and one compilation serves them all.
            z, count = nn.layer_norm(h), block.shape[0]
            z = linear(w, f"{layer}.mix", np.concatenate([z[:count], block @ z], axis=1))
            h = h[:count] + drop(linear(w, f"{layer}.back", nn.gelu(drop(z))))
        return linear(w, "out", nn.layer_norm(h))


class Transformer(Residual):
    """Each node attends to its neighbours, as in Shi et al., 2021."""

    layers, heads = 3, 4
    maps = dict.fromkeys(["query", "key", "value", "mix", "up", "down"], (1, 1))

    def logits(self, w: Weights, drop: Drop, *inputs: Any) -> Tensor:
        x, source, target = inputs
        h = nn.gelu(drop(linear(w, "in", x)))
        for layer in range(self.layers):
            z = nn.layer_norm(h)
            q, k, v = (
                linear(w, f"{layer}.{name}", z).reshape(len(h), self.heads, -1)
                for name in ("query", "key", "value")
            )
            scores = np.vecdot(q[target], k[source]) * q.shape[-1] ** -0.5
            attention = skerry.segment_softmax(scores, target, len(h))
            heard = skerry.segment_sum(attention[..., None] * v[source], target, len(h))
            h = h + drop(linear(w, f"{layer}.mix", heard.reshape(len(h), -1)))
            z = nn.gelu(linear(w, f"{layer}.up", nn.layer_norm(h)))
            h = h + drop(linear(w, f"{layer}.down", z))
        return linear(w, "out", nn.layer_norm(h))
