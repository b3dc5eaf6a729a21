"""How a spelling becomes a NumPy function, an operator or a method."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from .._tensors.types import Operand
from .._tracing.tracer import Tracer, Traits

F = TypeVar("F", bound=Callable[..., Any])
_spellings: dict[Any, Callable[..., Any]] = {}


def implements(*functions: Any) -> Callable[[F], F]:
    """NumPy's `functions` call it when an argument is traced, or is a SparseTensor."""

    def register(spelling: F) -> F:
        _spellings.update(dict.fromkeys(functions, spelling))
        return spelling

    return register


def method(name: str, of: type = Operand) -> Callable[[F], F]:
    def register(spelling: F) -> F:
        setattr(of, name, spelling)
        return spelling

    return register


def attribute(name: str) -> Callable[[F], F]:
    def register(spelling: F) -> F:
        setattr(Operand, name, property(spelling))
        return spelling

    return register


def operator(name: str, of: type = Operand) -> Callable[[F], F]:
    """A binary operator, such as "add", with its reflection."""

    def register(spelling: F) -> F:
        setattr(of, f"__{name}__", lambda x, y: spelling(x, y))
        setattr(of, f"__r{name}__", lambda x, y: spelling(y, x))
        return spelling

    return register


def refuse_matrix(what: str, instead: str, *operands: Tracer) -> None:
    if any(x._traits.matrix for x in operands):
        raise TypeError(
            f"{what} has a meaning of its own for a np.matrix or spmatrix; use {instead}, "
            "or pass an array such as a csr_array"
        )


def _find(function: Any, name: str) -> Callable[..., Any]:
    if function not in _spellings:
        raise TypeError(f"Skerry cannot trace {name}; write it with Skerry's ops")
    return _spellings[function]


def _make_firm(result: Any) -> Any:
    """What NumPy computes from Python's numbers has a type of its own."""
    if isinstance(result, Tracer) and result._traits.weak:
        return Tracer(result._scope, result._value, Traits())
    return result


@method("__array_ufunc__")
def _call_ufunc(_: Any, ufunc: Any, how: str, *operands: Any, **options: Any) -> Any:
    if how != "__call__" or options:
        detail = f"{how}()" if how != "__call__" else f"{', '.join(options)}="
        raise TypeError(f"Skerry cannot trace the ufunc {ufunc.__name__} with {detail}")
    return _make_firm(_find(ufunc, f"the ufunc {ufunc.__name__}")(*operands))


@method("__array_function__")
def _call_function(_: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    spelling = _find(function, f"{function.__module__}.{function.__name__}")
    return _make_firm(spelling(*args, **kwargs))
