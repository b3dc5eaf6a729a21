"""A caller's tensors, on their way into a call and out of it.

Compiled code takes and gives native tensors: NumPy's arrays and scalars, Python's numbers, and
SparseTensors.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _core
from . import sparse
from .hosts import NUMPY, Host, SciPy, find_host
from .layouts import Layout, find_layout, remember
from .patterns import Parts, attach, block_of
from .sparse import SparseTensor
from .types import Array, TensorType, with_known_dtype


class Mark:
    """Bits for what an argument means beyond its type. A function is traced for each set."""

    #: From `_core.number_mark`: one of Python's numbers, and one beyond float32's normal range.
    NUMBER, EXTREME = 1, 2
    #: A np.matrix or spmatrix.
    MATRIX = 4
    #: Its entries are unique, but not in row-major order.
    REORDERED = 8
    #: It is in the format CSC.
    BY_COLUMNS = 16
    #: From `_core.flip`: a column-major array, held as its transpose.
    TRANSPOSED = 32
    #: An array that the call may write over.
    DONATED = 64
    #: A table whose framework takes its gradient as the rows that are not 0.
    SPARSE_GRADIENT = 128


@dataclass(slots=True)
class Argument:
    """A caller's tensor: its native form, and what it takes to answer in kind."""

    native: Any
    mark: int = 0
    host: Host = NUMPY
    layout: Layout | None = None
    #: A framework's own tensor.
    tensor: Any = None

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.native, SparseTensor)

    @property
    def is_tracked(self) -> bool:
        return self.tensor is not None and self.host.is_tracked(self.tensor)

    @property
    def type(self) -> TensorType:
        if self.is_sparse:
            stored: _core.Stored = self.native._stored
            return stored.type
        array = np.asarray(self.native)
        return TensorType(array.dtype, array.shape)

    @property
    def values(self) -> Array:
        return np.asarray(self.native.values if self.is_sparse else self.native)

    def copy(self) -> Argument:
        """Its present values as compiled code takes them, which no autograd follows."""
        if self.mark & Mark.NUMBER:
            return self
        values = self.values.copy()
        native = self.native.with_values(values) if self.is_sparse else values
        mark = self.mark & ~(Mark.TRANSPOSED | Mark.DONATED | Mark.SPARSE_GRADIENT)
        return replace(self, native=native, mark=mark, tensor=None)

    def shares_pattern(self, other: SparseTensor) -> bool:
        return self.is_sparse and other._stored.pattern.is_same(self.native._stored.pattern)


def to_argument(value: Any) -> Argument:
    kind = type(value)
    if kind is Argument:
        argument: Argument = value
        return argument
    if kind is SparseTensor:
        return Argument(value)
    if mark := _core.number_mark(value):
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise _core.Error(f"the integer {value} does not fit 64 bits")
        return Argument(value, mark)
    host = find_host(value)
    if host is None:
        raise TypeError(
            f"a {type(value).__name__} is no tensor, number, tuple, list or dict; "
            "name it in jit's static_argnums, or bind it with functools.partial"
        )
    parts, tensor = host.split(value), value if host.is_framework else None
    if tensor is None and host.is_matrix(value):
        mark = Mark.MATRIX
    if isinstance(parts, Parts):
        layout = find_layout(value, parts)
        if not layout.pattern.given_in_order and not layout.has_repeats:
            mark |= Mark.REORDERED
        if parts.format == "csc":
            mark |= Mark.BY_COLUMNS
        stored = attach(layout.pattern, parts.values, block_of(parts))
        return Argument(sparse.wrap(stored), mark, host, layout, tensor)
    if tensor is not None and host.takes_sparse_gradient(tensor):
        mark |= Mark.SPARSE_GRADIENT
    return Argument(with_known_dtype(parts), mark, host, None, tensor)


def to_parameter(value: Any, donated: bool = False) -> Argument:
    """Likewise for one that a function is called with, and so can be traced for."""
    argument = to_argument(value)
    if argument.native is value:
        argument.native, mark = _core.flip(value)
        if donated and not mark and type(value) is np.ndarray and value.flags.writeable:
            mark = Mark.DONATED
        argument.mark |= mark
    return argument


def answer(
    results: Sequence[Any],
    gradients: Sequence[int | None],
    arguments: Sequence[Argument],
    host: Host | None = None,
    by_rows: Container[int] = (),
) -> list[Any]:
    """Native results as the caller's kind, or as `host`'s. `gradients` point into `arguments`.

    The results at the positions `by_rows` never take the order of a CSC or unsorted argument.
    """
    framework, answers = NUMPY, []
    for argument in arguments:
        if argument.host.is_framework:
            framework = argument.host
            break
    for result, position in zip(results, gradients, strict=True):
        source = None if position is None else arguments[position]
        if isinstance(result, np.ndarray):
            answers.append((host or (source.host if source else framework)).wrap(result))
            continue
        ruled_out = Mark.BY_COLUMNS | Mark.REORDERED if len(answers) in by_rows else 0
        alike = (x for x in arguments if not x.mark & ruled_out and _lines_up(x, result))
        source = source or next(alike, None)
        kind = source or next((x for x in arguments if x.is_sparse), None)
        chosen = host or (kind.host if kind else framework)
        layout = source.layout if source and source.host is chosen else None
        if ruled_out and isinstance(chosen, SciPy):
            chosen = SciPy(chosen.as_matrix)
        answers.append(_answer_sparse(result, chosen, layout))
    return answers


def _lines_up(argument: Argument, result: SparseTensor) -> bool:
    # Only a gradient may be copied to each of several repeated entries.
    return argument.shares_pattern(result) and not (argument.layout and argument.layout.has_repeats)


def _answer_sparse(result: SparseTensor, host: Host, layout: Layout | None) -> Any:
    if host is NUMPY:
        return result
    if layout is None:
        tensor = host.join(sparse.parts_of(result), canonical=True)
    else:
        in_order = layout.pattern.given_in_order
        values = result.values if in_order else result._stored.copy_as_given(layout.pattern)
        indices = [array.copy() for array in layout.parts.indices]
        tensor = host.join(Parts(layout.parts.format, result.shape, indices, values), in_order)
        if tensor is not None:
            remember(tensor, layout)
    return result if tensor is None else tensor
