"""The back end of torch.compile, against eager PyTorch."""

import copy
import logging

import pytest

pytestmark = pytest.mark.optional


@pytest.fixture(autouse=True)
def import_torch():
    global torch, F
    import torch
    import torch.nn.functional as F
    import torch.utils.checkpoint

    torch.compiler.reset()
    torch.manual_seed(0)


def compiled(function, strict=True, **options):
    return torch.compile(function, backend="skerry", options={"strict": strict}, **options)


def real(*shape):
    return torch.randn(shape, dtype=torch.float64, requires_grad=True)


def outcome(function, operands, parameters=()):
    """The results, their strides, and the gradients."""
    torch.manual_seed(1)
    results = torch.utils._pytree.tree_leaves(function(*operands))
    live = [y.sin().sum() for y in results if y.requires_grad]
    inputs = [x for x in (*operands, *parameters) if getattr(x, "requires_grad", False)]
    gradients = (
        torch.autograd.grad(live, inputs, allow_unused=True, materialize_grads=True) if live else ()
    )
    strides = [[s for s, n in zip(y.stride(), y.shape, strict=True) if n > 1] for y in results]
    return results, strides, gradients


EXPRESSIONS = (
    """
    x * 2 + y.t().t() / 3 - i[:, None]
    torch.add(x, y, alpha=2).abs().pow(1.5) + x.square().rsqrt() + 2**x
    x.clamp(-0.5, 0.5) + torch.maximum(x, y) + x.sign() + torch.atan2(x, y) + x % 0.3
    i / 2, i // 2, -i % 3, torch.div(-i, 2, rounding_mode="trunc"), i > 1.5, i.float() * i
    x.half() * 3.3, x.bfloat16().sum(), x.float() + y.sum(), (x > 0) + (y > 0), x.to(torch.int32)
    F.gelu(x) + F.silu(x) + F.elu(x) + F.softplus(x) + F.leaky_relu(x)
    F.logsigmoid(x) + F.relu6(x)
    x.softmax(0), x.log_softmax(-1), x.logsumexp(1), F.normalize(x)
    F.layer_norm(x, [4], y[0], y[1])
    x.mean(0), x.var(1), x.std(), x.amax(1), x.max(), *x.min(1), x.argmax()
    x.cumsum(0), (x > 0).all(1)
    x.t() @ y, x @ y[0], x[0] @ y[1], F.linear(x, y, y[:, 0]), torch.einsum("ij,kj->jik", x, y)
    x.t() * 2, (x + 1).t(), x.sin()[1:, ::2], x.exp().expand(2, -1, -1), x.t().reshape(-1)
    torch.cat([x, y], 1), torch.stack([x, y]), x.repeat(2, 1), x.flip(0), F.pad(x, (1, 2)), x.tril()
    x.sin().chunk(2, 1), x.cos().unbind(1), x.diagonal() * 2, x.roll(1, 0)
    x[i], x[i, i % 4], x[:, -1 - i % 4], x.index_select(1, i % 4), F.embedding(i, x, padding_idx=1)
    x.gather(1, i[:, None] % 4), x.gather(0, i[:, None].expand(-1, 4))
    x.gather(0, i[:, None].expand(-1, 2))
    x.index_add(0, i, y), x.index_put((i,), y, accumulate=True), x.scatter(1, i[:, None] % 4, 2.0)
    x.scatter_add(0, i[:, None].expand(-1, 2), y[:, :2]), x.scatter_add(0, (y > 0).long(), y)
    x.masked_fill(y > 0, -1), torch.where(x > y, x, 0), x.nan_to_num(), torch.lerp(x, y, 0.3)
    F.cross_entropy(x, i % 4, ignore_index=1), F.mse_loss(x, y)
    F.binary_cross_entropy_with_logits(x, y.sigmoid())
    F.scaled_dot_product_attention(x[None, None], y[None, None], y[None, None], is_causal=True)
    F.embedding_bag(i, x, i.new_tensor([0, 2, 2]), mode="mean", padding_idx=1)
    F.embedding_bag(i[None], x, mode="sum", per_sample_weights=y[None, :, 0])
    F.dropout(x, 0.5) + F.dropout(y.t(), 0.3).t() + torch.randn_like(x) * torch.rand(4)
    x[: int(len(x) * 0.5)].mean(0), torch.arange(0.0, len(x), 2.0) * 2, x * len(x) ** -0.5
    torch.utils.checkpoint.checkpoint(lambda z: F.dropout(z, 0.3).cos(), x, use_reentrant=False)
    F.embedding_bag(i, x, i.new_tensor([0, 1, len(i)]), mode="sum", include_last_offset=True)
    torch.arange(len(x)) * 2, torch.arange(1, 2, 0.25), x.new_ones(len(x) + 1), x / len(x)
    torch.eye(len(x))
""".strip().splitlines()
    + [
        f"x.scatter_reduce(0, i[:, None].expand_as(y), y, {how!r}, include_self={includes})"
        for how in ("sum", "mean", "amax", "amin")
        for includes in (True, False)
    ]
)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("expression", map(str.strip, EXPRESSIONS))
def test_an_expression(expression, dynamic):
    function = eval(f"lambda x, y, i: ({expression})")
    run = compiled(function, dynamic=dynamic, fullgraph=True)
    for rows in (5, 7)[: 1 + dynamic]:
        operands = real(rows, 4), real(rows, 4), torch.randint(rows, (rows,))
        loose = {"atol": 1e-2, "rtol": 2e-2} if "half" in expression else {}
        torch.testing.assert_close(outcome(run, operands), outcome(function, operands), **loose)


