import os
import sys
import tempfile
from pathlib import Path

import pytest

# CTest names the program under test. Plain `pytest` takes the release build's.
os.environ.setdefault("SKERRY", str(Path(__file__).parents[1] / "build/release/bin/skerry"))

# The package that was built beside it, here and in child processes.
PACKAGES = Path(os.environ["SKERRY"]).parents[1] / "python"
sys.path.insert(0, str(PACKAGES))
os.environ["PYTHONPATH"] = str(PACKAGES)

CACHE = tempfile.TemporaryDirectory()
os.environ["SKERRY_CACHE_DIR"] = CACHE.name


def pytest_runtest_setup(item):
    runtime = PACKAGES.parent / "lib/libSkerryRuntime.so"
    if item.get_closest_marker("unsanitized") and b"__asan_" in runtime.read_bytes():
        pytest.skip("it cannot run under ASan")
