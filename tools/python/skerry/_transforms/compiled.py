"""Compiling a Python function once for each kind of call."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from .. import _core
from .._closures.watcher import Watcher
from .._tensors.arguments import Argument, to_parameter
from .._tensors.hosts import Host, call_unseen
from .._tensors.types import to_integers
from .._tracing.trace import current
from .executable import Executable, trace_call
from .frameworks import FrameworkCall, find_tracking_host
from .recording import pull_back

P = ParamSpec("P")
R = TypeVar("R")

#: A function keeps its most recently used executables: always the first number of them, and up to
#: the second while the tensors that only the older ones hold stay within `MAX_FOOTPRINT`.
MIN_EXECUTABLES, MAX_EXECUTABLES = 4, 64
MAX_FOOTPRINT = 32 * 2**20


class Compiled(_core.Dispatcher):
    """Calling it makes the whole of a call that is native and known, or else goes to `_call`."""

    _variants: tuple[Executable, ...]
    #: With one, all results are its tensors.
    _host: Host | None = None
    #: The user's function. Without one, what `fun` closes over is taken never to change.
    __wrapped__: Callable[..., Any]

    def __init__(self, fun: Callable[..., Any], fix_integers: bool = False) -> None:
        """`fix_integers` makes Python's integers static."""
        super().__init__(current, fix_integers)
        self._fun, self._fix_integers = fun, fix_integers

    def made_by(self, transform: Callable[..., Any], fun: Any, *options: Any) -> Any:
        """Makes it stand for the user's `fun`, and pickle as `transform(fun, *options)`."""
        if not callable(fun):
            raise TypeError(f"expected a function, but got {fun!r}")
        self._recipe = transform, (fun, *options)
        return functools.update_wrapper(self, fun, updated=())

    def __reduce__(self) -> Any:
        # As a decorator, it has taken the name that pickle would find its function by.
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else self._recipe

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<compiled {getattr(self, '__wrapped__', self._fun)!r}>"

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return call_unseen(self._dispatch, args, kwargs)

    def _dispatch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        leaves, structure = _core.flatten((args, kwargs), self._fix_integers)
        if trace := current.get():
            args, kwargs = structure.unflatten([trace.lift(leaf) for leaf in leaves])
            return self._fun(*args, **kwargs)
        executable, inputs = self._find(structure, [to_parameter(leaf) for leaf in leaves])
        return invoke(executable, inputs, self._host)

    def _find(
        self, structure: _core.Structure, arguments: list[Argument]
    ) -> tuple[Executable, list[Argument]]:
        for executable in self._variants:
            if (inputs := executable.match(structure, arguments)) is not None:
                return executable, inputs
        roots = [self.__wrapped__, *structure.fixed] if hasattr(self, "__wrapped__") else None
        executable, inputs = trace_call(
            self._fun, structure, arguments, Watcher(roots) if roots else None
        )
        if executable.is_reusable:
            self._variants = _evict(executable, self._variants)
        return executable, inputs


def _evict(new: Executable, others: Sequence[Executable]) -> tuple[Executable, ...]:
    kept, held, footprint = [new], set(new.footprint), 0
    for old in sorted(others, key=lambda x: x.last_use, reverse=True):
        # The same code for the same call: only something that the function reads has changed.
        if (old.signature, old.marks, old.arguments) == (new.signature, new.marks, new.arguments):
            continue
        footprint += sum(size for key, size in old.footprint.items() if key not in held)
        if len(kept) == MAX_EXECUTABLES or (
            len(kept) >= MIN_EXECUTABLES and footprint > MAX_FOOTPRINT
        ):
            break
        kept.append(old)
        held.update(old.footprint)
    return tuple(kept)


def invoke(executable: Executable, inputs: list[Argument], host: Host | None) -> Any:
    """Runs it, as an op of a framework's autograd if that follows an input."""
    if (tracking := find_tracking_host(inputs)) and len(executable.results):
        if executable.ignores_pause(tracking):
            raise _core.Error(
                "no_grad inside a compiled function cannot stop a gradient; "
                "make that part a call of its own, or detach its inputs"
            )
        leaves = FrameworkCall(executable, tracking, _get_pullback).record(inputs)
    else:
        leaves = executable.run(inputs, host)
    return executable.results.unflatten(leaves)


class InFramework(Compiled):
    """Its results are all a framework's tensors."""

    def __init__(self, fun: Callable[..., Any], host: Host, fix_integers: bool = False) -> None:
        super().__init__(fun, fix_integers)
        self._host = host

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs)


def _get_pullback(executable: Executable, host: Host) -> Compiled:
    if host not in executable.pullbacks:
        fun = functools.partial(pull_back, executable.program, host.repeats_gradients)
        executable.pullbacks[host] = InFramework(fun, host)
    pullback: Compiled = executable.pullbacks[host]
    return pullback


class _WithStatics(Compiled):
    def __init__(self, fun: Callable[..., Any], positions: set[int], names: set[str]) -> None:
        super().__init__(fun)
        for position, parameter in enumerate(inspect.signature(fun).parameters.values()):
            if parameter.kind == parameter.POSITIONAL_OR_KEYWORD and (
                position in positions or parameter.name in names
            ):
                positions.add(position)
                names.add(parameter.name)
        self._positions, self._names = positions, names

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given = list(args)
        for position in self._positions:
            if -len(args) <= position < len(args):
                given[position] = _fix(args[position])
        for name in self._names & kwargs.keys():
            kwargs[name] = _fix(kwargs[name])
        return super().__call__(*given, **kwargs)


def _fix(value: Any) -> _core.Static:
    try:
        hash(value)
    except TypeError:
        raise TypeError(f"a static argument must be hashable, but is {value!r}") from None
    return _core.Static(value)


def jit(
    fun: Callable[P, R],
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
) -> Callable[P, R]:
    """Traces and compiles `fun` when it is first called with each kind of arguments.

    Arguments and results are tensors and numbers, in any nesting of tuples, lists and dicts.
    A static argument is any hashable object; `fun` is compiled for each of its values.
    """
    positions = to_integers(static_argnums, "static_argnums")
    names = (static_argnames,) if isinstance(static_argnames, str) else tuple(static_argnames)
    compiled = (
        _WithStatics(fun, set(positions), set(names)) if positions or names else Compiled(fun)
    )
    function: Callable[P, R] = compiled.made_by(jit, fun, positions, names)
    return function
