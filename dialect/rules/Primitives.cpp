#include "skerry/dialect/rules/Primitives.h"

using namespace mlir;
using namespace skerry;

/// The primitive on x, with a result of its element type.
template <typename OpT, typename... Args>
static Expr make(Expr x, size_t rank, Format format, Args &&...rest) {
  Type type =
      skp::getDynamicType(rank, x.getElementType(), format.getEncoding());
  return x.wrap(
      OpT::create(x.getBuilder(), type, Value(x), std::forward<Args>(rest)...));
}

Expr skerry::constant(CheckBuilder &b, Type element, Scalar number) {
  return {b,
          skp::ConstantOp::create(b, skp::getDynamicType(0, element), number)};
}

Expr skerry::full(CheckBuilder &b, ValueRange shape, Type element,
                  Scalar number) {
  return broadcast(constant(b, element, number), {}, shape);
}

Expr skerry::iota(CheckBuilder &b, Value count, Value period) {
  return {b, skp::IotaOp::create(b, skp::getDynamicType(1, b.getI64Type()),
                                 count, period)};
}

Expr skerry::fromNumber(CheckBuilder &b, Value number) {
  if (number.getType().isIndex())
    number = fromIndexType(b, number);
  return {b, skp::FromNumberOp::create(
                 b, skp::getDynamicType(0, number.getType()), number)};
}

Index skerry::fromIndexType(CheckBuilder &b, Value value) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  if (cast && cast.getIn().getType().isInteger(64))
    return b.index(cast.getIn());
  return b.index(b.fold<arith::IndexCastOp>(b.getI64Type(), value));
}

Value skerry::toNumber(Expr x) {
  return skp::ToNumberOp::create(x.getBuilder(), x.getElementType(), Value(x));
}

