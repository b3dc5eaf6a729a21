"""torch.compile, which takes no sparse tensors. Value and gradients are one graph."""

from functools import partial

import torch

from peers import Forms, entry_rows, in_torch
from peers.in_torch import bare, tensor

VERSION = in_torch.VERSION
to_numpy = in_torch.to_numpy
forms = Forms(autograd=True)
# Rows share functions, and each needs code of its own.
torch._dynamo.config.recompile_limit = 256


def compiled(function, *tensors):
    return partial(torch.compile(function, fullgraph=True, dynamic=False), *tensors)


def autograd(row, function, *tensors):
    def differentiated(*tensors):
        def of_leaves(*leaves):
            arguments = list(tensors[:-1] if row.seed else tensors)
            for position, leaf in zip(row.wrt, leaves, strict=True):
                arguments[position] = leaf
            return function(*arguments)

        y, pull_back = torch.func.vjp(of_leaves, *(tensors[i] for i in row.wrt))
        return y, *pull_back(tensors[-1] if row.seed else torch.ones_like(y))

    return compiled(differentiated if row.wrt else lambda *x: [function(*x)], *tensors)


@forms.own("log_loss", "rank_loss", "window", "dense_sum", "put_add")
def dense(row, *inputs):
    return autograd(row, in_torch.dense_function(row), *map(tensor, inputs))


@forms.rewrite("unary")
def unary_values(row, a):
    return autograd(row, getattr(torch, row.options[0]), bare(a))


@forms.rewrite("chain")
def chain_values(row, a):
    # It makes no code for complex numbers.
    return None if a.dtype.kind == "c" else compiled(in_torch.spelled_chain, bare(a))


@forms.rewrite("put_set")
def put(row, *inputs):
    return compiled(partial(in_torch.spelled_put, False), *map(tensor, inputs))


@forms.rewrite("slice")
def slice_values(row, *inputs):
    return compiled(*in_torch.spelled_slice(*inputs))


@forms.rewrite("sddmm")
def sddmm(row, p, q, k):
    def function(rows, columns, q, k):
        return [(q[rows] * k[columns]).sum(1)]

    return compiled(function, *map(tensor, (entry_rows(p), p.indices, q, k)))
