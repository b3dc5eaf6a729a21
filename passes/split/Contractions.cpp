// contract: a loop for each axis of the result, around a sum of products.

#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

using skc::Combiner;

namespace {
struct Factor {
  bool has(int64_t label) const { return llvm::is_contained(labels, label); }

  SplitTensor tensor;
  AxisMap labels;
};

class Contraction {
public:
  Contraction(Splitter &b, skp::ContractOp op);

  SplitTensor computeDense();
  SplitTensor computeByRows();
  SplitTensor computeAt(const SplitTensor &like);

  bool hasSparseFactor() const { return left.tensor.pattern != nullptr; }

private:
  /// Puts the axes of a factor in ascending order of `place(label)`, and
  /// otherwise of their labels. Fusion drops the copy if it undoes a transpose,
  /// or costs more than reading in place.
  void arrange(Factor &factor, function_ref<int(int64_t)> place);
  /// How many of the result's axes `left` has.
  size_t countRowAxes() const;
  /// One element of the result. `row` is that of a sparse `left`.
  Element sumAt(Indices at, Value row = {});

  Splitter &b;
  /// If one is sparse, it is `left`.
  Factor left, right;
  int64_t rank;
  /// By label.
  Values extents;
  Type element;
  std::optional<Rows> rows;
};
} // namespace

Values split::addSummedExtents(Values extents, ArrayRef<int64_t> labels,
                               ValueRange shape) {
  auto rank = std::ssize(extents);
  for (auto [label, extent] : llvm::zip(labels, shape))
    if (label >= rank) {
      extents.resize(std::max<size_t>(extents.size(), label + 1));
      extents[label] = extent;
    }
  return extents;
}

Contraction::Contraction(Splitter &b, skp::ContractOp op)
    : b(b), left{b.get(op.getA()), AxisMap(op.getALabels())},
      right{b.get(op.getB()), AxisMap(op.getBLabels())},
      rank(op.getType().getRank()),
      extents(addSummedExtents(b.getShape(op), left.labels, left.tensor.shape)),
      element(op.getType().getElementType()) {
  bool leftIsLast = rank > 1 && left.has(rank - 1) && !right.has(rank - 1);
  if (right.tensor.pattern || (!left.tensor.pattern && leftIsLast))
    std::swap(left, right);
  if (!hasSparseFactor())
    return;
  left.tensor = reblock(b, left.tensor, 0);
  arrange(left, [](int64_t) { return 0; });
  rows.emplace(b, left.tensor, countRowAxes());
}

void Contraction::arrange(Factor &factor, function_ref<int(int64_t)> place) {
  AxisMap perm = getIdentityMap(std::ssize(factor.labels));
  llvm::sort(perm, [&](int64_t first, int64_t second) {
    int64_t x = factor.labels[first], y = factor.labels[second];
    return std::pair(place(x), x) < std::pair(place(y), y);
  });
  factor.labels = applyPermutation(factor.labels, perm);
  SplitTensor &x = factor.tensor;
  if (!x.pattern) {
    x = SplitTensor::dense(transposeBuffer(b, x.values, perm));
    return;
  }
  // CSR pays for each row, which the result does only if those are its own.
  bool rowsAreKept = countRowAxes() + 1 == x.sparseRank;
  x = transposeSparse(
      b, x, perm, rowsAreKept ? skc::getFormat(x.pattern).kind : SKERRY_COO);
}

size_t Contraction::countRowAxes() const {
  return llvm::count_if(left.labels, [&](int64_t x) { return x < rank; });
}

Element Contraction::sumAt(Indices at, Value row) {
  if (!hasSparseFactor())
    return b.reduceNest(Indices(extents).drop_front(rank), Combiner::Sum,
                        element, [&](Indices summed) {
                          Values all = join(at, summed);
                          Element x = b.load(left.tensor.values,
                                             applyMap(b, left.labels, all));
                          return x * b.load(right.tensor.values,
                                            applyMap(b, right.labels, all));
                        });
  return b.reduce(rows->getEntries(row), Combiner::Sum, element, [&](Value e) {
    Values all(at);
    for (size_t axis = countRowAxes(); axis < left.labels.size(); ++axis)
      all.push_back(
          b.loadIndex(getCoordinates(b, left.tensor.pattern, axis), e));
    Element x = b.load(left.tensor.values, e);
    return x * b.load(right.tensor.values, applyMap(b, right.labels, all));
  });
}

SplitTensor Contraction::computeDense() {
  return SplitTensor::dense(b.generate(element,
                                       Indices(extents).take_front(rank),
                                       [&](Indices at) { return sumAt(at); }));
}

