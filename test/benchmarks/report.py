"""Turns the sections' records into tables, a chart and the figures of docs/performance.md."""

import os
import re
from pathlib import Path
from statistics import geometric_mean, median

from measure import HOST, SKERRY, THREADS
from rows import ROWS

NONE = "–"


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def ratio_of(times, base):
    return median(time / other for time, other in zip(times, base, strict=True))


def failure(record):
    """Why Skerry has no figures in this record, if it has none."""
    ours = [form for form in record.get("forms", []) if form["library"] == SKERRY]
    return next((part["failed"] for part in [record, *ours] if "failed" in part), None)


def best_peer(record, own, library=None):
    """The fastest form, and the median over the rounds of the best time against Skerry's."""
    ours, *peers = record["forms"]
    peers = [form for form in peers if "failed" not in form and (form["own"] or not own)]
    peers = [form for form in peers if library in (None, form["library"])]
    if not peers:
        return None, None
    rounds = range(len(ours["ms"]))
    best = [min(form["ms"][i] for form in peers if i < len(form["ms"])) for i in rounds]
    lasting = [form for form in peers if len(form["ms"]) == len(rounds)]
    return min(lasting, key=lambda form: median(form["ms"])), ratio_of(best, ours["ms"])


def row_cells(record):
    ours = record["forms"][0]
    cells = {"Skerry ms": number(ms := median(ours["ms"]))}
    if len(record["forms"]) > 1:
        for own, titles in enumerate([("best peer, ms", "ratio"), ("own ops, ms", "own ratio")]):
            form, ratio = best_peer(record, own)
            peer = form and f"{form['library']} {number(median(form['ms']))}"
            cells |= zip(titles, [peer, f"{ratio:.2f}"] if form else [NONE] * 2, strict=True)
    if "bandwidth" in record:
        cells["of bandwidth"] = f"{record['bytes'] / ms / 1e6 / record['bandwidth']:.0%}"
    return cells | {"first ms": number(ours["first_ms"]), "compile ms": number(ours["compile_ms"])}


def product_cells(record):
    ours = record["forms"][0]
    cells = {"Skerry ms": number(median(ours["ms"]))}
    if len(record["forms"]) > 1:
        mkl, ratio = best_peer(record, own=False, library="MKL")
        cells["MKL ms"] = number(median(mkl["ms"])) if mkl else NONE
        cells["MKL ratio"] = f"{ratio:.2f}" if mkl else NONE
        cells |= {title: row_cells(record)[title] for title in ["best peer, ms", "ratio"]}
    return cells | {"first ms": number(ours["first_ms"]), "compile ms": number(ours["compile_ms"])}


def step_cells(record):
    form, ratio = best_peer(record, own=False)
    return {
        "Skerry ms": number(median(record["forms"][0]["ms"])),
        "best peer, ms": f"{form['library']} {number(median(form['ms']))}" if form else NONE,
        "ratio": f"{ratio:.2f}" if form else NONE,
    }


def model_cells(record):
    ours, *peers = (form["peak_bytes"] / 1e6 for form in record["forms"] if "failed" not in form)
    return step_cells(record) | {
        "Skerry MB": number(ours),
        "least peer MB": number(min(peers)) if peers else NONE,
    }


def kernel_cells(record):
    linalg, ops = (form["ms"] for form in record["forms"][:2])
    form, ratio = best_peer(record, own=False, library="sparsifier")
    return {
        "linalg ms": number(median(linalg)),
        "ops ms": number(median(ops)),
        "ops ratio": f"{ratio_of(ops, linalg):.2f}",
        "sparsifier ms": number(median(form["ms"])) if form else NONE,
        "sparsifier ratio": f"{ratio:.2f}" if form else NONE,
    }


def science_cells(record):
    return step_cells(record) | {"compile ms": number(record["forms"][0]["compile_ms"])}


def grid_cells(record):
    dense, ms = record["dense_ms"], median(record["forms"][0]["ms"])
    return step_cells(record) | {"of dense rate": f"{dense / ms:.0%}" if dense else NONE}


def sweep_cells(record):
    ours, theirs = (form["ms"] for form in record["forms"])
    cells = {"Skerry ms": number(median(ours)), "NumPy ms": number(median(theirs))}
    return cells | {"ratio": f"{ratio_of(theirs, ours):.2f}"}


def is_slower(record):
    """Of a case of the sweep. A call that is very short mostly times Python."""
    ours, theirs = (form["ms"] for form in record["forms"])
    return median(ours) >= 0.05 and ratio_of(theirs, ours) < 1


def size_cells(record):
    small, large = record["forms"]
    return {
        "ms": number(median(small["ms"])),
        "10× size, ms": number(median(large["ms"])),
        "time ratio": f"{ratio_of(large['ms'], small['ms']):.1f}",
        "peak MB": number(small["peak_bytes"] / 1e6),
        "10× size, MB": number(large["peak_bytes"] / 1e6),
        "memory ratio": f"{large['peak_bytes'] / small['peak_bytes']:.1f}",
    }


def thread_cells(record):
    one, two = (form["ms"] for form in record["forms"])
    cells = {"one thread, ms": number(median(one)), "two threads, ms": number(median(two))}
    return cells | {"ratio": f"{ratio_of(one, two):.2f}"}


def memory_cells(record):
    peak, tensors = record["peak_bytes"] - record["idle_bytes"], record["tensor_bytes"]
    return {
        "inputs and results, MB": number(tensors / 1e6),
        "peak beyond idle, MB": number(peak / 1e6),
        "ratio": f"{peak / tensors:.2f}",
    }


def call_cells(record):
    ours, loop = ([round[key] for round in record["rounds"]] for key in ["skerry_ns", "loop_ns"])
    cells = {"C API, ns": number(median(ours)), "plain loop, ns": number(median(loop))}
    return cells | {"times the loop": f"{ratio_of(ours, loop):.2f}"}


