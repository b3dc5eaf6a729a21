"""What each row should give, computed once in f64 by NumPy and SciPy, and the check against it."""

from functools import cache

import numpy as np
import scipy.sparse as sp
from inputs import cast, load, with_values
from peers import Stored, in_scipy

# Of an element's size plus the typical one's. Peers add millions of f32 values in any order.
TOLERANCES = {"f32": 2e-4, "complex<f32>": 2e-4, "f64": 1e-10, "bf16": 5e-2}


class WrongResult(Exception):
    pass


def expected_files(row, inputs):
    @cache
    def results():
        wide = {"i": "i32", "c": "complex<f64>"}
        tensors = [cast(x, wide.get(x.dtype.kind, "f64")) for x in row.load(inputs)]
        form = next(iter(in_scipy.forms.names(row)))
        return in_scipy.forms.prepare(form, row, tensors)()

    def result(position):
        x = results()[position]
        x = with_values(*x) if isinstance(x, Stored) else x
        return cast(x, "f32") if row.element == "f32" else x

    return [
        inputs.kept(f"{row.slug}-expected{position}", lambda position=position: result(position))
        for position in range(1 + len(row.wrt))
    ]


def stored_values(got, want):
    """The values of `got` at the entries of `want`. It may be sparse, dense or bare values."""
    if isinstance(got, Stored):
        got = with_values(*got)
    if not sp.issparse(got):
        return got[want.tocoo().coords] if got.shape == want.shape else got
    entries = [with_values(x, np.arange(x.nnz, dtype=np.int32)).tocsr() for x in (got, want)]
    entries[0].sort_indices()
    for part in ["shape", "indptr", "indices"]:
        if not np.array_equal(*(getattr(x, part) for x in entries)):
            raise WrongResult(f"its pattern has other {part}")
    return got.data[entries[0].data]


def compare(got, want, tolerance):
    if sp.issparse(want):
        got, want = stored_values(got, want), want.data
    got, want, step = np.ravel(got), np.ravel(want), 1 << 16
    if got.size != want.size:
        raise WrongResult(f"it has {got.size} values, not {want.size}")
    sample = np.abs(want[:: want.size // step + 1])
    typical = sample.sum(where=np.isfinite(sample)) / max(sample.size, 1)
    for start in range(0, want.size, step):
        a, b = got[start : start + step].astype(want.dtype), want[start : start + step]
        close = np.isclose(a, b, tolerance, tolerance * typical)
        if not close.all():
            at = close.argmin()
            raise WrongResult(f"value {start + at} is {a[at]:.7g}, not {b[at]:.7g}")


def check(row, inputs, results, lenient):
    """`lenient` allows the frameworks' conventions for gradients."""
    files, tolerance = expected_files(row, inputs), row.tolerance or TOLERANCES[row.element]
    for position, (got, file) in enumerate(zip(results, files, strict=True)):
        want = load(file)
        try:
            compare(got, want, tolerance)
        except WrongResult as error:
            if lenient and (row.work, position) == ("put_set", 2):
                # In PyTorch and Paddle, an overwritten value gets a gradient too.
                _, _, *ids, g = row.load(inputs)
                compare(got, g[tuple(ids)], tolerance)
            elif lenient and (row.work, position) == ("slice", 1):
                # Paddle stores only the entries inside the window.
                compare(got, want.multiply(want != 0), tolerance)
            else:
                raise WrongResult(f"result {position}: {error}") from None


def check_case(case, operands, got):
    """A case of the sweep, against NumPy and SciPy in the widest type."""
    wide = {"f": np.float64, "c": np.complex128}
    want = case.function(copy=False)(*(x.astype(wide.get(x.dtype.kind, x.dtype)) for x in operands))
    if got.shape != want.shape:
        raise WrongResult(f"its shape is {got.shape}, not {want.shape}")
    want = want.astype(np.result_type(want.dtype, float))
    want = want.tocsr().sorted_indices() if sp.issparse(want) else want
    compare(got, want, 2e-3 if case.dtype == "float16" else TOLERANCES["f32"])
