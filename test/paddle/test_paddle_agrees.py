"""Paddle's operators and their gradients, in each format and type that it has a CPU kernel for.

Scalars are exact in f32 here. Where the two disagree on purpose, see test_paddle_differs.py.
"""

import functools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
import pytest
from side_by_side import ELEMENTS, Call, Tensor, paddle, run_paddle, run_skerry

pytestmark = pytest.mark.optional

OPS = paddle._C_ops
KERNELS = paddle.base.core._get_registered_phi_kernels()
MATRIX, BATCH = (5, 7), (3, 4, 6)
DENSE, COO, CSR = ("dense", MATRIX, 0), ("coo", MATRIX, 2), ("csr", MATRIX, 2)
DENSE3, COO3, CSR3 = ("dense", BATCH, 0), ("coo", BATCH, 3), ("csr", BATCH, 3)
HYBRID = ("coo", BATCH, 2)


def has_kernel(name, dtype):
    return any(
        key.startswith("(CPU") and key.endswith(f" {dtype})") for key in KERNELS.get(name, [])
    )


def draw(random, shape, dtype, low=-2, high=2):
    kind = np.dtype(dtype).kind
    if kind in "biu":
        return random.integers(-9 if kind == "i" else 0, 2 if kind == "b" else 10, shape).astype(
            dtype
        )
    values = random.uniform(low, high, shape)
    if kind == "c":
        values = values + 1j * random.uniform(-1, 1, shape)
    return np.asarray(values).astype(dtype)


@dataclass
class Case:
    op: str
    kernel: str
    function: Callable
    layout: tuple
    dtype: str
    attributes: dict = field(default_factory=dict)
    domain: tuple = (-2, 2)
    # All operands, from the first one and a random generator.
    operands: Callable = lambda x, random: [x]
    wrt: tuple = (0,)
    variant: str = ""

    def __str__(self):
        format, shape, sparse_rank = self.layout
        layout = f"hybrid{len(shape)}" if 0 < sparse_rank < len(shape) else f"{format}{len(shape)}"
        parts = [self.op, layout, self.dtype, self.variant, *map(str, self.attributes.values())]
        return "-".join(filter(None, parts)).replace(" ", "")

    def run_in_paddle(self):
        """Paddle's results, and the call that must give the same."""
        random = np.random.default_rng(zlib.crc32(str(self).encode()))
        format, shape, sparse_rank = self.layout
        x = Tensor(draw(random, shape, self.dtype, *self.domain))
        if sparse_rank:
            x = Tensor(x.array, format, random.random(shape[:sparse_rank]) < 0.6)
            x = x.with_values(x.values)
        operands = self.operands(x, random)
        [y] = run_paddle(self.function, operands)
        # The gradients of these need no kernel of their own.
        by_itself = self.op in ("scale", "add_scalar", "div_scalar", "sign", "reverse", "cast")
        differentiable = by_itself or has_kernel(f"{self.kernel}_grad", self.dtype)
        wrt = self.wrt if x.inexact and y.inexact and differentiable else ()
        seed = y.with_values(draw(random, y.values.shape, y.array.dtype))
        expected = run_paddle(self.function, operands, wrt, lambda _: seed)
        return expected, Call(self.op, operands, y.type, self.attributes, wrt, seed)


CASES = []
FLOATS = ["float16", "bfloat16", "float32", "float64"]
INEXACT = [*FLOATS, "complex64", "complex128"]
NUMBERS = [dtype for dtype in ELEMENTS if dtype != "bool"]


def add(op, kernel, functions, dtypes, layouts, *attributes, **options):
    """`functions` are Paddle's dense one and its sparse one. They get the attributes in order."""
    attributes = dict(*attributes)
    for layout in layouts:
        format = layout[0]
        suffix = "" if format == "dense" else f"_{format}" * (2 if op == "sub" else 1)
        function = functions[format != "dense"]

        def call(*operands, function=function):
            return function(*operands, *attributes.values())

        for dtype in dtypes:
            if has_kernel(kernel + suffix, dtype):
                CASES.append(Case(op, kernel + suffix, call, layout, dtype, attributes, **options))


def both(name):
    return getattr(OPS, name), getattr(OPS, f"sparse_{name}", None)


