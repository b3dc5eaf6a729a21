"""Forward mode, whole Jacobians, and gradients that the user gives."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from .. import _core
from .. import _ops as ops
from .._numpy.basics import reshape_like, zeros_on
from .._tensors.types import FLOAT, kind_of, to_integers
from .._tracing.scope import describe
from .._tracing.trace import get_trace
from .._tracing.tracer import Tracer
from .._transforms.autodiff import choose_arguments
from .._transforms.compiled import transformed
from .._transforms.eager import lift
from .._transforms.recording import Recording, is_inexact, lift_like, split_aux
from .batching import vmap
from .bodies import add_call, compiled_outside, copy_of, pair_up, trace_body, trace_tree, wrap


@compiled_outside("has_aux")
def jvp(
    fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """`fun(*primals)`, its derivative in the direction `tangents`, and maybe aux.

    A sparse primal's tangent is read at that primal's pattern. A tangent of None is zeros.
    """
    if not isinstance(primals, tuple | list):
        raise TypeError(describe(f"the primals must be a tuple or a list, not {primals!r}"))
    leaves, structure = _core.flatten(tuple(primals))
    pairs = [(lift(x), t) for _, x, t in pair_up(tuple(primals), tangents, "the tangents")]
    wrt = [i for i, (x, t) in enumerate(pairs) if t is not None and is_inexact(x)]
    directions = [lift_like(pairs[i][1], pairs[i][0], "primal", "tangent") for i in wrt]
    body, layout = trace_tree(
        [copy_of(x, ordinary=False) for x, _ in pairs],
        lambda *inputs: split_aux(fun(*structure.unflatten(inputs)), has_aux),
    )
    values = add_call("jvp", [x for x, _ in pairs], {"wrt": wrt}, directions, callee=body)
    results = wrap(values[: len(body.outputs)], body.outputs)
    slopes = iter(wrap(values[len(results) :], [*filter(is_inexact, body.outputs)]))
    output, aux = layout.unflatten(results)
    own, nesting = _core.flatten(output)
    tangent = nesting.unflatten([next(slopes) if is_inexact(x) else zeros_on(x) for x in own])
    return (output, tangent, aux) if has_aux else (output, tangent)


def jacobian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A compiled function that gives the gradient of each cell of `fun`'s real results.

    Each block has the axes of a result, and then those of an argument.
    """
    wanted = to_integers(argnums, "argnums")

    def run(*args: Any, **kwargs: Any) -> Any:
        partial, primals = choose_arguments(fun, wanted, args, kwargs)
        recording = Recording(get_trace(), partial, primals, has_aux)

        def get_block(position: int, y: Tracer) -> Any:
            if kind_of(y.dtype) != FLOAT:
                raise TypeError(describe(f"a Jacobian needs real results, but got {y._type}"))

            def pull_back(seed: Tracer) -> Any:
                seeds = [seed if i == position else None for i in range(len(recording.results))]
                gradients = recording.differentiate(seeds)[1]
                return gradients if isinstance(argnums, Sequence) else gradients[0]

            if not y.ndim:
                return pull_back(ops.constant(1, (), y.dtype))
            count = math.prod(y.shape)
            cells = ops.iota(count)
            units = reshape_like((cells[:, None] == cells).astype(y.dtype), (count, *y.shape))
            rows, layout = _core.flatten(vmap(pull_back)(units))
            return layout.unflatten(
                [x if y.ndim == 1 else x.reshape(y.shape + x.shape[1:]) for x in rows]
            )

        blocks = _core.flatten(recording.output)[1].unflatten(
            [get_block(*pair) for pair in enumerate(recording.results)]
        )
        return (blocks, recording.aux) if has_aux else blocks

    return transformed(run, jacobian, fun, argnums, has_aux)


def hessian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """The `jacobian` of the `jacobian`."""
    return jacobian(jacobian(fun, argnums, has_aux), argnums, has_aux)


#: The functions whose rules are being traced, with the arguments and results that those have.
_in_rule: ContextVar[tuple[tuple[custom_vjp, list[int], Any], ...]] = ContextVar(
    "rules", default=()
)


class custom_vjp:
    """A function whose gradient `defvjp` gives. The arguments `nondiff_argnums` are any objects."""

    def __init__(self, fun: Callable[..., Any], nondiff_argnums: int | Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun, updated=())
        self._fun, self._fixed = fun, sorted(to_integers(nondiff_argnums, "nondiff_argnums"))
        self._rules: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, fwd: Callable[..., Any], bwd: Callable[..., Any]) -> None:
        """`fwd(*args)` gives the result and residuals, and `bwd(residuals, g)` the gradients.

        Those are a tuple, with None for zeros. `bwd` first takes any `nondiff_argnums`.
        """
        self._rules = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs:
            args = inspect.signature(self._fun).bind(*args, **kwargs).args
        fixed = tuple(args[i] for i in self._fixed)
        return _call_custom(
            self, fixed, tuple(x for i, x in enumerate(args) if i not in self._fixed)
        )

    def _join(self, fixed: Sequence[Any], others: Sequence[Any]) -> list[Any]:
        args = list(others)
        for position, x in zip(self._fixed, fixed, strict=True):
            args.insert(position, x)
        return args


@compiled_outside("fixed")
def _call_custom(function: custom_vjp, fixed: tuple[Any, ...], args: tuple[Any, ...]) -> Any:
    if function._rules is None:
        raise TypeError(describe("a custom_vjp function needs its defvjp before it is called"))
    fwd, bwd = function._rules
    leaves, structure = _core.flatten(args)
    operands = [lift(x) for x in leaves]
    for outer, arguments, output in _in_rule.get():
        # Its own rule may call it. On other arguments, tracing the rule again would never end.
        if outer is function:
            is_same = arguments == [x._value for x in operands]
            return output if is_same else function._fun(*function._join(fixed, args))
    body, layout = trace_tree(
        [copy_of(x) for x in operands],
        lambda *inputs: function._fun(*function._join(fixed, structure.unflatten(inputs))),
    )
    inexact = [*filter(is_inexact, body.outputs)]

    def pull_back(*inputs: Tracer) -> list[Tracer]:
        results, primals = inputs[: len(body.outputs)], inputs[len(inputs) - len(operands) :]
        seeds = iter(inputs[len(results) :])
        given = structure.unflatten(primals)
        entry = function, [x._value for x in primals], layout.unflatten(results)
        token = _in_rule.set((*_in_rule.get(), entry))
        try:
            _, residuals = split_aux(fwd(*function._join(fixed, given)), True, "the forward rule")
            cotangent = [next(seeds) if is_inexact(x) else zeros_on(x) for x in results]
            gradients = bwd(*fixed, residuals, layout.unflatten(cotangent))
        finally:
            _in_rule.reset(token)
        if isinstance(gradients, tuple | list) and len(gradients) == len(given):
            gradients = [
                _core.flatten(x)[1].unflatten([None] * len(_core.flatten(x)[0])) if g is None else g
                for x, g in zip(given, gradients, strict=True)
            ]
        return [
            zeros_on(x) if g is None else lift_like(g, x, "primal", "gradient")
            for _, x, g in pair_up(given, gradients, "the backward rule's result")
            if is_inexact(x)
        ]

    rule = trace_body([copy_of(x) for x in body.outputs + inexact + operands], pull_back)
    attributes = {"wrt": [i for i, x in enumerate(operands) if is_inexact(x)]}
    values = add_call("custom_vjp", operands, attributes, callee=body, backward=rule)
    return layout.unflatten(wrap(values, body.outputs))