SplitTensor Contraction::computeByRows() {
  // An entry reads a whole row of the dense factor, which should be contiguous.
  arrange(right, [&](int64_t label) { return !left.has(label); });
  AxisMap order(ArrayRef(left.labels).take_front(countRowAxes()));
  for (int64_t label : right.labels)
    if (!left.has(label))
      order.push_back(label);
  Values shape = mapShape(b, order, extents);
  Indices columns = Indices(shape).drop_front(countRowAxes());
  AxisMap places = invertPermutationVector(order);

  Value product = b.alloc(element, join(rows->getCount(), columns));
  b.kernel([&] {
    b.loop(rows->getCount(), [&](Value row) {
      Values rowAt = rows->locate(row);
      b.nest(columns, [&](Indices column) {
        b.store(sumAt(applyMap(b, places, join(rowAt, column)), row), product,
                join(row, column));
      });
    });
  });
  return SplitTensor::dense(
      transposeBuffer(b, reshapeBuffer(b, product, shape), places));
}

SplitTensor Contraction::computeAt(const SplitTensor &like) {
  // Each entry reads what is summed over, which should be contiguous.
  if (!hasSparseFactor()) {
    arrange(left, [](int64_t) { return 0; });
    arrange(right, [](int64_t) { return 0; });
  }
  // The empty rows of COO cost nothing more, if one factor has them all.
  auto hasAllRows = [&](const Factor &factor) {
    return rank > 1 && llvm::all_of(llvm::seq(rank - 1), [&](int64_t label) {
             return factor.has(label);
           });
  };
  SplitTensor cells = reblock(b, like, 0);
  Value values = b.alloc(element, getValueExtents(b, cells));
  ArrayRef<int64_t> rowLabels =
      ArrayRef(left.labels).take_front(countRowAxes());
  forEachEntry(b, cells, getIdentityMap(rank),
               hasAllRows(left) || hasAllRows(right), [&](const Entry &entry) {
                 Value row;
                 if (hasSparseFactor())
                   row = linearize(b, applyMap(b, rowLabels, entry.coordinates),
                                   mapShape(b, rowLabels, extents));
                 b.store(sumAt(entry.coordinates, row), values, entry.position);
               });
  return like.withValues(reshapeBuffer(b, values, getValueExtents(b, like)));
}

/// A sparse matrix's transpose times a vector, or nothing for another product.
/// A scatter reads the entries in order, which by rows of the transpose would
/// each be on a line of their own.
static std::optional<SplitTensor> computeByScatter(Splitter &b,
                                                   skp::ContractOp op) {
  Factor matrix{b.get(op.getA()), AxisMap(op.getALabels())},
      vector{b.get(op.getB()), AxisMap(op.getBLabels())};
  if (vector.tensor.pattern)
    std::swap(matrix, vector);
  Values shape = b.getShape(op);
  // Of the result's axes, only the matrix's columns may be longer than 1.
  auto isUnit = [&](int64_t label) {
    return label < std::ssize(shape) && skc::isUnit(shape[label]);
  };
  AxisMap labels = vector.labels;
  llvm::erase_if(labels, isUnit);
  Value pattern = matrix.tensor.pattern;
  if (op.getLike() || !pattern || matrix.tensor.sparseRank != 2 ||
      matrix.labels.size() != 2 || matrix.labels[0] < std::ssize(shape) ||
      matrix.labels[1] >= std::ssize(shape) ||
      labels != AxisMap{matrix.labels[0]})
    return std::nullopt;
  // A loop pays for the transpose only once.
  if (auto loop = op->getParentOfType<skc::RepeatOp>();
      loop &&
      !loop.getRegion().isAncestor(
          op->getOperand(isDense(op.getA().getType())).getParentRegion()))
    return std::nullopt;

  Type element = op.getType().getElementType();
  Value factors =
      reshapeBuffer(b, vector.tensor.values, matrix.tensor.shape[0]);
  Value rows = getCoordinates(b, pattern, 0),
        columns = getCoordinates(b, pattern, 1);
  Value sums = b.scatter(
      getComputeType(element),
      {matrix.tensor.shape[1], b.index(1), getNnz(b, pattern),
       [&](Indices) { return b.constant(element, 0); },
       [&](Value entry) -> Value { return b.loadIndex(columns, entry); },
       [&](Indices at) {
         Element x = b.load(matrix.tensor.values, at.front());
         return x * b.load(factors, Value(b.loadIndex(rows, at.front())));
       },
       Combiner::Sum});
  return SplitTensor::dense(castBuffer(b, viewBuffer(b, sums, shape), element));
}

SplitTensor split::lower(Splitter &b, skp::ContractOp op) {
  if (isSparse(op.getA().getType()) && isSparse(op.getB().getType()))
    return multiplySparse(b, op);
  if (std::optional<SplitTensor> product = computeByScatter(b, op))
    return *product;
  Contraction contraction(b, op);
  if (op.getLike())
    return contraction.computeAt(b.get(op.getLike()));
  return contraction.hasSparseFactor() ? contraction.computeByRows()
                                       : contraction.computeDense();
}
