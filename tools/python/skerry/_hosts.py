"""Other libraries' tensors, on their way into a call and out of it.

Compiled code takes and gives native tensors: NumPy arrays and SparseTensors.
"""

from __future__ import annotations

import importlib
import sys
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core, _sparse, _tracer
from ._patterns import Parts, attach, block_of, make_pattern
from ._types import Array, TensorType, is_bfloat16, is_number, to_array


class Host:
    """A library that has tensors. This one is NumPy, with SparseTensor beside it."""

    def split(self, tensor: Any) -> Array | Parts:
        """Shares the tensor's memory."""
        return to_array(tensor)

    def is_trained(self, tensor: Any) -> bool:
        """Whether the library's autograd wants its gradient."""
        return False

    def wrap(self, array: Array) -> Any:
        return array

    def join(self, parts: Parts, canonical: bool) -> Any:
        """None if the library has no such tensor."""
        return None


NUMPY = Host()


@dataclass
class SciPy(Host):
    as_matrix: bool
    as_csc: bool = False

    def split(self, tensor: Any) -> Parts:
        if tensor.ndim != 2 or tensor.format == "coo":
            tensor = tensor.tocoo(copy=False)
            return Parts("coo", tensor.shape, tensor.coords, tensor.data)
        if tensor.format not in ("csr", "csc"):
            tensor = tensor.tocsr()
        return Parts(tensor.format, tensor.shape, (tensor.indptr, tensor.indices), tensor.data)

    def join(self, parts: Parts, canonical: bool) -> Any:
        import scipy.sparse

        format, shape, indices, values = parts
        is_matrix = len(shape) == 2
        if values.ndim > 1 or values.dtype == np.float16 or is_bfloat16(values.dtype):
            return None
        if format != "coo" and not is_matrix:
            return None
        suffix = "matrix" if self.as_matrix and is_matrix else "array"
        arrays = (values, tuple(indices)) if format == "coo" else (values, *indices[::-1])
        tensor = getattr(scipy.sparse, f"{format}_{suffix}")(arrays, shape=shape)
        if canonical:
            tensor.has_canonical_format = True
        return tensor.tocsc() if self.as_csc and format == "csr" else tensor


class Layout(NamedTuple):
    """The order of a caller's entries. It has its own copies of the indices, and no values."""

    parts: Parts
    pattern: _core.Pattern

    def matches(self, parts: Parts) -> bool:
        own = self.parts
        return (own.format, own.shape, len(own.indices)) == (
            parts.format,
            parts.shape,
            len(parts.indices),
        ) and all(
            a.dtype == b.dtype and np.array_equal(a, b)
            for a, b in zip(own.indices, parts.indices, strict=True)
        )


#: By the id of a tensor, as long as that lives.
_layouts: dict[int, tuple[weakref.ref[Any], Layout]] = {}


def _remember(tensor: Any, layout: Layout) -> None:
    key, forget = id(tensor), _layouts.pop
    _layouts[key] = weakref.ref(tensor, lambda _: forget(key, None)), layout


def _find_layout(tensor: Any, parts: Parts) -> Layout:
    known = _layouts.get(id(tensor))
    # The indices may have been changed in place since.
    if known and known[1].matches(parts):
        return known[1]
    own = parts._replace(indices=[np.array(array) for array in parts.indices], values=np.empty(0))
    layout = Layout(own, make_pattern(own))
    _remember(tensor, layout)
    return layout


