"""PyTorch, eagerly."""

import numpy as np
import scipy.sparse as sp
import torch
from inputs import central

from peers import Forms, entry_rows, oriented, transposed, windowed

VERSION = f"PyTorch {torch.__version__}"
forms = Forms(autograd=True)


def tensor(x, index=None):
    if not sp.issparse(x):
        if x.dtype.name == "bfloat16":
            return torch.tensor(x.astype(np.float32)).bfloat16()
        return torch.tensor(x)
    if x.format == "coo":
        cells = torch.tensor(np.stack(x.coords))
        return torch.sparse_coo_tensor(cells, tensor(x.data), x.shape, is_coalesced=True)
    offsets, columns = (torch.tensor(part, dtype=index) for part in (x.indptr, x.indices))
    return torch.sparse_csr_tensor(offsets, columns, tensor(x.data), x.shape)


def bare(x):
    return tensor(x.data if sp.issparse(x) else x)


def to_numpy(x):
    x = x.detach()
    if x.layout == torch.strided:
        return (x.float() if x.dtype == torch.bfloat16 else x).resolve_conj().numpy()
    x = x.to_sparse_coo().coalesce()
    if x.dim() == 1:
        return to_numpy(x.to_dense())
    return sp.coo_array((to_numpy(x.values()), x.indices().numpy()), x.shape)


def autograd(row, function, *tensors):
    if not row.wrt:
        return lambda: [function(*tensors)]
    arguments, seed = (tensors[:-1], tensors[-1]) if row.seed else (tensors, None)
    leaves = [arguments[i].requires_grad_() for i in row.wrt]

    def call():
        y = function(*arguments)
        return y, *torch.autograd.grad(y, leaves, torch.ones_like(y) if seed is None else seed)

    return call


# The functions of dense tensors, which torch.compile gets too.


def chain(x):
    t = torch.tanh(1.5 * x)
    return torch.log1p(t * t).sum()


def log_loss(p, y):
    return -(y * torch.log(p + 1e-4) + (1 - y) * torch.log(1 - p + 1e-4)).sum()


def rank_loss(label, left, right):
    return torch.nn.functional.binary_cross_entropy_with_logits(
        left - right, label, reduction="sum"
    )


def window(x):
    padded = torch.nn.functional.pad(x, [16] * 4, value=0.5)
    return torch.erf(1.5 * padded.flip(0, 1)[8:-24, 8:-24] + 0.1).sum()


def dense_function(row):
    return {
        "log_loss": log_loss,
        "rank_loss": rank_loss,
        "window": window,
        "dense_sum": lambda x: x.sum(row.options[0]),
        "put_add": lambda x, values, *ids: x.index_put(ids, values, accumulate=True),
        "put_set": lambda x, values, *ids: x.index_put(ids, values),
    }[row.work]


def spelled_chain(x):
    t = torch.tanh(1.5 * x)
    square = t * t
    return torch.log1p(square).sum(), (3 * t * (1 - square) / (1 + square)).conj_physical()


def spelled_put(accumulate, x, values, *rest):
    *ids, g = rest
    shape = x.shape
    index = ids[0] if len(ids) == 1 else ids[0] * shape[1] + ids[1]
    x, g = (t.view(-1, *values.shape[1:]) for t in (x, g))
    if accumulate:
        y, dx, dvalues = x.index_add(0, index, values), g.clone(), g.index_select(0, index)
    else:
        order = torch.arange(len(index), dtype=torch.int32)
        last = torch.full([len(x)], -1, dtype=torch.int32)
        last.scatter_reduce_(0, index.long(), order, "amax")
        column = (-1, *[1] * (values.dim() - 1))
        kept, won = (last < 0).view(column), (last.index_select(0, index) == order).view(column)
        y = torch.where(kept, x, values.index_select(0, last.clamp(min=0)))
        dx, dvalues = g * kept, g.index_select(0, index).mul_(won)
    return y.view(shape), dx.view(shape), dvalues


def spelled_slice(a, g=None):
    """A function of the values, and those values."""
    sources = torch.tensor(windowed(a).data)
    if g is None:
        return lambda x: [x.index_select(0, sources)], bare(a)
    targets = sources.long()

    def both(x, g):
        return x.index_select(0, sources), torch.zeros_like(x).scatter_(0, targets, g)

    return both, bare(a), bare(g)


@forms.own("log_loss", "rank_loss", "window", "dense_sum", "put_add", "put_set")
def dense(row, *inputs):
    # Otherwise repeated writes race.
    torch.use_deterministic_algorithms(row.work == "put_set")
    torch.utils.deterministic.fill_uninitialized_memory = False
    return autograd(row, dense_function(row), *map(tensor, inputs))


@forms.own("matmul")
def matmul(row, *inputs):
    return autograd(row, torch.matmul, *oriented(row, *map(tensor, inputs)))


