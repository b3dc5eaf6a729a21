"""Writes the pages of docs/ that follow from the TableGen records and the package, once built."""

import importlib
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SKERRY", ROOT / "build/release/bin/skerry")).parents[1]
NOTICE = "<!-- Written by test/docs/reference.py from the TableGen records. Edit those. -->"

FAMILIES = {
    "UnaryOps.td": "Unary ops",
    "BinaryOps.td": "Binary ops",
    "ShapeOps.td": "Shapes and sums",
    "IndexOps.td": "Indexing",
    "OrderOps.td": "Extremes, running totals and sorting",
    "LossOps.td": "Losses",
    "SparseOps.td": "Sparse construction",
    "ProductOps.td": "Products and softmax",
    "GridOps.td": "Convolution and pooling",
    "SolverOps.td": "Linear systems",
    "FunctionOps.td": "Derivatives, batches, loops and branches",
}
ATTRIBUTE_KINDS = {
    "::mlir::BoolAttr": "`true` or `false`",
    "::mlir::DenseI64ArrayAttr": "a list of integers",
    "::mlir::FlatSymbolRefAttr": "a function",
    "::mlir::IntegerAttr": "an integer",
}


class Records:
    """What one .td file defines."""

    def __init__(self, path):
        cache = (BUILD / "CMakeCache.txt").read_text().splitlines()
        setting = next(line for line in cache if line.startswith("MLIR_DIR:"))
        mlir = Path(setting.partition("=")[2]).resolve().parents[2]
        command = [mlir / "bin/llvm-tblgen", "--dump-json", ROOT / path]
        command += ["-I", mlir / "include", "-I", BUILD / "include"]
        self.records = json.loads(subprocess.check_output(command))

    def of_class(self, name):
        """In the order of their definitions."""
        found = [self.records[record] for record in self.records["!instanceof"][name]]
        return sorted(found, key=get_place)

    def follow(self, reference):
        return self.records[reference["def"]]


def get_place(record):
    file, line = record["!locs"][0].split(":")
    return file, int(line)


def get_public_ops():
    return Records("dialect/Ops.td").of_class("Op")


def unindent(text):
    return textwrap.dedent(text).strip()


def get_example(op):
    return "\n    ".join(line.strip() for line in op["example"].splitlines())


def escape(text):
    return text.replace("*", r"\*").replace("|", r"\|")


def make_table(header, rows):
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def describe_argument(constraint):
    if "Attr" not in constraint["!superclasses"]:
        text = constraint["summary"].replace("a Skerry ", "a ").replace(" of any element type", "")
        text = "a number of type `index`" if text == "index" else text
        return text.replace("variadic of", "any number, each").replace(
            "each index", "each an index"
        )
    text = ATTRIBUTE_KINDS.get(constraint["storageType"].strip(), constraint["summary"])
    if constraint["defaultValue"]:
        return f"{text}; `{constraint['defaultValue'].replace('{}', '[]')}` by default"
    return text + ("; optional" if constraint["isOptional"] else "")


def describe_op(records, op):
    names = {}
    for reference, name in op["arguments"]["args"]:
        constraint = records.follow(reference)
        sigil = "" if "Attr" in constraint["!superclasses"] else "%"
        names.setdefault(describe_argument(constraint), []).append(f"`{sigil}{name}`")
    return [
        f"### {op['opName']}",
        f"{escape(op['summary'])}. {unindent(op['details'])}".strip(),
        "\n".join(f"- {', '.join(group)}: {text}" for text, group in names.items()),
        f"```mlir\n{get_example(op)}\n```",
    ]


def describe_ops():
    records = Records("dialect/Ops.td")
    families = {title: [] for title in FAMILIES.values()}
    for op in records.of_class("Op"):
        families[FAMILIES[get_place(op)[0]]].append(op)
    contents = [
        [title, " ".join(f"[{op['opName']}](#{op['opName']})" for op in ops)]
        for title, ops in families.items()
    ]
    parts = ["# Ops", NOTICE, unindent(records.of_class("Dialect")[0]["description"])]
    parts += ["The rules that hold for every op are in [semantics.md](semantics.md)."]
    parts += [make_table(["family", "ops"], contents), "## Formats"]
    for attribute in Records("ir/Formats.td").of_class("Skerry_Format"):
        parts += [f"### `#skerry.{attribute['mnemonic']}`"]
        parts += [f"{attribute['summary']}. {unindent(attribute['description'])}"]
    for title, ops in families.items():
        parts += [f"## {title}", *(part for op in ops for part in describe_op(records, op))]
    return "\n\n".join(parts) + "\n"


def describe_passes():
    parts = [
        "# Passes",
        NOTICE,
        "`skerry-pipeline` runs these, and `skerry-opt --NAME` runs one alone.\n"
        "[Architecture](architecture.md#folders) says which are stable, and gives their order.",
    ]
    for records in map(Records, ["passes/Passes.td", "codegen/Passes.td"]):
        for record in records.of_class("Pass"):
            parts += [f"## {record['argument']}", f"{record['summary']}."]
            parts += [unindent(record["description"])]
            options = [
                [f"`{o['argument']}`", "`" + o["defaultValue"].strip('"') + "`", o["description"]]
                for o in map(records.follow, record["options"])
            ]
            if options:
                parts += [make_table(["option", "default", "meaning"], options)]
    return "\n\n".join(parts) + "\n"


def describe_package(module, function):
    sys.path.insert(0, str(BUILD / "python"))
    return getattr(importlib.import_module(module), function)()


PAGES = {
    "docs/ops.md": describe_ops,
    "docs/passes.md": describe_passes,
    "docs/vocabulary.md": lambda: describe_package("vocabulary", "describe_vocabulary"),
    "docs/api.md": lambda: describe_package("python_api", "describe_api"),
}

if __name__ == "__main__":
    for page, describe in PAGES.items():
        (ROOT / page).write_text(describe(), encoding="utf-8")
