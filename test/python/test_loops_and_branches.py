"""scan, fori_loop, while_loop, cond and checkpoint, against Python's own loops."""

import numpy as np
import pytest
import scipy.sparse
import skerry
from samples import Counted, assert_close, check_derivatives, dense, sparse


def scan(f, carry, xs, reverse=False):
    ys = []
    for x in xs[::-1] if reverse else xs:
        carry, y = f(carry, x)
        ys.append(y)
    return carry, np.stack(ys[::-1] if reverse else ys)


def fori_loop(lower, upper, body, value):
    for i in range(lower, upper):
        value = body(i, value)
    return value


def while_loop(holds, body, value):
    while holds(value):
        value = body(value)
    return value


def cond(holds, first, second, *operands):
    return (first if holds else second)(*operands)


class Python:
    scan, fori_loop, while_loop, cond = scan, fori_loop, while_loop, cond

    def checkpoint(f):
        return f


def check(f, *args, **options):
    """`f` first takes where its loops come from."""
    check_derivatives(lambda *x: f(skerry, *x), lambda *x: f(Python, *x), *args, **options)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("checkpoints", [None, 1, 3, 50])
def test_scan(reverse, checkpoints):
    def run(scan, a, h, xs, **options):
        def step(h, x):
            return np.tanh(a @ h + x), h[:2] * x[1]

        return scan(step, h, xs, reverse=reverse, **options)

    check_derivatives(
        lambda *x: run(skerry.scan, *x, checkpoints=checkpoints),
        lambda *x: run(scan, *x),
        sparse(4, 4),
        dense(4),
        dense(7, 4),
        order=3 if checkpoints is None else 1,
    )


def test_a_while_loop_has_gradients_of_any_order():
    def newton(lib, y):
        def step(state):
            x = (state["x"] + y / state["x"]) / 2
            return {"error": np.linalg.norm(x - state["x"]), "x": x}

        # The error ends as exactly 0, where a norm's slope would be NaN.
        return lib.while_loop(lambda s: s["error"] > 1e-9, step, {"x": y, "error": 1.0})["x"]

    check(newton, dense(5) ** 2 + 0.5, order=3)


def test_loops_and_branches_nest():
    def f(lib, x, w):
        def inner(j, x):
            return lib.cond(x[j] > 0, lambda x: np.sin(x * w), lambda x: x + x[j + 1] * w, x)

        def outer(i, x):
            x = lib.while_loop(lambda x: (x * x).sum() > 1, lambda x: 0.7 * x, x)
            return lib.fori_loop(0, i + 1, inner, x + w)

        return lib.fori_loop(0, 3, outer, x)

    check(f, dense(5), dense(5, seed=1))


def test_a_carried_pattern_may_change():
    def f(lib, a, b):
        return lib.fori_loop(0, 3, lambda _, m: 0.4 * (m @ b) + a.T, a)

    check(f, scipy.sparse.eye_array(6, k=1, format="csr"), sparse(6, 6))


def test_a_carried_sparse_tensor_keeps_its_format():
    a = sparse(4, 4)
    result = skerry.fori_loop(0, 2, lambda _, m: m.tocoo() * 2, a)
    assert result.format == "csr"
    assert_close(result, a * 4)


def test_a_checkpoint_changes_no_derivative():
    def f(lib, a, x):
        layer = lib.checkpoint(lambda x: np.tanh(a @ np.sin(x)))
        return layer(layer(x) + x)

    check(f, sparse(5, 5), dense(5, 3))


def test_complex_carries():
    def f(lib, z, c):
        return lib.fori_loop(0, 3, lambda _, z: 0.3 * z * z + c * z.sum().conj(), z)

    check(f, 0.3 * (dense(3) + 1j * dense(3, seed=1)), np.array(0.2 + 0.1j))


def test_a_recurrence_in_one_array():
    def f(x, rate):
        return skerry.fori_loop(
            1, len(x), lambda i, x: x.at[i].set(np.sin(x[i - 1]) * rate + x[i]), x
        )

    def reference(x, rate):
        x = x.copy()
        for i in range(1, len(x)):
            x[i] += np.sin(x[i - 1]) * rate
        return x

    check_derivatives(f, reference, dense(6), np.array(0.7))


