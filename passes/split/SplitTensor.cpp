#include "skerry/passes/split/SplitTensor.h"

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
  return KernelBuilder::getBufferType(skc::getFormat(patternOrMap).index, 1);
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

Value split::getNnz(KernelBuilder &b, Value pattern) {
  pattern = skipReshapes(pattern);
  while (skc::PermuteOp permute = getPermutation(pattern))
    pattern = skipReshapes(permute.getPattern());
  return b.pure<skc::NnzOp>(b.getI64Type(), pattern);
}

Values split::getValueExtents(KernelBuilder &b, const SplitTensor &x) {
  return x.pattern ? join(getNnz(b, x.pattern), x.getBlockShape()) : x.shape;
}

SplitTensor split::markEntries(KernelBuilder &b, const SplitTensor &x) {
  return x.withValues(fillBuffer(b, b.getI1Type(), getValueExtents(b, x), 1));
}

Value split::getCoordinates(KernelBuilder &b, Value pattern, size_t axis) {
  return b.pure<skc::CoordinatesOp>(getArrayType(pattern), pattern, axis);
}

Value split::getOffsets(KernelBuilder &b, Value pattern, size_t axes) {
  return b
      .pure<skc::OffsetsOp>(getArrayType(pattern), b.getI64Type(), pattern,
                            axes)
      .getOffsets();
}

//===----------------------------------------------------------------------===//
// Derivation
//===----------------------------------------------------------------------===//

Derivation::Derivation(KernelBuilder &b, Value map)
    : pattern(
          b.pure<skc::MapPatternOp>(getPatternType(skc::getFormat(map)), map)),
      map(map) {}

