"""The objects that some code can reach from a function, and the links that lead to them."""

from __future__ import annotations

import array
import contextvars
import functools
import marshal
import operator
import types
import weakref
from builtins import len  # noqa: UP029 (a trace has a `len` of its own)
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core import Access, Check, is_same
from .._tensors.fingerprints import is_tensor
from .._tensors.sparse import SparseTensor
from .._tensors.types import Operand
from .activity import Activity, is_library

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range)
_SEQUENCES = (list, tuple, deque)
_MAPPINGS = (dict, types.MappingProxyType)
#: The attributes that C code reads.
_IMPLIED: dict[type, tuple[str, ...]] = {
    classmethod: ("__func__",),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    property: ("fget",),
    slice: ("start", "stop", "step"),
    staticmethod: ("__func__",),
    types.BuiltinMethodType: ("__self__",),
    types.MethodWrapperType: ("__self__",),
}


def _dereference(reference: Callable[[], Any]) -> Any:
    return reference()


#: The contents of other types, as values that can be compared or walked.
_CONTENTS: dict[type, Callable[[Any], Any]] = {
    array.array: bytes,
    bytearray: bytes,
    contextvars.ContextVar: contextvars.ContextVar.get,
    frozenset: tuple,
    memoryview: bytes,
    np.ndarray: np.ndarray.tolist,  # of objects
    set: tuple,
    type({}.items()): tuple,
    type({}.values()): tuple,
    weakref.ref: _dereference,
}


@dataclass(eq=False)
class Node:
    """One way to reach an object."""

    parent: Node | None
    access: Access
    key: Any
    value: Any
    check: Check = Check.IDENTITY
    #: What code calls it.
    name: str | None = None
    #: The first node of its container or tensor, if that is another.
    original: Node | None = None
    aliases: list[Node] = field(default_factory=list)

    @property
    def link(self) -> tuple[int, Access, Any]:
        """The same in every walk, as long as the parent lives."""
        key = id(self.key) if self.access == Access.ROOT else self.key
        return id(self.parent.value) if self.parent else 0, self.access, key


