"""What a function closes over is read at each call. The plain function is the oracle."""

import copy
import cProfile
import dataclasses
import functools
import importlib
import pstats
import sys
import types

import numpy as np
import pytest
import scipy.interpolate
import skerry
from samples import Counted, assert_close, dense, sparse

X = dense(3, 3)


@dataclasses.dataclass(slots=True)
class Slotted:
    w: object


class Base:
    def helper(self, x):
        return x * self.w


class Model(Base):
    def __init__(self, w):
        self.w = w

    def __call__(self, x):
        return super().helper(x)

    @property
    def doubled(self):
        return 2 * self.w


class Forwarding:
    def __init__(self, **entries):
        self.entries = entries

    def __getattr__(self, name):
        if name == "entries" or name not in self.entries:
            raise AttributeError(name)
        return self.entries[name]


def passing(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


SETUP = """
import collections, contextvars, operator, weakref
def helper(x): return x * w
def scaled(x, w): return x * w
def make(w):
    def set_cell(new):
        nonlocal w
        w = new
    return (lambda x: x * w), set_cell
def with_default(x, w=None): return x * w
def matching(x):
    match slotted:
        case Slotted(found): return x * found
class Holder: pass
model, slotted, forwarding = Model(None), Slotted(None), Forwarding()
space, cells, entries = types.SimpleNamespace(), np.empty(1, object), {}
in_cell, set_cell = make(None)
tree, items, bound = {"layers": [{}]}, [None], functools.partial(scaled)
module, variable = types.ModuleType("settings"), contextvars.ContextVar("w")
chain, reference = collections.ChainMap({}), weakref.ref(model)
"""
#: A statement that binds a new `W`, and a function that reads it.
WAYS = {
    "global": ("w = W", "lambda x: x * w"),
    "cell": ("set_cell(W)", "in_cell"),
    "helper": ("w = W", "lambda x: helper(x)"),
    "argument of a helper": ("w = W", "lambda x: scaled(x, w)"),
    "decorated helper": ("w = W", "passing(helper)"),
    "comprehension": ("w = W", "lambda x: [x * w for _ in range(2)][1]"),
    "default": ("with_default.__defaults__ = (W,)", "with_default"),
    "attribute": ("space.w = W", "lambda x: x * space.w"),
    "slot": ("slotted.w = W", "lambda x: x * slotted.w"),
    "match": ("slotted.w = W", "matching"),
    "class attribute": ("Holder.w = W", "lambda x, holder=Holder(): x * holder.w"),
    "module": ("module.w = W", "lambda x: x * module.w"),
    "callable object": ("model.w = W", "model"),
    "method": ("model.w = W", "model.helper"),
    "whole object": ("model = Model(W)", "lambda x: model(x)"),
    "property": ("model.w = W", "lambda x: x * model.doubled"),
    "getattr": ("space.w0 = W", "lambda x: x * getattr(space, 'w' + str(0))"),
    "__getattr__": ("forwarding.entries['w'] = W", "lambda x: x * forwarding.w"),
    "nested entry": ("tree['layers'][0]['w'] = W", "lambda x: x * tree['layers'][0]['w']"),
    "whole tree": ("tree = {'layers': [{'w': W}]}", "lambda x: x * tree['layers'][0]['w']"),
    "dict.get": ("tree['w'] = W", "lambda x, get=tree.get: x * get('w')"),
    "list": ("items[0] = W", "lambda x: sum(x * w for w in items)"),
    "growing list": (
        "items[:] = [w for w in items if w is not None] + [W]",
        "lambda x: sum(x * w for w in items)",
    ),
    "named tuple": ("pair = collections.namedtuple('Pair', 'w')(W)", "lambda x: x * pair.w"),
    "partial": ("bound.keywords['w'] = W", "bound"),
    "ChainMap": ("chain['w'] = W", "lambda x: x * chain['w']"),
    "ContextVar": ("variable.set(W)", "lambda x: x * variable.get()"),
    "object array": ("cells[0] = W", "lambda x: x * (2 * cells[0])"),
    "dict view": ("entries['w'] = W", "lambda x, view=entries.values(): sum(x * w for w in view)"),
    "attrgetter": ("space.w = W", "lambda x, get=operator.attrgetter('w'): x * get(space)"),
    "vars": ("Holder.w = W", "lambda x: x * vars(Holder)['w']"),
    "globals()": ("w = W", "lambda x: x * globals()['w']"),
    "weak reference": ("model.w = W", "lambda x: x * reference().w"),
}


@pytest.mark.parametrize("way", WAYS)
def test_any_way_to_a_tensor_or_number(way):
    bind, text = WAYS[way]
    names = dict(globals())
    exec(SETUP, names)
    function = eval(text, names)
    compiled = skerry.jit(function)
    for value in dense(3), dense(3, seed=1), dense(3, 1), 2.0, 3.0:
        names["W"] = value
        exec(bind, names)
        assert_close(compiled(X), function(X))
        if isinstance(value, np.ndarray):
            value *= -2
            assert_close(compiled(X), function(X))


@pytest.mark.parametrize(
    "text",
    [
        "x @ w.T",
        "x * w[0]",
        "x + w * 2",
        "x * np.exp(w)",
        "x @ np.linalg.inv(w)",
        "x @ w + w.sum()",
        "x @ w + float(w[0, 0])",
        "x @ w + w.item(4)",
        "x @ w if w[0, 0] > 0 else x",
        "x @ w + np.count_nonzero(w > 0)",
        "x @ w + (lambda v: float(v.max()))(w)",
        "x @ w + (lambda *v: float(v[0].max()))(w)",
        "x @ w + float((v := w).max())",
        "x @ both['w'] + float(both['w'].max())",
        "x @ both['w'] + max(float(v.max()) for v in both.values())",
        "x @ w + [w[0], w[1], w[2]]",
        "functools.reduce(lambda h, v: w @ h + v, [1, x], w)",
    ],
)
def test_what_python_derives_from_a_tensor(text):
    w = dense(3, 3)
    function = eval(f"lambda x: {text}", globals() | {"w": w, "both": {"w": w}})
    compiled = skerry.jit(function)
    for _ in range(3):
        assert_close(compiled(X), function(X))
        w[:] = 0.1 - 1.5 * w


def test_weights_that_are_only_handed_on_are_not_traced_again():
    def affine(x, bias):
        return x + bias

    def forward(x):
        for layer in layers:
            x = affine(x @ layer["w"], layer["b"]) * state.gain
        first = layers[0]["w"]
        return x @ first / first.shape[0] * settings["scale"] ** 2 + settings["shift"]

    state, compiled = types.SimpleNamespace(unrelated=0), Counted(forward)
    for seed in range(3):
        layers = [{"w": dense(3, 3, seed=seed + i), "b": dense(3, seed=seed)} for i in range(2)]
        settings = {"scale": 2, "shift": dense(3, seed=seed)}
        state.gain, state.unrelated = dense(3, seed=seed), seed
        assert_close(compiled(X), forward(X))
        layers[1]["w"] += 1
        assert_close(compiled(X), forward(X))
    assert compiled.traces == 1


def test_a_tensor_that_is_an_attribute_of_an_op():
    w, axes = dense(3, 3), np.array([0])
    compiled = skerry.jit(lambda x: x * skerry.reduce_sum(w, axes) + skerry.scale(w, factor))
    for axes[0], factor in (0, np.float32(2)), (1, np.float32(2)), (1, np.float32(3)):
        assert_close(compiled(X), X * w.sum(axes[0]) + w * factor)


def test_an_object_that_cannot_be_examined():
    class Shy:
        def __getattribute__(self, name):
            if name != "w":
                raise RuntimeError(name)
            return w

    shy = Shy()
    compiled = skerry.jit(lambda x: x * shy.w)
    for seed in range(2):
        w = dense(3, seed=seed)
        assert_close(compiled(X), X * w)


def test_a_long_table_of_numbers():
    table = {str(i): [i, 0.0] for i in range(1000)}
    compiled = Counted(lambda x: x / table["7"][1])
    for table["7"][1] in 0.0, 0.0, -0.0:
        assert compiled(np.ones(1)) == np.copysign(np.inf, table["7"][1])
    assert compiled.traces == 2


def test_a_module_that_hides_one_of_pythons(tmp_path, monkeypatch):
    (tmp_path / "wave.py").write_text("def step(x): return x * speed")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "wave", None)
    del sys.modules["wave"]
    wave = importlib.import_module("wave")
    compiled = skerry.jit(wave.step)
    for wave.speed in 2.0, 3.0:
        assert_close(compiled(X), X * wave.speed)


