#include "skerry/dialect/internal/Buffers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::skc;

//===----------------------------------------------------------------------===//
// Ownership
//===----------------------------------------------------------------------===//

bool skc::isResource(Type type) {
  return isa<MemRefType, PatternType, MapType, TapeType, FactorsType>(type);
}

bool skc::isOwned(Value value) {
  if (!isResource(value.getType()))
    return false;
  if (Operation *op = value.getDefiningOp())
    return !isa<ValuesOfOp, PatternOfOp, LiteralOp, ViewOp, ScratchOp>(op);
  auto loop = dyn_cast<RepeatOp>(value.getParentBlock()->getParentOp());
  return loop &&
         cast<BlockArgument>(value).getArgNumber() <= loop.getNumCarried();
}

bool skc::isExclusive(Value value) {
  return isa<MemRefType>(value.getType()) && isOwned(value) &&
         (isCarried(value) ||
          isa<AllocOp, DonationOp, EmptyOp, ReuseOp>(value.getDefiningOp()));
}

bool skc::isCarried(Value value) {
  Operation *op = value.getDefiningOp();
  return isControlFlow(op ? op : value.getParentBlock()->getParentOp());
}

bool skc::handsOver(OpOperand &use) {
  auto loop = dyn_cast<RepeatOp>(use.getOwner());
  return loop ? use.getOperandNumber() <= loop.getNumCarried()
              : isControlOrEnd(use.getOwner());
}

bool skc::isPlanned(Operation *function) {
  return function
      ->walk([](Operation *op) {
        return isa<ReuseOp, RetainOp, ReleaseOp>(op) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
      })
      .wasInterrupted();
}

//===----------------------------------------------------------------------===//
// Extents
//===----------------------------------------------------------------------===//

Value skc::getUnreshaped(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewOp>()) {
    if (!view.getSource().getDefiningOp<BufferOpInterface>())
      break;
    buffer = view.getSource();
  }
  return buffer;
}

bool skc::isUnit(Value extent) { return getConstantIntValue(extent) == 1; }

bool skc::isSameExtent(Value a, Value b) {
  return isEqualConstantIntOrValue(a, b);
}

bool skc::isSameLayout(ValueRange a, ValueRange b) {
  return llvm::equal(llvm::make_filter_range(a, std::not_fn(isUnit)),
                     llvm::make_filter_range(b, std::not_fn(isUnit)),
                     isSameExtent);
}

/// A product as a number, and the addresses of its other factors in order.
static auto factorize(ValueRange extents) {
  // Repeated squaring would give exponentially many.
  constexpr size_t maxSteps = 64;
  SmallVector<Value> pending(extents);
  uint64_t number = 1;
  SmallVector<void *> others;
  for (size_t i = 0; i < pending.size(); ++i) {
    auto product = pending[i].getDefiningOp<arith::MulIOp>();
    if (std::optional<int64_t> constant = getConstantIntValue(pending[i]))
      number *= *constant;
    else if (product && i < maxSteps)
      llvm::append_range(pending, product->getOperands());
    else
      others.push_back(pending[i].getAsOpaquePointer());
  }
  if (number == 0)
    others.clear();
  llvm::sort(others);
  return std::pair(number, others);
}

