// Each primitive, with one more axis. A dense one counts its axes from 1 on,
// and a sparse one has a last axis that it leaves alone.

#include "skerry/passes/differentiate/Batch.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;

static AxisMap shift(Axes axes) {
  return llvm::map_to_vector(
      axes, [](int64_t axis) { return axis == unitAxis ? axis : axis + 1; });
}

/// An axis map between mapped tensors. `rank` is that of a member of the
/// larger.
static AxisMap extend(Axes map, int64_t rank, bool membersLast) {
  AxisMap all = membersLast ? AxisMap(map) : shift(map);
  all.insert(membersLast ? all.end() : all.begin(), membersLast ? rank : 0);
  return all;
}

/// The format of a mapped result, as the primitives take it.
static Format getMappedFormat(Operation *op) {
  return Format::of(op->getResult(0).getType()).batched();
}

/// Numbers for each axis of a member, and `own` for the members' axis.
static Values extend(Batch &batch, ValueRange numbers, Value own,
                     bool membersLast) {
  Values all = llvm::map_to_vector(
      numbers, [&](Value x) -> Value { return batch.get(x); });
  all.insert(membersLast ? all.end() : all.begin(), own);
  return all;
}

template <typename OpT>
static Window getWindow(Batch &batch, OpT op, bool membersLast) {
  return {extend(batch, op.getStarts(), batch.b.index(0), membersLast),
          extend(batch, op.getSteps(), batch.b.index(1), membersLast),
          extend(batch, op.getShape(), batch.size, membersLast)};
}

static Expr batchFormula(Batch &batch, Operation *op) {
  Values shape = {batch.size};
  for (Value operand : op->getOperands())
    if (getTensorType(operand).getRank() > 0 && shape.size() == 1)
      shape = batch.getMapped(operand).getShape();
  Exprs operands;
  for (Value operand : op->getOperands()) {
    if (getTensorType(operand).getRank() > 0)
      operands.push_back(batch.getMapped(operand));
    else if (batch.isMapped(operand) && shape.size() > 1)
      operands.push_back(broadcast(batch.get(operand), {0}, shape));
    else
      operands.push_back(batch.get(operand));
  }
  return applyFormula(op, operands);
}

static Expr batchContract(Batch &batch, skp::ContractOp op) {
  constexpr int64_t label = -1;
  auto withLabel = [&](AxisMap labels, bool last) {
    labels.insert(last ? labels.end() : labels.begin(), label);
    return labels;
  };
  auto get = [&](Value x, Axes labels) -> Labelled {
    return {batch.get(x), batch.isMapped(x) ? withLabel(AxisMap(labels),
                                                        isSparse(x.getType()))
                                            : AxisMap(labels)};
  };
  Value like = op.getLike();
  return contract(get(op.getA(), op.getALabels()),
                  get(op.getB(), op.getBLabels()),
                  withLabel(getIdentityMap(op.getType().getRank()), bool(like)),
                  like ? batch.getMappedPattern(like) : Value());
}

static Expr batchContractRows(Batch &batch, skp::ContractRowsOp op) {
  auto swapFront = [](Expr x) {
    AxisMap perm = getIdentityMap(x.getRank());
    std::swap(perm[0], perm[1]);
    return transpose(x, perm);
  };
  // The members take the label of the result's rows, which no operand has.
  auto get = [&](Value x, Axes labels) {
    Labelled all = {batch.get(x), AxisMap(labels)};
    if (batch.isMapped(x)) {
      all.tensor = swapFront(all.tensor);
      all.labels.insert(all.labels.begin(), 0);
    }
    return all;
  };
  return swapFront(contractRows(
      get(op.getA(), op.getALabels()), get(op.getB(), op.getBLabels()),
      getIdentityMap(op.getType().getRank()), batch.get(op.getPairs())));
}

