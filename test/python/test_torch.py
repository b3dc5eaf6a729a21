import copy
import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skerry
from samples import Counted, assert_close, dense, loss, loss_and_gradients, sparse

pytestmark = [pytest.mark.optional, pytest.mark.filterwarnings("ignore:Sparse")]


@pytest.fixture(autouse=True)
def import_torch():
    global torch
    import torch


@pytest.mark.parametrize("layout", ["sparse_coo", "sparse_csr", "sparse_csc"])
def test_tensors_come_back_in_kind(layout):
    a, w = sparse(5, 4).toarray(), dense(4, 3)
    given = torch.tensor(a).to_sparse(layout=getattr(torch, layout))
    value, (da, dw) = skerry.value_and_grad(loss, (0, 1))(given, torch.tensor(w))
    expected = loss_and_gradients(a, w)
    assert da.layout == given.layout
    assert_close(value.numpy(), expected[0])
    assert_close(da.to_dense().numpy(), expected[1] * (a != 0))
    assert_close(dw.numpy(), expected[2])


def test_other_kinds_of_tensor():
    cube = torch.tensor(dense(2, 3, 4))
    for x in [
        cube.bfloat16(),
        cube.permute(2, 0, 1),
        cube.cfloat().mul(1j).conj(),
        cube.relu().to_sparse(2),
        cube.triu().to_sparse_csr(),
        torch.sparse_coo_tensor([[1, 0, 1]], [1.0, 2.0, 3.0], (3,)),
    ]:
        result = skerry.square(x)
        assert result.layout == x.layout
        torch.testing.assert_close(result.to_dense(), x.to_dense().square())
    uneven = skerry.to_sparse(cube.relu(), "csr")
    torch.testing.assert_close(uneven.to_dense(), cube.relu())
    with pytest.raises(skerry.Error, match="CPU"):
        skerry.square(torch.ones(2, device="meta"))


def test_gradcheck_and_gradgradcheck():
    pattern = skerry.SparseTensor(sparse(5, 4))

    @skerry.torch.wrap
    def op(a, values, weights, rows, scale):
        y = skerry.tanh(skerry.with_values(a, values) @ weights["w"] * scale)
        return y[rows], {"total": y.sum(), "sign": y > 0}

    def f(values, w):
        picked, more = op(pattern, values, {"w": w}, torch.tensor([0, 2, 2]), scale=0.5)
        return picked, more["total"]

    inputs = [torch.tensor(x, requires_grad=True) for x in (pattern.values, dense(4, 3))]
    assert torch.autograd.gradcheck(f, inputs)
    assert torch.autograd.gradgradcheck(f, inputs)


def test_gradcheck_of_complex_numbers():
    f = skerry.torch.wrap(lambda z: skerry.sin(z) * skerry.conj(z))
    z = torch.tensor(dense(3) + 1j * dense(3, seed=1), requires_grad=True)
    assert torch.autograd.gradcheck(f, [z])
    assert torch.autograd.gradgradcheck(f, [z])


@pytest.mark.parametrize("layout", ["sparse_coo", "sparse_csr", "sparse_csc"])
def test_sparse_tensors_flow_through_autograd(layout):
    a, w = sparse(5, 4).toarray(), dense(4, 3)
    given = torch.tensor(a).to_sparse(layout=getattr(torch, layout)).requires_grad_()
    halved = skerry.torch.wrap(lambda a: a / 2)(given)
    (gradient,) = torch.autograd.grad(skerry.torch.wrap(loss)(halved, torch.tensor(2 * w)), given)
    assert_close(gradient.to_dense().numpy(), loss_and_gradients(a, w)[1] * (a != 0))


def test_repeated_entries_are_not_counted_twice():
    values = torch.tensor([1.0, 2.0, 3.0], requires_grad=True)
    x = torch.sparse_coo_tensor([[1, 0, 1]], values, (3,))
    skerry.torch.wrap(lambda x: (x**2).sum())(x).backward()
    assert values.grad.tolist() == [8, 4, 8]


