"""Caches, threads, signals and fork."""

import gc
import os
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skerry
from samples import assert_close, dense, loss, loss_and_gradients, sparse

CLIENT = "import numpy, skerry; print(skerry.square(numpy.arange(3)), skerry.neg(numpy.arange(3)))"
PRINTED = "[0 1 4] [ 0 -1 -2]\n"


def test_entries_are_shared_and_rebuilt_when_damaged(python, tmp_path):
    def run(_=None):
        assert python("-c", CLIENT, SKERRY_CACHE_DIR=tmp_path) == PRINTED

    def list_entries():
        return {path: (path.stat().st_ino, path.read_bytes()) for path in tmp_path.iterdir()}

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, range(3)))
    entries = list_entries()
    run()
    assert list_entries() == entries

    (first, (_, good)), (second, (_, other)) = entries.items()
    flipped = good[:-100] + bytes([good[-100] ^ 1]) + good[-99:]
    for damaged, other_damaged in (good[: len(good) // 2], b""), (flipped, good):
        first.write_bytes(damaged)
        second.write_bytes(other_damaged)
        run()
        assert (first.read_bytes(), second.read_bytes()) == (good, other)


def test_a_cache_that_cannot_be_written(python, tmp_path):
    (tmp_path / "file").touch()
    assert python("-c", CLIENT, SKERRY_CACHE_DIR=tmp_path / "file/cache") == PRINTED


def test_the_cache_is_bounded_in_bytes_and_spares_other_files(monkeypatch, tmp_path):
    monkeypatch.setenv("SKERRY_CACHE_DIR", str(tmp_path))
    mine, old, recent = (tmp_path / f"{name}.skerry" for name in ("mine", "0" * 64, "1" * 64))
    for age, path in enumerate([mine, old, recent]):
        with path.open("wb") as file:
            file.truncate(200 * 2**20)
        os.utime(path, (age, age))
    skerry.compile("func.func @unseen() { return }")
    assert (mine.exists(), old.exists(), recent.exists()) == (True, False, True)
    assert len(list(tmp_path.iterdir())) == 3


def test_old_compilations_are_evicted_with_what_they_hold():
    step, watched = skerry.jit(lambda x, f: f(x)), []
    for number in range(12):
        table = np.full(2**20, number, float)
        watched.append(weakref.ref(table))
        assert step(np.ones(1), lambda x, table=table: (x * table).sum()) == number * 2**20
    gc.collect()
    assert [reference() is None for reference in watched[:6]] == [True] * 6


def test_a_model_that_holds_its_compiled_method_is_freed():
    class Model:
        def __init__(self):
            self.w, self.predict = dense(3), skerry.jit(self.forward)

        def forward(self, x):
            return x * self.w

    model = Model()
    model.predict(dense(3))
    weight = weakref.ref(model.w)
    del model
    gc.collect()
    assert weight() is None


def test_set_num_threads(python):
    script = """
import os, numpy, skerry
def count_new_threads(limit):
    skerry.set_num_threads(limit)
    before = len(os.listdir("/proc/self/task"))
    skerry.tanh(numpy.ones(1 << 23))
    return skerry.get_num_threads(), len(os.listdir("/proc/self/task")) - before
print(count_new_threads(1), count_new_threads(3))
"""
    assert python("-c", script) == "(1, 0) (3, 2)\n"
    for bad in 0, -1, 10**6, 10**30:
        with pytest.raises(skerry.Error, match="thread"):
            skerry.set_num_threads(bad)


@pytest.mark.parametrize("work", ["call", "compilation"])
def test_ctrl_c_ends_long_work_and_the_process_goes_on(python, work):
    script = f"""
import signal, numpy, skerry
def iterate(x, steps):
    for _ in range(steps):
        x = skerry.tanh(x @ x)
    return x
f = skerry.jit(iterate, 1)
f(numpy.eye(2), 40)
# Either would take far longer than the test may.
x, steps = (numpy.eye(8000), 40) if {work == "call"} else (numpy.eye(2), 10_000)
def interrupt(number, frame):
    if frame.f_code.co_name in ("__call__", "compile"):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt
signal.signal(signal.SIGALRM, interrupt)
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
try:
    f(x, steps)
except KeyboardInterrupt:
    print(f(numpy.zeros((2, 2)), 40).sum())
"""
    assert python("-c", script, SKERRY_CACHE_DIR="") == "0.0\n"


def test_a_child_forked_while_another_thread_compiles(python):
    script = """
import os, signal, threading, numpy, skerry
def work():
    return skerry.jit(lambda x: skerry.cast(x @ x, "bfloat16").astype(float).sum())(numpy.eye(4))
thread = threading.Thread(target=work)
thread.start()
children = []
while thread.is_alive() and len(children) < 6:
    if (child := os.fork()) == 0:
        signal.alarm(200)
        os._exit(int(work()))
    children.append(child)
    thread.join(0.01)
print({os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children})
"""
    assert python("-W", "ignore", "-c", script, SKERRY_CACHE_DIR="") == "{4}\n"


def test_threads_trace_and_call_at_once():
    step = skerry.grad(loss, argnums=1)

    def work(size):
        a, w = sparse(size, 20), dense(20, 1 + size % 2)
        for given in [a, skerry.SparseTensor(a)] * 10:
            assert_close(step(given, w), loss_and_gradients(a.toarray(), w)[2])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(2, 18)))


def test_a_call_releases_the_gil():
    f, x = skerry.jit(skerry.sin), np.ones(1 << 20)
    f(x)
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # the other thread runs only if this one lets go
    try:
        other.start()
        go.set()
        for _ in range(1000):
            if not ran:
                f(x)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_forked_workers(python):
    script = """
import multiprocessing, numpy, skerry
x = numpy.ones(1 << 21)
total = skerry.jit(lambda x: skerry.abs(x).sum())
def work(n):
    return int(total(x)), int(skerry.jit(lambda x: (n * x).sum())(x))
total(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, [2, 3]), int(total(x)))
"""
    n = 1 << 21
    assert python("-c", script, SKERRY_NUM_THREADS=2) == f"{[(n, 2 * n), (n, 3 * n)]} {n}\n"
