"""Runs Skerry's programs as a user would, in the current folder."""

import os
import subprocess
from pathlib import Path

SKERRY = Path(os.environ["SKERRY"])
BUILD = SKERRY.parents[1]
EXAMPLES = Path(__file__).parents[2] / "examples"
VECTOR = "tensor<?xf32>"


def execute(*command, stdin=None, env=None, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        command,
        input=stdin,
        stderr=subprocess.PIPE,
        env=os.environ | (env or {}),
        errors="replace",
        timeout=600,
        **options,
    )


def succeed(*command, **options):
    """Returns the standard output."""
    done = execute(*command, **options)
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


def skerry(*arguments, **options):
    return succeed(SKERRY, *arguments, **options)


def refusal(*arguments, **options):
    """Returns the message."""
    done = execute(SKERRY, *arguments, **options)
    assert done.returncode == 1, f"{done.stdout}\n{done.stderr}"
    return done.stderr


def unary(op, name="main", kind=VECTOR):
    """A function that applies one op, on its second line."""
    return f"""func.func @{name}(%x: {kind}) -> {kind} {{
  %y = skerry.{op}(%x) : {kind}
  return %y : {kind}
}}
"""


def write(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def cmake_setting(name):
    """How the build under test was configured."""
    for line in (BUILD / "CMakeCache.txt").read_text().splitlines():
        if line.startswith(f"{name}:"):
            return line.partition("=")[2]
    raise KeyError(name)
