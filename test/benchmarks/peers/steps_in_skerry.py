"""The training steps, as a user of Skerry would write them."""

import itertools

import numpy as np
import skerry
from skerry import nn
from steps import HEADS, RATE


def attention(weights, x, source, target, labels):
    q, k, v = ((x @ w).reshape(len(x), HEADS, -1) for w in weights[:3])
    p = skerry.segment_softmax((q[target] * k[source]).sum(-1) / 4, target, len(x))
    h = skerry.segment_sum(p[..., None] * v[source], target, len(x))
    return nn.cross_entropy(nn.relu(h.reshape(len(x), -1)) @ weights[3], labels)


def maximum(weights, x, source, target, labels):
    h = np.tanh(x @ weights[0])
    return nn.cross_entropy(
        (h + skerry.segment_max(h[source], target, len(x))) @ weights[1], labels
    )


def gin(weights, h, source, target, owner, labels):
    for first, second in zip(weights[0:6:2], weights[1:6:2], strict=True):
        h = nn.relu(nn.relu((h + skerry.segment_sum(h[source], target, len(h))) @ first) @ second)
    return nn.cross_entropy(skerry.segment_sum(h, owner, len(labels)) @ weights[6], labels)


def sage(weights, x, nodes, blocks, labels):
    h = x[nodes]
    for layer, (source, target, inner) in enumerate(blocks):
        h = nn.relu(h) if layer else h
        around = skerry.segment_mean(h[source], target, len(inner))
        h = h[: len(inner)] @ weights[2 * layer] + around @ weights[2 * layer + 1]
    return nn.cross_entropy(h, labels)


def step_table(weights, ids, labels):
    table, squares, w = weights
    rows, place = np.unique(ids, return_inverse=True)
    loss, g = skerry.value_and_grad(
        lambda found: nn.binary_cross_entropy_with_logits(found[place].sum(1) @ w, labels)
    )(table[rows])
    squares = squares.at[rows].add(g * g)
    return loss, [table.at[rows].add(-RATE * g / (np.sqrt(squares[rows]) + 1e-10)), squares, w]


def make_forms(problem):
    def descend(weights, *batch):
        loss, gradients = skerry.value_and_grad(globals()[problem.model])(weights, *batch)
        return loss, [w - RATE * g for w, g in zip(weights, gradients, strict=True)]

    weights, batches, step = problem.weights, itertools.cycle(problem.batches), skerry.jit(descend)
    if problem.model == "table":
        weights.insert(1, np.full_like(weights[0], 0))
        step = skerry.jit(step_table, donate_argnums=0)

    def call():
        loss, weights[:] = step(weights, *next(batches))
        return [loss]

    return {"program": call}
