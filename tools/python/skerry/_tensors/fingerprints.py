"""Telling whether a tensor of any library has changed, without keeping a copy."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .hosts import NUMPY, find_host
from .patterns import Parts
from .sparse import SparseTensor
from .types import is_masked


def is_tensor(value: object) -> bool:
    return isinstance(value, SparseTensor) or find_host(value) is not None


def fingerprint(tensor: Any) -> object:
    """Equal to an earlier one only if the tensor's type and contents are as they were."""
    if type(tensor) is np.ndarray:
        return _core.digest(tensor)
    if isinstance(tensor, SparseTensor):
        return tensor.shape, *map(_core.digest, (*tensor.indices, tensor.values))
    if is_masked(tensor):
        return _core.digest(tensor.data), _core.digest(tensor.mask)
    host = find_host(tensor) or NUMPY
    if host.hides_values(tensor):
        return object()
    parts = host.split(tensor)
    if isinstance(parts, Parts):
        return parts.format, parts.shape, *map(_core.digest, (*parts.indices, parts.values))
    return _core.digest(np.asarray(parts))
