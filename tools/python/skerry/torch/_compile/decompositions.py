"""What is taken apart in PyTorch's own terms, before Skerry sees it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch._decomp import core_aten_decompositions
from torch._decomp import get_decompositions as look_up
from torch.nn import functional

from .rules import RULES
from .samples import get_order

aten = torch.ops.aten

#: Those that the core set keeps whole.
_FURTHER = """
    _log_softmax _softmax _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training _batch_norm_no_update _batch_norm_with_update_functional
    addmm batch_norm_backward elu gelu hardtanh leaky_relu native_batch_norm
    native_batch_norm_backward native_group_norm native_layer_norm linalg_vector_norm
    split_with_sizes tril triu unbind var_mean repeat
""".split()  # noqa: SIM905


def _dropout(x: Any, rate: float, train: bool | None) -> Any:
    """It draws as the eager op does, but does not wait for x."""
    if train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    if rate == 1:
        return x * 0, torch.zeros_like(x, dtype=torch.bool)
    order = get_order(x)
    blank = torch.empty([x.shape[axis] for axis in order], dtype=torch.bool, device=x.device)
    kept = aten.bernoulli.p(blank, 1 - rate).permute([*map(order.index, range(x.ndim))])
    return x * kept * (1 / (1 - rate)), kept


@functools.cache
def get_decompositions() -> dict[Any, Callable[..., Any]]:
    further = look_up([getattr(aten, name) for name in _FURTHER if hasattr(aten, name)])
    table = {
        op: rule
        for op, rule in {**core_aten_decompositions(), **further}.items()
        # Those of random ops draw other numbers.
        if torch.Tag.nondeterministic_seeded not in getattr(op, "tags", ())
        and RULES.keys().isdisjoint((op, getattr(op, "overloadpacket", op)))
    }
    return table | {aten.native_dropout.default: _dropout}


def _embedding_bag(*args: Any, **kwargs: Any) -> Any:
    bound = inspect.signature(functional.embedding_bag).bind(*args, **kwargs)
    bound.apply_defaults()
    given = bound.arguments
    ids, table, offsets, weights = (
        given[x] for x in ("input", "weight", "offsets", "per_sample_weights")
    )
    if (
        given["mode"] == "max"
        or given["max_norm"] is not None
        or given["scale_grad_by_freq"]
        or given["sparse"]
        or table.dtype not in (torch.float32, torch.float64)
    ):
        return functional.embedding_bag(*args, **kwargs)
    if offsets is None:
        count, bags = ids.shape[0], torch.arange(ids.numel()) // max(ids.shape[1], 1)
    else:
        count, starts = offsets.shape[0] - given["include_last_offset"], offsets.long()
        torch._assert_async(
            (starts[:1] == 0).all() & (starts[1:] >= starts[:-1]).all(),
            "the offsets must rise from 0",
        )
        marks = starts.new_zeros(ids.shape[0] + 1).index_add(0, starts, torch.ones_like(starts))
        bags = marks[:-1].cumsum(0) - 1
    ids = ids.reshape(-1)
    rows, members = table.index_select(0, ids), table.new_ones(ids.shape)
    if weights is not None:
        rows = rows * weights.reshape(-1, 1)
    if given["padding_idx"] is not None:
        is_real = ids != given["padding_idx"] % table.shape[0]
        rows, members = torch.where(is_real[:, None], rows, 0), is_real.to(table.dtype)
    # One more takes what lies past a last offset.
    sums = table.new_zeros(count + 1, table.shape[1]).index_add(0, bags, rows)[:count]
    if given["mode"] == "sum":
        return sums.clone()
    return sums / table.new_zeros(count + 1).index_add(0, bags, members).clamp(min=1)[:count, None]


def expand_bags(module: fx.GraphModule) -> None:
    """Before differentiation, as the op's gradient reads results that no formula describes."""
    for node in module.graph.nodes:
        if node.target is functional.embedding_bag:
            node.target = _embedding_bag
    module.recompile()
