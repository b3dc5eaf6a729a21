"""The `skerry` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python would only note an interrupt, and ignores a closed pipe.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.run_command([b"skerry", *map(os.fsencode, sys.argv[1:])])


if __name__ == "__main__":
    sys.exit(main())
