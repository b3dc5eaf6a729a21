// What the primitives' types and attributes must say.

#include "skerry/dialect/primitive/Ops.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skp;

static int64_t getRank(Value tensor) { return getTensorType(tensor).getRank(); }
static Format getFormat(Value tensor) { return Format::of(tensor.getType()); }
static int64_t getSparseRank(Value sparse) {
  return getRank(sparse) - getFormat(sparse).denseDims;
}

/// Fails at the first rule that does not hold, with what `op` needs.
static LogicalResult
check(Operation *op, std::initializer_list<std::pair<bool, StringRef>> rules) {
  for (auto [holds, need] : rules)
    if (!holds)
      return op->emitOpError("needs ") << need;
  return success();
}

/// The axes that a map names, in its order.
static AxisMap getNamed(ArrayRef<int64_t> map) {
  return llvm::filter_to_vector(map,
                                [](int64_t axis) { return axis != unitAxis; });
}

static bool ascends(ArrayRef<int64_t> axes, int64_t rank) {
  return llvm::is_sorted(axes) && llvm::adjacent_find(axes) == axes.end() &&
         (axes.empty() || (axes.front() >= 0 && axes.back() < rank));
}

static bool areDistinct(AxisMap axes, int64_t rank) {
  llvm::sort(axes);
  return ascends(axes, rank);
}

static bool isAscendingMap(ArrayRef<int64_t> map, Value small, Value large) {
  return std::ssize(map) == getRank(small) &&
         ascends(getNamed(map), getRank(large));
}

/// Whether a map has no unit axis, or else keeps every axis in its place.
static bool suitsPatterns(ArrayRef<int64_t> map, int64_t rank) {
  return !llvm::is_contained(map, unitAxis) ||
         llvm::all_of_zip(map, llvm::seq(rank), [](int64_t axis, int64_t own) {
           return axis == own || axis == unitAxis;
         });
}

static bool isOn(Value result, Value like) {
  return like ? getRank(result) == getRank(like) &&
                    getFormat(result) == getFormat(like)
              : !isSparse(result.getType());
}

static bool hasBlocksOf(Value values, Value sparse) {
  return getRank(values) == 1 + getFormat(sparse).denseDims;
}

static bool canCombine(std::optional<skc::Combiner> combiner, Value x) {
  Type element = getElementTypeOrSelf(x);
  return combiner.value_or(skc::Combiner::Sum) == skc::Combiner::Sum ||
         isa<FloatType>(element) ||
         (element.isSignlessInteger() && !element.isInteger(1));
}

LogicalResult ExtentOp::verify() {
  std::optional<uint64_t> axis = getAxis();
  return check(*this, {{axis ? *axis < uint64_t(getRank(getX()))
                             : isSparse(getX().getType()),
                        "an axis of x, or a sparse x"}});
}

LogicalResult ConstantOp::verify() {
  auto integer = dyn_cast<IntegerType>(getType().getElementType());
  return check(*this, {{getType().getRank() == 0, "a result of rank 0"},
                       {!integer || getValue().fits(integer),
                        "a value that fits its type"}});
}

LogicalResult FitOp::verify() {
  return check(*this, {{areCompatible(getX().getType(), getType()),
                        "types that differ only in how static they are"}});
}

LogicalResult BroadcastOp::verify() {
  return check(
      *this,
      {{std::ssize(getShape()) == getRank(*this), "an extent for each axis"},
       {isAscendingMap(getAxes(), getX(), *this), "an axis map that ascends"}});
}

LogicalResult TransposeOp::verify() {
  int64_t rank = getRank(getX());
  if (failed(check(*this, {{std::ssize(getPerm()) == rank &&
                                areDistinct(AxisMap(getPerm()), rank),
                            "a permutation of the axes"}})))
    return failure();
  int64_t leading = getSparseRank(getX());
  return check(
      *this, {{getRank(*this) == rank && getFormat(*this) == getFormat(getX()),
               "a result of the rank and the format of x"},
              {areDistinct(AxisMap(getPerm().take_front(leading)), leading),
               "the sparse axes to stay first"}});
}

LogicalResult ReshapeOp::verify() {
  return check(
      *this,
      {{std::ssize(getShape()) == getRank(*this), "an extent for each axis"},
       {isSparse(getType()) == isSparse(getX().getType()) &&
            getFormat(*this).denseDims == getFormat(getX()).denseDims,
        "a result with the blocks of x"}});
}

