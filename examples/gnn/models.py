"""Two graph networks with their papers' settings, and the step that trains them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import skerry
from graphs import Graph

Tensor = Any
Weights = dict[str, Tensor]


def glorot(rng: np.random.Generator, rows: int, columns: int) -> Tensor:
    limit = np.sqrt(6 / (rows + columns))
    return rng.uniform(-limit, limit, (rows, columns)).astype(np.float32)


class Dropout:
    """Takes the next array of random 16-bit integers at each use. Without any, it does nothing."""

    def __init__(self, rate: float = 0, noise: Sequence[Tensor] = ()) -> None:
        self.rate, self.noise = rate, iter(noise)

    def __call__(self, x: Tensor) -> Tensor:
        if not self.rate:
            return x
        if x.format != "dense":
            return skerry.with_values(x, self(skerry.values(x)))
        kept = next(self.noise) >= round(self.rate * 2**16) - 2**15
        return x * kept * (1 / (1 - self.rate))


class GCN:
    """Kipf and Welling, 2017."""

    epochs, learning_rate, dropout, hidden = 200, 0.01, 0.5, 16

    def __init__(self, graph: Graph) -> None:
        scale = graph.adjacency.sum(axis=1) ** -0.5
        self.a = skerry.SparseTensor((graph.adjacency * scale[:, None] * scale).tocsr())
        self.x = skerry.SparseTensor(graph.features)
        self.classes = int(graph.labels.max()) + 1
        self.noise_shapes = [(self.x.nnz,), (self.x.shape[0], self.hidden)]

    def initialize(self, rng: np.random.Generator) -> Weights:
        return {
            "w1": glorot(rng, self.x.shape[1], self.hidden),
            "w2": glorot(rng, self.hidden, self.classes),
        }

    def logits(self, w: Weights, a: Tensor, x: Tensor, drop: Dropout) -> Tensor:
        h = skerry.relu(a @ (drop(x) @ w["w1"]))
        return a @ (drop(h) @ w["w2"])

    def decays(self, name: str) -> bool:
        return name == "w1"


class GAT:
    """Veličković et al., 2018."""

    epochs, learning_rate, dropout, hidden, heads = 600, 0.005, 0.6, 8, 8

    def __init__(self, graph: Graph) -> None:
        self.a = skerry.SparseTensor(graph.adjacency)
        self.x = skerry.SparseTensor(graph.features)
        self.classes = int(graph.labels.max()) + 1
        nodes = self.x.shape[0]
        head = [(self.x.nnz,), (self.a.nnz,), (nodes, self.hidden)]
        last = [*[(nodes, self.hidden)] * self.heads, (self.a.nnz,), (nodes, self.classes)]
        self.noise_shapes = head * self.heads + last

    def initialize(self, rng: np.random.Generator) -> Weights:
        def head(name: str, inputs: int, outputs: int) -> Weights:
            return {
                f"{name}.w": glorot(rng, inputs, outputs),
                f"{name}.source": glorot(rng, outputs, 1)[:, 0],
                f"{name}.target": glorot(rng, outputs, 1)[:, 0],
                f"{name}.bias": np.zeros(outputs, np.float32),
            }

        weights = head("out", self.heads * self.hidden, self.classes)
        for i in range(self.heads):
            weights |= head(str(i), self.x.shape[1], self.hidden)
        return weights

    def logits(self, w: Weights, a: Tensor, x: Tensor, drop: Dropout) -> Tensor:
        def attend(name: str, z: Tensor) -> Tensor:
            # `a` holds ones, so these products spread each node's score over its edges.
            scores = a * (z @ w[f"{name}.target"])[:, None] + a * (z @ w[f"{name}.source"])
            attention = skerry.softmax(skerry.leaky_relu(scores, 0.2))
            return drop(attention) @ drop(z) + w[f"{name}.bias"]

        heads = [elu(attend(str(i), drop(x) @ w[f"{i}.w"])) for i in range(self.heads)]
        # The product of the heads side by side with a matrix, one block of its rows at a time.
        blocks = [
            drop(h) @ w["out.w"][i * self.hidden : (i + 1) * self.hidden]
            for i, h in enumerate(heads)
        ]
        return attend("out", sum(blocks[1:], blocks[0]))

    def decays(self, name: str) -> bool:
        return True


def elu(x: Tensor) -> Tensor:
    return skerry.select(x > 0, x, skerry.expm1(skerry.select(x > 0, 0, x)))


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return -(skerry.log_softmax(logits) * targets).sum(axis=1).mean()


class Trainer:
    """Adam on the whole graph. The forward pass, the backward pass and the update are one call."""

    weight_decay, beta1, beta2, epsilon = 5e-4, 0.9, 0.999, 1e-8

    def __init__(self, model: GCN | GAT, graph: Graph) -> None:
        self.model, self.nodes = model, graph.train
        self.targets = np.eye(model.classes, dtype=np.float32)[graph.labels[graph.train]]
        self._step = skerry.jit(self._traced_step)
        self._logits = skerry.jit(lambda w, a, x: model.logits(w, a, x, Dropout()))
        self.reset(0)

    def reset(self, seed: int) -> None:
        self.rng, self.steps = np.random.default_rng(seed), 0
        self.weights = self.model.initialize(self.rng)
        self.moments = {name: (w * 0, w * 0) for name, w in self.weights.items()}

    def epoch(self) -> float:
        """Takes one step, and gives the loss before it."""
        self.steps += 1
        noise = [self._draw(shape) for shape in self.model.noise_shapes]
        corrections = 1 / (1 - self.beta1**self.steps), 1 / (1 - self.beta2**self.steps)
        data = self.model.a, self.model.x, self.nodes, self.targets
        loss, self.weights, self.moments = self._step(
            self.weights, self.moments, corrections, noise, *data
        )
        return float(loss)

    def logits(self) -> Tensor:
        return self._logits(self.weights, self.model.a, self.model.x)

    def _draw(self, shape: tuple[int, ...]) -> Tensor:
        count = math.prod(shape)
        return (
            self.rng.bit_generator.random_raw(count // 4 + 1).view(np.int16)[:count].reshape(shape)
        )

    def _traced_step(
        self, weights: Weights, moments: Any, corrections: Any, noise: Any, *data: Tensor
    ) -> Any:
        a, x, nodes, targets = data

        def loss(weights: Weights) -> Tensor:
            logits = self.model.logits(weights, a, x, Dropout(self.model.dropout, noise))
            return cross_entropy(logits[nodes], targets)

        value, gradients = skerry.value_and_grad(loss)(weights)
        new_weights, new_moments = {}, {}
        for name, w in weights.items():
            g = gradients[name]
            if self.model.decays(name):
                g = g + self.weight_decay * w
            mean = self.beta1 * moments[name][0] + (1 - self.beta1) * g
            square = self.beta2 * moments[name][1] + (1 - self.beta2) * g**2
            step = mean * corrections[0] / (skerry.sqrt(square * corrections[1]) + self.epsilon)
            new_weights[name] = w - self.model.learning_rate * step
            new_moments[name] = mean, square
        return value, new_weights, new_moments
