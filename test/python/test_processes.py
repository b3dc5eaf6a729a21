"""The disk cache, threads and fork."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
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


def test_the_cache_is_bounded_and_spares_other_files(monkeypatch, tmp_path):
    monkeypatch.setenv("SKERRY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(skerry._cache, "MAX_ENTRIES", 4)
    (tmp_path / "mine.skerry").touch()
    for number in range(5):
        skerry.compile(f"func.func @f{number}() {{ return }}")
    assert len(list(tmp_path.iterdir())) == 4
    assert (tmp_path / "mine.skerry").exists()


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
