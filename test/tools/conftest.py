import numpy as np
import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, which holds x.npy."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.array([1, -2, 3], np.float32))
    return tmp_path
