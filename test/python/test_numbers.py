"""A Python number keeps its value, and a NumPy scalar its type."""

import operator

import ml_dtypes
import numpy as np
import pytest
import skerry
from numpy.testing import assert_allclose, assert_array_equal


def in_each_role(function, x, number):
    """With the number as a literal, an argument, a computed value and a nested call's argument."""
    yield lambda: skerry.jit(lambda x: function(x, number))(x)
    yield lambda: skerry.jit(function)(x, number)
    yield lambda: skerry.jit(lambda x, n: function(x, n + 0))(x, number)
    yield lambda: skerry.jit(lambda x: skerry.jit(function)(x, number))(x)


def compare(x, n):
    return [x < n, x == n, n <= x, x != n]


@pytest.mark.parametrize(
    ("dtype", "number"),
    [
        ("uint8", -1),
        ("uint8", 256),
        ("int8", 1.5),
        ("int32", 2**32),
        ("int64", 2**63),
        ("int64", -(10**400)),
        ("bool", 2),
    ],
    ids=lambda x: str(x)[:12],
)
def test_integers_compare_by_value(dtype, number):
    x = np.array([0, 1, -1, 2**63 - 1]).astype(dtype)
    for call in in_each_role(compare, x, number):
        assert_array_equal(call(), compare(x.astype(object), number))


@pytest.mark.parametrize(
    ("dtype", "number"),
    [("float16", 100000), ("float16", 1e-9), ("float32", 1e50), ("float32", 1e-50)],
)
def test_floats_compare_by_value_beyond_their_range(dtype, number):
    x = np.array([0, 1, np.inf], dtype)
    for call in in_each_role(compare, x, number):
        assert_array_equal(call(), compare(x.astype(float), number))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_float_in_range_compares_as_in_numpy(dtype):
    x = np.array([0.1, 0.2], dtype)
    for call in in_each_role(compare, x, 0.1):
        assert_array_equal(call(), compare(x, 0.1))


@pytest.mark.parametrize(
    "function",
    [operator.add, lambda x, n: n * x, skerry.maximum, lambda x, n: skerry.index_put(x, n, 0)],
)
def test_an_int_that_does_not_fit_raises(function):
    x = np.array([0, 1], np.uint8)
    for call in in_each_role(function, x, 255):
        assert call().dtype == np.uint8
    for number in -1, 256, 2**70:
        for call in in_each_role(function, x, number):
            with pytest.raises(OverflowError, match="does not fit uint8"):
                call()


def test_arithmetic_on_python_ints_does_not_wrap():
    square = skerry.jit(lambda n: n * n)
    assert square(2**31) == 2**62
    with pytest.raises(OverflowError, match="test_numbers.py"):
        square(2**32)
    assert skerry.jit(operator.add)(True, True) == 2


@pytest.mark.parametrize(
    ("dtype", "values", "function", "number"),
    [
        (np.float16, [1000, 60000], operator.truediv, 100000),
        (np.float16, [1000, 60000], operator.mul, 1e-8),
        (np.float16, [-60000, -30000], operator.add, 70000.0),
        (ml_dtypes.bfloat16, [256, 512], lambda x, n: n - x, 257),
        (np.float32, [1e-30, 0], operator.mul, 1e60),
        (np.float32, [1e30, np.inf], operator.mul, 1e-60),
        (np.float32, [1e30, 1e35], operator.truediv, 10**50),
        (np.complex64, [1e-30j, 0], operator.mul, 1e60j),
    ],
)
def test_a_number_neither_overflows_nor_vanishes(dtype, values, function, number):
    x = np.array(values, dtype)
    expected = function(
        x.astype(np.result_type(float, type(number))),
        float(number) if isinstance(number, int) else number,
    ).astype(dtype)
    for call in in_each_role(function, x, number):
        assert_array_equal(call(), expected, strict=True)


def test_one_function_serves_ordinary_and_extreme_numbers():
    x, scale = np.float32([1e30]), skerry.jit(lambda x, a, b: (x * a, x * (b * b)))
    for a, b in (2.0, 2.0), (1e-50, 1e-25), (2.0, 2.0):
        assert_allclose(scale(x, a, b), [[1e30 * a], [1e30 * b * b]], rtol=1e-6)
    assert_allclose(skerry.scale(x, 1e-50), [1e-20], rtol=1e-6)


def test_types_promote_as_in_numpy():
    others = [
        True,
        3,
        2.5,
        1j,
        np.float16(2),
        np.float32(2),
        np.float64(2),
        np.int64(3),
        np.ones(2, np.int16),
        [1.0, 2.0],
    ]

    def combine(x):
        return [(x * other, other - x, x / other, np.where(x > 0, other, x)) for other in others]

    for dtype in np.uint8, np.int32, np.float32:
        x = np.array([1, 0], dtype)
        for actual, expected in zip(skerry.jit(combine)(x), combine(x), strict=True):
            for a, b in zip(actual, expected, strict=True):
                assert_allclose(a, b, rtol=1e-6, strict=True)


@pytest.mark.parametrize("scalar", [np.float32(3), np.float64(3), np.int8(3)], ids=repr)
def test_a_numpy_scalar_keeps_its_type(scalar):
    x = np.ones(2, np.float32)
    assert skerry.jit(operator.mul)(x, scalar).dtype == (x * scalar).dtype
    assert skerry.jit(lambda x: x**scalar)(x).dtype == (x**scalar).dtype
    assert skerry.jit(lambda x: skerry.select(x > 0, scalar, 0))(x).dtype == scalar.dtype
    assert skerry.constant(scalar, 2).dtype == scalar.dtype


def test_a_number_for_a_program_in_mlir():
    for element, number in ("ui8", 256), ("f16", 1e5), ("f32", 1e-50):
        program = skerry.compile(f"func.func @f(%x: tensor<{element}>) {{ return }}")
        with pytest.raises(OverflowError, match="does not fit"):
            program(number)


@pytest.mark.parametrize(
    "function",
    [lambda x, n: x * np.maximum(n, 1), lambda x, n: x * np.where(x > 1, n, 1)],
)
def test_numpys_functions_give_numbers_a_type(function):
    x = np.array([1, 200], np.uint8)
    np.testing.assert_array_equal(skerry.jit(function)(x, 2), function(x, 2), strict=True)