static Expr batchSolve(Batch &batch, skp::SolveOp op) {
  Expr a = batch.get(op.getA());
  if (batch.isMapped(op.getA()) && !a.isSparse())
    return solve(a, batch.getMapped(op.getB()), op.getStructure(),
                 op.getAdjoint());
  if (batch.isMapped(op.getA())) {
    AxisMap perm = getIdentityMap(a.getRank());
    std::rotate(perm.begin() + 2, perm.end() - 1, perm.end());
    return solve(transpose(a, perm), batch.getMapped(op.getB()),
                 op.getStructure(), op.getAdjoint());
  }
  // The members are further right-hand sides of the same factors.
  Expr all = batch.getMappedLast(op.getB());
  Values shape = all.getShape(), flat(ArrayRef(shape).drop_back(2));
  flat.push_back(batch.b.multiply(ArrayRef(shape).take_back(2)));
  return Batch::fromLast(reshape(
      solve(a, reshape(all, flat), op.getStructure(), op.getAdjoint()), shape));
}

namespace {
/// The cells of a gather or a scatter, in a mapped tensor.
struct MappedCells {
  MappedCells(Batch &batch, const Cells &own, int64_t selectedRank);

  Cells cells;
  /// Takes what they select to the order of a mapped tensor.
  AxisMap perm;
};
} // namespace

MappedCells::MappedCells(Batch &batch, const Cells &own, int64_t selectedRank)
    : cells{{}, shift(own.axes), own.guarded},
      perm(getIdentityMap(selectedRank + 1)) {
  bool differ =
      llvm::any_of(own.indices, [&](Value x) { return batch.isMapped(x); });
  for (Value index : own.indices)
    cells.indices.push_back(differ ? batch.getMapped(index) : batch.get(index));
  if (!differ)
    return;
  // Each member's indices come with its own number, and so move to the front.
  Expr first(batch.b, cells.indices.front());
  cells.indices.insert(cells.indices.begin(),
                       spread(iota(batch.b, batch.size), {0}, first));
  cells.axes.insert(cells.axes.begin(), 0);
  auto *skipped = perm.begin() + first.getRank();
  std::rotate(perm.begin() + 1, skipped, skipped + own.axes.front());
}

static Expr batchGather(Batch &batch, skp::GatherOp op) {
  Cells own = getCells(op);
  int64_t rank = op.getType().getRank();
  if (batch.isMapped(op.getX())) {
    MappedCells all(batch, own, rank);
    return transpose(gather(batch.get(op.getX()), all.cells), all.perm);
  }
  for (Value &index : own.indices)
    index = batch.getMapped(index);
  AxisMap perm = getIdentityMap(rank + 1);
  auto *members = perm.begin() + own.axes.front();
  std::rotate(perm.begin(), members, members + 1);
  return transpose(gather(batch.get(op.getX()), own), perm);
}

static Expr batchScatter(Batch &batch, skp::ScatterOp op) {
  MappedCells all(batch, getCells(op), op.getUpdates().getType().getRank());
  return scatter(batch.getMapped(op.getX()),
                 transpose(batch.getMapped(op.getUpdates()),
                           invertPermutationVector(all.perm)),
                 all.cells, op.getCombiner());
}

static Expr batchLookUp(Batch &batch, skp::LookupOp op) {
  Expr x = batch.get(op.getX()), indices = batch.get(op.getIndices());
  if (!batch.isMapped(op.getIndices()))
    return Batch::fromLast(lookUp(x, indices));
  CheckBuilder &b = batch.b;
  Values counts = {batch.size, indices.getExtent(2)};
  Expr blocks = lookUp(x, reshape(transpose(indices, {1, 0, 2}),
                                  {indices.getExtent(1), b.multiply(counts)}));
  blocks = reshape(
      blocks, join(counts, ArrayRef<Value>(blocks.getShape()).drop_front()));
  if (!batch.isMapped(op.getX()))
    return blocks;
  Value members = iota(b, batch.size);
  return gather(blocks, {{members, members}, {0, blocks.getRank() - 1}});
}

