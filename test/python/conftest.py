import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

# The package that was built beside the program under test, here and in child processes.
PACKAGES = Path(os.environ["SKERRY"]).parents[1] / "python"
sys.path.insert(0, str(PACKAGES))
os.environ["PYTHONPATH"] = str(PACKAGES)

CACHE = tempfile.TemporaryDirectory()
os.environ["SKERRY_CACHE_DIR"] = CACHE.name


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
