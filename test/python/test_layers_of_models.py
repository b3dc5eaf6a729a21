"""Segments, top_k, random numbers and skerry.nn, beside NumPy and SciPy."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.special
import scipy.stats
import skerry
from samples import assert_close, dense
from skerry import nn, random

IDS = np.array([4, 0, 2, 2, 0, 4, 2])


def by_segments(function, data, ids, count):
    empty = np.zeros(data.shape[1:], function(data, axis=0).dtype)
    return np.stack([function(data[ids == n], axis=0) if n in ids else empty for n in range(count)])


@pytest.mark.parametrize("block", [(), (3,), (2, 17)])
@pytest.mark.parametrize("dtype", ["f8", "f2", "i8", "u8"])
def test_segments_of_stored_and_of_gathered_rows(block, dtype):
    table, source = (abs(dense(5, *block)) * 4).round().astype(dtype), IDS[::-1]
    names = ["sum", "mean", "max", "min"]

    def reduce(table, data, source, ids):
        return [
            getattr(skerry, f"segment_{name}")(x, ids, 6)
            for name in names
            for x in (data, table[source])
        ]

    got = skerry.jit(reduce)(table, table[source], source, IDS.astype(np.uint8))
    for ours, name in zip(got, np.repeat(names, 2), strict=True):
        want = by_segments(getattr(np, name), table[source], IDS, 6)
        assert ours.dtype == want.dtype
        np.testing.assert_allclose(ours, want, rtol=1e-3 if dtype == "f2" else 1e-14)


MESSAGES = {
    "plain": lambda h, s, t: h[s],
    "joined": lambda h, s, t: np.concatenate([h[s], h[t]], -1),
    "split into heads": lambda h, s, t: h[s].reshape(len(s), 2, -1) * h[t][:, :1, None],
    "heads joined": lambda h, s, t: (h.reshape(len(h), 2, -1)[s] * 2).reshape(len(s), -1),
}


@pytest.mark.parametrize("name", MESSAGES)
def test_rearranged_messages_are_right_and_never_stored(name, python):
    make = MESSAGES[name]

    def loss(h, source, target, add_up=skerry.segment_sum):
        return (add_up(make(h, source, target), target, len(h)) ** 2).sum()

    def expected(h):
        return loss(h, IDS[::-1], IDS, lambda *operands: by_segments(np.sum, *operands))

    h, direction = dense(6, 4), np.arange(24.0).reshape(6, 4)
    value, gradient = skerry.value_and_grad(loss)(h, IDS[::-1], IDS)
    np.testing.assert_allclose(value, expected(h))
    slope = expected(h + 1e-30j * direction).imag * 1e30
    np.testing.assert_allclose((gradient * direction).sum(), slope)

    # Edges × features would be 1 GiB.
    script = f"""
