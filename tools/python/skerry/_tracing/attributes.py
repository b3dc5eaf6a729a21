"""From what a caller passes for an op's attributes and result type, to plain immutable values."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from .. import _core
from .._tensors.types import to_dtype, to_integers, to_shape
from .sizes import Extent, Size, fix
from .trace import ResultChoice
from .tracer import Tracer


def to_attribute(name: str, kind: str, value: Any) -> Any:
    if isinstance(value, Tracer) and value._traits.literal is not None:
        value = value._traits.literal
    value = fix(value)
    if kind == "integer":
        return to_integers([value], name)[0]
    if kind == "flag":
        return bool(value)
    if kind == "integers":
        return to_integers(value, name)
    if kind == "string" and isinstance(value, str):
        return value
    if kind == "scalar" and isinstance(value, numbers.Real | np.bool_):
        if isinstance(value, numbers.Integral | np.bool_) and -(2**63) <= int(value) < 2**63:
            return int(value)
        return float(value)
    wanted = "a string" if kind == "string" else "a real number that is not traced"
    raise TypeError(f"{name} must be {wanted}, but is {value!r}")


def to_choice(
    dtype: Any = None,
    format: Any = None,
    index_dtype: Any = None,
    dense_dims: Any = 0,
    shape: Any = None,
) -> ResultChoice:
    if format not in (None, "dense", "csr", "coo"):
        raise _core.Error(f"format must be 'dense', 'csr' or 'coo', but is {format!r}")
    (dense_dims,) = to_integers(dense_dims, "dense_dims")
    if dense_dims < 0 or (dense_dims and format != "coo"):
        raise _core.Error(f"a {format or 'dense'} tensor cannot have {dense_dims} dense axes")
    if index_dtype is not None and (index_dtype := to_dtype(index_dtype)) not in ("i4", "i8"):
        raise _core.Error(f"indices must be int32 or int64, but are {index_dtype}")
    return ResultChoice(
        None if dtype is None else to_dtype(dtype),
        format,
        index_dtype,
        dense_dims,
        None if shape is None else to_extents(shape),
    )


def to_extents(shape: Any) -> tuple[Extent, ...]:
    """One extent or several. Those that are traced stay so."""
    is_one = (
        type(shape) is Size
        or isinstance(shape, Tracer)
        and not shape.ndim
        or not np.iterable(shape)
    )
    extents = [shape] if is_one else shape
    return tuple(
        x if type(x) is Size or isinstance(x, Tracer) else to_shape([x])[0] for x in extents
    )
