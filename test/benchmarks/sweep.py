"""One-line expressions over shapes, layouts, formats and types, for Skerry and NumPy alike."""

import re
import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.sparse as sp

# x and y are m × n, u has m elements and v has n. w is n × 16, t is 16 × n, z is m × 16, and h is
# m × 3. i and j pick rows and columns. c and d are 64 matrices each, of m/8 × n/8.
DENSE = """
x + y; x * 2 + y; x * v; x * u[:, None]; np.tanh(x); np.maximum(x, 0); np.where(x > 0, x, y)
x > y; x.astype(np.float64); x.sum(); x.sum(0); x.sum(1); x.mean(0); (x * y).sum(); (x * y).sum(1)
(x * u[:, None]).sum(0); x - x.mean(0); x / np.exp(x).sum(1, keepdims=True); (x > 0).sum(0)
x.T.copy(); x.T + y.T; (x.T * 2).sum(0); x.reshape(-1) * 2; x[1:] - x[:-1]; x[:, 1:] - x[:, :-1]
x[::-1] * 2; x[:, ::-1] * 2; x[::3, ::2] * 2; x[:, 1] * 2; x[1] * 2; x[i]; x[:, j]; x[i, 1]
x[x > 0]; u[i]; x @ v; u @ x; x.T @ u; x @ w; x @ t.T; x.T @ z; x.T @ h; z.T @ x; t @ x.T; u @ u
np.maximum(x @ w + 1, 0); v[None] @ x.T
"""
# These are run on one tall and one square shape.
FURTHER = """
np.floor(x); np.minimum(x, y); x.clip(-1, 1); np.arctan2(x, y); np.hypot(x, y); np.logaddexp(x, y)
abs(x) ** y; np.log2(abs(x)); np.arccos(np.tanh(x)); x % 3; np.isfinite(x); x.max(); x.max(0)
x.min(1); x.argmax(); x.argmax(0); x.argmax(1); (x > 4).any(1); x.var(0); x.std(1)
np.linalg.norm(x, axis=1); np.tanh(x).prod(0); x.cumsum(0); x.cumsum(1); x.cumsum(); np.diff(x)
np.concatenate([x, y]); np.concatenate([x, y], 1); np.stack([x, y], -1); np.stack([x, y] * 8)
np.tile(x, (2, 2)); x.repeat(2, 0); x.repeat(2, 1); np.roll(x, 1, 1); np.pad(x, 1)
np.pad(x, 1, 'edge'); np.tril(x); np.diag(x, 1) * 2; np.sort(x, 1); np.sort(x, 0); np.sort(x, None)
x.argsort(1, stable=True)
np.take_along_axis(x, y.argmax(1)[:, None], 1); np.searchsorted(np.sort(v), x)
np.unique(i); np.bincount(i); np.nonzero(x > 1)[0]; np.median(x, 0); np.einsum('ij,ij->i', x, y)
np.einsum('ij,jk,il->kl', x, w, z); np.outer(u, v); u[i].repeat(i % 4)
"""
INTEGERS = "x // 7; x % 7; x & y; x << 3; x.cumsum(0); x.max(0); np.sort(x, None); np.unique(x)"
FURTHER_SPARSE = """
a > 0.5; a > b; a.maximum(b); a.max(); a.max(1); a.max(0); a.diagonal(); a[i]; a[:, j]
a[i, i % 100]; a[::2]; a.power(2); a.argmax(1)
"""
SQUARE = """
x @ y; x @ y.T; x.T @ y; x + y.T; x[:32] @ y.T; x[:4] @ y; x @ y[:, :3]; u[:, None] * v
c @ d; c @ d.transpose(0, 2, 1); c.transpose(0, 2, 1) @ d; c.transpose(1, 0, 2).copy()
c.transpose(2, 1, 0).copy(); c.sum(1); c.sum((0, 2))
"""
COMMON = "x + y; x * v; x.sum(); x.sum(0); x.sum(1); x.T.copy(); x[i]; x[:, j]; x[:, 1] * 2"
PRODUCTS = "x @ v; u @ x; x @ w; x @ t.T; x.T @ z"
# a and b are sparse and m × n. g is n × 3.
SPARSE = """
a * 2; abs(a); a + b; a * b; a * v; a * u[:, None]; a.sum(); a.sum(0); a.sum(1); a[1:-1, 1:]
a.T.tocsr(); a @ v; a @ g; a @ w; a.T @ u; u @ a; a.T @ h; a.T @ z; z.T @ a; t @ a.T
"""

