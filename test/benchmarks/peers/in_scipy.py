"""SciPy and NumPy. On f64 inputs, each row's first form also gives the expected results."""

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
import scipy.special
from inputs import central, reshaped, with_values
from rows import RESIDUAL, TIME_STEPS

from peers import Forms, Stored, entry_rows, oriented, reshaped_pattern, windowed

VERSION = f"SciPy {scipy.__version__}, NumPy {np.__version__}"
forms = Forms(autograd=False)


def to_numpy(result):
    return result


def sweep(case, operands):
    function = case.function(copy=True)
    return lambda: function(*operands)


@forms.rewrite("unary")
def unary_values(row, a):
    op = row.options[0]
    function = (lambda x: np.maximum(x, 0)) if op == "relu" else getattr(np, op)
    return lambda: [Stored(a, function(a.data))]


@forms.own("unary")
def unary(row, a):
    op = row.options[0].replace("asinh", "arcsinh")
    # SciPy's maximum drops the zeros that it makes.
    return None if op == "relu" else lambda: [getattr(a, op)()]


@forms.rewrite("chain")
def chain(row, a):
    def call():
        t = np.tanh(1.5 * a.data.astype(np.promote_types(a.dtype, np.float32), copy=False))
        square = t * t
        slope = 3 * t * (1 - square) / (1 + square)
        return np.log1p(square).sum(), Stored(a, slope.conj().astype(a.dtype, copy=False))

    return call


@forms.rewrite("log_loss")
def log_loss(row, p, y):
    def call():
        yes, no, other = p + 1e-4, 1 - p + 1e-4, 1 - y
        return -(y * np.log(yes) + other * np.log(no)).sum(), other / no - y / yes

    return call


@forms.rewrite("rank_loss")
def rank_loss(row, label, left, right):
    def call():
        d = left - right
        e = np.exp(d)
        slope = e / (1 + e) - label
        return (np.log1p(e) - label * d).sum(), slope, -slope

    return call


@forms.own("dense_sum")
def dense_sum(row, x):
    return lambda: [x.sum(row.options[0])]


@forms.rewrite("dense_sum")
def sum_as_product(row, x):
    ones = np.ones(len(x), x.dtype)
    return {
        (0,): lambda: [ones @ x],
        (1,): lambda: [x @ ones],
        (0, 1): lambda: [(x @ ones).sum()],
        (0, 2): lambda: [(x.reshape(-1, len(x)) @ ones).reshape(len(x), -1).sum(0)],
    }[row.options[0]]


@forms.rewrite("window")
def window(row, x):
    def call():
        padded = np.pad(x, 16, constant_values=0.5)
        z = 1.5 * padded[::-1, ::-1][8:-24, 8:-24] + 0.1
        dpadded = np.zeros_like(padded)
        dpadded[::-1, ::-1][8:-24, 8:-24] = 3 / np.pi**0.5 * np.exp(-z * z)
        return scipy.special.erf(z).sum(), dpadded[16:-16, 16:-16]

    return call


def flatten(x, ids):
    """`x` with its indexed axes as one, and the index along that."""
    return (x, ids[0]) if len(ids) == 1 else (x.ravel(), ids[0] * x.shape[1] + ids[1])


@forms.rewrite("put_add")
def put_add(row, x, values, *rest):
    *ids, g = rest

    def call():
        y = x.copy()
        cells, index = flatten(y, ids)
        if len(ids) == 1:
            ones = np.ones(len(index), x.dtype)
            starts = np.arange(len(index) + 1, dtype=np.int32)
            y += sp.csc_array((ones, index, starts), shape=(len(y), len(index))) @ values
        else:
            np.add.at(cells, index, values)
        return y, g.copy(), g.reshape(cells.shape).take(index, 0)

    return call


@forms.rewrite("put_set")
def put_set(row, x, values, *rest):
    *ids, g = rest

    def call():
        y, dx, dvalues = x.copy(), g.copy(), np.zeros_like(values)
        cells, index = flatten(y, ids)
        last = np.full(len(cells), -1, np.int32)
        np.maximum.at(last, index, np.arange(len(index), dtype=np.int32))
        written = np.flatnonzero(last >= 0)
        writers = last[written]
        cells[written] = values.take(writers, 0)
        dvalues[writers] = g.reshape(cells.shape).take(written, 0)
        dx.reshape(cells.shape)[written] = 0
        return y, dx, dvalues

    return call


@forms.own("transpose")
def transpose(row, a, g=None):
    return lambda: [m.T.tocsr() for m in (a, g) if m is not None]


@forms.own("sparse_sum")
def sparse_sum(row, a, g=None):
    (axis,) = row.options[0]
    if g is None:
        return lambda: [a.sum(axis)]
    if axis == 0:
        return lambda: (a.sum(0), Stored(a, g.take(a.indices)))
    return lambda: (a.sum(1), Stored(a, np.repeat(g, np.diff(a.indptr))))


