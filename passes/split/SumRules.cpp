// reduce_sum and its gradient. The entries of a sparse tensor are mostly put in
// an order in which each sum is one segment.

#include "skerry/passes/split/Rules.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// What a sum does to the axes of its operand.
class Projection {
public:
  template <typename OpT>
  Projection(Splitter &b, OpT op)
      : b(b), x(b.get(op.getX())), keepDim(op.getKeepDim()),
        reduced(getReducedAxes(op.getAxes(), x.shape.size())) {
    for (auto [axis, extent] : llvm::enumerate(x.shape)) {
      if (!reduced[axis] || keepDim) {
        shape.push_back(reduced[axis] ? b.index(1) : extent);
        axes.push_back(reduced[axis] ? stretched : axis);
      }
      if (axis < x.sparseRank && !reduced[axis])
        kept.push_back(axis);
    }
  }

  Parts sum(RankedTensorType type);
  Parts spread(Parts dout);

private:
  /// The entries, ordered by the sparse axes that are kept.
  Derivation sort(bool toDense);
  /// The layout of the sums, given the `groups` of sorted entries. If no sparse
  /// axis is left, it has a first one of extent 1.
  Parts getLayout(const Derivation &groups);
  size_t getResultSparseRank() const {
    return keepDim ? x.sparseRank : kept.size();
  }
  /// The dense sums of `values`, whose blocks have been summed.
  Value sumUnsorted(Value values, Type element);
  /// Which axes of the values are summed, if `entries` are.
  SmallVector<bool> getReducedValueAxes(bool entries) const;

  Splitter &b;
  Parts x;
  bool keepDim;
  SmallVector<bool> reduced;
  /// The result's shape, and the axis of x that each of its own runs along.
  Values shape;
  AxisMap axes;
  /// The sparse axes that are not summed.
  SmallVector<int64_t> kept;
};
} // namespace

Derivation Projection::sort(bool toDense) {
  SmallVector<int64_t> perm = kept;
  for (size_t axis = 0; axis < x.sparseRank; ++axis)
    if (reduced[axis])
      perm.push_back(axis);
  // CSR pays for each row, which only a dense result does anyway.
  bool rowsAreSums = toDense && kept.size() + 1 == x.sparseRank;
  return Derivation::permute(b, x.pattern, perm,
                             rowsAreSums ? skc::getFormat(x.pattern).kind
                                         : SKERRY_COO);
}

Parts Projection::getLayout(const Derivation &groups) {
  Indices block = Indices(shape).drop_front(getResultSparseRank());
  Values cells;
  for (int64_t axis : kept)
    cells.push_back(x.shape[axis]);
  if (cells.empty())
    cells.push_back(b.index(1));
  Parts layout = {join(cells, block), groups.getPattern(), cells.size(), {}};
  if (!keepDim)
    return layout;
  return reshapeSparse(b, layout, shape, skc::getFormat(layout.pattern));
}

SmallVector<bool> Projection::getReducedValueAxes(bool entries) const {
  SmallVector<bool> flags = {entries};
  llvm::append_range(flags, ArrayRef(reduced).drop_front(x.sparseRank));
  return flags;
}

/// Adds in the order of storage, which reads memory straight through.
Value Projection::sumUnsorted(Value values, Type element) {
  Type type = getComputeType(element);
  Value nnz = getNnz(b, x.pattern);
  Value cells = b.multiply(Indices(shape).take_front(getResultSparseRank()));
  Value width = b.multiply(getExtents(values).drop_front());
  Value targets = locateEntries(b, x, kept);
  values = reshapeBuffer(b, values, {nnz, width});
  Value sums = b.scatter(
      type, cells, width, nnz, /*accumulate=*/true,
      [&](Indices) { return b.constant(type, 0); },
      [&](Value i) -> Value { return b.loadIndex(targets, i); },
      [&](Indices at) { return b.load(values, at); });
  return castBuffer(b, sums, element);
}

Parts Projection::sum(RankedTensorType type) {
  Type element = type.getElementType();
  Value values = castBuffer(b, x.values, element);
  auto asDense = [&](Value sums) {
    return Parts::dense(reshapeBuffer(b, sums, shape));
  };
  if (!x.pattern)
    return asDense(sumBuffer(b, values, reduced, element));
  if (kept.empty() && !isSparse(type))
    return asDense(sumBuffer(b, values, getReducedValueAxes(true), element));

  bool addsEntries = kept.size() < x.sparseRank;
  values = sumBuffer(b, values, getReducedValueAxes(false),
                     addsEntries ? getComputeType(element) : element);
  bool inOrder = llvm::equal(kept, llvm::seq(std::ssize(kept)));
  if (!inOrder && !isSparse(type))
    return asDense(sumUnsorted(values, element));

  Derivation sorted = sort(!isSparse(type)), groups = sorted;
  values = gatherRows(b, values, sorted.getSources(b), getNnz(b, x.pattern));
  if (addsEntries && !isSparse(type)) {
    Value cells = b.multiply(Indices(shape).take_front(getResultSparseRank()));
    return asDense(sumSegments(b, values,
                               getOffsets(b, sorted.getPattern(), kept.size()),
                               cells, element));
  }
  if (addsEntries) {
    groups = Derivation::prefix(b, sorted.getPattern(), kept.size());
    values = sumSegments(b, values, groups.getOffsets(b),
                         getNnz(b, groups.getPattern()), element);
  }

  Parts result = getLayout(groups);
  result.values = reshapeBuffer(b, values, getValueExtents(b, result));
  if (!isSparse(type))
    return Parts::dense(densify(b, result));
  Format format = Format::of(type);
  return reshapeSparse(b, reblock(b, result, format.denseDims), shape, format);
}

Parts Projection::spread(Parts dout) {
  b.requireShape(dout.shape, shape);
  dout.values = castBuffer(b, dout.values, getElementType(x.values));
  if (!dout.pattern || getResultSparseRank() == 0)
    return x.withValues(sampleDense(b, densify(b, dout), axes, x));

  Derivation sorted = sort(/*toDense=*/false);
  auto groups = kept.size() < x.sparseRank
                    ? Derivation::prefix(b, sorted.getPattern(), kept.size())
                    : Derivation::identity(x.pattern);
  Value values = sample(b, dout, getLayout(groups));
  Value nnz = getNnz(b, x.pattern);
  values = gatherRows(b, values, groups.getTargets(b), nnz);
  values = gatherRows(b, values, sorted.getTargets(b), nnz);

  AxisMap blockAxes = {0};
  for (int64_t axis : ArrayRef(axes).drop_front(getResultSparseRank()))
    blockAxes.push_back(axis == stretched ? axis : axis - x.sparseRank + 1);
  return x.withValues(
      spreadBuffer(b, values, blockAxes, getValueExtents(b, x)));
}

void split::addSumRules(Rules &rules) {
  rules.add([](Splitter &b, ReduceSumOp op) {
    return Projection(b, op).sum(op.getType());
  });
  rules.add([](Splitter &b, ReduceSumGradOp op) {
    return Projection(b, op).spread(b.get(op.getDout()));
  });
}
