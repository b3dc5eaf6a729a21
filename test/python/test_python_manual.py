"""Runs the examples in docs/python.md, each of which may use what the earlier ones defined."""

import re

import pytest


@pytest.mark.parametrize("frameworks", [False, pytest.param(True, marks=pytest.mark.optional)])
def test_examples(repository, frameworks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (repository / "docs/python.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    assert blocks
    names = {}
    for block in blocks:
        if frameworks or "import torch" not in block:
            exec(block, names)
    assert names["da"].nnz == names["a"].nnz
