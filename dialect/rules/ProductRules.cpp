// matmul and masked_matmul: their decompositions and derivatives.

#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

/// Checks the operands of a product, and computes it where `like` says.
static Expr multiplyChecked(Expr a, Expr b, Value like = {}) {
  CheckBuilder &builder = a.getBuilder();
  int64_t rank = a.getRank(), summed = rank;
  bool vector = b.getRank() == 1;
  AxisMap result = getIdentityMap(vector ? rank - 1 : rank);
  Labelled left = {a, getIdentityMap(rank)}, right = {b, {summed}};
  left.labels.back() = summed;
  if (!vector) {
    right.labels = result;
    right.labels[rank - 2] = summed;
  }
  builder.requireEqual(a.getExtent(rank - 1),
                       b.getExtent(vector ? 0 : rank - 2),
                       "the columns of a and the rows of b");
  if (b.getRank() == 3)
    builder.requireEqual(a.getExtent(0), b.getExtent(0), "the batch sizes");
  if (like)
    builder.requireShape(join(ArrayRef<Value>(a.getShape()).drop_back(),
                              Value(b.getExtent(rank - 1))),
                         a.wrap(like).getShape());
  return contract(left, right, result, like);
}

/// Swaps the last two axes.
static Expr flip(Expr x) {
  if (Format::of(x.getType()).denseDims > 0) {
    CheckBuilder &b = x.getBuilder();
    Attribute plain = Format::plainCoo(b).getEncoding();
    x = x.wrap(ToSparseOp::create(b, x.getType().cloneWithEncoding(plain), x));
  }
  SmallVector<int64_t> perm = llvm::to_vector(llvm::seq(x.getRank()));
  std::swap(perm.end()[-1], perm.end()[-2]);
  return x.apply<TransposeOp>(perm);
}

static Expr matmul(Expr a, Expr b) { return a.apply<MatmulOp>(Value(b)); }

/// a·b in the format of `like`, and only at its pattern.
static Expr matmulAt(Expr a, Expr b, Expr like) {
  if (like.isSparse())
    return a.apply<MaskedMatmulOp>(Value(b), Value(like));
  Expr product = matmul(a, b);
  return product.isSparse() ? product.apply<ToDenseOp>() : product;
}

static Values matvecGrad(Expr g, Expr a, Expr b) {
  g = g.isSparse() ? g.apply<ToDenseOp>() : g;
  Expr spread =
      a.apply<ReduceSumGradOp>(Value(g), ArrayRef<int64_t>(-1), false);
  // A static extent of 1 would stretch, so the two are given one type.
  Expr vector = b.apply<ToDenseOp>();
  vector = vector.fit(vector.getType().clone(a.getType().getShape().back()));
  Expr db = a.getRank() == 2
                ? matmul(flip(conj(a)), g)
                : (spread * conj(a))
                      .apply<ReduceSumOp>(Axes{0, 1}, /*keep_dim=*/false);
  return {spread * conj(vector), db.sampleAt(b)};
}

void skerry::addProductRules(Rules &rules) {
  rules.composite(
      [](MatmulOp, Expr a, Expr b) { return multiplyChecked(a, b); });
  rules.grad([](MatmulOp, Expr g, Expr a, Expr b) {
    if (b.getRank() == 1)
      return matvecGrad(g, a, b);
    return Values{matmulAt(g, flip(conj(b)), a), matmulAt(flip(conj(a)), g, b)};
  });

  rules.composite([](MaskedMatmulOp, Expr a, Expr b, Expr mask) {
    return multiplyChecked(a, b, mask);
  });
  rules.grad([](MaskedMatmulOp, Expr g, Expr a, Expr b) {
    return Values{matmulAt(g, flip(conj(b)), a), matmulAt(flip(conj(a)), g, b)};
  });
}