def test_an_attribute_that_was_missing():
    model = Model(1)
    compiled = skerry.jit(lambda x: x + getattr(model, "bias", 0))
    assert_close(compiled(X), X)
    model.bias = dense(3)
    assert_close(compiled(X), X + dense(3))


def test_one_tensor_under_two_names():
    first = second = dense(3)
    compiled = skerry.jit(lambda x: x * first + second)
    compiled(X)
    second = dense(3, seed=1)
    assert_close(compiled(X), X * first + second)


def test_the_shape_of_a_tensor_that_is_not_used():
    compiled = skerry.jit(lambda x: x * w.shape[0])
    for size in 2, 5:
        w = np.zeros(size)
        assert_close(compiled(X), X * size)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "SparseTensor"])
@pytest.mark.parametrize("text", ["a @ x", "a.T @ x", "(a * 2) @ x"])
def test_sparse_tensors(kind, text):
    names = {}
    compiled = skerry.jit(eval(f"lambda x: {text}", names))

    def check():
        expected = eval(text, {"a": matrix.toarray(), "x": X})
        for _ in range(3):  # later calls take a shorter way
            assert_close(compiled(X), expected)

    for seed in range(2):
        matrix = sparse(3, 3, seed).asformat(kind.replace("SparseTensor", "csr"))
        names["a"] = skerry.SparseTensor(matrix) if kind == "SparseTensor" else matrix
        check()
        matrix *= 3
        check()
        if kind in ("csr", "csc", "coo"):
            matrix.data = matrix.data + 1
            check()
            indices = matrix.col if kind == "coo" else matrix.indices
            indices[:] = 2 - indices
            check()


