"""A run of ATen ops as one compiled function."""

from __future__ import annotations

import ctypes
import functools
import re
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import fx

from ... import _core
from ..._numpy.basics import cast
from ..._tensors.arguments import to_argument
from ..._tracing.sizes import fix
from ..._tracing.trace import Trace
from ..._transforms.compiled import Compiled
from .._host import HOST, share, to_numpy_dtype
from . import arithmetic, indexing, layout  # noqa: F401
from .rules import Call, Stretched, find_rule
from .samples import SYMBOLIC, evaluate, get_order, get_sample, guess, is_stretched

_PARALLEL = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_TEAM = _PARALLEL and _core.Team(ctypes.cast(_PARALLEL, ctypes.c_void_p).value or 0)


def _call(function: Compiled, *args: Any) -> Any:
    """On PyTorch's threads, if those are OpenMP's."""
    return _TEAM.call(torch.get_num_threads(), function, *args) if _TEAM else function(*args)


def _call_at(node: fx.Node, function: Callable[[], Any]) -> Any:
    """From a frame that has the model's file and line, which errors then name."""
    places = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    file, line = places[-1] if places else (str(node.target), 1)
    code = (lambda f: f()).__code__.replace(co_filename=file, co_firstlineno=int(line))
    return types.FunctionType(code, {})(function)


class _Interpreter:
    """Gives each node's traced value."""

    def __init__(self) -> None:
        self.values: dict[fx.Node, Any] = {}
        self.symbols: dict[Any, Any] = {}

    def evaluate(self, number: Any) -> Any:
        if not isinstance(number, SYMBOLIC):
            return number
        known = self.symbols.get(number.node.expr)
        return evaluate(number.node.expr, self.symbols) if known is None else known

    def note_extents(self, sample: Any, x: Any, skipped: Sequence[int] = ()) -> None:
        for axis, extent in enumerate(sample.shape):
            if isinstance(extent, SYMBOLIC) and axis not in skipped:
                self.symbols.setdefault(extent.node.expr, x.shape[axis])

    def get(self, node: fx.Node, keep_stretched: bool = False) -> Any:
        if isinstance(get_sample(node), SYMBOLIC):
            return self.evaluate(get_sample(node))
        if node not in self.values:
            self.values[node] = self.trace(node)
        x = self.values[node]
        return x.whole if isinstance(x, Stretched) and not keep_stretched else x

    def trace(self, node: fx.Node) -> Any:
        rule = find_rule(node)
        assert rule
        args = [
            fx.map_arg(x, functools.partial(self.get, keep_stretched=i == rule.stretched))
            for i, x in enumerate(node.args)
        ]
        options = fx.map_arg(node.kwargs, self.get)
        result = _call_at(
            node, functools.partial(rule.trace, Call(node, self.evaluate), *args, **options)
        )
        sample = get_sample(node)
        if not isinstance(sample, torch.Tensor):
            return result
        dtype = to_numpy_dtype(sample.dtype)
        if isinstance(result, Stretched):
            return Stretched(*(cast(x, dtype) for x in result))
        self.note_extents(sample, result)
        return cast(result, dtype)


def find_obstacle(node: fx.Node) -> str | None:
    """Why Skerry cannot run the op, from tracing it alone."""
    if not find_rule(node):
        return "Skerry has no such op"
    samples = [get_sample(x) for x in (node, *node.all_input_nodes)]
    for x in torch.utils._pytree.tree_leaves(samples):
        if isinstance(x, torch.Tensor) and (
            not x.is_cpu or x.layout != torch.strided or x.is_complex()
        ):
            return "it has a complex or sparse tensor, or one that is not on the CPU"
    interpreter = _Interpreter()
    interpreter.evaluate = guess  # type: ignore[method-assign]
    tensors = [x for x in node.all_input_nodes if not isinstance(get_sample(x), SYMBOLIC)]
    try:
        trace = Trace(
            [
                to_argument(
                    np.broadcast_to(np.zeros((), to_numpy_dtype(x.dtype)), [*map(guess, x.shape)])
                )
                for x in map(get_sample, tensors)
            ]
        )
        interpreter.values.update(zip(tensors, trace.parameters, strict=True))
        trace.run(lambda: interpreter.trace(node))
    except (IndexError, TypeError, _core.Error) as error:
        return str(error)
    return None


class Stage:
    """It takes the `inputs`, and then a number for each of `symbols`, which may be expressions.

    Its results have the strides of eager mode.
    """

    def __init__(
        self,
        inputs: Sequence[fx.Node],
        symbols: Sequence[Any],
        nodes: Sequence[fx.Node],
        outputs: Sequence[fx.Node],
    ) -> None:
        self._inputs, self._symbols, self._nodes, self._outputs = inputs, symbols, nodes, outputs
        self._compiled = Compiled(self._trace)
        self._layouts = [*map(_Layout, map(get_sample, inputs))]
        self._result_layouts = [*map(_Layout, map(get_sample, outputs))]

    def run(self, *args: Any) -> list[Any]:
        arrays = [share(each.pack(x)) for each, x in zip(self._layouts, args, strict=False)]
        results = _call(self._compiled, *arrays, *args[len(arrays) :])
        return [
            each.unpack(HOST.wrap(x))
            for each, x in zip(self._result_layouts, results, strict=False)
        ]

    def _trace(self, *args: Any) -> list[Any]:
        interpreter, count = _Interpreter(), len(self._inputs)
        interpreter.symbols.update(zip(self._symbols, args[count:], strict=True))
        tensors = [
            np.transpose(x, each.inverse) for each, x in zip(self._layouts, args, strict=False)
        ]
        for node, each, x in zip(self._inputs, self._layouts, tensors, strict=True):
            interpreter.note_extents(get_sample(node), x, each.stretched)
            for axis, extent in enumerate(get_sample(node).shape):
                if type(extent) is int:
                    fix(x.shape[axis])
        for node, each, x in zip(self._inputs, self._layouts, tensors, strict=True):
            interpreter.values[node] = (
                layout.stretch(x, Call(node, interpreter.evaluate).shape) if each.stretched else x
            )
        for node in self._nodes:
            interpreter.get(node)
        return [
            np.transpose(interpreter.get(x), each.order)
            for x, each in zip(self._outputs, self._result_layouts, strict=True)
        ]


class _Layout:
    """How a tensor becomes a row-major one with no copy, and back."""

    def __init__(self, sample: Any) -> None:
        self.order = get_order(sample)
        self.inverse = np.argsort(self.order).tolist()
        self.stretched = [axis for axis in range(sample.ndim) if is_stretched(sample, axis)]
        self._is_permuted = self.order != sorted(self.order)

    def pack(self, x: Any) -> Any:
        for axis in self.stretched:
            x = x.narrow(axis, 0, 1)
        return x.permute(self.order) if self._is_permuted else x

    def unpack(self, x: Any) -> Any:
        # To autograd, a result must not look like a view.
        return x.permute(self.inverse).detach() if self._is_permuted else x
