#include "skerry/passes/differentiate/Batch.h"

#include "skerry/dialect/rules/Arithmetic.h"
#include "skerry/ir/Callees.h"
#include "skerry/passes/decompose/Decompose.h"
#include "skerry/passes/decompose/Loops.h"

using namespace mlir;
using namespace skerry;

/// Whether the use reads only a shape or a pattern, which all members share.
static bool readsNoValues(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!isa<RankedTensorType>(use.get().getType()))
    return false;
  if (isa<skp::ExtentOp, skp::CoordinatesOp, skp::OffsetsOp, skp::MergeOp,
          skp::MultiplyOp, skp::ReachOp, skp::PairsOp>(op))
    return true;
  // A `like` is the last operand.
  return use.getOperandNumber() + 1 == op->getNumOperands() &&
         isa<skp::WithValuesOp, skp::WithBlocksOp, skp::SampleOp,
             skp::ContractOp, skp::PadOp>(op) &&
         isSparse(op->getResult(0).getType());
}

static Values getMappedBy(OpOperand &use) {
  Operation *op = use.getOwner();
  if (readsNoValues(use) || isa<func::ReturnOp>(op))
    return {};
  if (!skc::isControlOrEnd(op))
    return op->getResults();
  // If it is not the same for all members whether a region runs, neither is
  // anything that comes out of it.
  Values receivers = skc::getReceivers(use);
  auto loop =
      dyn_cast<skc::RepeatOp>(skc::isControlFlow(op) ? op : op->getParentOp());
  if (!loop)
    return receivers.empty() ? Values(op->getResults()) : receivers;
  if (receivers.empty() || (loop.getConditional() &&
                            llvm::is_contained(receivers, loop.getResult(0))))
    return join(loop.getCarried(), loop.getResults());
  return receivers;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

static AxisMap getRotation(int64_t rank, int64_t by) {
  AxisMap perm = getIdentityMap(rank);
  std::rotate(perm.begin(), perm.begin() + by, perm.end());
  return perm;
}

Expr Batch::fromLast(Expr x) {
  return x.isSparse() ? x
                      : transpose(x, getRotation(x.getRank(), x.getRank() - 1));
}

Expr Batch::repeat(Expr member) const {
  Value x = member;
  if (!isa<RankedTensorType>(x.getType()))
    member = fromNumber(b, x);
  if (!member.isSparse())
    return broadcast(
        member, llvm::to_vector(llvm::seq<int64_t>(1, member.getRank() + 1)),
        join(size, member.getShape()));
  Expr stored = getValues(member);
  return withBlocks(member, broadcast(stored, getIdentityMap(stored.getRank()),
                                      join(stored.getShape(), size)));
}

Expr Batch::getMapped(Value x) { return isMapped(x) ? get(x) : repeat(get(x)); }

Expr Batch::getMappedLast(Value x) {
  Expr all = getMapped(x);
  return all.isSparse() ? all : transpose(all, getRotation(all.getRank(), 1));
}

Expr Batch::getPattern(Value x) {
  x = skp::getPatternSource(x);
  if (!isMapped(x))
    return get(x);
  Values shape = getValues(get(x)).getShape();
  shape.pop_back();
  return withBlocks(get(x), full(b, shape, b.getI1Type(), 1),
                    Format::of(x.getType()));
}

Expr Batch::getMappedPattern(Value x) {
  return getMapped(skp::getPatternSource(x));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

LogicalResult Batch::refuse(Operation *op, StringRef what) {
  return emitError(op->getLoc(), "vmap cannot batch this, as ")
         << what << " would differ between the members of the batch";
}

/// Both of its functions become ones that map the old.
static void batchCustom(Batch &batch, CustomVjpOp op) {
  Values operands;
  AxisMap mapped;
  for (auto [position, x] : llvm::enumerate(op.getInputs())) {
    operands.push_back(batch.get(x));
    if (batch.isMapped(x))
      mapped.push_back(position);
  }
  auto getBatchTypes = [](TypeRange members) {
    return llvm::map_to_vector(members, [](Type member) -> Type {
      return skp::getDynamicType(getBatchType(member, ShapedType::kDynamic));
    });
  };
  auto vmap = [&](CheckBuilder &b, FlatSymbolRefAttr name, ValueRange given,
                  Axes positions) -> Values {
    return VmapOp::create(
               b, getBatchTypes(batch.functions.lookUp(name).getResultTypes()),
               given, name.getValue(), positions)
        .getResults();
  };
  Types results = getBatchTypes(op.getResultTypes());
  FlatSymbolRefAttr callee = batch.functions.make(
      op.getLoc(), "batched", ValueRange(operands).getTypes(), results,
      [&](CheckBuilder &b, ValueRange given) {
        return vmap(b, op.getCalleeAttr(), given, mapped);
      });

  Types arguments = results, gradients;
  arguments.append(llvm::filter_to_vector(results, isInexact));
  AxisMap positions = getIdentityMap(std::ssize(arguments));
  for (int64_t position : mapped)
    positions.push_back(std::ssize(arguments) + position);
  llvm::append_range(arguments, ValueRange(operands).getTypes());
  for (int64_t position : op.getWrt())
    gradients.push_back(operands[position].getType());
  FlatSymbolRefAttr backward = batch.functions.make(
      op.getLoc(), "batched_backward", arguments, gradients,
      [&](CheckBuilder &b, ValueRange given) {
        Values all = vmap(b, op.getBackwardAttr(), given, positions);
        for (auto [position, gradient] : llvm::zip(op.getWrt(), all)) {
          Expr g(b, gradient), x(b, given.take_back(operands.size())[position]);
          // What the members share gets the sum of their gradients.
          AxisMap kept = getRotation(g.getRank(), !g.isSparse());
          kept.pop_back();
          if (!llvm::is_contained(mapped, position))
            g = reduce(g, kept, skc::Combiner::Sum,
                       g.isSparse() ? x.getFormat() : Format());
          else if (g.isSparse() != x.isSparse())
            g = g.isSparse() ? Batch::fromLast(convert(g, {}))
                             : transpose(g, getRotation(g.getRank(), 1));
          gradient = g.sampleAt(x);
        }
        return all;
      });
  batch.values.map(op.getResults(),
                   CustomVjpOp::create(batch.b, results, operands,
                                       callee.getValue(), backward.getValue(),
                                       op.getWrt())
                       .getResults());
}

static void batchCheck(Batch &batch, skc::RequireOp op) {
  CheckBuilder &b = batch.b;
  // The message is that of the first member that fails.
  Expr numbers = iota(b, batch.size);
  Expr first = reduce(select(batch.getMapped(op.getCondition()),
                             fromNumber(b, batch.size), numbers),
                      {}, skc::Combiner::Min);
  Index passes = b.index(toNumber(first)) >= batch.size;
  Cells member = {{fromNumber(b, passes.select(-1, toNumber(first)))},
                  {0},
                  /*guarded=*/true};
  Values values = llvm::map_to_vector(op.getValues(), [&](Value x) {
    return batch.isMapped(x) ? toNumber(gather(batch.get(x), member))
                             : Value(batch.get(x));
  });
  skc::RequireOp::create(b, passes, op.getMessage(), values);
}

static Value batchArithmetic(Batch &batch, Operation *op) {
  return applyArithmetic(
      op, llvm::map_to_vector(op->getOperands(),
                              [&](Value x) { return batch.getMapped(x); }));
}

static LogicalResult batchOp(Batch &batch, Operation *op) {
  if (auto loop = dyn_cast<skc::RepeatOp>(op))
    return batchLoop(batch, loop);
  if (skc::isControlFlow(op))
    return batchBranch(batch, op);
  auto isMapped = [&](OpOperand &use) {
    return batch.isMapped(use.get()) && !readsNoValues(use);
  };
  if (auto extent = dyn_cast<skp::ExtentOp>(op);
      extent && batch.isMapped(extent.getX())) {
    Expr x = batch.get(extent.getX());
    batch.values.map(op->getResult(0),
                     extent.getAxis()
                         ? x.getExtent(*extent.getAxis() + !x.isSparse())
                         : getValues(x).getExtent(0));
    return success();
  }
  if (op->getNumRegions() > 0)
    return op->emitOpError("cannot be batched");
  if (llvm::none_of(op->getOpOperands(), isMapped)) {
    Values operands = llvm::map_to_vector(op->getOperands(), [&](Value x) {
      return Value(batch.isMapped(x) ? batch.getPattern(x) : batch.get(x));
    });
    batch.b.clone(*op, batch.values)->setOperands(operands);
    return success();
  }

  if (auto custom = dyn_cast<CustomVjpOp>(op)) {
    batchCustom(batch, custom);
  } else if (auto check = dyn_cast<skc::RequireOp>(op)) {
    batchCheck(batch, check);
  } else if (isa<skc::RequireEqualOp>(op)) {
    return Batch::refuse(op, "a shape");
  } else {
    FailureOr<Value> result = isa<arith::ArithDialect>(op->getDialect())
                                  ? batchArithmetic(batch, op)
                                  : batchPrimitive(batch, op);
    if (failed(result))
      return failure();
    if (!*result)
      return op->emitOpError("cannot be batched");
    batch.values.map(op->getResult(0), *result);
  }
  return success();
}

LogicalResult Batch::visit(Block &block) {
  for (Operation &op : block.without_terminator()) {
    b.setLoc(op.getLoc());
    if (failed(batchOp(*this, &op)))
      return failure();
  }
  return success();
}

FailureOr<Values> skerry::emitBatched(CheckBuilder &b, VmapOp op,
                                      Functions &functions) {
  OwningOpRef<func::FuncOp> callee =
      functions.lookUp(op.getCalleeAttr()).clone();
  if (failed(convertLoops(*callee)))
    return failure();
  decompose(*callee, [](Operation *) { return true; });
  Block &body = callee->front();
  Values sources;
  for (int64_t position : op.getMapped())
    sources.push_back(body.getArgument(position));
  ValueSet mapped = findDependents(body, sources, getMappedBy);

  b.setLoc(getNamedLocation(op));
  Batch batch(b, functions, mapped, {});
  for (auto [argument, operand] :
       llvm::zip(body.getArguments(), op.getInputs())) {
    Expr x(b, operand);
    Type type = argument.getType();
    if (batch.isMapped(argument)) {
      Value size = x.getExtent(x.isSparse() ? x.getRank() - 1 : 0);
      batch.size = batch.size ? batch.size : size;
      b.requireEqual(batch.size, size, "the extents of the mapped axes");
      type = getBatchType(type, ShapedType::kDynamic);
    }
    x = x.fit(type);
    batch.values.map(argument, batch.isMapped(argument)
                                   ? x.fit(skp::getDynamicType(type))
                                   : x);
  }
  if (failed(batch.visit(body)))
    return failure();

  Values results;
  for (auto [position, x] : llvm::enumerate(body.back().getOperands())) {
    bool isShared = llvm::is_contained(op.getShared(), int64_t(position));
    if (isShared && batch.isMapped(x))
      return emitError(op.getLoc(), "vmap cannot give result ")
             << position << " without a mapped axis, as it depends on one";
    results.push_back(isShared ? batch.get(x) : batch.getMapped(x));
  }
  return results;
}
