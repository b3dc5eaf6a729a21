"""NumPy's and SciPy's spellings of the ops, a file for each family.

Importing it gives traced values and SparseTensors their operators and methods.
"""

from . import (  # noqa: F401
    arithmetic,
    creation,
    elementwise,
    in_place,
    indexing,
    joining,
    logic,
    products,
    reductions,
    shapes,
    sorting,
    sparse_methods,
    updates,
)
