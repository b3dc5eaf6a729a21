"""The runtime's threads, in a process whose CPUs were chosen by a user or by OpenMP."""

import ctypes.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

RUNTIME = Path(os.environ["SKERRY"]).parents[1] / "lib/libSkerryRuntime.so.1"
CPUS = sorted(os.sched_getaffinity(0))
GNU_OPENMP = ctypes.util.find_library("gomp")

pytestmark = [
    pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs"),
    pytest.mark.unsanitized,
]
needs_openmp = pytest.mark.skipif(not GNU_OPENMP, reason="needs GNU OpenMP")

# It copies a tensor, which is enough work for the threads to start.
HOST = """
import ctypes as c, json, os, sys

*_, runtime = [c.CDLL(name) for name in sys.argv[1:]]
size, tensor = c.c_int64(2**23), c.c_void_p()
i8 = rank = copy = c.c_int64(1)
assert not runtime.skerryTensorCreate(
    None, None, i8, rank, c.byref(size), bytes(size.value), copy, c.byref(tensor)
)
main, *workers = (sorted(os.sched_getaffinity(int(t))) for t in os.listdir("/proc/self/task"))
print(json.dumps([runtime.skerryContextThreads(None), main, workers]))
"""


def run(libraries=(), cpus=CPUS, **variables):
    """The thread count, the main thread's CPUs, and each worker's."""
    prefixes = ("OMP_", "GOMP_", "KMP_", "SKERRY_NUM_THREADS")
    env = {name: text for name, text in os.environ.items() if not name.startswith(prefixes)}
    output = subprocess.check_output(
        [sys.executable, "-c", HOST, *libraries, RUNTIME],
        env=env | variables,
        preexec_fn=lambda: os.sched_setaffinity(0, cpus),
    )
    return json.loads(output)


@needs_openmp
@pytest.mark.parametrize("variables", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_openmp_binds_the_main_thread_alone(variables):
    threads, main, workers = run([GNU_OPENMP], **variables)
    assert len(main) == 1
    assert threads == run()[0]
    assert workers == [CPUS] * len(workers)
    assert workers or threads == 1


@needs_openmp
def test_a_users_choice_of_cpus_holds_under_openmp():
    assert run([GNU_OPENMP], CPUS[-1:], OMP_PROC_BIND="true") == [1, CPUS[-1:], []]


def test_workers_stay_on_the_users_cpus():
    assert run(cpus=CPUS[:1]) == [1, CPUS[:1], []]
    assert run(cpus=CPUS[:1], SKERRY_NUM_THREADS="2") == [2, CPUS[:1], [CPUS[:1]]]
