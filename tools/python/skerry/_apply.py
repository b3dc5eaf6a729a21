"""Adding one op to the trace. The dialect gives its types; nothing here has a rule of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _jit, _trace, _tracer
from ._graph import Extent, Op, Value, with_extent, write_attribute, write_attributes
from ._types import (
    TensorType,
    dtype_of,
    is_number,
    kind_of,
    to_array,
    to_dtype,
    to_integers,
    to_shape,
)

Operands = Sequence[tuple[str, Any]]
Attributes = Sequence[tuple[str, str, Any]]
Infer = Callable[[list[TensorType]], list[TensorType]]

#: Operands whose element type has nothing to do with the others'.
_APART = ("condition", "indices", "mask")
#: Ops that infer nothing, because their result has their operand's shape.
_CONVERSIONS = ("cast", "to_sparse")


def apply(name: str, operands: Operands, attributes: Attributes = (), **choices: Any) -> Any:
    """`choices` are what the caller says of the result's type."""
    trace = _trace.current.get()
    if trace is None:
        roles = [role for role, _ in operands]
        return _jit.jit(
            lambda *traced: apply(
                name, list(zip(roles, traced, strict=True)), attributes, **choices
            )
        )(*(to_array(x) if isinstance(x, list | tuple) else x for _, x in operands))

    tracers, weak = _lift_alike(trace, operands)
    texts = {key: write_attribute(key, kind, x) for key, kind, x in attributes if x is not None}
    op = Op(name, [tracer._value for tracer in tracers], texts, _trace.locate())
    if name == "constant" and choices["dtype"] is None:
        choices["dtype"] = dtype_of(np.asarray(attributes[0][2]).item())
    elif choices.get("dtype") is not None:
        weak = False
    try:
        if "shape" in choices:
            _add_shaped_result(op, **choices)
        else:
            _add_inferred_results(op, choices)
        _infer(op, [value.type for value in op.operands], [value.type for value in op.results])
    except _core.Error as error:
        raise _trace.refuse(error) from None
    results = [_tracer.Tracer(trace, value, weak) for value in op.results]
    return results[0] if len(results) == 1 else tuple(results)


def call(name: str, *operands: Any, **choices: Any) -> Any:
    """`apply`, for an op whose operands have one element type and that has no attributes."""
    return apply(name, [("x", operand) for operand in operands], **choices)


def _lift_alike(trace: _trace.Trace, operands: Operands) -> tuple[list[_tracer.Tracer], bool]:
    """Python's numbers, and what follows from them alone, take the tensors' element type.

    Also tells whether there was no such tensor.
    """
    lifted = [
        trace.lift(x.item() if isinstance(x, np.number) and role not in _APART else x)
        for role, x in operands
    ]
    alike = [i for i, (role, _) in enumerate(operands) if role not in _APART]
    firm = [lifted[i].dtype for i in alike if not lifted[i]._weak]
    for i in alike:
        dtype = firm[0] if firm else max((lifted[j].dtype for j in alike), key=kind_of)
        if (
            lifted[i]._weak
            and lifted[i].dtype != dtype
            and kind_of(lifted[i].dtype) <= kind_of(dtype)
        ):
            given = operands[i][1]
            lifted[i] = trace.lift(given, dtype) if is_number(given) else lifted[i].astype(dtype)
    return lifted, not firm


def _infer(op: Op, operands: list[TensorType], results: list[TensorType]) -> list[TensorType]:
    attributes = write_attributes(op.attributes)
    return _core.infer(f"skerry.{op.name}", operands, len(op.dims), attributes, results)


