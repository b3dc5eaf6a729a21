#!/usr/bin/env python3
"""Trains a graph network to classify nodes, with forward and backward compiled by Skerry."""

import argparse
import importlib.util
import json
import sys
import time
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import graphs
import numpy as np
import scipy.special
import scipy.stats
from models import GAT, GCN, SAGE, Model, Transformer
from trainer import Trainer

MODELS: dict[str, type[Model]] = {"gcn": GCN, "gat": GAT, "sage": SAGE, "transformer": Transformer}


class Run(NamedTuple):
    #: At the epoch with the lowest validation loss.
    test_accuracy: float
    #: Likewise, if there are two classes.
    test_auc: float | None
    seconds: list[float]
    losses: list[float]
    val_accuracies: list[float]


def progress(count: int, label: str) -> Iterable[int]:
    if importlib.util.find_spec("tqdm") is None:
        return range(count)
    from tqdm import tqdm

    epochs: Iterable[int] = tqdm(range(count), label, unit="epoch", leave=False, disable=None)
    return epochs


def find_auc(logits: Any, labels: Any) -> float | None:
    """The chance that a node of class 1 scores above one of class 0."""
    if logits.shape[1] != 2 or len(set(labels)) != 2:
        return None
    scores = logits[:, 1] - logits[:, 0]
    ones, zeros = scores[labels == 1], scores[labels == 0]
    return float(scipy.stats.mannwhitneyu(ones, zeros).statistic / len(ones) / len(zeros))


def train(trainer: Trainer, graph: graphs.Graph, seed: int, epochs: int) -> Run:
    def accuracy(logits: Any, nodes: Any) -> float:
        return float(np.mean(logits[nodes].argmax(axis=1) == graph.labels[nodes]))

    trainer.reset(seed)
    run, lowest = Run(0, None, [], [], []), np.inf
    for _ in progress(epochs, f"seed {seed}"):
        start = time.perf_counter()
        run.losses.append(trainer.epoch())
        run.seconds.append(time.perf_counter() - start)

        logits = trainer.logits()
        run.val_accuracies.append(accuracy(logits, graph.val))
        likelihoods = scipy.special.log_softmax(logits[graph.val], axis=1)
        val_loss = -likelihoods[np.arange(len(graph.val)), graph.labels[graph.val]].mean()
        if val_loss < lowest:
            auc, lowest = find_auc(logits[graph.test], graph.labels[graph.test]), val_loss
            run = run._replace(test_accuracy=accuracy(logits, graph.test), test_auc=auc)
    return run


def plot(runs: list[Run], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    for run in runs:
        left.plot(run.losses, linewidth=0.8)
        right.plot(run.val_accuracies, linewidth=0.8)
    left.set(xlabel="epoch", ylabel="training loss")
    right.set(xlabel="epoch", ylabel="validation accuracy")
    figure.savefig(path)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        metavar="PATH",
        nargs="?",
        type=Path,
        help="a folder with adjacency.mtx, features.npz, labels.npy and {train,val,test}_idx.npy, "
        "or an .npz with node_features, node_labels, edges and {train,val,test}_masks "
        "(default: a small generated graph)",
    )
    parser.add_argument("--model", choices=MODELS, default="gcn")
    parser.add_argument("--seeds", type=positive, default=1, metavar="N", help="runs to average")
    parser.add_argument("--split", type=int, default=0, metavar="N", help="which of an .npz's")
    parser.add_argument("--epochs", type=positive, metavar="N", help="default: the model's own")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the curves (matplotlib)")
    options = parser.parse_args()
    if options.plot and importlib.util.find_spec("matplotlib") is None:
        parser.error("--plot needs matplotlib")
    try:
        graph = graphs.load(options.folder, options.split) if options.folder else graphs.generate()
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        sys.exit(f"cannot read the graph in {options.folder}: {error}")

    model = MODELS[options.model](graph)
    trainer = Trainer(model)
    runs = []
    for seed in range(options.seeds):
        runs.append(train(trainer, graph, seed, options.epochs or model.epochs))
        if not options.json:
            print(f"seed {seed}: test accuracy {runs[-1].test_accuracy:.1%}", flush=True)

    accuracies = [run.test_accuracy for run in runs]
    mean, spread = np.mean(accuracies), np.std(accuracies)
    ms = 1000 * np.median([run.seconds for run in runs])
    report = {"test_accuracy": mean, "ms_per_epoch": ms, "accuracies": accuracies}
    summary = f"{options.model}: test accuracy {mean:.1%} ± {spread:.1%}"
    if aucs := [run.test_auc for run in runs if run.test_auc is not None]:
        report["test_auc"] = np.mean(aucs)
        summary += f", ROC AUC {np.mean(aucs):.3f}"
    print(json.dumps(report) if options.json else f"{summary}, {ms:.2f} ms per epoch")
    if options.plot:
        try:
            plot(runs, options.plot)
        except (OSError, ValueError) as error:
            sys.exit(f"cannot write {options.plot}: {error}")


if __name__ == "__main__":
    main()