@pytest.mark.parametrize("checkpoints", [None, 2])
def test_no_trips(checkpoints):
    def f(h, xs):
        return skerry.scan(lambda h, x: (h * x, h[1:] + 1), h, xs, checkpoints=checkpoints)

    compiled = skerry.jit(f)
    for rows, width in (3, 4), (0, 4), (0, 6), (2, 6):
        last, ys = compiled(dense(width), dense(rows, width))
        assert_close(last, dense(width) * dense(rows, width).prod(0))
        assert ys.shape == (rows, width - 1)
    gradients = skerry.grad(lambda *x: sum(y.sum() for y in f(*x)), (0, 1))(dense(4), dense(0, 4))
    assert_close(gradients, (np.ones(4), np.zeros((0, 4))))
    assert skerry.fori_loop(5, 2, lambda i, x: x + 1, 0) == 0


def test_one_compilation_serves_every_length_and_size():
    f = Counted(lambda n, x: skerry.fori_loop(0, n, lambda i, x: x + i, x))
    for n, size in (3, 2), (10_000, 5), (0, 9):
        assert_close(f(n, dense(size)), dense(size) + n * (n - 1) / 2, 1e-9)
    assert f.traces == 1


def test_a_number_takes_the_type_that_the_body_gives_it():
    xs = dense(5).astype(np.float32)
    total, count = skerry.scan(lambda s, x: ((s[0] + x, s[1] + 1), None), (0, 0), xs)[0]
    assert (total.dtype, count) == (np.float32, 5)
    assert skerry.cond(False, lambda: 0.0, lambda: skerry.sin(xs[0])).dtype == np.float32
    assert skerry.cond(True, lambda: skerry.sin(xs[0]), lambda: 0).dtype == np.float32


def test_a_loop_reads_what_its_function_closes_over_anew():
    w = np.ones(3)

    def step(_, x):
        return x * w

    for factor in 2.0, 3.0:
        w = np.full(3, factor)
        assert_close(skerry.fori_loop(0, 2, step, np.ones(3)), w**2)


def test_what_does_not_run_checks_nothing():
    @skerry.jit
    def f(x, ids, n):
        total = skerry.fori_loop(0, n, lambda _, total: total + np.exp(x[ids]).sum(), 0.0)
        return total + skerry.cond(n > 0, lambda: x[ids].sum(), lambda: 0.0)

    assert f(dense(3), np.array([1, 7]), 0) == 0
    with pytest.raises(skerry.Error, match="index 7 is out of range"):
        f(dense(3), np.array([1, 7]), 1)


def test_a_failure_in_any_trip_fails_the_call():
    def f(n):
        return skerry.fori_loop(0, n, lambda i, x: x + i * 100, skerry.constant(0, (), np.int8))

    assert skerry.jit(f)(2) == 100
    with pytest.raises(OverflowError, match="does not fit int8"):
        skerry.jit(f)(3)


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: skerry.cond(x[0] > 0, lambda: y.sum(), lambda: x[1]),
        lambda x, y: skerry.fori_loop(0, 2, lambda i, s: s + np.where(x > 0, y, 0).sum() / 2, 0.0),
        lambda x, _: np.where(x > 0, skerry.fori_loop(0, 1, lambda i, x: np.sqrt(x), x), 0).sum(),
        lambda x, _: skerry.scan(lambda _, z: (np.sqrt(z), None), x[1], x)[0],
    ],
)
def test_what_is_not_taken_reaches_no_gradient(f):
    gradient = skerry.grad(lambda x: f(x, np.sqrt(x)))(np.array([-1.0, 0.25]))
    assert_close(gradient, [0, 1])


@pytest.mark.parametrize(
    "body, message",
    [
        (lambda s: {**s, "v": s["v"][1:]}, r"carry\['v'\] starts as .*3.* makes it .*2"),
        (lambda s: {**s, "v": s["v"].astype(np.float32)}, r"carry\['v'\] .*f64.* makes it .*f32"),
        (lambda s: {**s, "a": s["a"].toarray()}, r"carry\['a'\] starts as .*csr"),
        (lambda s: {"v": s["v"]}, "the carry must have the keys"),
        (lambda s: {**s, "v": (s["v"],)}, r"carry\['v'\] must be a tensor"),
    ],
)
def test_a_carry_whose_type_changes_is_named(body, message):
    state = {"a": sparse(3, 3), "v": dense(3)}
    with pytest.raises(TypeError, match=message):
        skerry.fori_loop(0, 2, lambda _, s: body(s), state)
    with pytest.raises(TypeError, match=message):
        skerry.while_loop(lambda s: s["v"][0] > 0, body, state)


def test_a_shape_that_follows_the_data_must_stay_too():
    with pytest.raises(skerry.Error, match="must be equal, but are 2 and 3"):
        skerry.fori_loop(0, 2, lambda _, x: x[x > 0], np.array([1.0, -1, 2]))
    with pytest.raises(skerry.Error, match="extent 1 in one trip, and 2 in another"):
        skerry.scan(lambda _, x: (None, x[x > 0]), None, np.array([[1.0, -1], [1, 1]]))


