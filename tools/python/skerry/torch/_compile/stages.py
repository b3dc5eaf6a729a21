"""Cuts a graph of ATen ops into the stages that Skerry runs, and PyTorch's ops between them.

A view belongs to neither side. Each makes it again from its base, so aliases are eager's.
"""

from __future__ import annotations

import collections
import logging
import operator
from typing import Any

import torch
from torch import fx

from ... import _core
from .samples import SYMBOLIC, evaluate, get_sample, is_traceable, list_symbols
from .tracing import Stage, find_obstacle

_log = logging.getLogger("skerry.torch")


def is_view(node: fx.Node) -> bool:
    return (
        bool(getattr(node.target, "is_view", False))
        or node.target is torch.ops.aten._unsafe_view.default
    )


def _is_pytorchs(node: fx.Node) -> bool:
    """By design: what computes no cell, and what draws from PyTorch's generator."""
    if node.op != "call_function" or node.target is operator.getitem:
        return True
    name = getattr(node.target, "__name__", "")
    return (
        not any(
            isinstance(x, torch.Tensor) for x in torch.utils._pytree.tree_leaves(get_sample(node))
        )
        and not name.startswith("_assert_async")
        or name.startswith(("empty", "new_empty", "run_and_save_rng", "run_with_rng"))
        or torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    )


def _find_own(graph: fx.Graph, strict: bool) -> set[fx.Node]:
    own: set[fx.Node] = set()
    for node in graph.nodes:
        if node.target is operator.getitem and node.args[0] in own:
            own.add(node)
        elif _is_pytorchs(node):
            continue
        elif (obstacle := find_obstacle(node)) is None:
            own.add(node)
        elif not is_view(node):
            if strict:
                raise _core.Error(f"{node.target} would be left to PyTorch: {obstacle}")
            _log.info("%s is left to PyTorch: %s", node.target, obstacle)
    return own


class _Cutter:
    """Each op gets a level: an odd one in Skerry, an even one in PyTorch."""

    def __init__(self, module: fx.GraphModule, own: set[fx.Node]) -> None:
        self._own = own
        #: Where each symbol first appears: as a number, or as an extent of a tensor.
        self._sources: dict[Any, tuple[fx.Node, int | None]] = {}
        for node in module.graph.nodes:
            for symbol, axis in list_symbols(get_sample(node)).items():
                self._sources.setdefault(symbol, (node, axis))
        self._needs = {x: self._find_needs(x) for x in module.graph.nodes if not self._is_remade(x)}
        self._levels = self._find_levels()
        self._graph, self._copies = fx.Graph(), dict[fx.Node, fx.Node]()

    def _is_remade(self, node: fx.Node) -> bool:
        """A view, or a number that follows from symbols."""
        sample = get_sample(node)
        if isinstance(sample, SYMBOLIC) and node.op != "placeholder":
            return self._sources.get(sample.node.expr, [None])[0] is not node
        return node in self._own and is_view(node)

    def _reach(self, node: fx.Node) -> tuple[list[fx.Node], list[Any]]:
        """The tensors that an op reads, through views, and the expressions that it may need."""
        tensors, numbers = [], [*getattr(get_sample(node), "shape", ())]
        for x in node.all_input_nodes:
            if isinstance(get_sample(x), SYMBOLIC):
                numbers.append(get_sample(x))
            else:
                numbers += getattr(get_sample(x), "shape", ())
                tensors.append(x)
        bases, expressions = [], [x.node.expr for x in numbers if isinstance(x, SYMBOLIC)]
        for x in tensors:
            further = self._reach(x) if self._is_remade(x) else ([x], [])
            bases += further[0]
            expressions += further[1]
        return bases, expressions

    def _find_needs(self, node: fx.Node) -> list[fx.Node]:
        tensors, expressions = self._reach(node)
        symbols = self._sources.keys() & {x for each in expressions for x in each.free_symbols}
        return tensors + [self._sources[x][0] for x in symbols if self._sources[x][0] is not node]

    def _find_levels(self) -> dict[fx.Node, int]:
        levels, last = dict[fx.Node, int](), 0
        for node, needs in self._needs.items():
            level = max((levels[x] for x in needs), default=0)
            if node in self._own:
                levels[node] = level | 1
            elif node.op in ("placeholder", "get_attr"):
                levels[node] = 0
            else:  # they keep their order, for the sake of random numbers
                floor = max(levels.values(), default=0) if node.op == "output" else level
                last = levels[node] = max(floor + floor % 2, last)
        # Skerry's ops wait for their first reader, to fuse with it.
        latest: dict[fx.Node, int] = {}
        for node, needs in reversed(self._needs.items()):
            if node in self._own and node in latest:
                levels[node] = (latest[node] - 1) | 1
            for x in needs:
                latest[x] = min(latest.get(x, levels[node]), levels[node])
        for node in self._own:
            if node.target is operator.getitem:
                levels[node] = levels[node.args[0]]
        return levels

    def _compute(self, expression: Any) -> fx.Node:
        if expression in self._sources:
            node, axis = self._sources[expression]
            copy = self._get(node)
            return copy if axis is None else self._graph.call_method("size", (copy, axis))
        symbols = [*expression.free_symbols]

        def compute(*numbers: Any) -> Any:
            return evaluate(expression, dict(zip(symbols, numbers, strict=True)))

        return self._graph.call_function(compute, tuple(map(self._compute, symbols)))

    def _get(self, node: fx.Node) -> fx.Node:
        if node not in self._copies:
            is_number = self._is_remade(node) and isinstance(get_sample(node), SYMBOLIC)
            self._copies[node] = (
                self._compute(get_sample(node).node.expr)
                if is_number
                else self._graph.node_copy(node, self._get)
            )
        return self._copies[node]

    def _add_stage(self, nodes: list[fx.Node]) -> None:
        members, reached = set(nodes), [*map(self._reach, nodes)]
        inputs = [*{x: None for tensors, _ in reached for x in tensors if x not in members}]
        read = {x for node, needs in self._needs.items() if node not in members for x in needs}
        outputs = [x for x in nodes if x in read]

        born = {symbol for symbol, (source, _) in self._sources.items() if source in members}
        shown = born.union(*(list_symbols(get_sample(x), packed=True) for x in inputs))
        wanted: set[Any] = set()
        for each in {x for _, expressions in reached for x in expressions}:
            is_own = is_traceable(each) or each.free_symbols & born
            wanted |= each.free_symbols if is_own else {each}
        given = sorted(wanted - shown, key=str)

        operands = *map(self._get, inputs), *map(self._compute, given)
        results = self._graph.call_function(Stage(inputs, given, nodes, outputs).run, operands)
        for i, node in enumerate(outputs):
            self._copies[node] = self._graph.call_function(operator.getitem, (results, i))

    def cut(self) -> fx.Graph:
        levels = collections.defaultdict(list)
        for node, level in self._levels.items():
            levels[level].append(node)
        for level, nodes in sorted(levels.items()):
            if level % 2:
                self._add_stage(nodes)
            else:
                for node in nodes:
                    self._get(node)
        return self._graph


def split_into_stages(module: fx.GraphModule, strict: bool) -> fx.GraphModule:
    return fx.GraphModule(module, _Cutter(module, _find_own(module.graph, strict)).cut())
