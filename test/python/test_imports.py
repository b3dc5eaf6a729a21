"""The package's imports point only downward, and never in a circle."""

import ast
import graphlib
from pathlib import Path

import skerry

#: From the bottom up. A name stands for a module, or for all in a folder.
LAYERS = [
    ["_core"],
    ["_tensors", "_threads", "_paths", "__main__"],
    ["_tracing", "_closures"],
    ["_transforms"],
    ["_ops"],
    ["_numpy"],
    ["_functions", "random"],
    ["_lowrank"],
    ["linalg", "nn", "sparse", "paddle", "_patterns", "_sparse"],
    ["torch"],
    ["__init__"],
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}
ROOT = Path(skerry.__file__).parent
MODULES = {path.relative_to(ROOT).with_suffix("").parts: path for path in ROOT.rglob("*.py")}


def find_imports(module):
    """The package's modules that it imports, wherever the statement stands."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("skerry") for alias in node.names), module
        elif isinstance(node, ast.ImportFrom) and not node.level:
            assert not node.module.startswith("skerry"), module
        elif isinstance(node, ast.ImportFrom):
            source = (*module[: -node.level], *(node.module.split(".") if node.module else ()))
            for alias in node.names:
                named = (*source, alias.name)
                candidates = named, (*named, "__init__"), source, (*source, "__init__")
                yield (
                    ("_core",) if "_core" in named else next(x for x in candidates if x in MODULES)
                )


def test_imports_point_downward():
    assert len(MODULES) > 20
    for module in MODULES:
        for imported in find_imports(module):
            same_folder = imported[0] == module[0]
            assert same_folder or HEIGHTS[imported[0]] < HEIGHTS[module[0]], (module, imported)


def test_no_modules_import_each_other():
    order = graphlib.TopologicalSorter({module: set(find_imports(module)) for module in MODULES})
    assert next(iter(order.static_order())) != ("__init__",)


def test_no_framework_is_imported_unasked(python):
    script = (
        "import sys, skerry; skerry.neg(1.0); print({'paddle', 'scipy', 'torch'} & {*sys.modules})"
    )
    assert python("-c", script) == "set()\n"
