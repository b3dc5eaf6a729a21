import os
from pathlib import Path

# CTest names the program under test. Plain `pytest` takes the release build's.
os.environ.setdefault("SKERRY", str(Path(__file__).parents[1] / "build/release/bin/skerry"))
