"""How the traits of an op's operands carry over to its results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._tensors.types import FLOAT, kind_of
from .trace import ResultChoice, is_ordinary
from .tracer import LOST, Tracer, Traits

#: Ops that only move or choose elements.
MOVES = (
    *("broadcast", "concatenate", "index", "reshape", "reverse", "select", "slice"),
    *("stop_gradient", "strided_slice", "transpose"),
)
#: Ops whose sparse result does not have an operand's entries in their order.
_REARRANGES = (
    "einsum",
    "matmul",
    "prune",
    "reduce_sum",
    "reshape",
    "slice",
    "strided_slice",
    "transpose",
    "transpose_grad",
)


def find_traits(
    name: str, alike: list[Tracer], attributes: dict[str, Any], choice: ResultChoice
) -> Traits:
    if choice.dtype is not None or name == "iota":
        return Traits()
    if name == "constant":
        return Traits(weak=True, ordinary=is_ordinary(attributes["value"]))
    return Traits(
        weak=all(x._traits.weak for x in alike),
        ordinary=name in (*MOVES, "abs", "neg") and all(x._traits.ordinary for x in alike),
    )


def refine_traits(
    name: str, roles: Sequence[str], operands: list[Tracer], result: Tracer
) -> Traits:
    """Adds the traits that depend on the result's type."""
    is_dense = result.format == "dense"
    traits = result._traits._replace(
        ordinary=result._traits.ordinary or (result._traits.weak and kind_of(result.dtype) < FLOAT),
        matrix=result.ndim == 2
        and any(
            x._traits.matrix and (x.format == "dense") == is_dense and role != "indices"
            for role, x in zip(roles, operands, strict=True)
        ),
    )
    sparse = [x._traits for x in operands if x.format != "dense"]
    if sparse and not is_dense and result.ndim == 2 and name not in ("reshape", "to_sparse"):
        leader = sparse[-1 if "mask" in roles else 0]
        traits = traits._replace(by_columns=leader.by_columns, by_rows=leader.by_rows)
    orders = [x.order for x in sparse]
    if is_dense or all(order is None for order in orders):
        return traits
    if "mask" in roles:
        return traits._replace(order=orders[-1])
    shared = name == "div" or name.endswith("_grad") or len(set(orders)) == 1
    return traits._replace(order=orders[0] if shared and name not in _REARRANGES else LOST)