SHAPES = {"square": (1000, 1000), "tall": (200_000, 5), "wide": (5, 200_000), "slim": (30_000, 32)}
#: With the count of entries.
PATTERNS = {
    "square": (50_000, 50_000, 500_000),
    "tall": (200_000, 100, 400_000),
    "wide": (100, 200_000, 400_000),
    "hypersparse": (3_000_000, 3_000_000, 20_000),
}


@dataclass(frozen=True)
class Case:
    expression: str
    shape: str
    dtype: str = "float32"
    #: "C" or "F" for dense operands, or a sparse format.
    layout: str = "C"

    @property
    def name(self):
        return f"{self.expression}  [{self.shape} {self.dtype} {self.layout}]"

    @property
    def names(self):
        return sorted(
            set(re.findall(r"(?<![\w.])[a-z](?!\w)", re.sub("'.*'", "", self.expression)))
        )

    def operands(self, scale):
        return [make(name, self.shape, self.dtype, self.layout, scale) for name in self.names]

    def function(self, copy):
        """Skerry's results are never views, so it leaves out the request for a copy."""
        view = re.sub(r"\.(copy|tocsr)\(\)$", "", self.expression)
        expression = self.expression if copy else view
        return eval(f"lambda {', '.join(self.names)}: {expression}", {"np": np})


@lru_cache(maxsize=16)
def make(name, shape, dtype, layout, scale):
    random, is_sparse = np.random.default_rng(zlib.crc32(name.encode())), layout in ("csr", "coo")
    sizes = (PATTERNS if is_sparse else SHAPES)[shape]
    m, n, *count = (max(8, round(size * scale)) if size > 100 else size for size in sizes)

    def values(*extents):
        numbers = random.standard_normal((2 if "complex" in dtype else 1, *extents), np.float32)
        numbers = numbers[0] + 1j * numbers[1] if len(numbers) == 2 else numbers[0]
        return (numbers * (10 if "int" in dtype else 1)).astype(dtype)

    if name in "ab":
        cells = [random.integers(extent, size=count, dtype=np.int32) for extent in (m, n)]
        return sp.csr_array((values(*count), cells), shape=(m, n)).asformat(layout)
    if name in "ij":
        extent = m if name == "i" else n
        return random.integers(extent, size=extent // 2)
    extents = {"u": [m], "v": [n], "w": [n, 16], "t": [16, n], "z": [m, 16], "h": [m, 3]}
    extents |= {"g": [n, 3], "c": [64, m // 8, n // 8], "d": [64, m // 8, n // 8]}
    return np.asarray(values(*extents.get(name, [m, n])), order="F" if layout == "F" else "C")


def combine(expressions, shapes, dtypes=("float32",), layouts=("C",)):
    return [
        Case(expression, shape, dtype, layout)
        for shape in shapes
        for dtype in dtypes
        for layout in layouts
        for expression in re.split(r"; |\n", expressions.strip())
    ]


CASES = {
    case.name: case
    for case in [
        *combine(DENSE, SHAPES),
        *combine(FURTHER, ["square", "tall"]),
        *combine(INTEGERS, ["square"], ["int32", "int64"]),
        *combine(FURTHER_SPARSE, ["square", "tall"], layouts=["csr"]),
        *combine(SQUARE, ["square"]),
        *combine(COMMON, ["square", "tall"], ["float64", "complex64", "float16", "int32", "int8"]),
        *combine(PRODUCTS, ["square", "tall"], ["float64", "complex64"]),
        *combine("x @ y; x @ y.T; x.T @ y", ["square"], ["float64", "complex64"]),
        *combine(f"{COMMON}; {PRODUCTS}", ["square", "tall"], layouts=["F"]),
        *combine(SPARSE, PATTERNS, layouts=["csr", "coo"]),
        *combine("a @ v; a @ w; a.T @ u; a.sum(1)", ["square"], ["float64", "complex64"], ["csr"]),
    ]
}
