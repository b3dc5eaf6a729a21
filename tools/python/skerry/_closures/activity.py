"""The Python code that runs while a function is traced, and the names that it uses."""

from __future__ import annotations

import dis
import functools
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Container
from types import CodeType, FrameType
from typing import Any

#: A global, cell or attribute by its name, or a local by its code and name.
Variable = str | tuple[CodeType, str]
#: An instruction, by its code and offset.
Site = tuple[CodeType, int]

_LIBRARIES = ("ml_dtypes", "numpy", "paddle", "scipy", "skerry", "torch")
_STANDARD_FOLDER = os.path.dirname(functools.__file__)
#: With one of these, code can read an attribute whose name it does not spell, or miss one.
_REFLECTION = frozenset(
    {"__dict__", "__getattribute__", "eval", "getattr", "hasattr", "vars"}
    | {"AttributeError", "asdict", "astuple", "attrgetter", "methodcaller"}
)
_LOADS_OF_ATTRIBUTES = ("IMPORT_FROM", "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")


def is_library(module: object) -> bool:
    """Whether a module of this name is one whose own state a function does not depend on."""
    package = str(module).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return package in _LIBRARIES
    # The user's own wave.py hides Python's.
    file = getattr(sys.modules.get(package), "__file__", None)
    return file is None or file.startswith(_STANDARD_FOLDER)


@functools.lru_cache(maxsize=1024)
def get_instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _find_names(code: CodeType, *opnames: str) -> list[str]:
    return [step.argval for step in get_instructions(code) if step.opname in opnames]


@functools.lru_cache(maxsize=1024)
def _is_reflective(code: CodeType) -> bool:
    return not _REFLECTION.isdisjoint(code.co_names) or bool(_find_names(code, "MATCH_CLASS"))


class Activity:
    def __init__(self) -> None:
        #: All that ran, and the user's share of it.
        self.codes: set[CodeType] = set()
        self.user_codes: set[CodeType] = set()
        #: The attributes that may have been read, as an ordered set.
        self.attributes: dict[str, None] = {"__wrapped__": None}
        #: Namespaces, each with a name that may have been read from it.
        self.globals: list[tuple[dict[str, Any], str]] = []
        #: Those of code that uses reflection. Any attribute of their values may have been read.
        self.reflected: set[Variable] = set()
        #: Whether something was read by a name that no code spells.
        self.is_opaque = False
        #: By an object's id, the local variables that were seen to hold it.
        self.holders: defaultdict[int, set[Variable]] = defaultdict(set)
        #: For a call of one function of the user's by another, the ids of the arguments.
        self.calls: defaultdict[Site, set[int]] = defaultdict(set)
        #: The attributes that a library's code may have read.
        self.library_attributes: set[str] = set()
        #: The offsets at which values were handed on: by a running frame's id, and in every run.
        self._handovers: defaultdict[int, set[int]] = defaultdict(set)
        self._constant_handovers: dict[CodeType, set[int]] = {}
        self._namespaces: set[tuple[CodeType, int]] = set()
        self._adopted: set[CodeType] = set()
        self._importing: FrameType | None = None

    def notice(self, frame: FrameType, entering: bool, known: Container[int]) -> bool:
        """Tells whether there is more to look for. `known` has the ids of what has been found."""
        if self._importing is not None:
            if frame is self._importing:
                self._importing = None
            return False
        code, module = frame.f_code, frame.f_globals.get("__name__", "")
        is_new = code not in self.codes
        if is_new:
            self.codes.add(code)
        if not is_library(module):
            self._notice_locals(frame, entering)
            if not entering:
                self._notice_return(frame)
            elif frame.f_back and frame.f_back.f_code in self.user_codes:
                self.notice_handover(frame.f_back)
            is_reflective = _is_reflective(code)
            if is_reflective:
                self.reflected.update(code.co_names, code.co_cellvars, code.co_freevars)
                self.reflected.update((code, name) for name in code.co_varnames)
            return self._notice_user(code, frame.f_globals) or is_reflective
        if not entering:
            return False
        if code.co_name == "_find_and_load":
            self._importing = frame
        elif (
            code.co_argcount
            and code not in self._adopted
            and id(frame.f_locals.get(code.co_varnames[0])) in known
        ):
            # A library's method, such as a Module's, reads the user's object by names of its own.
            self._adopted.add(code)
            strings = [x for x in code.co_consts if isinstance(x, str) and x.isidentifier()]
            self.attributes |= dict.fromkeys([code.co_name, *code.co_names, *strings])
            self.library_attributes.update(code.co_names, strings)
            return True
        return is_new and bool(code.co_freevars)

    def notice_handover(self, frame: FrameType) -> None:
        """The frame is calling a function of the user's, or giving Skerry a closed-over tensor."""
        if frame.f_code in self.user_codes:
            self._handovers[id(frame)].add(frame.f_lasti)

    def always_hands_on(self, site: Site) -> bool:
        """A helper's `x @ w` may be Skerry's in one of its runs, and NumPy's in another."""
        code, offset = site
        return offset in self._constant_handovers.get(code, (offset,))

    def _notice_return(self, frame: FrameType) -> None:
        offsets = self._handovers.pop(id(frame), set())
        if not frame.f_code.co_flags & inspect.CO_GENERATOR:  # which returns at each yield
            self._constant_handovers.setdefault(frame.f_code, offsets).intersection_update(offsets)

    def _notice_user(self, code: CodeType, namespace: dict[str, Any]) -> bool:
        if (code, id(namespace)) in self._namespaces:
            return False
        self._namespaces.add((code, id(namespace)))
        self.user_codes.add(code)
        self.attributes |= dict.fromkeys([code.co_name, *_find_names(code, *_LOADS_OF_ATTRIBUTES)])
        names = _find_names(code, "LOAD_GLOBAL", "LOAD_NAME")
        if "globals" in names or "eval" in names:
            names = [name for name in namespace if not name.startswith("__")]
            self.is_opaque = True
        self.globals += [(namespace, name) for name in names]
        for name in _find_names(code, "IMPORT_NAME"):
            self.globals += [
                (sys.modules, x) for x in (name, f"{namespace.get('__package__')}.{name}")
            ]
        return True

    def _notice_locals(self, frame: FrameType, entering: bool) -> None:
        code = frame.f_code
        for name, value in frame.f_locals.items():
            is_cell = name in code.co_cellvars or name in code.co_freevars
            self.holders[id(value)].add(name if is_cell else (code, name))
            if entering and frame.f_back and name not in code.co_freevars:
                self.calls[frame.f_back.f_code, frame.f_back.f_lasti].add(id(value))
