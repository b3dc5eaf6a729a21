"""The steps of docs/adding-an-op.md are all that the tree holds of their op."""

import re
import textwrap

from reference import ROOT

PAGE = (ROOT / "docs/adding-an-op.md").read_text(encoding="utf-8")
STEPS = re.findall(r"^In `(\S+)`:\n\n```\w+\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_each_step_stands_in_its_file():
    assert [path.split("/")[0] for path, _ in STEPS] == ["dialect", "dialect", "test"]
    for path, code in STEPS:
        source = (ROOT / path).read_text(encoding="utf-8")
        assert code in source or textwrap.indent(code, "  ") in source, path


def test_no_other_file_of_the_compiler_knows_the_op():
    naming = [
        str(path.relative_to(ROOT))
        for folder in ["ir", "dialect", "passes", "codegen", "runtime", "tools"]
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cpp", ".td") and "RollOp" in path.read_text(encoding="utf-8")
    ]
    assert sorted(naming) == sorted(path for path, _ in STEPS[:2])