def test_two_processes_end_with_the_weights_of_one(python, repository, tmp_path):
    script = repository / "examples/distributed/data_parallel.py"
    losses = re.findall(r"loss (\S+)", python(script, "--save", tmp_path / "one.pt"))
    assert float(losses[-1]) < float(losses[0]) / 10

    def run(rank):
        meeting = ["--init-method", (tmp_path / "meeting").as_uri()]
        environment = {"RANK": rank, "WORLD_SIZE": 2, "GLOO_SOCKET_IFNAME": "lo"}
        python(script, "--save", tmp_path / "two.pt", *meeting, **environment)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, range(2)))
    torch.testing.assert_close(torch.load(tmp_path / "two.pt"), torch.load(tmp_path / "one.pt"))


def test_two_parts_of_a_graph_give_the_losses_of_one(python, repository, tmp_path):
    def run(rank, processes):
        script = repository / "examples/distributed/partitioned_graph.py"
        options = ["--nodes", 999, "--init-method", (tmp_path / "meeting").as_uri()]
        printed = python(script, *options, RANK=rank, WORLD_SIZE=processes, GLOO_SOCKET_IFNAME="lo")
        return [*map(float, re.findall(r"loss (\S+)", printed))]

    alone = run(0, 1)
    assert alone[-1] < alone[0] / 2
    with ThreadPoolExecutor(2) as pool:
        assert_close(next(pool.map(run, range(2), [2, 2])), alone, 1e-8)


def leaf(*shape, seed=0):
    return torch.tensor(dense(*shape, seed=seed), requires_grad=True)


def assert_same_gradients(function, reference, *leaves):
    """Twice, as a second call reuses what the first has compiled."""
    for _ in range(2):
        actual, expected = (
            torch.autograd.grad((f() ** 2).sum(), leaves) for f in (function, reference)
        )
        torch.testing.assert_close(actual, expected)


def test_every_way_to_call_joins_autograd():
    a, w = sparse(4, 3), leaf(3, 2)
    own, full = skerry.SparseTensor(a), torch.tensor(a.toarray())
    for function in [
        lambda: skerry.jit(lambda a, w: a @ w)(a, w),
        lambda: skerry.jit(lambda tree, n: tree["a"] @ tree["w"][0] * n, 1)({"a": a, "w": [w]}, 1),
        lambda: skerry.matmul(a, w),
        lambda: own @ w,
        lambda: (w.T @ own.T).T,
        lambda: torch.stack([(own * column).to_dense().sum(1) for column in w.T], 1),
        lambda: skerry.vjp(lambda w: a @ w, w)[0],
        lambda: skerry.vjp(lambda x: a.T @ x, np.zeros((4, 2)))[1](w)[0],
        lambda: skerry.grad(lambda x, w: (x * (a @ w)).sum())(np.zeros((4, 2)), w),
    ]:
        assert_same_gradients(function, lambda: full @ w, w)
    with torch.no_grad():
        assert not skerry.neg(w).requires_grad


def test_what_cannot_carry_a_gradient_refuses_one():
    values, own = leaf(2), skerry.SparseTensor.coo([[0, 1]], [1.0, 2.0], (2,))
    for use in [
        lambda: skerry.SparseTensor(torch.sparse_coo_tensor([[0, 1]], values, (2,))),
        lambda: skerry.SparseTensor.coo([[0, 1]], values, (2,)),
        lambda: own.with_values(values),
        lambda: setattr(own, "values", values),
        lambda: skerry.neg([values, values]),
        lambda: skerry.compile("func.func @f(%x: tensor<2xf64>) { return }")(values),
    ]:
        with pytest.raises(skerry.Error, match="requires a gradient"):
            use()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        skerry.neg(torch.autograd.forward_ad.make_dual(values.detach(), values.detach()))


@pytest.mark.parametrize(
    "text",
    [
        "x @ self.weight + self.shift",
        "x @ self.weight.T * self.layers[0].bias",
        "x * torch.exp(self.weight)[0]",
        "sum(x * parameter.sum() for parameter in self.parameters())",
    ],
)
def test_a_modules_own_parameters_train(text):
    class Net(torch.nn.Module):
        body = eval(f"lambda self, x: {text}")

        def __init__(self, transform):
            super().__init__()
            torch.manual_seed(0)
            self.weight = torch.nn.Parameter(torch.randn(3, 3))
            self.layers = torch.nn.ModuleList([torch.nn.Linear(3, 3)])
            self.register_buffer("shift", torch.randn(3))
            self.forward = transform(self.body)

    def train(transform):
        net, x = Net(transform), torch.ones(2, 3)
        optimizer = torch.optim.SGD(net.parameters(), 0.01)
        with torch.no_grad():
            net(x)
        for _ in range(3):
            optimizer.zero_grad()
            for _ in range(2):
                net(x).tanh().sum().backward()
            optimizer.step()
            net.shift = net.shift + 1
        return net.double()(x.double()).detach(), net.state_dict()

    torch.testing.assert_close(train(skerry.jit), train(lambda f: f), rtol=1e-5, atol=1e-5)