@forms.rewrite("slice")
def slice_values(row, a, g=None):
    window = windowed(a)
    sources = window.data.astype(np.intp)

    def call():
        y = Stored(window, a.data.take(sources))
        if g is None:
            return [y]
        da = np.zeros_like(a.data)
        da[sources] = g.data
        return y, Stored(a, da)

    return call


@forms.own("slice")
def sparse_slice(row, a, g=None):
    return None if row.wrt else lambda: [a[central(a.shape)]]


@forms.rewrite("reshape")
def reshape_values(row, a, g=None):
    pairs = [(reshaped_pattern(a), a), (a, g)][: 1 + len(row.wrt)]
    return lambda: [Stored(pattern, source.data.copy()) for pattern, source in pairs]


@forms.own("reshape")
def reshape(row, a, g=None):
    return None if row.wrt else lambda: [a.reshape(reshaped(a.shape))]


def sampler(p):
    """Computes a @ b.T at p's entries, a cache's worth of them at a time."""
    rows, step = entry_rows(p), 2048

    def sample(a, b):
        values = np.empty(p.nnz, a.dtype)
        for start in range(0, p.nnz, step):
            part = slice(start, start + step)
            left, right = a.take(rows[part], 0), b.take(p.indices[part], 0)
            np.einsum("ij,ij->i", left, right, out=values[part])
        return values

    return sample


@forms.own("spmm")
def spmm(row, p, v, g=None):
    if g is None:
        return lambda: [p @ v]
    sample = sampler(p)
    return lambda: (p @ v, Stored(p, sample(g, v)), p.T @ g)


@forms.rewrite("sddmm")
def sddmm(row, p, q, k):
    sample = sampler(p)
    return lambda: [Stored(p, sample(q, k))]


@forms.rewrite("attention")
def attention(row, p, q, k, v, g):
    sample, lengths = sampler(p), np.diff(p.indptr)
    starts, lengths = p.indptr[:-1][lengths > 0], lengths[lengths > 0]

    def over_row(function, values):
        return np.repeat(function.reduceat(values, starts), lengths)

    def call():
        scores = 0.125 * sample(q, k)
        e = np.exp(scores - over_row(np.maximum, scores))
        w, dw = e / over_row(np.add, e), sample(g, v)
        dscores = with_values(p, 0.125 * w * (dw - over_row(np.add, w * dw)))
        weights = with_values(p, w)
        return weights @ v, dscores @ k, dscores.T @ q, weights.T @ g

    return call


@forms.own("matmul", "sparse_product")
def matmul(row, *operands):
    a, b = oriented(row, *operands)
    return None if a.dtype.name == "bfloat16" else lambda: [a @ b]


@forms.own("cg")
def conjugate_gradients(row, a, b):
    return lambda: [scipy.sparse.linalg.cg(a, b, rtol=RESIDUAL)[0]]


@forms.rewrite("wave")
def wave(row, c, start, matrix=None):
    def pull(u):
        if matrix is not None:
            return matrix @ u
        p = np.pad(u, 1)
        return 4 * u - p[:-2, 1:-1] - p[2:, 1:-1] - p[1:-1, :-2] - p[1:-1, 2:]

    def call():
        u, old, forces = start, start, []
        for _ in range(TIME_STEPS):
            forces.append(pull(u))
            u, old = 2 * u - old - c * forces[-1], u
        g, g_old, gradient = 2 * u, 0, np.zeros_like(c)
        for force in reversed(forces):
            gradient -= g * force
            g, g_old = 2 * g + g_old - pull(c * g), -g
        return (u * u).sum(), gradient

    return call


def in_order(a):
    a.sort_indices()
    return [a]


@forms.own("square")
def square(row, a):
    return lambda: in_order(a @ a)


@forms.own("galerkin")
def galerkin(row, a, r):
    return lambda: in_order(r.T.tocsr() @ (a @ r))


@forms.own("triangles")
def triangles(row, lower):
    return lambda: [(lower @ lower).multiply(lower).sum()]


def solve_by_lu(a, b, g, **options):
    rows = entry_rows(a)

    def call():
        factors = scipy.sparse.linalg.splu(a.tocsc(), **options)
        x, adjoint = factors.solve(b), factors.solve(g, "T")
        return x, Stored(a, -adjoint[rows] * x[a.indices]), adjoint

    return call


@forms.rewrite("solve")
def splu(row, a, b, g):
    return solve_by_lu(a, b, g)


@forms.rewrite("solve")
def splu_for_a_symmetric_pattern(row, a, b, g):
    return solve_by_lu(a, b, g, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
