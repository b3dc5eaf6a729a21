"""Compiling a Python function once for each kind of call."""

from __future__ import annotations

import functools
import inspect
import sys
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, Protocol, TypeVar

from .. import _core
from .._closures.watcher import Watcher
from .._tensors.arguments import Argument, Mark, to_parameter
from .._tensors.hosts import Host, call_unseen
from .._tensors.types import to_integers
from .._tracing.sizes import Size
from .._tracing.trace import current
from .._tracing.tracer import Memory
from .executable import Executable, trace_call
from .frameworks import FrameworkCall, find_tracking_host
from .lowered import Lowered
from .recording import pull_back

P = ParamSpec("P")
R = TypeVar("R", covariant=True)

#: A function keeps its most recently used executables: always the first number of them, and up to
#: the second while the tensors that only the older ones hold stay within `MAX_FOOTPRINT`.
MIN_EXECUTABLES, MAX_EXECUTABLES = 4, 64
MAX_FOOTPRINT = 32 * 2**20
#: A function that is compiled this often for the same types says why.
MANY_COMPILATIONS = 5


class Jitted(Protocol[P, R]):
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...
    def lower(self, *args: P.args, **kwargs: P.kwargs) -> Lowered: ...
    def __get__(self, instance: Any, owner: Any = None) -> Any: ...


