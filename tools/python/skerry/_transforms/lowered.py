"""A traced function as a program that stands alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._tensors.arguments import Argument, Mark, to_argument
from .._tensors.types import Array, TensorType
from .._tracing.trace import ResultChoice, Trace
from .._tracing.tracer import Tracer, Traits
from . import cache
from .executable import run_traced


class _Standalone(Trace):
    """What a call would pass as hidden inputs becomes constants."""

    def _declare(self, argument: Argument, fixed: bool) -> int:
        if not hasattr(self, "parameters"):
            return super()._declare(argument, fixed)
        values = self._add_constant(argument.values)
        if not argument.is_sparse:
            return values
        type = argument.type
        rank = len(type.shape) - type.dense_dims
        coo = argument.native._stored.pattern.convert(type._replace(format="coo"))
        indices = self._add_constant(np.reshape(coo.indices, (rank, coo.nnz)))
        choice = ResultChoice(
            type.dtype, type.format, type.index_dtype, type.dense_dims, type.shape
        )
        return self.builder.add_op("from_coo", [indices, values], {}, choice, None)[0]

    def _add_constant(self, array: Array) -> int:
        return self.builder.add_constant(TensorType(array.dtype, array.shape), array.tobytes())

    def finish(self, results: Sequence[Tracer]) -> bytes:
        """The program checks by itself what a call from Python would."""
        if not results:
            raise TypeError("the function gives no tensor, so there is no program")
        fixed = [Tracer(self, value, Traits()) for value in self.builder.list_fixed()]
        values = [x._value for x in results]
        if checks := self.check_now() + fixed:
            values[0] = self.add_op("after", [results[0], *checks], {})[0]
        return self.builder.finish(values)[1]


def _to_parameter(leaf: Any, is_donated: bool) -> Argument:
    """A program takes entries in row-major order, however this example keeps them."""
    argument = to_argument(leaf)
    mark = argument.mark & (Mark.NUMBER | Mark.EXTREME | Mark.MATRIX)
    return replace(
        argument, mark=mark | (Mark.DONATED if is_donated and type(leaf) is np.ndarray else 0)
    )


class Lowered:
    """What `f.lower(*args)` gives: `f` as a program, with the tensors it closes over as constants.

    Its function `main` takes the leaves of the arguments, in order, and gives those of the result.
    """

    def __init__(
        self,
        fun: Callable[..., Any],
        structure: _core.Structure,
        leaves: Sequence[Any],
        donated: Container[int],
        debug_nans: bool,
    ) -> None:
        trace = _Standalone([_to_parameter(x, id(x) in donated) for x in leaves])
        try:
            self._program = trace.finish(run_traced(trace, fun, structure)[0])
        finally:
            trace.close()
        self._debug_nans = debug_nans or trace.debug_nans

    def as_text(self, locations: bool = False) -> str:
        """The program in MLIR. With `locations`, each op names its line of Python."""
        return _core.print_program(self._program, locations).decode()

    def explain(self) -> str:
        """Its kernels, each with its lines, its schedule, and why it stayed apart from the next."""
        return _core.explain(self._program, cache.CPU)

    def save(self, path: str | os.PathLike[str], cpu: str | None = None) -> None:
        """Writes text (.mlir), bytecode (.mlirbc), a library (.so) or an object (.o).

        Machine code is for `cpu`, by default this one, and gets a C header beside it.
        """
        name = os.fsencode(path)
        if b"\0" in name:
            raise ValueError(f"a file's name cannot hold a null: {path!r}")
        suffix = _core.get_suffix(name)
        if suffix in (".so", ".o"):
            _core.write_library(
                name, self._program, cpu or cache.CPU, self._debug_nans, suffix == ".so"
            )
        elif suffix in (".mlir", ".mlirbc"):
            _core.write_file(
                name,
                self._program if suffix == ".mlirbc" else _core.print_program(self._program, True),
            )
        else:
            raise ValueError(
                f"the name must end in .mlir, .mlirbc, .so or .o, but is {os.fspath(path)!r}"
            )
