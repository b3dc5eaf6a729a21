"""Einstein's notation, as transposes, sums and matrix products."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import FLOAT, Tensor, kind_of
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import lift
from .basics import cast, drop_axis, move_to_front, require_equal, reshape_like
from .registry import implements

Labels = Sequence[Hashable]


def _arrange(x: Tensor, labels: Labels, wanted: Labels) -> Tensor:
    """With an axis of extent 1 for each label that it lacks."""
    x = move_to_front(x, [labels.index(label) for label in wanted if label in labels])
    return x[tuple(slice(None) if label in labels else None for label in wanted)]


def _sum_away(x: Tensor, labels: Labels, needed: Labels) -> tuple[Tensor, Labels]:
    axes = [axis for axis, label in enumerate(labels) if label not in needed]
    kept = [label for label in labels if label in needed]
    return ops.reduce_sum(x, axes, dtype=x.dtype) if axes else x, kept


def contract(a: Tracer, left: Labels, b: Tracer, right: Labels, result: Labels) -> Tensor:
    """Each label names one axis of a tensor at most."""
    dtype = result_type(a, b)
    a, left = _sum_away(cast(a, dtype), left, [*right, *result])
    b, right = _sum_away(cast(b, dtype), right, [*left, *result])
    summed = [label for label in left if label not in result]
    batch = [label for label in result if label in left and label in right]
    rows, columns = ([x for x in result if x not in other] for other in (right, left))
    is_dense = a.format == b.format == "dense"
    if is_dense and (not (summed and rows and columns) or kind_of(dtype) < FLOAT):
        # Fusion never stores the products. The larger operand keeps its layout.
        every = [*dict.fromkeys([*left, *right] if len(left) >= len(right) else [*right, *left])]
        every = every if summed else [*result]
        total, labels = _sum_away(
            _arrange(a, left, every) * _arrange(b, right, every), every, result
        )
        return _arrange(total, labels, result)

    extents = dict(zip([*left, *right], a.shape + b.shape, strict=True))

    def group(x: Tensor, labels: Labels, *groups: Labels) -> Tensor:
        groups = (batch, *groups) if batch else groups
        x = _arrange(x, labels, [label for each in groups for label in each])
        if all(len(each) == 1 for each in groups):
            return x
        return x.reshape([math.prod(extents[label] for label in each) for each in groups])

    product = ops.matmul(group(a, left, rows, summed), group(b, right, summed, columns))
    labels = batch + rows + columns
    if len(batch) > 1 or len(rows) != 1 or len(columns) != 1:
        product = reshape_like(product, [extents[label] for label in labels])
    return _arrange(product, labels, result)


def _parse(subscripts: str, ranks: list[int]) -> tuple[list[Labels], Labels]:
    """An axis under an ellipsis is labelled by its distance from the end of that."""
    term = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
    match = re.fullmatch(rf"({term}(?:,{term})*)(?:->({term}))?", subscripts.replace(" ", ""))
    if not match or match[1].count(",") + 1 != len(ranks):
        raise refuse(f"the subscripts {subscripts!r} do not describe {len(ranks)} operands")

    def expand(text: str, hidden: int) -> Labels:
        before, dots, after = text.partition("...")
        return [*before, *range(-hidden if dots else 0, 0), *after]

    inputs = [
        expand(text, rank - len(text) + 3)
        for text, rank in zip(match[1].split(","), ranks, strict=True)
    ]
    if [*map(len, inputs)] != ranks:
        raise refuse(f"the subscripts {subscripts!r} do not fit operands of ranks {ranks}")
    every = [label for labels in inputs for label in labels]
    once = "".join(sorted(x for x in every if isinstance(x, str) and every.count(x) == 1))
    hidden = {label for label in every if isinstance(label, int)}
    result = expand("..." + once if match[2] is None else match[2], len(hidden))
    if len(set(result)) < len(result) or not hidden <= set(result) <= set(every):
        raise refuse(f"the result in {subscripts!r} repeats a label, has a new one, or lacks `...`")
    return inputs, result


def _take_diagonals(x: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    for first, second in itertools.combinations(range(len(labels)), 2):
        if labels[first] == labels[second]:
            require_equal(
                x.shape[first], x.shape[second], f"the extents of {labels[first]!r} differ"
            )
            rest = [label for axis, label in enumerate(labels) if axis not in (first, second)]
            return _take_diagonals(x.diagonal(0, first, second), [*rest, labels[first]])
    return x, labels


@implements(np.einsum)
def einsum(subscripts: str, *operands: Any, optimize: Any = False, dtype: Any = None) -> Tensor:
    if not isinstance(subscripts, str):
        raise refuse("Skerry traces np.einsum only with its subscripts as a string")
    tensors = [cast(x, x.dtype) for x in map(lift, operands)]
    inputs, result = _parse(subscripts, [x.ndim for x in tensors])
    common = result_type(*tensors) if dtype is None else dtype
    terms = [
        _take_diagonals(cast(x, common), labels) for x, labels in zip(tensors, inputs, strict=True)
    ]

    # An extent of 1 stretches to that of the same label elsewhere.
    extents = {
        label: x.shape[axis]
        for x, labels in terms
        for axis, label in enumerate(labels)
        if x._type.shape[axis] != 1
    }
    for i, (x, labels) in enumerate(terms):
        for axis, label in reversed([*enumerate(labels)]):
            if x._type.shape[axis] != 1:
                require_equal(x.shape[axis], extents[label], f"the extents of {label!r} differ")
            elif label in extents:
                x, labels = drop_axis(x, axis), [other for other in labels if other != label]
        terms[i] = x, labels

    def get_needed(pair: tuple[int, int]) -> Labels:
        others = [label for i, (_, labels) in enumerate(terms) if i not in pair for label in labels]
        own = dict.fromkeys([*terms[pair[0]][1], *terms[pair[1]][1]])
        return [label for label in own if label in result or label in others]

    # One compilation serves all sizes, so the pair with the lowest rank of result goes first.
    while len(terms) > 1:
        first, second = min(
            itertools.combinations(range(len(terms)), 2), key=lambda pair: len(get_needed(pair))
        )
        needed = get_needed((first, second)) if len(terms) > 2 else result
        terms[first] = contract(*terms[first], *terms.pop(second), needed), needed
    return _arrange(*_sum_away(*terms[0], result), result)
