"""What Skerry and its peers share. Each has a module with `forms` and `to_numpy`."""

import ctypes
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from inputs import central, reshaped, with_values


class Forms:
    """A library's ways to do each row's work.

    A form takes the row and its inputs. It returns None if it does not apply, or else the call to
    time, which returns the value and then the gradients.
    """

    def __init__(self, autograd):
        self.autograd = autograd
        self.by_work = defaultdict(dict)

    def own(self, *works):
        """A form made of the library's own ops, and of its autograd if the row has a gradient."""
        return self._register(works, own=True)

    def rewrite(self, *works):
        """A form on the bare values, or with the gradient spelled out."""
        return self._register(works, own=False)

    def _register(self, works, own):
        def register(form):
            for work in works:
                self.by_work[work][form.__name__] = form, own
            return form

        return register

    def names(self, row):
        """Each form's name, and whether it counts as the library's own."""
        capable = self.autograd or not row.wrt
        return {name: own and capable for name, (_, own) in self.by_work[row.work].items()}

    def prepare(self, name, row, inputs):
        return self.by_work[row.work][name][0](row, *inputs)


class Stored(NamedTuple):
    """Bare values with the SciPy pattern that they belong to, which costs nothing to make."""

    pattern: object
    values: object


def oriented(row, *operands):
    """The operands of a product, each transposed if the row says so."""
    flags = [*row.options, False, False]
    return [x.T if flag else x for x, flag in zip(operands, flags, strict=False)]


def aligned(shape, dtype):
    """An empty array that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)


def view(address, dtype, *shape):
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, (ctypes.c_char * size).from_address(address))


# The maps that Skerry caches on a pattern. Rewrites make them before they are timed.


def entry_rows(a):
    return np.repeat(np.arange(a.shape[0], dtype=np.int32), np.diff(a.indptr))


def _numbered(a):
    return with_values(a, np.arange(a.nnz, dtype=np.int32))


def transposed(a):
    """The transpose, whose values are their entries' positions in `a`."""
    return _numbered(a).T.tocsr()


def windowed(a):
    """The slice row's result, likewise."""
    return _numbered(a)[central(a.shape)]


def reshaped_pattern(a):
    return a.reshape(reshaped(a.shape))
