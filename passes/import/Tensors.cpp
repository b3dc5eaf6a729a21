// The ops of `tensor` and `sparse_tensor`.

#include "skerry/passes/import/Import.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using import::Importer;

/// The result's extents, of which the dynamic ones are `given`.
static Values getShape(Importer &b, Operation *op, ValueRange given) {
  return b.checkExtents(b.asIndices(getMixedValues(
      getTensorType(op->getResult(0)).getShape(), given, b.getContext())));
}

Expr import::makeZeros(Importer &b, ValueRange shape, Type element,
                       Format format) {
  if (format.kind == SKERRY_DENSE)
    return full(b, shape, element, 0);
  Value none = b.index(0);
  return assemble(
      full(b, none, element, 0),
      full(b, {b.index(std::ssize(shape)), none}, b.getI64Type(), 0), shape,
      Format::plainCoo(b));
}

static Expr reshapeChecked(Expr x, Values shape) {
  CheckBuilder &b = x.getBuilder();
  b.requireEqual(b.multiply(x.getShape()), b.multiply(shape),
                 "the numbers of cells");
  if (!x.isSparse() || shape.empty())
    return reshape(convert(x, {}), shape);
  return reshape(convert(x, Format::plainCoo(b)), shape, Format::plainCoo(b));
}

/// x among zeros, of which a sparse x gains none.
static Expr place(Expr x, const Window &window, ValueRange shape) {
  if (!x.isSparse())
    return pad(x, window, shape);
  CheckBuilder &b = x.getBuilder();
  x = convert(x, Format::plainCoo(b));
  Values rows;
  for (int64_t axis : llvm::seq(x.getRank())) {
    Expr moved = getCoordinates(x, axis) * fromNumber(b, window.steps[axis]) +
                 fromNumber(b, window.starts[axis]);
    rows.push_back(reshape(moved, {b.index(1), moved.getExtent(0)}));
  }
  return assemble(getValues(x), ConcatenateOp::create(b, rows, 0), shape,
                  Format::plainCoo(b));
}

static Window getWindow(Importer &b, OffsetSizeAndStrideOpInterface op,
                        Expr whole) {
  Window window(b.asIndices(op.getMixedOffsets()),
                b.asIndices(op.getMixedStrides()),
                b.checkExtents(b.asIndices(op.getMixedSizes())));
  for (auto [axis, extent] : llvm::enumerate(whole.getShape())) {
    Index start = b.index(window.starts[axis]),
          step = b.index(window.steps[axis]),
          size = b.index(window.shape[axis]);
    // A division, since the last cell's place may overflow.
    Index room = (step > 0).select(b.index(extent) - 1 - start, start);
    Index stride = (step > 0).select(step, b.index(0) - step);
    b.require((stride > 0) &
                  (size.equals(0) |
                   (start.within(extent) & (size - 1 <= room / stride.max(1)))),
              "{} cells from {} on, by steps of {}, do not lie in axis " +
                  Twine(axis) + ", whose extent is {}",
              {size, start, step, extent});
    window.starts[axis] = size.equals(0).select(0, start);
  }
  return window;
}

static Expr extractSlice(Importer &b, tensor::ExtractSliceOp op) {
  Expr x(b, op.getSource());
  if (x.isSparse() && !op.hasUnitStride())
    return b.refuse(op, "takes a sparse tensor only with strides of 1");
  Window window = getWindow(b, op, x);
  Expr part = crop(x, window);
  if (op.getType().getRank() == x.getRank())
    return part;
  Values shape;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, extent] : llvm::enumerate(window.shape))
    if (!dropped[axis])
      shape.push_back(extent);
  return reshapeChecked(part, shape);
}

