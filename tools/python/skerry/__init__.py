"""Compile and differentiate Python functions of sparse and dense tensors."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

try:
    from ._core import Error as Error
    from ._core import version as _version
except ImportError as error:
    if "libMLIR" not in str(error) and "libLLVM" not in str(error):
        raise
    raise ImportError(
        f"Skerry needs the libraries of MLIR 22 ({error}). Install them with "
        "`apt-get install libmlir-22` or `conda install -c conda-forge mlir=22`."
    ) from None

from ._autodiff import grad as grad
from ._autodiff import value_and_grad as value_and_grad
from ._autodiff import vjp as vjp
from ._jit import jit as jit
from ._ops import *  # noqa: F403
from ._program import compile as compile
from ._sparse import SparseTensor as SparseTensor

__version__ = _version

if TYPE_CHECKING:
    from . import paddle as paddle
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("paddle", "torch"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module 'skerry' has no attribute {name!r}")
