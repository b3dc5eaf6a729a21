#include "skerry/passes/emit/Pairs.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

/// The bf16 that each f32 holds exactly, as its bits.
static Value narrow(IndexBuilder &b, Value singles) {
  auto type = cast<VectorType>(singles.getType());
  Value halves = vector::BitCastOp::create(
      b, VectorType::get(2 * type.getNumElements(), b.getI16Type()), singles);
  return vector::DeinterleaveOp::create(b, halves).getRes2();
}

Pairs::Pairs(Emitter &e, skc::LoopOp rows, skc::LoopOp terms, Value right)
    : e(e), b(e.getBuilder()), rows(rows), terms(terms),
      lanes(rows.getOnlyLoop().getLanesAttr().getTail()) {
  Operation *product = terms.getYield().getOperand(0).getDefiningOp();
  left = product->getOperand(product->getOperand(0) == right ? 1 : 0);
  int64_t bytes = 2 * terms.getPanelsAttr().getDepth();
  assert(rows.getTilesAttr().getBlock() % lanes == 0 && "a block is squares");
  packedLeft = e.getTask().reserve(bytes * rows.getTilesAttr().getBlock());
  packedRight =
      e.getTask().reserve(bytes * rows.getOnlyLoop().getLanesAttr().getMain());
}

Value Pairs::hasTiny(Value halves, Index count) {
  // From 2^-55 on, no product or sum of products is subnormal.
  constexpr int64_t least = (127 - 55) << 7;
  auto type = VectorType::get(lanes, b.getI16Type());
  auto splat = [&](int16_t bits) -> Value {
    return arith::ConstantOp::create(b, DenseElementsAttr::get(type, bits));
  };
  // Less 1, a zero is the greatest.
  auto step = [&](Index i, ValueRange smallest) {
    Index bits = b.index(LLVM::LoadOp::create(
        b, type, getAddress(b, halves, b.getI16Type(), i), /*alignment=*/2));
    return Values{arith::MinUIOp::create(b, smallest[0],
                                         (bits & splat(INT16_MAX)) - splat(1))};
  };
  Value smallest = e.forEach({b.index(0), count}, lanes, splat(-1), step)[0];
  return vector::ReductionOp::create(b, vector::CombiningKind::OR,
                                     b.index(smallest).within(splat(least)));
}

void Pairs::packLeft(Interval someRows, Interval someTerms) {
  block = someRows;
  panel = someTerms;
  Index count = b.index(panel.end) - panel.begin;
  pitch = count.roundUp(lanes);
  auto getPlace = [&](Index row, Index k) {
    return getAddress(b, packedLeft, b.getI16Type(), row * pitch + k);
  };
  auto put = [&](Index row, Index k, ValueRange singles) {
    LLVM::StoreOp::create(b, narrow(b, singles[0]), getPlace(row, k), 2);
  };
  bool isTransposed = left.getDefiningOp<skc::LoadOp>().getTransposed();
  if (isTransposed)
    e.transpose(left, {rows.getIndex(), block}, {terms.getIndex(), panel},
                panel.end, lanes, rows, put);
  e.forEach(block, 1, [&](Index row) {
    if (!isTransposed)
      e.forVectors(panel, getMasked(b.getContext(), lanes), [&](Lanes k) {
        Emitter::Bindings at = {{rows.getIndex(), {row}},
                                {terms.getIndex(), k}};
        put(row - block.begin, b.index(k.value) - panel.begin,
            e.widen(e.evaluate(left, at, rows).front()));
      });
    e.emitIf((count & 1) > 0, [&] {
      LLVM::StoreOp::create(b, arith::ConstantIntOp::create(b, 0, 16),
                            getPlace(row - block.begin, count));
    });
  });
  leftIsTiny = hasTiny(packedLeft, (b.index(block.end) - block.begin) * pitch);
}

Value Pairs::packRight(Value singles) {
  int64_t width = e.getWidth();
  Type type = e.widen(b.getF32Type());
  Index count = b.index(panel.end) - panel.begin;
  auto load = [&](Index k) -> Value {
    return LLVM::LoadOp::create(b, type, getAddress(b, singles, type, k), 4);
  };
  e.forEach({b.index(0), count}, 2, [&](Index k) {
    Value second = (k + 1 < count)
                       .select(load(k + 1), e.getIdentity(skc::Combiner::Sum,
                                                          b.getF32Type()));
    Value both =
        vector::InterleaveOp::create(b, narrow(b, load(k)), narrow(b, second));
    LLVM::StoreOp::create(
        b, both, getAddress(b, packedRight, b.getI16Type(), k * width), 4);
  });
  return (b.index(hasTiny(packedRight, count.roundUp(2) * width)) | leftIsTiny)
      .equals(b.index(0) < 0);
}

Values Pairs::add(ValueRange tileRows, Index k, ValueRange tile) {
  int64_t width = e.getWidth();
  auto words = VectorType::get(lanes, b.getI32Type());
  auto asPairs = [&](Value bits) -> Value {
    return LLVM::BitcastOp::create(
        b, VectorType::get(2 * lanes, b.getBF16Type()), bits);
  };
  k = k - panel.begin;
  Values after;
  for (auto [row, sums] : llvm::zip(tileRows, tile)) {
    Value word = LLVM::LoadOp::create(
        b, b.getI32Type(),
        getAddress(b, packedLeft, b.getI16Type(),
                   (b.index(row) - block.begin) * pitch + k));
    Value x = asPairs(vector::BroadcastOp::create(b, words, word));
    Value all = sums;
    for (int64_t first = 0; first < width; first += lanes) {
      Value y = asPairs(LLVM::LoadOp::create(
          b, words,
          getAddress(b, packedRight, b.getI16Type(), k * width + 2 * first),
          4));
      Value some = vector::ExtractStridedSliceOp::create(
          b, sums, ArrayRef{first}, ArrayRef{lanes}, ArrayRef<int64_t>{1});
      some = LLVM::CallIntrinsicOp::create(
                 b, some.getType(),
                 b.getStringAttr(rows.getTilesAttr().getPairs()),
                 ValueRange{some, x, y})
                 .getResult(0);
      all = vector::InsertStridedSliceOp::create(b, some, all, ArrayRef{first},
                                                 ArrayRef<int64_t>{1});
    }
    after.push_back(all);
  }
  return after;
}
