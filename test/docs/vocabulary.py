"""The text of docs/vocabulary.md, from what the package has registered."""

import numpy as np
import skerry
from skerry._numpy.registry import SPELLINGS
from skerry._tracing.tracer import Tracer

#: By the file that defines them. Some are NumPy's own code, which only asks for shapes.
FAMILIES = {
    "Arithmetic": ["arithmetic", "_ops"],
    "Math and rounding": ["elementwise"],
    "Comparisons, logic and bits": ["logic"],
    "Reductions and running totals": ["reductions"],
    "Shapes": ["shapes", "numpy"],
    "Joining and splitting": ["joining"],
    "Taking elements": ["indexing"],
    "Sorting and counting": ["sorting"],
    "Products and systems": ["products", "einsum", "linalg"],
    "New tensors, triangles and diagonals": ["creation"],
}
PAGE = """\
# Vocabulary

<!-- Written by test/docs/reference.py from the package. -->

A traced value or a `SparseTensor` can be given to all of these, with gradients of any order. So can
it to Python's operators, to `x[key]`, and to each [op](ops.md). Anything else is refused by name.
[Python](python.md#numpy-and-scipy) tells where the results differ from NumPy's and SciPy's.

| family | names |
|---|---|
"""


def get_name(key):
    if isinstance(key, tuple):
        return f"{key[0].__name__}.{key[1]}"
    return "linalg." * (key.__module__ == "numpy.linalg") + key.__name__


def get_family(spelling):
    parts = spelling.__module__.split(".")
    file = parts[0] if parts[0] == "numpy" else parts[-1]
    return next(family for family, files in FAMILIES.items() if file in files)


def get_public(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


def describe_vocabulary():
    rows = {f"`numpy`: {family.lower()}": [] for family in FAMILIES}
    special = rows["`scipy.special`"] = []
    for key, spelling in SPELLINGS.items():
        if isinstance(key, str):
            special.append(key)
        else:
            rows[f"`numpy`: {get_family(spelling).lower()}"].append(get_name(key))
    members, arrays = get_public(Tracer) - {"at"}, get_public(np.ndarray) - {"data"}
    rows["Members of an array"] = members & arrays
    rows["Further members of a sparse array"] = members - arrays
    rows["`x.at[key]`"] = get_public(skerry._numpy.updates.Cells)
    rows["`skerry`"] = [
        name for name in dir(skerry) if name.startswith(("global_", "segment_", "top_k"))
    ]
    for module in skerry.sparse, skerry.linalg, skerry.nn, skerry.random:
        rows[f"`{module.__name__}`"] = module.__all__
    lines = (f"| {title} | `{'` `'.join(sorted(names))}` |\n" for title, names in rows.items())
    return PAGE + "".join(lines)
