"""Times a GCN's training epoch on Skerry and on torch.sparse, with sparse features on both.

Usage: gnn.py [DIR], with DIR as for examples/gnn/train.py.
"""

import os
import sys
import time
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The example's `models` goes before this folder's.
sys.path.insert(0, str(ROOT / "examples/gnn"))
sys.path.append(str(ROOT / "build/release/python"))

import graphs  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
from models import GCN  # noqa: E402
from trainer import Trainer  # noqa: E402

ROUNDS, EPOCHS = 5, 40


class TorchTrainer:
    """The same model, from the same weights."""

    def __init__(self, trainer, graph, layout):
        def convert(x):
            dense = torch.from_numpy(x.to_dense())
            return dense.to_sparse(layout=layout)

        self.x, self.a = map(convert, trainer.model.inputs)
        self.nodes = torch.from_numpy(graph.train)
        self.labels = torch.from_numpy(graph.labels[graph.train])
        self.w1, self.w2 = (torch.tensor(w, requires_grad=True) for w in trainer.weights.values())
        self.dropout = trainer.model.dropout
        groups = [
            {"params": [self.w1], "weight_decay": trainer.model.weight_decay},
            {"params": [self.w2]},
        ]
        self.optimizer = torch.optim.Adam(groups, lr=trainer.model.learning_rate, fused=True)

    def epoch(self):
        x, values = self.x, torch.nn.functional.dropout(self.x.values(), self.dropout)
        if x.layout == torch.sparse_csr:
            x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
        else:
            x = torch.sparse_coo_tensor(x.indices(), values, x.shape, is_coalesced=True)
        h = torch.relu(torch.sparse.mm(self.a, torch.sparse.mm(x, self.w1)))
        logits = torch.sparse.mm(self.a, torch.nn.functional.dropout(h, self.dropout) @ self.w2)
        loss = torch.nn.functional.cross_entropy(logits[self.nodes], self.labels)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()


def make_trainers(graph, dropout):
    model = GCN(graph)
    model.dropout = dropout
    trainer = Trainer(model)
    return {
        "Skerry": trainer,
        "torch.sparse, CSR": TorchTrainer(trainer, graph, torch.sparse_csr),
        "torch.sparse, COO": TorchTrainer(trainer, graph, torch.sparse_coo),
    }


def time_epoch(trainer):
    start = time.perf_counter()
    trainer.epoch()
    return 1000 * (time.perf_counter() - start)


def main():
    warnings.filterwarnings("ignore", "Sparse")
    graph = graphs.load(Path(sys.argv[1])) if sys.argv[1:] else graphs.generate(2700, 7, 1400)
    if threads := os.environ.get("SKERRY_NUM_THREADS"):
        torch.set_num_threads(int(threads))

    # Without dropout, all must follow one curve.
    ours, *theirs = ([t.epoch() for _ in range(20)] for t in make_trainers(graph, 0).values())
    for curve in theirs:
        np.testing.assert_allclose(ours, curve, rtol=1e-4)

    trainers = make_trainers(graph, GCN.dropout)
    best = dict.fromkeys(trainers, np.inf)
    for _ in range(ROUNDS):
        for name, trainer in trainers.items():
            time.sleep(0.25)  # for the other's threads to stop spinning
            best[name] = min(best[name], np.median([time_epoch(trainer) for _ in range(EPOCHS)]))
    for name, ms in best.items():
        print(f"{name:18} {ms:7.2f} ms per epoch {ms / best['Skerry']:6.1f}x")


if __name__ == "__main__":
    main()
