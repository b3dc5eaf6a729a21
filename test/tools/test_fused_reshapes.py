"""Random chains of reshapes between ops that tell their axes apart agree with NumPy.

Fusion splits and joins loops across each reshape. Some of the chains have an empty axis.
"""

import math

import numpy as np
import pytest
from commands import skerry, write


class Chain:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.static = self.rng.random() < 0.4
        self.inputs, self.lines, self.values = [], [], []
        shape = self.rng.choice([4, 6, 16, 24], self.rng.integers(1, 4))
        if self.rng.random() < 0.15:
            shape[self.rng.integers(len(shape))] = 0
        self.values.append(self.argument(shape))

    def type(self, x):
        extents = [str(n) if self.static or n == 1 else "?" for n in x.shape]
        return f"tensor<{'x'.join([*extents, 'f64'])}>"

    def argument(self, shape):
        self.inputs.append((f"%arg{len(self.inputs)}", self.rng.standard_normal(shape)))
        return self.inputs[-1]

    def apply(self, op, operands, result, attributes=""):
        name, (names, arrays) = f"%v{len(self.lines)}", zip(*operands, strict=True)
        self.lines.append(
            f"{name} = skerry.{op}({', '.join(names)}{attributes})"
            f" : ({', '.join(map(self.type, arrays))}) -> {self.type(result)}"
        )
        self.values.append((name, result))

    def reshape(self, value):
        old = list(value[1].shape)
        axis = int(self.rng.integers(len(old)))
        if self.rng.random() < 0.5 and axis + 1 < len(old):
            new = [*old[:axis], old[axis] * old[axis + 1], *old[axis + 2 :]]
        else:
            factor = int(self.rng.choice([n for n in (1, 2, 3, 8) if old[axis] % n == 0]))
            new = [
                *old[:axis],
                *self.rng.permutation([factor, old[axis] // factor]),
                *old[axis + 1 :],
            ]
        # 0 copies the extent of that axis, and -1 takes what is left.
        written = [0] * axis + [int(n) for n in new[axis:]]
        if math.prod(new) and self.rng.random() < 0.5:
            written[self.rng.integers(axis, len(new))] = -1
        if len(new) <= 5 and 0 not in new[axis:]:
            self.apply("reshape", [value], value[1].reshape(new), f", shape = {written}")

    def step(self):
        value = self.values[-1 if self.rng.random() < 0.8 else self.rng.integers(len(self.values))]
        x, kind = value[1], self.rng.integers(10)
        axis = int(self.rng.integers(x.ndim))
        if kind < 4:
            self.reshape(value)
        elif kind == 4:
            self.apply("sin", [value], np.sin(x))
        elif kind == 5:
            other = self.argument([n if self.rng.random() < 0.5 else 1 for n in x.shape])
            self.apply("add", [value, other], x + other[1])
        elif kind == 6:
            alike = [other for other in self.values if other[1].shape == x.shape]
            self.apply("mul", [value, alike[0]], x * alike[0][1])
        elif kind == 7:
            self.apply("reverse", [value], np.flip(x, axis), f", axes = [{axis}]")
        elif kind == 8:
            sums = x.sum(axis, keepdims=True)
            self.apply("reduce_sum", [value], sums, f", axes = [{axis}], keep_dim = true")
            self.apply("sub", [value, self.values[-1]], x - sums)
        elif x.ndim == 2:
            other = self.argument([x.shape[1], 16])
            self.apply("matmul", [value, other], x @ other[1])

    def check(self, results):
        arguments = ", ".join(f"{name}: {self.type(x)}" for name, x in self.inputs)
        types = ", ".join(self.type(x) for _, x in results)
        end = f"return {', '.join(name for name, _ in results)} : {types}"
        text = "\n".join([f"func.func @main({arguments}) -> ({types}) {{", *self.lines, end, "}"])
        for name, x in self.inputs:
            np.save(name[1:], x)
        files = [f"{name[1:]}.npy" for name, _ in self.inputs]
        skerry("run", write("chain.mlir", text), *files, "--verify-each", "-o", "out")
        for position, (_, x) in enumerate(results):
            got = np.load(f"out/result{position}.npy")
            tolerance = 1e-8 * np.abs(x).max(initial=1)
            np.testing.assert_allclose(got, x, atol=tolerance, err_msg=text, strict=True)


@pytest.mark.parametrize("seed", range(60))
def test_a_chain_of_reshapes(seed):
    chain = Chain(seed)
    for _ in range(14):
        chain.step()
    chain.check([chain.values[-1], chain.values[chain.rng.integers(len(chain.values))]])


def test_beside_an_empty_axis_the_others_need_not_match():
    # 5 becomes 2 x 4 here, so no loop over one may stand for loops over the other.
    chain = Chain(0)
    chain.static, chain.inputs = False, []
    x = chain.argument([5, 1, 0])
    chain.apply("sin", [x], x[1])
    chain.apply("reshape", chain.values[-1:], np.empty([2, 4, 0]), ", shape = [2, 4, 0]")
    chain.apply("reduce_sum", chain.values[-1:], np.zeros([2, 4]), ", axes = [2]")
    chain.apply("exp", chain.values[-1:], np.ones([2, 4]))
    chain.check(chain.values[-1:])


@pytest.mark.parametrize("static", [False, True])
def test_a_shape_that_only_an_empty_tensor_can_take_does_not_spread(static):
    chain = Chain(0)
    chain.static, chain.inputs = static, []
    x, row, other = chain.argument([0, 48]), chain.argument([48]), chain.argument([16])
    chain.apply("sin", [row], np.sin(row[1]))
    sine = chain.values[-1]
    chain.apply("add", [x, sine], x[1])
    chain.apply("reshape", chain.values[-1:], np.empty([0, 2, 16]), ", shape = [0, 2, 16]")
    chain.apply("add", [chain.values[-1], other], np.empty([0, 2, 16]))
    chain.check([chain.values[-1], sine])