Expr skerry::applyFormula(Operation *op, ArrayRef<Expr> operands) {
  CheckBuilder &b = operands.front().getBuilder();
  int64_t rank = 0;
  for (Expr x : operands)
    rank = std::max(rank, x.getRank());
  Type type = skp::getDynamicType(
      rank, getTensorType(op->getResult(0)).getElementType());
  return {b, b.OpBuilder::create(b.getLoc(), op->getName().getIdentifier(),
                                 llvm::to_vector_of<Value>(operands), type,
                                 op->getAttrs())
                 ->getResult(0)};
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

Expr skerry::broadcast(Expr x, Axes map, ValueRange shape) {
  return make<skp::BroadcastOp>(x, shape.size(), {}, map, shape);
}

Expr skerry::transpose(Expr x, Axes perm) {
  if (isIdentityMap(perm, x.getRank()))
    return x;
  return make<skp::TransposeOp>(x, perm.size(), x.getFormat(), perm);
}

Expr skerry::reshape(Expr x, ValueRange shape, Format format) {
  return make<skp::ReshapeOp>(x, shape.size(), format, shape);
}

Window::Window(CheckBuilder &b, ValueRange shape)
    : starts(shape.size(), b.index(0)), steps(shape.size(), b.index(1)),
      shape(shape) {}

Expr skerry::crop(Expr x, const Window &window) {
  return make<skp::WindowOp>(x, x.getRank(), x.getFormat(), window.starts,
                             window.steps, window.shape);
}

Expr skerry::pad(Expr x, const Window &window, ValueRange shape,
                 Scalar border) {
  return make<skp::PadOp>(x, x.getRank(), {}, window.starts, window.steps,
                          shape, Value(), border);
}

Expr skerry::cropAlong(Expr x, int64_t axis, Index::Operand start, Value length,
                       int64_t step) {
  CheckBuilder &b = x.getBuilder();
  Window window(b, x.getShape());
  window.starts[axis] = start.get(b);
  window.steps[axis] = b.index(step);
  window.shape[axis] = length;
  return crop(x, window);
}

Expr skerry::padAlong(Expr x, int64_t axis, Index::Operand start,
                      Value length) {
  Window window(x.getBuilder(), x.getShape());
  window.starts[axis] = start.get(x.getBuilder());
  window.shape[axis] = length;
  return pad(x, window, window.shape);
}

Expr skerry::padLike(Expr x, const Window &window, Expr like) {
  if (!like.isSparse())
    return pad(convert(x, {}), window, like.getShape());
  return make<skp::PadOp>(x, x.getRank(), like.getFormat(), window.starts,
                          window.steps, like.getShape(), Value(like),
                          Scalar(0));
}

//===----------------------------------------------------------------------===//
// Combining and indexing
//===----------------------------------------------------------------------===//

Expr skerry::reduce(Expr x, Axes map, skc::Combiner combiner, Format format) {
  return make<skp::ReduceOp>(x, map.size(), format, combiner, map);
}

Expr skerry::scan(Expr x, Value factors, int64_t axis) {
  return make<skp::ScanOp>(x, x.getRank(), {}, factors, axis);
}

AxisMap skerry::getKeptAxes(Axes reduced, int64_t rank, bool keepDim) {
  AxisMap map;
  for (auto [axis, isReduced] : llvm::enumerate(getReducedAxes(reduced, rank)))
    if (!isReduced || keepDim)
      map.push_back(isReduced ? unitAxis : axis);
  return map;
}

static Expr flipSignBit(Expr x) {
  return x + llvm::minIntN(x.getElementType().getIntOrFloatBitWidth());
}

Expr skerry::toSignedOrder(Expr x) {
  Type element = x.getElementType();
  if (!element.isUnsignedInteger())
    return x;
  return flipSignBit(
      x.castTo(x.getBuilder().getIntegerType(element.getIntOrFloatBitWidth())));
}

Expr skerry::fromSignedOrder(Expr x, Type element) {
  return element.isUnsignedInteger() ? flipSignBit(x).castTo(element) : x;
}

/// The labels of both operands, numbered as the primitives want them.
static std::pair<AxisMap, AxisMap> renumber(const Labelled &a,
                                            const Labelled &b, Axes labels) {
  AxisMap all(labels);
  auto number = [&](Axes own) {
    return llvm::map_to_vector(own, [&](int64_t label) -> int64_t {
      if (!llvm::is_contained(all, label))
        all.push_back(label);
      return llvm::find(all, label) - all.begin();
    });
  };
  return {number(a.labels), number(b.labels)};
}

Expr skerry::contract(const Labelled &a, const Labelled &b, Axes labels,
                      Value like) {
  if (!like && a.tensor.isSparse() && b.tensor.isSparse()) {
    // A sparse tensor needs an axis.
    if (labels.empty())
      return reduce(contract(a, b, a.labels), {});
    like = multiply(a, b, labels);
  }
  auto [first, second] = renumber(a, b, labels);
  return make<skp::ContractOp>(a.tensor, labels.size(),
                               like ? Format::of(like.getType()) : Format(),
                               first, Value(b.tensor), second, like);
}

Expr skerry::multiply(const Labelled &a, const Labelled &b, Axes labels,
                      Value like) {
  CheckBuilder &builder = a.tensor.getBuilder();
  Format format =
      like ? Format::of(like.getType())
           : getProductFormat({a.tensor, b.tensor}, std::ssize(labels));
  // Only the rows of the first operand are sure to be paid for.
  if (!like && !llvm::equal(labels.drop_back(), Axes(a.labels).drop_back()) &&
      labels.size() > 2)
    format.kind = SKERRY_COO;
  auto [first, second] = renumber(a, b, labels);
  return a.tensor.wrap(skp::MultiplyOp::create(
      builder,
      skp::getDynamicType(std::ssize(labels), builder.getI1Type(),
                          format.getEncoding()),
      Value(a.tensor), first, Value(b.tensor), second, like));
}

Expr skerry::contractRows(const Labelled &a, const Labelled &b, Axes labels,
                          Expr pairs) {
  // The one that has the result's columns goes on the right.
  if (!labels.empty() && !llvm::is_contained(b.labels, labels.back()))
    return contractRows(b, a, labels, transpose(pairs, {0, 2, 1}));
  AxisMap all(labels);
  all.insert(all.begin(), INT64_MIN);
  auto [first, second] = renumber(a, b, all);
  return make<skp::ContractRowsOp>(a.tensor, all.size(), {}, first,
                                   Value(b.tensor), second, Value(pairs));
}

Expr skerry::solve(Expr a, Expr b, skc::Structure structure, bool adjoint) {
  return make<skp::SolveOp>(a, b.getRank(), {}, Value(b), structure, adjoint);
}

Expr skerry::gather(Expr x, const Cells &cells) {
  int64_t rank = x.getRank() - std::ssize(cells.axes) +
                 getTensorType(cells.indices.front()).getRank();
  return make<skp::GatherOp>(x, rank, {}, cells.indices, cells.axes,
                             cells.guarded);
}

Expr skerry::scatter(Expr x, Expr updates, const Cells &cells,
                     std::optional<skc::Combiner> combiner) {
  skc::CombinerAttr attr;
  if (combiner)
    attr = skc::CombinerAttr::get(x.getBuilder().getContext(), *combiner);
  return make<skp::ScatterOp>(x, x.getRank(), {}, Value(updates), cells.indices,
                              cells.axes, attr, cells.guarded);
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

Expr skerry::getValues(Expr x) {
  return make<skp::ValuesOp>(x, 1 + x.getFormat().denseDims, {});
}

Expr skerry::withValues(Expr like, Expr values) {
  return make<skp::WithValuesOp>(values, like.getRank(), like.getFormat(),
                                 Value(like));
}

Expr skerry::withBlocks(Expr like, Expr blocks, Format format) {
  int64_t denseDims = blocks.getRank() - 1;
  if (format.kind == SKERRY_DENSE)
    format = {SKERRY_COO, like.getFormat().index, denseDims};
  return make<skp::WithBlocksOp>(
      blocks, like.getRank() - like.getFormat().denseDims + denseDims, format,
      Value(like));
}

Expr skerry::convert(Expr x, Format format) {
  return x.getFormat() == format ? x
                                 : make<skp::ConvertOp>(x, x.getRank(), format);
}

Expr skerry::merge(Expr a, Expr b, bool intersect) {
  CheckBuilder &builder = a.getBuilder();
  Type type = skp::getDynamicType(a.getType().clone(builder.getI1Type()));
  return a.wrap(
      skp::MergeOp::create(builder, type, Value(a), Value(b), intersect));
}

Expr skerry::assemble(Expr blocks, Value indices, ValueRange shape,
                      Format format) {
  return make<skp::AssembleOp>(blocks, shape.size(), format, indices, shape);
}

Expr skerry::lookUp(Expr x, Value indices) {
  return make<skp::LookupOp>(x, 1 + x.getFormat().denseDims, {}, indices);
}

Exprs skerry::findTrue(Expr mask) {
  CheckBuilder &b = mask.getBuilder();
  Expr stored =
      make<skp::NonzerosOp>(mask, mask.getRank(), Format::plainCoo(b));
  return llvm::map_to_vector(llvm::seq(mask.getRank()), [&](int64_t axis) {
    return getCoordinates(stored, axis);
  });
}

Expr skerry::getCoordinates(Expr x, int64_t axis) {
  CheckBuilder &b = x.getBuilder();
  return x.wrap(skp::CoordinatesOp::create(
      b, skp::getDynamicType(1, b.getI64Type()), Value(x), axis));
}

Expr skerry::spread(Expr x, Axes map, Expr like) {
  if (!like.isSparse())
    return broadcast(convert(x, {}), map, like.getShape());
  return make<skp::SampleOp>(x, like.getRank(), like.getFormat(), map,
                             Value(like));
}

Expr skerry::sample(Expr x, Expr like) {
  return like.isSparse() ? spread(x, getIdentityMap(x.getRank()), like)
                         : convert(x, {});
}

//===----------------------------------------------------------------------===//
// Broadcasting and reshaping
//===----------------------------------------------------------------------===//

AxisMap skerry::getBroadcastMap(RankedTensorType type, int64_t rank) {
  AxisMap map;
  for (int64_t extent : type.getShape())
    map.push_back(extent == 1 ? unitAxis
                              : rank - type.getRank() + std::ssize(map));
  return map;
}

Values skerry::broadcastShapes(ArrayRef<Expr> tensors) {
  CheckBuilder &b = tensors.front().getBuilder();
  int64_t rank = 0;
  for (Expr x : tensors)
    rank = std::max(rank, x.getRank());
  Values shape(rank);
  for (Expr x : tensors) {
    for (auto [own, axis] :
         llvm::enumerate(getBroadcastMap(x.getType(), rank))) {
      if (axis == unitAxis)
        continue;
      Value extent = x.getExtent(own);
      if (!shape[axis])
        shape[axis] = extent;
      b.requireShape(shape[axis], extent, axis);
    }
  }
  for (Value &extent : shape)
    extent = extent ? extent : b.index(1);
  return shape;
}

Expr skerry::stretch(Expr x, ValueRange shape) {
  AxisMap map = getBroadcastMap(x.getType(), std::ssize(shape));
  bool fits = map.size() == shape.size() &&
              llvm::all_of_zip(map, shape, [](int64_t axis, Value extent) {
                return axis != unitAxis || isConstant(extent, 1);
              });
  return fits ? x : broadcast(x, map, shape);
}

Expr skerry::reshapeLike(Expr x, Expr like) {
  if (!x.isSparse() || !like.isSparse())
    return sample(reshape(convert(x, {}), like.getShape()), like);

  CheckBuilder &b = x.getBuilder();
  Format format = x.getFormat(), plain = Format::plainCoo(b);
  if (format.denseDims != like.getFormat().denseDims)
    return sample(reshape(format.denseDims ? convert(x, plain) : x,
                          like.getShape(), plain),
                  like);

  // Entries keep their order, so x is sampled where those of `like` would be.
  // If x is on the pattern that a reshape of `like` made, that is no work.
  Values shape = x.getShape();
  b.requireShape(ArrayRef(shape).take_back(format.denseDims),
                 ArrayRef<Value>(like.getShape()).take_back(format.denseDims),
                 shape.size() - format.denseDims);
  if (format.kind != like.getFormat().kind)
    format = {SKERRY_COO, plain.index, format.denseDims};
  return withValues(like, getValues(sample(x, reshape(like, shape, format))));
}

//===----------------------------------------------------------------------===//
// Overwriting
//===----------------------------------------------------------------------===//

Expr skerry::findLastWrites(Expr x, const Cells &cells) {
  CheckBuilder &b = x.getBuilder();
  Values writes = x.wrap(cells.indices.front()).getShape(), shape;
  Index count = b.multiply(writes);
  b.require(count <= std::numeric_limits<int32_t>::max(),
            "{} overwrites are too many to number in i32", {count});
  for (int64_t axis : cells.axes)
    shape.push_back(x.getExtent(axis));
  return scatter(
      full(b, shape, b.getI32Type(), -1),
      reshape(iota(b, count).castTo(b.getI32Type()), writes),
      {cells.indices, getIdentityMap(std::ssize(shape)), cells.guarded},
      std::nullopt);
}

bool skerry::isLastWrites(Operation *op) {
  auto scatter = dyn_cast<skp::ScatterOp>(op);
  if (!scatter || scatter.getCombiner() ||
      skp::getSplat(scatter.getX()).value_or(0).toDouble() != -1)
    return false;
  Value numbers = scatter.getUpdates();
  if (auto reshaped = numbers.getDefiningOp<skp::ReshapeOp>())
    numbers = reshaped.getX();
  auto cast = numbers.getDefiningOp<CastOp>();
  return cast && cast.getX().getDefiningOp<skp::IotaOp>();
}

Expr skerry::selectUnwritten(Expr lastWrites, Axes axes, Expr kept,
                             Expr written) {
  Expr zero = constant(kept.getBuilder(), lastWrites.getElementType(), 0);
  return select(spread(compare(lastWrites, "lt", zero), axes, kept), kept,
                written);
}

// Handing each cell's gradient to its last write takes one random access, where
// fetching it would take two for every write.
Expr skerry::gatherLastWrites(Expr g, Expr lastWrites, Axes axes,
                              ValueRange shape) {
  CheckBuilder &b = g.getBuilder();
  int64_t first = axes.front();
  AxisMap perm = getIdentityMap(first);
  llvm::append_range(perm, axes);
  size_t indexed = perm.size();
  for (int64_t axis = first; axis < g.getRank(); ++axis)
    if (!llvm::is_contained(axes, axis))
      perm.push_back(axis);

  ValueRange block = shape.take_back(perm.size() - indexed);
  Values flat(shape.take_front(first));
  flat.push_back(b.multiply(shape.drop_front(first).drop_back(block.size())));
  return reshape(scatter(full(b, join(flat, block), g.getElementType(), 0),
                         transpose(g, perm),
                         {{lastWrites}, {first}, /*guarded=*/true},
                         std::nullopt),
                 shape);
}
