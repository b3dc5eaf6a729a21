#include "skerry/passes/split/Parts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

skc::PatternType split::getPatternType(Format format) {
  format.denseDims = 0;
  return skc::PatternType::get(format.index.getContext(), format.getEncoding());
}

static skc::MapType getMapType(Format format) {
  return skc::MapType::get(format.index.getContext(),
                           getPatternType(format).getEncoding());
}

static MemRefType getArrayType(Value patternOrMap) {
  return CoreBuilder::getBufferType(skc::getFormat(patternOrMap).index, 1);
}

static Value skipReshapes(Value pattern) {
  while (auto reshape = pattern.getDefiningOp<skc::ReshapeOp>())
    pattern = reshape.getPattern();
  return pattern;
}

/// The permutation that made `pattern`, if one did.
static skc::PermuteOp getPermutation(Value pattern) {
  auto derived = pattern.getDefiningOp<skc::MapPatternOp>();
  return derived ? derived.getMap().getDefiningOp<skc::PermuteOp>() : nullptr;
}

bool split::haveSameEntries(Value a, Value b) {
  return skipReshapes(a) == skipReshapes(b);
}

Value split::getNnz(CoreBuilder &b, Value pattern) {
  pattern = skipReshapes(pattern);
  while (skc::PermuteOp permute = getPermutation(pattern))
    pattern = skipReshapes(permute.getPattern());
  return b.pure<skc::NnzOp>(b.getI64Type(), pattern);
}

Values split::getValueExtents(CoreBuilder &b, const Parts &x) {
  return x.pattern ? join(getNnz(b, x.pattern), x.getBlockShape()) : x.shape;
}

Value split::getCoordinates(CoreBuilder &b, Value pattern, size_t axis) {
  return b.pure<skc::CoordinatesOp>(getArrayType(pattern), pattern, axis);
}

Value split::getOffsets(CoreBuilder &b, Value pattern, size_t axes) {
  return b
      .pure<skc::OffsetsOp>(getArrayType(pattern), b.getI64Type(), pattern,
                            axes)
      .getOffsets();
}

//===----------------------------------------------------------------------===//
// Derivation
//===----------------------------------------------------------------------===//

Derivation::Derivation(CoreBuilder &b, Value map)
    : pattern(
          b.pure<skc::MapPatternOp>(getPatternType(skc::getFormat(map)), map)),
      map(map) {}

Derivation Derivation::permute(CoreBuilder &b, Value pattern,
                               ArrayRef<int64_t> perm, SkerryFormat format) {
  if (isIdentityPermutation(perm))
    return identity(pattern);
  // So the gradient of a transpose lands on the very pattern it came from.
  if (skc::PermuteOp earlier = getPermutation(pattern))
    if (ArrayRef(invertPermutationVector(perm)) == earlier.getPerm())
      return {earlier.getPattern(), earlier, /*backward=*/true};
  return {b, b.pure<skc::PermuteOp>(
                 getMapType({format, skc::getFormat(pattern).index}), pattern,
                 perm)};
}

Derivation Derivation::window(CoreBuilder &b, const Parts &x, Indices starts,
                              Indices shape) {
  shape = shape.take_front(x.sparseRank);
  if (shape == x.getSparseShape())
    return identity(x.pattern);
  return {
      b, b.pure<skc::WindowOp>(getMapType(skc::getFormat(x.pattern)), x.pattern,
                               join(starts.take_front(x.sparseRank), shape))};
}

Derivation Derivation::prefix(CoreBuilder &b, Value pattern, size_t axes) {
  return {b, b.pure<skc::PrefixOp>(
                 getMapType({SKERRY_COO, skc::getFormat(pattern).index}),
                 pattern, axes)};
}

Derivation Derivation::assemble(CoreBuilder &b, Value coordinates,
                                Format format, Indices shape) {
  ValueRange extents = getExtents(coordinates);
  b.requireEqual(extents[0], b.index(std::ssize(shape)),
                 "the rows of the indices and the sparse axes");
  Value wide = b.once("widen", coordinates, [&] {
    return castBuffer(b, coordinates, b.getI64Type());
  });
  return {b,
          b.pure<skc::AssembleOp>(getMapType(format), wide, extents[1], shape)};
}

Value Derivation::getPositions(CoreBuilder &b, bool sources) const {
  if (!map)
    return {};
  if (sources != backward)
    return b.pure<skc::MapSourcesOp>(getArrayType(map), map);
  return b.pure<skc::MapTargetsOp>(getArrayType(map), map);
}

Value Derivation::getSources(CoreBuilder &b) const {
  return getPositions(b, /*sources=*/true);
}

Value Derivation::getTargets(CoreBuilder &b) const {
  return getPositions(b, /*sources=*/false);
}

Value Derivation::getOffsets(CoreBuilder &b) const {
  return b.pure<skc::MapOffsetsOp>(getArrayType(map), b.getI64Type(), map)
      .getOffsets();
}

//===----------------------------------------------------------------------===//
// Changes of format
//===----------------------------------------------------------------------===//