template <typename OpT>
static LogicalResult verifyWindow(OpT op) {
  size_t rank = getRank(op.getX());
  return check(
      op, {{llvm::all_equal({rank, size_t(getRank(op)), op.getStarts().size(),
                             op.getSteps().size(), op.getShape().size()}),
            "a start, a step and an extent for each axis"},
           {!isSparse(op.getType()) ||
                llvm::all_of(op.getSteps(),
                             [](Value step) { return isOneInteger(step); }),
            "steps of 1 for a sparse result"}});
}

LogicalResult WindowOp::verify() {
  if (failed(verifyWindow(*this)))
    return failure();
  return check(*this, {{getFormat(*this) == getFormat(getX()),
                        "a result in the format of x"}});
}

LogicalResult PadOp::verify() {
  if (failed(verifyWindow(*this)))
    return failure();
  auto integer = dyn_cast<IntegerType>(getType().getElementType());
  return check(
      *this,
      {{isOn(*this, getLike()), "a result in the format of like"},
       {getLike() ? getBorder().toDouble() == 0 : !isSparse(getX().getType()),
        "a dense x, or a like and a border of 0"},
       {!integer || getBorder().fits(integer), "a border that fits its type"}});
}

LogicalResult ReduceOp::verify() {
  bool sparse = isSparse(getX().getType());
  return check(
      *this,
      {{isAscendingMap(getAxes(), *this, getX()), "an axis map that ascends"},
       {sparse ? suitsPatterns(getAxes(), getRank(getX()))
               : !isSparse(getType()),
        "an axis map and a result that suit the format of x"},
       {canCombine(getCombiner(), getX()), "floats or signed integers"}});
}

LogicalResult ScanOp::verify() {
  RankedTensorType type = getTensorType(getX());
  return check(*this,
               {{getAxis() < uint64_t(type.getRank()) &&
                     getRank(*this) == type.getRank(),
                 "an axis of x, and a result of its rank"},
                {!getFactors() || areCompatible(getFactors().getType(), type),
                 "factors of the type of x"}});
}

LogicalResult OrderOp::verify() {
  return check(*this,
               {{getRank(getX()) > 0 && getRank(*this) == getRank(getX()),
                 "rows, and a result of the rank of x"}});
}

/// The first `bare` axes of the operands have no labels, and those of the
/// result are in neither.
template <typename OpT>
static LogicalResult verifyLabels(OpT op, int64_t bare = 0) {
  ArrayRef<int64_t> a = op.getALabels(), b = op.getBLabels();
  int64_t rank = getRank(op), count = rank;
  for (int64_t label : a)
    count += label >= rank;
  bool complete = llvm::all_of(llvm::seq(count), [&](int64_t label) {
    int64_t uses = llvm::count(a, label) + llvm::count(b, label);
    return label<bare ? uses == 0 : uses>(label >= rank);
  });
  return check(
      op,
      {{std::ssize(a) + bare == getRank(op.getA()) &&
            std::ssize(b) + bare == getRank(op.getB()) && rank >= bare &&
            areDistinct(AxisMap(a), count) && areDistinct(AxisMap(b), count),
        "a label of its own for each axis of an operand"},
       {complete,
        "each label of the result in an operand, and the rest in both"}});
}

LogicalResult ContractOp::verify() {
  if (failed(verifyLabels(*this)))
    return failure();
  bool first = isSparse(getA().getType()), second = isSparse(getB().getType());
  return check(*this,
               {{getLike() || !first || !second, "a dense operand, or a like"},
                {first || second || isInexact(getType()),
                 "a sparse operand, or floats or complex numbers"},
                {isOn(*this, getLike()), "a result in the format of like"}});
}

LogicalResult MultiplyOp::verify() {
  if (failed(verifyLabels(*this)))
    return failure();
  return check(*this, {{getFormat(*this).denseDims == 0 &&
                            (!getLike() || isOn(*this, getLike())),
                        "a result with no blocks, in the format of any like"}});
}

LogicalResult ContractRowsOp::verify() {
  if (failed(verifyLabels(*this, /*bare=*/1)))
    return failure();
  return check(*this,
               {{getRank(getPairs()) == 3 && getSparseRank(getPairs()) == 3,
                 "pairs of three sparse axes"}});
}

static LogicalResult verifyStencil(Operation *op, ValueRange stencil,
                                   Value outputs) {
  int64_t rank = getSparseRank(op->getOperand(0));
  Format format = getFormat(op->getResult(0));
  return check(
      op, {{getSparseRank(outputs) == rank && std::ssize(stencil) == 4 * rank,
            "grids of one sparse rank, and four numbers for each axis"},
           {format.kind == SKERRY_COO && format.denseDims == 0,
            "a COO result with no blocks"}});
}

