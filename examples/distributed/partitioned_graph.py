#!/usr/bin/env python3
"""Trains a GCN on a graph whose rows are partitioned over processes. None holds all of it.

Before each layer, the processes exchange the features of the nodes on their borders. Their
gradients go back the same way. Any number of processes gives the losses of one:

    torchrun --standalone --nproc-per-node 2 examples/distributed/partitioned_graph.py
"""

import argparse
import os
from typing import Any

import numpy as np
import scipy.sparse
import skerry
import torch
import torch.distributed as dist

FEATURES, HIDDEN, CLASSES, DEGREE = 16, 32, 4, 8


def load_rows(first: int, last: int, nodes: int) -> tuple[Any, torch.Tensor, torch.Tensor]:
    """Some nodes' rows of the matrix, features and labels. Each follows from its node's number."""

    def draw(node: Any) -> Any:
        near, noise = skerry.random.split(skerry.random.fold_in(skerry.random.key(0), node))
        return skerry.random.normal(near, DEGREE), skerry.random.normal(noise, FEATURES)

    own = np.arange(first, last)
    steps, noise = skerry.vmap(draw)(own)
    neighbours = (own[:, None] + (steps * nodes / 50).astype(int)) % nodes
    cells = np.arange(neighbours.size) // DEGREE, neighbours.ravel()
    weights = np.full(neighbours.size, 1 / DEGREE)
    rows = scipy.sparse.csr_array((weights, cells), (len(own), nodes))
    labels = own * CLASSES // nodes
    return rows, torch.tensor(noise + np.eye(FEATURES)[labels]), torch.tensor(labels)


def trade(rows: torch.Tensor, sent: list[int], received: list[int]) -> torch.Tensor:
    """Each process gets so many of `rows`, and gives so many of its own."""
    result = rows.new_empty(sum(received), *rows.shape[1:])
    dist.all_to_all_single(result, rows.contiguous(), received, sent)
    return result


class Trade(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: torch.Tensor, sent: list[int], received: list[int]) -> Any:
        ctx.counts = received, sent
        return trade(rows, sent, received)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        return trade(gradient, *ctx.counts), None, None


@skerry.torch.wrap
def convolve(inner: Any, outer: Any, own: Any, border: Any, weight: Any) -> Any:
    return (inner @ own + outer @ border) @ weight


class Part:
    """One process's rows: the columns of its own nodes, and those of its border."""

    def __init__(self, rows: Any, bounds: Any) -> None:
        first, last = bounds[dist.get_rank() :][:2]
        columns = np.unique(rows.indices).astype(np.int64)
        border = columns[(columns < first) | (columns >= last)]
        self.inner = skerry.SparseTensor(rows[:, first:last])
        self.outer = skerry.SparseTensor(rows[:, border])
        self.received = np.diff(np.searchsorted(border, bounds)).tolist()
        each = [1] * dist.get_world_size()
        self.sent = trade(torch.tensor(self.received), each, each).tolist()
        #: The own nodes that the others have asked for.
        self.wanted = trade(torch.tensor(border), self.received, self.sent) - first

    def __call__(self, features: torch.Tensor, weight: torch.Tensor) -> Any:
        border = Trade.apply(features[self.wanted], self.sent, self.received)
        return convolve(self.inner, self.outer, features, border, weight)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nodes", type=int, default=20_000)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--init-method", default="env://", help="how the processes meet")
    options = parser.parse_args()

    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    meeting = {"init_method": options.init_method} if processes > 1 else {"store": dist.HashStore()}
    dist.init_process_group("gloo", rank=rank, world_size=processes, **meeting)
    bounds = np.arange(processes + 1) * options.nodes // processes
    rows, features, labels = load_rows(bounds[rank], bounds[rank + 1], options.nodes)
    part = Part(rows, bounds)

    torch.manual_seed(0)
    shapes = (FEATURES, HIDDEN), (HIDDEN, CLASSES)
    weights = [(torch.randn(x, dtype=torch.float64) / 4).requires_grad_() for x in shapes]
    optimizer = torch.optim.Adam(weights, lr=0.03)
    for step in range(options.steps):
        optimizer.zero_grad()
        logits = part(part(features, weights[0]).relu(), weights[1])
        loss = torch.nn.functional.cross_entropy(logits, labels, reduction="sum") / options.nodes
        loss.backward()
        for share in loss.detach(), *(weight.grad for weight in weights):
            dist.all_reduce(share)
        optimizer.step()
        if rank == 0:
            print(f"step {step}: loss {loss.item():.9f}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
