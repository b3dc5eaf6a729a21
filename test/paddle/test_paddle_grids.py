"""Convolution, pooling and their kin give Paddle's values and gradients. Every name is mapped."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import skerry
from numpy.testing import assert_allclose, assert_array_equal
from side_by_side import Tensor, paddle, run_paddle

pytestmark = pytest.mark.optional

F = paddle.sparse.nn.functional
RANDOM = np.random.default_rng(0)


def make_grid(*shape):
    stored = RANDOM.random(shape) < 0.3
    return Tensor(RANDOM.standard_normal((*shape, 3)) * stored[..., None], "coo", stored)


def compare(theirs, ours, x, *others):
    def seed(y):
        return y.with_values(np.cos(y.values))

    y, *gradients = run_paddle(theirs, [x, *map(Tensor, others)], range(1 + len(others)), seed)

    def compute(values, *others):
        blocks = x.array.ndim - x.stored.ndim
        cells = np.array(x.stored.nonzero())
        return ours(skerry.from_coo(cells, values, x.array.shape, dense_dims=blocks), *others)

    got, pull = skerry.vjp(compute, x.values, *others)
    assert got.shape == y.array.shape
    assert_array_equal(got.indices, y.stored.nonzero())
    assert_allclose(got.values, y.values, atol=1e-12)
    for mine, want in zip(pull(got.with_values(np.cos(got.values))), gradients, strict=True):
        assert_allclose(mine, want.values, atol=1e-12)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize(
    "options", [{}, {"stride": 2, "padding": 1}, {"dilation": 2, "padding": 2}]
)
def test_conv(axes, options):
    theirs = F.conv2d if axes == 2 else F.conv3d
    weight = RANDOM.standard_normal((*[3] * axes, 3, 4))
    compare(
        lambda *operands: theirs(*operands, **options),
        lambda *operands: skerry.conv(*operands, **options),
        make_grid(2, *[6, 5, 7][:axes]),
        weight,
        RANDOM.standard_normal(4),
    )


@pytest.mark.parametrize("axes", [2, 3])
def test_subm_conv(axes):
    theirs, weight = (
        F.subm_conv2d if axes == 2 else F.subm_conv3d,
        RANDOM.standard_normal((*[3] * axes, 3, 4)),
    )
    compare(theirs, skerry.subm_conv, make_grid(2, *[6, 5, 7][:axes]), weight)


@pytest.mark.parametrize("options", [{}, {"stride": 2, "padding": 1}])
def test_max_pool(options):
    compare(
        lambda x: F.max_pool3d(x, 3, **options),
        lambda x: skerry.max_pool(x, 3, **options),
        make_grid(2, 6, 5, 7),
    )


@pytest.mark.filterwarnings("ignore:When training")
def test_batch_norm():
    paddle.set_default_dtype("float64")
    layer, x = paddle.sparse.nn.BatchNorm(3), make_grid(2, 4, 4, 4)
    paddle.set_default_dtype("float32")
    start = np.ones(3), np.zeros(3), np.zeros(3), np.ones(3)
    epsilon = float(np.float32(1e-5))
    compare(layer, lambda x: skerry.nn.batch_norm(x, *start, True, epsilon=epsilon)[0], x)
    running = skerry.nn.batch_norm(x.values, *start, True)[1:]
    assert_allclose(running, [layer._mean.numpy(), layer._variance.numpy()], 1e-6)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_softmax(axis):
    stored = RANDOM.random((3, 4, 5)) < 0.5
    x = Tensor(RANDOM.standard_normal(stored.shape) * stored, "coo", stored)
    compare(lambda x: F.softmax(x, axis), lambda x: skerry.softmax(x, axis), x)


def test_the_manual_spells_every_name():
    page = (Path(__file__).parents[2] / "docs/paddle.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*`) \| (.*) \|$", page.split("## ")[1], re.MULTILINE)
    listed = [name for names, _ in rows for name in re.findall(r"\w+", names)]
    assert sorted(listed) == sorted([*paddle.sparse.__all__, *F.__all__])

    x, grid = scipy.sparse.csr_array(np.eye(3) / 2), make_grid(1, 3, 3, 3)
    operands = {
        **dict.fromkeys(["x", "y", "mask"], x),
        **dict.fromkeys(["a", "b"], np.eye(3)),
        "v": np.ones(3),
        "grid": skerry.to_sparse(grid.array, "coo", dense_dims=1),
        "w": np.ones((3, 3, 3, 3, 1)),
        "q": np.ones((1, 1, 3, 2)),
        "layout": skerry.to_sparse(np.eye(3)[None]),
    }
    for names, spelling in rows:
        for name in re.findall(r"\w+", names):
            text = re.match(r"`(.*?)`", spelling)[1].replace("NAME", name)
            code = compile(text, name, "eval")
            run = skerry.jit(
                lambda given, code=code: eval(code, {"skerry": skerry, "np": np}, given)
            )
            assert run(operands) is not None
