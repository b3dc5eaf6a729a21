import json
import re
import xml.etree.ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.sparse


@pytest.mark.parametrize("model", ["gcn", "gat", "sage", "transformer"])
def test_it_learns_the_generated_graph(python, repository, model):
    script = repository / "examples/gnn/train.py"
    report = json.loads(python(script, "--model", model, "--json"))
    assert report["test_accuracy"] > (0.85 if model in ("gcn", "gat") else 0.75)  # chance is 0.25
    assert report["ms_per_epoch"] > 0


def test_it_reads_a_folder(python, repository, tmp_path):
    labels = np.arange(20) % 2
    scipy.io.mmwrite(tmp_path / "adjacency.mtx", scipy.sparse.eye_array(20, k=2))
    scipy.sparse.save_npz(tmp_path / "features.npz", scipy.sparse.csr_array(np.eye(2)[labels]))
    np.save(tmp_path / "labels.npy", labels)
    for name, nodes in zip(["train", "val", "test"], np.split(np.arange(20), [4, 8]), strict=True):
        np.save(tmp_path / f"{name}_idx.npy", nodes)
    printed = python(repository / "examples/gnn/train.py", tmp_path, "--seeds", 2)
    assert len(re.findall("test accuracy 100.0%", printed)) == 3


def test_it_reads_an_archive_and_scores_two_classes(python, repository, tmp_path):
    labels, parts = np.arange(60) % 2, np.arange(60) // 20
    masks = {f"{name}_masks": [parts == i] for i, name in enumerate(["train", "val", "test"])}
    edges = np.stack([np.arange(58), np.arange(2, 60)], axis=1)
    path = tmp_path / "graph.npz"
    np.savez(path, node_features=np.eye(2)[labels], node_labels=labels, edges=edges, **masks)
    assert json.loads(python(repository / "examples/gnn/train.py", path, "--json"))["test_auc"] == 1


def test_the_recommender_beats_biases_alone(python, repository):
    report = json.loads(python(repository / "examples/recommender/train.py", "--json"))
    assert report["test_rmse"] < 0.7 * report["biases_rmse"]


@pytest.mark.parametrize("method", [[], ["--scipy"]])
def test_the_cantilever_gets_stiffer(python, repository, tmp_path, method):
    script, picture = repository / "examples/science/cantilever.py", tmp_path / "beam.svg"
    options = ["--width", 24, "--height", 8, "--steps", 30, "--svg", picture, "--json", *method]
    report = json.loads(python(script, *options))
    # By Timoshenko, a solid beam of this shape has a compliance of 4 * 3**3 + 3.12 * 3.
    assert report["first_compliance"] * 0.4**3 == pytest.approx(117.4, rel=0.02)
    assert 117 < report["compliance"] < report["first_compliance"] / 3
    assert report["fraction"] == pytest.approx(0.4, abs=1e-4)
    assert report["gradient_error"] < 1e-8
    assert len(xml.etree.ElementTree.parse(picture).getroot()) > 0.4 * 24 * 8


def test_the_u_net_finds_the_ground(python, repository, tmp_path):
    script, picture = repository / "examples/pointcloud/segment.py", tmp_path / "view.svg"
    report = json.loads(python(script, "--svg", picture, "--json"))
    assert 0.3 < report["ground_share"] < 0.85 < 0.95 < report["test_accuracy"]
    assert all(path.get("d") for path in xml.etree.ElementTree.parse(picture).getroot())