class Walk:
    """It follows only the attributes and globals that the activity names, and grows with it."""

    def __init__(self, roots: Iterable[Any], activity: Activity) -> None:
        self.nodes: list[Node] = []
        #: The first node of each, by the object's id.
        self.objects: dict[int, Node] = {}
        self.containers: dict[int, Node] = {}
        self.tensors: dict[int, Node] = {}
        self._activity = activity
        self._pending: deque[Node] = deque()
        self._links: set[tuple[int, Access, Any]] = set()
        #: For each object that has attributes, how many of the activity's it has been asked for.
        self._asked: dict[Node, int] = {}
        self._reflected: set[Node] = set()
        self._dormant: list[Node] = []
        self._namespaces: dict[int, Node] = {}
        self._globals_seen = 0
        for root in roots:
            self._add_root(None, root)

    def extend(self, postpone: Callable[[Node], bool] = lambda _: False) -> list[Node]:
        """Gives the nodes that it left out because of `postpone`."""
        for namespace, name in self._activity.globals[self._globals_seen :]:
            if id(namespace) not in self._namespaces:
                root = Node(None, Access.ROOT, namespace, namespace, Check.NOTHING)
                self.nodes.append(self._namespaces.setdefault(id(namespace), root))
            if name in namespace:
                self._add(self._namespaces[id(namespace)], Access.ITEM, name, namespace[name], name)
        self._globals_seen = len(self._activity.globals)

        postponed: list[Node] = []
        while True:
            self._add_functions()
            self._add_attributes()
            if not self._pending:
                return postponed
            while self._pending:
                node = self._pending.popleft()
                if postpone(node):
                    postponed.append(node)
                else:
                    self._visit(node)

    def resume(self, nodes: Iterable[Node]) -> None:
        self._pending += nodes
        self.extend()

    def _add(
        self, parent: Node | None, access: Access, key: Any, value: Any, name: Any = None
    ) -> None:
        node = Node(parent, access, key, value, name=name if isinstance(name, str) else None)
        if node.link not in self._links:
            self._links.add(node.link)
            self._pending.append(node)

    def _add_root(self, parent: Node | None, value: Any) -> None:
        """For what `parent` holds for good."""
        self._add(parent, Access.ROOT, value, value)

    def _add_attribute(self, parent: Node, key: str, name: str | None = None) -> None:
        try:
            value = getattr(parent.value, key)
        except (AttributeError, ValueError):  # an empty slot or cell
            return
        self._add(parent, Access.ATTRIBUTE, key, value, name or key)

    def _add_summary(self, parent: Node, summarize: Callable[[Any], Any]) -> None:
        self.nodes.append(
            Node(parent, Access.CALL, summarize, summarize(parent.value), Check.SAMENESS)
        )

    def _visit(self, node: Node) -> None:
        value = node.value
        self.nodes.append(node)
        if type(value) in _ATOMS:
            node.check = Check.SAMENESS
        elif first := self.containers.get(id(value)) or self.tensors.get(id(value)):
            node.check, node.original = Check.ALIAS, first
            first.aliases.append(node)
        elif id(value) in self.objects:
            self.objects[id(value)].aliases.append(node)
        elif issubclass(type(value), Operand) and type(value) is not SparseTensor:
            pass  # a traced value that the function has left behind
        elif type(value) is np.ndarray and value.dtype.hasobject:
            self._visit_object(node)
        elif is_tensor(value):
            node.check, self.tensors[id(value)] = Check.TYPE, node
            if any(_find_namespaces(value)):
                self._asked[node] = 0
        elif type(value) is types.MethodType:
            node.check = Check.SAMENESS
            self._add_root(node, value.__func__)
            self._add_root(node, value.__self__)
        elif issubclass(type(value), _SEQUENCES + _MAPPINGS):
            self._visit_container(node)
        else:
            self._visit_object(node)

    def _visit_container(self, node: Node) -> None:
        """Another of its type and form will do, so that a step can return new weights."""
        value = node.value
        node.check, self.containers[id(value)] = Check.TYPE, node
        is_mapping = isinstance(value, _MAPPINGS)
        self._add_summary(node, tuple if is_mapping else len)
        if len(value) > 64 and _is_plain_data(value):
            self._add_summary(node, _serialize)
            return
        for key, item in list(value.items() if is_mapping else enumerate(value)):
            self._add(node, Access.ITEM, key, item, key)
        if type(value) not in _SEQUENCES + _MAPPINGS:
            self._asked[node] = 0

    def _visit_object(self, node: Node) -> None:
        value, kind = node.value, type(node.value)
        self.objects[id(value)] = node
        if kind is types.ModuleType and is_library(value.__name__):
            return
        if kind is types.FunctionType:
            self._dormant.append(node)
        elif kind in (operator.attrgetter, operator.methodcaller):
            for path in value.__reduce__()[1][: 1 if kind is operator.methodcaller else None]:
                self._activity.attributes |= dict.fromkeys(path.split("."))
            self._activity.is_opaque = True
        elif kind in _CONTENTS and (
            kind is not contextvars.ContextVar or value.get(node) is not node
        ):
            self._add(node, Access.CALL, _CONTENTS[kind], _CONTENTS[kind](value))
        for name in _IMPLIED.get(kind, ()):
            self._add_attribute(node, name)
        self._asked[node] = 0

    def _add_functions(self) -> None:
        """Looks into those that have run."""
        dormant, self._dormant = self._dormant, []
        for node in dormant:
            function = node.value
            if function.__code__ not in self._activity.codes:
                self._dormant.append(node)
                continue
            for name, cell in zip(
                function.__code__.co_freevars, function.__closure__ or (), strict=True
            ):
                holder = Node(node, Access.ROOT, cell, cell, Check.NOTHING)
                self.nodes.append(holder)
                self._add_attribute(holder, "cell_contents", name)
            for name in "__defaults__", "__kwdefaults__":
                if getattr(function, name):
                    self._add_attribute(node, name)

    def _add_attributes(self) -> None:
        names = list(self._activity.attributes)
        for node, asked in self._asked.items():
            is_reflected = node not in self._reflected and self._is_reflected(node)
            if asked == len(names) and not is_reflected:
                continue
            self._asked[node] = len(names)
            own, classes = _find_namespaces(node.value)
            wanted = names[asked:]
            if is_reflected:
                self._reflected.add(node)
                self._activity.is_opaque = True
                self._add_summary(node, _list_attributes)  # it may have missed one
                wanted += [x for scope in (own, *classes) for x in scope if not x.startswith("__")]
            for name in wanted:
                inherited = [scope[name] for scope in classes if name in scope]
                self._add_member(node, name, own, inherited)

    def _is_reflected(self, node: Node) -> bool:
        """Whether reflection may have reached it, directly or through data that holds it."""
        reflected = self._activity.reflected
        if not reflected or type(node.value) is types.FunctionType:
            return False
        is_data = not issubclass(type(node.value), type | types.ModuleType)
        holder: Node | None = node
        while holder:
            variables = {each.name for each in (holder, *holder.aliases)}
            if not reflected.isdisjoint(
                variables | self._activity.holders.get(id(holder.value), set())
            ):
                return True
            holder = holder.parent if is_data and holder.access != Access.ROOT else None
        return False

    def _add_member(self, node: Node, name: str, own: Any, inherited: list[Any]) -> None:
        """Runs no property: the code of one that matters names what it reads."""
        if name in own and inherited and hasattr(type(inherited[0]), "__set__"):
            self._add(node, Access.ATTRIBUTE, "__dict__", own)
        elif name in own or (inherited and _is_plain(inherited[0])):
            self._add_attribute(node, name)
        for member in inherited:
            if type(member) in _IMPLIED or type(member) is types.FunctionType:
                self._add_root(node, member)


def _list_attributes(value: Any) -> tuple[str, ...]:
    return tuple(getattr(value, "__dict__", ()))


def _serialize(container: Any) -> bytes:
    return marshal.dumps(container, 2)  # later versions depend on which items are shared


def _is_plain_data(container: Any) -> bool:
    """Whether it holds only numbers and text, which are quicker to check all at once."""
    if is_tensor(next(iter(container.values() if isinstance(container, _MAPPINGS) else container))):
        return False
    try:
        return is_same(marshal.loads(_serialize(container)), container)
    except ValueError:
        return False


def _is_plain(member: Any) -> bool:
    """Whether getting this member of a class runs no code of the user's."""
    harmless = types.FunctionType, types.MemberDescriptorType, staticmethod, classmethod
    return type(member) in harmless or not hasattr(type(member), "__get__")


def _find_namespaces(value: Any) -> tuple[Any, list[Any]]:
    """Its own attributes, and those of each class. Of a library's, only slots count."""
    is_class = issubclass(type(value), type)
    classes = (value if is_class else type(value)).__mro__
    own = {} if is_class else getattr(value, "__dict__", {})
    scopes = [_find_slots(each) if is_library(each.__module__) else vars(each) for each in classes]
    return own, [scope for scope in scopes if scope]


def _find_slots(kind: type) -> dict[str, Any]:
    if "__slots__" not in vars(kind) or kind is SparseTensor:
        return {}
    return {name: x for name, x in vars(kind).items() if type(x) is types.MemberDescriptorType}
