#include "skerry/passes/emit/Task.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

/// The buffer whose memory `result` takes, or else itself.
static Value getReused(Value result) {
  auto reuse = result.getDefiningOp<skc::ReuseOp>();
  return reuse ? skc::getViewed(reuse.getSource()) : result;
}

/// A copy of `value` at the start of `function`, if it is a constant.
static Value copyConstant(Value value, LLVM::LLVMFuncOp function) {
  auto constant = value.getDefiningOp<arith::ConstantOp>();
  return constant ? OpBuilder::atBlockBegin(&function.front())
                        .clone(*constant)
                        ->getResult(0)
                  : Value();
}

Kernel::Kernel(skc::KernelOp op, RuntimeCalls &entryRuntime, Emitter &entry)
    : op(op), entryRuntime(entryRuntime), b(op.getLoc(), op.getContext()),
      function(LLVM::LLVMFuncOp::create(
          b, (getName() + ".launch").str(),
          LLVM::LLVMFunctionType::get(getPointerType(b), {}),
          LLVM::Linkage::Internal)),
      runtime(entryRuntime, b, function),
      caller(b, [this, &entry](
                    Value source) { return import(entry.getUniform(source)); }),
      loaded(getReads(op)), written(getWrites(op)),
      viewed(llvm::from_range, llvm::map_range(loaded, skc::getViewed)),
      overwritten(llvm::from_range, llvm::map_range(written, getReused)) {}

Value Kernel::import(Value value) {
  if (Value constant = copyConstant(value, function))
    return constant;
  operands.push_back(value);
  return function.front().addArgument(value.getType(), b.getLoc());
}

void Kernel::launch(bool optimize) {
  for (Operation &nested : *op.getBody())
    llvm::TypeSwitch<Operation *>(&nested)
        .Case<skc::LoopOp, skc::ProductOp, skc::ScanOp, skc::ScatterOp>(
            [&](auto work) { emitParallel(*this, work); })
        .Default([&](Operation *other) { caller.emit(other); });
  runtime.finish();
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      getPointerType(b), llvm::to_vector(function.front().getArgumentTypes())));
  function.setNoInline(!optimize);
  function.setOptimizeNone(!optimize);
  entryRuntime.callAt(runtime.getSymbols().share(function), operands);
}

bool Kernel::readsMemoryOf(Value result) const {
  return viewed.contains(result) || viewed.contains(getReused(result));
}

bool Kernel::overwritesAny() const {
  return llvm::any_of(written,
                      [](Value result) { return getReused(result) != result; });
}

Index Kernel::getTraffic() {
  if (!traffic) {
    traffic = b.index(0);
    for (Value buffer : llvm::concat<const Value>(loaded, written))
      if (!buffer.getDefiningOp<skc::ScratchOp>())
        traffic = caller.getBytes(buffer) + traffic;
  }
  return b.index(traffic);
}

Task::Task(Kernel &kernel, StringRef suffix, int64_t resultWords)
    : kernel(kernel), b(getCaller().getBuilder().getLoc(),
                        getCaller().getBuilder().getContext()),
      emitter(
          b,
          [this](Value source) {
            return import(getCaller().getUniform(source));
          },
          this),
      resultWords(resultWords),
      scratchBytes(getCaller().getBuilder().index(0)) {
  function = LLVM::LLVMFuncOp::create(
      b, (kernel.getName() + suffix).str(),
      RuntimeFunction("", SkerryChunkBody{}).getType(b),
      LLVM::Linkage::Internal);
  b.setInsertionPointToStart(function.addEntryBlock(b));
}

Index Task::capture(Value value, Type type) {
  assert(!ended && "the task has been run");
  Value &inside = imported[value];
  if (inside)
    return b.index(inside);
  if (value)
    inside = copyConstant(value, function);
  if (!inside) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&function.front());
    inside = LLVM::LoadOp::create(
        b, type, getWord(b, getCaptures(), resultWords + std::ssize(captures)));
    captures.push_back(value);
  }
  return b.index(inside);
}

Index Task::import(Value value) { return capture(value, value.getType()); }

Value Task::reserve(Index::Operand bytes) {
  IndexBuilder &outer = getCaller().getBuilder();
  Value start = import(scratchBytes);
  scratchBytes = outer.index(bytes.get(outer)).roundUp(kernel.getLineBytes()) +
                 scratchBytes;
  return getAddress(b, function.getArgument(2), b.getI8Type(), start);
}

Value Task::run(Value chunks, int64_t round) {
  if (!std::exchange(ended, true)) {
    if (!fence.empty())
      LLVM::CallIntrinsicOp::create(b, b.getStringAttr(fence), ValueRange());
    LLVM::ReturnOp::create(b, ValueRange());
    function = kernel.getRuntime().getSymbols().share(function);
  }
  IndexBuilder &outer = getCaller().getBuilder();
  RuntimeCalls &runtime = kernel.getRuntime();
  Value words = runtime.getWords(resultWords + std::ssize(captures));
  for (auto [position, value] : llvm::enumerate(captures))
    LLVM::StoreOp::create(outer, value ? value : Value(outer.index(round)),
                          getWord(outer, words, resultWords + position));
  runtime.callAt(SKERRY_RUNTIME(skerryFrameParallelFor),
                 {chunks, scratchBytes,
                  LLVM::AddressOfOp::create(outer, function), words});
  return words;
}

Index emit::countChunks(IndexBuilder &b, skc::ChunksAttr plan, Real work) {
  Real wanted = max(min(work / plan.getWork(), plan.getEnough()),
                    min(work / plan.getLongest(), plan.getMost()));
  Real chunks = select(work > 0, max(wanted, 1), 0);
  return b.index(arith::FPToSIOp::create(b, b.getI64Type(), chunks));
}