class Compiled(_core.Dispatcher):
    """Calling it makes the whole of a call that is native and known, or else goes to `_call`."""

    _variants: tuple[Executable, ...]
    #: With one, all results are its tensors.
    _host: Host | None = None
    _debug_nans = False
    #: The user's function. Without one, what `fun` closes over is taken never to change.
    __wrapped__: Callable[..., Any]

    def __init__(
        self, fun: Callable[..., Any], fix_integers: bool = False, is_shared: bool = False
    ) -> None:
        """`fix_integers` makes Python's integers static.

        One that `is_shared` serves unrelated callers, so many programs are no cause for a warning.
        """
        super().__init__(current, fix_integers)
        self._fun, self._fix_integers = fun, fix_integers
        #: For each kind of arguments, a hash of each program. None once it has warned.
        self._programs: dict[object, set[int]] | None = None if is_shared else {}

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

    def lower(self, /, *args: Any, **kwargs: Any) -> Lowered:
        """The program for these kinds of arguments, to read or to save. Nothing is run."""
        args, kwargs = self._mark_static(args, kwargs)
        leaves, structure = _core.flatten((args, kwargs), self._fix_integers)
        return Lowered(
            self._fun, structure, leaves, self._find_donated(args, kwargs), self._debug_nans
        )

    def _prepare(self, /, *args: Any, **kwargs: Any) -> tuple[Executable, list[Argument]]:
        """What a call would run, and on what. Nothing is donated."""
        leaves, structure = _core.flatten(self._mark_static(args, kwargs), self._fix_integers)
        return self._find(structure, [*map(to_parameter, leaves)])

    def _mark_static(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return args, kwargs

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return call_unseen(self._dispatch, args, kwargs)

    def _dispatch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        leaves, structure = _core.flatten((args, kwargs), self._fix_integers)
        if trace := current.get():
            trace.debug_nans |= self._debug_nans
            lifted = [
                x if type(x) is Size else trace.lift(x)._copy(Memory(is_argument=True))
                for x in leaves
            ]
            args, kwargs = structure.unflatten(lifted)
            return self._fun(*args, **kwargs)
        donated = self._find_donated(args, kwargs)
        arguments = [to_parameter(leaf, id(leaf) in donated) for leaf in leaves]
        return invoke(*self._find(structure, arguments), self._host)

    def _find_donated(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> set[int]:
        """The ids of the leaves that the call may write over."""
        return set()

    def _find(
        self, structure: _core.Structure, arguments: list[Argument]
    ) -> tuple[Executable, list[Argument]]:
        for executable in self._variants:
            if (inputs := executable.match(structure, arguments)) is not None:
                return executable, inputs
        roots = [self.__wrapped__, *structure.fixed] if hasattr(self, "__wrapped__") else None
        executable, inputs = trace_call(
            self._fun, structure, arguments, Watcher(roots) if roots else None, self._debug_nans
        )
        if roots:
            self._notice_compilation(executable, structure, arguments)
        if executable.is_reusable:
            self._variants = _evict(executable, self._variants)
        return executable, inputs

    def _notice_compilation(
        self, executable: Executable, structure: _core.Structure, arguments: list[Argument]
    ) -> None:
        if self._programs is None:
            return
        # Then only the extents of 1 differ, which cannot go on for long.
        marks = [x.mark for x in arguments]
        if executable.fixed_at is None and any(
            old.admit(structure, marks) is not None for old in self._variants
        ):
            return
        kind = tuple(x.type._replace(shape=tuple(n == 1 for n in x.type.shape)) for x in arguments)
        programs = self._programs.setdefault(kind, set())
        programs.add(hash(executable.program))
        if len(programs) < MANY_COMPILATIONS:
            return
        self._programs = None
        if all(old.arguments != executable.arguments for old in self._variants):
            cause = "a static argument, or an int that is passed to grad, keeps changing"
        elif executable.fixed_at is not None:
            cause = f"{executable.fixed_at}a size is used as a plain number, as by `if` or `range`"
        else:
            cause = "a Python number or a shape that it closes over keeps changing"
        name = getattr(self, "__qualname__", repr(self))
        message = f"{name} has been compiled {len(programs)} times for the same types: {cause}"
        warnings.warn(message, RuntimeWarning, stacklevel=6)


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
        # The backward pass needs the values as they were.
        inputs = [x.copy() if x.mark & Mark.DONATED else x for x in inputs]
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
        executable.pullbacks[host]._debug_nans = executable.debug_nans
    pullback: Compiled = executable.pullbacks[host]
    return pullback


class _Choice:
    """Some parameters of a function, by position and by name."""

    def __init__(self, fun: Callable[..., Any], positions: Sequence[int], names: Sequence[str]):
        self._positions, self._names = set(positions), set(names)
        for position, parameter in enumerate(inspect.signature(fun).parameters.values()):
            if parameter.kind == parameter.POSITIONAL_OR_KEYWORD and (
                position in positions or parameter.name in names
            ):
                self._positions.add(position)
                self._names.add(parameter.name)

    def find(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[set[int], set[str]]:
        """Those that a call gives."""
        positions = {i % len(args) for i in self._positions if -len(args) <= i < len(args)}
        return positions, self._names & kwargs.keys()


class _WithOptions(Compiled):
    def __init__(self, fun: Callable[..., Any], static: _Choice, donated: _Choice | None) -> None:
        super().__init__(fun)
        self._static, self._donated = static, donated

    def _mark_static(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        positions, names = self._static.find(args, kwargs)
        args = tuple(_fix(x) if i in positions else x for i, x in enumerate(args))
        return args, kwargs | {name: _fix(kwargs[name]) for name in names}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = self._mark_static(args, kwargs)
        return self._call(args, kwargs) if self._donated else super().__call__(*args, **kwargs)

    def _find_donated(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> set[int]:
        positions, names = self._donated.find(args, kwargs) if self._donated else ((), ())
        chosen = [args[i] for i in positions] + [kwargs[name] for name in names]
        return set(map(id, _core.flatten(chosen)[0]))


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
    donate_argnums: int | Sequence[int] = (),
    donate_argnames: str | Sequence[str] = (),
    debug_nans: bool = False,
) -> Jitted[P, R]:
    """Traces and compiles `fun` when it is first called with each kind of arguments.

    Arguments and results are tensors and numbers, in any nesting of tuples, lists and dicts.
    A static argument is any hashable object; `fun` is compiled for each of its values.
    The NumPy arrays in a donated argument may be updated in place, and become results.
    With `debug_nans`, a call whose result would hold a NaN fails, and names the op that made it.
    """
    static = to_integers(static_argnums, "static_argnums"), _to_names(static_argnames)
    donated = to_integers(donate_argnums, "donate_argnums"), _to_names(donate_argnames)
    compiled = Compiled(fun)
    if any(static + donated):
        donors = _Choice(fun, *donated) if any(donated) else None
        compiled = _WithOptions(fun, _Choice(fun, *static), donors)
    compiled._debug_nans = debug_nans
    function: Jitted[P, R] = compiled.made_by(jit, fun, *static, *donated, debug_nans)
    return function


def _to_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def transformed(
    run: Callable[..., Any], transform: Callable[..., Any], fun: Any, *options: Any
) -> Jitted[..., Any]:
    """`run`, compiled, as what `transform(fun, *options)` gives."""
    function: Jitted[..., Any] = Compiled(run, fix_integers=True).made_by(transform, fun, *options)
    return function
