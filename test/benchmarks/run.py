"""Times Skerry beside its peers. docs/performance.md gives the method."""

import argparse
import json
import os
import re
import sys
from pathlib import Path
from statistics import median

import report
from inputs import Inputs
from measure import PEERS, THREADS
from rows import ROWS
from sections import Sections

ROOT = Path(__file__).resolve().parents[2]


def names_from(known):
    def parse(text):
        names = {"all": list(known), "none": []}.get(text, text.split(","))
        if unknown := set(names) - set(known):
            wanted = f"all, none or some of {','.join(known)}"
            raise argparse.ArgumentTypeError(f"expected {wanted}, but got {unknown.pop()!r}")
        return names

    return parse


def positive(type):
    def number(text):
        if not 0 < type(text) < float("inf"):
            raise ValueError
        return type(text)

    number.__name__ = f"positive {type.__name__}"
    return number


def regex(text):
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{error} in {text!r}") from None


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    for name, known, default in [("sections", report.CELLS, "rows"), ("peers", PEERS, "all")]:
        help = f"all, none or some of {', '.join(known)} (default: {default})"
        add(f"--{name}", type=names_from(known), default=default, metavar="A,B", help=help)
    add("--only", type=regex, metavar="REGEX", help="the rows to run")
    add("--rounds", type=positive(int), default=5)
    add("--scale", type=positive(float), default=1, help="multiplies the sizes")
    add("--matrices", type=Path, metavar="DIR", help="run the sparse rows on its .mtx files")
    add("--verbose", action="store_true", help="show every form of every peer")
    add("--commands", action="store_true", help="only print each row's `skerry bench` command")
    add("--write-docs", action="store_true", help="put the saved results in docs/performance.md")
    add("--build", type=Path, default=ROOT / "build/release", metavar="DIR")
    add("--cache", type=Path, metavar="DIR", help="for inputs and results (in the build folder)")
    options = parser.parse_args()

    options.files = [None]
    if options.matrices:
        options.files = sorted(map(str, options.matrices.glob("*.mtx*")))
        if not options.files:
            parser.error(f"there is no .mtx file in {options.matrices}")
        if options.sections != ["rows"]:
            parser.error("--matrices goes only with the section rows")
    if options.write_docs and (options.matrices or options.scale != 1):
        parser.error("--write-docs goes only with the standard inputs")
    if options.only and not any(map(options.only.search, ROWS)):
        parser.error(f"no row matches {options.only.pattern!r}. They are: {', '.join(ROWS)}")
    return options


def print_commands(options, inputs):
    for row in Sections(options, inputs).chosen(ROWS.values()):
        files = [inputs.path(name) for name in row.parameters]
        program = inputs.folder / f"{row.slug}.mlir"
        program.write_text(row.program(row.load(inputs)[0].shape))
        print(options.build / "bin/skerry", "bench", program, *files, f"--cpu={row.cpu}")


def show(cells, name):
    widths = [
        max(len(title), 20 if title.endswith(("peer, ms", "ops, ms")) else 8) for title in cells
    ]
    print(f"{name:24}", *map(str.rjust, cells.values(), widths), sep="  ", flush=True)


def run(options, inputs):
    """Returns the saved results with the new ones merged in, and whether Skerry ever failed."""
    file = inputs.folder / "results.json"
    saved = json.loads(file.read_text()) if file.exists() else {}
    sections, failed = Sections(options, inputs), False
    for section in options.sections:
        print(f"\n{section}", inputs.matrix or "")
        records = {}
        for name, record in getattr(sections, section)():
            if reason := report.failure(record):
                print(f"{name:24}  failed: {reason}", flush=True)
                failed = True
                saved.get(section, {}).pop(name, None)
            else:
                cells = report.CELLS[section](record)
                if not records:
                    show({title: title for title in cells}, "")
                show(cells, name)
                records[name] = record
                # A comparison with some of the peers must not replace one with all.
                if set(options.peers) == set(PEERS) or section not in ["rows", "forms"]:
                    saved.setdefault(section, {})[name] = record
            file.parent.mkdir(exist_ok=True)
            file.with_suffix(".new").write_text(json.dumps(saved, indent=1))
            file.with_suffix(".new").replace(file)
            for form in record.get("forms", []) * options.verbose:
                outcome = form.get("failed") or f"{report.number(median(form['ms']))} ms"
                print(f"    {form['library']} {form['form']}{' (own)' * form['own']}: {outcome}")
        if section == "rows":
            print(report.headline(records).replace("**", ""))
    sections.close()
    return saved, failed


def main():
    options = parse_options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    cache = (options.cache or options.build / "benchmark").resolve()
    cache.mkdir(parents=True, exist_ok=True)
    status = 0
    for matrix in options.files:
        inputs = Inputs(str(cache), options.scale, matrix)
        if options.commands:
            print_commands(options, inputs)
            continue
        results, failed = run(options, inputs)
        status |= failed
        if options.write_docs and not failed:
            report.write_docs(results, ROOT / "docs/performance.md")
    return status


if __name__ == "__main__":
    sys.exit(main())