def test_parameters_that_are_only_handed_on_are_traced_once():
    net = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 1))
    first, optimizer = net[0], torch.optim.SGD(net.parameters(), 0.1)
    compiled = Counted(lambda x: x @ first.weight + first.bias if net.training else x)
    for _ in range(3):
        net[1](compiled(torch.ones(3))).sum().backward()
        optimizer.step()
    assert compiled.traces == 1


def test_the_backward_pass_sees_what_the_forward_pass_saw():
    w, array, matrix = leaf(3), dense(3), sparse(3, 3)
    own, expected = skerry.SparseTensor(sparse(3, 3)), 2 * (dense(3) + sparse(3, 3).sum(0))
    scale, closed = 1.0, dense(3)
    compiled = skerry.jit(lambda w, x, a, s: (w * x + w * closed + a @ w + s @ w).sum() * scale)
    y = compiled(w, array, matrix, own)
    scale = 5.0
    array[:], closed[:], matrix.data[:], matrix.indices[:], own.values = 0, 0, 0, 0, 0
    y.backward()
    assert_close(w.grad, expected)

    other = torch.ones(3, dtype=torch.float64)
    y = skerry.jit(lambda w: (w * other).sum())(w)
    other *= 2
    with pytest.raises(RuntimeError, match="inplace"):
        y.backward()


def test_a_sparse_tensor_whose_values_were_changed_through_an_alias():
    values = torch.ones(2, dtype=torch.float64)
    y = skerry.matmul(torch.sparse_coo_tensor([[0, 1], [0, 1]], values, (2, 2)), leaf(2)).sum()
    values *= 2
    with pytest.raises(skerry.Error, match="changed in place"):
        y.backward()


def test_both_passes_come_from_one_trace():
    rng, x = np.random.default_rng(0), torch.ones(64, requires_grad=True)
    y = skerry.torch.wrap(lambda x: x * rng.random(64, np.float32))(x)
    y.sum().backward()
    torch.testing.assert_close(x.grad, y.detach())


def test_torch_func():
    a, func = sparse(3, 3), torch.func
    full, xs, w = torch.tensor(a.toarray()), torch.tensor(dense(4, 3)), torch.tensor(dense(3))
    adjacency = full.to_sparse_csr()

    def transform(f):
        return [
            func.grad(f)(w, xs[0]),
            func.vmap(f, (None, 0))(w, xs),
            func.vmap(f, (1, 1))(xs.T, xs.T),
            func.vmap(f, (None, 0))(w, xs[:0]),
            func.vmap(func.grad(f), (None, 0))(w, xs),
            func.grad(lambda w: func.vmap(f, (None, 0))(w, xs).sum())(w),
            func.jacrev(func.grad(f))(w, xs[0]),
        ]

    expected = transform(lambda w, x: torch.tanh(full @ w * x).sum())
    for function in [
        skerry.jit(lambda w, x: skerry.tanh(a @ w * x).sum()),
        lambda w, x: skerry.jit(lambda a, x: skerry.tanh(a @ w * x).sum())(adjacency, x),
        lambda w, x: skerry.jit(lambda: skerry.tanh(skerry.matmul(a, 1 * w) * x).sum())(),
    ]:
        torch.testing.assert_close(transform(function), expected)


def test_autocast():
    h, w = torch.ones(2, 3), leaf(3, 3).detach().float().requires_grad_()
    with torch.autocast("cpu", dtype=torch.bfloat16):
        assert_same_gradients(
            lambda: skerry.matmul(h @ w, w), lambda: (h @ w).float()[..., None].mul(w).sum(1), w
        )