def add_elementwise():
    layouts = [DENSE, COO, CSR]
    domains = {"asin": (-0.9, 0.9), "atanh": (-0.9, 0.9), "tan": (-1.2, 1.2)}
    domains |= {"log1p": (-0.9, 2), "sqrt": (0.1, 4)}
    domains |= dict.fromkeys(["sin", "atan", "sinh", "asinh", "tanh", "expm1"], (-2, 2))
    for op, domain in domains.items():
        add(op, op, both(op), INEXACT, layouts, domain=domain)
    for op in ["square", "abs", "isnan"]:
        add(op, op, both(op), NUMBERS, layouts)
    for op in ["relu", "relu6", "erf"]:
        add(op, op, both(op), FLOATS, layouts, domain=(-4, 8))
    add("sin", "sin", both("sin"), ["float32"], [COO3, CSR3, HYBRID])
    add("sign", "sign", both("sign"), [t for t in NUMBERS if "complex" not in t], [DENSE])
    add("sign", "sign", both("sign"), ["complex64", "complex128"], [DENSE], wrt=())
    add("leaky_relu", "leaky_relu", both("leaky_relu"), FLOATS, layouts, {"alpha": 0.25})
    for factor in [0.0, 2.0, -1.5]:
        add("pow", "pow", both("pow"), FLOATS, layouts, {"factor": factor}, domain=(0.2, 2))
    for after in [True, False]:
        attributes = {"scale": 3.0, "bias": 2.0, "bias_after_scale": after}
        add("scale", "scale", both("scale"), NUMBERS, layouts, attributes)
    shift = [lambda x, value, f=f: f(x, 1.0, value, True) for f in both("scale")]
    add("add_scalar", "scale", shift, NUMBERS, layouts, {"value": 3.0})
    divide = [lambda x, value: x / value, OPS.sparse_divide_scalar]
    add("div_scalar", "scale", divide, FLOATS, layouts, {"value": 3.0})

    def with_nans(x, random):
        return [x.with_values(np.where(x.values.real > 0, x.values * np.nan, x.values))]

    add("isnan", "isnan", both("isnan"), INEXACT, layouts, operands=with_nans, variant="nan")

    def at_kinks(x, random):
        return [x.with_values(random.choice([-1.0, 0.0, 6.0], x.values.shape))]

    for op in ["abs", "relu", "relu6"]:
        add(op, op, both(op), ["float64"], layouts, operands=at_kinks, variant="kinks")
    kinks = {"operands": at_kinks, "variant": "kinks"}
    add(
        "leaky_relu",
        "leaky_relu",
        both("leaky_relu"),
        ["float64"],
        layouts,
        {"alpha": 0.5},
        **kinks,
    )


def add_cast_and_sub():
    for target in ["bool", "int8", "int64", "float32", "float64"]:
        casts = lambda x, t=target: x.astype(t), lambda x, t=target: paddle.sparse.cast(x, None, t)
        sources = [dtype for dtype in ELEMENTS if dtype != target]
        add("cast", "cast", casts, sources, [DENSE, COO, CSR], variant=target)

    def same_pattern(x, random):
        return [x, x.with_values(draw(random, x.values.shape, x.array.dtype))]

    def other_pattern(x, random):
        return [x, Tensor(x.array[::-1], x.format, x.stored[::-1])]

    def row(x, random):
        return [x, Tensor(draw(random, MATRIX[1:], x.array.dtype))]

    sub = functools.partial(add, "sub", "subtract", both("subtract"), NUMBERS)
    sub([DENSE, COO, CSR], operands=same_pattern, wrt=(0, 1))
    sub([DENSE], operands=row, wrt=(0, 1), variant="broadcast")
    sub([COO, CSR], operands=other_pattern, wrt=(), variant="union")


def add_shapes():
    matrices, batches = [DENSE, COO, CSR], [DENSE3, COO3, CSR3]
    transpose = functools.partial(add, "transpose", "transpose", both("transpose"))
    transpose(ELEMENTS, matrices, {"perm": [1, 0]})
    for perm in [0, 2, 1], [1, 0, 2], [2, 0, 1]:
        transpose(["float32"], batches, {"perm": perm})
    add("reshape", "reshape", both("reshape"), ELEMENTS, batches, {"shape": [0, -1]})
    add("reshape", "reshape", both("reshape"), ["float32"], [HYBRID], {"shape": [2, 6, 6]})
    slices = paddle.slice, paddle.sparse.slice
    add("slice", "slice", slices, ELEMENTS, matrices, {"axes": [1], "starts": [1], "ends": [-2]})
    window = {"axes": [0, -1], "starts": [-2, 2], "ends": [99, 5]}
    add("slice", "slice", slices, ["float32"], batches, window)

    add("reverse", "reverse", [OPS.reverse], ELEMENTS, [DENSE3], {"axes": [0, -1]})
    add("broadcast", "tile", [OPS.tile], ELEMENTS, [DENSE], {"repeats": [2, 3]})

    def pad(x, low, high, value):
        return OPS.pad(x, [n for pair in zip(low, high, strict=True) for n in pair], value)

    add("pad", "pad", [pad], ELEMENTS, [DENSE], {"low": [1, 0], "high": [2, 3], "value": 7.0})
    for dtype in ELEMENTS:
        full = functools.partial(paddle.full, MATRIX, 1.0, dtype)
        CASES.append(
            Case(
                "constant", "full", full, DENSE, dtype, {"value": 1}, wrt=(), operands=lambda *_: []
            )
        )


