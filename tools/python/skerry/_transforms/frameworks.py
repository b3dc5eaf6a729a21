"""A call as an op of another framework's autograd, to any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import _core
from .._tensors.arguments import Argument, Mark, to_argument
from .._tensors.fingerprints import fingerprint
from .._tensors.hosts import Host
from .executable import Executable


def find_tracking_host(inputs: Sequence[Argument]) -> Host | None:
    host = None
    for each in inputs:
        if each.host is not host and each.is_tracked:
            if host is not None:
                raise _core.Error("a call cannot carry gradients for two frameworks at once")
            host = each.host
    return host


class FrameworkCall:
    """Keeps only its inputs. The backward pass computes the rest again, from the same trace."""

    def __init__(
        self,
        executable: Executable,
        host: Host,
        get_pullback: Callable[[Executable, Host], Callable[..., Any]],
    ) -> None:
        self._executable, self._host, self._get_pullback = executable, host, get_pullback

    def record(self, inputs: Sequence[Argument]) -> Sequence[Any]:
        """The results' leaves."""
        host = self._host
        tensors = {
            position: x.tensor
            for position, x in enumerate(inputs)
            if x.host is host and x.tensor is not None and host.can_record(x.tensor)
        }
        self._positions = list(tensors)
        # Whatever could change unnoticed before the backward pass is copied.
        self._copies: list[Any] = [
            None if host.guards_inputs and position in tensors else x.copy()
            for position, x in enumerate(inputs)
        ]
        # A framework does not see a change through `.data`, or through an array that is shared.
        # But a step that looks up a few rows cannot afford to hash their table.
        self._fingerprints = {
            position: fingerprint(inputs[position].native)
            for position, tensor in tensors.items()
            if host.guards_inputs
            and self._can_read(tensor, inputs[position])
            and not inputs[position].mark & Mark.SPARSE_GRADIENT
        }
        self._converted = None if any(map(host.hides_values, tensors.values())) else inputs
        return host.record(self, list(tensors.values()))

    def _can_read(self, tensor: Any, argument: Argument) -> bool:
        return argument.is_sparse or not self._host.hides_values(tensor)

    def _join(self, tensors: Sequence[Any] | None) -> list[Any]:
        inputs = list(self._copies)
        for position, tensor in zip(self._positions, tensors or (), strict=tensors is not None):
            copy, inputs[position] = inputs[position], tensor
            old = fingerprint(copy.native) if copy else self._fingerprints.get(position)
            if not old:
                continue
            now = inputs[position] = to_argument(tensor)
            if self._can_read(tensor, now) and old != fingerprint(now.native):
                raise _core.Error("an input was changed in place after the forward pass")
        return inputs

    def forward(self, tensors: Sequence[Any]) -> tuple[Any, ...]:
        inputs, self._converted = self._converted, None
        if inputs is None:
            inputs = [to_argument(x) for x in self._join(tensors)]
        return tuple(self._executable.run(inputs, self._host))

    def backward(
        self, tensors: Sequence[Any] | None, needed: Sequence[bool], cotangents: Sequence[Any]
    ) -> list[Any]:
        if all(cotangent is None for cotangent in cotangents):
            return [None] * len(needed)
        wanted = tuple(i for i, need in zip(self._positions, needed, strict=True) if need)
        pullback = self._get_pullback(self._executable, self._host)
        gradients = iter(pullback(self._join(tensors), cotangents, _core.Static(wanted)))
        return [next(gradients) if need else None for need in needed]
