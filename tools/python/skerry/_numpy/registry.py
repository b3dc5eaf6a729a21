"""How a spelling becomes a NumPy function, an operator or a method."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .. import _ops as ops
from .._tensors.types import Operand
from .._tracing.scope import describe
from .._tracing.tracer import Tracer, Traits

F = TypeVar("F", bound=Callable[..., Any])
#: By a function of NumPy's, a ufunc and the name of its method, or a name in scipy.special.
SPELLINGS: dict[Any, Callable[..., Any]] = {}
#: Options that are ignored, as they concern only where and how NumPy would store the result.
_IDLE = {"casting", "copy", "device", "like", "subok"}
_AT = "x.at[...], which gives a changed copy"
#: For some of what cannot be traced, the nearest thing that can.
_INSTEAD = {
    **dict.fromkeys(["copyto", "fill", "fill_diagonal", "place", "put", "put_along_axis"], _AT),
    **dict.fromkeys(["putmask", "setdiag", "at"], _AT),
    **dict.fromkeys(["histogram", "histogram2d", "histogramdd"], "np.digitize and np.bincount"),
    **dict.fromkeys(["argpartition", "partition"], "np.sort, np.argsort or skerry.top_k"),
    **dict.fromkeys(["item", "tolist"], "the tensor itself, or return it from the function"),
    **dict.fromkeys(["where", "piecewise"], "np.where"),
    **dict.fromkeys(["delete", "insert"], "slices and np.concatenate"),
    "eliminate_zeros": "skerry.prune(a)",
    "out": "its result, `y = y + x` for `+=` on a NumPy array, or x.at[...]",
    "tocsc": "to_scipy().tocsc()",
    "reduceat": "skerry.segment_sum, segment_max or segment_min",
}
#: What gives views of its first argument, or of each, in NumPy and SciPy.
_VIEWS = {
    *("T", "mT", "matrix_transpose", "moveaxis", "swapaxes", "transpose"),
    *("atleast_1d", "atleast_2d", "atleast_3d", "expand_dims", "ravel", "reshape", "squeeze"),
    *("array_split", "dsplit", "hsplit", "split", "vsplit", "flip", "fliplr", "flipud"),
    *("asanyarray", "asarray", "broadcast_arrays", "broadcast_to", "diag", "diagonal"),
    *("imag", "real", "view", "asformat", "data", "tocoo", "tocsc", "tocsr"),
}


def _set_memory(name: str, args: Any, result: Any) -> Any:
    """So that `+=` knows which tensors a change would reach."""
    if type(result) in (list, tuple):
        each = name == "broadcast_arrays" or name.startswith("atleast_")
        return type(result)(_set_memory(name, args[i * each :], x) for i, x in enumerate(result))
    if not isinstance(result, Tracer):
        return result
    is_view = name in _VIEWS and args and isinstance(args[0], Tracer) and args[0].ndim
    return result._copy(args[0]._memory if is_view else None)


def implements(*functions: Any) -> Callable[[F], F]:
    """NumPy's `functions` call it when an argument is traced, or is a SparseTensor."""

    def register(spelling: F) -> F:
        SPELLINGS.update(dict.fromkeys(functions, spelling))
        return spelling

    return register


def method(name: str, of: type = Operand) -> Callable[[F], F]:
    def register(spelling: F) -> F:
        def call(*args: Any, **kwargs: Any) -> Any:
            return _set_memory(name, args, _call(f"the method {name}", spelling, args, kwargs))

        setattr(of, name, call)
        return spelling

    return register


def attribute(name: str, of: type = Operand) -> Callable[[F], F]:
    def register(spelling: F) -> F:
        def refuse_change(*_: Any) -> None:
            instead = "skerry.with_values" if name == "data" else "a new tensor"
            raise AttributeError(describe(f"the attribute {name} cannot be set; use {instead}"))

        setattr(of, name, property(lambda x: _set_memory(name, [x], spelling(x)), refuse_change))
        return spelling

    return register


def operator(name: str, of: type = Operand) -> Callable[[F], F]:
    """A binary operator, such as "add", with its reflection."""

    def register(spelling: F) -> F:
        setattr(of, f"__{name}__", lambda x, y: spelling(x, y))
        setattr(of, f"__r{name}__", lambda x, y: spelling(y, x))
        return spelling

    return register


def both(function: Any, *aliases: Any) -> Callable[[F], F]:
    """A function of NumPy's, and the method of the same name."""
    return lambda spelling: method(function.__name__)(implements(function, *aliases)(spelling))


def refuse_matrix(what: str, instead: str, *operands: Tracer) -> None:
    if any(x._traits.matrix for x in operands):
        raise TypeError(
            f"{what} has a meaning of its own for a np.matrix or spmatrix; use {instead}, "
            "or pass an array such as a csr_array"
        )


def explain_refusal(what: str, *names: str) -> str:
    usual = "the functions that docs/vocabulary.md lists"
    instead = next((_INSTEAD[name] for name in names if name in _INSTEAD), usual)
    return describe(f"Skerry cannot trace {what}; use {instead}")


def _call(what: str, spelling: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    if not kwargs and len(args) < 3:
        return spelling(*args)
    signature = inspect.signature(spelling)
    options = {
        name: x
        for name, x in kwargs.items()
        if name in signature.parameters
        or not (name in _IDLE or x is None or (name == "order" and x in ("C", "K")))
    }
    try:
        signature.bind(*args, **options)
    except TypeError as error:
        unknown = [name for name in options if name not in signature.parameters]
        detail = f"{', '.join(unknown)}=" if unknown else f"these arguments ({error})"
        raise TypeError(explain_refusal(f"{what} with {detail}", *unknown)) from None
    return spelling(*args, **options)


def _call_numpy(key: Any, what: str, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    if key not in SPELLINGS:
        raise TypeError(explain_refusal(what, name))
    result = _set_memory(name, args, _call(what, SPELLINGS[key], args, kwargs))
    # What NumPy computes from Python's numbers has a type of its own.
    if isinstance(result, Tracer) and result._traits.weak:
        return Tracer(result._scope, result._value, Traits())
    return result


def _call_ufunc(_: Any, ufunc: Any, how: str, *operands: Any, **options: Any) -> Any:
    name = ufunc.__name__
    what = f"the ufunc {name}"
    if how == "outer" and ufunc in SPELLINGS:
        x, y = operands
        return ufunc(x[(..., *[None] * np.ndim(y))] if np.ndim(x) else x, y, **options)
    if how != "__call__":
        return _call_numpy((ufunc, how), f"{what} with {how}()", how, operands, options)
    if (dtype := options.pop("dtype", None)) is not None:
        operands = tuple(ops.cast(x, dtype) for x in operands)
    is_special = getattr(sys.modules.get("scipy.special"), name, None) is ufunc
    return _call_numpy(name if is_special else ufunc, what, name, operands, options)


def _call_function(_: Any, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
    name = function.__name__
    return _call_numpy(function, f"{function.__module__}.{name}", name, args, kwargs)


def _refuse_attribute(x: Operand, name: str) -> Any:
    if not name.startswith("_"):
        raise AttributeError(explain_refusal(f"the attribute {name} of this tensor", name))
    raise AttributeError(f"{type(x).__name__!r} object has no attribute {name!r}")


for _name, _hook in {
    "__array_ufunc__": _call_ufunc,
    "__array_function__": _call_function,
    "__getattr__": _refuse_attribute,
}.items():
    setattr(Operand, _name, _hook)
