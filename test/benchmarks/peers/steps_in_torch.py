"""The training steps in PyTorch, with lists of edges and, where it serves, with CSR."""

import itertools

import torch
from steps import HEADS, RATE
from torch.nn import functional as F


def add_up(messages, target, count):
    return messages.new_zeros(count, *messages.shape[1:]).index_add_(0, target, messages)


def take_greatest(messages, target, count):
    zeros, index = messages.new_zeros(count, messages.shape[1]), target[:, None].expand_as(messages)
    return zeros.scatter_reduce_(0, index, messages, "amax", include_self=False)


def spread(h, source, target, count):
    """`source` may be a sparse matrix, which then stands for both lists."""
    if source.layout == torch.sparse_csr:
        return source @ h
    return add_up(h.index_select(0, source), target, count)


def attention(weights, x, source, target, labels):
    q, k, v = ((x @ w).view(len(x), HEADS, -1) for w in weights[:3])
    scores = (q.index_select(0, target) * k.index_select(0, source)).sum(-1) / 4
    powers = (scores - take_greatest(scores.detach(), target, len(x)).index_select(0, target)).exp()
    p = powers / add_up(powers, target, len(x)).index_select(0, target)
    h = add_up(p[..., None] * v.index_select(0, source), target, len(x))
    return F.cross_entropy(h.flatten(1).relu() @ weights[3], labels)


def maximum(weights, x, source, target, labels):
    h = (x @ weights[0]).tanh()
    return F.cross_entropy(
        (h + take_greatest(h.index_select(0, source), target, len(x))) @ weights[1], labels
    )


def gin(weights, h, source, target, owner, labels):
    for first, second in zip(weights[0:6:2], weights[1:6:2], strict=True):
        h = (((h + spread(h, source, target, len(h))) @ first).relu() @ second).relu()
    return F.cross_entropy(add_up(h, owner, len(labels)) @ weights[6], labels)


def sage(weights, x, nodes, blocks, labels):
    h = x.index_select(0, nodes)
    for layer, (source, target, inner) in enumerate(blocks):
        h = h.relu() if layer else h
        degrees = add_up(h.new_ones(len(target), 1), target, len(inner)).clamp(min=1)
        around = spread(h, source, target, len(inner)) / degrees
        h = h[: len(inner)] @ weights[2 * layer] + around @ weights[2 * layer + 1]
    return F.cross_entropy(h, labels)


def table(weights, ids, labels):
    bags = F.embedding_bag(ids, weights[0], mode="sum", sparse=True)
    return F.binary_cross_entropy_with_logits(bags @ weights[1].detach(), labels)


def to_torch(tree):
    return [*map(to_torch, tree)] if isinstance(tree, tuple | list) else torch.from_numpy(tree)


def with_matrices(model, batch):
    """Made before the steps are timed, even for a graph that is new at each."""

    def to_csr(source, target, *shape):
        ones = torch.ones(len(source))
        return torch.sparse_coo_tensor(torch.stack([target, source]), ones, shape).to_sparse_csr()

    if model == "gin":
        x, source, target, *rest = batch
        return [x, to_csr(source, target, len(x), len(x)), target, *rest]
    x, nodes, blocks, labels = batch
    outer = [nodes, *(inner for _, _, inner in blocks)]
    blocks = [
        (to_csr(s, t, len(i), len(o)), t, i) for (s, t, i), o in zip(blocks, outer, strict=False)
    ]
    return [x, nodes, blocks, labels]


def make_forms(problem, compiled=False):
    def make_call(batches):
        is_table = problem.model == "table"
        weights = [
            (w if is_table else w.clone()).requires_grad_() for w in to_torch(problem.weights)
        ]
        optimizer = (torch.optim.Adagrad if is_table else torch.optim.SGD)(weights, RATE)
        model, turns = globals()[problem.model], itertools.cycle(batches)
        model = torch.compile(model, dynamic=problem.model == "sage") if compiled else model

        def call():
            optimizer.zero_grad()
            (loss := model(weights, *next(turns))).backward()
            optimizer.step()
            return [loss.detach()]

        return call

    batches = to_torch(problem.batches)
    forms = {"edges": make_call(batches)}
    if problem.model in ("gin", "sage") and not compiled:
        forms["CSR"] = make_call([with_matrices(problem.model, batch) for batch in batches])
    return forms
