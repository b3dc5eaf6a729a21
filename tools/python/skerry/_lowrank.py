"""Principal components, by the randomized method of Halko, Martinsson and Tropp (2011)."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _ops as ops
from ._functions.loops import fori_loop, while_loop
from ._tensors.types import Tensor
from ._tracing.tracer import Tracer

#: Rotations converge quadratically, in about ten sweeps.
_MOST_SWEEPS = 60


def _decompose(rows: Tracer) -> tuple[Tensor, Tensor, Tensor]:
    """u, s and v with orthonormal rows, for which `rows` is `u.T @ (s[:, None] * v)`.

    By Hestenes's method, which rotates pairs of rows until all are orthogonal. In a round, each
    row has one partner or none. A row of v whose s is 0 is zeros.
    """
    count, eps = rows.shape[0], np.finfo(rows.dtype).eps
    numbers = ops.iota(count)

    def take_round(turn: Tensor, state: Any) -> Any:
        x, u, worst = state
        partners = (turn - numbers) % count
        squares, inner = np.vecdot(x, x), np.vecdot(x, x[partners])
        scale = ops.stop_gradient(np.sqrt(squares) * np.sqrt(squares[partners]))
        # What is only rounding would never become orthogonal.
        floor = ops.stop_gradient(squares.max(initial=0) * eps**2)
        is_pair = (partners != numbers) & (np.minimum(squares, squares[partners]) > floor)
        gap = squares[partners] - squares
        gap = np.where(gap == 0, np.sign(partners - numbers).astype(gap.dtype) * eps * scale, gap)
        angle = np.where(is_pair, np.arctan(2 * inner / gap) / 2, 0)
        # Between rows that tie any angle will do, and its slope would be only rounding.
        is_tie = abs(gap) + abs(inner) < eps**0.5 * scale
        angle = np.where(is_tie, ops.stop_gradient(angle), angle)[:, None]
        x, u = (np.cos(angle) * z - np.sin(angle) * z[partners] for z in (x, u))
        return x, u, np.maximum(worst, np.where(is_pair, abs(inner) / scale, 0).max(initial=0))

    def sweep(state: Any) -> Any:
        *factors, worst, sweeps = state
        return *fori_loop(0, count, take_round, (*factors, np.zeros_like(worst))), sweeps + 1

    identity = ops.cast(numbers[:, None] == numbers, rows.dtype)
    x, u, _, _ = while_loop(
        lambda state: (state[2] > 100 * eps) & (state[3] < _MOST_SWEEPS),
        sweep,
        (rows, identity, np.ones((), rows.dtype), 0),
    )
    sizes = np.linalg.norm(x, axis=1)
    order = np.argsort(-sizes)
    sizes = np.where(sizes > eps * sizes.max(initial=0), sizes, 0 * sizes)[order]
    v = np.where(sizes[:, None] == 0, 0, x[order] / sizes[:, None])
    # This changes no value, but keeps rows that tie orthogonal to first order.
    return u[order], sizes, 1.5 * v - 0.5 * (v @ v.T) @ v


def find_components(
    a: Tracer, start: Tracer, means: Tracer | None, steps: int
) -> tuple[Tensor, Tensor, Tensor]:
    """U, S and V of a less the `means` of its columns. `start` has a random row for each."""

    def apply(rows: Tensor) -> Tensor:
        image = (a @ rows.T).T
        return image if means is None else image - (rows @ means)[:, None]

    def apply_transposed(rows: Tensor) -> Tensor:
        image = rows @ a
        return image if means is None else image - rows.sum(1)[:, None] * means

    def refine(_: Tensor, basis: Tensor) -> Tensor:
        return _decompose(apply(_decompose(apply_transposed(basis))[2]))[2]

    basis = fori_loop(0, steps, refine, _decompose(apply(start))[2])
    u, sizes, v = _decompose(apply_transposed(basis))
    return (u @ basis).T, sizes, v.T
