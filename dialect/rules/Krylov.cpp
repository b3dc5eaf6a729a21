#include "skerry/dialect/rules/Krylov.h"

#include "skerry/dialect/internal/ControlFlow.h"

using namespace mlir;
using namespace skerry;

using skc::Next;
using skc::Trip;

static Expr getReal(Expr x) { return x.isComplex() ? x.apply<RealOp>() : x; }
/// The real part of uᴴ · v.
static Expr dot(Expr u, Expr v) { return reduce(getReal(conj(u) * v), {}); }
static Expr norm(Expr x) { return dot(x, x).apply<SqrtOp>(); }
static Expr times(Expr real, Expr x) {
  return real.castTo(x.getElementType()) * x;
}
/// x, but 1 in place of 0 or NaN.
static Expr asDivisor(Expr x) { return select(x > 0, x, x.scalar(1)); }
static Index holds(Expr x, StringRef predicate, Expr y) {
  return x.getBuilder().index(toNumber(compare(x, predicate, y)));
}

namespace {
/// What an inner iteration gives for a residual.
struct Cycle {
  Expr correction;
  /// The residual's norm, as the iteration's own recurrences have it.
  Expr estimate;
  Index steps;
};
} // namespace

static Cycle runConjugateGradients(const Iteration &how, Expr residual,
                                   Expr target, Index budget) {
  CheckBuilder &b = residual.getBuilder();
  auto precondition = [&](Expr r) {
    return how.precondition ? how.precondition(r) : r;
  };
  Expr first = precondition(residual);
  Values initial = {b.index(0) < 1, b.index(0), residual.fill(0),
                    residual,       first,      dot(residual, first),
                    norm(residual)};
  auto body = [&](Trip trip) -> Next {
    auto get = [&](int position) { return Expr(b, trip.carried[position]); };
    Expr x = get(2), r = get(3), p = get(4), rho = get(5);
    Expr image = how.multiply(p), step = rho / dot(p, image);
    x = x + times(step, p);
    r = r - times(step, image);
    Expr z = precondition(r), nextRho = dot(r, z), size = norm(r);
    return {{holds(size, "gt", target), trip.index + 1, x, r,
             z + times(nextRho / rho, p), nextRho, size}};
  };
  ValueRange last =
      skc::repeat(b, {budget, initial, {}, /*conditional=*/true}, body)
          .getResults();
  return {{b, last[2]}, {b, last[6]}, b.index(last[1])};
}

static Expr getRow(Expr x, Index row) {
  return gather(x, {{fromNumber(x.getBuilder(), row)}, {0}});
}

static Expr setRow(Expr x, Index row, Expr value) {
  return scatter(x, value, {{fromNumber(x.getBuilder(), row)}, {0}},
                 std::nullopt);
}

/// The sum of the rows of x, each times its weight.
static Expr combineRows(Expr weights, Expr x) {
  return contract({weights, {0}}, {x, {0, 1}}, {1});
}

// Arnoldi's process gives an orthonormal basis V with A·M·V[:j] = V[:j+1]·H.
// Rotations Q make H a triangle R, and the best correction is then
// M·V·R⁻¹·Q[:, 0]·|r|, whose residual has the norm |Q[j, 0]|·|r|. Both Q and
// R⁻¹ are kept whole, so that a step needs no loop over scalars.
static Cycle runGmres(const Iteration &how, Expr residual, Expr target) {
  CheckBuilder &b = residual.getBuilder();
  Type element = residual.getElementType();
  Index n = b.multiply(residual.getShape());
  Index steps = n.min(*how.restart), rows = steps + 1;
  auto flatten = [&](Expr x) { return reshape(x, Value(n)); };
  auto precondition = [&](Expr v) {
    v = reshape(v, residual.getShape()).fit(residual.getType());
    return how.precondition ? how.precondition(v) : v;
  };
  auto getUnit = [&](Index position) {
    return compare(iota(b, rows), "eq", fromNumber(b, position))
        .castTo(element);
  };
  Expr size = norm(residual), zeros = full(b, {rows, rows}, element, 0);
  Values initial = {b.index(0) < 1,
                    setRow(full(b, {rows, n}, element, 0), b.index(0),
                           flatten(residual / size.castTo(element))),
                    setRow(zeros, b.index(0), getUnit(b.index(0))), zeros,
                    size};

  auto body = [&](Trip trip) -> Next {
    Index j = trip.index;
    Expr basis(b, trip.carried[1]), turns(b, trip.carried[2]),
        inverse(b, trip.carried[3]);
    Expr known = cropAlong(basis, 0, 0, j + 1);
    Expr w = flatten(how.multiply(precondition(getRow(basis, j))));
    // Gram-Schmidt against all rows at once is accurate if it is done twice.
    auto project = [&] {
      Expr parts = contract({conj(known), {0, 1}}, {w, {1}}, {0});
      w = w - combineRows(parts, known);
      return parts;
    };
    Expr column = project();
    column = padAlong(column + project(), 0, 0, rows);
    column = contract({turns, {0, 1}}, {column, {1}}, {0});

    Expr below = norm(w), corner = getRow(column, j);
    Expr pivot =
        (dot(corner, corner) + square(below)).apply<SqrtOp>().castTo(element);
    Expr cosine = corner / pivot, sine = below.castTo(element) / pivot;
    Expr upper = getRow(turns, j), lower = getUnit(j + 1);
    Expr last = cosine * lower - sine * upper;
    turns = setRow(setRow(turns, j, conj(cosine) * upper + sine * lower), j + 1,
                   last);
    Expr estimate = getRow(last, b.index(0)).apply<AbsOp>() * size;
    // Each row of `inverse` is a column of R⁻¹.
    return {{holds(estimate, "gt", target),
             setRow(basis, j + 1, w / asDivisor(below).castTo(element)), turns,
             setRow(inverse, j,
                    (getUnit(j) - combineRows(column, inverse)) / pivot),
             estimate}};
  };
  ValueRange last =
      skc::repeat(b, {steps, initial, {}, /*conditional=*/true}, body)
          .getResults();
  Expr first = gather({b, last[2]}, {{fromNumber(b, b.index(0))}, {1}});
  Expr weights = combineRows(times(size, first), {b, last[3]});
  return {precondition(combineRows(weights, {b, last[1]})),
          {b, last[4]},
          b.index(1)};
}

