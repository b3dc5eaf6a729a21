"""Random numbers that follow from a key alone, on any CPU and any number of threads.

Each number is SplitMix64's output for its position, so it can be computed again wherever it is
needed. They are not fit for cryptography.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _ops as ops
from ._numpy.basics import (
    along,
    cast,
    fail_if,
    lay_along,
    require_integers,
    to_axis,
    to_size,
)
from ._numpy.shapes import broadcast_to
from ._tensors.types import FLOAT, DType, Tensor, kind_of, to_dtype
from ._tracing.attributes import to_extents
from ._tracing.scope import refuse
from ._tracing.tracer import Tracer
from ._transforms.eager import Extents, spelling

__all__ = [
    *("bernoulli", "bits", "categorical", "exponential", "fold_in", "gumbel", "key"),
    *("normal", "permutation", "randint", "split", "uniform"),
]

_GAMMA = 0x9E3779B97F4A7C15


def _mix(state: Tensor) -> Tensor:
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9
    state = (state ^ state >> 27) * 0x94D049BB133111EB
    return state ^ state >> 31


def _check(key: Tracer) -> Tracer:
    if key.ndim or key.dtype != np.uint64:
        raise refuse(f"a key comes from skerry.random.key or split, but this is {key._type}")
    return key


@spelling
def key(seed: Tracer) -> Tensor:
    """The key for an integer: a uint64 of rank 0. Use each key for one draw, or split it."""
    require_integers(seed, "seeds")
    return _check(_mix(ops.cast(seed, np.uint64) + _GAMMA))


@spelling
def fold_in(key: Tracer, data: Tracer) -> Tensor:
    """Another key for each integer, such as the number of a step."""
    require_integers(data, "the data that are folded in")
    # Apart from the key's own draws, which start at the key itself.
    return _mix(_mix(~_check(key)) + ops.cast(data, np.uint64) * _GAMMA)


@spelling
def split(key: Tracer, num: Extents = 2) -> Tensor:
    """A vector of `num` new keys."""
    return fold_in(key, ~ops.iota(num))


@spelling
def bits(key: Tracer, shape: Extents = ()) -> Tensor:
    """Uniform uint64."""
    extents = [*map(to_size, to_extents(shape))]
    counter = ops.constant(0, (), np.int64)
    for axis, extent in enumerate(extents):
        counter = counter * extent + lay_along(ops.iota(extent), axis, len(extents))
    return _mix(_check(key) + ops.cast(counter + 1, np.uint64) * _GAMMA)


def _to_float(dtype: Any) -> tuple[DType, DType]:
    """Also gives the type to compute in."""
    wanted = to_dtype(dtype)
    if kind_of(wanted) != FLOAT:
        raise refuse(f"this distribution gives floats, and not {wanted}")
    return wanted, np.dtype(np.float64 if wanted.itemsize == 8 else np.float32)


def _to_unit(draws: Tensor, dtype: DType, digits: int | None = None, offset: float = 0) -> Tensor:
    """In [0, 1), on a grid of as many `digits` as the type has, and `offset` steps up."""
    digits = digits or np.finfo(dtype).nmant + 1
    steps = ops.cast(ops.cast(draws >> 64 - digits, f"i{dtype.itemsize}"), dtype)
    return (steps + offset if offset else steps) * 2.0**-digits


def _to_open_unit(draws: Tensor, dtype: DType) -> Tensor:
    return _to_unit(draws, dtype, np.finfo(dtype).nmant, 0.5)


def _evaluate(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * x + coefficient
    return total


# The ops log and sin round differently from one CPU to the next. These two series do not.


def _log(x: Tensor) -> Tensor:
    """With x = 2ᵏ·m and m near 1, it is k·log 2 + 2·atanh((m − 1) / (m + 1))."""
    digits, integer = np.finfo(x.dtype).nmant, f"i{x.dtype.itemsize}"
    raw = ops.bitcast(x, integer)
    k = raw - int(np.array(math.sqrt(0.5), x.dtype).view(integer)) >> digits
    m = ops.bitcast(raw - (k << digits), x.dtype)
    s = (m - 1) / (m + 1)
    series = _evaluate(s * s, [2 / (2 * i + 1) for i in range(digits // 5 + 1)])
    return ops.cast(k, x.dtype) * math.log(2) + s * series


def _sin(x: Tensor) -> Tensor:
    """Within a quarter turn of 0."""
    terms = range(11 if x.dtype == np.float64 else 7)
    return x * _evaluate(x * x, [(-1) ** i / math.factorial(2 * i + 1) for i in terms])


def _spread(parameter: Tensor, draws: Tensor) -> Tensor:
    """A larger parameter is refused, since it would use a draw several times."""
    return broadcast_to(parameter, draws.shape) if parameter.ndim else parameter


@spelling
def uniform(
    key: Tracer,
    shape: Extents = (),
    dtype: Any = float,
    minval: Tracer | None = None,
    maxval: Tracer | None = None,
) -> Tensor:
    """From `minval` up to `maxval`, which are 0 and 1 by default."""
    dtype, wide = _to_float(dtype)
    digits = {"e": 11, "E": 8}.get(dtype.char)
    unit = _to_unit(bits(key, shape), wide, digits)
    if minval is None and maxval is None:
        return cast(unit, dtype)
    low, high = (
        _spread(ops.cast(usual if x is None else x, wide), unit)
        for x, usual in [(minval, 0), (maxval, 1)]
    )
    result = ops.cast(unit * (high - low) + low, dtype)
    # Rounding may reach the end, which is left out.
    return ops.select(result == ops.cast(high, dtype), ops.cast(low, dtype), result)


@spelling
def normal(key: Tracer, shape: Extents = (), dtype: Any = float) -> Tensor:
    """With mean 0 and variance 1, by Box and Muller's method."""
    dtype, wide = _to_float(dtype)
    first = bits(key, shape)
    second = _mix(first + _GAMMA) if wide.itemsize == 8 else first << 32
    radius = ops.sqrt(-2 * _log(_to_open_unit(first, wide)))
    return cast(radius * _sin((_to_open_unit(second, wide) - 0.5) * math.pi), dtype)


