"""vmap, over the op of that name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .. import _ops as ops
from .._numpy.basics import move_axis, to_axis
from .._tracing.scope import describe, refuse
from .._tracing.trace import get_trace
from .._tracing.tracer import Tracer, Traits
from .._transforms.compiled import transformed
from .._transforms.eager import lift
from .bodies import add_call, row_of, trace_tree, wrap


def _spread(axes: Any, tree: Any, name: str) -> list[int | None]:
    """An axis for each leaf of `tree`, from a nesting that may stop early."""
    if not isinstance(axes, tuple | list | dict):
        return [axes] * len(_core.flatten(tree)[0])
    if isinstance(axes, dict) and isinstance(tree, dict) and axes.keys() == tree.keys():
        return [axis for key in tree for axis in _spread(axes[key], tree[key], name)]
    if isinstance(axes, dict) or not isinstance(tree, tuple | list) or len(axes) != len(tree):
        raise TypeError(describe(f"{name} has {axes!r}, which is not laid out as {tree!r}"))
    return [axis for pair in zip(axes, tree, strict=True) for axis in _spread(*pair, name)]


def _to_front(x: Tracer, axis: int) -> Tracer:
    if x.format != "dense":
        raise refuse(
            "vmap cannot map a sparse tensor, whose members would differ in their patterns; map "
            "its values, and make each member with skerry.with_values"
        )
    moved: Tracer = move_axis(x, to_axis(axis, x.ndim), 0)
    return moved


def _place(x: Tracer, axis: int) -> Tracer:
    """The op gives a sparse result's members along a last, dense axis."""
    if x.format != "dense":
        x = ops.to_sparse(x, "coo")
    moved: Tracer = move_axis(x, 0 if x.format == "dense" else x.ndim - 1, to_axis(axis, x.ndim))
    return moved


def vmap(fun: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """A compiled function that applies `fun` to each slice along `in_axes`, all at once.

    An axis of None leaves an argument or a result whole. Keyword arguments are mapped along axis 0.
    """

    def run(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = _core.flatten((args, kwargs))
        axes = _spread(in_axes, args, "in_axes") + _spread(0, kwargs, "in_axes")
        batches = {
            i: _to_front(lift(x), axis)
            for i, (x, axis) in enumerate(zip(leaves, axes, strict=True))
            if axis is not None
        }
        if not batches:
            raise TypeError(describe("vmap needs an argument to map"))
        if len(sizes := {n for x in batches.values() if (n := x._type.shape[0]) is not None}) > 1:
            raise refuse(f"vmap needs mapped axes of one extent, but got {sorted(sizes)}")

        def call(*members: Tracer) -> Any:
            chosen = dict(zip(batches, members, strict=True))
            own, named = structure.unflatten([chosen.get(i, x) for i, x in enumerate(leaves)])
            return fun(*own, **named)

        body, layout = trace_tree([row_of(x) for x in batches.values()], call)
        places = _spread(out_axes, layout.unflatten(body.outputs), "out_axes")
        shared = [i for i, axis in enumerate(places) if axis is None]
        attributes = {"mapped": [*range(len(batches))], "shared": shared}
        values = add_call("vmap", [*batches.values()], attributes, callee=body)
        return layout.unflatten(
            [
                x if axis is None else _place(Tracer(get_trace(), x._value, Traits()), axis)
                for x, axis in zip(wrap(values, body.outputs), places, strict=True)
            ]
        )

    return transformed(run, vmap, fun, in_axes, out_axes)
