"""NumPy's and SciPy's spellings of the ops, a file for each family.

Importing it gives traced values and SparseTensors their operators and methods.
"""

from . import elementwise, indexing, products, reductions, shapes  # noqa: F401