def _choose(
    type: TensorType,
    usual_index: np.dtype[Any] | None,
    dtype: Any = None,
    format: Any = None,
    index_dtype: Any = None,
    dense_dims: Any = 0,
) -> TensorType:
    if dtype is not None:
        type = type._replace(dtype=to_dtype(dtype))
    if format is not None:
        if format not in ("dense", "csr", "coo"):
            raise _core.Error(f"format must be 'dense', 'csr' or 'coo', but is {format!r}")
        (dense_dims,) = to_integers(dense_dims, "dense_dims")
        if dense_dims < 0 or (dense_dims and format != "coo"):
            raise _core.Error(f"a {format} tensor cannot have {dense_dims} dense axes")
        type = type._replace(format=format, dense_dims=dense_dims)
    if type.format == "dense":
        if index_dtype is not None:
            raise _core.Error("a dense result has no index_dtype")
        return type._replace(index_dtype=None)
    index = next(x for x in (index_dtype, usual_index, np.int32) if x is not None)
    if to_dtype(index) not in (np.int32, np.int64):
        raise _core.Error(f"indices must be int32 or int64, but are {to_dtype(index)}")
    return type._replace(index_dtype=to_dtype(index))


def _add_shaped_result(op: Op, shape: Any, **choices: Any) -> None:
    """For constant(), and for from_coo(indices, values)."""
    sizes: tuple[int | None, ...]
    extents: list[Extent | None]
    if isinstance(shape, _tracer.Shape):  # taken at run time, and so not read
        like = shape._value
        sizes = tuple(like.type.shape[axis] for axis in shape._axes)
        extents = [like.extents[axis] for axis in shape._axes]
        op.dims = [(like, axis) for axis in shape._axes if like.type.shape[axis] is None]
    else:
        sizes = to_shape(shape)
        extents = [Extent(size) for size in sizes]
    index, dtype = [value.type.dtype for value in op.operands] or (None, np.dtype(float))
    op.results = [Value(_choose(TensorType(dtype, sizes), index, **choices), extents, op)]


def _add_inferred_results(op: Op, choices: dict[str, Any]) -> None:
    def infer(types: list[TensorType]) -> list[TensorType]:
        return types[:1] if op.name in _CONVERSIONS else _infer(op, types, [])

    actual = infer([_actual_type(value) for value in op.operands])
    types = infer([value.type for value in op.operands])
    sources = _find_sources(op, types, actual, infer)
    for position, type in enumerate(types):
        extents = [
            None if size is None else Extent(size, sources.get((position, axis), frozenset()))
            for axis, size in enumerate(actual[position].shape)
        ]
        for axis, extent in enumerate(extents):
            # Only a static 1 broadcasts.
            if extent and extent.size == 1 and type.shape[axis] is None:
                type = with_extent(type, axis, 1 if choices.get("unit") else extent.read())
        if op.name == "values":
            extents[0] = op.operands[0].nnz
        wanted = {key: choice for key, choice in choices.items() if key != "unit"}
        op.results.append(
            Value(_choose(type, op.operands[0].type.index_dtype, **wanted), extents, op)
        )


def _actual_type(value: Value) -> TensorType:
    return value.type._replace(shape=tuple(x.size if x else None for x in value.extents))


def _find_sources(
    op: Op, types: list[TensorType], actual: list[TensorType], infer: Infer
) -> dict[tuple[int, int], frozenset[tuple[Value, int]]]:
    """What each dynamic extent of the results follows from, by result and axis.

    That is one operand's extent if the dialect can infer it from that alone, or else all.
    """
    unexplained = {
        (position, axis)
        for position, type in enumerate(types)
        for axis, size in enumerate(type.shape)
        if size is None and actual[position].shape[axis] is not None
    }
    known = [
        (position, axis, extent)
        for position, value in enumerate(op.operands)
        for axis, extent in enumerate(value.extents)
        if extent and value.type.shape[axis] is None
    ]
    sources = {}
    for position, axis, extent in known:
        if not unexplained:
            break
        operands = [value.type for value in op.operands]
        operands[position] = with_extent(operands[position], axis, extent.size)
        probed = infer(operands)
        for result, explained in sorted(unexplained):
            if probed[result].shape[explained] is not None:
                sources[result, explained] = extent.sources
                unexplained.remove((result, explained))
    everything = frozenset(source for _, _, extent in known for source in extent.sources)
    return sources | dict.fromkeys(unexplained, everything)