@forms.own("sparse_product")
def sparse_product(row, a, b):
    return autograd(row, torch.matmul, tensor(oriented(row, a)[0].tocsr()), tensor(b))


@forms.own("unary")
def unary(row, a):
    return autograd(row, getattr(torch, row.options[0]), tensor(a))


@forms.rewrite("unary")
def unary_values(row, a):
    return autograd(row, getattr(torch, row.options[0]), bare(a))


@forms.own("chain")
def sparse_chain(row, a):
    return autograd(row, chain, tensor(a))


@forms.rewrite("chain")
def chain_values(row, a):
    x = bare(a)
    return lambda: spelled_chain(x)


@forms.rewrite("put_add", "put_set")
def put(row, *inputs):
    tensors = [*map(tensor, inputs)]
    return lambda: spelled_put(row.work == "put_add", *tensors)


@forms.own("transpose")
def transpose(row, *inputs):
    return autograd(row, lambda a: a.t().to_sparse_csr(), *map(tensor, inputs))


@forms.own("sparse_sum")
def sparse_sum(row, a, *seed):
    def function(x):
        return torch.sparse.sum(x, row.options[0]).to_dense()

    return autograd(row, function, tensor(a.tocoo()), *map(tensor, seed))


@forms.rewrite("sparse_sum")
def sum_as_product(row, a, g=None):
    (axis,) = row.options[0]
    matrix, ones = tensor(a) if axis else tensor(a).t(), torch.ones(a.shape[axis])
    if g is None:
        return lambda: [matrix @ ones]
    g, ids = tensor(g), tensor(entry_rows(a) if axis else a.indices)
    return lambda: (matrix @ ones, g.index_select(0, ids))


@forms.own("slice")
def sparse_slice(row, a, *seed):
    def function(x):
        for axis, part in enumerate(central(x.shape)):
            x = x.narrow_copy(axis, part.start, part.stop - part.start)
        return x

    return autograd(row, function, *(tensor(x.tocoo()) for x in (a, *seed)))


@forms.rewrite("slice")
def slice_values(row, *inputs):
    function, *tensors = spelled_slice(*inputs)
    return lambda: function(*tensors)


@forms.rewrite("reshape")
def reshape_values(row, *inputs):
    tensors = [*map(bare, inputs)]
    return lambda: [x.clone() for x in tensors]


@forms.own("spmm")
def spmm(row, *inputs):
    return None if row.wrt else autograd(row, torch.sparse.mm, *map(tensor, inputs))


@forms.own("spmm")
def spmm_reduce(row, *inputs):
    tensors = (tensor(x, torch.int64) for x in inputs)
    return autograd(row, lambda p, v: torch.sparse.mm(p, v, "sum"), *tensors)


def sample(p, a, b):
    return torch.sparse.sampled_addmm(p, a, b.t(), beta=0)


@forms.own("sddmm")
def sddmm(row, *inputs):
    return autograd(row, sample, *map(tensor, inputs))


@forms.own("attention")
def attention(row, *inputs):
    def function(p, q, k, v):
        weights = torch.sparse.softmax(sample(p, 0.125 * q, k).to_sparse_coo(), 1)
        return torch.sparse.mm(weights.to_sparse_csr(), v, "sum")

    return autograd(row, function, *(tensor(x, torch.int64) for x in inputs))


class Products:
    """Products of p's pattern, with given values, by a dense matrix."""

    def __init__(self, p):
        self.p, self.t = tensor(p), tensor(transposed(p))

    def direct(self, values, b, pattern=None):
        p = self.p if pattern is None else pattern
        a = torch.sparse_csr_tensor(p.crow_indices(), p.col_indices(), values, p.shape)
        return torch.sparse.mm(a, b, "sum")

    def transposed(self, values, b):
        return self.direct(values.index_select(0, self.t.values()), b, self.t)


@forms.rewrite("spmm")
def spelled_spmm(row, p, *dense):
    if not row.wrt:
        return None
    products, (v, g) = Products(p), map(tensor, dense)
    values = products.p.values()
    return lambda: (
        products.direct(values, v),
        sample(products.p, g, v),
        products.transposed(values, g),
    )


@forms.rewrite("attention")
def spelled_attention(row, p, *dense):
    products, rows, (q, k, v, g) = Products(p), tensor(entry_rows(p)), map(tensor, dense)
    offsets = products.p.crow_indices()

    def over_row(reduce, values):
        reduced = torch.segment_reduce(values, reduce, offsets=offsets, unsafe=True)
        return reduced.index_select(0, rows)

    def call():
        scores = sample(products.p, q, k).values().mul_(0.125)
        w = scores.sub_(over_row("max", scores)).exp_()
        w /= over_row("sum", w)
        dw = sample(products.p, g, v).values()
        ds = dw.sub_(over_row("sum", w * dw)).mul_(w).mul_(0.125)
        y, dq = products.direct(w, v), products.direct(ds, k)
        return y, dq, products.transposed(ds, q), products.transposed(w, g)

    return call
