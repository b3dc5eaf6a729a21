"""A function that is written for NumPy and SciPy means the same when it is compiled.

VOCABULARY_SEEDS=FIRST:LAST runs other random expressions.
"""

import os
import re

import numpy as np
import pytest
import scipy.sparse
import skerry
from expressions import (
    DENSE,
    DTYPES,
    SPARSE,
    assert_same,
    draw,
    evaluate,
    in_numpy,
    leaves,
    to_dense,
)

SEEDS = range(*map(int, os.environ.get("VOCABULARY_SEEDS", "0:40").split(":")))
#: What NumPy and SciPy raise where an expression does not apply.
MISFITS = (
    AttributeError,
    ValueError,
    IndexError,
    TypeError,
    ZeroDivisionError,
    OverflowError,
    NotImplementedError,
)


def make_operands(random, shape, dtypes, format=None):
    x, y, d = (draw(random, shape, dtype) for dtype in dtypes)
    if format:
        x, y = (
            scipy.sparse.csr_array(z * (random.random(shape) < 0.6)).asformat(format)
            for z in (x, y)
        )
    return {"x": x, "y": y, "d": d}


def pick_positions(random, x):
    k = int(random.integers(max(x.ndim, 1)))
    extent = x.shape[k] if x.ndim else 0
    return k, random.integers(-extent, max(extent, 1), 3 * bool(extent))


def find_operands(template, random, dtype, format):
    for shape in [(4, 3), (4, 4), (2, 4, 3), (4,)]:
        operands = make_operands(random, shape[: 2 if format else None], [dtype] * 3, format)
        k, operands["i"] = pick_positions(random, operands["x"])
        try:
            return operands, k, in_numpy(template.text, k=k, **operands)
        except MISFITS:
            continue
    raise AssertionError(f"no shape fits {template.text}")


def batches(templates, format=None, size=12):
    """Those of a batch are compiled together, which is quicker."""
    return [
        pytest.param(templates[first : first + size], format, id=templates[first].text)
        for first in range(0, len(templates), size)
    ]


EVERY = pytest.mark.parametrize("templates, format", batches(DENSE) + batches(SPARSE, "csr"))


@EVERY
def test_each_expression_agrees(templates, format):
    random = np.random.default_rng(0)
    cases = [find_operands(t, random, "f8" if "f" in t.kinds else "i4", format) for t in templates]

    def compute(every):
        return [
            evaluate(template.text, skerry.sparse, k=k, **operands)
            for template, operands, (_, k, _) in zip(templates, every, cases, strict=True)
        ]

    results = skerry.jit(compute)([operands for operands, _, _ in cases])
    for template, got, (_, _, want) in zip(templates, results, cases, strict=True):
        assert_same(got, want, template.rounds, template.text)


def move(x, step):
    if not scipy.sparse.issparse(x):
        return x + step
    return scipy.sparse.csr_array((x.data + step, x.indices, x.indptr), x.shape)


@EVERY
def test_each_gradient_agrees_with_differences(templates, format):
    random, cases = np.random.default_rng(1), []
    # These make a pattern, or a copy, of what NumPy's difference would move.
    for template in [t for t in templates if "f" in t.kinds and "np.isclose" not in t.text]:
        operands, k, _ = find_operands(template, random, "f8", format)
        stored = {
            name: operands[name].data if name != "d" and format else operands[name]
            for name in "xyd"
        }
        steps = {name: random.standard_normal(z.shape) for name, z in stored.items()}
        # Away from the ties.
        point = {
            name: move(operands[name], 0.05 * random.standard_normal(z.shape))
            for name, z in steps.items()
        }
        cases.append((template.text, {"k": k, "i": operands["i"]}, point, steps))

    def add_up(results, densify):
        floats = [x for x in leaves(results) if getattr(x, "dtype", None) == np.float64]
        return sum((np.sin(densify(x) + 1).sum() for x in floats), 0.0)

    def loss(points):
        return sum(
            add_up(evaluate(text, skerry.sparse, **others, **point), skerry.to_dense)
            for (text, others, _, _), point in zip(cases, points, strict=True)
        ) + skerry.constant(0.0, (), float)

    gradients = skerry.grad(loss)([point for _, _, point, _ in cases])
    for (text, others, point, steps), gradient in zip(cases, gradients, strict=True):
        ends = [{n: move(z, h * steps[n]) for n, z in point.items()} for h in (1e-6, -1e-6)]
        above, below = (add_up(in_numpy(text, **others, **end), to_dense) for end in ends)
        slope = sum(
            np.vdot(g.data if scipy.sparse.issparse(g) else g, steps[n])
            for n, g in gradient.items()
        )
        np.testing.assert_allclose(slope, (above - below) / 2e-6, 1e-4, 1e-6, err_msg=text)


