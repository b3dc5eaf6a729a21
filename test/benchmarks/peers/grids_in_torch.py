"""For each tap, a gather, a product and a scatter in PyTorch, on pairs that it is given."""

import numpy as np
import torch
import torch.nn.functional as F
from grids import RATE
from unet import WIDTHS, initialize


def find_pairs(inputs, outputs, side, stride, padding):
    """For each tap, the numbers of its inputs and of its outputs."""
    numbers, pairs = {cell: i for i, cell in enumerate(map(tuple, inputs.tolist()))}, []
    for tap in np.ndindex(side, side, side):
        wanted = outputs * [1, *[stride] * 3] + [0, *np.subtract(tap, padding)]
        found = torch.tensor([numbers.get(cell, -1) for cell in map(tuple, wanted.tolist())])
        pairs.append((found[found >= 0], (found >= 0).nonzero()[:, 0]))
    return pairs


class Convolution(torch.autograd.Function):
    """Its backward pass is spelled out, which saves a whole tensor of zeros for each tap."""

    @staticmethod
    def forward(ctx, x, weight, pairs, count):
        ctx.pairs, ctx.rows = pairs, [x.index_select(0, source) for source, _ in pairs]
        ctx.save_for_backward(x, weight)
        y = x.new_zeros(count, weight.shape[-1])
        for rows, w, (_, target) in zip(ctx.rows, weight.flatten(0, 2), pairs, strict=True):
            y.index_add_(0, target, rows @ w)
        return y

    @staticmethod
    def backward(ctx, g):
        x, weight = ctx.saved_tensors
        dx, dw = torch.zeros_like(x), []
        for rows, w, (source, target) in zip(
            ctx.rows, weight.flatten(0, 2), ctx.pairs, strict=True
        ):
            seeds = g.index_select(0, target)
            dx.index_add_(0, source, seeds @ w.T)
            dw.append(rows.T @ seeds)
        return dx, torch.stack(dw).view_as(weight), None, None


def make_step(problem):
    layers = {
        name: [torch.tensor(x, requires_grad=True) for x in layer]
        for name, layer in initialize(np.random.default_rng(0)).items()
    }
    cells = [np.unique(problem.cells >> level, axis=0) for level in range(len(WIDTHS))]
    same = [find_pairs(own, own, 3, 1, 1) for own in cells]
    down = [find_pairs(*both, 2, 2, 0) for both in zip(cells, cells[1:], strict=False)]
    optimizer = torch.optim.SGD([x for layer in layers.values() for x in layer], RATE)

    def apply(name, x, pairs, level):
        kernel, scale, bias = layers[name]
        y = Convolution.apply(x, kernel, pairs, len(cells[level]))
        return F.batch_norm(y, None, None, scale, bias, training=True).relu_()

    def descend(level, x):
        x = apply(f"same{level}", x, same[level], level)
        if level + 1 == len(WIDTHS):
            return x
        below = descend(level + 1, apply(f"down{level}", x, down[level], level + 1))
        back = apply(f"up{level}", below, [pair[::-1] for pair in down[level]], level)
        return apply(f"mix{level}", x + back, same[level], level)

    def step():
        optimizer.zero_grad()
        logits = (
            descend(0, torch.from_numpy(problem.values)) @ layers["head"][0] + layers["head"][1]
        )
        loss = F.binary_cross_entropy_with_logits(logits, torch.from_numpy(problem.labels))
        loss.backward()
        optimizer.step()
        return [loss.detach()]

    return step


def make_forms(problem):
    if problem.work == "unet":
        return {"by taps": make_step(problem)}
    if problem.work != "gradients":
        return {}
    pairs, seed = find_pairs(problem.cells, problem.cells, 3, 1, 1), torch.tensor(problem.seed)
    x, weight = (torch.tensor(z, requires_grad=True) for z in (problem.values, problem.weight))

    def call():
        y = Convolution.apply(x, weight, pairs, len(x))
        return y.detach(), *torch.autograd.grad(y, (x, weight), seed)

    return {"by taps": call}
