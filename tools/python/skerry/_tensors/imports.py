"""Where the package lies, and modules that are imported only when a call first needs them."""

import importlib
import os
import threading
from typing import Any

#: What the names of the package's own files start with.
PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep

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
