"""Linear systems, whose gradient is one more solve, and principal components."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _ops as ops
from . import random
from ._functions.batching import vmap
from ._functions.bodies import Body, add_call, compiled_outside, copy_of, trace_body
from ._lowrank import find_components
from ._numpy.basics import cast, convert, drop_axis, fail_if, insert_axis, to_floats
from ._numpy.registry import implements
from ._numpy.shapes import broadcast_to, joint_shape
from ._tensors.types import FLOAT, Tensor, TensorLike, kind_of, to_integers
from ._tracing.promotion import result_type
from ._tracing.scope import refuse
from ._tracing.sizes import least
from ._tracing.trace import get_trace
from ._tracing.tracer import Tracer, Traits
from ._transforms.eager import lift, spelling

__all__ = ["cg", "gmres", "pca_lowrank", "solve", "solve_triangular"]

Operator = TensorLike | Callable[[Any], Any]


def _solve_directly(op: Callable[[Tensor, Tensor], Tensor], a: Tracer, b: Tracer) -> Tensor:
    a, b = to_floats(a, ops.to_dense(b))
    if a.ndim < 2 or not b.ndim or (a.ndim == 2 and b.ndim < 3):
        return op(a, b)
    if b.ndim == 1:
        return drop_axis(_solve_directly(op, a, insert_axis(b, 1)), -1)
    if a.ndim == 2:
        return vmap(lambda rhs: _solve_directly(op, a, rhs))(b)
    batch = joint_shape(*(ops.constant(True, x.shape[:-2]) for x in (a, b)))
    return op(
        *(broadcast_to(x, batch + x.shape[-2:]) if x.format == "dense" else x for x in (a, b))
    )


@implements(np.linalg.solve)
@spelling
def solve(a: Tracer, b: Tracer) -> Tensor:
    """The x for which `a @ x` is b, which is a vector or has a column for each system.

    It takes Cholesky's factors if a is Hermitian and positive definite, and otherwise LU.
    Dense batches broadcast as in NumPy. A singular matrix is an error.
    """
    return _solve_directly(ops.solve, a, b)


@spelling
def solve_triangular(
    a: Tracer, b: Tracer, *, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False
) -> Tensor:
    """`solve` for the upper or the `lower` triangle of a. The other cells are not read.

    With `trans` "T" it solves for the transpose of that triangle, and with "C" for its adjoint.
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise refuse(f"trans must be 'N', 'T' or 'C', but is {trans!r}")
    if trans not in (0, "N"):
        a, lower = (a.conj() if trans in (2, "C") else a).mT, not lower
    return _solve_directly(lambda a, b: ops.solve_triangular(a, b, lower, unit_diagonal), a, b)


def _trace_operator(operator: Any, b: Tracer, name: str) -> Body:
    def apply(x: Tracer) -> list[Tracer]:
        y = lift(operator(x) if callable(operator) else ops.matmul(operator, x))
        if not y._may_match(b) or y.format != "dense":
            raise refuse(f"{name} must keep the type {b._type} of b, but gives {y._type}")
        return [y]

    return trace_body([copy_of(b)], apply)


def _iterate(name: str, a: Any, b: Any, x0: Any, m: Any, **options: Any) -> Tensor:
    matrices = [lift(x) for x in (a, m) if x is not None and not callable(x)]
    b, *matrices = to_floats(ops.to_dense(b), *matrices)
    if callable(a):
        (image,) = trace_body([copy_of(b)], lambda x: [a(x)]).outputs
        b, *matrices = convert(result_type(b, image), b, *matrices)
    a = a if callable(a) else matrices[0]
    m = m if m is None or callable(m) else matrices[-1]
    guess = [] if x0 is None else convert(b.dtype, lift(x0))
    if not callable(a) and b.ndim == 2:

        def solve_one(column: Tracer, start: Tracer | None = None) -> Tensor:
            return _iterate(name, a, column, start, m, **options)

        return vmap(solve_one, 1, 1)(b, *guess)

    attributes = {
        key: float(x) if key.endswith("tol") else to_integers([x], key)[0]
        for key, x in options.items()
        if x is not None
    }
    bodies = {"callee": _trace_operator(a, b, "A")}
    if m is not None:
        bodies["preconditioner"] = _trace_operator(m, b, "M")
    (value,) = add_call(name, [b, *guess], {**attributes, "guess": bool(guess)}, (), **bodies)
    return Tracer(get_trace(), value, Traits())


@compiled_outside("rtol", "atol", "maxiter")
def cg(
    A: Operator,
    b: TensorLike,
    x0: TensorLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Operator | None = None,
) -> Tensor:
    """The x for which `A @ x` is b, by conjugate gradients. A is Hermitian and positive definite.

    A and M, which is about the inverse of A, are matrices or linear functions. It ends once the
    residual's norm is within `rtol` times that of b, or `atol`. It is an error if `maxiter` steps
    do not get there, by default ten for each unknown.
    """
    return _iterate("cg", A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter)


@compiled_outside("rtol", "atol", "restart", "maxiter")
def gmres(
    A: Operator,
    b: TensorLike,
    x0: TensorLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = 20,
    maxiter: int | None = None,
    M: Operator | None = None,
) -> Tensor:
    """As `cg`, for any regular A. `maxiter` counts cycles of `restart` steps."""
    return _iterate("gmres", A, b, x0, M, rtol=rtol, atol=atol, restart=restart, maxiter=maxiter)


@spelling
def pca_lowrank(
    a: Tracer, q: int | None = None, center: bool = True, niter: int = 2, key: Tracer | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """U, S and V, for which `U * S @ V.T` is about a, less its columns' means if `center`.

    They have q components, by default up to 6, which `niter` more passes over a refine from a
    start that `key` draws. A sparse a is never made dense. Past a's rank, the components are 0.
    Where values of S tie, U and V have no derivative.
    """
    (a,) = to_floats(a)
    if a.ndim != 2 or kind_of(a.dtype) != FLOAT:
        raise refuse(f"expected a real matrix, but got {a._type}")
    if niter < 0 or (q or 0) < 0:
        raise refuse(f"q and niter must not be negative, but are {q} and {niter}")
    most = least(*a.shape)
    if q is not None:
        fail_if(ops.compare(q, most, "gt"), "q is greater than an extent of the matrix")
    shape = least(most, 6) if q is None else q, a.shape[1]
    wide = cast(a, np.float64)
    start = random.normal(random.key(0) if key is None else key, shape)
    # In units of the greatest value, no square overflows.
    unit = ops.stop_gradient(abs(wide if a.format == "dense" else wide.data).max(initial=1e-300))
    wide = wide / unit
    u, s, v = find_components(wide, start, wide.mean(0) if center else None, niter)
    return cast(u, a.dtype), cast(s * unit, a.dtype), cast(v, a.dtype)