def add_sums():
    sums = [
        lambda x, axes, keep, f=f: f(x, axes or None, keepdim=keep)
        for f in (paddle.sum, paddle.sparse.sum)
    ]
    reduce_sum = functools.partial(add, "reduce_sum", "sum", sums)
    reduce_sum(ELEMENTS, [DENSE3, COO3], {"axes": [1], "keep_dim": False})
    reduce_sum(ELEMENTS, [DENSE, COO, CSR], {"axes": [], "keep_dim": True})
    # Paddle's gradient of CSR row sums is wrong, and on a batch even its sum corrupts memory.
    reduce_sum(ELEMENTS, [CSR], {"axes": [-1], "keep_dim": True}, wrt=())
    reduce_sum(["float32"], [DENSE3], {"axes": [0, -1], "keep_dim": False})
    reduce_sum(["float32"], [DENSE3, COO3, HYBRID], {"axes": [-1], "keep_dim": True})
    widen = [lambda x: paddle.sum(x, dtype="float64")]
    add("reduce_sum", "sum", widen, ["bool", "int8", "float32"], [DENSE], variant="float64")


def add_index_put():
    def lists(x, random):
        rows, columns = np.array([[0], [-1]]), np.array([1, -2, 3])
        return [x, Tensor(draw(random, (2, 3), x.array.dtype)), Tensor(rows), Tensor(columns)]

    def rows(x, random):
        value = draw(random, MATRIX[1:], x.array.dtype)
        return [x, Tensor(value), Tensor(np.array([3, 1], np.int32))]

    def mask(x, random):
        return [x, Tensor(draw(random, (1,), x.array.dtype)), Tensor(random.random(MATRIX) < 0.4)]

    def repeats(x, random):
        return [x, Tensor(draw(random, (3, 7), x.array.dtype)), Tensor(np.array([2, 0, 2]))]

    def index_put(x, value, *rest):
        return paddle.index_put(x, rest[:-1], value, rest[-1])

    for operands in lists, rows, mask, repeats:
        for accumulate in [True] if operands is repeats else [False, True]:
            dtypes = ELEMENTS if operands is lists else ["float32"]
            options = {"operands": operands, "wrt": (0, 1), "variant": operands.__name__}
            attributes = {"accumulate": accumulate}
            add("index_put", "index_put", [index_put], dtypes, [DENSE], attributes, **options)


def add_losses():
    def labelled(x, random):
        return [x, Tensor(random.integers(0, 2, x.array.shape).astype(x.array.dtype))]

    column = [("dense", (37, 1), 0)]
    options = {"domain": (0.05, 0.95), "operands": labelled}
    add("log_loss", "log_loss", [OPS.log_loss], FLOATS, column, {"epsilon": 0.125}, **options)
    add("hinge_loss", "hinge_loss", [OPS.hinge_loss], FLOATS, column, operands=labelled)
    add("l1_norm", "l1_norm", [OPS.l1_norm], FLOATS, [DENSE])


for add_family in (
    add_elementwise,
    add_cast_and_sub,
    add_shapes,
    add_sums,
    add_index_put,
    add_losses,
):
    add_family()

CASES_PER_PROGRAM = 24


@functools.cache
def run_batch(number):
    cases = CASES[number * CASES_PER_PROGRAM :][:CASES_PER_PROGRAM]
    expected, calls = zip(*(case.run_in_paddle() for case in cases), strict=True)
    return list(zip(expected, calls, run_skerry(*calls), strict=True))


def assert_close(ours, theirs):
    assert ours.type == theirs.type
    if not ours.inexact:
        return np.testing.assert_array_equal(ours.array, theirs.array)
    bound = float(ml_dtypes.finfo(ours.array.dtype).eps)
    bound *= 4 if bound > 1e-4 else 64
    ours, theirs = ours.array.astype(complex), theirs.array.astype(complex)
    assert np.isfinite(theirs).all()
    np.testing.assert_allclose(ours, theirs, rtol=bound, atol=bound)


@pytest.mark.parametrize("position", range(len(CASES)), ids=[str(case) for case in CASES])
def test_agrees(position):
    batch, place = divmod(position, CASES_PER_PROGRAM)
    expected, call, results = run_batch(batch)[place]
    for ours, theirs in zip(results, expected, strict=True):
        assert_close(ours, theirs)
    np.testing.assert_array_equal(results[0].stored, expected[0].stored)
    for gradient, position in zip(results[1:], call.wrt, strict=True):
        np.testing.assert_array_equal(gradient.stored, call.operands[position].stored)