def test_a_wrapped_function_is_saved_and_copied():
    file, a, w = io.BytesIO(), sparse(4, 3), leaf(3, 2)
    torch.save(skerry.torch.wrap(loss), file)
    file.seek(0)
    for restored in torch.load(file, weights_only=False), copy.deepcopy(skerry.torch.wrap(loss)):
        (gradient,) = torch.autograd.grad(restored(a, w), w)
        assert_close(gradient, loss_and_gradients(a.toarray(), dense(3, 2))[2])


def test_a_graph_cannot_freeze_a_call():
    from torch.fx.experimental.proxy_tensor import make_fx

    class Net(torch.nn.Module):
        def forward(self, x):
            return skerry.square(x) + 1

    x = torch.ones(2)
    for record in [
        lambda: make_fx(Net())(x),
        lambda: make_fx(Net(), pre_dispatch=True)(x),
        lambda: make_fx(Net(), tracing_mode="fake")(x),
        lambda: torch.export.export(Net(), (x,)),
    ]:
        with pytest.raises(TypeError, match="cannot record"):
            record()


def test_torch_compile_leaves_a_call_as_it_is():
    square = skerry.jit(lambda x: x * x)
    compiled = torch.compile(lambda x: square(x + 1) + skerry.neg(x), backend="aot_eager")
    for seed in range(2):
        x = leaf(3, seed=seed)
        assert_same_gradients(lambda x=x: compiled(x), lambda x=x: (x + 1) ** 2 - x, x)


def test_storage_stays_resizable():
    x, matrix = leaf(4), torch.eye(4, dtype=torch.float64).to_sparse_csr()
    y, scaled = skerry.jit(lambda a, x: (a @ x, 2 * a))(matrix, x)
    y.sum().backward()
    for tensor in x, x.grad, y, matrix.values(), matrix.col_indices(), scaled.values():
        tensor.untyped_storage().resize_(0)
    with pytest.raises(skerry.Error, match="freed"):
        skerry.neg(x)


def test_a_sparse_tensor_points_at_no_memory_of_torchs():
    matrix = torch.eye(3).to_sparse_csr()
    own = skerry.SparseTensor(matrix)
    made = (
        own,
        own.with_values(matrix.values()),
        skerry.SparseTensor.coo([[0, 1, 2]], matrix.values(), 3),
    )
    matrix.values().zero_()
    matrix.values().untyped_storage().resize_(0)
    assert [x.values.tolist() for x in made] == [[1, 1, 1]] * 3


def test_a_column_major_array_beside_a_gradient():
    x, w = np.asfortranarray(dense(70, 70)), torch.ones(70, dtype=torch.float64, requires_grad=True)
    skerry.jit(lambda x, w: (x @ w).sum())(x, w).backward()
    assert_close(w.grad.numpy(), x.sum(0))


def test_a_closed_over_gradient_is_read_at_each_call():
    x, w = torch.ones(2), torch.ones(2, requires_grad=True)
    step = skerry.jit(lambda x: x - w.grad)
    for value in 2.0, 3.0:
        w.grad = torch.full((2,), value)
        with torch.no_grad():
            assert torch.equal(step(x), x - value)


def test_a_number_that_a_frozen_module_computes():
    x, module = torch.ones(2), torch.nn.Linear(2, 1).requires_grad_(False)
    scaled = skerry.jit(lambda y: y * module(x).item())
    for _ in range(2):
        assert torch.allclose(scaled(x), x * module(x))
        module.weight += 1


def test_autocast_does_not_outlast_its_call():
    w = torch.tensor(dense(3, 3)).float()
    shifted = skerry.jit(lambda x: x + w @ w)
    with torch.autocast("cpu"):
        shifted(w)
    assert torch.allclose(shifted(w), w + w @ w)


def test_no_grad_inside_a_function_is_not_ignored():
    def normalize(x):
        with torch.no_grad():
            total = x.sum()
        return x / total

    x = torch.ones(2, requires_grad=True)
    normalized, squared = skerry.jit(normalize), skerry.jit(lambda x: x * x)
    with torch.no_grad():
        assert torch.equal(normalized(x), x / 2)
        squared(x)
    with pytest.raises(skerry.Error, match="no_grad"):
        normalized(x)
    assert torch.equal(torch.autograd.grad(squared(x).sum(), x)[0], 2 * x)