static Expr insertSlice(Importer &b, tensor::InsertSliceOp op) {
  Expr whole(b, op.getDest()), given(b, op.getSource());
  if (whole.isSparse())
    return b.refuse(op, "cannot write into a sparse tensor");
  Window window = getWindow(b, op, whole);
  if (given.getRank() == whole.getRank())
    b.requireShape(given.getShape(), window.shape);
  Values shape = whole.getShape();
  Expr part = reshapeChecked(convert(given, {}), window.shape);
  return select(pad(full(b, window.shape, b.getI1Type(), 1), window, shape),
                pad(part, window, shape), whole);
}

/// The indices of one cell, as tensors.
static Values checkCell(Importer &b, Expr x, ValueRange indices) {
  Values cell;
  for (auto [axis, given] : llvm::enumerate(indices)) {
    Index at = b.asIndex(given), extent = x.getExtent(int64_t(axis));
    b.require(at.within(extent),
              "the index {} is out of range for axis " + Twine(axis) +
                  ", whose extent is {}",
              {at, extent});
    cell.push_back(fromNumber(b, at));
  }
  return cell;
}

static Expr padAround(Importer &b, tensor::PadOp op) {
  Block &body = op.getRegion().front();
  Value given = body.back().getOperand(0);
  auto own = given.getDefiningOp<arith::ConstantOp>();
  if (given.getParentBlock() == &body && !own)
    return b.refuse(op, "must pad with one value");
  Expr x(b, op.getSource()),
      border = own ? import::importConstant(b, own) : b.asTensor(given);
  Window window(b, x.getShape());
  window.starts = b.checkExtents(b.asIndices(op.getMixedLowPad()));
  Values shape = b.checkExtents(b.asIndices(op.getMixedHighPad()));
  for (auto [total, start, extent] :
       llvm::zip(shape, window.starts, window.shape)) {
    Index first = b.index(extent) + start;
    total = first + total;
    b.require((first >= 0) & (b.index(total) >= 0),
              "the padded extent overflows i64");
  }
  if (!border)
    return border;
  Value source = border;
  while (isa_and_present<CastOp, skp::FitOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  std::optional<Scalar> number = skp::getSplat(source);
  if (number && getElementTypeOrSelf(source) == x.getElementType())
    return x.isSparse() && number->toDouble() == 0
               ? place(x, window, shape)
               : pad(convert(x, {}), window, shape, *number);
  return select(pad(full(b, window.shape, b.getI1Type(), 1), window, shape),
                pad(convert(x, {}), window, shape), border);
}

static Expr concatenate(Importer &b, tensor::ConcatOp op) {
  auto axis = static_cast<int64_t>(op.getDim());
  Exprs parts =
      llvm::map_to_vector(op.getInputs(), [&](Value x) { return Expr(b, x); });
  if (!llvm::all_of(op->getOperandTypes(), isSparse)) {
    Values dense = llvm::map_to_vector(
        parts, [](Expr x) -> Value { return convert(x, {}); });
    return {b, ConcatenateOp::create(b, dense, axis)};
  }
  Values shape = parts.front().getShape(), starts;
  shape[axis] = b.index(0);
  for (Expr x : parts) {
    starts.push_back(shape[axis]);
    shape[axis] = b.index(shape[axis]) + x.getExtent(axis);
  }
  Exprs placed;
  for (auto [x, start] : llvm::zip(parts, starts)) {
    Window window(b, x.getShape());
    window.starts[axis] = start;
    window.shape[axis] = shape[axis];
    b.requireShape(window.shape, shape);
    placed.push_back(place(x, window, shape));
  }
  return std::accumulate(placed.begin() + 1, placed.end(), placed.front(),
                         std::plus());
}

static Expr gatherElements(Importer &b, tensor::FromElementsOp op) {
  Values cells = llvm::map_to_vector(op.getElements(), [&](Value x) -> Value {
    return reshape(b.asTensor(x), Value(b.index(1)));
  });
  Values shape = getShape(b, op, {});
  if (cells.size() > 1)
    return reshape({b, ConcatenateOp::create(b, cells, 0)}, shape);
  return cells.empty()
             ? full(b, shape, op.getType().getElementType(), 0)
             : broadcast(b.asTensor(op.getElements().front()), {}, shape);
}

static Expr reshapeByTensor(Importer &b, tensor::ReshapeOp op) {
  Expr extents = b.asTensor(op.getShape()).castTo(b.getI64Type());
  Values shape;
  for (int64_t axis : llvm::seq(op.getType().getRank()))
    shape.push_back(
        toNumber(gather(extents, {{b.asTensor(b.index(axis))}, {0}})));
  return reshapeChecked({b, op.getSource()}, b.checkExtents(shape));
}

static Expr collapse(Importer &b, tensor::CollapseShapeOp op) {
  Expr x(b, op.getSrc());
  Values shape;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    shape.push_back(b.multiply(
        ArrayRef<Value>(x.getShape()).slice(group.front(), group.size())));
  return reshapeChecked(x, shape);
}

static Expr convertFormat(Expr x, Type type) {
  if (x.isSparse() || !isSparse(type))
    return x;
  auto cells =
      x.getType().cloneWithEncoding(cast<RankedTensorType>(type).getEncoding());
  return x.wrap(ToSparseOp::create(x.getBuilder(), cells, Value(x)));
}

Expr import::importTensorOp(Importer &b, Operation *op) {
  if (op->getNumResults() != 1)
    return b.refuse(op);
  Type type = op->getResult(0).getType(), element = getElementTypeOrSelf(type);
  auto getFirst = [&] { return b.asTensor(op->getOperand(0)); };
  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case([&](tensor::EmptyOp op) {
            return makeZeros(b, getShape(b, op, op.getDynamicSizes()), element,
                             Format::of(type));
          })
          .Case([&](tensor::SplatOp op) {
            return broadcast(getFirst(), {},
                             getShape(b, op, op.getDynamicSizes()));
          })
          .Case(
              [&](tensor::FromElementsOp op) { return gatherElements(b, op); })
          .Case<tensor::CastOp, sparse_tensor::LoadOp,
                sparse_tensor::ConvertOp>(
              [&](auto) { return convertFormat(getFirst(), type); })
          .Case(
              [&](tensor::BitcastOp) { return getFirst().bitcastTo(element); })
          .Case([&](tensor::RankOp) {
            return b.asTensor(b.index(getFirst().getRank()));
          })
          .Case([&](sparse_tensor::NumberOfEntriesOp) {
            return b.asTensor(
                getValues(convert(getFirst(), Format::plainCoo(b)))
                    .getExtent(0));
          })
          .Case([&](tensor::ExtractOp op) {
            Expr x = getFirst();
            if (x.getRank() == 0)
              return x;
            Values cell = checkCell(b, x, op.getIndices());
            return (x.isSparse() ? convert(x, Format::plainCoo(b)) : x)
                .apply<IndexOp>(cell);
          })
          .Case([&](tensor::InsertOp op) {
            Expr x(b, op.getDest());
            if (x.isSparse())
              return b.refuse(op, "cannot write into a sparse tensor");
            return x.getRank() == 0 ? getFirst()
                                    : scatter(x, getFirst(),
                                              {checkCell(b, x, op.getIndices()),
                                               getIdentityMap(x.getRank())},
                                              std::nullopt);
          })
          .Case([&](tensor::ExtractSliceOp op) { return extractSlice(b, op); })
          .Case([&](tensor::InsertSliceOp op) { return insertSlice(b, op); })
          .Case([&](tensor::ExpandShapeOp op) {
            return reshapeChecked(getFirst(), b.checkExtents(b.asIndices(
                                                  op.getMixedOutputShape())));
          })
          .Case([&](tensor::CollapseShapeOp op) { return collapse(b, op); })
          .Case([&](tensor::ReshapeOp op) { return reshapeByTensor(b, op); })
          .Case([&](tensor::ConcatOp op) { return concatenate(b, op); })
          .Case([&](tensor::PadOp op) { return padAround(b, op); })
          .Default([&](Operation *) { return b.refuse(op); });
  return {b, result};
}
