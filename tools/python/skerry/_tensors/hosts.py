"""The libraries that have tensors, and how a tensor's library is found."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .. import _core
from . import imports
from .patterns import Parts
from .types import Array, as_array, is_bfloat16, is_number


class Differentiable(Protocol):
    """One call of a function, as a framework's autograd sees it."""

    def forward(self, tensors: Sequence[Any]) -> tuple[Any, ...]: ...

    def backward(
        self, tensors: Sequence[Any] | None, needed: Sequence[bool], cotangents: Sequence[Any]
    ) -> list[Any]:
        """A gradient or None for each tensor, from a cotangent or None for each result.

        A host that does not guard its inputs need give them only for a gradient of higher order.
        """


class Host:
    """A library that has tensors. This one is NumPy, with SparseTensor beside it."""

    #: A framework's key in FRAMEWORKS.
    name = ""
    #: It has an autograd, and may free or move a tensor's memory while the tensor lives.
    is_framework = False
    #: Its autograd refuses a backward pass whose inputs have changed.
    guards_inputs = False
    #: Its autograd wants a cell's gradient on each repeat of the cell, and not once in all.
    repeats_gradients = False

    def split(self, tensor: Any) -> Array | Parts:
        """Shares the tensor's memory."""
        return as_array(tensor)

    def wrap(self, array: Array) -> Any:
        return array

    def join(self, parts: Parts, canonical: bool) -> Any:
        """None if the library has no such tensor."""
        return None

    def is_matrix(self, tensor: Any) -> bool:
        """Whether `*` is its matrix product."""
        return isinstance(tensor, np.matrix)

    def is_tracked(self, tensor: Any) -> bool:
        """Whether the library must hear of what is computed from it."""
        return False

    def takes_sparse_gradient(self, tensor: Any) -> bool:
        return False

    def get_gradient(self, tensor: Any) -> Any:
        """What its autograd has left on the tensor, or None."""
        return None

    def get_precision(self) -> object:
        """The setting, if any, that changes what the library's own ops give."""
        return None

    def hides_values(self, tensor: Any) -> bool:
        """Whether `split` gives only its type, and `record` alone reaches its values."""
        return False

    def can_record(self, tensor: Any) -> bool:
        """Whether `record` takes it. If not, it is a constant."""
        return True

    def record(self, call: Differentiable, tensors: Sequence[Any]) -> Sequence[Any]:
        """Makes the call as an op of the library's autograd."""
        raise NotImplementedError


NUMPY = Host()


@dataclass
class SciPy(Host):
    as_matrix: bool
    as_csc: bool = False

    def is_matrix(self, tensor: Any) -> bool:
        return self.as_matrix

    def split(self, tensor: Any) -> Parts:
        if tensor.ndim != 2 or tensor.format == "coo":
            tensor = tensor.tocoo(copy=False)
            return Parts("coo", tensor.shape, tensor.coords, as_array(tensor.data))
        if tensor.format not in ("csr", "csc"):
            tensor = tensor.tocsr()
        indices = tensor.indptr, tensor.indices
        return Parts(tensor.format, tensor.shape, indices, as_array(tensor.data)).trim()

    def join(self, parts: Parts, canonical: bool) -> Any:
        format, shape, indices, values = parts
        is_matrix = len(shape) == 2
        if values.ndim > 1 or values.dtype == np.float16 or is_bfloat16(values.dtype):
            return None
        if format != "coo" and not is_matrix:
            return None
        suffix = "matrix" if self.as_matrix and is_matrix else "array"
        arrays = (values, tuple(indices)) if format == "coo" else (values, *indices[::-1])
        tensor = getattr(imports.load("scipy.sparse"), f"{format}_{suffix}")(arrays, shape=shape)
        if canonical:
            tensor.has_canonical_format = True
        return tensor.tocsc() if self.as_csc and format == "csr" else tensor


#: By a framework's name, the module whose HOST serves its class Tensor. The top layer fills it.
FRAMEWORKS: dict[str, str] = {}
_framework_hosts: dict[type, Host] = {}
_unseen: list[Callable[..., Any]] = []


def find_host(value: object) -> Host | None:
    """None for what is no library's tensor."""
    kind = type(value)
    if kind is np.ndarray:
        return NUMPY
    if kind in _framework_hosts:
        return _framework_hosts[kind]
    # A library that has not been imported cannot have made it.
    scipy: Any = sys.modules.get("scipy.sparse")
    if issubclass(kind, (getattr(scipy, "sparray", ()), getattr(scipy, "spmatrix", ()))):
        tensor: Any = value
        return SciPy(isinstance(tensor, scipy.spmatrix), tensor.format == "csc")
    for name, module in FRAMEWORKS.items():
        if issubclass(kind, getattr(sys.modules.get(name), "Tensor", ())):
            return _framework_hosts.setdefault(kind, imports.load(module).HOST)
    return NUMPY if hasattr(kind, "__array__") or hasattr(kind, "__dlpack__") else None


def find_paused() -> list[str]:
    """The names of the frameworks whose autograd is off, as under `no_grad`."""
    return [
        name
        for name in FRAMEWORKS
        if not getattr(sys.modules.get(name), "is_grad_enabled", lambda: True)()
    ]


def call_unseen(function: Callable[..., Any], *arguments: Any) -> Any:
    """Within torch.compile, this package's code must be run and not traced."""
    if "torch._dynamo" not in sys.modules:
        return function(*arguments)
    if not _unseen:
        _unseen.append(sys.modules["torch"].compiler.disable(lambda f, *given: f(*given)))
    return _unseen[0](function, *arguments)


def check_untracked(host: Host, tensor: Any) -> None:
    if host.is_tracked(tensor):
        raise _core.Error(
            "a tensor that requires a gradient would lose it here; "
            "pass it to an op or a compiled function as it is, or detach it"
        )


def to_array(like: Any) -> Array:
    """An array that is safe to keep, from a dense tensor, a number or nested lists of them."""
    if isinstance(like, list | tuple):
        return np.asarray([x if is_number(x) else to_array(x) for x in like])
    host = find_host(like) or NUMPY
    check_untracked(host, like)
    array = host.split(like)
    if isinstance(array, Parts):
        raise TypeError(f"expected a dense tensor, but got a sparse {type(like).__name__}")
    return array.copy() if host.is_framework else array