LogicalResult ReachOp::verify() {
  if (failed(verifyStencil(*this, getStencil(), *this)))
    return failure();
  return check(*this,
               {{std::ssize(getShape()) == getRank(*this) &&
                     getFormat(*this).index == getFormat(getLike()).index,
                 "an extent for each axis, and the index type of like"}});
}

LogicalResult PairsOp::verify() {
  if (failed(verifyStencil(*this, getStencil(), getOutputs())))
    return failure();
  return check(*this,
               {{getRank(*this) == 3 && getFormat(*this).index.isInteger(64),
                 "a result of rank 3, with i64 indices"}});
}

LogicalResult SolveOp::verify() {
  return check(*this,
               {{getRank(getB()) >= 2 &&
                     llvm::all_equal(
                         {getRank(getA()), getRank(getB()), getRank(*this)}) &&
                     (isDense(getA().getType()) || getSparseRank(getA()) == 2),
                 "batches of matrices that have one rank"},
                {!isHalf(getType().getElementType()), "no half type"}});
}

/// `selected` is what is gathered or scattered.
template <typename OpT>
static LogicalResult verifyIndexing(OpT op, Value selected) {
  ValueRange indices = op.getIndices();
  int64_t rank = getRank(op.getX());
  if (failed(check(
          op, {{!indices.empty() && indices.size() == op.getAxes().size() &&
                    ascends(op.getAxes(), rank),
                "one or more axes that ascend, and an index for each"}})))
    return failure();
  return check(op, {{llvm::all_equal(llvm::map_range(indices, getRank)),
                     "indices of one rank"},
                    {getRank(selected) ==
                         rank - std::ssize(indices) + getRank(indices.front()),
                     "the axes of the indices in place of the indexed ones"}});
}

LogicalResult GatherOp::verify() { return verifyIndexing(*this, *this); }

LogicalResult ScatterOp::verify() {
  if (failed(verifyIndexing(*this, getUpdates())))
    return failure();
  return check(
      *this,
      {{getRank(*this) == getRank(getX()), "a result of the rank of x"},
       {canCombine(getCombiner(), getX()), "floats or signed integers"}});
}

LogicalResult ValuesOp::verify() {
  return check(*this, {{hasBlocksOf(*this, getX()), "a block for each entry"}});
}

LogicalResult WithValuesOp::verify() {
  return check(*this,
               {{isOn(*this, getLike()), "a result in the format of like"},
                {hasBlocksOf(getX(), getLike()), "a block for each entry"}});
}

LogicalResult WithBlocksOp::verify() {
  return check(*this, {{getSparseRank(*this) == getSparseRank(getLike()),
                        "the sparse axes of like"},
                       {hasBlocksOf(getX(), *this), "a block for each entry"}});
}

LogicalResult SampleOp::verify() {
  int64_t rank = getRank(*this);
  return check(
      *this,
      {{isOn(*this, getLike()), "a result in the format of like"},
       {isSparse(getX().getType()) ? isAscendingMap(getAxes(), getX(), *this) &&
                                         suitsPatterns(getAxes(), rank)
                                   : std::ssize(getAxes()) == getRank(getX()) &&
                                         areDistinct(getNamed(getAxes()), rank),
        "an axis map that suits the format of x"}});
}

LogicalResult ConvertOp::verify() {
  return check(*this, {{getRank(*this) == getRank(getX()),
                        "a result of the rank of x"}});
}

LogicalResult CoordinatesOp::verify() {
  return check(*this, {{getAxis() < uint64_t(getSparseRank(getLike())),
                        "a sparse axis"}});
}

LogicalResult NonzerosOp::verify() {
  return check(*this, {{getRank(*this) == getRank(getX()),
                        "a result of the rank of x"}});
}

LogicalResult MergeOp::verify() {
  return check(*this, {{isOn(*this, getA()) && isOn(*this, getB()),
                        "one rank and one format"}});
}

LogicalResult AssembleOp::verify() {
  return check(
      *this,
      {{std::ssize(getShape()) == getRank(*this), "an extent for each axis"},
       {getRank(getIndices()) == 2 && hasBlocksOf(getX(), *this),
        "a column of indices for each block"}});
}

LogicalResult LookupOp::verify() {
  return check(*this,
               {{getRank(getIndices()) == 2 && hasBlocksOf(*this, getX()),
                 "a column of indices for each block"}});
}
