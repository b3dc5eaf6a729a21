import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import skerry
from samples import assert_close, dense, loss, loss_and_gradients, sparse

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
    assert skerry.SparseTensor(given).values.ctypes.data == given.values().data_ptr() or (
        layout == "sparse_csc"
    )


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


def test_a_parameter_is_not_silently_frozen():
    weight = torch.ones(3, requires_grad=True)
    with pytest.raises(skerry.Error, match="pass it as an argument"):
        skerry.torch.wrap(lambda x: x * weight)(torch.ones(3))
