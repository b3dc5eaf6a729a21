"""What the values of one trace share, and the user's line that is being traced."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any

from .. import _core
from .._tensors.imports import PACKAGE


class Scope:
    """Holds a trace's builder while the trace lasts."""

    def __init__(self) -> None:
        self._builder: _core.Builder | None = _core.create_builder()
        #: By a value and an axis, each extent that has been asked for.
        self.extents: dict[tuple[int, int], Any] = {}
        #: The start of a message about the first use of a size as a plain number.
        self.fixed_at: str | None = None

    @property
    def is_open(self) -> bool:
        return self._builder is not None

    @property
    def builder(self) -> _core.Builder:
        if self._builder is None:
            raise TypeError("a traced value is used outside the call that traced it")
        return self._builder

    def close(self) -> None:
        self._builder = None
        self.extents.clear()


def enter(function: Any) -> Any:
    """Calls the function that is to be traced. The user's frames lie within this one."""
    return function()


def find_user_frame() -> FrameType | None:
    """The innermost one, within the function that is being traced."""
    found = None
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code is not enter.__code__:
        is_numpys = frame.f_globals.get("__name__", "").startswith("numpy.")
        if not found and not is_numpys and not frame.f_code.co_filename.startswith(PACKAGE):
            found = frame
        frame = frame.f_back
    return found if frame else None


def locate() -> tuple[bytes, int] | None:
    frame = find_user_frame()
    return (os.fsencode(frame.f_code.co_filename), frame.f_lineno or 0) if frame else None


def describe(message: object) -> str:
    """With the user's file and line."""
    place = locate()
    return f"{os.fsdecode(place[0])}:{place[1]}: {message}" if place else str(message)


def refuse(message: object, kind: type[_core.Error] = _core.Error) -> _core.Error:
    return kind(describe(message))
