import enum
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from ._tensors.types import Array, TensorType

_T = TypeVar("_T")
_Place = tuple[bytes, int] | None

version: str

class Error(ValueError): ...

def set_types(
    load_dtype: Callable[[int], np.dtype[Any]], tensor_type: type[TensorType], /
) -> None: ...
def set_sparse_class(cls: type, /) -> None: ...
def type_text(type: TensorType, /) -> str: ...
def flip(value: object, /) -> tuple[object, int]: ...
def number_mark(value: object, /) -> int: ...
def digest(array: object, /) -> bytes: ...
def view_memory(
    dtype: np.dtype[Any], shape: Sequence[int], address: int, owner: object, /
) -> Array: ...
def is_same(a: object, b: object, /) -> bool: ...
def observe(
    observer: Callable[[FrameType, bool], None], ignored: str, function: Callable[[], _T], /
) -> tuple[_T, bool]: ...
def create_builder() -> Builder: ...
def get_threads() -> int: ...
def set_threads(threads: int, /) -> None: ...
def compiler_identity(cpu: str, /) -> str: ...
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
    def compile(program: bytes, entry: str, gradient: Sequence[int], cpu: str, /) -> Function: ...
    @staticmethod
    def load(image: bytes, /) -> Function: ...
    def call(self, tensors: Sequence[Any], /) -> list[Any]: ...
    image: bytes
    arguments: list[TensorType]

class Builder:
    def add_parameter(self, type: TensorType, nnz: int, fixed: bool, /) -> int: ...
    def add_op(
        self,
        name: str,
        operands: Sequence[int],
        attributes: dict[str, Any],
        choice: object,
        place: _Place,
        /,
    ) -> list[int]: ...
    def add_gradient(
        self, inputs: Sequence[int], outputs: Sequence[int], seeds: Sequence[int], place: _Place, /
    ) -> list[int]: ...
    def add_program(self, program: bytes, operands: Sequence[int], /) -> list[int]: ...
    def sized_type(self, value: int, /) -> TensorType: ...
    def fix_extent(self, value: int, axis: int, /) -> None: ...
    def finish(self, results: Sequence[int], /) -> tuple[bytes, bytes]: ...

class Static:
    def __init__(self, value: object, /) -> None: ...

class Structure:
    def unflatten(self, leaves: Sequence[Any], /) -> Any: ...
    def __len__(self) -> int: ...
    fixed: list[Any]

class Access(enum.Enum):
    ROOT = 0
    ATTRIBUTE = 1
    ITEM = 2
    CALL = 3
    SELF = 4

class Check(enum.Enum):
    NOTHING = 0
    IDENTITY = 1
    SAMENESS = 2
    TYPE = 3
    DIGEST = 4
    ALIAS = 5

class Variant:
    def __init__(
        self,
        arguments: Structure,
        results: Structure,
        marks: Sequence[int],
        links: Sequence[object],
        hidden: Sequence[int],
        program: bytes,
        inputs: Sequence[Any],
        function: Function,
        /,
    ) -> None: ...
    def admit(self, structure: Structure, marks: Sequence[int], /) -> list[Any] | None: ...
    def accepts(self, inputs: Sequence[Any], /) -> bool: ...
    def set_conversions(self, conversions: Sequence[tuple[int, object, list[Any]]], /) -> None: ...
    arguments: Structure
    results: Structure
    marks: list[int]
    function: Function
    last_use: int

class Dispatcher:
    def __init__(self, current_trace: ContextVar[Any], fix_integers: bool, /) -> None: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
