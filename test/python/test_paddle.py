import numpy as np
import pytest
import skerry
from samples import assert_close, dense, loss, loss_and_gradients, sparse

pytestmark = pytest.mark.optional


@pytest.fixture(autouse=True)
def import_paddle():
    global paddle
    import paddle


def to_sparse(array, format):
    tensor = paddle.to_tensor(array)
    return tensor.to_sparse_csr() if format == "csr" else tensor.to_sparse_coo(array.ndim)


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_tensors_come_back_in_kind(format):
    a, w = sparse(5, 4).toarray(), dense(4, 3)
    given = to_sparse(a, format)
    value, (da, dw) = skerry.value_and_grad(loss, (0, 1))(given, paddle.to_tensor(w))
    expected = loss_and_gradients(a, w)
    assert da.is_sparse_csr() == given.is_sparse_csr()
    assert_close(value.numpy(), expected[0])
    assert_close(da.to_dense().numpy(), expected[1] * (a != 0))
    assert_close(dw.numpy(), expected[2])
    assert_close(skerry.SparseTensor(given), a)


def test_a_batch_of_csr_matrices():
    cube = np.maximum(dense(3, 4, 5), 0)
    result = skerry.transpose(to_sparse(cube, "csr"), [0, 2, 1])
    assert result.is_sparse_csr()
    assert_close(result.to_dense().numpy(), cube.transpose(0, 2, 1))


def test_other_kinds_of_tensor():
    x = paddle.arange(6).reshape([2, 3]).astype("float32")
    for given in x.astype("bfloat16"), x.astype("float16"), x.T, x[:0], x[1, 1], x.astype("int32"):
        result = skerry.square(given)
        assert result.dtype == given.dtype
        assert_close(result.astype("float32").numpy(), given.astype("float32").numpy() ** 2)
    empty = skerry.slice(to_sparse(np.eye(3), "coo"), [0, 1], [0, 1], [1, 3])
    assert (empty.nnz(), list(empty.shape)) == (0, [1, 2])


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_sparse_tensors_flow_through_autograd(format):
    a, w = sparse(5, 4).toarray(), dense(4, 3)
    given = to_sparse(a, format)
    given.stop_gradient = False
    halved = skerry.paddle.wrap(lambda a: a / 2)(given)
    skerry.paddle.wrap(loss)(halved, paddle.to_tensor(2 * w)).backward()
    assert_close(given.grad.to_dense().numpy(), loss_and_gradients(a, w)[1] * (a != 0))


def test_several_results():
    x = paddle.to_tensor(dense(3), stop_gradient=False)
    used, _, sign = skerry.paddle.wrap(lambda x: (x**2, x**3, x > 0))(x)
    used.sum().backward()
    assert_close(x.grad.numpy(), 2 * dense(3))
    assert_close(sign.numpy(), dense(3) > 0)


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_a_model_trains_as_on_paddles_own_ops(format):
    a, x = (sparse(12, 12).toarray().astype(np.float32), dense(12, 5).astype(np.float32))

    def train(layer, adjacency):
        paddle.seed(0)
        first, second = paddle.nn.Linear(5, 8), paddle.nn.Linear(8, 1)
        optimizer = paddle.optimizer.SGD(0.05, [*first.parameters(), *second.parameters()])
        losses = []
        for _ in range(30):
            error = (second(layer(adjacency, first(paddle.to_tensor(x)))) - 1).square().mean()
            error.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(float(error))
        return losses

    losses = train(skerry.paddle.wrap(lambda a, h: skerry.tanh(a @ h)), to_sparse(a, format))
    assert_close(losses, train(lambda a, h: paddle.tanh(a @ h), paddle.to_tensor(a)), 1e-4)
    assert losses[-1] < losses[0] / 4


def test_every_way_to_call_joins_autograd():
    a = sparse(4, 3)
    own = skerry.SparseTensor(a)
    for function in [
        lambda w: skerry.jit(lambda a, w: a @ w)(a, w),
        lambda w: skerry.jit(lambda a: a @ w)(a),
        lambda w: skerry.jit(lambda a: a @ (1 * w))(a),
        lambda w: skerry.matmul(a, w),
        lambda w: own @ w,
    ]:
        w = paddle.to_tensor(dense(3), stop_gradient=False)
        function(w).sum().backward()
        assert_close(w.grad.numpy(), a.sum(0))
    with pytest.raises(skerry.Error, match="requires a gradient"):
        skerry.neg([w, w])


def test_a_layers_own_parameters_train():
    def train(transform):
        paddle.seed(0)
        layer = paddle.nn.Linear(3, 2)
        forward = transform(lambda x: x @ layer.weight + layer.bias)
        optimizer = paddle.optimizer.SGD(0.1, layer.parameters())
        for _ in range(3):
            forward(paddle.ones([4, 3])).tanh().sum().backward()
            optimizer.step()
            optimizer.clear_grad()
        return layer.weight.numpy()

    assert_close(train(skerry.jit), train(lambda f: f), 1e-5)


def test_the_backward_pass_sees_what_the_forward_pass_saw():
    w, x = paddle.to_tensor(dense(3), stop_gradient=False), paddle.to_tensor(dense(3, seed=1))
    y = skerry.jit(lambda w, x: (w * w * x).sum())(w, x)
    x.set_value(np.zeros(3))
    y.backward()
    assert_close(w.grad.numpy(), 2 * dense(3) * dense(3, seed=1))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [([0, 0, 1], [6, 6, 10]), ([1, 0, 1], [12, 4, 12]), ([2, 0, 1], [2, 4, 10])],
)
def test_each_repeated_or_unsorted_entry_gets_its_cells_gradient(rows, expected):
    values = paddle.to_tensor([1.0, 2.0, 5.0], stop_gradient=False)
    a = paddle.sparse.sparse_coo_tensor([rows, [0] * 3], values, [3, 1], stop_gradient=False)
    skerry.square(skerry.neg(a)).to_dense().sum().backward()
    assert values.grad.tolist() == expected


def test_a_second_order():
    x = paddle.to_tensor([2.0], stop_gradient=False)
    (slope,) = paddle.grad(skerry.pow(x, 4) + x**3, x, create_graph=True)
    slope.backward()
    assert x.grad.tolist() == [12 * 4 + 6 * 2]
