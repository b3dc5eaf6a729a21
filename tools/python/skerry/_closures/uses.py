"""Proving from bytecode that a function only hands a tensor on to Skerry.

Then the compiled code reads it, and nothing else follows from its values. Where the proof fails,
as for `w.T` or `float(w[0])`, Python may have computed with them.
"""

from __future__ import annotations

import bisect
import dis
from collections import defaultdict
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from .activity import Activity, Site, Variable, get_instructions

#: The subscripts that lead from a variable's value to the tensor.
Path = tuple[Any, ...]

#: These leave alone what is on the stack.
_PUSHES = ("LOAD_CONST", "LOAD_DEREF", "LOAD_FAST", "LOAD_GLOBAL", "LOAD_SMALL_INT", "PUSH_NULL")
_PREFIXES = ("EXTENDED_ARG", "KW_NAMES", "NOP", "PRECALL")
#: A call checks these of every tensor.
_METADATA = ("dtype", "ndim", "shape")


class Step(NamedTuple):
    opname: str
    operand: Any
    #: On the depth of the stack. None for a jump.
    effect: int | None
    offset: int


def _find_steps(code: CodeType) -> Iterator[Step]:
    for each in get_instructions(code):
        opname = each.opname.replace("_BORROW", "").replace("_CHECK", "")
        if opname.count("FAST") == 2:  # two instructions in one
            for half, name in zip(opname.split("_")[::2], each.argval, strict=True):
                yield Step(f"{half}_FAST", name, 1 if half == "LOAD" else -1, each.offset)
            continue
        if opname == "BINARY_OP" and each.argrepr == "[]":
            opname = "BINARY_SUBSCR"
        jumps = each.opcode in dis.hasjrel or each.opcode in dis.hasjabs
        effect = None if jumps else dis.stack_effect(each.opcode, each.arg)
        yield Step(opname, each.argval, effect, each.offset)


def _to_variable(code: CodeType, step: Step) -> Variable:
    name: str = step.operand
    return (code, name) if "FAST" in step.opname else name


class Uses:
    def __init__(self, activity: Activity, handovers: Iterable[Site]) -> None:
        """`handovers` gave a closed-over tensor to Skerry, or to a function of the user's."""
        self._steps = {code: list(_find_steps(code)) for code in activity.user_codes}
        self._loads: defaultdict[Variable, list[tuple[CodeType, int]]] = defaultdict(list)
        for code, steps in self._steps.items():
            for position, step in enumerate(steps):
                is_load = step.opname.startswith(("LOAD_", "IMPORT_FROM"))
                if (
                    is_load
                    and step.opname not in ("LOAD_CLOSURE", "LOAD_CONST")
                    and isinstance(step.operand, str)
                ):
                    self._loads[_to_variable(code, step)].append((code, position))
        # A frame's offset may point into the cache that follows its instruction.
        self._handovers = {
            (code, bisect.bisect(self._steps[code], offset, key=lambda step: step.offset) - 1)
            for code, offset in handovers
            if code in self._steps and activity.always_hands_on((code, offset))
        }

    def only_hands_on(self, variables: Iterable[tuple[Variable, Path]]) -> bool:
        """`variables` are all that hold the tensor, or a container of it."""
        pending, seen = list(variables), set()
        while pending:
            variable, path = pending.pop()
            if (variable, path) not in seen:
                seen.add((variable, path))
                loads = self._loads.get(variable, ())
                if not all(self._follow(code, position, path, pending) for code, position in loads):
                    return False
        return True

    def _follow(
        self, code: CodeType, position: int, path: Path, pending: list[tuple[Variable, Path]]
    ) -> bool:
        """Whether what the step at `position` pushed is only handed on, or stored in `pending`."""
        steps = self._steps[code]
        position, above = _find_consumer(steps, position)
        step = steps[position]
        if above and step.effect is None:
            return False
        if (code, position) in self._handovers or step.opname == "IS_OP" or "NONE" in step.opname:
            return True
        if step.opname in ("STORE_FAST", "STORE_DEREF"):
            pending.append((_to_variable(code, step), path))
            return True
        if not path:
            return step.opname == "LOAD_ATTR" and step.operand in _METADATA
        if step.opname == "BINARY_SUBSCR" and above == 1:
            key = steps[position - 1]
            is_other = (
                key.opname == "LOAD_CONST"
                and isinstance(key.operand, str)
                and key.operand != path[0]
            )
            return is_other or self._follow(code, position, path[1:], pending)
        if step.opname == "GET_ITER" and steps[position + 1].opname == "FOR_ITER":
            return self._follow(code, position + 1, path[1:], pending)
        return False


def _find_consumer(steps: list[Step], position: int) -> tuple[int, int]:
    """The step that takes what the one at `position` pushed, or else the next jump.

    Also gives how many values lie above it on the stack by then.
    """
    above = 0
    while True:
        position += 1
        step = steps[position]
        if step.effect is None or step.opname.startswith(("RETURN", "RAISE", "RERAISE")):
            return position, above
        if step.opname not in _PUSHES + _PREFIXES and min(above, above + step.effect) <= 0:
            return position, above
        above += step.effect