static Value batchLayout(Batch &batch, Operation *op) {
  Value member = op->getOperand(0);
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  bool last = isSparse(op->getResult(0).getType());
  Expr x = batch.get(member);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](skp::BroadcastOp op) {
        return broadcast(x, extend(op.getAxes(), rank, false),
                         extend(batch, op.getShape(), batch.size, false));
      })
      .Case([&](skp::TransposeOp op) {
        return transpose(x, extend(op.getPerm(), rank, last));
      })
      .Case([&](skp::ReshapeOp op) {
        return reshape(x, extend(batch, op.getShape(), batch.size, last),
                       getMappedFormat(op));
      })
      .Case(
          [&](skp::WindowOp op) { return crop(x, getWindow(batch, op, last)); })
      .Case([&](skp::PadOp op) {
        Window window = getWindow(batch, op, last);
        return last ? padLike(batch.getMappedLast(member), window,
                              batch.getMappedPattern(op.getLike()))
                    : pad(x, window, window.shape, op.getBorder());
      })
      .Default(Value());
}

static Value batchOnPatterns(Batch &batch, Operation *op) {
  auto getLast = [&] { return batch.getMappedLast(op->getOperand(0)); };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case(
          [&](skp::ValuesOp) { return Batch::fromLast(getValues(getLast())); })
      .Case<skp::WithValuesOp, skp::WithBlocksOp>([&](auto op) {
        return withBlocks(batch.getPattern(op.getLike()), getLast());
      })
      .Case([&](skp::SampleOp op) {
        return spread(getLast(),
                      extend(op.getAxes(), op.getType().getRank(), true),
                      batch.getMappedPattern(op.getLike()));
      })
      .Case([&](skp::ConvertOp op) {
        return Batch::fromLast(convert(getLast(), getMappedFormat(op)));
      })
      .Case([&](skp::AssembleOp op) {
        return assemble(getLast(), batch.get(op.getIndices()),
                        extend(batch, op.getShape(), batch.size, true),
                        getMappedFormat(op));
      })
      .Case([&](skp::LookupOp op) { return batchLookUp(batch, op); })
      .Default(Value());
}

FailureOr<Value> skerry::batchPrimitive(Batch &batch, Operation *op) {
  if (isa<skp::FitOp, skp::FromNumberOp, skp::ToNumberOp>(op))
    return Value(batch.get(op->getOperand(0)));
  if (llvm::any_of(op->getOperands(), [&](Value x) {
        return batch.isMapped(x) && !isa<RankedTensorType>(x.getType());
      }))
    return Batch::refuse(op, "a shape or the bounds of a slice");
  auto assembly = dyn_cast<skp::AssembleOp>(op);
  if (isa<skp::NonzerosOp>(op) ||
      (assembly && batch.isMapped(assembly.getIndices())))
    return Batch::refuse(op, "a pattern, or the cells that a mask selects,");
  if (isa<ElementwiseOpInterface>(op))
    return Value(batchFormula(batch, op));

  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<skp::BroadcastOp, skp::TransposeOp, skp::ReshapeOp, skp::WindowOp,
            skp::PadOp>([&](auto) { return batchLayout(batch, op); })
      .Case([&](skp::ReduceOp op) {
        Expr x = batch.get(op.getX());
        Expr y = reduce(x, extend(op.getAxes(), x.getRank() - 1, x.isSparse()),
                        op.getCombiner(), getMappedFormat(op));
        return x.isSparse() ? Batch::fromLast(y) : y;
      })
      .Case([&](skp::ScanOp op) {
        return scan(batch.getMapped(op.getX()),
                    op.getFactors() ? batch.getMapped(op.getFactors())
                                    : Value(),
                    int64_t(op.getAxis()) + 1);
      })
      .Case([&](skp::ContractOp op) { return batchContract(batch, op); })
      .Case(
          [&](skp::ContractRowsOp op) { return batchContractRows(batch, op); })
      .Case([&](skp::SolveOp op) { return batchSolve(batch, op); })
      .Case([&](skp::GatherOp op) { return batchGather(batch, op); })
      .Case([&](skp::ScatterOp op) { return batchScatter(batch, op); })
      .Case([&](skp::OrderOp op) {
        Expr x = batch.get(op.getX());
        return skp::OrderOp::create(
            batch.b, x.getType().clone(batch.b.getI64Type()), Value(x));
      })
      .Default([&](Operation *) { return batchOnPatterns(batch, op); });
}