import re, sys, numpy as np, skerry
sys.path.insert(0, {str(Path(__file__).parent)!r})
from test_layers_of_models import MESSAGES
make, ids = MESSAGES[sys.argv[1]], np.arange(2**18) % 64
skerry.grad(lambda h, s, t: (skerry.segment_sum(make(h, s, t), t, len(h)) ** 2).sum())(
    np.ones((64, 512)), ids, ids[::-1]
)
print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])
"""
    assert int(python("-c", script, name)) < 2**19


def test_segments_keep_nan_and_infinity_and_share_ties():
    data = np.array([-np.inf, 1, 3, np.nan, 1, -np.inf, 2])
    np.testing.assert_array_equal(skerry.segment_max(data, IDS), [1, 0, np.nan, 0, -np.inf])
    gradient = skerry.grad(lambda x: skerry.segment_min(x, IDS, 5).sum())(
        np.array([1.0, 0, 2, 2, 0, 3, 2])
    )
    assert_close(gradient, [1, 1 / 2, 1 / 3, 1 / 3, 1 / 2, 0, 1 / 3])
    assert skerry.segment_mean(np.ones((0, 2)), IDS[:0], 3).tolist() == [[0, 0]] * 3
    assert skerry.segment_sum(np.ones(0), IDS[:0]).shape == (0,)


def test_attention_and_its_gradient_are_those_of_a_dense_mask():
    rng = np.random.default_rng(0)
    mask = (rng.random((40, 40)) < 0.2) | np.eye(40, dtype=bool)
    target, source = rng.permutation(np.argwhere(mask)).T

    def by_edges(z):
        p = skerry.segment_softmax((z[source] * z[target]).sum(-1) * 100, target, len(z))
        return np.sin(skerry.segment_sum(p[..., None] * z[source], target, len(z))).sum()

    def by_mask(z):
        p = nn.softmax(np.where(mask, np.einsum("ihd,jhd->hij", z, z) * 100, -np.inf))
        return np.sin(np.einsum("hij,jhd->ihd", p, z)).sum()

    z = dense(40, 3, 5) / 4
    ours, theirs = (skerry.value_and_grad(f)(z) for f in (by_edges, by_mask))
    np.testing.assert_allclose(ours[0], theirs[0])
    np.testing.assert_allclose(ours[1], theirs[1], atol=1e-9)


def test_ids_that_change_in_place_are_sorted_again():
    f = skerry.jit(lambda x, source, target: skerry.segment_sum(x[source], target, len(x)))
    x, (source, target) = dense(50, 2), np.random.default_rng(0).integers(50, size=(2, 10_000))
    for changed in [None, None, None, 17, None, 9_001]:
        if changed:
            target[changed] = (target[changed] + 1) % 50
        assert_close(f(x, source, target), by_segments(np.sum, x[source], target, 50))


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: skerry.segment_sum(x, IDS, 4), "4 is out of range"),
        (lambda x: skerry.segment_max(x, IDS - 1, 5), "negative"),
        (lambda x: skerry.segment_sum(x[:1], IDS, 5), "numbers of rows"),
        (lambda x: skerry.segment_sum(x[x[:, 0] > 0], IDS[:0], 5), "numbers of rows"),
        (lambda x: skerry.segment_softmax(x, IDS * 1.0, 5), "integers"),
        (lambda x: skerry.segment_sum(x, IDS, -2), "negative"),
        (lambda x: skerry.top_k(x, 4), "beyond the last axis"),
        (lambda x: nn.cross_entropy(x, IDS), "4 is out of range"),
        (lambda x: nn.cross_entropy(x, -IDS // 4), "negative"),
        (lambda x: nn.cross_entropy(x, IDS[:1] * 0), "another extent"),
        (lambda x: nn.binary_cross_entropy_with_logits(x[:, :1], x[:, 0]), "rank"),
        (lambda x: nn.dropout(random.key(0), x, 1.5), "between 0 and 1"),
        (lambda x: nn.dropout(x, x, 0.5), "key"),
        (lambda x: nn.embedding_bag(x, IDS, np.array([0, 5, 3])), "offsets"),
        (lambda x: x[:0].max(), "empty"),
        (lambda x: x.cumsum(2), "axis 2"),
        (lambda x: np.concatenate([x, x.T]), "cannot join"),
    ],
)
def test_a_mistake_names_its_line(function, message):
    with pytest.raises(skerry.Error, match=rf"test_layers_of_models\.py:\d+.*{message}"):
        skerry.jit(function)(dense(7, 3))


@pytest.mark.parametrize("shape", [(3, 5), (2, 129), (1, 70_000), (0, 4)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8", "u8", "i1"])
def test_sorting_is_stable_over_the_whole_range(shape, dtype):
    rng = np.random.default_rng(0)
    x = rng.integers(256, size=(*shape, np.dtype(dtype).itemsize), dtype=np.uint8).view(dtype)[
        ..., 0
    ]
    x[:, ::3] = x[:, :1]
    if "f" in dtype:
        x[:, 1:4] = [-0.0, np.nan, 0.0]
    order, (_, top) = skerry.jit(lambda x: (x.argsort(), skerry.top_k(x, 4)))(x)
    np.testing.assert_array_equal(order, x.argsort(stable=True))
    backward = shape[1] - 1 - x[:, ::-1].argsort(stable=True)[:, ::-1]
    np.testing.assert_array_equal(top, backward[:, :4])


def test_the_bits_are_splitmix64s():
    # The first outputs of the reference implementation, for the state 1234567.
    known = [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431]
    assert random.bits(np.uint64(1234567), (2, 2)).ravel().tolist() == known


COUNT = 50_000
DISTRIBUTIONS = {
    "uniform": "uniform",
    "normal": "norm",
    "exponential": "expon",
    "gumbel": "gumbel_r",
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_draws_have_their_distribution(name, dtype):
    keys = [*random.split(random.key(3)), random.fold_in(random.key(3), 0), random.key(4)]
    draws = np.array([getattr(random, name)(key, COUNT, dtype) for key in keys])
    assert draws.dtype == dtype
    assert scipy.stats.kstest(draws.ravel(), DISTRIBUTIONS[name]).pvalue > 1e-3
    correlations = np.corrcoef([*draws[:, 1:], draws[0, :-1]]) - np.eye(5)
    assert abs(correlations).max() < 0.02


def test_a_uniform_draw_stays_below_its_end():
    assert random.uniform(random.key(0), (100_000,), np.float16, 1, 2).max() < 2


@pytest.mark.parametrize(
    "draw",
    [
        lambda key, x: random.bernoulli(key, x / 2, (3,)),
        lambda key, x: random.uniform(key, (3,), float, 0, x),
        lambda key, x: random.randint(key, (3,), 0, x),
    ],
)
def test_a_draw_is_not_used_twice_for_a_larger_parameter(draw):
    with pytest.raises(skerry.Error, match="cannot broadcast"):
        draw(random.key(0), np.ones((4, 3), int))


def test_discrete_draws_have_their_chances():
    key, chances = random.key(0), np.array([0.1, 0.2, 0.7])
    for draws, expected in [
        (random.randint(key, COUNT, -1, 2) + 1, [1 / 3] * 3),
        (random.bernoulli(key, 0.3, COUNT), [0.7, 0.3]),
        (random.categorical(key, np.log(np.tile(chances, (COUNT, 1)))), chances),
    ]:
        assert scipy.stats.chisquare(np.bincount(draws), np.multiply(expected, COUNT)).pvalue > 1e-3
    assert random.bernoulli(key, np.array([0.0, 1.0] * 50)).tolist() == [False, True] * 50
    shuffled = random.permutation(key, 100)
    assert sorted(shuffled) == [*range(100)] != [*shuffled]
    assert (random.permutation(key, dense(100, 2)) == dense(100, 2)[shuffled]).all()


def test_draws_are_the_same_on_any_cpu_and_threads(python):
    script = """
