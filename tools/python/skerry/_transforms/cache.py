"""Compiled code, kept in memory and on disk."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
from pathlib import Path

from .. import _core

#: Past either limit, the entries that have gone unused for longest are removed.
MAX_BYTES, MAX_ENTRIES = 256 * 2**20, 4096
SUFFIX = ".skerry"
CPU = os.environ.get("SKERRY_CPU") or "native"


@functools.lru_cache(maxsize=256)
def compile(
    program: bytes,
    entry: str = "",
    gradient: tuple[int, ...] = (),
    debug_nans: bool = False,
    profile: bool = False,
) -> _core.Function:
    options = entry, gradient, CPU, debug_nans, profile
    folder = _find_folder()
    if folder is None:
        return _core.Function.compile(program, *options)
    key = hashlib.sha256(repr((_core.compiler_identity(CPU), options)).encode() + program)
    path = folder / (key.hexdigest() + SUFFIX)
    # Whatever is wrong with the cache costs only time.
    with contextlib.suppress(OSError, _core.Error):
        return _load(path, key.digest())
    function = _core.Function.compile(program, *options)
    with contextlib.suppress(OSError):
        _store(path, key.digest() + function.image)
        _prune(folder)
    return function


def _find_folder() -> Path | None:
    if (chosen := os.environ.get("SKERRY_CACHE_DIR")) is not None:
        return Path(chosen) if chosen else None
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "skerry")


def _load(path: Path, key: bytes) -> _core.Function:
    with path.open("rb") as file:
        # An entry is machine code, so another user's is not run. The image has its own checksum.
        if os.fstat(file.fileno()).st_uid != os.geteuid() or file.read(len(key)) != key:
            raise _core.Error("the entry is not this program's")
        function = _core.Function.load(file.read())
    with contextlib.suppress(OSError):
        os.utime(path)
    return function


def _store(path: Path, contents: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Named like an entry, so that one left by a killed process is pruned in time.
    temporary = path.with_stem(os.urandom(32).hex())
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(contents)
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _prune(folder: Path) -> None:
    entries = []
    for path in folder.glob("[0-9a-f]" * 64 + SUFFIX):
        with contextlib.suppress(FileNotFoundError):  # another process is pruning too
            status = path.stat()
            entries.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for count, (_, size, path) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        if total > MAX_BYTES or count > MAX_ENTRIES:
            path.unlink(missing_ok=True)
