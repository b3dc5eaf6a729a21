"""From Dynamo's graph to ATen's, forward and backward."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import CheckpointPolicy

from .decompositions import expand_bags, get_decompositions
from .rules import find_rule
from .stages import split_into_stages


def _partition(joint: fx.GraphModule, *args: Any, **kwargs: Any) -> Any:
    """Gathered rows, and what follows from them cell by cell, are never kept for the gradient."""
    messages: set[fx.Node] = set()
    for node in joint.graph.nodes:
        rule = find_rule(node)
        is_backward = node.meta.get("partitioner_tag") == "is_backward"
        if (
            rule
            and not is_backward
            and (rule.gathers or (rule.is_cheap and not messages.isdisjoint(node.all_input_nodes)))
        ):
            messages.add(node)
            node.meta.setdefault("recompute", CheckpointPolicy.MUST_RECOMPUTE)
            node.meta.setdefault("ac_graph_id", 0)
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
