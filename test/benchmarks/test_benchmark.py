"""The benchmark's programs give NumPy's and SciPy's results, and its check tells if not."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import report
import scipy.sparse as sp
from expected import WrongResult, compare
from grids import GRIDS
from measure import HOST
from rows import ROWS
from steps import STEPS

BUILD = Path(os.environ["SKERRY"]).parents[1]


@pytest.mark.unsanitized
def test_every_row_gives_the_expected_results(tmp_path):
    command = [
        sys.executable,
        Path(__file__).with_name("run.py"),
        "--sections=rows,products,steps,science,grids,forms",
    ]
    command += ["--peers=none", "--scale=0.002", "--rounds=1", "--cache", tmp_path]
    command += ["--build", BUILD, "--instructions", HOST]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {*ROWS, *STEPS, *GRIDS} <= {line.split("  ")[0] for line in done.stdout.splitlines()}


@pytest.mark.parametrize("got", [[[1, 0], [0, 2.01]], [[1, 0], [0, np.nan]], [[0, 1], [0, 2]]])
def test_a_wrong_value_or_pattern_is_caught(got):
    want = sp.csr_array([[1.0, 0], [0, 2]])
    compare(want.tocoo(), want, 1e-4)
    with pytest.raises(WrongResult):
        compare(sp.csr_array(got), want, 1e-4)


def test_a_ratio_is_the_median_over_rounds_of_the_best_peer():
    forms = [
        {"library": "Skerry", "own": True, "ms": [1, 2, 4]},
        {"library": "rewrite", "own": False, "ms": [3, 4, 4]},
        {"library": "own", "own": True, "ms": [2, 10, 24]},
        {"library": "dropped", "own": True, "ms": [50]},
        {"library": "wrong", "own": True, "ms": [], "failed": "wrong"},
    ]
    assert report.best_peer({"forms": forms}, own=False) == (forms[1], 2)
    assert report.best_peer({"forms": forms}, own=True) == (forms[2], 5)
