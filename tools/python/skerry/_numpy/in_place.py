"""`x += y` and its like. The traced object stands for another value from then on."""

from __future__ import annotations

import dis
import operator
import sys
from types import FrameType
from typing import Any

from .._tensors.hosts import find_host
from .._tensors.types import Tensor, kind_of
from .._tracing.scope import describe, refuse
from .._tracing.trace import get_trace
from .._tracing.tracer import Memory, Tracer
from .._transforms.eager import lift
from . import arithmetic, logic, products  # noqa: F401, for their operators
from .basics import cast, require_equal


def _assign(x: Tracer, result: Tracer) -> Tracer:
    if kind_of(result.dtype) > kind_of(x.dtype):
        raise TypeError(describe(f"a tensor of {x.dtype} cannot take {result.dtype} in place"))
    if result.ndim != x.ndim:
        raise refuse(f"{x._type} cannot take the shape of {result._type} in place")
    for own, extent in zip(x._type.shape, result.shape, strict=True):
        if own == 1:
            require_equal(own, extent, "an extent cannot grow in place")
    return x._become(_supersede(x, cast(result, x.dtype)))


def _supersede(x: Tracer, result: Tracer) -> Tracer:
    old, place = x._memory, describe("")
    old.changed_at = place
    if old.is_argument:
        get_trace().unread_changes[result._value] = place
    return result._copy(Memory(old.is_argument))


def _is_assigning(frame: FrameType) -> bool:
    step = [x for x in dis.get_instructions(frame.f_code) if x.offset <= frame.f_lasti][-1]
    return step.opname.startswith("INPLACE_") or (
        step.opname == "BINARY_OP" and "=" in step.argrepr
    )


def _add_operator(name: str) -> None:
    def update(x: Tracer, y: Any) -> Tensor:
        result = getattr(operator, f"__{name}__")(x, y)
        # Python's numbers and NumPy's scalars never change, but an argument may be an array.
        if x._traits.weak or not x.ndim:
            may_change = x._memory.is_argument and not x._traits.weak
            return _supersede(x, result) if may_change else result
        # SciPy only scales in place.
        scales = name in ("mul", "truediv") and not lift(y).ndim
        return _assign(x, result) if scales or x.format == result.format == "dense" else result

    reflected = getattr(Tracer, f"__r{name}__")

    def reflect(y: Tracer, x: Any) -> Tensor:
        # A framework leaves `+=` to this, which would change only the name.
        if (host := find_host(x)) and host.is_framework and _is_assigning(sys._getframe(1)):
            message = (
                "a tensor that is not traced cannot be changed; write `x = x + y` for `x += y`"
            )
            raise TypeError(describe(message))
        return reflected(y, x)

    setattr(Tracer, f"__i{name}__", update)
    setattr(Tracer, f"__r{name}__", reflect)


for _name in "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift".split():  # noqa: SIM905
    _add_operator(_name)
