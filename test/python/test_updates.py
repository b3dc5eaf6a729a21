"""`x.at[key]`, and the donation of what it updates."""

import gc

import numpy as np
import pytest
import skerry
from samples import assert_close, dense

ROWS, MASK = np.array([2, 0, 2, -1]), np.array([True, False, True, True, False])
KEYS = [
    *(1, -1, ROWS, MASK, ..., (), slice(1, 4), slice(None, None, -2), slice(4, 1), None),
    *((1, 2), (..., 0), (slice(None), ROWS), (ROWS, ROWS), (ROWS[:, None], ROWS), (ROWS, None, 1)),
    *((slice(1, -1), slice(2, None)), (..., slice(1)), (slice(3), slice(None, None, 2))),
    *((ROWS, slice(None), ROWS), (MASK, slice(1, 3)), (None, slice(2), ..., 1), dense(5, 4) > 0),
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_each_update_is_numpys(key):
    x = dense(5, 4, 3)
    values = np.cos(np.arange(x[key].size)).reshape(x[key].shape)
    ufuncs = {"add": np.add, "subtract": np.subtract, "max": np.maximum, "min": np.minimum}

    def update(x, values):
        return [getattr(x.at[key], name)(v) for name in ["set", *ufuncs] for v in (values, 0.25)]

    wanted = []
    for name in ["set", *ufuncs]:
        for v in values, 0.25:
            wanted.append(y := x.copy())
            y.__setitem__(key, v) if name == "set" else ufuncs[name].at(y, key, v)
    assert_close(skerry.jit(update)(x, values), wanted)


def test_values_that_tie_share_the_gradient():
    f = skerry.grad(lambda x, v: x.at[[0, 0, 1]].max(v).sum(), (0, 1))
    assert_close(f(np.array([1.0, 5]), np.array([1.0, 1, 4])), ([1 / 3, 1], [1 / 3, 1 / 3, 0]))


@pytest.mark.parametrize(
    "update, message",
    [
        (lambda x: x.astype(int).at[0].set(0.5), "cut short"),
        (lambda x: x.at[0].set(np.ones(5)), "broadcast"),
        (lambda x: x.at[7].add(1), "out of range"),
        (lambda x: x.at[:, 3].max(1), "out of range"),
        (lambda x: skerry.to_sparse(x).at[0].set(1), "dense tensor"),
    ],
)
def test_a_bad_update_is_refused_at_its_line(update, message):
    with pytest.raises(skerry.Error, match=rf"test_updates\.py:\d+.*{message}"):
        skerry.jit(update)(dense(2, 3))


def adagrad(table, squares, ids, other):
    rows, place = np.unique(ids, return_inverse=True)
    g = skerry.grad(lambda found: np.sin(found[place]).sum())(table[rows])
    squares = squares.at[rows].add(g * g)
    return table.at[rows].add(-g / np.sqrt(squares[rows])), squares, table[other].sum(1)


@pytest.mark.parametrize("shape", [(50, 3), (5000, 40), (3, 2)])
def test_a_step_updates_its_tables_in_place(shape):
    ids, other = np.array([1, 2, 1, 0, 2]), np.array([2, 1])
    table, squares = dense(*shape), np.ones(shape)
    want = skerry.jit(adagrad)(table, squares, ids, other)
    got = skerry.jit(adagrad, donate_argnums=(0, 1))(table, squares, ids, other)
    assert np.shares_memory(got[0], table) and np.shares_memory(got[1], squares)
    del table, squares
    gc.collect()
    assert_close(got, want)


@pytest.mark.parametrize(
    "update",
    [
        lambda x, i: x.at[i].set(0),
        lambda x, i: x.at[i].max(0.5).at[1].subtract(2),
        lambda x, i: x.at[i, 0].add(x[i, 1]),
        lambda x, i: x.at[1:3].set(x[2:4]),
        lambda x, i: x.ravel().at[i].min(0).reshape(x.shape),
        lambda x, i: x,
    ],
)
def test_each_update_of_rows_or_cells_is_in_place(update):
    x, i = dense(6, 2), np.array([4, 0, 4])
    want = skerry.jit(update)(x, i)
    got = skerry.jit(update, donate_argnames="x")(x, i)
    assert np.shares_memory(got, x)
    assert_close(got, want)


@pytest.mark.parametrize("rows", [3, 100])
@pytest.mark.parametrize(
    "fail",
    [
        lambda x, i: x[(x[i, 0] * 1000).astype(int) + 1000],
        lambda x, i: skerry.segment_sum(x[i], -1 - i, 500),
        lambda x, i: x.at[i].add(1).sum().astype(int) // (i * 0),
    ],
)
def test_a_call_that_fails_after_a_write_takes_it_back(rows, fail):
    def step(x, i):
        x = x.at[i].set(7).at[i[:2]].add(1)
        return x, fail(x, i)

    x = dense(rows, 2)
    with pytest.raises(skerry.Error, match=r"test_updates\.py"):
        skerry.jit(step, donate_argnums=0)(x, np.array([0, 2, 2, 1]))
    assert (x == dense(rows, 2)).all()


def test_what_cannot_be_given_up_is_copied():
    step = skerry.jit(lambda x, y: x.at[:2].add(y[1:3]) + 0 * y.sum(), donate_argnums=0)
    update = skerry.jit(lambda x, y: x.at[np.array([1, 0])].set(y[:2]), donate_argnums=0)
    fixed, shared = dense(4), dense(4)
    fixed.flags.writeable = False
    assert_close(step(fixed, dense(4))[:2], dense(4)[:2] + dense(4)[1:3])
    assert_close(update(fixed, dense(4)), dense(4)[[1, 0, 2, 3]])
    assert_close(update(shared, shared[:]), dense(4)[[1, 0, 2, 3]])
    assert_close(update(shared, shared), dense(4)[[1, 0, 2, 3]])
    assert (fixed == dense(4)).all() and (shared == dense(4)).all()


def test_the_old_and_the_new_values_can_both_be_results():
    x = dense(5)
    old, new = skerry.jit(lambda x: (x, x.at[2].set(9)), donate_argnums=0)(x)
    assert_close((old, new), (dense(5), np.where(np.arange(5) == 2, 9, dense(5))))


def test_a_program_in_mlir_can_take_a_donation():
    step = skerry.compile("""
        func.func @main(%x: tensor<?xf64> {skerry.donated}, %v: tensor<f64>,
                        %i: tensor<?xi64>) -> tensor<?xf64> {
          %y = skerry.index_put(%x, %v, %i)
              : (tensor<?xf64>, tensor<f64>, tensor<?xi64>) -> tensor<?xf64>
          return %y : tensor<?xf64>
        }""")
    x, fixed = np.zeros(3), np.broadcast_to(np.zeros(3), 3)
    assert np.shares_memory(step(x, 1.0, np.array([1])), x)
    assert [*x] == [*step(fixed, 1.0, np.array([1]))] == [0, 1, 0]
    assert not fixed.any()


def test_an_extreme_of_no_writes_has_gradients():
    ids, values = np.zeros((4, 0), int), np.zeros((4, 0, 3))
    dx, dv = skerry.grad(lambda x, v: x.at[ids].max(v).sum(), (0, 1))(dense(5, 3), values)
    assert (dx == 1).all() and dv.shape == values.shape
