#!/usr/bin/env python3
"""Trains a Skerry layer on sparse inputs, data-parallel under DistributedDataParallel.

Alone, it takes the whole batch. Under torchrun, each process takes an equal share:

    torchrun --standalone --nproc-per-node 2 examples/distributed/data_parallel.py
"""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import skerry
import torch

SAMPLES, FEATURES, HIDDEN = 240, 500, 16


@skerry.torch.wrap
def sparse_layer(x: Any, weight: Any, bias: Any) -> Any:
    return skerry.tanh(x @ weight + bias)


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(0.1 * torch.randn(FEATURES, HIDDEN))
        self.bias = torch.nn.Parameter(torch.zeros(HIDDEN))
        self.head = torch.nn.Linear(HIDDEN, 1)

    def forward(self, x: skerry.SparseTensor) -> Any:
        return self.head(sparse_layer(x, self.weight, self.bias))[:, 0]


def make_share(rank: int, processes: int) -> tuple[skerry.SparseTensor, torch.Tensor]:
    rng = np.random.default_rng(0)
    x = scipy.sparse.csr_array(rng.random((SAMPLES, FEATURES)) < 0.02, dtype=np.float32)
    y = np.tanh(x @ rng.standard_normal(FEATURES, np.float32))
    return skerry.SparseTensor(x[rank::processes]), torch.from_numpy(y[rank::processes])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--save", type=Path, metavar="FILE", help="where to write the weights")
    parser.add_argument("--init-method", default="env://", help="how the processes meet")
    options = parser.parse_args()

    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if SAMPLES % processes:
        parser.error(f"{processes} processes cannot share {SAMPLES} samples equally")
    torch.manual_seed(0)
    model = Model()
    parallel: torch.nn.Module = model
    if processes > 1:
        torch.distributed.init_process_group(
            "gloo", options.init_method, rank=rank, world_size=processes
        )
        parallel = torch.nn.parallel.DistributedDataParallel(model)

    x, y = make_share(rank, processes)
    optimizer = torch.optim.SGD(parallel.parameters(), lr=0.2, momentum=0.9)
    for step in range(options.steps):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(parallel(x), y)
        loss.backward()
        optimizer.step()
        if rank == 0 and step % 20 == 0:
            print(f"step {step}: loss {loss.item():.5f}")

    if rank == 0 and options.save:
        torch.save(model.state_dict(), options.save)
    if processes > 1:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
