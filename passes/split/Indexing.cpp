// gather, scatter and order.

#include "skerry/passes/cost/Algebra.h"
#include "skerry/passes/split/Splitter.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

namespace {
/// The cells of x that a gather reads, or a scatter writes.
class Addresses {
public:
  template <typename OpT>
  Addresses(Splitter &b, OpT op)
      : b(b), axes(op.getAxes()), guarded(op.getGuarded()),
        indexShape(b.get(op.getIndices().front()).shape),
        blocks(skp::getBlockMap(op.getX().getType().getRank(), axes,
                                std::ssize(indexShape))) {
    for (Value index : op.getIndices())
      indices.push_back(b.get(index).values);
  }

  /// The first `count` coordinates in x of what is gathered or scattered `at`.
  /// Adds the conditions under which there is such a cell to `guards`.
  Values locate(Indices at, size_t count, Values &guards) const {
    Values cell = applyMap(b, ArrayRef(blocks).take_front(count), at);
    for (auto [axis, index] : llvm::zip(axes, indices)) {
      cell[axis] =
          b.loadIndex(index, at.slice(axes.front(), indexShape.size()));
      if (guarded)
        guards.push_back(b.index(cell[axis]) >= 0);
    }
    return cell;
  }

  /// The shape of the writes to the first `leading` axes of x.
  Values getWriteShape(Indices leading) const {
    Values shape = join(leading.take_front(axes.front()), indexShape);
    for (size_t axis = axes.front(); axis < leading.size(); ++axis)
      if (blocks[axis] != unitAxis)
        shape.push_back(leading[axis]);
    return shape;
  }

private:
  Splitter &b;
  ArrayRef<int64_t> axes;
  bool guarded;
  Values indices, indexShape;
  AxisMap blocks;
};
} // namespace

SplitTensor split::lower(Splitter &b, skp::GatherOp op) {
  SplitTensor x = b.get(op.getX());
  Type element = getElementType(x.values);
  Addresses addresses(b, op);
  return SplitTensor::dense(
      b.generate(element, b.getShape(op), [&](Indices at) {
        Values guards, cell = addresses.locate(at, x.shape.size(), guards);
        return b.loadOr(b.constant(element, 0), x.values, cell, guards);
      }));
}

/// Whether `op` writes a window, whose rows need no sorting.
static bool writesInOrder(skp::ScatterOp op) {
  auto window = op.getIndices().front().getDefiningOp<skp::WindowOp>();
  auto all = window ? window.getX().getDefiningOp<skp::IotaOp>() : nullptr;
  return op.getIndices().size() == 1 && all && !all.getPeriod() &&
         getConstantIntValue(window.getSteps().front()).value_or(0) > 0;
}

bool split::isMessages(Value rows) {
  llvm::SetVector<Value> sources;
  sources.insert(rows);
  for (size_t i = 0; i < sources.size() && i < cost::maxOpsInMessage; ++i) {
    Operation *source = sources[i].getDefiningOp();
    if (isa_and_present<skp::GatherOp>(source))
      return true;
    auto spread = dyn_cast_if_present<skp::BroadcastOp>(source);
    if (spread && !spread.getAxes().empty() &&
        !isIdentityMap(spread.getAxes(), std::ssize(spread.getShape())))
      return true;
    if (isa_and_present<ElementwiseOpInterface, skp::FitOp>(source))
      sources.insert_range(source->getOperands());
    else if (isa_and_present<skp::BroadcastOp, skp::PadOp, skp::ReshapeOp,
                             skp::TransposeOp, skp::WindowOp>(source))
      sources.insert(source->getOperand(0));
  }
  return false;
}

static bool combinesMessages(skp::ScatterOp op) {
  return op.getCombiner() && !op.getGuarded() &&
         op.getAxes() == ArrayRef<int64_t>{0} &&
         op.getX().getType().getRank() >= 2 &&
         getTensorType(op.getIndices().front()).getRank() > 0 &&
         !writesInOrder(op) && isMessages(op.getUpdates());
}

