import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def repository():
    return Path(__file__).parents[2]


@pytest.fixture
def python():
    """Runs another interpreter, which must succeed, and gives what it printed."""

    def run(*arguments, **environment):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
