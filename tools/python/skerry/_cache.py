"""Compiled code, kept in memory and on disk."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import tempfile
from pathlib import Path

from . import _core

#: The oldest go when there are more.
MAX_ENTRIES = 4096
SUFFIX = ".skerry"


@functools.lru_cache(maxsize=256)
def compile(program: bytes, entry: str = "", gradient: tuple[int, ...] = ()) -> _core.Function:
    folder = _find_folder()
    if folder is None:
        return _core.Function.compile(program, entry, gradient)
    key = hashlib.sha256(repr((_core.compiler_identity(), entry, gradient)).encode() + program)
    path = folder / (key.hexdigest() + SUFFIX)
    # Whatever is wrong with the cache costs only time.
    with contextlib.suppress(OSError, _core.Error):
        return _load(path, key.digest())
    function = _core.Function.compile(program, entry, gradient)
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
        return _core.Function.load(file.read())


def _store(path: Path, contents: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(contents)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise


def _prune(folder: Path) -> None:
    entries = list(folder.glob("[0-9a-f]" * 64 + SUFFIX))
    if len(entries) > MAX_ENTRIES:
        entries.sort(key=lambda entry: entry.stat().st_mtime_ns)
        for entry in entries[: -MAX_ENTRIES * 3 // 4]:
            entry.unlink(missing_ok=True)