@dataclass
class Argument:
    """A caller's tensor: its native form, and what it takes to answer in kind."""

    #: An array, a SparseTensor or a Python number.
    native: Any
    host: Host = NUMPY
    layout: Layout | None = None

    @property
    def is_sparse(self) -> bool:
        return isinstance(self.native, _sparse.SparseTensor)

    @property
    def type(self) -> TensorType:
        if self.is_sparse:
            stored: _core.Stored = self.native._stored
            return stored.type
        array = np.asarray(self.native)
        return TensorType(array.dtype, array.shape)

    @property
    def native_shape(self) -> tuple[int, ...]:
        return tuple(self.native.shape) if self.is_sparse else np.shape(self.native)

    def copy(self) -> Argument:
        if self.is_sparse:
            return replace(self, native=self.native.with_values(self.native.values.copy()))
        return self if is_number(self.native) else replace(self, native=self.native.copy())

    def shares_pattern(self, other: _sparse.SparseTensor) -> bool:
        return self.is_sparse and other._stored.pattern.is_same(self.native._stored.pattern)

    def holds(self, other: Any) -> bool:
        """Whether `other` is the same native tensor, bit for bit."""
        if self.type != Argument(other).type:
            return False
        if not self.is_sparse:
            return bool(self.native.tobytes() == other.tobytes())
        return self.shares_pattern(other) and self.native.values.tobytes() == other.values.tobytes()


def _find_host(tensor: Any) -> Host:
    # A library that has not been imported cannot have made the tensor.
    scipy = sys.modules.get("scipy.sparse")
    if scipy and scipy.issparse(tensor):
        return SciPy(isinstance(tensor, scipy.spmatrix), tensor.format == "csc")
    for name in ("torch", "paddle"):
        if name in sys.modules and isinstance(tensor, sys.modules[name].Tensor):
            host: Host = importlib.import_module(f".{name}", __package__)._HOST
            return host
    if isinstance(tensor, _tracer.Tracer):
        raise TypeError(f"{tensor!r} is used outside the call that traced it")
    if not hasattr(tensor, "__array__") and not hasattr(tensor, "__dlpack__"):
        raise TypeError(
            f"a {type(tensor).__name__} is no tensor, number, tuple, list or dict; "
            "name it in jit's static_argnums, or bind it with functools.partial"
        )
    return NUMPY


def to_argument(tensor: Any) -> Argument:
    if isinstance(tensor, _sparse.SparseTensor):
        return Argument(tensor)
    if is_number(tensor):
        if isinstance(tensor, int) and not -(2**63) <= tensor < 2**63:
            raise _core.Error(f"the integer {tensor} does not fit 64 bits")
        return Argument(tensor)
    host = _find_host(tensor)
    parts = host.split(tensor)
    if not isinstance(parts, Parts):
        return Argument(to_array(parts), host)
    layout = _find_layout(tensor, parts)
    stored = attach(layout.pattern, parts.values, block_of(parts))
    return Argument(_sparse.wrap(stored), host, layout)


def answer(
    results: Sequence[Any],
    gradients: Sequence[int | None],
    arguments: Sequence[Argument],
    host: Host | None = None,
) -> list[Any]:
    """Native results as the caller's kind, or as `host`'s. `gradients` point into `arguments`."""
    framework = next((x.host for x in arguments if type(x.host) not in (Host, SciPy)), NUMPY)
    answers = []
    for result, position in zip(results, gradients, strict=True):
        source = None if position is None else arguments[position]
        if isinstance(result, np.ndarray):
            answers.append((host or (source.host if source else framework)).wrap(result))
            continue
        source = source or next((x for x in arguments if _lines_up(x, result)), None)
        kind = source or next((x for x in arguments if x.is_sparse), None)
        chosen = host or (kind.host if kind else framework)
        layout = source.layout if source and source.host is chosen else None
        answers.append(_answer_sparse(result, chosen, layout))
    return answers


def _lines_up(argument: Argument, result: _sparse.SparseTensor) -> bool:
    # Only a gradient may be copied to each of several repeated entries.
    repeats = argument.layout and argument.layout.pattern.given_count != result.nnz
    return argument.shares_pattern(result) and not repeats


def _answer_sparse(result: _sparse.SparseTensor, host: Host, layout: Layout | None) -> Any:
    if host is NUMPY:
        return result
    if layout is None:
        tensor = host.join(_sparse.parts_of(result), canonical=True)
    else:
        in_order = layout.pattern.given_in_order
        values = result.values if in_order else result._stored.copy_as_given(layout.pattern)
        indices = [array.copy() for array in layout.parts.indices]
        tensor = host.join(Parts(layout.parts.format, result.shape, indices, values), in_order)
        if tensor is not None:
            _remember(tensor, layout)
    return result if tensor is None else tensor