bool skc::isSameCount(ValueRange a, ValueRange b) {
  return factorize(a) == factorize(b);
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

LoopOp skc::getLoopOf(Value value) {
  auto index = dyn_cast_if_present<BlockArgument>(value);
  return index ? dyn_cast<LoopOp>(index.getOwner()->getParentOp()) : nullptr;
}

Value skc::getWritten(Operation *op) {
  if (auto store = dyn_cast<StoreOp>(op))
    return store.getBuffer();
  if (auto scan = dyn_cast<ScanOp>(op))
    return scan.getBuffer();
  if (auto product = dyn_cast<ProductOp>(op))
    return product.getBuffer();
  auto scatter = dyn_cast<ScatterOp>(op);
  return scatter ? scatter.getBuffer() : Value();
}

Value skc::getAccessed(Operation *access) {
  auto load = dyn_cast<LoadOp>(access);
  return load ? load.getBuffer() : getWritten(access);
}

MutableOperandRange skc::getIndices(Operation *access) {
  if (auto load = dyn_cast<LoadOp>(access))
    return load.getIndicesMutable();
  return cast<StoreOp>(access).getIndicesMutable();
}

LoopOp skc::getLoopAlong(Operation *access, unsigned axis) {
  Value index = getIndices(access)[axis].get();
  auto relative = index.getDefiningOp<arith::SubIOp>();
  if (!relative || !getAccessed(access).getDefiningOp<ScratchOp>())
    return getLoopOf(index);
  LoopOp entries = getLoopOf(relative.getLhs());
  return entries && entries.isRagged() ? entries : nullptr;
}

SmallVector<PrivateAxis, 2> skc::getPrivateAxes(Operation *access, LoopOp loop,
                                                Value rows) {
  SmallVector<PrivateAxis, 2> axes;
  for (unsigned axis : llvm::seq(getIndices(access).size())) {
    LoopOp along = getLoopAlong(access, axis);
    if (along == loop)
      axes.emplace_back(axis, rows);
    else if (along && !rows && along.getRow() == loop.getIndex())
      axes.emplace_back(axis, along.getOffsets());
  }
  return axes;
}

Place::Place(Value buffer, ValueRange all) {
  for (auto [extent, index] : llvm::zip(getExtents(buffer), all))
    if (!isUnit(extent)) {
      extents.push_back(extent);
      indices.push_back(index);
    }
}

bool skc::readsJustBefore(LoadOp load, Operation *write) {
  ValueRange indices;
  if (auto scatter = dyn_cast<ScatterOp>(write)) {
    if (load->getParentRegion() != &scatter.getInit())
      return false;
    indices = scatter.getInit().getArguments();
  } else {
    if (!isa<StoreOp>(write) || load->getBlock() != write->getBlock() ||
        !load->isBeforeInBlock(write))
      return false;
    indices = cast<StoreOp>(write).getIndices();
  }
  Value input = load.getBuffer(), output = getWritten(write);
  return input.getDefiningOp<BufferOpInterface>() &&
         isSameLayout(getExtents(input), getExtents(output)) &&
         Place(load).indices == Place(output, indices).indices;
}

LoadOp skc::getCopiedBase(ScatterOp scatter) {
  ValueRange parts = scatter.getInit().front().back().getOperands();
  auto load = parts.front().getDefiningOp<LoadOp>();
  return load && llvm::equal(load.getParts(), parts) &&
                 readsJustBefore(load, scatter)
             ? load
             : nullptr;
}

bool skc::isInPlace(ScatterOp scatter) {
  auto reuse = scatter.getBuffer().getDefiningOp<ReuseOp>();
  LoadOp base = getCopiedBase(scatter);
  return reuse && base &&
         getViewed(base.getBuffer()) == getViewed(reuse.getSource());
}

/// The first buffer in the chain of scatters that has led to `buffer`.
static Value getFirstBase(Value buffer) {
  while (true) {
    buffer = getViewed(buffer);
    auto writer = llvm::find_if(buffer.getUsers(), llvm::IsaPred<ScatterOp>);
    LoadOp base = writer == buffer.user_end()
                      ? nullptr
                      : getCopiedBase(cast<ScatterOp>(*writer));
    if (!base)
      return buffer;
    buffer = base.getBuffer();
  }
}

bool skc::stemsFromDonation(Value buffer) {
  return getFirstBase(buffer).getDefiningOp<DonationOp>();
}

bool skc::isTable(Value buffer) {
  Value first = getFirstBase(buffer);
  auto carried = dyn_cast<BlockArgument>(first);
  if (!carried || !isOwned(carried))
    return first.getDefiningOp<DonationOp>();
  return llvm::any_of(
      carried.getOwner()->back().getOperands(), [&](Value next) {
        return getViewed(next) != carried && getFirstBase(next) == carried;
      });
}
