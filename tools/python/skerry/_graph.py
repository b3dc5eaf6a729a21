"""What a trace records, and its text as a program."""

from __future__ import annotations

import itertools
import numbers
import os
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ._types import TensorType, to_integers

#: Orders all values by when they were made.
serials = itertools.count()
#: Stands for a sparse tensor's nnz where an axis is expected.
NNZ = -1


class Extent(NamedTuple):
    """An extent in the call that is being traced, and the parameters' axes that it follows from."""

    size: int
    sources: frozenset[tuple[Value, int]] = frozenset()

    def read(self) -> int:
        """Gives the size away, so that the program is only good for the same sources."""
        for parameter, axis in self.sources:
            parameter.fix(axis)
        return self.size


@dataclass(eq=False)
class Value:
    type: TensorType
    #: None where only a run can tell.
    extents: Sequence[Extent | None]
    #: None for a parameter or a captured tensor.
    op: Op | None = None
    captured: Any = None
    nnz: Extent | None = None
    fixed_nnz: int | None = None
    serial: int = field(default_factory=serials.__next__)

    def fix(self, axis: int) -> None:
        extent = self.nnz if axis == NNZ else self.extents[axis]
        assert extent is not None
        if axis == NNZ:
            self.fixed_nnz = extent.size
        else:
            self.type = with_extent(self.type, axis, extent.size)


class Body(NamedTuple):
    parameters: Sequence[Value]
    results: Sequence[Value]


@dataclass(eq=False)
class Op:
    name: str
    operands: Sequence[Value]
    #: As MLIR text.
    attributes: dict[str, str]
    #: The user's file and line.
    where: tuple[str, int] | None
    #: The axes that give the `index` operands.
    dims: Sequence[tuple[Value, int]] = ()
    callee: Body | None = None
    results: list[Value] = field(default_factory=list)


def with_extent(type: TensorType, axis: int, size: int) -> TensorType:
    return type._replace(shape=(*type.shape[:axis], size, *type.shape[axis + 1 :]))


def walk(
    results: Sequence[Value], is_input: Callable[[Value], bool]
) -> tuple[list[Op], list[Value]]:
    """The ops that `results` need, in order, and the inputs that those start from."""
    seen: set[Value] = set()
    pending = list(results)
    ops, inputs = set(), []
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        if value.op is None or is_input(value):
            inputs.append(value)
        else:
            ops.add(value.op)
            pending += [*value.op.operands, *(source for source, _ in value.op.dims)]
    return (
        sorted(ops, key=lambda op: op.results[0].serial),
        sorted(inputs, key=lambda value: value.serial),
    )


def quote(text: str) -> str:
    def escape(byte: int) -> str:
        return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}"

    return '"' + "".join(map(escape, os.fsencode(text))) + '"'


def write_attribute(name: str, kind: str, value: Any) -> str:
    if kind == "flag":
        return "true" if value else "false"
    if kind == "integers":
        integers = ", ".join(map(str, to_integers(value, name)))
        return f"array<i64: {integers}>" if integers else "array<i64>"
    if kind == "string" and isinstance(value, str):
        return quote(value)
    if kind == "scalar" and isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return f"{int(value)} : i64"
    if kind == "scalar" and isinstance(value, numbers.Real):
        return f"0x{struct.pack('>d', value).hex()} : f64"
    wanted = "a string" if kind == "string" else "a real number that is not traced"
    raise TypeError(f"{name} must be {wanted}, but is {value!r}")


def write_attributes(attributes: dict[str, str]) -> str:
    return "{" + ", ".join(f"{name} = {text}" for name, text in attributes.items()) + "}"


def write_program(main: Body) -> str:
    """The same text for the same computation, so that it can be a cache's key."""
    bodies = [main]
    # Writing a function appends its callees.
    return "".join(_write_function(position, bodies) for position, _ in enumerate(bodies))


def _write_function(position: int, bodies: list[Body]) -> str:
    parameters, results = bodies[position]
    counter = itertools.count()
    names = {value: f"%{next(counter)}" for value in parameters}

    def use(values: Sequence[Value]) -> list[str]:
        return [names[value] for value in values]

    def types(values: Sequence[Value]) -> list[str]:
        return [str(value.type) for value in values]

    join = ", ".join
    signature = join(f"{names[value]}: {value.type}" for value in parameters)
    symbol = f"private @callee{position}" if position else "@main"
    lines = [f"func.func {symbol}({signature}) -> ({join(types(results))}) {{"]
    for op in walk(results, names.__contains__)[0]:
        operands = use(op.operands)
        for source, axis in op.dims:
            number, extent = f"%{next(counter)}", f"%{next(counter)}"
            lines.append(f"  {number} = arith.constant {axis} : index")
            lines.append(f"  {extent} = tensor.dim {names[source]}, {number} : {source.type}")
            operands.append(extent)
        attributes = op.attributes
        if op.callee:
            attributes = {**attributes, "callee": f"@callee{len(bodies)}"}
            bodies.append(op.callee)
        names.update({value: f"%{next(counter)}" for value in op.results})
        where = f"{quote(op.where[0])}:{op.where[1]}:1" if op.where else "unknown"
        lines.append(
            f'  {join(use(op.results))} = "skerry.{op.name}"({join(operands)}) '
            f"{write_attributes(attributes)} : "
            f"({join(types(op.operands) + ['index'] * len(op.dims))}) -> "
            f"({join(types(op.results))}) loc({where})"
        )
    lines.append(f'  "func.return"({join(use(results))}) : ({join(types(results))}) -> ()')
    return "\n".join([*lines, "}\n"])
