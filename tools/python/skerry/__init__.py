"""Compile and differentiate Python functions of sparse and dense tensors."""

import types as _types
import typing as _typing

from . import _numpy as _numpy
from . import linalg as linalg
from . import nn as nn
from . import random as random
from . import sparse as sparse
from ._core import Error as Error
from ._core import version as _version
from ._functions.batching import vmap as vmap
from ._functions.derivatives import custom_vjp as custom_vjp
from ._functions.derivatives import hessian as hessian
from ._functions.derivatives import jacobian as jacobian
from ._functions.derivatives import jvp as jvp
from ._functions.loops import checkpoint as checkpoint
from ._functions.loops import cond as cond
from ._functions.loops import fori_loop as fori_loop
from ._functions.loops import scan as scan
from ._functions.loops import while_loop as while_loop
from ._numpy.einsum import einsum as einsum
from ._numpy.grids import avg_pool as avg_pool
from ._numpy.grids import conv as conv
from ._numpy.grids import conv_transpose as conv_transpose
from ._numpy.grids import global_avg_pool as global_avg_pool
from ._numpy.grids import global_max_pool as global_max_pool
from ._numpy.grids import max_pool as max_pool
from ._numpy.grids import subm_conv as subm_conv
from ._numpy.segments import segment_max as segment_max
from ._numpy.segments import segment_mean as segment_mean
from ._numpy.segments import segment_min as segment_min
from ._numpy.segments import segment_softmax as segment_softmax
from ._numpy.segments import segment_sum as segment_sum
from ._numpy.sorting import top_k as top_k
from ._numpy.sparse_methods import prune as prune
from ._ops import *  # noqa: F403
from ._paths import get_include as get_include
from ._paths import get_runtime as get_runtime
from ._tensors import hosts as _hosts
from ._tensors import imports as _imports
from ._tensors.sparse import SparseTensor as SparseTensor
from ._threads import get_num_threads as get_num_threads
from ._threads import set_num_threads as set_num_threads
from ._transforms.autodiff import grad as grad
from ._transforms.autodiff import value_and_grad as value_and_grad
from ._transforms.autodiff import vjp as vjp
from ._transforms.compiled import jit as jit
from ._transforms.profiles import profile as profile
from ._transforms.program import compile as compile

__version__ = _version

# Each is imported when it is first named, or its framework's tensor is first met.
_hosts.FRAMEWORKS.update(paddle=f"{__name__}.paddle", torch=f"{__name__}.torch")

if _typing.TYPE_CHECKING:
    from . import paddle as paddle
    from . import torch as torch
else:

    def __getattr__(name: str) -> _types.ModuleType:
        if name in _hosts.FRAMEWORKS:
            return _imports.load(_hosts.FRAMEWORKS[name])
        raise AttributeError(f"module 'skerry' has no attribute {name!r}")
