"""Where the time of a call goes."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import cache
from .compiled import Compiled, jit


class Step(NamedTuple):
    """A kernel, or the pattern ops of one kind from the same lines, in one warm call."""

    name: str
    lines: str
    runs: float
    milliseconds: float
    share: float
    bytes: float
    #: In the first call, which derives the patterns that later ones find cached.
    first_milliseconds: float


class Profile:
    """Its `steps`, the dearest first. It prints as a table, and a notebook shows it as one."""

    def __init__(self, figures: Sequence[Any], table: list[list[str]], text: str) -> None:
        self.steps = [Step(*row) for row in figures]
        self._table, self._text = table, text

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(x)}</{tag}>" for x in cells) + "</tr>"

        titles, *rows = self._table
        body = "".join(row(cells, "td") for cells in rows)
        return f"<table><thead>{row(titles, 'th')}</thead><tbody>{body}</tbody></table>"


def profile(fun: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Profile:
    """Times each step of `fun(*args, **kwargs)`, over about a fifth of a second of calls.

    No argument is changed, not even a donated one.
    """
    if isinstance(getattr(fun, "__func__", None), Compiled):
        fun, args = fun.__func__, (fun.__self__, *args)  # type: ignore[attr-defined]
    compiled: Any = fun if isinstance(fun, Compiled) else jit(fun)
    executable, inputs = compiled._prepare(*args, **kwargs)
    function = cache.compile(executable.program, profile=True)
    return Profile(*function.profile([x.native for x in inputs]))
