#include "skerry/passes/lower/Task.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

Task::Task(Frame &frame, Emitter &caller, int64_t resultWords)
    : frame(frame), caller(caller),
      b(caller.getBuilder().getLoc(), caller.getBuilder().getContext()),
      emitter(b, caller.getTuning(), this), resultWords(resultWords),
      scratchBytes(caller.getBuilder().index(0)) {
  Type pointer = getPointerType(b);
  function = LLVM::LLVMFuncOp::create(
      b, "kernel",
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(b.getContext()),
                                  {pointer, b.getI64Type(), pointer}),
      LLVM::Linkage::Internal);
  frame.getSymbols().insert(function);
  b.setInsertionPointToStart(function.addEntryBlock(b));
}

Index Task::import(Value value) {
  Value &inside = imported[value];
  if (inside)
    return b.index(inside);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  if (auto constant = value.getDefiningOp<arith::ConstantOp>()) {
    inside = b.clone(*constant)->getResult(0);
  } else {
    inside = LLVM::LoadOp::create(
        b, value.getType(),
        getWord(b, getCaptures(), resultWords + std::ssize(captures)));
    captures.push_back(value);
  }
  return b.index(inside);
}

Value Task::reserve(Value bytes) {
  Value start = import(scratchBytes);
  scratchBytes =
      caller.getBuilder().index(bytes).roundUp(lineBytes) + scratchBytes;
  return getAddress(b, function.getArgument(2), b.getI8Type(), start);
}

Value Task::run(Value chunks) {
  if (fenced)
    LLVM::CallIntrinsicOp::create(b, b.getStringAttr("llvm.x86.sse.sfence"),
                                  ValueRange());
  LLVM::ReturnOp::create(b, ValueRange());
  IndexBuilder &outer = caller.getBuilder();
  Value words = frame.getWords(resultWords + std::ssize(captures));
  for (auto [position, value] : llvm::enumerate(captures))
    LLVM::StoreOp::create(outer, value,
                          getWord(outer, words, resultWords + position));
  frame.callAt("skerryFrameParallelFor",
               {chunks, scratchBytes,
                LLVM::AddressOfOp::create(outer, function), words});
  return words;
}