def make_smooth_cases(templates, format, random):
    """Each has a function of a sparse tensor's values or of a dense one, and a point for it."""
    for template in [t for t in templates if "f" in t.kinds and "np.isclose" not in t.text]:
        operands, k, _ = find_operands(template, random, "f8", format)
        x = operands.pop("x")

        def compute(values, sparse=skerry.sparse, text=template.text, k=k, x=x, rest=operands):
            own = sparse.csr_array((values, x.indices, x.indptr), x.shape) if format else values
            if sparse is scipy.sparse:
                results, densify = in_numpy(text, k=k, x=own, **rest), to_dense
            else:
                results = evaluate(text, sparse, k=k, x=own, **skerry.jit(lambda z: z)(rest))
                densify = skerry.to_dense
            return [
                densify(y)
                for y in leaves(results)
                if getattr(y, "dtype", type(y)) == np.dtype(float)
            ]

        stored = x.data if format else x
        yield template.text, compute, stored + 0.05 * random.standard_normal(stored.shape)


@EVERY
def test_each_tangent_agrees_with_differences(templates, format):
    random = np.random.default_rng(2)
    cases = [*make_smooth_cases(templates, format, random)]
    points = [point for _, _, point in cases]
    steps = [random.standard_normal(point.shape) for point in points]
    _, tangents = skerry.jvp(
        lambda *xs: [f(x) for (_, f, _), x in zip(cases, xs, strict=True)], points, steps
    )
    for (text, f, point), step, got in zip(cases, steps, tangents, strict=True):
        ends = [f(point + h * step, scipy.sparse) for h in (1e-6, -1e-6)]
        for slope, above, below in zip(got, *ends, strict=True):
            known = np.isfinite(above - below)
            want = ((above - below) / 2e-6)[known]
            np.testing.assert_allclose(slope[known], want, 1e-4, 1e-6, err_msg=text)


@EVERY
def test_each_expression_is_batched_or_its_shapes_follow_the_data(templates, format):
    random = np.random.default_rng(3)
    for text, f, point in make_smooth_cases(templates, format, random):
        batch = point + 0.05 * random.standard_normal((3, *point.shape))
        try:
            results = skerry.vmap(f)(batch)
        except skerry.Error as error:
            assert "would differ between the members" in str(error), text
            continue
        for member, x in enumerate(batch):
            wanted = f(x, scipy.sparse)
            assert len(results) == len(wanted), text
            for got, want in zip(results, wanted, strict=True):
                np.testing.assert_allclose(got[member], want, 1e-9, 1e-12, err_msg=text)


def is_quirk(text, x, y):
    """Where NumPy or SciPy departs from its own rules, and Skerry does not follow."""
    if not scipy.sparse.issparse(x):
        return (
            ("cross" in text and x.shape[-1:] == (2,))
            or not x.ndim
            and re.search(r"\bk\b|reduce|argwhere|accumulate|pad", text)
        )
    # With nothing to compute, SciPy may skip choosing a type or a format.
    return (
        ("kron" in text and not (x.nnz and y.nnz))
        or ("[i" in text or "[(i" in text)
        and 0 in x.shape
    )


