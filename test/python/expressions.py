"""Expressions in NumPy's and SciPy's vocabulary, and their comparison with those libraries."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.special
import skerry


class Template(NamedTuple):
    """`x` and `y` have one shape, `k` is an axis of theirs, and `i` are positions along that."""

    text: str
    #: The kinds of dtype that it takes.
    kinds: str
    #: Its result may be rounded differently.
    rounds: bool = False
    #: Its result may jump if an operand is rounded differently.
    jumps: bool = False


def split(texts, kinds, **flags):
    return [Template(text, kinds, **flags) for text in re.split(r"; |\n", texts.strip())]


def calling(names, arguments):
    return "\n".join(
        f"{name if '.' in name else 'np.' + name}({arguments})" for name in names.split()
    )


ANY, REAL, NUMBERS = "biufc", "biuf", "iufc"
DENSE = [
    *split(
        """
x + y; x * y; x * 2; 1 + x; +x if x.dtype != bool else x; np.square(x); x.conj(); x.real; x.imag
x.astype(np.complex128); x.copy(); np.asarray(x, like=x); x.T; x.mT; x.swapaxes(0, k)
np.moveaxis(x, k, 0); x.ravel(); x.flatten(); x.reshape(-1, 1); x.reshape(x.shape[::-1])
x.reshape(len(x), x.size // max(len(x), 1)); np.expand_dims(x, (0, -1)); x.squeeze(); np.flip(x, k)
np.atleast_1d(x); np.atleast_2d(x); np.atleast_3d(x); np.fliplr(x); np.flipud(x)
np.broadcast_to(x, (2, *x.shape)); np.broadcast_arrays(x[..., None], y[..., None, :1])
np.zeros_like(x); np.ones_like(x, int); np.full_like(x, 3); np.zeros(x.shape, like=x)
np.ones((len(x), 2), x.dtype, like=x); np.full(len(x), 1.5, like=x); np.arange(len(x), like=x)
np.arange(x.size, -2, -3, like=x); np.arange(0.5, len(x), like=x); np.eye(len(x), 3, 1, like=x)
np.meshgrid(x.ravel()[:3], y.ravel()[:2]); np.meshgrid(x.ravel()[:3], y.ravel(), indexing='ij')
np.tril(x); np.triu(x, 1); x.diagonal(); np.diagonal(x, -1, 1, 0); np.diag(x, 1); np.diag(x, -2)
np.concatenate([x, y, x], k); np.concatenate([x, y], None); np.stack([x, y], k); np.vstack([x, y])
np.hstack([x, y]); np.dstack([x, y]); np.column_stack([x, y]); np.append(x, y)
np.split(x, [1, 3], k); np.split(x, 2, k); np.array_split(x, 3, k); np.vsplit(x, [1])
np.hsplit(x, [2]); np.dsplit(x, [1]); np.tile(x, 2); np.tile(x, (2, 1, 0)); x.repeat(2, k)
np.repeat(x, 3); x[i[:0]]; np.repeat(x, np.arange(x.shape[k]) % 3, k); np.roll(x, 2, k)
np.roll(x, -7); np.roll(x, (1, -1), (0, k)); np.pad(x, 1); np.pad(x, (2, 0), constant_values=1)
np.pad(x, (1, 2), constant_values=(1, 0)); np.pad(x, 2, 'edge'); np.pad(x, (4, 1), 'wrap')
np.pad(x, (1, 5), 'reflect'); np.pad(x, 4, 'symmetric'); x[::2]; x[..., -1:0:-2]; x[1 : len(x) - 1]
x[len(x) // 2 :]; x[: -len(x) // 3]; x[len(x) - 1]; x[None, ..., 0]; np.take(x, i, k)
x.take(i * 3, k, mode='wrap'); x.take(i * 3, mode='clip'); np.compress(i > 0, x, k); np.shape(x)
np.ndim(x) + np.size(x); np.real(x); np.imag(x); np.iscomplexobj(x); np.isrealobj(x)
x.astype(np.result_type(x, y, np.int8))
""",
        ANY,
    ),
    *split(
        """
x - y; -x; x**2; x**3; np.diff(x, 2, k); np.diff(x, axis=k, prepend=0); np.cross(x, y)
""",
        NUMBERS,
        rounds=True,
    ),
    *split(
        """
x.sum(); x.sum(k, keepdims=True); np.sum(x, (), initial=1); x.mean(k); x.var(k); np.std(x, ddof=1)
np.average(x, k, abs(y) + 1); x.prod(k); np.prod(x[..., :2][:2]); x.cumsum(k); np.cumsum(x)
x.cumprod(k); np.nansum(x, k); np.nanmean(x); x.trace(); abs(x); np.add.reduce(x)
np.add.accumulate(x, k); np.multiply.reduce(x, k); np.multiply.accumulate(x)
np.multiply.outer(x.ravel()[:2], y); np.linalg.norm(x); np.linalg.norm(x, 1, k)
np.linalg.norm(x, np.inf, k, True); np.linalg.norm(x, 3, k); np.linalg.norm(x, 1)
np.linalg.norm(x, -np.inf); np.linalg.vector_norm(x, axis=k, ord=0); x @ y.mT; np.dot(x, y.T)
np.dot(x, y.mT); np.inner(x, y); np.vdot(x, y); np.outer(x, y); np.kron(x, y[:2])
np.tensordot(x, y, (k, k)); np.tensordot(x, y, x.ndim); np.vecdot(x, y)
np.linalg.multi_dot([x, y.T, x]); np.einsum('...i,...i', x, y); np.einsum('i...,i...->...', x, y)
np.einsum('ij,kj,kl->li', x, y, x); np.einsum('...ij,...kj->...ki', x, y); np.einsum('ii->i', x)
np.einsum('ji', x); np.einsum('ij,ij->j', x, y[:1]); x / (abs(y) + 1); np.sinc(x)
np.linspace(x, y, 4)
""",
        ANY,
        rounds=True,
    ),
    *split(
        calling("exp exp2 expm1 sin cos tan sinh cosh tanh arctan arcsinh", "x / 4")
        + "\n"
        + calling("log log2 log10 log1p sqrt arccosh reciprocal", "x + 6.5")
        + "\n"
        + calling("arcsin arccos arctanh", "x / 8")
        + "\n(x + 6.5) ** y; 2.0**x; (x + 6.5) ** -1.5; np.float_power(x + 6.5, y)",
        ANY,
        rounds=True,
        jumps=True,
    ),
    *split(
        calling("cbrt deg2rad rad2deg degrees radians fabs", "x")
        + "\n"
        + calling("arctan2 hypot logaddexp logaddexp2", "x, y")
        + "\n"
        + calling("sp.erf sp.erfc sp.expit sp.log_expit sp.ndtr sp.expm1", "x * 1.0")
        + """
sp.logit((x + 6.5) / 13); sp.log1p(x + 6.5); sp.xlogy(x * 1.0, y + 6.5); np.angle(x * 1.0)
np.round(x * 1.0, 1); np.median(x * 1.0, k); np.quantile(x * 1.0, [0.25, 1], keepdims=True)
np.percentile(x * 1.0, 30, k); np.interp(x, np.arange(4) - 1, np.array([1.0, 3, 0, 2]))
np.ldexp(x, y.astype(int))
""",
        REAL,
        rounds=True,
        jumps=True,
    ),
    *split(
        """
x == y; x != 1; np.where(x, y, 2); np.logical_and(x, y); np.logical_or(x, y); np.logical_xor(x, y)
np.logical_not(x); x.any(k); x.all(); np.count_nonzero(x, k); np.isnan(x); np.isinf(x)
np.isfinite(x); np.nan_to_num(x); np.isclose(x, y); np.allclose(x, y); np.array_equal(x, y)
x.nonzero(); np.where(x); np.flatnonzero(x); np.argwhere(x); x[x != 0]; np.extract(y, x)
np.logical_and.reduce(x); np.rint(x); np.logical_or.reduce(x, k); x.astype(bool)
""",
        ANY,
        jumps=True,
    ),
    *split(
        """
x < y; x <= 1; x > -1; x >= y; np.maximum(x, y); np.minimum(x, 1); np.fmax(x, y); np.fmin(x, y)
x.clip(1, 2); np.clip(x, None, y); np.select([x > 1, y > 0], [x, y]); x.max(k); x.min()
np.amax(x, (0,)); np.min(x, k, initial=1, keepdims=True); x.argmax(k); np.argmin(x, keepdims=True)
np.nanmax(x, k); np.nanmin(x); np.maximum.reduce(x); np.minimum.reduce(x, k); np.floor(x)
np.ceil(x); np.trunc(x); np.signbit(x); np.isposinf(x); np.isneginf(x); np.copysign(x, y)
np.heaviside(x, y); np.modf(x); np.sort(x, k); np.argsort(x, k, stable=True); np.sort(x, None)
np.lexsort((x, y), k); np.isin(x, y[:1]); np.take_along_axis(x, y.argsort(k, stable=True), k)
np.searchsorted(np.sort(y, None), x); np.sort(y, None).searchsorted(x, 'right')
np.digitize(x, np.array([2, 1, -1])); np.unique(x); np.unique(x, True, True, True)
np.bincount(abs(x.astype(int)).ravel() % 9, minlength=2); np.bincount(i % 4, i * 0.5)
x // (y + (y == 0)); x % 3; divmod(x, abs(y) + 1); np.fmod(x, 2); np.ptp(x * 1, k); np.sign(x * 1)
x.astype(np.int16)
""",
        REAL,
        jumps=True,
    ),
    *split("x & y; x | 1; x ^ y; ~x; x << 2; x >> (y & 3); 1 << x", "biu"),
    *split("np.bitwise_count(x); x ** (y & 3); x.view(f'u{x.dtype.itemsize}')", "iu"),
]

#: `x` and `y` are sparse matrices, `d` is a dense one, and `sparse` has the free functions.
SPARSE = [
    *split(
        """
x + y; x.multiply(y); x * 2; x + d; x * d; x.T; x.copy(); x.astype(complex); x.conj(); x.real
x.imag; x.toarray(); x.todense(); x.tocoo(); x.tocsc().tocsr(); x.asformat('csc')
x.reshape(x.shape[::-1]); x.tocsr().data; x.tocsr().indices * 1.0; x.tocsr().indptr * 1.0
x.tocsc().data; x.tocsc().indices * 1.0; x.tocsc().indptr * 1.0; x.tocsr().T.indices * 1.0
x.tocsr().tocoo().row * 1.0; x.tocsr().T.tocoo().col * 1.0; x.diagonal(); x.diagonal(-1)
x.tocsr()[::2]; x.tocsr()[1:, ::-1]; x.tocsr()[:, : x.shape[1] // 2]
x.tocsr()[i] if k == 0 else x.tocsr()[:, i]; x.tocsr()[i % x.shape[0], i % x.shape[1]]
x.tocsr()[(i % x.shape[0])[:, None], i % x.shape[1]]; x.tocsr()[d[:, 0] != 0]; sum([x, y])
sparse.vstack([x, y]); sparse.hstack([x, y, x]); sparse.block_array([[x, None], [y, x]])
sparse.block_diag([x, y.T]); sparse.kron(x, y, 'csr'); sparse.tril(x); sparse.triu(x, 1, 'csr')
sparse.csr_array(d); sparse.coo_array(x); sparse.csc_array(x).toarray(); sparse.csr_array(x.shape)
sparse.coo_array((i * 2, (i % 2, i % 3)), shape=(2, 3)).tocsr()
sparse.issparse(x) > sparse.issparse(d)
(lambda a: sparse.csr_array((a.data, a.indices, a.indptr), a.shape))(x.tocsr())
sparse.eye_array(*x.shape, k=1) if min(x.shape) > 1 else x; sparse.diags_array(d[:, 0] * 1.0)
sparse.diags_array([d[1:, 0] * 1.0, d[:, 0] * 1.0], offsets=[-1, 0])
""",
        ANY,
    ),
    *split(
        """
x - y; d - x; -x; x.power(2); abs(x); x.sum(); x.sum(k); x.mean(k); x.trace(); x.dot(d.T * 1.0)
(x * 0.25).tanh(); (x * 0.25).expm1(); (x * 0.25).sin()
sparse.kronsum(x[:2, :2], y[:1, :1]) if x.format == 'csr' else x
""",
        NUMBERS,
        rounds=True,
    ),
    *split(
        """
x > 0.5; x < y; x != y; x >= 0; x == 1; x > d; x.maximum(y); x.minimum(0); x.maximum(1)
x.minimum(d); x.max(); x.min(k); x.max(k, explicit=True); x.argmax(k) * 1.0; x.argmin(k) * 1.0
x.argmin() * 1.0; x.argmax(k, explicit=True) * 1.0; x.count_nonzero(); x.tocsr().nonzero()[k] * 1.0
x.sign(); x.ceil(); x.floor(); (x * 1.0).rint(); (x * 1.0).trunc(); (x * 1.0).deg2rad() > 0
sparse.find(x.tocsr())[2].sum() > 0
""",
        "if",
        jumps=True,
    ),
]

DTYPES = "? i1 i4 i8 u1 u2 u4 u8 f2 f4 f4 f8 f8 c8 c16".split()  # noqa: SIM905


def draw(random, shape, dtype):
    """Small multiples of 1/2, with ties and zeros, whose sums and products are exact."""
    dtype = np.dtype(dtype)
    whole = random.integers(-4 * (dtype.kind != "u"), 5, (2, *shape))
    if dtype.kind in "fc":
        whole = (whole + 1j * whole[::-1] if dtype.kind == "c" else whole) / 2
    return np.asarray(whole[0] > 0 if dtype.kind == "b" else whole[0]).astype(dtype)


def evaluate(text, sparse, **names):
    return eval(text, {"np": np, "sp": scipy.special, "sparse": sparse, **names})


def in_numpy(text, **names):
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return evaluate(text, scipy.sparse, **names)


def leaves(tree):
    return [x for part in tree for x in leaves(part)] if isinstance(tree, tuple | list) else [tree]


def to_dense(x):
    if isinstance(x, skerry.SparseTensor):
        return x.to_dense()
    return x.toarray() if scipy.sparse.issparse(x) else np.asarray(x)


def assert_same(got, want, rounds=False, message=""):
    """In value, shape, type and sparsity."""
    for ours, theirs in zip(leaves(got), leaves(want), strict=True):
        assert skerry.sparse.issparse(ours) == scipy.sparse.issparse(theirs), message
        ours, theirs = to_dense(ours), to_dense(theirs)
        types = [(x.shape, x.dtype) for x in (ours, theirs)]
        assert types[0] == types[1], f"{types}: {message}"
        if not rounds or theirs.dtype.kind not in "fc":
            np.testing.assert_array_equal(ours, theirs, message)
            continue
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
        bound = 32 * np.finfo(theirs.dtype if rounds is True else rounds).eps
        np.testing.assert_allclose(ours, theirs, bound, bound * largest, err_msg=message)
