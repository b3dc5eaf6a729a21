"""Where the runtime is, for programs that call a saved library."""

import os
from pathlib import Path

from . import _core


def get_runtime() -> str:
    """The file of the runtime's library, to link a program with."""
    return os.fsdecode(_core.find_runtime())


def get_include() -> str:
    """The folder that has `skerry/runtime/Runtime.h`, which a saved library's header includes."""
    return str(Path(get_runtime()).parents[1] / "include")