/// A float, as a check's message takes it.
static Value getBits(Expr x) {
  CheckBuilder &b = x.getBuilder();
  return toNumber(x.castTo(b.getF64Type()).bitcastTo(b.getI64Type()));
}

// Rounding makes an iteration's own residual drift from the true one. So cycles
// follow each other until the true one is small, or no longer falls.
Expr skerry::solveIteratively(Expr rhs, Value guess, const Iteration &how) {
  CheckBuilder &b = rhs.getBuilder();
  Type element = rhs.getElementType();
  // The squares of a very large or small right-hand side would be lost.
  Expr largest = reduce(rhs.apply<AbsOp>(), {}, skc::Combiner::Max);
  Expr scale = asDivisor(largest);
  rhs = rhs / scale.castTo(element);
  Expr whole = norm(rhs), start = rhs.fill(0), residual = rhs;
  if (guess) {
    b.requireShape(rhs.wrap(guess).getShape(), rhs.getShape());
    start = where(largest > 0,
                  rhs.wrap(guess).fit(rhs.getType()) / scale.castTo(element));
    residual = rhs - how.multiply(start);
  }
  Expr target = (how.rtol * whole)
                    .apply<MaximumOp>(Value(scale.scalar(how.atol) / scale));
  // Once rounding stops all progress, a third of the digits will do.
  Expr floor = std::cbrt(whole.getElementType().isF64()
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon()) *
               whole;
  Index most =
      how.maxiter ? b.index(*how.maxiter) : b.multiply(rhs.getShape()) * 10;

  Expr size = norm(residual);
  Values initial = {holds(size, "gt", target) & (most > 0),
                    holds(size, "le", target),
                    b.index(0),
                    start,
                    residual,
                    size};
  auto body = [&](Trip trip) -> Next {
    Index steps = b.index(trip.carried[2]);
    Expr x(b, trip.carried[3]), r(b, trip.carried[4]),
        before(b, trip.carried[5]);
    Cycle cycle = how.restart
                      ? runGmres(how, r, target)
                      : runConjugateGradients(how, r, target, most - steps);
    steps = steps + cycle.steps;
    x = x + cycle.correction;
    r = rhs - how.multiplyExactly(x);
    Expr after = norm(r), reached = compare(cycle.estimate, "le", target);
    Expr expected = select(reached, 0.5 * before, before);
    Index isAtFloor = b.index(toNumber(reached)) & holds(after, "le", floor);
    return {{holds(after, "gt", target) & holds(after, "lt", expected) &
                 (steps < most),
             holds(after, "le", target) | isAtFloor, steps, x, r,
             select(after.apply<IsNanOp>(), before, after)}};
  };
  ValueRange last =
      skc::repeat(b, {{}, initial, {}, /*conditional=*/true}, body)
          .getResults();
  b.require(
      last[1],
      Twine("did not converge") +
          (how.isForGradient ? " for its gradient" : "") + ": after {} " +
          (how.restart ? "cycles" : "steps") +
          " the relative residual is {:g}, and {:g} was asked for",
      {last[2], getBits(Expr(b, last[5]) / whole), getBits(target / whole)});
  return times(scale, {b, last[3]});
}
