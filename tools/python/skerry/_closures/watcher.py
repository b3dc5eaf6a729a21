"""From one run of a function to the links that each later call follows and checks."""

from __future__ import annotations

import operator
from builtins import len  # noqa: UP029 (a trace has a `len` of its own)
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from types import FrameType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._core import Access, Check
from .._tensors.fingerprints import fingerprint
from .._tensors.hosts import find_host
from .._tensors.imports import PACKAGE
from .activity import Activity, Site, Variable
from .uses import Path, Uses
from .walk import Node, Walk

T = TypeVar("T")
_describe = operator.attrgetter("shape", "dtype")


class Link(NamedTuple):
    """See Closure.h."""

    parent: int
    access: Access
    key: Any
    check: Check = Check.NOTHING
    expected: Any = None


class Closure:
    """What a function read besides its arguments."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        #: By the id of each tensor that it can reach, the tensor's link and the tensor.
        self.tensors: dict[int, tuple[int, Any]] = {}

    def add(self, link: Link) -> int:
        self.links.append(link)
        return len(self.links) - 1

    def find(self, value: Any) -> int:
        """The link that gives a hidden input, which is `value` for good if nothing leads to it."""
        if id(value) in self.tensors:
            return self.tensors[id(value)][0]
        return self.add(Link(0, Access.ROOT, value))


class Watcher:
    def __init__(self, roots: Sequence[Any]) -> None:
        """`roots` are the function and its static arguments."""
        self._roots, self._activity = roots, Activity()
        #: It sees each object just before the code that names it runs.
        self._before = Walk(roots, self._activity)
        self._has_failed = False

    def run(self, function: Callable[[], T]) -> T:
        result, saw_all = _core.observe(self._notice, PACKAGE, function)
        self._has_failed |= not saw_all
        return result

    def notice_handover(self, frame: FrameType) -> None:
        self._activity.notice_handover(frame)

    def _notice(self, frame: FrameType, entering: bool) -> None:
        try:
            if not self._activity.codes:
                self._before.extend()
            if self._activity.notice(frame, entering, self._before.objects):
                self._before.extend()
        except Exception:  # from an odd object of the user's, and not to be raised in their code
            self._has_failed = True

    def conclude(self, captured: Collection[int], sites: Iterable[Site]) -> Closure | None:
        """`captured` has the ids of the tensors that `sites` handed to Skerry.

        None if it is not known what the function read, so that each call must trace it.
        """
        if self._has_failed:
            return None
        walk, closure = Walk(self._roots, self._activity), Closure()
        positions = _add_links(closure, self._walk_after(walk))

        # A tensor that was found nowhere may have been computed from any that was.
        is_opaque = self._activity.is_opaque or any(x not in walk.tensors for x in captured)
        known = walk.tensors.keys() | walk.containers.keys()
        calls = [site for site, ids in self._activity.calls.items() if not known.isdisjoint(ids)]
        uses = Uses(self._activity, [*sites, *calls])
        for key, node in walk.tensors.items():
            tensor, position = node.value, positions[node]
            closure.tensors[key] = position, tensor
            variables = self._find_variables(node, (), set())
            if (
                is_opaque
                or _may_be_attribute(tensor)
                or any(x.name in self._activity.library_attributes for x in (node, *node.aliases))
                or not uses.only_hands_on(variables)
            ):
                _check_contents(closure, position, tensor)
                if "grad" in self._activity.attributes and type(tensor) is not np.ndarray:
                    closure.add(_summarize(position, tensor, _get_gradient_contents))
            elif key not in captured:
                closure.add(_summarize(position, tensor, _describe))
        return closure

    def _walk_after(self, walk: Walk) -> list[Node]:
        """The nodes to check.

        What the function itself changed, such as a count of its calls, is not among them, unless
        it leads to a tensor. What the function set for the first time is.
        """
        before = {node.link: node for node in self._before.nodes}

        def has_changed(node: Node) -> bool:
            if node.parent is None or node.access == Access.ROOT:
                return False
            owner, old = node.parent.value, before.get(node.link)
            length = before.get((id(owner), Access.CALL, len))
            if length and length.value != len(owner):
                return True
            if old is None or old.value is None:
                return False
            by_value = old.check == Check.SAMENESS or node.access == Access.CALL
            return not (_core.is_same if by_value else operator.is_)(old.value, node.value)

        postponed = walk.extend(has_changed)
        kept = {node for node in walk.nodes if not has_changed(node)}
        walk.resume(postponed)
        for tensor in walk.tensors.values():
            node: Node | None = tensor
            while node and node not in kept:
                kept.add(node)
                node = node.parent
        return [node for node in walk.nodes if node in kept]

    def _find_variables(
        self, node: Node, path: Path, outer: set[Node]
    ) -> Iterator[tuple[Variable, Path]]:
        """Those that hold a tensor or container, or a container of it."""
        for variable in self._activity.holders.get(id(node.value), ()):
            yield variable, path
        for each in node, *node.aliases:
            if each.name:
                yield each.name, path
            parent = each.parent
            is_held = each.access == Access.CALL or (parent and parent.check == Check.TYPE)
            if parent and is_held and parent not in outer:
                yield from self._find_variables(parent, (each.key, *path), outer | {parent})


def _add_links(closure: Closure, nodes: Sequence[Node]) -> dict[Node | None, int]:
    """Gives each node's position."""
    positions: dict[Node | None, int] = {}
    parents = {node.parent for node in nodes if node.access != Access.ROOT}
    for node in nodes:
        is_root = node.access == Access.ROOT
        if is_root and node not in parents and node.check != Check.TYPE:
            continue  # it checks nothing
        expected = node.value
        if node.check in (Check.TYPE, Check.ALIAS):
            expected = positions[node.original] if node.original else type(node.value)
        parent = 0 if is_root else positions[node.parent]
        positions[node] = closure.add(Link(parent, node.access, node.key, node.check, expected))
    return positions


def _may_be_attribute(tensor: Any) -> bool:
    """Whether an op that it is handed to may take it for a number, a shape or some axes."""
    shape = tuple(getattr(tensor, "shape", ()))
    is_whole = "float" not in str(getattr(tensor, "dtype", ""))
    return isinstance(tensor, np.generic) or (is_whole and len(shape) < 2 and sum(shape) < 10)


def _check_contents(closure: Closure, position: int, tensor: Any) -> None:
    if type(tensor) is np.ndarray:
        closure.add(Link(position, Access.SELF, None, Check.DIGEST, _core.digest(tensor)))
    else:
        closure.add(_summarize(position, tensor, _get_contents))


def _summarize(position: int, tensor: Any, summarize: Callable[[Any], Any]) -> Link:
    try:
        return Link(position, Access.CALL, summarize, Check.SAMENESS, summarize(tensor))
    except (AttributeError, TypeError, ValueError):  # Skerry cannot read such a tensor
        return Link(position, Access.SELF, None, Check.IDENTITY, tensor)


def _get_contents(tensor: Any) -> object:
    # What a framework derives from a tensor that it tracks serves one backward pass only.
    host = find_host(tensor)
    if host and host.is_tracked(tensor):
        return object()
    return fingerprint(tensor), host and host.get_precision()


def _get_gradient_contents(tensor: Any) -> object:
    host = find_host(tensor)
    gradient = host.get_gradient(tensor) if host else None
    return None if gradient is None else _get_contents(gradient)
