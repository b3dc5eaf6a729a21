"""The order of another library's sparse entries, remembered from call to call."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _core
from .patterns import Parts, make_pattern
from .types import Array


@dataclass(eq=False)
class Layout:
    #: With its own copies of the indices, and no values.
    parts: Parts
    pattern: _core.Pattern
    fingerprint: object
    _order: Array | None = None

    @property
    def has_repeats(self) -> bool:
        return self.pattern.given_count != self.pattern.nnz

    def find_order(self) -> Array:
        """For each of the caller's entries, its position in row-major order."""
        if self._order is None:
            positions = self.pattern.attach(np.arange(self.pattern.nnz), True)
            self._order = positions.copy_as_given(self.pattern)
        return self._order


#: By the id of a tensor, as long as that lives.
_layouts: dict[int, tuple[weakref.ref[Any], Layout]] = {}


def remember(tensor: Any, layout: Layout) -> None:
    key, forget = id(tensor), _layouts.pop
    _layouts[key] = weakref.ref(tensor, lambda _: forget(key, None)), layout


def find_layout(tensor: Any, parts: Parts) -> Layout:
    known = _layouts.get(id(tensor))
    # The indices may have been changed in place since.
    fingerprint = parts.format, parts.shape, *map(_core.digest, parts.indices)
    if known and known[1].fingerprint == fingerprint:
        return known[1]
    own = parts._replace(indices=[np.array(array) for array in parts.indices], values=np.empty(0))
    layout = Layout(own, make_pattern(own), fingerprint)
    remember(tensor, layout)
    return layout
