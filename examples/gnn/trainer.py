"""Adam. The forward pass, the backward pass and the update are one compiled call."""

import itertools
from typing import Any

import numpy as np
import skerry
from models import Model, Tensor, Weights
from skerry import nn

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


def initialize(rng: np.random.Generator, shape: tuple[int, ...]) -> Tensor:
    """As by Glorot and Bengio, 2010. A bias starts at 0."""
    limit = np.sqrt(6 / sum(shape)) if len(shape) > 1 else 0
    return rng.uniform(-limit, limit, shape).astype(np.float32)


class Trainer:
    def __init__(self, model: Model) -> None:
        self.model, self._step = model, skerry.jit(self._traced_step)
        self._logits = skerry.jit(lambda w, inputs: model.logits(w, lambda x: x, *inputs))
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._rng, self._seed, self._steps = np.random.default_rng(seed), seed, 0
        self.weights = {
            name: initialize(self._rng, shape) for name, shape in self.model.get_shapes().items()
        }
        self._moments = {name: (w * 0, w * 0) for name, w in self.weights.items()}

    def epoch(self) -> float:
        """Gives the mean of the losses before each of its steps."""
        losses = []
        for batch in self.model.make_batches(self._rng):
            self._steps += 1
            state = self.weights, self._moments, self._seed, self._steps
            loss, self.weights, self._moments = self._step(*state, *batch)
            losses.append(float(loss))
        return sum(losses) / len(losses)

    def logits(self) -> Tensor:
        return self._logits(self.weights, self.model.inputs)

    def _traced_step(
        self,
        weights: Weights,
        moments: Any,
        seed: Tensor,
        step: Tensor,
        inputs: Any,
        rows: Tensor,
        labels: Tensor,
    ) -> Any:
        model, uses = self.model, itertools.count()
        key = skerry.random.fold_in(skerry.random.key(seed), step)

        def drop(x: Tensor) -> Tensor:
            return nn.dropout(skerry.random.fold_in(key, next(uses)), x, model.dropout)

        def loss(weights: Weights) -> Tensor:
            return nn.cross_entropy(model.logits(weights, drop, *inputs)[rows], labels)

        value, gradients = skerry.value_and_grad(loss)(weights)
        first, second = ((1 / (1 - beta**step)).astype(np.float32) for beta in (BETA1, BETA2))
        new_weights, new_moments = {}, {}
        for name, w in weights.items():
            g = gradients[name] + model.weight_decay * w if model.decays(name) else gradients[name]
            mean = BETA1 * moments[name][0] + (1 - BETA1) * g
            square = BETA2 * moments[name][1] + (1 - BETA2) * g**2
            new_weights[name] = w - model.learning_rate * first * mean / (
                np.sqrt(second * square) + EPSILON
            )
            new_moments[name] = mean, square
        return value, new_weights, new_moments
