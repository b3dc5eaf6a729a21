"""Modules that are imported only when a call first needs them."""

import importlib
import os
import threading
from typing import Any

# A child that was forked during another thread's import would wait for it for ever.
_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire,
    after_in_parent=_importing.release,
    after_in_child=_importing.release,
)


def load(name: str) -> Any:
    with _importing:
        return importlib.import_module(name)
