"""Writes the package's op functions from `llvm-tblgen --dump-json` of the dialect."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HEADER = '''"""One function for each op. Generated from the dialect's records; do not edit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import DTypeLike

from ._tensors.types import Format, Tensor, TensorLike
from ._transforms.eager import apply
'''

# By an attribute's C++ storage type: its hint, and the kind that `apply` converts it to.
ATTRIBUTES = {
    "::mlir::BoolAttr": ("bool", "flag"),
    "::mlir::DenseI64ArrayAttr": ("int | Sequence[int]", "integers"),
    "::mlir::IntegerAttr": ("int", "integer"),
    "::mlir::StringAttr": ("str", "string"),
    "::mlir::TypedAttr": ("float", "scalar"),
}
DEFAULTS = {"true": "True", "false": "False", "{}": "None", None: "None"}

# What a program says in an op's result type, Python says in these parameters.
DTYPE = "dtype: DTypeLike | None = None"
INDEX = "index_dtype: DTypeLike | None = None"
BLOCK = "dense_dims: int = 0"
CHOICES = {
    "bitcast": ["dtype: DTypeLike"],
    "cast": [DTYPE, INDEX],
    "constant": ["shape: int | Sequence[Any] = ()", DTYPE],
    "from_coo": ["shape: Sequence[int]", 'format: Format = "coo"', INDEX, BLOCK],
    "reduce_sum": [DTYPE, "format: Format | None = None", INDEX, BLOCK],
    "reshape": [INDEX],
    "to_sparse": ['format: Format = "csr"', INDEX, BLOCK],
}
# The package exports a spelling that takes more in place of each of these.
RESPELLED = {"einsum", "prune", "solve", "solve_triangular"}
RESPELLED |= {"avg_pool", "conv", "conv_transpose", "max_pool", "subm_conv"}


def write_function(op: Record, records: dict[str, Record]) -> str:
    name = op["opName"]
    parameters, operands, attributes, notes = [], [], [], []
    for reference, argument in op["arguments"]["args"]:
        record = records[reference["def"]]
        if "Attr" in record["!superclasses"]:
            hint, kind = ATTRIBUTES[record["storageType"].strip()]
            if record["isOptional"]:
                default = DEFAULTS.get(record["defaultValue"], record["defaultValue"])
                hint += " | None = None" if default == "None" else f" = {default}"
            parameters.append(f"{argument}: {hint}")
            attributes.append(f'("{argument}", "{kind}", {argument})')
        elif reference["def"] == "Index":
            parameters.append(f"{argument}: Any")
            operands.append(f'("size", {argument})')
        elif "Optional" in record["!superclasses"]:
            parameters.append(f"{argument}: TensorLike | None = None")
            operands.append(f'*([] if {argument} is None else [("{argument}", {argument})])')
        elif "Variadic" not in record["!superclasses"]:
            parameters.append(f"{argument}: TensorLike")
            operands.append(f'("{argument}", {argument})')
            notes.append(f"{argument}: {record['summary'].replace('a Skerry', 'a')}")
        elif record["baseType"]["def"] != "Index":  # extents come from `shape`
            parameters.append(f"*{argument}: TensorLike")
            operands.append(f'*(("{argument}", each) for each in {argument})')

    choices = CHOICES.get(name, [])
    chosen = [choice.partition(":")[0] for choice in choices]
    if chosen:
        notes.append(f"{', '.join(chosen)}: of the result")
    paragraphs = [op["summary"], textwrap.dedent(op["details"]).strip(), "\n".join(notes)]
    doc = textwrap.indent("\n\n".join(filter(None, paragraphs)), "    ").strip()
    count = len(op["results"]["args"])
    returns = "Tensor" if count == 1 else f"tuple[{', '.join(['Tensor'] * count)}]"
    arguments = [f'"{name}"', f"[{', '.join(operands)}]", f"[{', '.join(attributes)}]"]
    arguments += [f"{key}={key}" for key in chosen]
    return f'''
def {name}({", ".join(parameters + choices)}) -> {returns}:
    r"""{doc}
    """
    result: {returns} = apply({", ".join(arguments)})
    return result
'''


def main(source: Path, target: Path) -> None:
    records = json.loads(source.read_text(encoding="utf-8"))
    # An op that runs functions needs them traced, which the transformations do.
    callers = records["!instanceof"]["Skerry_CallerOp"]
    ops = [records[name] for name in records["!instanceof"]["Op"] if name not in callers]
    exports = f"__all__ = {sorted({op['opName'] for op in ops} - RESPELLED)}\n"
    functions = [write_function(op, records) for op in ops]
    target.write_text("\n".join([HEADER, exports, *functions]), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
