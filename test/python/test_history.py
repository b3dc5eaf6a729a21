"""A result never depends on earlier calls."""

import dataclasses
import decimal
import fractions
import itertools

import numpy as np
import pytest
import skerry
from samples import Counted, assert_close, dense, sparse


@pytest.mark.parametrize(
    "text",
    [
        "x[1:] + y",
        "x[2:3]",
        "x[:3][1:] * y",
        "x.reshape(-1, 2)[:, 0] - y",
        "x[::2] + y",
        "x[1:-2] / y",
    ],
)
def test_an_intermediate_extent_of_one(text):
    function = eval(f"lambda x, y: {text}")
    for sizes in itertools.permutations([2, 4, 6]):
        compiled = skerry.jit(function)
        for size in sizes:
            x, y = dense(size), dense(3)
            try:
                expected = function(x, y)
            except ValueError:
                with pytest.raises(skerry.Error):
                    compiled(x, y)
            else:
                assert_close(compiled(x, y), expected)


def test_an_extent_of_one_under_a_gradient():
    gradient = skerry.grad(lambda x, y: (x[1:] * y).sum())
    assert_close(gradient(dense(4), dense(3)), [0, *dense(3)])
    assert_close(gradient(dense(2), dense(3)), [0, dense(3).sum()])


def test_a_single_entry_broadcasts():
    compiled = skerry.jit(lambda a, y: skerry.values(a) * y)
    for columns in [0, 1, 2], [1], [0, 1, 2]:
        a = skerry.SparseTensor.csr([0, len(columns)], columns, dense(len(columns)), (1, 3))
        assert_close(compiled(a, dense(3)), a.values * dense(3))


def test_an_extent_that_is_only_read():
    compiled = Counted(lambda x, y: y * int(len(x[1:5])))
    for size, traces in (9, 1), (7, 1), (3, 2), (8, 2):
        assert_close(compiled(dense(size), dense(2)), dense(2) * min(size - 1, 4))
        assert compiled.traces == traces


def test_a_mismatch_is_refused_even_if_its_result_is_unused():
    compiled = skerry.jit(lambda x, y: (x + y, x)[1])
    compiled(dense(2), dense(2))
    with pytest.raises(skerry.Error, match="cannot broadcast"):
        compiled(dense(2), dense(3))


def test_very_many_sizes():
    compiled = Counted(lambda a, x: (a @ x[1:]).sum())
    a, x = skerry.SparseTensor(sparse(2, 3)), np.ones((4, 2500))
    totals = [compiled(a, x[:, :size]) for size in range(2, 2500)]
    assert_close(totals, a.values.sum() * np.arange(2, 2500))
    assert compiled.traces == 1


@dataclasses.dataclass(frozen=True)
class Box:
    content: object


@pytest.mark.parametrize(
    "equals",
    [
        (0.0, -0.0),
        (3, 3.0, 3 + 0j, fractions.Fraction(3)),
        (1, True),
        (0j, -0j),
        (np.float32(0), np.float32(-0.0), np.float64(0)),
        (decimal.Decimal("0"), decimal.Decimal("-0")),
    ],
    ids=str,
)
def test_static_values_that_are_equal_but_not_the_same(equals):
    compiled = skerry.jit(lambda value: repr(value), 0)
    by_key = skerry.jit(lambda entries: repr(list(entries)))
    for wrap in lambda x: x, lambda x: (1, (x,)), lambda x: frozenset([x]), lambda x: Box((x,)):
        for value in map(wrap, equals):
            assert compiled(value) == repr(value)
            assert by_key({value: None}) == repr([value])


def test_the_same_static_value_is_traced_once():
    compiled = Counted(lambda x, value: x, static_argnums=1)
    for _ in range(2):
        compiled(1.0, Box((float("nan"), float("2"), frozenset("a"))).content)
        compiled(1.0, Box(float("2")))
    assert compiled.traces == 2


def test_attributes_of_an_op_that_runs_at_once():
    for zero in 0.0, -0.0:
        assert skerry.div_scalar(np.ones(1), zero) == np.copysign(np.inf, zero)
    axes = [0]
    skerry.reduce_sum(dense(2, 3), axes)
    axes[0] = 1
    assert_close(skerry.reduce_sum(dense(2, 3), axes), dense(2, 3).sum(1))
