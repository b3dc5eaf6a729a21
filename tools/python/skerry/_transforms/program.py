"""Programs that are written in MLIR."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._tensors import sparse
from .._tensors.arguments import Argument, answer, to_argument
from .._tensors.types import Array, DType, TensorLike, TensorType, is_number, kind_of, to_integers
from .._tracing.trace import DoesNotFit, current
from . import cache


def compile(
    program: str | bytes, entry: str | None = None, grad: int | Sequence[int] = ()
) -> Callable[..., Any]:
    """Compiles MLIR text or bytecode to a function that gives one result, or a tuple of them.

    `entry` defaults to the only public function, or `main`. The gradients of the arguments
    `grad` follow the results. Bytecode must come from a trusted source.
    """
    if not isinstance(program, str | bytes):
        raise TypeError(f"expected a program's text or bytes, but got {program!r}")
    wrt = to_integers(grad, "grad")
    source = program.encode() if isinstance(program, str) else program
    function = cache.compile(source, entry or "", wrt)
    types, donates = function.arguments, b"skerry.donated" in source

    def call(*tensors: TensorLike) -> Any:
        if current.get() is not None:
            raise TypeError("a compiled program cannot be called from a traced function")
        if len(tensors) != len(types):
            raise TypeError(f"the program takes {len(types)} arguments, but got {len(tensors)}")
        arguments = [*map(_convert, map(to_argument, tensors), types)]
        results = function.call(
            [*map(_to_writable, arguments)] if donates else [x.native for x in arguments]
        )
        gradients = [*[None] * (len(results) - len(wrt)), *wrt]
        answers = answer(results, gradients, arguments)
        return answers[0] if len(answers) == 1 else tuple(answers)

    return call


def _convert(argument: Argument, wanted: TensorType) -> Argument:
    """Changes only what the caller hardly chose: a number's precision, and how indices are kept."""
    given, native = argument.type, argument.native
    if argument.is_tracked:
        raise _core.Error(
            "a program in MLIR is no op of an autograd, so a tensor that requires a gradient would "
            "lose it; detach the tensor, and ask for its gradient with `grad`"
        )
    if is_number(native) and kind_of(given.dtype) <= kind_of(wanted.dtype):
        return replace(argument, native=_convert_number(native, wanted.dtype))
    if not argument.is_sparse or wanted.format == "dense":
        return argument
    if (given.format, given.index_dtype) == (wanted.format, wanted.index_dtype):
        return argument
    pattern = native._stored.pattern.convert(wanted)
    return replace(argument, native=sparse.wrap(pattern.attach(native.values, True)))


def _to_writable(argument: Argument) -> Any:
    """For a program that may write over it. Only a NumPy array can be donated."""
    is_safe = argument.is_sparse or (argument.tensor is None and argument.values.flags.writeable)
    return argument.native if is_safe else argument.copy().native


def _convert_number(number: complex, dtype: DType) -> Array:
    with np.errstate(all="ignore"), contextlib.suppress(OverflowError):
        array = np.array(number, dtype)
        if bool(array) == bool(number) and np.isfinite(array) == np.isfinite(number):
            return array
    raise DoesNotFit(f"the Python number {number} does not fit {dtype}")