/// The updates as they were before each row was reshaped. Rows are written
/// whole, so any shape will do, and this one needs no view.
static Value getUnreshapedRows(Splitter &b, skp::ScatterOp op) {
  Value rows = op.getUpdates();
  auto spread = rows.getDefiningOp<skp::BroadcastOp>();
  if (spread && isIdentityMap(spread.getAxes(), std::ssize(spread.getShape())))
    rows = spread.getX();
  auto reshape = rows.getDefiningOp<skp::ReshapeOp>();
  bool keepsRows =
      reshape && getTensorType(op.getIndices().front()).getRank() == 1 &&
      reshape.getX().getType().getRank() > 1 &&
      b.get(reshape.getX()).shape.front() == b.get(rows).shape.front();
  return keepsRows ? reshape.getX() : op.getUpdates();
}

/// An index array is a pattern in disguise. Once it is sorted, each target's
/// updates are the entries of a row, and are combined in registers.
static Value combineMessages(Splitter &b, skp::ScatterOp op) {
  SplitTensor x = b.get(op.getX()), ids = b.get(op.getIndices().front());
  SplitTensor rows = b.get(getUnreshapedRows(b, op));
  Value updates = rows.values, count = b.multiply(ids.shape);
  Value coordinates = b.once("as coordinates", ids.values, [&] {
    return viewBuffer(b, ids.values, {b.index(1), count});
  });
  auto groups = Derivation::assemble(b, coordinates, Format::plainCoo(b),
                                     x.shape.front());
  Indices block = Indices(rows.shape).drop_front(ids.shape.size());
  Type element = getElementType(updates);
  Value sources = groups.getSources(b);
  Value sorted = b.generate(element, join(count, block), [&](Indices at) {
    Values place = delinearize(b, b.loadIndex(sources, at.front()), ids.shape);
    return b.load(updates, join(place, at.drop_front()));
  });
  Value combined = reduceSegments(b, sorted, groups.getOffsets(b),
                                  getNnz(b, groups.getPattern()),
                                  *op.getCombiner(), getComputeType(element));
  return combineRows(b, x.values, combined,
                     getCoordinates(b, groups.getPattern(), 0),
                     getNnz(b, groups.getPattern()), x.shape.front(),
                     b.multiply(Indices(x.shape).drop_front()),
                     op.getCombiner(), /*ascending=*/true);
}

// The axes up to the last indexed one are rows, and the rest is written whole.
SplitTensor split::lower(Splitter &b, skp::ScatterOp op) {
  SplitTensor x = b.get(op.getX());
  auto finish = [&](Value after) {
    return SplitTensor::dense(
        castBuffer(b, viewBuffer(b, after, x.shape), getElementType(x.values)));
  };
  if (combinesMessages(op))
    return finish(combineMessages(b, op));
  Indices leading = Indices(x.shape).take_front(op.getAxes().back() + 1);
  Addresses addresses(b, op);
  Values writes = addresses.getWriteShape(leading);
  Value count = b.multiply(writes), rows = b.multiply(leading);
  Value width = b.multiply(Indices(x.shape).drop_front(leading.size()));
  Value targets = b.generate(b.getI64Type(), writes, [&](Indices at) {
    Values guards, cell = addresses.locate(at, leading.size(), guards);
    Index row = linearize(b, cell, leading);
    // With one axis, -1 is no row as it is.
    for (Value guard : leading.size() > 1 ? guards : Values())
      row = b.index(guard).select(row, -1);
    return b.asElement(row);
  });
  return finish(combineRows(b, x.values, b.get(op.getUpdates()).values,
                            reshapeBuffer(b, targets, count), count, rows,
                            width, op.getCombiner(), writesInOrder(op)));
}

SplitTensor split::lower(Splitter &b, skp::OrderOp op) {
  SplitTensor x = b.get(op.getX());
  Value positions = b.pure<skc::OrderOp>(
      b.getBufferType(b.getI64Type(), 1), x.values,
      b.multiply(Indices(x.shape).drop_back()), x.shape.back());
  return SplitTensor::dense(
      b.generate(b.getI64Type(), x.shape, [&](Indices at) {
        return b.load(positions, Value(linearize(b, at, x.shape)));
      }));
}
