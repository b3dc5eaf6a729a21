"""Runs the manual's Python. Each block may use what the earlier ones on its page defined."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def find_blocks(repository, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def find(page, language="python"):
        text = (repository / page).read_text(encoding="utf-8")
        return re.findall(f"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)

    return find


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
@pytest.mark.parametrize("frameworks", [False, pytest.param(True, marks=pytest.mark.optional)])
def test_examples(find_blocks, page, frameworks):
    names = {}
    for block in find_blocks(page):
        if frameworks or "import torch" not in block:
            exec(block, names)
    assert names["da"].nnz == names["a"].nnz


def test_the_readme_shows_what_its_code_prints(find_blocks, capsys):
    exec(find_blocks("README.md")[0], {})
    assert capsys.readouterr().out == find_blocks("README.md", "text")[0]


@pytest.mark.unsanitized
def test_the_tutorial(find_blocks):
    page = "docs/tutorial.md"
    exec("\n".join(find_blocks(page)), {})
    Path("main.c").write_text(*find_blocks(page, "c"))
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(
        ["bash", "-ec", *find_blocks(page, "sh")], env=os.environ | path
    )
    assert printed == b"node 1 is in community 1\n"
