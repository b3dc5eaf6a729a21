"""One library's process. It answers each line of JSON on its input with one on its output."""

import ctypes
import gc
import importlib
import json
import os
import re
import resource
import signal
import statistics
import sys
import time
import warnings
from pathlib import Path

import expected
import numpy as np
from inputs import Inputs
from rows import ROWS
from sweep import CASES

MEMORY_CAP = 10 << 30
TURN_SECONDS = 0.05
PR_SET_PDEATHSIG = 1
libc = ctypes.CDLL(None)


def seconds(call):
    """It includes releasing the results."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_ms(call, turn):
    # Another process has had the caches, which matters only to a short call.
    if (warming := seconds(call)) > TURN_SECONDS:
        return 1000 * warming
    times, end = [], time.perf_counter() + turn
    while len(times) < 3 or time.perf_counter() < end:
        times.append(seconds(call))
    return 1000 * statistics.median(times)


def digest(tensor):
    """A number that every value counts in, each by its place."""
    values = np.abs(np.asarray(tensor, float).ravel())
    return float(np.mean(values * (1 + np.arange(values.size) % 7)))


def resident_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def reset_peak():
    Path("/proc/self/clear_refs").write_text("5")


class Worker:
    """Its public methods are the requests."""

    def __init__(self, module):
        self.library = importlib.import_module(f"peers.{module}")
        self.calls = {}

    def select(self, row, inputs):
        """Forgets the last row, and lists this one's forms."""
        self.row, self.inputs, self.tensors = ROWS[row], Inputs(**inputs), None
        self.calls.clear()
        self.release()
        return {"forms": self.library.forms.names(self.row), "version": self.library.VERSION}

    def release(self):
        self.tensors = None
        gc.collect()
        libc.malloc_trim(0)

    def prepare(self, form, lenient, cpu_seconds):
        """Makes the first call and checks its results."""
        self.tensors = self.tensors or self.row.load(self.inputs)
        if not (call := self.library.forms.prepare(form, self.row, self.tensors)):
            return None
        # The signal ends the process, even inside a library.
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            start = time.perf_counter()
            results = call()
            first_ms = 1000 * (time.perf_counter() - start)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        expected.check(self.row, self.inputs, [*map(self.library.to_numpy, results)], lenient)
        self.calls[form] = call
        return {"first_ms": first_ms} | getattr(call, "figures", dict)()

    def prepare_case(self, case, scale, check):
        """Likewise for a case of the sweep."""
        operands = CASES[case].operands(scale)
        self.calls = {"case": self.library.sweep(CASES[case], operands)}
        result = self.calls["case"]()
        if check:
            expected.check_case(CASES[case], operands, self.library.to_numpy(result))
        return {}

    def prepare_program(self, section, library, problem, options):
        """Makes the first calls of each form of a whole program, and sums up their results."""
        self.calls = {}
        self.release()
        problem = importlib.import_module(section).make_problem(*problem)
        forms = importlib.import_module(f"peers.{section}_in_{library}").make_forms
        self.calls = forms(problem, **options)
        calls, idle = self.calls.items(), resident_bytes("VmRSS")
        reset_peak()
        sums = {form: [[*map(digest, call())] for _ in range(4)] for form, call in calls}
        return {"sums": sums, "peak_bytes": resident_bytes("VmHWM") - idle}

    def time(self, form, turn=TURN_SECONDS):
        gc.disable()
        try:
            return {"ms": median_ms(self.calls[form], turn)}
        finally:
            gc.enable()

    def resident(self, form):
        """The process's bytes now, and at most during a first call, with nothing else loaded."""
        idle = resident_bytes("VmRSS")
        call = self.library.forms.prepare(form, self.row, self.row.load(self.inputs))
        self.release()
        reset_peak()
        call()
        return {"idle_bytes": idle, "peak_bytes": resident_bytes("VmHWM")}


def main():
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setpgrp()  # A stopped process in the caller's group would hang up all of it if orphaned.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    warnings.simplefilter("ignore")
    # Libraries print too.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    worker = Worker(sys.argv[1])
    gc.freeze()
    for line in sys.stdin:
        request, arguments = json.loads(line)
        try:
            answer = getattr(worker, request)(**arguments)
        except Exception as error:
            answer = {"failed": f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
