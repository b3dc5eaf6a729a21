"""Times Skerry's programs."""

import argparse
import json
import re
import subprocess
from pathlib import Path

from inputs import Inputs
from rows import ROWS

BUILD = Path(__file__).resolve().parents[2] / "build/release"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--peers", default="none", choices=["none"])
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--commands", action="store_true", help="print each row's command")
    options = parser.parse_args()
    inputs = Inputs(str(BUILD / "benchmark/inputs"), options.scale)
    for row in ROWS.values():
        if not re.search(options.only, row.name):
            continue
        files = [inputs.path(name) for name in row.parameters]
        program = inputs.folder / (re.sub(r"\W", "_", row.name) + ".mlir")
        program.write_text(row.program(inputs))
        command = [BUILD / "bin/skerry", "bench", program, *files, f"--cpu={row.cpu}"]
        if options.commands:
            print(*command)
            continue
        done = subprocess.run([*command, "--json"], capture_output=True, text=True)
        if done.returncode:
            print(f"{row.name:16} failed ({done.returncode}): {done.stderr[:300]}")
            continue
        times = json.loads(done.stdout)
        print(f"{row.name:16}", *(f"{k} {times[k + '_ms']:9.4f}" for k in KEYS), flush=True)


KEYS = ["median", "min", "first", "compile"]

if __name__ == "__main__":
    main()
