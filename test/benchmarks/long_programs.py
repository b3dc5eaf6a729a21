"""Programs of any length that do not fold away, for timing the compiler."""

import itertools

import numpy as np

MATRIX, COLUMN = "tensor<?x?xf32>", "tensor<?x1xf32>"

# Each op, on the last value x, the one before it w and the input a, and the same in NumPy.
ELEMENTWISE = [
    ("add({x}, {a})", lambda x, w, a: x + a),
    ("sin({x})", lambda x, w, a: np.sin(x)),
    ("scale({x}, scale = 0.75, bias = 0.125)", lambda x, w, a: 0.75 * x + 0.125),
    ("mul({x}, {w})", lambda x, w, a: x * w),
    ("log1p({x})", lambda x, w, a: np.log1p(x)),
    ("leaky_relu({x}, alpha = 0.25)", lambda x, w, a: np.where(x < 0, 0.25 * x, x)),
    ("tanh({x})", lambda x, w, a: np.tanh(x)),
    ("square({x})", lambda x, w, a: x * x),
    ("div_scalar({x}, value = 3.0)", lambda x, w, a: x / 3),
]
EVERY_TENTH = [
    ("reduce_sum({x}, axes = [1], keep_dim = true)", lambda x, w, a: x.sum(1, keepdims=True)),
    ("transpose({x}, perm = [1, 0])", lambda x, w, a: x.T),
    ("reverse({x}, axes = [0])", lambda x, w, a: x[::-1]),
]


def long_program(length, a):
    """The text of a program of `length` ops, and its result for the square matrix `a`."""
    ops = itertools.cycle(op for tenth in EVERY_TENTH for op in [*ELEMENTWISE, tenth])
    lines, types = [], {"%v0": MATRIX}
    x = w = a = a.astype(np.float64)
    for number, (text, function) in enumerate(itertools.islice(ops, length), 1):
        names = {"x": f"%v{number - 1}", "w": f"%v{number - 2}", "a": "%v0"}
        operands = ", ".join(types[name] for key, name in names.items() if f"{{{key}}}" in text)
        x, w = function(x, w, a), x
        type = types[f"%v{number}"] = MATRIX if x.shape == a.shape else COLUMN
        lines.append(f"  %v{number} = skerry.{text.format(**names)} : ({operands}) -> {type}\n")
    head = f"func.func @main(%v0: {MATRIX}) -> {type} {{\n"
    return head + "".join(lines) + f"  return %v{length} : {type}\n}}\n", x
