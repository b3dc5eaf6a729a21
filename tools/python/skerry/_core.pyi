from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._types import Array, TensorType

version: str
max_rank: int

class Error(ValueError): ...

def set_types(
    load_dtype: Callable[[int], np.dtype[Any]], tensor_type: type[TensorType], /
) -> None: ...
def set_sparse_class(cls: type, /) -> None: ...
def type_text(type: TensorType, /) -> str: ...
def infer(
    name: str,
    operands: Iterable[TensorType],
    extents: int,
    attributes: str,
    results: Iterable[TensorType],
    /,
) -> list[TensorType]: ...
def compiler_identity() -> str: ...
def flatten(tree: object, fix_integers: bool = False) -> tuple[list[Any], Structure]: ...

class Pattern:
    @staticmethod
    def create(type: TensorType, indices: Sequence[Array], /) -> Pattern: ...
    def convert(self, type: TensorType, /) -> Pattern: ...
    def attach(self, values: Array, sorted: bool, /) -> Stored: ...
    def is_same(self, other: Pattern, /) -> bool: ...
    indices: tuple[Array, ...]
    nnz: int
    given_count: int
    given_in_order: bool

class Stored:
    def copy_as_given(self, pattern: Pattern, /) -> Array: ...
    values: Array
    pattern: Pattern
    type: TensorType

class Function:
    @staticmethod
    def compile(program: bytes, entry: str, gradient: Sequence[int], /) -> Function: ...
    @staticmethod
    def load(image: bytes, /) -> Function: ...
    def call(self, tensors: Sequence[Any], /) -> list[Any]: ...
    image: bytes
    arguments: list[TensorType]

class Structure:
    def unflatten(self, leaves: Sequence[Any], /) -> Any: ...

class Variant:
    def __init__(
        self,
        arguments: Structure,
        results: Structure,
        function: Function,
        constants: Sequence[Any],
        numbers: Sequence[bool],
        nnz: Sequence[int | None],
        gradients: Sequence[int | None],
        /,
    ) -> None: ...
    results: Structure
    function: Function
    constants: list[Any]
    gradients: list[int | None]

class Dispatcher:
    def __init__(self, fix_integers: bool, /) -> None: ...
    def add(self, variant: Variant, /) -> Variant: ...
    def find(self, structure: Structure, leaves: Sequence[Any], /) -> Variant | None: ...
    def call(self, tree: object, /) -> Any: ...