@pytest.mark.parametrize(
    "f, message",
    [
        (lambda x: skerry.scan(lambda c, x: (c, x), 0.0), "`xs` or a `length`"),
        (
            lambda x: skerry.scan(lambda c, x: (c, x), 0.0, (x, x[1:])),
            r"one length, but got \[2, 3",
        ),
        (lambda x: skerry.scan(lambda c, x: c, 0.0, x), "must give a carry and a y"),
        (lambda x: skerry.scan(lambda c, x: (c, x), 0.0, x, checkpoints=0), "checkpoints"),
        (lambda x: skerry.fori_loop(0, 2.5, lambda i, x: x, x), "must be integers"),
        (lambda x: skerry.while_loop(lambda x: x > 0, lambda x: x, x), "one boolean"),
        (lambda x: skerry.cond(x[0] > 0, lambda: x, lambda: x[1:]), "in one branch, but"),
    ],
)
def test_mistakes_are_named(f, message):
    with pytest.raises((TypeError, skerry.Error), match=message):
        skerry.jit(f)(dense(3))


def test_a_value_cannot_leave_its_loop():
    def f(x):
        seen = []
        skerry.fori_loop(0, 3, lambda _, x: seen.append(x * 2) or x + 1, x)
        return seen

    with pytest.raises(TypeError, match="used outside the loop"):
        skerry.jit(f)(dense(3))


def test_ctrl_c_ends_an_endless_loop(python):
    script = """
import signal, numpy, skerry
f = skerry.jit(lambda x: skerry.while_loop(lambda x: x < 0, lambda x: x - 1, x))
f(numpy.ones(()))
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    f(-numpy.ones(()))
except KeyboardInterrupt:
    print(f(numpy.ones(())))
"""
    assert python("-c", script) == "1.0\n"


@pytest.mark.parametrize(
    "call, states",
    [("jit(f)(x, 10_000, None)", 10), ("grad(f)(x, 2500, 50)", 150)],
)
def test_memory_does_not_follow_the_trips(python, call, states):
    script = f"""
import resource, numpy
from skerry import grad, jit, scan
def f(x, n, checkpoints):
    checkpoints = checkpoints and int(checkpoints)
    step = lambda x, _: (numpy.sin(x) + x[::-1] / 4, None)
    return scan(step, x, length=n, checkpoints=checkpoints)[0].sum()
x = numpy.ones(2, "f4")
{call}
x = numpy.ones(1 << 17, "f4")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{call}
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024 / x.nbytes)
"""
    assert float(python("-c", script)) < states


def test_a_loop_or_a_branch_keeps_the_order_of_entries():
    a, w = scipy.sparse.coo_array(([1.0, 2, 3], ([2, 1, 0], [0, 1, 2]))), np.array([1.0, 10, 100])

    def f(a):
        doubled, inside = skerry.fori_loop(0, 1, lambda _, s: (s[0] * 2, s[0].data @ w), (a, 0.0))
        return inside, doubled.data @ w, skerry.cond(w[0] > 0, abs, lambda m: m, a).data @ w

    assert skerry.jit(f)(a) == (321, 642, 321)


def test_a_traced_length_of_0_keeps_the_shape_of_a_row():
    f = skerry.jit(lambda x, n: skerry.scan(lambda s, _: (s, s), x, length=n)[1])
    assert [f(np.ones(width), 0).shape for width in (3, 4)] == [(0, 3), (0, 4)]


@pytest.mark.parametrize("to_bound", [int, np.int64])
def test_bounds_that_are_far_apart(to_bound):
    def count(lower, upper):
        return skerry.fori_loop(to_bound(lower), to_bound(upper), lambda i, n: n + 1, 0.0)

    assert count(2**63 - 1, -(2**63)) == count(2**62 + 5, -(2**62) - 5) == 0
    assert count(2**63 - 3, 2**63 - 1) == 2
    with pytest.raises(skerry.Error, match="trips or more"):
        count(-(2**63), 2**63 - 1)


@pytest.mark.parametrize("length", [2**42, 2**62, 2**64])
def test_a_gradient_of_too_many_trips_fails_at_once(length):
    def power(x):
        return skerry.scan(lambda c, _: (c * x, None), 1.0, length=length)[0]

    with pytest.raises((MemoryError, skerry.Error), match="memory|large|64 bits"):
        skerry.grad(power)(1.0)
