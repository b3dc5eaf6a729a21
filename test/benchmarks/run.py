"""Times Skerry beside its peers. docs/performance.md gives the method."""

import argparse
import json
import os
import re
import sys
from functools import partial
from pathlib import Path
from statistics import median

import report
from grids import GRIDS
from inputs import Inputs
from kernels import KERNELS
from measure import HOST, INSTRUCTION_SETS, PEERS, THREADS
from models import MODELS
from rows import ROWS
from sections import Sections
from steps import STEPS
from sweep import CASES

ROOT = Path(__file__).resolve().parents[2]
WITH_PEERS = "rows", "products", "steps", "models", "science", "grids", "forms"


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
    for name, known, default in [
        ("sections", report.CELLS, "rows,products"),
        ("peers", PEERS, "all"),
        ("instructions", INSTRUCTION_SETS, "all"),
    ]:
        help = f"all, none or some of {', '.join(known)} (default: {default})"
        add(f"--{name}", type=names_from(known), default=default, metavar="A,B", help=help)
    add("--only", type=regex, metavar="REGEX", help="the rows to run")
    add("--rounds", type=positive(int), default=5)
    add("--scale", type=positive(float), default=1, help="multiplies the sizes")
    add("--matrices", type=Path, metavar="DIR", help="run the sparse rows on its .mtx files")
    add("--scan", metavar="FILE", help="run the grids on the points of this .npy file")
    add("--graph", metavar="FILE", help="train the models on the graph of this .npz file")
    add("--verbose", action="store_true", help="show every form of every peer, and the whole sweep")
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
        if set(options.sections) - {"rows", "products"}:
            parser.error("--matrices goes only with the sections rows and products")
    if options.write_docs and (options.matrices or options.scale != 1):
        parser.error("--write-docs goes only with the standard inputs")
    if options.only and not any(
        map(options.only.search, [*ROWS, *CASES, *STEPS, *GRIDS, *MODELS, *KERNELS])
    ):
        parser.error(f"no row matches {options.only.pattern!r}. They are: {', '.join(ROWS)}")
    return options


def print_commands(options, inputs):
    for row in Sections(options, inputs).chosen(ROWS.values()):
        files = [inputs.path(name) for name in row.parameters]
        program = inputs.folder / f"{row.slug}.mlir"
        program.write_text(row.program(row.load(inputs)[0].shape))
        print(options.build / "bin/skerry", "bench", program, *files)


def show(cells, name, width):
    widths = [max(len(title), 22 if "peer," in title or "ops," in title else 8) for title in cells]
    print(name.ljust(width), *map(str.rjust, cells.values(), widths), sep="  ", flush=True)


def run_section(options, sections, section, keep):
    """Calls `keep` with each name and record. Returns whether Skerry ever failed."""
    print(f"\n{section}, {sections.instructions}", sections.inputs.matrix or "")
    records, failed, has_titles, width = {}, False, False, 64 if section == "sweep" else 24
    for name, record in getattr(sections, section)():
        keep(name, record)
        if reason := report.failure(record):
            print(name.ljust(width), f" failed: {reason}", flush=True)
            failed = True
            continue
        records[name] = record
        if section == "sweep" and not options.verbose and not report.is_slower(record):
            continue
        cells = report.CELLS[section](record)
        if not has_titles:
            show({title: title for title in cells}, "", width)
            has_titles = True
        show(cells, name, width)
        for form in record.get("forms", []) * (options.verbose and section != "sweep"):
            outcome = form.get("failed") or f"{report.number(median(form['ms']))} ms"
            print(f"    {form['library']} {form['form']}{' (own)' * form['own']}: {outcome}")
    if section in report.SUMMARIES:
        print(report.SUMMARIES[section](records).replace("**", ""))
    return failed


def run(options, inputs):
    """Returns the saved results with the new ones merged in, and whether Skerry ever failed."""
    file = inputs.folder / "figures.json"
    saved, failed = json.loads(file.read_text()) if file.exists() else {}, False

    def keep(instructions, section, name, record):
        records = saved.setdefault(section, {}).setdefault(instructions, {})
        if report.failure(record):
            records.pop(name, None)
        # A comparison with some of the peers must not replace one with all.
        elif set(options.peers) == set(PEERS) or section not in WITH_PEERS:
            records[name] = record
        file.parent.mkdir(exist_ok=True)
        file.with_suffix(".new").write_text(json.dumps(saved))
        file.with_suffix(".new").replace(file)

    for instructions in options.instructions:
        sections = Sections(options, inputs, instructions)
        for section in options.sections:
            if instructions == HOST or section in report.SUMMARIES:
                failed |= run_section(
                    options, sections, section, partial(keep, instructions, section)
                )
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