def make_chain(random, format):
    """Up to four expressions, each on the result of the last, with what NumPy makes of them."""
    rank = 2 if format else random.integers(4)
    shape = tuple(int(n) for n in random.choice([0, 1, 1, 2, 3, 3, 4, 5, 19], rank))
    dtypes = random.choice([t for t in DTYPES if not format or t != "f2"], 3)
    operands = make_operands(
        random, shape, [dtypes[0]] * 3 if random.random() < 0.6 else dtypes, format
    )
    first, steps, coarsest = operands["x"], [], None
    templates = SPARSE if format else DENSE
    for template in [templates[n] for n in random.integers(len(templates), size=40)]:
        x = operands["x"]
        if (coarsest and template.jumps) or any(
            z.dtype.kind not in template.kinds for z in operands.values()
        ):
            continue
        # SciPy drops the zeros that a sum leaves, so later steps may list other entries.
        lists_entries = re.search(r"\.(data|ind|row|col)|explicit", template.text)
        if is_quirk(template.text, x, operands["y"]) or (steps and lists_entries):
            continue
        k, i = pick_positions(random, x)
        try:
            want = in_numpy(template.text, k=k, i=i, **operands)
        except MISFITS:
            continue
        floats = [
            z.dtype
            for z in [*operands.values(), *leaves(want)]
            if getattr(z, "dtype", np.dtype(int)).kind in "fc"
        ]
        if (template.rounds or coarsest) and floats:
            coarsest = max([*floats, coarsest or floats[0]], key=lambda t: np.finfo(t).eps)
        steps.append(
            (template.text, k, {"y": operands["y"], "d": operands["d"], "i": i}, want, coarsest)
        )
        x = next(iter(leaves(want)), None)
        goes_on = (
            scipy.sparse.issparse(x) and x.ndim == 2
            if format
            else isinstance(x, np.ndarray | np.generic)
        )
        if (
            len(steps) == 4
            or not goes_on
            or x.ndim > 4
            or np.prod(x.shape) > 2000
            or not (abs(to_dense(x)) <= 4).all()
        ):
            break
        operands = make_operands(random, x.shape, [x.dtype] * 3, format) | {
            "x": x.asformat(format) if format else x
        }
        # A size that follows from the data does not broadcast.
        if any(
            word in template.text
            for word in [
                "where(x)",
                "nonzero",
                "argwhere",
                "unique",
                "extract",
                "compress",
                "!= 0]",
                "bincount",
                "np.repeat(x, np",
                "arange(0.5",
            ]
        ):
            break
    return first, steps


@pytest.mark.parametrize("format", [None, None, None, "csr", "coo"], ids=[*"abc", "csr", "coo"])
@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions_agree(seed, format, request):
    random = np.random.default_rng([seed, *request.node.name.encode()])
    first, steps = make_chain(random, format)

    def compute(x, others):
        results = []
        for (text, k, *_), operands in zip(steps, others, strict=True):
            results.append(evaluate(text, skerry.sparse, x=x, k=k, **operands))
            x = next(iter(leaves(results[-1])), None)
            x = x.asformat(format) if format and skerry.sparse.issparse(x) and x.ndim == 2 else x
        return results

    story = f"{first!r}: {[step[:2] for step in steps]}"
    print(story)
    results = skerry.jit(compute)(first, [operands for _, _, operands, _, _ in steps])
    for got, (text, _, _, want, coarsest) in zip(results, steps, strict=True):
        assert_same(got, want, coarsest or False, f"{text} in {story}")


SMALL = np.array([[0, 1.0, 2], [0, 0, 3], [4, 5, 0]])


