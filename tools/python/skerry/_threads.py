"""How many threads a call may use."""

import operator

from . import _core


def get_num_threads() -> int:
    """The most threads that a call uses."""
    return _core.get_threads()


def set_num_threads(threads: int) -> None:
    """Sets the most threads that later calls use, in all of the process. Results stay the same."""
    if not 1 <= operator.index(threads) < 2**63:
        raise _core.Error(f"the number of threads must be 1 or more, but is {threads}")
    _core.set_threads(operator.index(threads))