void split::forEachEntry(CoreBuilder &b, const Parts &x,
                         ArrayRef<int64_t> wanted,
                         function_ref<void(Value, Indices)> fill) {
  Values at(x.sparseRank);
  auto visit = [&](Value entry) {
    for (auto [axis, coordinate] : llvm::enumerate(at))
      if (!coordinate && llvm::is_contained(wanted, axis))
        coordinate = b.loadIndex(getCoordinates(b, x.pattern, axis), entry);
    fill(entry, at);
  };
  Value nnz = getNnz(b, x.pattern);
  int64_t last = std::ssize(at) - 1;
  if (skc::getFormat(x.pattern).kind != SKERRY_CSR ||
      llvm::none_of(wanted,
                    [&](int64_t axis) { return axis >= 0 && axis < last; }))
    return b.loop(nnz, visit);

  // CSR stores no row numbers, but a walk over its rows has them for free.
  Value offsets = getOffsets(b, x.pattern, last);
  Value rows = x.shape[0];
  if (last == 2)
    rows = b.pure<arith::MulIOp>(rows, x.shape[1]);
  b.loop(rows, [&](Value row) {
    at[0] = last == 2 ? b.index(row) / x.shape[1] : row;
    if (last == 2)
      at[1] = b.index(row) % x.shape[1];
    b.loop({nnz, offsets, row}, visit);
  });
}

Parts split::reshapeSparse(CoreBuilder &b, const Parts &x, Indices shape,
                           Format format) {
  Parts result = {Values(shape), x.pattern,
                  shape.size() - x.getBlockShape().size(), x.values};
  if (result.getSparseShape() != x.getSparseShape() ||
      getPatternType(format) != x.pattern.getType())
    result.pattern = b.pure<skc::ReshapeOp>(getPatternType(format), x.pattern,
                                            result.getSparseShape());
  return result;
}

Value split::locateEntries(CoreBuilder &b, const Parts &x,
                           ArrayRef<int64_t> axes,
                           function_ref<Value(Value)> base) {
  Value positions = b.alloc(b.getI64Type(), getNnz(b, x.pattern));
  b.kernel([&] {
    forEachEntry(b, x, axes, [&](Value entry, Indices at) {
      Index position = base ? b.index(base(entry)) : b.index(0);
      for (int64_t axis : axes)
        position = position * x.shape[axis] + at[axis];
      b.store(b.asElement(position), positions, entry);
    });
  });
  return positions;
}

Parts split::reblock(CoreBuilder &b, const Parts &x, size_t denseDims) {
  Parts result = x;
  result.sparseRank = x.shape.size() - denseDims;
  if (result.sparseRank == x.sparseRank)
    return x;
  if (result.sparseRank > x.sparseRank) {
    result.pattern = b.pure<skc::ExpandOp>(
        getPatternType({SKERRY_COO, b.getI64Type()}), x.pattern,
        result.getSparseShape().drop_front(x.sparseRank));
  } else {
    auto groups = Derivation::prefix(b, x.pattern, result.sparseRank);
    result.pattern = groups.getPattern();
    Value rows =
        b.multiply(join(getNnz(b, result.pattern),
                        x.getSparseShape().drop_front(result.sparseRank)));
    auto axes =
        llvm::to_vector(llvm::seq<int64_t>(result.sparseRank, x.sparseRank));
    Value targets = locateEntries(b, x, axes, [&](Value entry) {
      return b.loadIndex(groups.getTargets(b), entry);
    });
    result.values = scatterRows(b, x.values, targets, rows);
  }
  result.values = reshapeBuffer(b, result.values, getValueExtents(b, result));
  return result;
}

Parts split::convert(CoreBuilder &b, const Parts &x, Format format) {
  return reshapeSparse(b, reblock(b, x, format.denseDims), x.shape, format);
}

Value split::densify(CoreBuilder &b, const Parts &x) {
  if (!x.pattern)
    return x.values;
  Value cells = b.multiply(x.getSparseShape());
  Value targets =
      locateEntries(b, x, llvm::to_vector(llvm::seq<int64_t>(x.sparseRank)));
  return reshapeBuffer(b, scatterRows(b, x.values, targets, cells), x.shape);
}

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

Value split::sampleDense(CoreBuilder &b, Value x, const AxisMap &map,
                         const Parts &like) {
  if (!like.pattern)
    return spreadBuffer(b, x, map, like.shape);
  Value values = b.alloc(getElementType(x), getValueExtents(b, like));
  b.kernel([&] {
    forEachEntry(b, like, map, [&](Value entry, Indices at) {
      b.nest(like.getBlockShape(), [&](Indices block) {
        b.store(b.load(x, applyMap(b, map, join(at, block))), values,
                join(entry, block));
      });
    });
  });
  return values;
}

/// The values of x at the entries of `like`, which has the same blocks.
static Value align(CoreBuilder &b, const Parts &x, const Parts &like) {
  if (haveSameEntries(x.pattern, like.pattern))
    return x.values;
  auto alignment = b.pure<skc::AlignOp>(getArrayType(x.pattern), b.getI64Type(),
                                        x.pattern, like.pattern);
  Value differ = b.index(alignment.getSame()).equals(0);
  Value same = b.index(alignment.getSame()) > 0;
  Type element = getElementType(x.values);
  return b.generate(element, getValueExtents(b, like), [&](Indices at) {
    Index position = b.loadIndex(alignment.getPositions(), at.front(), differ);
    Element moved = b.loadOr(b.constant(element, 0), x.values,
                             join(Value(position), at.drop_front()),
                             {differ, position >= 0});
    return b.loadOr(moved, x.values, at, same);
  });
}

Value split::sample(CoreBuilder &b, const Parts &x, const Parts &like) {
  b.requireShape(x.shape, like.shape);
  if (!like.pattern)
    return densify(b, x);
  if (!x.pattern)
    return sampleDense(b, x.values,
                       llvm::to_vector(llvm::seq(std::ssize(x.shape))), like);
  return align(b, reblock(b, x, like.getBlockShape().size()), like);
}