def test_a_size_that_depends_on_the_data():
    def f(x):
        kept = x[x[:, 0] > 0]
        return kept.exp().sum(0) / kept.shape[0], torch.cat([kept, x])

    run = compiled(f, fullgraph=True)
    for operands in [real(9, 2)], [real(9, 2)]:
        torch.testing.assert_close(outcome(run, operands), outcome(f, operands))


def test_changes_and_aliases_are_as_in_eager_mode():
    def f(x, y):
        x[1:].mul_(2)
        z = y.t() + 1
        return x[0], z, z.t()[1], y.clone()

    given = [[torch.arange(6.0).view(3, 2), torch.ones(2, 2)] for _ in range(2)]
    results = [
        function(*operands) for function, operands in zip((compiled(f), f), given, strict=True)
    ]
    for each in results:
        for step, y in enumerate(each):
            y += 10**step
    torch.testing.assert_close((results[0], given[0]), (results[1], given[1]))


@pytest.mark.parametrize(
    "strides", [lambda x: x.t(), lambda x: x[:, ::2], lambda x: x[0].expand(3, -1), lambda x: x[:0]]
)
def test_an_argument_may_have_any_strides(strides):
    def f(x):
        return x.tanh(), x.sum(0)

    operands = [strides(real(4, 6)).detach().requires_grad_()]
    torch.testing.assert_close(outcome(compiled(f), operands), outcome(f, operands))


def test_what_skerry_lacks_is_left_to_pytorch(caplog):
    def f(x):
        return torch.linalg.inv(x.tanh()).exp() @ x

    operands = [real(3, 3)]
    with caplog.at_level(logging.INFO, "skerry.torch"):
        torch.testing.assert_close(
            outcome(compiled(f, strict=False), operands), outcome(f, operands)
        )
    assert "linalg_inv_ex.default is left to PyTorch" in caplog.text
    torch.compiler.reset()
    with pytest.raises(Exception, match="linalg_inv_ex.default would be left to PyTorch"):
        compiled(f)(*operands)


@pytest.mark.parametrize("index", [-1, 3])
def test_a_bad_index_is_an_error_at_its_line(index):
    with pytest.raises(ValueError, match=r"test_torch_compile.py:\d+"):
        compiled(lambda x, i: x.index_select(0, i))(torch.ones(3), torch.tensor([0, index]))


def train(model, run, operands, steps):
    optimizer, losses = torch.optim.SGD(model.parameters(), 0.01), []
    torch.manual_seed(2)
    for _ in range(steps):
        optimizer.zero_grad()
        losses.append((run(*operands) - 1).square().mean())
        losses[-1].backward()
        optimizer.step()
    return losses, model.state_dict()


def assert_trains_alike(model, operands, steps):
    twin = copy.deepcopy(model.double())
    torch.testing.assert_close(
        train(twin, compiled(twin), operands, steps), train(model, model, operands, steps)
    )


def test_a_transformer_with_norms():
    nn = torch.nn
    layers = (
        nn.Embedding(9, 8),
        nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
        nn.BatchNorm1d(5),
        nn.GroupNorm(1, 5),
    )
    assert_trains_alike(nn.Sequential(*layers), [torch.randint(9, (3, 5))], 3)


@pytest.mark.parametrize("name", ["GCN", "GAT", "GraphSAGE", "GIN"])
def test_the_models_of_pytorch_geometric(name):
    # Version 2.8 scripts two classes on import, which newer PyTorch cannot.
    vars(torch.jit).setdefault("script", lambda unchanged: unchanged)
    import torch_geometric.nn

    model = getattr(torch_geometric.nn, name)(5, 8, 2, 3, dropout=0.2)
    assert_trains_alike(model, [real(30, 5).detach(), torch.randint(30, (2, 120))], 20)


def test_no_message_is_kept_for_the_gradient():
    def f(x, weights, source, target):
        return torch.zeros_like(x).index_add(0, target, (weights[:, None] * x[source]).tanh())

    sizes = []
    with torch.autograd.graph.saved_tensors_hooks(
        lambda x: sizes.append(x.numel()) or x, lambda x: x
    ):
        compiled(f)(real(10, 16), real(100), *torch.randint(10, (2, 100)))
    assert max(sizes) == 160


@pytest.mark.parametrize("count", [2, 20])
@pytest.mark.parametrize("inside", [False, True])
def test_what_was_gathered_from_may_change(count, inside):
    def f(memory, w, i):
        h = (memory[i] * w).tanh()
        if inside:
            memory[0] = h[0].detach()
        return h

    def find_gradient(function):
        memory, w = torch.arange(10.0).view(5, 2) / 9, torch.ones(2, requires_grad=True)
        y = function(memory, w, torch.arange(count) % 5)
        memory.data.zero_()
        return torch.autograd.grad(y.sum(), w)

    torch.testing.assert_close(find_gradient(compiled(f)), find_gradient(f))
