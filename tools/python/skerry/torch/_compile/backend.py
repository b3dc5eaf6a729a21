"""From Dynamo's graph to ATen's, forward and backward."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import CheckpointPolicy

from .decompositions import expand_bags, get_decompositions
from .rules import find_rule
from .samples import get_sample, guess
from .stages import is_view, split_into_stages


def _keep(node: fx.Node, policy: CheckpointPolicy) -> None:
    node.meta.setdefault("recompute", policy)
    node.meta.setdefault("ac_graph_id", 0)


def _copy_source(gather: fx.Node) -> None:
    """Eager mode keeps the rows, so the caller is free to change what they came from."""
    source = base = gather.args[0]
    while is_view(base):
        base = base.args[0]
    if base.op == "call_function":
        return
    with gather.graph.inserting_before(gather):
        copy = gather.graph.call_function(torch.ops.aten.clone.default, (source,))
    with (sample := get_sample(source)).fake_mode:
        copy.meta = gather.meta | {"val": sample.clone(), "recompute": CheckpointPolicy.MUST_SAVE}
    gather.update_arg(0, copy)


def _partition(joint: fx.GraphModule, *args: Any, **kwargs: Any) -> Any:
    """Messages are never kept for the gradient.

    They are the rows of a gather that outgrow their source, and what follows cell by cell.
    """
    messages: set[fx.Node] = set()
    for node in [*joint.graph.nodes]:
        rule = find_rule(node)
        if not rule or node.meta.get("partitioner_tag") == "is_backward":
            continue
        if rule.gathers:
            rows, source = (guess(get_sample(x).numel()) for x in (node, node.args[0]))
            if rows <= source:
                _keep(node, CheckpointPolicy.MUST_SAVE)
                continue
            if node.args[0] not in messages:
                _copy_source(node)
        elif not rule.is_cheap or messages.isdisjoint(node.all_input_nodes):
            continue
        messages.add(node)
        _keep(node, CheckpointPolicy.MUST_RECOMPUTE)
    return min_cut_rematerialization_partition(joint, *args, **kwargs)


def compile_graph(
    module: fx.GraphModule, inputs: Sequence[Any], strict: bool
) -> Callable[..., Any]:
    def compile_pass(aten: fx.GraphModule, _: Sequence[Any]) -> Any:
        return make_boxed_func(split_into_stages(aten, strict).forward)

    expand_bags(module)
    compiler = aot_autograd(
        fw_compiler=compile_pass, partition_fn=_partition, decompositions=get_decompositions()
    )
    # The other kernels of attention have no decomposed gradient.
    with sdpa_kernel(SDPBackend.MATH):
        function: Callable[..., Any] = compiler(module, inputs)
    return function
