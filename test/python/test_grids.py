"""Convolution, pooling and normalization, against loops over dense arrays."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import scipy.spatial
import skerry
from samples import assert_close, check_derivatives, dense
from skerry import nn


def make_cells(*shape, share=0.3):
    return np.random.default_rng(len(shape)).random(shape) < share


def make_grid(cells, values, index=np.int32):
    shape = *cells.shape, values.shape[1]
    return skerry.from_coo(np.array(cells.nonzero(), index), values, shape, dense_dims=1)


def list_pairs(cells, kernel, stride=1, padding=0, dilation=1, ceil_mode=False):
    """The outputs' shape, and each output cell with a tap and the number of an entry."""
    kernel, grid = np.array(kernel), np.array(cells.shape[1:])
    span = (kernel - 1) * dilation + 1
    if padding == "same":
        total = np.maximum((-(-grid // stride) - 1) * stride + span - grid, 0)
        before, after = total // 2, total - total // 2
    else:
        before, after = np.array(padding).T if np.ndim(padding) == 2 else [np.array(padding)] * 2
    room = grid + before + after - span
    shape = room // stride + 1
    if ceil_mode:
        shape += (room % stride > 0) & (shape * stride < grid + before)
    numbers = {cell: i for i, cell in enumerate(zip(*cells.nonzero(), strict=True))}
    pairs = []
    for (n, *o), t in itertools.product(np.ndindex(len(cells), *shape), np.ndindex(*kernel)):
        place = n, *(np.array(o) * stride - before + np.array(t) * dilation)
        if place in numbers:
            pairs.append(((n, *o), t, numbers[place]))
    return (len(cells), *shape), pairs


def mark(shape, pairs):
    reached = np.zeros(shape, bool)
    for cell, _, _ in pairs:
        reached[cell] = True
    return reached


def weigh(row, block, groups):
    parts = zip(np.split(row, groups), np.split(block, groups, 1), strict=True)
    return np.concatenate([x @ w for x, w in parts])


def correlate(shape, pairs, values, weight, groups=1):
    result = np.zeros((*shape, weight.shape[-1]), np.result_type(values, weight))
    for cell, tap, entry in pairs:
        result[cell] += weigh(values[entry], weight[tap], groups)
    return result


GEOMETRIES = [
    ((9,), (3,), {}),
    ((11,), (3,), {"stride": 4, "dilation": 3, "padding": 5}),
    ((12,), (3,), {"stride": 4, "dilation": 2, "padding": [(3, 0)]}),
    ((5, 6), (2, 3), {"stride": 2, "padding": "same"}),
    ((5, 6), (1, 1), {"stride": (1, 3)}),
    ((4, 5, 6), (3, 1, 2), {"stride": (2, 1, 3), "padding": (1, 0, 2), "dilation": (1, 1, 2)}),
    ((2, 2, 2), (3, 3, 3), {"padding": 1}),
]


@pytest.mark.parametrize("grid, kernel, options", GEOMETRIES)
def test_conv_and_the_way_back(grid, kernel, options):
    cells = make_cells(2, *grid)
    shape, pairs = list_pairs(cells, kernel, **options)
    reached = mark(shape, pairs)

    def f(values, down, bias, up):
        x = make_grid(cells, values)
        y = skerry.conv(x, down, bias, **options)
        return y.todense(), skerry.conv_transpose(y, up, like=x, **options).data

    def reference(values, down, bias, up):
        y = correlate(shape, pairs, values, down) + bias * reached[..., None]
        back = np.zeros((len(values), 2))
        for cell, tap, entry in pairs:
            back[entry] += y[cell] @ up[tap]
        return y, back

    operands = dense(cells.sum(), 3), dense(*kernel, 3, 4) / 4, dense(4), dense(*kernel, 4, 2) / 4
    check_derivatives(f, reference, *operands, order=1)
    y = skerry.conv(make_grid(cells, operands[0]), 0 * operands[1], **options)
    np.testing.assert_array_equal(y.indices, reached.nonzero())


@pytest.mark.parametrize(
    "kernel, dilation, groups, channels, order",
    [
        ((3, 3), 1, 1, (3, 2), 3),
        ((2, 3), 2, 2, (4, 6), 2),
        ((4, 1), 1, 3, (3, 6), 2),
        ((9, 9), 1, 1, (1, 1), 1),
    ],
)
def test_subm_conv(kernel, dilation, groups, channels, order):
    cells = make_cells(2, 5, 4)
    shape, pairs = list_pairs(cells, kernel, padding="same", dilation=dilation)
    check_derivatives(
        lambda x, w: (
            skerry.subm_conv(make_grid(cells, x), w, dilation=dilation, groups=groups).data
        ),
        lambda x, w: correlate(shape, pairs, x, w, groups)[cells],
        dense(cells.sum(), channels[0]) / 3,
        dense(*kernel, channels[0] // groups, channels[1]) / 3,
        order=order,
    )


@pytest.mark.parametrize(
    "dtype, inner, outer, tolerance",
    [
        ("f4", 70, 19, 1e-5),
        ("f4", 2, 300, 1e-5),
        ("f8", 17, 33, 1e-12),
        ("c8", 5, 9, 1e-5),
        (ml_dtypes.bfloat16, 16, 16, 2e-2),
    ],
)
def test_many_blocks_of_rows(dtype, inner, outer, tolerance):
    cells = make_cells(1, 60, 50)
    places = np.argwhere(cells)[:, 1:]
    near = scipy.spatial.KDTree(places).query_pairs(1, np.inf, output_type="ndarray")
    out, into = np.r_[near, near[:, ::-1], np.c_[(np.arange(len(places)),) * 2]].T
    taps = tuple((places[into] - places[out] + 1).T)
    turn = 1 + 1j if dtype == "c8" else 1
    shapes = (len(places), inner), (3, 3, inner, outer), (len(places), outer)
    x, w, g = ((dense(*shape) * turn).astype(dtype) for shape in shapes)

    def f(x, w):
        return skerry.subm_conv(make_grid(cells, x, np.int64), w).data

    got = skerry.jit(lambda x, w, g: (f(x, w), *skerry.vjp(f, x, w)[1](g)))(x, w, g)
    x, w, g = (z.astype(complex) for z in (x, w, g))
    y, dx, dw = map(np.zeros_like, (g, x, w))
    np.add.at(y, out, np.einsum("ec,eck->ek", x[into], w[taps]))
    np.add.at(dx, into, np.einsum("ek,eck->ec", g[out], w[taps].conj()))
    np.add.at(dw, taps, np.einsum("ec,ek->eck", x[into].conj(), g[out]))
    for mine, want in zip(got, (y, dx, dw), strict=True):
        assert mine.dtype == dtype
        assert abs(mine.astype(complex) - want).max() < tolerance * abs(want).max()


def test_a_kernel_of_many_taps_is_added_accurately():
    x = make_grid(np.ones((1, 3000), bool), np.full((3000, 2), 0.1, "f4"))
    y = skerry.conv(x, np.ones((2900, 2, 2), "f4"))
    np.testing.assert_allclose(y.values, np.full((101, 2), 580), 32 * np.finfo("f4").eps)


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize("grid, kernel, options", GEOMETRIES[1:6])
def test_pooling(grid, kernel, options, ceil_mode):
    cells, options = make_cells(2, *grid), {**options, "ceil_mode": ceil_mode}
    shape, pairs = list_pairs(cells, kernel, **options)

    def f(values):
        x = make_grid(cells, values)
        return [pool(x, kernel, **options).todense() for pool in (skerry.max_pool, skerry.avg_pool)]

    def reference(values):
        most, mean = np.zeros((2, *shape, 3))
        for cell, group in itertools.groupby(pairs, lambda pair: pair[0]):
            rows = values[[entry for _, _, entry in group]]
            most[cell], mean[cell] = rows.max(0), rows.mean(0)
        return [most, mean]

    check_derivatives(f, reference, dense(cells.sum(), 3), order=1 + (len(grid) == 3))


def test_global_pooling_gives_an_empty_sample_zeros():
    cells = make_cells(3, 4, 4) & [[[True]], [[False]], [[True]]]
    values = -abs(dense(cells.sum(), 2))
    first, last = np.split(values, [cells[0].sum()])
    x = make_grid(cells, values)
    assert_close(skerry.global_max_pool(x), np.array([first.max(0), [0, 0], last.max(0)]))
    assert_close(skerry.global_avg_pool(x), np.array([first.mean(0), [0, 0], last.mean(0)]))


def test_a_grid_of_any_size():
    far = 2**60
    places = np.array([[0, 0, 0], [5, 5, far], [far, far, 0], [7, 8, 9]])
    x = skerry.SparseTensor.coo(places, [[1.0], [2], [4]], (1, far + 1, far + 1, far + 1, 1))
    assert skerry.subm_conv(x, np.ones((3, 3, 3, 1, 1))).values.tolist() == [[3], [3], [4]]
    assert skerry.conv(x, np.ones((3, 3, 3, 1, 1)), padding=1).nnz == 3 * 2 * 4 + 2 * 2 * 3
    assert skerry.max_pool(x, 2**20, ceil_mode=True).values.tolist() == [[2], [4]]


@pytest.mark.parametrize("count", [0, 1])
def test_no_voxel_and_one(count):
    cells = np.arange(16).reshape(1, 4, 4) < count

    def f(values, w):
        x = make_grid(cells, values)
        y = skerry.avg_pool(skerry.subm_conv(x, w, np.ones(2)), 2)
        y = skerry.conv_transpose(skerry.conv(y, w, padding=1), w, like=y, padding=1)
        return skerry.max_pool(y, 2).data.sum()

    value, (dx, dw) = skerry.value_and_grad(f, (0, 1))(np.ones((count, 2)), np.ones((3, 3, 2, 2)))
    assert (value, dx.sum(), dw.any()) == (96 * count, 64 * count, count)


def test_batches_of_values_and_of_weights():
    cells = make_cells(2, 5, 4)

    def f(x, w):
        return skerry.max_pool(skerry.conv(make_grid(cells, x), w, padding=1), 2).data

    xs, ws = dense(3, cells.sum(), 2), dense(3, 3, 3, 2, 4)
    for g in f, skerry.grad(lambda x, w: f(x, w).sum(), 1):
        for axes in (0, 0), (0, None), (None, 0):
            operands = [z if axis == 0 else z[0] for z, axis in zip((xs, ws), axes, strict=True)]
            got = skerry.vmap(g, axes)(*operands)
            assert_close(got[2], g(xs[2 * (axes[0] == 0)], ws[2 * (axes[1] == 0)]))


def test_a_layer_in_a_loop():
    cells = make_cells(1, 6, 6)
    shape, pairs = list_pairs(cells, (3, 3), padding=1)

    def f(values, weights):
        def layer(x, w):
            return np.tanh(skerry.subm_conv(x, w)), None

        return skerry.scan(layer, make_grid(cells, values), weights)[0].data

    def reference(values, weights):
        for w in weights:
            values = np.tanh(correlate(shape, pairs, values, w)[cells])
        return values

    check_derivatives(f, reference, dense(cells.sum(), 2), dense(3, 3, 3, 2, 2) / 2, order=1)


@pytest.mark.parametrize("training", [False, True])
def test_batch_norm(training):
    cells, old = make_cells(2, 4, 4), (dense(3), dense(3) ** 2 + 1)

    def reference(x, scale, bias):
        mean, variance = (x.mean(0), x.var(0)) if training else old
        return (x - mean) / np.sqrt(variance + 1e-5) * scale + bias

    operands = dense(cells.sum(), 3) + 1000 * training, dense(3) + 2, dense(3)
    check_derivatives(
        lambda x, *rest: nn.batch_norm(make_grid(cells, x), *rest, *old, training)[0].data,
        reference,
        *operands,
        tolerance=1e-4,
    )
    x = operands[0]
    _, mean, variance = nn.batch_norm(*operands, *old, training, momentum=0.75)
    assert_close(mean, old[0] + training * (x.mean(0) - old[0]) / 4)
    assert_close(variance, old[1] + training * (x.var(0) - old[1]) / 4)
    assert_close(nn.batch_norm(x[:0], *operands[1:], *old, training)[1:], old)


X = make_grid(make_cells(1, 4, 4), dense(make_cells(1, 4, 4).sum(), 4))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: skerry.conv(X, dense(3, 3, 5, 2)), "channels of x and of the weight .* 4 and 5"),
        (lambda: skerry.conv(X, dense(5, 3, 4, 2)), "spans 5 cells along axis 1, .* only 4"),
        (lambda: skerry.conv(X, dense(0, 3, 4, 2)), "kernel's extent must be from 1"),
        (lambda: skerry.conv(X, dense(3, 4, 2)), "weight of rank 4"),
        (lambda: skerry.conv(X, dense(3, 3, 4, 2), dense(3)), "channels of the bias"),
        (lambda: skerry.conv(X, dense(3, 3, 2, 3), groups=2), "do not divide into 2 groups"),
        (lambda: skerry.conv(X, dense(3, 3, 4, 2), stride=0), "from 1 .* in 'stride'"),
        (lambda: skerry.conv(X, dense(3, 3, 4, 2), padding=[1, 2, 3]), "one or two for each"),
        (lambda: skerry.conv(X, dense(3, 3, 4, 2), padding="full"), "'same' or 'valid'"),
        (lambda: skerry.conv(dense(1, 4, 4, 4), dense(3, 3, 4, 2)), "sparse"),
        (lambda: skerry.conv_transpose(X, dense(2, 2, 4, 2), like=X, stride=2), "like gives 2"),
        (lambda: skerry.max_pool(X, 5), "spans 5 cells"),
        (lambda: skerry.max_pool(X, 2**30, 1, 2**30), "out of memory"),
        (lambda: nn.batch_norm(X, *[dense(3)] * 4), "3 and 4"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((skerry.Error, MemoryError), match=message):
        call()


def test_grids_join_their_channels():
    x, y = (
        skerry.SparseTensor.coo([[0, 0], cells], dense(2, width), (1, 9, width))
        for cells, width in [([1, 4], 2), ([4, 7], 3)]
    )
    joined = np.concatenate([x, y, x], -1)
    assert joined.nnz == 3
    assert_close(joined.to_dense(), np.concatenate([z.to_dense() for z in (x, y, x)], -1))
