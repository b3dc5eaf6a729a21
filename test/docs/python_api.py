"""The text of docs/api.md, from the package's docstrings."""

import inspect
import re

import skerry
from skerry._transforms.lowered import Lowered
from skerry._transforms.profiles import Profile

INTRODUCTION = """\
# Python reference

<!-- Written by test/docs/reference.py from the docstrings. Edit those. -->

[Python](python.md) explains how these work together, and has `skerry.torch` and `skerry.paddle`.
Each other [op](ops.md) is a function too. [Vocabulary](vocabulary.md) has NumPy's and SciPy's."""


def spell(name, function):
    """With no annotations, which mostly name internal types."""
    signature = inspect.signature(function)
    bare = [
        x.replace(annotation=x.empty) for x in signature.parameters.values() if x.name != "self"
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return name + re.sub(r"<class '(\w+)'>", r"\1", text)


def locate(thing):
    """A docstring may refer to the one before it."""
    return thing.__module__, inspect.getsourcelines(thing)[1]


def describe(name, thing):
    assert inspect.getdoc(thing), f"{name} has no docstring"
    if inspect.isclass(thing):
        is_result = thing in (Lowered, Profile, skerry.SparseTensor)
        parts = [f"**`{name if is_result else spell(name, thing)}`**: {inspect.getdoc(thing)}"]
        for member, value in vars(thing).items():
            is_own = getattr(value, "__module__", thing.__module__) == thing.__module__
            if member[0] != "_" and is_own and inspect.isroutine(value) and value.__doc__:
                parts += describe(f"{name}.{member}", getattr(thing, member))
        return parts
    return [f"**`{spell(name, thing)}`**: {inspect.getdoc(thing)}"]


def describe_api():
    own = {
        name: thing
        for name, thing in vars(skerry).items()
        if name[0] != "_"
        and getattr(thing, "__module__", "").startswith("skerry._")
        and thing.__module__ not in ("skerry._ops", "skerry._core")
    }
    sections = {"skerry": own | {"Lowered": Lowered, "Profile": Profile}}
    for module in skerry.linalg, skerry.nn, skerry.random, skerry.sparse:
        sections[module.__name__] = {name: getattr(module, name) for name in module.__all__}
    parts = [INTRODUCTION]
    for title, things in sections.items():
        parts.append(f"## {title}")
        for name in sorted(things, key=lambda name: locate(things[name])):
            if things[name].__module__ == "skerry._ops":
                parts.append(f"**`{name}`**: The [op](ops.md#{things[name].__name__}).")
            else:
                parts += describe(name, things[name])
    return "\n\n".join(parts) + "\n"
