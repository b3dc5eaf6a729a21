// The derivatives of the primitives, which serve every op that has no grad
// maker. Most are linear, and come in pairs that are each other's gradient.

#include "skerry/dialect/rules/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

using skc::Combiner;

/// Undoes `spread(x, map, ...)`, whose map may be in any order.
static Expr collect(Expr g, Axes map, Expr x) {
  if (x.isSparse())
    return sample(isIdentityMap(map, g.getRank())
                      ? g
                      : reduce(g, map, Combiner::Sum, x.getFormat()),
                  x);
  AxisMap named(map);
  llvm::erase(named, unitAxis);
  AxisMap kept = named;
  llvm::sort(kept);
  for (int64_t &axis : named)
    axis = llvm::find(kept, axis) - kept.begin();
  Expr sum = transpose(reduce(g, kept), named);
  return named.size() == map.size() ? sum : reshape(sum, x.getShape());
}

static void addLayoutRules(Rules &rules) {
  rules.linear([](skp::FitOp, Expr g) { return g; });
  rules.linear(
      [](skp::BroadcastOp op, Expr g) { return reduce(g, op.getAxes()); });
  rules.linear([](skp::TransposeOp op, Expr g) {
    return transpose(g, invertPermutationVector(op.getPerm()));
  });
  rules.linear(
      [](skp::ReshapeOp, Expr g, Expr x) { return reshapeLike(g, x); });
  rules.linear([](skp::WindowOp op, Expr g, Expr x) {
    return padLike(g, {op.getStarts(), op.getSteps(), op.getShape()}, x);
  });
  rules.linear([](skp::PadOp op, Expr g, Expr x) {
    return sample(crop(g, {op.getStarts(), op.getSteps(), x.getShape()}), x);
  });
}

/// 1 where x equals `extreme`, and 0 elsewhere. In a tie, these share evenly.
static Expr markWinners(Expr x, Expr extreme) {
  return onValues(x, extreme, [&](Expr values, Expr extremes) {
    Expr rounded = roundToStored(values);
    return compare(rounded, "eq", roundToStored(extremes))
        .castTo(values.getElementType());
  });
}

static Expr giveShare(Expr winners, Expr g, Expr count) {
  return where(winners.castTo(g.getBuilder().getI1Type()), g / count);
}

static Expr reduceGrad(skp::ReduceOp op, Expr g, Expr x) {
  auto back = [&](Expr y) { return spread(y, op.getAxes(), x); };
  if (op.getCombiner() == Combiner::Sum)
    return back(g);
  Expr winners = markWinners(x, back(g.wrap(op))).promote();
  Expr count = reduce(winners, op.getAxes(), Combiner::Sum, g.getFormat());
  return giveShare(winners, back(g).promote(), back(count));
}

// What reaches y[i] in all is t[i] = g[i] + conj(a[i + 1]) · t[i + 1], which is
// a scan from the other end. Then dx = t, and da[i] = t[i] · conj(y[i - 1]).
static Values scanGrad(skp::ScanOp op, Expr g) {
  auto axis = static_cast<int64_t>(op.getAxis());
  Index n = g.getExtent(axis), rest = (n - 1).max(0);
  auto turn = [&](Expr y) { return cropAlong(y, axis, n - 1, n, -1); };
  if (!op.getFactors())
    return {turn(scan(turn(g), {}, axis))};
  Expr next = cropAlong(conj(g.wrap(op.getFactors())), axis, n - 1, rest, -1);
  Expr t = turn(scan(turn(g), padAlong(next, axis, 1, n), axis));
  Expr later =
      cropAlong(t, axis, 1, rest) * conj(cropAlong(g.wrap(op), axis, 0, rest));
  return {t, padAlong(later, axis, 1, n)};
}

static Values contractGrad(skp::ContractOp op, Expr g, Expr a, Expr b) {
  auto toward = [&](Expr x, Axes labels, Expr other, Axes otherLabels) {
    return convert(contract({g, getIdentityMap(g.getRank())},
                            {conj(other), AxisMap(otherLabels)}, labels,
                            x.isSparse() ? Value(x) : Value()),
                   x.getFormat());
  };
  return {toward(a, op.getALabels(), b, op.getBLabels()),
          toward(b, op.getBLabels(), a, op.getALabels())};
}

