"""The folders depend on each other only in the order that docs/architecture.md gives."""

import graphlib
import re
from pathlib import Path

import pytest
from reference import ROOT

LAYERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def includes(layer):
    for path in (ROOT / layer).rglob("*"):
        if path.suffix in (".h", ".c", ".cpp", ".td"):
            for name in re.findall(r'^#?include [<"](.*)[>"]', path.read_text(), re.MULTILINE):
                yield path, name


def test_every_folder_of_code_is_listed():
    assert LAYERS == ["runtime", "ir", "dialect", "passes", "codegen", "tools", "test"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_includes_only_those_above_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    own = [(path, name) for path, name in includes(layer) if name.startswith("skerry/")]
    assert own
    assert [(path, name) for path, name in own if name.split("/")[1] not in allowed] == []


def test_no_two_folders_of_passes_include_each_other():
    graph = {}
    for path, name in includes("passes"):
        own, other = path.parent.name, Path(name).parent.name
        if name.startswith("skerry/passes/") and other != own:
            graph.setdefault(own, set()).add(other)
    # This raises if there is a cycle.
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("decompose") < order.index("differentiate")


def test_the_runtime_needs_no_llvm():
    assert [name for _, name in includes("runtime") if name.startswith(("llvm", "mlir"))] == []


@pytest.mark.parametrize("layer", ["ir", "dialect", "passes", "codegen"])
def test_only_its_own_folder_names_an_architecture(layer):
    names = re.compile(r"x86|avx|\bsse\d?\b|haswell|aarch64|neon", re.IGNORECASE)
    sources = [path for path in (ROOT / layer).rglob("*") if path.suffix in (".h", ".cpp", ".td")]
    assert sources
    naming = [p for p in sources if names.search(p.read_text())]
    outside = {p.name for p in naming if p.parent.name not in ("x86", "aarch64")}
    # These only list them.
    assert outside <= {"Architecture.h", "Targets.cpp"}
