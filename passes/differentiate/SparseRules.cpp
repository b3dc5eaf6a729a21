// The derivatives of sparse construction and of the products.

#include "skerry/passes/differentiate/Rules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace skerry;

template <typename... OpTs>
static void addSamplingRules(Rules &rules) {
  (rules.grad([](OpTs, Expr g, Expr x) { return g.sampleAt(x); }), ...);
}

static void addConstructionRules(Rules &rules) {
  addSamplingRules<ToDenseOp, ToSparseOp, MaskAsOp, skc::SampleOp>(rules);
  rules.grad(
      [](ValuesOp, Expr g, Expr x) { return x.apply<WithValuesOp>(Value(g)); });
  rules.grad([](WithValuesOp, Expr g) {
    return Values{Value(), g.apply<ValuesOp>()};
  });
  rules.grad([](FromCooOp op, Expr g) {
    return Values{Value(), g.apply<skc::LookupOp>(op.getIndices())};
  });
  rules.grad([](skc::LookupOp op, Expr g, Expr x) {
    ImplicitLocOpBuilder &b = g.getBuilder();
    Values extents;
    for (int64_t axis = 0; axis < x.getRank(); ++axis)
      if (x.getType().isDynamicDim(axis))
        extents.push_back(tensor::DimOp::create(b, Value(x), axis));
    return g
        .wrap(FromCooOp::create(b, x.getType(), op.getIndices(), g, extents))
        .sampleAt(x);
  });
}

/// Swaps the last two axes.
static Expr flip(Expr x) {
  if (Format::of(x.getType()).denseDims > 0) {
    ImplicitLocOpBuilder &b = x.getBuilder();
    Attribute plain = Format{SKERRY_COO, b.getI64Type()}.getEncoding();
    x = x.wrap(ToSparseOp::create(b, x.getType().cloneWithEncoding(plain), x));
  }
  SmallVector<int64_t> perm = llvm::to_vector(llvm::seq(x.getRank()));
  std::swap(perm.end()[-1], perm.end()[-2]);
  return x.apply<TransposeOp>(perm);
}

static Expr matmul(Expr a, Expr b) { return a.apply<MatmulOp>(Value(b)); }

/// a·b in the format of `like`, and only at its pattern.
static Expr matmulAt(Expr a, Expr b, Expr like) {
  return like.isSparse() ? a.apply<MaskedMatmulOp>(Value(b), Value(like))
                         : matmul(a, b);
}

static Values matvecGrad(Expr g, Expr a, Expr b) {
  Expr spread =
      a.apply<ReduceSumGradOp>(Value(g), ArrayRef<int64_t>(-1), false);
  // A static extent of 1 would stretch, so the two are given one type.
  Expr vector = b.apply<ToDenseOp>();
  vector = vector.fit(vector.getType().clone(a.getType().getShape().back()));
  Expr db = (spread * conj(a))
                .apply<ReduceSumOp>(llvm::to_vector(llvm::seq(a.getRank() - 1)),
                                    /*keep_dim=*/false);
  return {spread * conj(vector), db.sampleAt(b)};
}

static void addProductRules(Rules &rules) {
  rules.grad([](MatmulOp, Expr g, Expr a, Expr b) {
    if (b.getRank() == 1)
      return matvecGrad(g, a, b);
    return Values{matmulAt(g, flip(conj(b)), a), matmulAt(flip(conj(a)), g, b)};
  });
  // Kernels walk the rows of the sparse operand, so that comes first.
  rules.composite([](MatmulOp, Expr a, Expr b) {
    if (!b.isSparse())
      return Values();
    if (b.getRank() > 1)
      return Values{flip(matmul(flip(b), flip(a)))};
    Expr row = b.apply<ReshapeOp>(ArrayRef<int64_t>{1, -1});
    return Values{matmul(row, flip(a)).apply<ReshapeOp>(ArrayRef<int64_t>(-1))};
  });
  rules.grad([](MaskedMatmulOp, Expr g, Expr a, Expr b) {
    return Values{matmul(g, flip(conj(b))), flip(matmul(flip(g), conj(a)))};
  });
}

/// The sum of each row of x, wherever that row stores a value.
static Expr spreadRowSums(Expr x) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  SmallVector<int64_t> shape(x.getType().getShape());
  shape.back() = 1;
  // COO may have far more rows than entries.
  RankedTensorType type = x.getType().clone(shape);
  if (Format::of(type).kind != SKERRY_COO)
    type = type.dropEncoding();
  auto sums = ReduceSumOp::create(b, type, x, ArrayRef<int64_t>(-1),
                                  /*keep_dim=*/true);
  return x.applyLike<ReduceSumGradOp>(sums, sums.getResult());
}

static void addSoftmaxRules(Rules &rules) {
  rules.grad([](SoftmaxOp op, Expr g) {
    Expr out = g.wrap(op).promote();
    return out * (g.promote() - spreadRowSums(g.promote() * out));
  });
  rules.grad([](LogSoftmaxOp op, Expr g) {
    return g.promote() -
           g.wrap(op).promote().apply<ExpOp>() * spreadRowSums(g.promote());
  });
}

void skerry::addSparseRules(Rules &rules) {
  addConstructionRules(rules);
  addProductRules(rules);
  addSoftmaxRules(rules);
}
