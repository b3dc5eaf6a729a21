"""Sparing a call the conversion of a closed-over SciPy matrix that has not changed."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._core import Access, Check
from .._tensors.arguments import Argument
from .._tensors.hosts import SciPy
from .watcher import Link


def link_to_native(matrix: Any, argument: Argument) -> list[Link] | None:
    """Links that hold while `argument` stands for `matrix`. The last gives its native form."""
    if not isinstance(argument.host, SciPy) or matrix is argument:
        return None
    if matrix.format not in ("csr", "csc", "coo"):
        return None
    links = [
        Link(0, Access.ROOT, matrix),
        Link(0, Access.ATTRIBUTE, "_shape", Check.SAMENESS, matrix.shape),
    ]

    def watch(parent: int, access: Access, key: Any, array: Any) -> None:
        links.append(Link(parent, access, key, Check.DIGEST, _core.digest(array)))

    if matrix.format == "coo":
        links.append(Link(0, Access.ATTRIBUTE, "coords"))
        for axis, coordinates in enumerate(matrix.coords):
            watch(2, Access.ITEM, axis, coordinates)
    else:
        watch(0, Access.ATTRIBUTE, "indptr", matrix.indptr)
        watch(0, Access.ATTRIBUTE, "indices", matrix.indices)
    if argument.values.ctypes.data == matrix.data.ctypes.data:
        links.append(Link(0, Access.ATTRIBUTE, "data", Check.IDENTITY, matrix.data))
    else:
        watch(0, Access.ATTRIBUTE, "data", matrix.data)
    return [*links, Link(0, Access.ROOT, argument.native)]
