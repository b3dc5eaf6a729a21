// reduce, scan, and sample as the reverse of the first. The entries of a sparse
// tensor are mostly put in an order in which those of each result are one
// segment.

#include "skerry/passes/split/Splitter.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// How a smaller tensor lies along the axes of the sparse x.
class Projection {
public:
  Projection(Splitter &b, const SplitTensor &x, ArrayRef<int64_t> map)
      : b(b), x(x), map(map), shape(mapShape(b, map, x.shape)) {
    for (int64_t axis : map)
      if (axis != unitAxis && axis < int64_t(x.sparseRank))
        kept.push_back(axis);
    keepsPlaces = llvm::is_contained(map, unitAxis);
    sparseRank = keepsPlaces ? x.sparseRank : kept.size();
  }

  Value reduceToDense(skc::Combiner combiner);
  SplitTensor reduceToSparse(skc::Combiner combiner, Format format);
  /// The values that the sparse `small` gives the entries of x.
  Value spread(const SplitTensor &small);

private:
  bool combinesEntries() const { return kept.size() < x.sparseRank; }
  bool isInOrder() const { return isIdentityMap(kept, std::ssize(kept)); }
  /// How the smaller tensor's values run along those of x.
  AxisMap getValueMap() const;
  /// Each block of x on its own, and in a type that loses nothing if more is to
  /// be combined.
  Value reduceBlocks(skc::Combiner combiner);
  /// The entries, ordered by the sparse axes that are kept.
  Derivation sort();
  /// The layout of the results, given the `groups` of sorted entries. If no
  /// sparse axis is left, it has a first one of extent 1.
  SplitTensor getLayout(const Derivation &groups);

  Splitter &b;
  SplitTensor x;
  ArrayRef<int64_t> map;
  /// The smaller tensor's shape, and how many of its axes lie along sparse
  /// ones.
  Values shape;
  size_t sparseRank;
  /// The sparse axes of x that it has, and whether the others stay as unit
  /// axes.
  AxisMap kept;
  bool keepsPlaces;
};
} // namespace

AxisMap Projection::getValueMap() const {
  AxisMap values = {0};
  for (int64_t axis : map.drop_front(sparseRank))
    values.push_back(axis == unitAxis ? axis : axis - x.sparseRank + 1);
  return values;
}

Value Projection::reduceBlocks(skc::Combiner combiner) {
  AxisMap values = getValueMap();
  if (isIdentityMap(values, std::ssize(getExtents(x.values))))
    return x.values;
  Type element = getElementType(x.values);
  return reduceBuffer(b, x.values, values, combiner,
                      combinesEntries() ? getComputeType(element) : element);
}

Derivation Projection::sort() {
  AxisMap perm = kept;
  for (int64_t axis : llvm::seq<int64_t>(x.sparseRank))
    if (!llvm::is_contained(kept, axis))
      perm.push_back(axis);
  return Derivation::permute(b, x.pattern, perm, SKERRY_COO);
}

SplitTensor Projection::getLayout(const Derivation &groups) {
  Values cells = mapShape(b, kept, x.shape);
  if (cells.empty())
    cells.push_back(b.index(1));
  SplitTensor layout = {join(cells, Indices(shape).drop_front(sparseRank)),
                        groups.getPattern(),
                        cells.size(),
                        {}};
  if (!keepsPlaces)
    return layout;
  return reshapeSparse(b, layout, shape, skc::getFormat(layout.pattern));
}

Value Projection::reduceToDense(skc::Combiner combiner) {
  Type element = getElementType(x.values);
  if (kept.empty()) {
    AxisMap blocks(sparseRank, unitAxis);
    llvm::append_range(blocks, ArrayRef<int64_t>(getValueMap()).drop_front());
    return reduceBuffer(b, x.values, blocks, combiner, element);
  }
  Value values = reduceBlocks(combiner);
  if (!combinesEntries())
    return densify(b, {shape, x.pattern, sparseRank, values},
                   getIdentity(combiner, element));

  Value cells = b.multiply(Indices(shape).take_front(sparseRank));
  if (isInOrder())
    return reshapeBuffer(b,
                         reduceSegments(b, values,
                                        getOffsets(b, x.pattern, kept.size()),
                                        cells, combiner, element),
                         shape);
  // A scatter reads memory straight through, and needs no sort.
  Value width = b.multiply(getExtents(values).drop_front());
  Value results = combineRows(b, Value(), values, locateEntries(b, x, kept),
                              getNnz(b, x.pattern), cells, width, combiner);
  return castBuffer(b, viewBuffer(b, results, shape), element);
}