import hashlib, skerry
key = skerry.random.key(7)
names = "uniform", "normal", "gumbel"
draws = [getattr(skerry.random, name)(key, (300, 333), dtype) for name in names for dtype in "fd"]
print(hashlib.sha256(b"".join(x.tobytes() for x in draws)).hexdigest())
"""
    assert python("-c", script) == python("-c", script, SKERRY_CPU="x86-64", SKERRY_NUM_THREADS=1)


def test_dropout_keeps_the_mean_and_the_pattern():
    key, x = random.key(0), np.ones((300, 70), np.float32)
    gradient, y = skerry.grad(lambda x: ((y := nn.dropout(key, x, 0.25)).sum(), y), has_aux=True)(x)
    assert y.dtype == x.dtype and (gradient == y).all() and set(y.ravel()) == {0, np.float32(4 / 3)}
    assert abs(y.mean() - 1) < 0.02
    assert (nn.dropout(key, x, 0) == x).all() and not nn.dropout(key, x, 1).any()
    a = scipy.sparse.eye_array(500, format="csr")
    assert nn.dropout(key, a, 0.5).nnz == 500 > nn.dropout(key, a, 0.5).count_nonzero() > 200


def softplus(x):
    return np.logaddexp(x, 0)


ACTIVATIONS = {
    "celu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "gelu": lambda x: x * scipy.special.ndtr(x),
    "glu": lambda x: x[:, :4] * scipy.special.expit(x[:, 4:]),
    "hard_sigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hard_silu": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "hard_tanh": lambda x: np.clip(x, -1, 1),
    "layer_norm": lambda x: (x - x.mean(1)[:, None]) / np.sqrt(x.var(1) + 1e-5)[:, None],
    "leaky_relu": lambda x: np.maximum(x, x / 100),
    "log_sigmoid": scipy.special.log_expit,
    "log_softmax": lambda x: scipy.special.log_softmax(x, 1),
    "logsumexp": scipy.special.logsumexp,
    "mish": lambda x: x * np.tanh(softplus(x)),
    "rms_norm": lambda x: x / np.sqrt((x * x).mean(1) + 1e-5)[:, None],
    "selu": lambda x: (
        1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(np.minimum(x, 0)))
    ),
    "sigmoid": scipy.special.expit,
    "silu": lambda x: x * scipy.special.expit(x),
    "soft_sign": lambda x: x / (1 + abs(x)),
    "softmax": lambda x: scipy.special.softmax(x, 1),
    "softplus": softplus,
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_and_their_slopes(name):
    x, direction = dense(3, 8) * [1, 1, 2, 4, 1, 1, 30, 900], np.cos(np.arange(24)).reshape(3, 8)
    ours, theirs = getattr(nn, name), ACTIVATIONS[name]
    np.testing.assert_allclose(ours(x), theirs(x), rtol=1e-11, atol=1e-15)
    assert ours(x.astype(np.float16)).dtype == np.float16
    slope = (theirs(x + 1e-6 * direction).sum() - theirs(x - 1e-6 * direction).sum()) / 2e-6
    gradient = skerry.grad(lambda x: ours(x).sum())(x)
    np.testing.assert_allclose(np.vdot(gradient, direction), slope, rtol=1e-5, atol=1e-5)


def test_softplus_is_smooth_at_zero_and_exact_far_out():
    slope = skerry.grad(nn.softplus)
    assert (slope(0.0), skerry.grad(slope)(0.0)) == (0.5, 0.25)
    x = np.array([-np.inf, -50, 800, np.inf, np.nan])
    np.testing.assert_allclose(nn.softplus(x), [0, np.exp(-50), 800, np.inf, np.nan], rtol=1e-15)


def test_losses():
    logits, labels = dense(7, 5) * 50, IDS
    losses = -scipy.special.log_softmax(logits, 1)[np.arange(7), labels]
    assert_close(nn.cross_entropy(logits, labels), losses.mean())
    assert_close(nn.cross_entropy(logits, nn.one_hot(labels, 5), "none"), losses)
    assert nn.one_hot(np.array([1, 3]), 2, dtype=bool, axis=0).tolist() == [[0, 0], [1, 0]]
    is_true = dense(5, 7).T > 0
    binary = softplus(np.where(is_true, -logits, logits))
    assert_close(nn.binary_cross_entropy_with_logits(logits, is_true, "sum"), binary.sum())


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_embedding_bags(mode):
    table, weights, reduce = dense(5, 3), dense(7), getattr(np, mode)
    assert_close(
        nn.embedding_bag(table, IDS[:6].reshape(2, 3), mode=mode),
        reduce(table[IDS[:6]].reshape(2, 3, 3), 1),
    )
    got = nn.embedding_bag(table, IDS, np.array([0, 2, 2, 7]), mode=mode, weights=weights)
    assert_close(
        got, by_segments(reduce, table[IDS] * weights[:, None], np.repeat([0, 2], [2, 5]), 4)
    )


def test_stop_gradient_stops_every_order():
    slope = skerry.grad(lambda x: x * x * skerry.stop_gradient(x))
    assert (slope(3.0), skerry.grad(slope)(3.0)) == (18, 6)