@spelling
def exponential(key: Tracer, shape: Extents = (), dtype: Any = float) -> Tensor:
    """With mean 1."""
    dtype, wide = _to_float(dtype)
    return cast(-_log(_to_open_unit(bits(key, shape), wide)), dtype)


@spelling
def gumbel(key: Tracer, shape: Extents = (), dtype: Any = float) -> Tensor:
    """Draws from the standard Gumbel distribution."""
    dtype, wide = _to_float(dtype)
    return cast(-_log(exponential(key, shape, wide)), dtype)


@spelling
def bernoulli(key: Tracer, p: Tracer | None = None, shape: Extents = None) -> Tensor:
    """True with probability `p`, or a half. By default it has the shape of `p`."""
    chance = ops.cast(0.5 if p is None else p, np.float64)
    fail_if(~((chance >= 0) & (chance <= 1)), "a probability is not between 0 and 1")
    draws = bits(key, chance.shape if shape is None else shape)
    bound = ops.cast(np.ceil(chance * 2.0**53), np.int64)
    return ops.cast(draws >> 11, np.int64) < _spread(bound, draws)


@spelling
def randint(
    key: Tracer, shape: Extents, minval: Tracer, maxval: Tracer, dtype: Any = int
) -> Tensor:
    """Integers from `minval` up to `maxval`. Each one's chance is even to within 2⁻⁶⁴."""
    for bound in minval, maxval:
        require_integers(bound, "the bounds")
    limits = np.iinfo(dtype)
    fail_if(maxval <= minval, "maxval must be above minval")
    fail_if(
        (minval < limits.min) | (maxval - 1 > limits.max), f"the bounds do not fit {limits.dtype}"
    )
    draws = bits(key, shape)
    low, high = (_spread(ops.cast(x, np.uint64), draws) for x in (minval, maxval))
    return ops.cast(low + ops.rem(draws, ops.maximum(high - low, 1)), dtype)


@spelling
def permutation(key: Tracer, x: Tracer, axis: int = 0) -> Tensor:
    """x shuffled along `axis`, or the integers below x if that is one."""
    if not x.ndim:
        return ops.argsort(bits(key, x))
    axis = to_axis(axis, x.ndim)
    return along(x, axis, ops.argsort(bits(key, x.shape[axis])))


@spelling
def categorical(key: Tracer, logits: Tracer, axis: int = -1) -> Tensor:
    """Positions along `axis`, with the chances that a softmax of the logits gives."""
    return (logits + gumbel(key, logits.shape, np.result_type(logits.dtype, np.float32))).argmax(
        axis
    )