SplitTensor Projection::reduceToSparse(skc::Combiner combiner, Format format) {
  Derivation sorted = sort(), groups = sorted;
  Value values = gatherRows(b, reduceBlocks(combiner), sorted.getSources(b),
                            getNnz(b, x.pattern));
  if (combinesEntries()) {
    groups = Derivation::prefix(b, sorted.getPattern(), kept.size());
    values = reduceSegments(b, values, groups.getOffsets(b),
                            getNnz(b, groups.getPattern()), combiner,
                            getElementType(x.values));
  }
  SplitTensor result = getLayout(groups);
  result.values = reshapeBuffer(b, values, getValueExtents(b, result));
  return reshapeSparse(b, reblock(b, result, format.denseDims), shape, format);
}

Value Projection::spread(const SplitTensor &small) {
  if (sparseRank == 0)
    return sampleDense(b, densify(b, small), map, x);
  Derivation sorted = sort(), groups = sorted;
  if (combinesEntries())
    groups = Derivation::prefix(b, sorted.getPattern(), kept.size());
  Value values = sampleValues(b, small, getLayout(groups));
  Value nnz = getNnz(b, x.pattern);
  if (combinesEntries()) {
    // Going by groups lets this share a loop with what reduced them.
    Value offsets = groups.getOffsets(b);
    ValueRange extents = getExtents(values);
    Value repeated =
        b.alloc(getElementType(values), join(nnz, extents.drop_front()));
    b.kernel([&] {
      b.loop(extents.front(), [&](Value group) {
        b.loop({nnz, offsets, group}, [&](Value entry) {
          b.nest(extents.drop_front(), [&](Indices block) {
            b.store(b.load(values, join(group, block)), repeated,
                    join(entry, block));
          });
        });
      });
    });
    values = gatherRows(b, repeated, sorted.getTargets(b), nnz);
  }
  return spreadBuffer(b, values, getValueMap(), getValueExtents(b, x));
}

SplitTensor split::lower(Splitter &b, skp::ReduceOp op) {
  SplitTensor x = b.get(op.getX());
  if (!x.pattern)
    return SplitTensor::dense(reduceBuffer(
        b, x.values, op.getAxes(), op.getCombiner(), getElementType(x.values)));
  Projection projection(b, x, op.getAxes());
  if (isSparse(op.getType()))
    return projection.reduceToSparse(op.getCombiner(),
                                     Format::of(op.getType()));
  return SplitTensor::dense(projection.reduceToDense(op.getCombiner()));
}

SplitTensor split::lower(Splitter &b, skp::SampleOp op) {
  SplitTensor x = b.get(op.getX()), like = b.get(op.getLike());
  if (x.pattern)
    return like.withValues(isIdentityMap(op.getAxes(), std::ssize(like.shape))
                               ? sampleValues(b, x, like)
                               : Projection(b, like, op.getAxes()).spread(x));
  // A reduction to a dense result has gone through the empty rows of COO too.
  bool byRows = skc::getFormat(like.pattern).kind == SKERRY_CSR ||
                (op.getX().getDefiningOp<skp::ReduceOp>() && !x.shape.empty());
  return like.withValues(sampleDense(b, x.values, op.getAxes(), like, byRows));
}

SplitTensor split::lower(Splitter &b, skp::ScanOp op) {
  SplitTensor x = b.get(op.getX());
  size_t axis = op.getAxis();
  Values extents = {b.multiply(Indices(x.shape).take_front(axis)),
                    x.shape[axis],
                    b.multiply(Indices(x.shape).drop_front(axis + 1))};
  Value terms = reshapeBuffer(b, x.values, extents), factors;
  if (op.getFactors())
    factors = reshapeBuffer(b, b.get(op.getFactors()).values, extents);
  Type element = getElementType(terms), wide = element;
  if (isInexact(element))
    wide = isa<ComplexType>(element) ? Type(ComplexType::get(b.getF64Type()))
                                     : b.getF64Type();
  auto next = [&](Indices at, const Element &last) {
    Element term = b.load(terms, at).castTo(wide);
    if (!factors)
      return term + last;
    return select(b.asElement(b.index(at[1]) > 0),
                  term + b.load(factors, at).castTo(wide) * last, term);
  };
  return SplitTensor::dense(
      reshapeBuffer(b, b.scan(element, extents, wide, next), x.shape));
}
