"""How an ATen op is traced. The files beside this one fill the table."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import fx

from ..._tensors.types import DType, Tensor
from .._host import to_numpy_dtype

F = TypeVar("F", bound=Callable[..., Any])


class Stretched(NamedTuple):
    """An expanded tensor. An index that is one picks whole rows, which is what fuses."""

    whole: Tensor
    compact: Tensor


class Call(NamedTuple):
    """What a rule knows of its op beyond the operands."""

    node: fx.Node
    evaluate: Callable[[Any], Any]

    @property
    def dtype(self) -> DType:
        return to_numpy_dtype(self.node.meta["val"].dtype)

    @property
    def shape(self) -> list[Any]:
        return [*map(self.evaluate, self.node.meta["val"].shape)]


class Rule(NamedTuple):
    #: From a Call and the op's arguments. Its result is cast to the op's type.
    trace: Callable[..., Any]
    #: Each cell of the result follows from one of each operand.
    is_cheap: bool = False
    gathers: bool = False
    #: The position of the argument that stays a Stretched, if it is one.
    stretched: int | None = None


#: By an overload, or by a packet for all of its overloads.
RULES: dict[Any, Rule] = {operator.getitem: Rule(lambda _, results, i: results[i])}


def rule(names: str, **traits: Any) -> Callable[[F], F]:
    """Each of the names is an op of `aten`, unless it starts with `prims`."""

    def register(trace: F) -> F:
        for name in names.split():
            path = name if name.startswith("prims.") else f"aten.{name}"
            RULES[operator.attrgetter(path)(torch.ops)] = Rule(trace, **traits)
        return trace

    return register


def find_rule(node: fx.Node) -> Rule | None:
    if node.op != "call_function":
        return None
    return RULES.get(node.target) or RULES.get(getattr(node.target, "overloadpacket", None))
