// softmax and log_softmax: their decompositions and derivatives. Each is a few
// passes over the rows, which fusion makes stages of one.

#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

/// The type of a number for each row of x.
static RankedTensorType getRowType(Expr x) {
  RankedTensorType type = x.getType().clone(x.getType().getShape().drop_back());
  // COO may have far more rows than entries.
  bool sparse = x.getFormat().kind == SKERRY_COO && x.getRank() > 1;
  return sparse ? type : type.dropEncoding();
}

/// Each row's number, wherever that row of x stores a value.
static Expr spreadRows(Expr numbers, Expr x) {
  return x.apply<ReduceSumGradOp>(Value(numbers), Axes(-1), /*keep_dim=*/false);
}

static Expr sumRows(Expr x) {
  return x.wrap(ReduceSumOp::create(x.getBuilder(), getRowType(x), Value(x),
                                    Axes(-1), /*keep_dim=*/false));
}

/// x less the greatest value of its row, so that no power of it overflows.
static Expr shiftRows(Expr x) {
  AxisMap rows = getIdentityMap(x.getRank() - 1);
  return x -
         spread(reduce(x, rows, skc::Combiner::Max, Format::of(getRowType(x))),
                rows, x);
}

/// 1 where x stores a value above `bound`, as an `i1`.
static Expr exceeds(Expr x, Scalar bound) {
  return onValues(x, x, [&](Expr values, Expr) { return values > bound; });
}

static Expr unless(Expr condition, Expr x) {
  return onValues(x, condition, [](Expr values, Expr holds) {
    return select(holds, values.scalar(0), values);
  });
}

/// Applies a formula for rows along `axis` of x and y, in a type that is no
/// half one. For rows in a hybrid tensor's blocks, it applies to the dense
/// values.
static Expr along(int64_t axis, Expr x, Expr y,
                  function_ref<Expr(Expr, Expr)> formula) {
  Format format = x.getFormat();
  int64_t fromEnd = axis < 0 ? axis : axis - x.getRank();
  if (fromEnd >= -format.denseDims)
    return onValues(x, y, [&](Expr own, Expr other) {
      return along(fromEnd, own, other, formula);
    });
  if (fromEnd == -1)
    return formula(x.promote(), y.promote());
  AxisMap perm = getIdentityMap(x.getRank());
  std::swap(perm.end()[fromEnd], perm.back());
  // As COO, a transpose pays nothing for its empty rows.
  auto turn = [&](Expr z) {
    if (z.isSparse())
      z = convert(z, {SKERRY_COO, format.denseDims ? z.getBuilder().getI64Type()
                                                   : format.index});
    return transpose(z, perm).promote();
  };
  return transpose(formula(turn(x), turn(y)), perm).sampleAt(x);
}

static Expr softmax(Expr x, Expr) {
  Expr powers = shiftRows(x).apply<ExpOp>();
  return powers / spreadRows(sumRows(powers), x);
}

// The greatest value's power is 1, and adding that to the others' would lose
// their digits. So the sum is formed without it, and goes to log1p.
static Expr logSoftmax(Expr x, Expr) {
  Expr shifted = shiftRows(x);
  Expr greatest = onValues(shifted, shifted,
                           [](Expr values, Expr) { return isZero(values); });
  Expr others = sumRows(unless(greatest, shifted.apply<ExpOp>()));
  Expr ties = sumRows(greatest.castTo(x.getElementType())) + -1;
  return shifted - spreadRows((others + ties).apply<Log1pOp>(), x);
}

// dx = g - softmax(x) · Σg. That cancels for an entry whose softmax is near 1.
// But a row of dx adds up to 0, so that entry is minus the sum of the others.
static Expr logSoftmaxGrad(Expr out, Expr g) {
  Expr shares = out.apply<ExpOp>(), dominant = exceeds(shares, 0.75);
  Expr others = unless(dominant, g - shares * spreadRows(sumRows(g), g));
  return others - where(dominant, spreadRows(sumRows(others), g));
}

void skerry::addSoftmaxRules(Rules &rules) {
  rules.composite(
      [](SoftmaxOp op, Expr x) { return along(op.getAxis(), x, x, softmax); });
  rules.grad([](SoftmaxOp op, Expr dout) {
    return along(op.getAxis(), dout.wrap(op), dout, [](Expr out, Expr g) {
      return out * (g - spreadRows(sumRows(g * out), out));
    });
  });

  rules.composite([](LogSoftmaxOp op, Expr x) {
    return along(op.getAxis(), x, x, logSoftmax);
  });
  rules.grad([](LogSoftmaxOp op, Expr g) {
    return along(op.getAxis(), g.wrap(op), g, logSoftmaxGrad);
  });
}
