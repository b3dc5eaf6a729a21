"""Cuts a graph of ATen ops into the stages that Skerry runs, and PyTorch's ops between them.

A view belongs to neither side. Each makes it again from its base, so results alias as in eager mode.
"""

from __future__ import annotations

import collections
import logging
import operator
from typing import Any

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import free_symbols

from ... import _core
from .tracing import SYMBOLIC, Stage, evaluate, find_obstacle, get_sample, list_symbols

_log = logging.getLogger("skerry.torch")


def _is_view(node: fx.Node) -> bool:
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
        or name.startswith(("empty", "new_empty"))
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
        elif not _is_view(node):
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
        return node in self._own and _is_view(node)

    def _reach(self, node: fx.Node) -> tuple[dict[fx.Node, None], dict[Any, None]]:
        """The tensors that an op reads, through views, and the symbols that it may need."""
        tensors, symbols = dict[fx.Node, None](), dict[Any, None]()
        for x in node.all_input_nodes:
            if isinstance(get_sample(x), (*SYMBOLIC, torch.Tensor)):
                symbols.update(dict.fromkeys(sorted(free_symbols(get_sample(x)), key=str)))
            if isinstance(get_sample(x), SYMBOLIC):
                continue
            further = self._reach(x) if self._is_remade(x) else ({x: None}, {})
            tensors.update(further[0])
            symbols.update(further[1])
        return tensors, {x: None for x in symbols if x in self._sources}

    def _find_needs(self, node: fx.Node) -> list[fx.Node]:
        tensors, symbols = self._reach(node)
        return [*tensors, *(self._sources[x][0] for x in symbols)]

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

    def _get_symbol(self, symbol: Any) -> fx.Node:
        node, axis = self._sources[symbol]
        copy = self._get(node)
        return copy if axis is None else self._graph.call_method("size", (copy, axis))

    def _get(self, node: fx.Node) -> fx.Node:
        if node in self._copies:
            return self._copies[node]
        if self._is_remade(node) and isinstance(get_sample(node), SYMBOLIC):
            expression = get_sample(node).node.expr
            symbols = [*expression.free_symbols]

            def compute(*numbers: Any) -> Any:
                return evaluate(expression, dict(zip(symbols, numbers, strict=True)))

            copy = self._graph.call_function(compute, tuple(map(self._get_symbol, symbols)))
        else:
            copy = self._graph.node_copy(node, self._get)
        return self._copies.setdefault(node, copy)

    def _add_stage(self, nodes: list[fx.Node]) -> None:
        inputs, symbols, members = dict[fx.Node, None](), dict[Any, None](), set(nodes)
        for tensors, used in map(self._reach, nodes):
            inputs.update((x, None) for x in tensors if x not in members)
            symbols.update((x, None) for x in used if self._sources[x][0] not in members)
        read = {x for node, needs in self._needs.items() if node not in members for x in needs}
        outputs = [x for x in nodes if x in read]
        shown = {symbol for x in inputs for symbol in list_symbols(get_sample(x), packed=True)}
        given = [x for x in symbols if x not in shown]
        stage = Stage([*inputs], given, nodes, outputs)
        results = self._graph.call_function(
            stage.run, (*map(self._get, inputs), *map(self._get_symbol, given))
        )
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
