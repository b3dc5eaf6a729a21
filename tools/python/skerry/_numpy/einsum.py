"""Einstein's notation, with all that NumPy allows in it."""

from __future__ import annotations

import re
import string
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .. import _ops as ops
from .._tensors.types import Tensor
from .._tracing.promotion import result_type
from .._tracing.scope import refuse
from .._tracing.tracer import Tracer
from .._transforms.eager import spelling
from .basics import cast, drop_axis
from .registry import implements

Labels = Sequence[Hashable]


def contract(factors: Sequence[tuple[Tracer, Labels]], result: Labels, dtype: Any = None) -> Tensor:
    """The op, for labels of any kind."""
    every = dict.fromkeys(label for _, labels in factors for label in labels)
    if len(every) > len(string.ascii_letters):
        raise refuse(f"a product can have {len(string.ascii_letters)} labels, but has {len(every)}")
    spare = iter(letter for letter in string.ascii_letters if letter not in every)
    letters = {label: label if isinstance(label, str) else next(spare) for label in every}
    *inputs, output = (
        "".join(letters[label] for label in labels) for labels in (*(x for _, x in factors), result)
    )
    dtype = result_type(*(x for x, _ in factors)) if dtype is None else dtype
    tensors = [cast(x, dtype) for x, _ in factors]
    return ops.einsum(*tensors, subscripts=f"{','.join(inputs)}->{output}")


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


@implements(np.einsum)
@spelling
def einsum(subscripts: str, *operands: Tracer, optimize: Any = False, dtype: Any = None) -> Tensor:
    """`np.einsum`, in which any operand may be sparse. Time and memory follow its entries.

    The result is sparse if it has two axes or more, and a sparse operand has each of them.
    """
    if not isinstance(subscripts, str):
        raise refuse("Skerry traces np.einsum only with its subscripts as a string")
    inputs, result = _parse(subscripts, [x.ndim for x in operands])
    factors = [(cast(x, x.dtype), labels) for x, labels in zip(operands, inputs, strict=True)]

    # An extent of 1 stretches to that of the same label in another operand.
    for i, (x, labels) in enumerate(factors):
        for axis, label in reversed([*enumerate(labels)]):
            if labels.count(label) == x._type.shape[axis] == 1 and any(
                y._type.shape[others.index(label)] != 1 for y, others in factors if label in others
            ):
                x, labels = drop_axis(x, axis), [other for other in labels if other != label]
        factors[i] = x, labels
    return contract(factors, result, dtype)
