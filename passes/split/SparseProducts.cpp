// Products of two sparse tensors. Both, and the result, are first made matrices
// or batches of them.

#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// How a tensor's axes make up those of a matrix.
struct Grouping {
  AxisMap getOrder() const {
    return llvm::to_vector(llvm::concat<const int64_t>(batch, rows, columns));
  }

  AxisMap batch, rows, columns;
};

class MatrixProduct {
public:
  template <typename OpT>
  MatrixProduct(Splitter &b, OpT op);

  /// True on the result's pattern. `mask` is that of a matrix, or null.
  SplitTensor findCells(Format format, Value mask);
  /// Its values on the pattern of `like`.
  Value compute(const SplitTensor &like);
  SplitTensor asResultMatrix(const SplitTensor &x) {
    return asMatrix(x, getIdentityMap(rank), result);
  }

private:
  Values getMatrixShape(const Grouping &groups) const;
  SplitTensor asMatrix(SplitTensor x, ArrayRef<int64_t> labels,
                       const Grouping &groups);

  SplitTensor left, right;
  Splitter &b;
  int64_t rank;
  /// By label.
  Values extents;
  Grouping result;
};
} // namespace

template <typename OpT>
MatrixProduct::MatrixProduct(Splitter &b, OpT op)
    : left(b.get(op.getA())), right(b.get(op.getB())), b(b),
      rank(op.getType().getRank()), extents(b.getShape(op)) {
  ArrayRef<int64_t> first = op.getALabels(), second = op.getBLabels();
  // The one that has the result's last axis goes on the right.
  if (llvm::is_contained(first, rank - 1) &&
      !llvm::is_contained(second, rank - 1) && rank > 1) {
    std::swap(left, right);
    std::swap(first, second);
  }
  extents = addSummedExtents(extents, first, left.shape);
  AxisMap summed = filter(first, getIdentityMap(rank), /*has=*/false);
  for (int64_t label : llvm::seq(rank))
    (!llvm::is_contained(second, label)  ? result.rows
     : !llvm::is_contained(first, label) ? result.columns
                                         : result.batch)
        .push_back(label);
  left = asMatrix(left, first, {result.batch, result.rows, summed});
  right = asMatrix(right, second, {result.batch, summed, result.columns});
}

Values MatrixProduct::getMatrixShape(const Grouping &groups) const {
  Values shape;
  for (const AxisMap &group : {groups.batch, groups.rows, groups.columns})
    shape.push_back(b.multiply(mapShape(b, group, extents)));
  if (groups.batch.empty())
    shape.erase(shape.begin());
  return shape;
}

SplitTensor MatrixProduct::asMatrix(SplitTensor x, ArrayRef<int64_t> labels,
                                    const Grouping &groups) {
  // As COO, a transpose pays nothing for its empty rows.
  x = transposeSparse(b, reblock(b, x, 0), locate(labels, groups.getOrder()),
                      SKERRY_COO);
  if (groups.batch.size() < 2 && groups.rows.size() == 1 &&
      groups.columns.size() == 1)
    return x;
  return reshapeSparse(b, x, getMatrixShape(groups), Format::plainCoo(b));
}

Value MatrixProduct::compute(const SplitTensor &like) {
  SplitTensor cells = asResultMatrix(like);
  Values arrays, lines;
  for (auto [which, x] : llvm::enumerate(std::array{left, right, cells})) {
    auto compact = b.pure<skc::CompactOp>(
        getPatternType({SKERRY_CSR, skc::getFormat(x.pattern).index}),
        b.getI64Type(), left.pattern, right.pattern, cells.pattern, which);
    arrays.push_back(getOffsets(b, compact.getResult(), 1));
    arrays.push_back(getCoordinates(b, compact.getResult(), 1));
    lines.push_back(compact.getExtent());
  }
  Value nnz = getNnz(b, cells.pattern);
  Index terms =
      (b.index(getNnz(b, right.pattern)) / b.index(lines[1]).max(1) + 1) *
      getNnz(b, left.pattern);
  Value values = b.alloc(getElementType(left.values), nnz);
  b.kernel([&] {
    auto op = skc::ProductOp::create(
        b, TypeRange(),
        join(join(values, arrays), {lines[0], lines[2], terms}));
    for (auto [region, x] :
         llvm::zip(op->getRegions(), std::array{left, right})) {
      Block *block = b.createBlock(&region, {}, b.getI64Type(), b.getLoc());
      skc::YieldOp::create(
          b, b.load(x.values, {block->getArgument(0)}).getParts());
    }
  });
  auto moved = Derivation::permute(b, reblock(b, like, 0).pattern,
                                   result.getOrder(), SKERRY_COO);
  return reshapeBuffer(b, gatherRows(b, values, moved.getTargets(b), nnz),
                       getValueExtents(b, like));
}

SplitTensor MatrixProduct::findCells(Format format, Value mask) {
  AxisMap order = result.getOrder();
  Values shape = getMatrixShape(result), grouped = mapShape(b, order, extents);
  bool isDirect = shape == grouped && isIdentityMap(order, rank);
  Format own = isDirect           ? format
               : shape == grouped ? Format{SKERRY_COO, format.index}
                                  : Format::plainCoo(b);
  SplitTensor cells = {shape,
                       b.pure<skc::MultiplyOp>(getPatternType(own),
                                               left.pattern, right.pattern,
                                               mask),
                       shape.size(),
                       {}};
  cells = markEntries(b, cells);
  if (isDirect)
    return cells;
  cells = transposeSparse(b, reshapeSparse(b, cells, grouped, own),
                          invertPermutationVector(order), SKERRY_COO);
  return reshapeSparse(b, cells, cells.shape, format);
}

SplitTensor split::multiplySparse(Splitter &b, skp::ContractOp op) {
  SplitTensor like = b.get(op.getLike());
  return like.withValues(MatrixProduct(b, op).compute(like));
}

SplitTensor split::lower(Splitter &b, skp::MultiplyOp op) {
  MatrixProduct product(b, op);
  Value mask = op.getLike()
                   ? product.asResultMatrix(b.get(op.getLike())).pattern
                   : Value();
  return product.findCells(Format::of(op.getType()), mask);
}