def test_under_grad_and_in_nested_functions():
    inner = skerry.jit(lambda x: x * w)
    gradient = skerry.grad(lambda x: inner(x).sum())
    given = skerry.jit(lambda f, x: f(x))
    for seed in range(2):
        w = dense(3, 3, seed=seed)
        assert_close(gradient(X), w)
        assert_close(given(inner, X), X * w)


def test_a_static_argument_that_is_changed():
    class Settings:
        pass

    settings, compiled = Settings(), skerry.jit(lambda x, s: x * s.w + s.shift, 1)
    for settings.w, settings.shift in (dense(3), 1), (dense(3, seed=1), 1), (dense(3), 2):
        assert_close(compiled(X, settings), X * settings.w + settings.shift)


def test_a_replaced_method_and_a_flag():
    model = Model(dense(3))
    compiled = Counted(lambda x: model.helper(x) if model.training else x)
    for model.training in True, False, True, False:
        assert_close(compiled(X), X * model.w if model.training else X)
    assert compiled.traces == 2
    model.training, model.helper = True, lambda x: -x
    assert_close(compiled(X), -X)


def test_a_weight_that_the_first_call_makes():
    state = {}

    def forward(x):
        if "w" not in state:
            state.update(w=np.ones(3), shift=0)
        return x * state["w"].T + state["shift"]

    compiled = skerry.jit(forward)
    compiled(X)
    state["w"] = dense(3)
    assert_close(compiled(X), X * dense(3))
    state["shift"] = 1
    assert_close(compiled(X), X * dense(3) + 1)


def test_a_closed_over_buffer_that_the_function_refills():
    buffer = np.zeros(3)

    def forward(x):
        for i in range(2):
            buffer[:] = w + i
            x = x * buffer
        return x

    compiled = skerry.jit(forward)
    for seed in range(2):
        w = dense(3, seed=seed)
        assert_close(compiled(X), X * w * (w + 1))


def test_a_log_that_the_function_writes_is_no_input():
    log = []
    compiled = skerry.jit(lambda x: log.append(x.ndim) or -x)
    for x in X, X[0], X, X[0]:
        compiled(x)
    assert log == [2, 1]


def test_a_copy_of_a_model_has_its_own_weights():
    model = Model(dense(3))
    model.predict = skerry.jit(model.helper)
    model.predict(X)
    twin = copy.deepcopy(model)
    twin.w *= 2
    assert_close(twin.predict(X), 2 * model.predict(X))


def test_a_profiler_goes_on_working():
    def forward(x):
        return x * w

    compiled, before = skerry.jit(forward), sys.getprofile()
    with cProfile.Profile() as profile:
        for seed in range(2):
            w = dense(3, seed=seed)
            assert_close(compiled(X), X * w)
    assert {"forward", "assert_close"} <= {name for _, _, name in pstats.Stats(profile).stats}
    assert sys.getprofile() is before


def test_a_helper_that_serves_both_skerry_and_numpy():
    w = dense(3, 3)

    def dot(a, b):
        return (a * b).sum()

    def project(x):
        return dot(x, w) / float(dot(w, w))

    compiled = skerry.jit(project)
    for _ in range(3):
        assert_close(compiled(X), project(X))
        w += 1


def test_a_helper_that_serves_only_skerry_is_traced_once():
    ws = [dense(3, 3), dense(3, 3)]
    traces = []

    def layer(x, w):
        return x @ w

    @skerry.jit
    def model(x):
        traces.append(None)
        return layer(layer(x, ws[0]), ws[1])

    for _ in range(3):
        assert_close(model(X), X @ ws[0] @ ws[1])
        ws[0] += 1
    assert len(traces) == 1


class ArrayLike:
    def __array__(self, dtype=None, copy=None):
        return X


class Subclass(np.ndarray):
    pass


@pytest.mark.parametrize("tensor", [ArrayLike(), X.view(Subclass), sparse(3, 3)])
def test_an_attribute_of_a_tensor(tensor):
    compiled = skerry.jit(lambda x: x * tensor.factor)
    for tensor.factor in 2.0, 3.0:
        assert_close(compiled(X), X * tensor.factor)


def test_what_a_librarys_object_computes_from_its_arrays():
    spline = scipy.interpolate.CubicSpline([0, 1, 2], [0, 1, 4])
    view = memoryview(bytearray(b"a"))
    compiled = skerry.jit(lambda x: x * float(spline(1.5)) * view[0])
    for _ in range(2):
        assert_close(compiled(X), X * spline(1.5) * view[0])
        spline.c[...] *= 2
        assert_close(compiled(X), X * spline(1.5) * view[0])
        view[0] += 1