def compile_cells(record):
    return {
        "forward, ms": number(record["forward"]["compile_ms"]),
        "with gradient, ms": number(record["gradient"]["compile_ms"]),
        "forward peak, MB": number(record["forward"]["peak_bytes"] / 1e6),
    }


CELLS = {
    "rows": row_cells,
    "products": product_cells,
    "sweep": sweep_cells,
    "steps": step_cells,
    "models": model_cells,
    "kernels": kernel_cells,
    "science": science_cells,
    "grids": grid_cells,
    "forms": row_cells,
    "size": size_cells,
    "threads": thread_cells,
    "memory": memory_cells,
    "call": call_cells,
    "compile": compile_cells,
}


def in_order(records):
    return {name: records[name] for name in [*ROWS, *records] if name in records}


def ratios(records, own, library=None):
    pairs = ((name, best_peer(record, own, library)[1]) for name, record in records.items())
    return {name: ratio for name, ratio in pairs if ratio}


def summarize_rows(records):
    best, own = ratios(records, own=False), ratios(records, own=True)
    if not best or not own:
        return ""
    worst = min(best, key=best.get)
    return (
        f"As a geometric mean, Skerry is **{geometric_mean(best.values()):.2f}** times as fast as "
        f"the best peer over {len(best)} rows, and **{geometric_mean(own.values()):.2f}** times as "
        f"fast as the peers' own ops over the {len(own)} rows that those can run. "
        f"Its worst row is {worst}, at {best[worst]:.2f}."
    )


def summarize_products(records):
    if not (mkl := ratios(records, own=False, library="MKL")):
        return ""
    worst, best = min(mkl, key=mkl.get), ratios(records, own=False)
    return (
        f"As a geometric mean, Skerry is **{geometric_mean(mkl.values()):.2f}** times as fast as "
        f"MKL over {len(mkl)} rows, and {geometric_mean(best.values()):.2f} times as fast as the "
        f"best peer. Its worst row beside MKL is {worst}, at {mkl[worst]:.2f}."
    )


def summarize_sweep(records):
    if not (every := ratios(records, own=False)):
        return ""
    slower = [every[name] for name, record in records.items() if is_slower(record)]
    return (
        f"As a geometric mean, Skerry is **{geometric_mean(every.values()):.2f}** times as fast as "
        f"NumPy and SciPy over {len(every)} cases. Of those that take 50 µs or more, it is slower "
        f"on {len(slower)}, and over 1.5 times slower on {sum(r < 1 / 1.5 for r in slower)}."
    )


#: These sections are run for each instruction set.
SUMMARIES = {"rows": summarize_rows, "products": summarize_products, "sweep": summarize_sweep}
#: What their tables show for the other sets than the host's.
SIDE_BY_SIDE = {"rows": ["Skerry ms", "ratio"], "products": ["Skerry ms", "MKL ratio", "ratio"]}


def table(section, sets):
    rows = {name: CELLS[section](record) for name, record in in_order(sets[HOST]).items()}
    for other in sets.keys() - {HOST}:
        for name, record in sets[other].items():
            cells = CELLS[section](record)
            rows[name] |= {f"{other} {title}": cells[title] for title in SIDE_BY_SIDE[section]}
    titles = list(next(iter(rows.values())))
    lines = [["", *titles], ["---", *["--:"] * len(titles)]]
    lines += [[name, *(cells.get(title, NONE) for title in titles)] for name, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def hardware(records):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    cache = max(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")).read_text()
    forms = [form for record in records.values() for form in record["forms"]]
    return (
        f"{model} with {HOST} and {int(cache.strip()[:-1]) // 1024} MiB of last-level cache, "
        f"{THREADS} of {os.cpu_count()} CPUs, reading memory at "
        f"{median(record['bandwidth'] for record in records.values()):.0f} GB/s. "
        f"{', '.join(dict.fromkeys(form['version'] for form in forms))}."
    )


def draw(records, file):
    import matplotlib
    from matplotlib.figure import Figure

    names = list(in_order(records))
    best, own = ratios(records, own=False), ratios(records, own=True)
    figure = Figure(figsize=(7.5, 1.2 + 0.23 * len(names)), layout="constrained")
    axes = figure.subplots()
    for label, color, wins in [("the best peer", "#2a78b5", True), ("a loss", "#d1495b", False)]:
        if bars := {names.index(n): r - 1 for n, r in best.items() if (r >= 1) == wins}:
            axes.barh(list(bars), list(bars.values()), 0.7, left=1, color=color, label=label)
    places = [names.index(name) for name in own]
    axes.plot(list(own.values()), places, "o", ms=4, color="#444", label="the peers' own ops")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.get_major_locator().set_params(numticks=20)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Peer's time / Skerry's time", axisbelow=True)
    axes.grid(axis="x", color="#ddd")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "skerry"}):
        figure.savefig(file, metadata={"Date": None})


def write_docs(results, page):
    """Rewrites what lies between <!-- NAME --> and <!-- /NAME --> for each section measured."""
    parts = {name: table(name, sets) for name, sets in results.items() if name != "sweep"}
    for section in SUMMARIES.keys() & results.keys():
        lines = (f"- {name}: {SUMMARIES[section](it)}" for name, it in results[section].items())
        parts[f"{section} summary"] = "\n".join(lines)
    if rows := results.get("rows", {}).get(HOST):
        parts["hardware"] = hardware(rows)
        draw(rows, page.with_suffix(".svg"))
    text = page.read_text()
    for name, part in parts.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        text = f"{text[: text.index(start)]}{start}\n\n{part}\n\n{text[text.index(end) :]}"
    page.write_text(text)