Derivation Derivation::permute(KernelBuilder &b, Value pattern,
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

Derivation Derivation::window(KernelBuilder &b, const SplitTensor &x,
                              Indices starts, Indices shape) {
  shape = shape.take_front(x.sparseRank);
  if (shape == x.getSparseShape())
    return identity(x.pattern);
  return {
      b, b.pure<skc::WindowOp>(getMapType(skc::getFormat(x.pattern)), x.pattern,
                               join(starts.take_front(x.sparseRank), shape))};
}

Derivation Derivation::prefix(KernelBuilder &b, Value pattern, size_t axes) {
  return {b, b.pure<skc::PrefixOp>(
                 getMapType({SKERRY_COO, skc::getFormat(pattern).index}),
                 pattern, axes)};
}

Derivation Derivation::assemble(KernelBuilder &b, Value coordinates,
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

Value Derivation::getPositions(KernelBuilder &b, bool sources) const {
  if (!map)
    return {};
  if (sources != backward)
    return b.pure<skc::MapSourcesOp>(getArrayType(map), map);
  return b.pure<skc::MapTargetsOp>(getArrayType(map), map);
}

Value Derivation::getSources(KernelBuilder &b) const {
  return getPositions(b, /*sources=*/true);
}

Value Derivation::getTargets(KernelBuilder &b) const {
  return getPositions(b, /*sources=*/false);
}

Value Derivation::getOffsets(KernelBuilder &b) const {
  return b.pure<skc::MapOffsetsOp>(getArrayType(map), b.getI64Type(), map)
      .getOffsets();
}

//===----------------------------------------------------------------------===//
// Visiting entries
//===----------------------------------------------------------------------===//

Rows::Rows(KernelBuilder &b, const SplitTensor &x, size_t axes)
    : b(b), shape(Indices(x.shape).take_front(axes)), nnz(getNnz(b, x.pattern)),
      count(b.multiply(shape)),
      offsets(axes > 0 ? split::getOffsets(b, x.pattern, axes) : Value()) {}

Space Rows::getEntries(Value row) const {
  return offsets ? Space(nnz, offsets, row) : Space(nnz);
}

Values Rows::locate(Value row) const { return delinearize(b, row, shape); }

void split::forEachEntry(KernelBuilder &b, const SplitTensor &x,
                         ArrayRef<int64_t> wanted, bool byRows,
                         function_ref<void(const Entry &)> fill) {
  auto visit = [&](Entry entry) {
    entry.coordinates.resize(x.sparseRank);
    for (auto [axis, coordinate] : llvm::enumerate(entry.coordinates))
      if (!coordinate && llvm::is_contained(wanted, int64_t(axis)))
        coordinate =
            b.loadIndex(getCoordinates(b, x.pattern, axis), entry.position);
    fill(entry);
  };
  // CSR stores no row numbers, but a walk over its rows has them for free.
  int64_t last = x.sparseRank - 1;
  if (skc::getFormat(x.pattern).kind == SKERRY_CSR)
    byRows |= llvm::any_of(
        wanted, [&](int64_t axis) { return axis >= 0 && axis < last; });
  if (!byRows) {
    Value nnz = getNnz(b, x.pattern);
    return b.kernel([&] { b.loop(nnz, [&](Value e) { visit({e, {}, {}}); }); });
  }
  Rows rows(b, x, last);
  b.kernel([&] {
    b.loop(rows.getCount(), [&](Value row) {
      Values at = rows.locate(row);
      b.loop(rows.getEntries(row), [&](Value e) { visit({e, at, row}); });
    });
  });
}

Value split::locateEntries(KernelBuilder &b, const SplitTensor &x,
                           ArrayRef<int64_t> axes,
                           function_ref<Value(Value)> base) {
  Value positions = b.alloc(b.getI64Type(), getNnz(b, x.pattern));
  forEachEntry(b, x, axes, /*byRows=*/false, [&](const Entry &entry) {
    Index position = base ? b.index(base(entry.position)) : b.index(0);
    for (int64_t axis : axes)
      position = position * x.shape[axis] + entry.coordinates[axis];
    b.store(b.asElement(position), positions, entry.position);
  });
  return positions;
}

//===----------------------------------------------------------------------===//
// Changes of shape and format
//===----------------------------------------------------------------------===//

SplitTensor split::reshapeSparse(KernelBuilder &b, const SplitTensor &x,
                                 Indices shape, Format format) {
  SplitTensor result = {Values(shape), x.pattern,
                        shape.size() - x.getBlockShape().size(), x.values};
  if (result.getSparseShape() != x.getSparseShape() ||
      getPatternType(format) != x.pattern.getType())
    result.pattern = b.pure<skc::ReshapeOp>(getPatternType(format), x.pattern,
                                            result.getSparseShape());
  return result;
}

SplitTensor split::transposeSparse(KernelBuilder &b, const SplitTensor &x,
                                   ArrayRef<int64_t> perm,
                                   SkerryFormat format) {
  AxisMap blockPerm = {0};
  for (int64_t axis : perm.drop_front(x.sparseRank))
    blockPerm.push_back(axis - x.sparseRank + 1);
  auto moved =
      Derivation::permute(b, x.pattern, perm.take_front(x.sparseRank), format);
  return {applyPermutation(x.shape, perm), moved.getPattern(), x.sparseRank,
          gatherRows(b, transposeBuffer(b, x.values, blockPerm),
                     moved.getSources(b), getNnz(b, x.pattern))};
}

SplitTensor split::reblock(KernelBuilder &b, const SplitTensor &x,
                           size_t denseDims) {
  SplitTensor result = x;
  result.sparseRank = x.shape.size() - denseDims;
  if (result.sparseRank == x.sparseRank)
    return x;
  if (result.sparseRank > x.sparseRank) {
    result.pattern =
        b.pure<skc::ExpandOp>(getPatternType(Format::plainCoo(b)), x.pattern,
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

SplitTensor split::convertSparse(KernelBuilder &b, const SplitTensor &x,
                                 Format format) {
  return reshapeSparse(b, reblock(b, x, format.denseDims), x.shape, format);
}

Value split::densify(KernelBuilder &b, const SplitTensor &x, Scalar border) {
  Value cells = b.multiply(x.getSparseShape());
  Value targets = locateEntries(b, x, getIdentityMap(x.sparseRank));
  return reshapeBuffer(b, scatterRows(b, x.values, targets, cells, border),
                       x.shape);
}

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

Value split::sampleDense(KernelBuilder &b, Value x, ArrayRef<int64_t> map,
                         const SplitTensor &like, bool byRows) {
  // A number for each row is read by the row's own number, as it was written.
  byRows &= isIdentityMap(map, like.sparseRank - 1);
  if (byRows)
    x = reshapeBuffer(b, x,
                      Value(b.multiply(like.getSparseShape().drop_back())));
  Value values = b.alloc(getElementType(x), getValueExtents(b, like));
  forEachEntry(b, like, map, byRows, [&](const Entry &entry) {
    b.nest(like.getBlockShape(), [&](Indices block) {
      Values at = byRows ? Values{entry.row}
                         : applyMap(b, map, join(entry.coordinates, block));
      b.store(b.load(x, at), values, join(entry.position, block));
    });
  });
  return values;
}

/// The values of x at the entries of `like`, which has the same blocks.
static Value align(KernelBuilder &b, const SplitTensor &x,
                   const SplitTensor &like) {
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

Value split::sampleValues(KernelBuilder &b, const SplitTensor &x,
                          const SplitTensor &like) {
  if (!x.pattern)
    return sampleDense(b, x.values, getIdentityMap(std::ssize(x.shape)), like);
  return align(b, reblock(b, x, like.getBlockShape().size()), like);
}