@pytest.mark.parametrize(
    "f, x",
    [
        (np.median, np.array([-np.inf, 0])),
        (np.median, np.array([-1e308, 1e308])),
        (lambda x: np.median(x, axis=0), np.zeros((0, 3))),
        (lambda x: np.interp(x, [0, 1, 2], [0, 1, np.inf]), np.array([1, 0.5])),
        (lambda x: np.linspace(0, x[0], 3), np.float32([2])),
        (lambda x: np.average(x, weights=x.astype(np.float32)), np.int8([1, 2, 11])),
        (lambda x: x.max(initial=4.5), SMALL),
        (lambda x: x.min((), initial=1), SMALL),
        (lambda x: x[np.ix_(x[0].argsort(), x[2] > 0)], SMALL),
        (lambda x: np.float64(1) * (len(x) / 2), SMALL),
        (lambda x: x[x > 0].size / x.size, SMALL),
        (lambda a: a[a > 1], scipy.sparse.csr_array(SMALL)),
        (lambda a: a.reshape(9).toarray(), scipy.sparse.csr_array(SMALL)),
        (lambda a: a.sum() / np.size(a), scipy.sparse.csr_array(SMALL)),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_corner(f, x):
    np.testing.assert_allclose(skerry.jit(f)(x), f(x), rtol=1e-15, strict=True)


@pytest.mark.parametrize("ord", [2, 3])
def test_a_norm_has_the_slope_zero_at_zero(ord):
    distances = skerry.grad(lambda x: np.linalg.norm(x[:, None] - x, ord, axis=-1).sum())
    slope = 2 * (np.array([3, 4]) / np.linalg.norm([3, 4], ord)) ** (ord - 1)
    np.testing.assert_allclose(distances(np.array([[0.0, 0], [3, 4]])), [-slope, slope])
    assert not skerry.grad(np.std)(np.ones(3)).any()


def test_an_initial_value_ties_as_one_element():
    slopes = skerry.grad(lambda x: x.max(initial=0))(np.array([[0.0, -1], [-1, -1]]))
    np.testing.assert_array_equal(slopes, [[0.5, 0], [0, 0]])


def test_an_extent_that_depends_on_the_data_is_not_squeezed_in_silence():
    squeezed = skerry.jit(lambda x: np.argwhere(x > 0).squeeze())
    np.testing.assert_array_equal(squeezed(np.array([1, 0, 1])), [0, 2], strict=True)
    with pytest.raises(skerry.Error, match="needs an `axis`"):
        squeezed(np.array([1, 0, 0]))


@pytest.mark.parametrize(
    "f, advice",
    [
        (scipy.sparse.coo_array, "use skerry.sparse"),
        (lambda x: np.mean([x, x], axis=0), "np.stack"),
        (lambda x: np.eye(3)[x.argsort()], "skerry.index"),
        (lambda x: skerry.sparse.diags(x), "use diags_array"),
        (lambda x: setattr(skerry.to_sparse(x, "coo"), "data", x), "with_values"),
    ],
)
def test_a_common_misstep_is_told_the_way(f, advice):
    with pytest.raises((TypeError, AttributeError), match=advice):
        skerry.jit(f)(np.arange(3.0))


@pytest.mark.filterwarnings("error")
def test_extents_of_one_are_no_cause_for_a_warning():
    unique = skerry.jit(lambda x: np.unique(x))
    for count in range(8):
        assert len(unique(np.arange(count))) == count


@pytest.mark.parametrize("f", [np.arctan2, np.fmod, np.power])
def test_a_half_operand_of_lower_rank_has_a_gradient(f):
    x, y, step = np.array([[1.25, 2.5], [3.25, 0.5]]), np.array([0.75, 1.5]), 1e-6
    slopes = skerry.grad(lambda y, x: f(x, y).sum())(y.astype(np.float16), x.astype(np.float16))
    assert slopes.dtype == np.float16
    expected = (f(x, y + step) - f(x, y - step)).sum(0) / (2 * step)
    np.testing.assert_allclose(slopes, expected, rtol=1e-2)
