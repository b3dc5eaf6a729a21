// The pairs of a convolution, and contractions over them.

#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

SplitTensor split::lower(Splitter &b, skp::ReachOp op) {
  Values shape = b.getShape(op);
  Value pattern = b.pure<skc::ReachOp>(
      getPatternType(Format::of(op.getType())), b.get(op.getLike()).pattern,
      join(b.getNumbers(op.getStencil()), shape));
  return markEntries(b, {shape, pattern, shape.size(), {}});
}

SplitTensor split::lower(Splitter &b, skp::PairsOp op) {
  Value pattern = b.pure<skc::PairsOp>(
      getPatternType(Format::of(op.getType())), b.get(op.getInputs()).pattern,
      b.get(op.getOutputs()).pattern, b.getNumber(op.getTaps()),
      b.getNumbers(op.getStencil()));
  return markEntries(b, {b.getShape(op), pattern, 3, {}});
}

// The loops are in the order of a dense product's: what both factors have, the
// rows, the columns and the terms. So they can run in tiles.
SplitTensor split::lower(Splitter &b, skp::ContractRowsOp op) {
  SplitTensor pairs = b.get(op.getPairs()), left = b.get(op.getA());
  Values extents = b.getShape(op);
  auto rank = std::ssize(extents);
  ArrayRef<int64_t> first = op.getALabels();
  AxisMap second(op.getBLabels());
  extents =
      addSummedExtents(extents, first, ValueRange(left.shape).drop_front());

  AxisMap shared, own;
  for (int64_t label : llvm::seq<int64_t>(1, rank))
    (llvm::is_contained(first, label) && llvm::is_contained(second, label)
         ? shared
         : own)
        .push_back(label);
  std::ranges::sort(own, {}, [&](int64_t label) {
    return std::pair(llvm::is_contained(second, label), label);
  });
  AxisMap order = shared;
  order.insert(own.empty() ? order.begin() : order.end(), 0);
  order.append(own);

  // Each pair reads a whole block of b, whose columns should be contiguous.
  AxisMap perm = getIdentityMap(std::ssize(second));
  std::ranges::sort(perm, {}, [&](int64_t axis) {
    return std::pair(llvm::is_contained(own, second[axis]), axis);
  });
  second = applyPermutation(second, perm);
  for (int64_t &axis : perm)
    ++axis;
  perm.insert(perm.begin(), 0);
  Value right = transposeBuffer(b, b.get(op.getB()).values, perm);

  Type element = op.getType().getElementType();
  Rows rows(b, pairs, 1);
  AxisMap places = invertPermutationVector(order);
  auto sumAt = [&](Indices ordered) {
    Values at = applyMap(b, places, ordered);
    return b.reduce(
        rows.getEntries(at.front()), skc::Combiner::Sum, element,
        [&](Value pair) {
          return b.reduceNest(
              Indices(extents).drop_front(rank), skc::Combiner::Sum, element,
              [&](Indices summed) {
                auto load = [&](Value x, size_t axis,
                                ArrayRef<int64_t> labels) {
                  Value row =
                      b.loadIndex(getCoordinates(b, pairs.pattern, axis), pair);
                  return b.load(
                      x, join(row, applyMap(b, labels, join(at, summed))));
                };
                Element x = load(left.values, 2, first);
                return x * load(right, 1, second);
              });
        });
  };
  return SplitTensor::dense(transposeBuffer(
      b, b.generate(element, mapShape(b, order, extents), sumAt), places));
}
