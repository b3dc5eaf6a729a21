// The ops that move elements. On a sparse tensor, each is an op on the pattern,
// the dense op on the blocks, and a gather.

#include "skerry/passes/split/Rules.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

static Parts splitTranspose(Splitter &b, TransposeOp op) {
  Parts x = b.get(op.getX());
  SmallVector<int64_t> perm = normalizeAxes(op.getPerm(), x.shape.size());
  if (!x.pattern)
    return Parts::dense(transposeBuffer(b, x.values, perm));

  SmallVector<int64_t> blockPerm = {0};
  for (int64_t axis : ArrayRef(perm).drop_front(x.sparseRank))
    blockPerm.push_back(axis - x.sparseRank + 1);
  auto moved =
      Derivation::permute(b, x.pattern, ArrayRef(perm).take_front(x.sparseRank),
                          skc::getFormat(x.pattern).kind);
  return {applyPermutation(x.shape, perm), moved.getPattern(), x.sparseRank,
          gatherRows(b, transposeBuffer(b, x.values, blockPerm),
                     moved.getSources(b), getNnz(b, x.pattern))};
}

//===----------------------------------------------------------------------===//
// Reshape
//===----------------------------------------------------------------------===//

/// Requires two shapes to have as many cells. Only what differs is multiplied,
/// since a sparse shape may have more cells than i64 can count.
static void requireSameCount(Splitter &b, Values from, const Values &to) {
  Values rest;
  Index empty = b.index(1).equals(0);
  for (Value extent : to) {
    auto *same = llvm::find(from, extent);
    if (same == from.end()) {
      rest.push_back(extent);
    } else {
      from.erase(same);
      empty = empty | b.index(extent).equals(0);
    }
  }
  Index have = b.multiply(from), want = b.multiply(rest);
  b.require(empty | have.equals(want),
            "cannot reshape extents whose product is {} to ones whose product "
            "is {}",
            {have, want});
}

static Values getReshaped(Splitter &b, Indices source,
                          ArrayRef<int64_t> shape) {
  Values result, rest(source), given;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent == 0)
      result.push_back(std::exchange(rest[axis], b.index(1)));
    else
      result.push_back(extent > 0 ? given.emplace_back(b.index(extent))
                                  : Value());
  }
  auto *inferred = llvm::find(result, Value());
  if (inferred == result.end()) {
    requireSameCount(b, Values(source), result);
    return result;
  }
  Index have = b.multiply(rest), divisor = b.multiply(given).max(1);
  b.require((have % divisor).equals(0),
            "cannot infer the -1, as {} is not a multiple of {}",
            {have, divisor});
  *inferred = have / divisor;
  return result;
}

static Parts splitReshape(Splitter &b, ReshapeOp op) {
  Parts x = b.get(op.getX());
  Values shape = getReshaped(b, x.shape, op.getShape());
  if (!x.pattern)
    return Parts::dense(reshapeBuffer(b, x.values, shape));
  size_t denseDims = x.getBlockShape().size();
  b.requireShape(Indices(shape).take_back(denseDims), x.getBlockShape(),
                 shape.size() - denseDims);
  return reshapeSparse(b, x, shape, Format::of(op.getType()));
}

static Parts splitReshapeGrad(Splitter &b, ReshapeGradOp op) {
  Parts x = b.get(op.getX()), dout = b.get(op.getDout());
  if (op.getShape())
    b.requireShape(dout.shape, getReshaped(b, x.shape, *op.getShape()));
  else
    requireSameCount(b, x.shape, dout.shape);
  if (!x.pattern || !dout.pattern)
    return x.withValues(sample(
        b, Parts::dense(reshapeBuffer(b, densify(b, dout), x.shape)), x));

  // Entries keep their order, so the gradient is sampled where x's would be.
  size_t denseDims = x.getBlockShape().size();
  if (denseDims != dout.getBlockShape().size())
    return x.withValues(sample(b,
                               reshapeSparse(b, reblock(b, dout, 0), x.shape,
                                             {SKERRY_COO, b.getI64Type()}),
                               x));
  b.requireShape(Indices(dout.shape).take_back(denseDims), x.getBlockShape(),
                 dout.shape.size() - denseDims);
  Format format = skc::getFormat(dout.pattern);
  if (format.kind != skc::getFormat(x.pattern).kind)
    format = {SKERRY_COO, b.getI64Type()};
  return x.withValues(sample(b, dout, reshapeSparse(b, x, dout.shape, format)));
}

//===----------------------------------------------------------------------===//
// Reverse and tile
//===----------------------------------------------------------------------===//

static Parts splitReverse(Splitter &b, ReverseOp op) {
  Parts x = b.get(op.getX());
  return Parts::dense(
      b.generate(getElementType(x.values), x.shape, [&](Indices at) {
        Values source(at);
        for (int64_t axis : normalizeAxes(op.getAxes(), x.shape.size()))
          source[axis] = b.index(x.shape[axis]) - 1 - at[axis];
        return b.load(x.values, source);
      }));
}

static Values getTiled(Splitter &b, Indices shape, ArrayRef<int64_t> repeats) {
  Values tiled;
  for (auto [extent, count] : llvm::zip(shape, repeats))
    tiled.push_back(b.multiply({extent, b.index(count)}));
  return tiled;
}

static Parts splitTile(Splitter &b, BroadcastOp op) {
  Parts x = b.get(op.getX());
  // A guard stops a load but not the arithmetic before it, so no period is 0.
  Values periods;
  for (auto [extent, count] : llvm::zip(x.shape, op.getRepeats()))
    periods.push_back(count == 1 ? Value() : b.index(extent).max(1));
  return Parts::dense(
      b.generate(getElementType(x.values),
                 getTiled(b, x.shape, op.getRepeats()), [&](Indices at) {
                   Values source;
                   for (auto [i, period] : llvm::zip(at, periods))
                     source.push_back(period ? b.index(i) % period : i);
                   return b.load(x.values, source);
                 }));
}

static Parts splitTileGrad(Splitter &b, BroadcastGradOp op) {
  Parts x = b.get(op.getX());
  Parts out = {getTiled(b, x.shape, op.getRepeats()), {}, 0, {}};
  Value dout = sample(b, b.get(op.getDout()), out);

  // Each axis becomes two, of which the first counts the tiles.
  Values extents;
  SmallVector<bool> reduced;
  for (auto [extent, count] : llvm::zip(x.shape, op.getRepeats())) {
    extents.append({b.index(count), extent});
    reduced.append({true, false});
  }
  Type element = getElementType(dout);
  Value tiles = b.generate(element, extents, [&](Indices at) {
    Values source;
    for (auto [axis, extent] : llvm::enumerate(x.shape))
      source.push_back(b.index(at[2 * axis]) * extent + at[2 * axis + 1]);
    return b.load(dout, source);
  });
  return Parts::dense(sumBuffer(b, tiles, reduced, element));
}

void split::addShapeRules(Rules &rules) {
  rules.add(splitTranspose);
  rules.add(splitReshape);
  rules.add(splitReshapeGrad);
  rules.add(splitReverse);
  rules.add(splitTile);
  rules.add(splitTileGrad);
}