def test_a_change_that_torch_does_not_see():
    x = torch.ones(2, requires_grad=True)
    y = skerry.exp(x).sum()
    x.data.mul_(2)
    with pytest.raises(skerry.Error, match="changed in place"):
        y.backward()


def test_torch_func_with_an_input_that_it_does_not_follow():
    x = torch.tensor([1.0, 2.0])
    assert torch.equal(torch.func.grad(lambda w: skerry.mul(w, x).sum())(torch.ones(2)), x)


@pytest.mark.parametrize("optimizer", ["SparseAdam", "Adagrad", "SGD"])
def test_a_table_takes_a_sparse_gradient(optimizer):
    ids, other = torch.tensor([[3, 1], [3, 7]]), torch.tensor([7, 0])
    ours, theirs = (torch.tensor(dense(9, 4), requires_grad=True) for _ in range(2))
    skerry.torch.use_sparse_gradient(ours)
    skerry.jit(lambda t, i, j: np.sin(t[i]).sum() + (t[j] ** 2).sum())(ours, ids, other).backward()
    rows = [torch.nn.functional.embedding(i, theirs, sparse=True) for i in (ids, other)]
    (rows[0].sin().sum() + (rows[1] ** 2).sum()).backward()
    assert ours.grad.coalesce().indices().tolist() == [[0, 1, 3, 7]]
    for table in ours, theirs:
        getattr(torch.optim, optimizer)([table], 0.1).step()
    assert_close(ours.detach().numpy(), theirs.detach().numpy())


def test_a_tensor_that_is_not_traced_is_not_updated_in_silence():
    weights = [torch.ones(2)]

    def descend(g):
        for w in weights:
            w -= g

    with pytest.raises(TypeError, match="not traced cannot be changed"):
        skerry.jit(descend)(torch.ones(2))
    assert skerry.jit(lambda g: weights[0] - g)(torch.ones(2)).tolist() == [0, 0]


def test_modules_train_a_sparse_network_as_a_dense_one_would():
    layers, F = skerry.torch, torch.nn.functional
    torch.manual_seed(0)
    stored = torch.rand(2, 6, 6) < 0.4
    x = (torch.randn(2, 6, 6, 3, dtype=torch.float64) * stored[..., None]).to_sparse(3)
    same = layers.SubmConv(3, 4, (3, 3), bias=False, dtype=torch.float64)
    norm = layers.BatchNorm(4, dtype=torch.float64)
    down = layers.Conv(4, 4, (1, 1), groups=2, dtype=torch.float64)
    up = layers.ConvTranspose(4, 2, (2, 2), stride=2, dtype=torch.float64)
    model = torch.nn.Sequential(same, norm, down, layers.MaxPool(2), layers.AvgPool(1))
    parameters = [*model.parameters(), *up.parameters()]
    got = up(model(x), like=x).values()

    def spread(rows, absent):
        return torch.full((2, 6, 6, 4), absent).double().index_put((stored,), rows).movedim(3, 1)

    y = F.conv2d(x.to_dense().movedim(3, 1), same.weight.permute(3, 2, 0, 1), padding=1)
    rows = y.movedim(1, 3)[stored]
    y = spread(F.batch_norm(rows, None, None, norm.weight, norm.bias, True), 0.0)
    y = F.conv2d(y, down.weight.permute(3, 2, 0, 1), down.bias, groups=2)
    y = F.max_pool2d(spread(y.movedim(1, 3)[stored], -1e3), 2)
    want = F.conv_transpose2d(y, up.weight.permute(2, 3, 0, 1), up.bias, 2).movedim(1, 3)[stored]
    torch.testing.assert_close(got, want)
    torch.testing.assert_close(
        *(torch.autograd.grad(z.sin().sum(), parameters) for z in (got, want))
    )
    torch.testing.assert_close(norm.running_mean, 0.1 * rows.mean(0))

    with pytest.raises(skerry.Error, match="running moments"):
        skerry.jit(model)(x)
    model.eval()
    torch.testing.assert_close(skerry.jit(model)(x), copy.deepcopy(model)(x))
    torch.testing.assert_close(norm.running_mean, 0.1 * rows.mean(0))
