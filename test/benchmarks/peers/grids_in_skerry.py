"""The sparse convolutions, as a user of Skerry would write them."""

import numpy as np
import skerry
from grids import RATE
from unet import initialize, predict


def find_loss(layers, grid, labels):
    return skerry.nn.binary_cross_entropy_with_logits(predict(layers, grid), labels)


def convolve(grid, weight):
    return skerry.subm_conv(grid, weight).data


@skerry.jit
def differentiate(grid, values, weight, seed):
    y, pull = skerry.vjp(lambda x, w: convolve(skerry.with_values(grid, x), w), values, weight)
    return y, *pull(seed)


@skerry.jit
def descend(layers, grid, labels):
    loss, gradients = skerry.value_and_grad(find_loss)(layers, grid, labels)
    return loss, {
        name: [x - RATE * g for x, g in zip(layer, gradients[name], strict=True)]
        for name, layer in layers.items()
    }


def make_forms(problem):
    shape, indices = (1, *problem.extents, problem.values.shape[1]), problem.cells.T.copy()
    forward, layers = skerry.jit(convolve), initialize(np.random.default_rng(0))

    def make_grid():
        return skerry.SparseTensor.coo(indices, problem.values, shape)

    def step():
        loss, changed = descend(layers, grid, problem.labels)
        layers.update(changed)
        return [loss]

    grid = make_grid()
    calls = {
        "new": lambda: [forward(make_grid(), problem.weight)],
        "cached": lambda: [forward(grid, problem.weight)],
        "gradients": lambda: differentiate(grid, problem.values, problem.weight, problem.seed),
        "unet": step,
    }
    return {"program": calls[problem.work]}