static Values contractRowsGrad(skp::ContractRowsOp op, Expr g, Expr a, Expr b,
                               Expr pairs) {
  Labelled seed = {g, llvm::to_vector(llvm::seq<int64_t>(1, g.getRank()))};
  Labelled left = {conj(a), AxisMap(op.getALabels())},
           right = {conj(b), AxisMap(op.getBLabels())};
  return {contractRows(seed, right, left.labels, transpose(pairs, {2, 1, 0})),
          contractRows(left, seed, right.labels, transpose(pairs, {1, 0, 2}))};
}

static Values scatterGrad(skp::ScatterOp op, Expr g, Expr x, Expr updates) {
  Cells cells = getCells(op);
  if (op.getCombiner() == Combiner::Sum)
    return {g, gather(g, cells)};
  if (!op.getCombiner() && isSingle(cells))
    return {scatter(g, updates.fill(0), cells, std::nullopt), gather(g, cells)};
  if (!op.getCombiner()) {
    Expr last = findLastWrites(x, cells);
    return {selectUnwritten(last, cells.axes, g, g.scalar(0)),
            gatherLastWrites(g, last, cells.axes, updates.getShape())};
  }
  Expr out = g.wrap(op), kept = markWinners(x, out).promote();
  Expr written = markWinners(updates, gather(out, cells)).promote();
  Expr count = scatter(kept, written, cells, Combiner::Sum);
  Expr share = giveShare(count, g.promote(), count);
  Type i1 = g.getBuilder().getI1Type();
  return {where(kept.castTo(i1), share),
          where(written.castTo(i1), gather(share, cells))};
}

static void addPatternRules(Rules &rules) {
  rules.linear([](skp::ValuesOp, Expr g, Expr x) { return withValues(x, g); });
  rules.linear([](skp::WithValuesOp, Expr g) { return getValues(g); });
  rules.linear([](skp::WithBlocksOp, Expr g) { return getValues(g); });
  rules.linear([](skp::SampleOp op, Expr g, Expr x) {
    return collect(g, op.getAxes(), x);
  });
  rules.linear([](skp::ConvertOp, Expr g, Expr x) { return sample(g, x); });
  rules.linear(
      [](skp::AssembleOp op, Expr g) { return lookUp(g, op.getIndices()); });
  rules.linear([](skp::LookupOp op, Expr g, Expr x) {
    return sample(assemble(g, op.getIndices(), x.getShape(), x.getFormat()), x);
  });
}

void skerry::addPrimitiveRules(Rules &rules) {
  addLayoutRules(rules);
  addPatternRules(rules);
  rules.linear(
      [](skp::ReduceOp op, Expr g, Expr x) { return reduceGrad(op, g, x); },
      [](skp::ReduceOp op) { return op.getCombiner() == Combiner::Sum; });
  rules.linear([](skp::ScanOp op, Expr g) { return scanGrad(op, g); },
               [](skp::ScanOp op) { return !op.getFactors(); });
  rules.grad([](skp::ContractOp op, Expr g, Expr a, Expr b) {
    return contractGrad(op, g, a, b);
  });
  rules.grad([](skp::ContractRowsOp op, Expr g, Expr a, Expr b, Expr pairs) {
    return contractRowsGrad(op, g, a, b, pairs);
  });
  rules.linear([](skp::GatherOp op, Expr g, Expr x) {
    return scatter(full(g.getBuilder(), x.getShape(), g.getElementType(), 0), g,
                   getCells(op), Combiner::Sum);
  });
  rules.linear([](skp::ScatterOp op, Expr g, Expr x,
                  Expr updates) { return scatterGrad(op, g, x, updates); },
               [](skp::ScatterOp op) {
                 return op.getCombiner().value_or(Combiner::Sum) ==
                        Combiner::Sum;
               });
}
