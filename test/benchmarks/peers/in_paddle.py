"""PaddlePaddle, eagerly.

It has no sparse products on CPUs. Its transpose of A, and its column sum, take about 15 s.
"""

import numpy as np
import paddle
import scipy.sparse as sp
from inputs import central, reshaped
from paddle import sparse
from paddle.nn import functional

from peers import Forms

VERSION = f"Paddle {paddle.__version__}"
forms = Forms(autograd=True)


def bare(x):
    x = x.data if sp.issparse(x) else x
    if x.dtype.name == "bfloat16":
        return paddle.to_tensor(x.astype(np.float32)).astype("bfloat16")
    return paddle.to_tensor(x)


def tensor(x):
    if not sp.issparse(x):
        return bare(x)
    if x.format == "coo":
        return sparse.sparse_coo_tensor(np.stack(x.coords).astype(np.int64), bare(x), x.shape)
    offsets, columns = (part.astype(np.int64) for part in (x.indptr, x.indices))
    return sparse.sparse_csr_tensor(offsets, columns, bare(x), x.shape)


def to_numpy(x):
    if x.is_sparse_csr():
        return sp.csr_array((x.values().numpy(), x.cols().numpy(), x.crows().numpy()), x.shape)
    if x.is_sparse_coo():
        return sp.coo_array((x.values().numpy(), x.indices().numpy()), x.shape)
    return (x.astype("float32") if x.dtype == paddle.bfloat16 else x).numpy()


def autograd(row, function, *tensors):
    # On two threads, index_put loses repeated writes.
    paddle.base.core.set_num_threads(1 if row.work.startswith("put") else 2)
    if not row.wrt:
        return lambda: [function(*tensors)]
    arguments, seed = (tensors[:-1], tensors[-1]) if row.seed else (tensors, None)
    if seed is not None and seed.is_sparse():
        seed = seed.values()
    leaves = [arguments[i] for i in row.wrt]
    for leaf in leaves:
        leaf.stop_gradient = False

    def call():
        y = function(*arguments)
        return y, *paddle.grad(y.values() if y.is_sparse() else y, leaves, seed)

    return call


def rank_loss(label, left, right):
    return functional.binary_cross_entropy_with_logits(left - right, label, reduction="sum")


def window(x):
    padded = functional.pad(x, [16] * 4, value=0.5)
    return paddle.erf(paddle.scale(padded.flip([0, 1])[8:-24, 8:-24], 1.5, 0.1)).sum()


def chain(x):
    scaled = paddle._C_ops.sparse_scale(x, 1.5, 0.0, True)
    return sparse.log1p(sparse.square(sparse.tanh(scaled))).values().sum()


def sparse_slice(x):
    starts, ends = zip(*((part.start, part.stop) for part in central(x.shape)), strict=True)
    return sparse.slice(x, [0, 1], starts, ends)


def functions(row=None):
    return {
        "unary": lambda x: getattr(sparse, row.options[0], sparse.nn.functional.relu)(x),
        "log_loss": lambda p, y: functional.log_loss(p.unsqueeze(1), y.unsqueeze(1)).sum(),
        "rank_loss": rank_loss,
        "dense_sum": lambda x: x.sum(row.options[0]),
        "window": window,
        "put_add": lambda x, values, *ids: paddle.index_put(x, ids, values, accumulate=True),
        "put_set": lambda x, values, *ids: paddle.index_put(x, ids, values),
        "reshape": lambda x: sparse.reshape(x, reshaped(x.shape)),
        "matmul": paddle.matmul,
    }


@forms.own(*functions())
def direct(row, *inputs):
    return autograd(row, functions(row)[row.work], *map(tensor, inputs))


@forms.own("slice")
def coo_slice(row, *inputs):
    return autograd(row, sparse_slice, *(tensor(x.tocoo()) for x in inputs))


@forms.own("slice")
def csr_slice(row, a, g=None):
    return None if row.wrt else autograd(row, sparse_slice, tensor(a))


@forms.own("chain")
def sparse_chain(row, a):
    return autograd(row, chain, tensor(a.tocoo()))


@forms.own("sparse_sum")
def sparse_sum(row, a, *seed):
    def function(x):
        return sparse.sum(x, row.options[0][0]).to_dense()

    if row.options == ((0,),):
        return None
    return autograd(row, function, tensor(a.tocoo()), *map(bare, seed))


@forms.rewrite("unary")
def unary_values(row, a):
    return autograd(row, getattr(paddle, row.options[0], functional.relu), bare(a))


@forms.rewrite("chain")
def chain_values(row, a):
    return autograd(row, lambda x: paddle.log1p(paddle.tanh(1.5 * x).square()).sum(), bare(a))
