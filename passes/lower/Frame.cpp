#include "skerry/passes/lower/Frame.h"

#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::lower;

Value lower::getAddress(IndexBuilder &b, Value array, Type element,
                        Value position) {
  Type type = getPointerType(b);
  if (auto lanes = dyn_cast<VectorType>(position.getType()))
    type = lanes.clone(type);
  return b.createOrFold<LLVM::GEPOp>(type, element, array, position);
}

Value lower::getWord(IndexBuilder &b, Value words, int64_t position) {
  return getAddress(b, words, b.getI64Type(), b.index(position));
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

Value Symbols::call(IndexBuilder &b, StringRef name, Type result,
                    ValueRange arguments) {
  LLVM::LLVMFuncOp &function = functions[name];
  if (!function) {
    OpBuilder detached(b.getContext());
    function = LLVM::LLVMFuncOp::create(
        detached, b.getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(b.getContext()),
            llvm::to_vector(arguments.getTypes())));
    insert(function);
  }
  return LLVM::CallOp::create(b, function, arguments).getResult();
}

Value Symbols::getBytes(IndexBuilder &b, StringRef bytes, unsigned alignment) {
  StringAttr value = b.getStringAttr(bytes);
  LLVM::GlobalOp &global = constants[value];
  if (!global) {
    OpBuilder detached(b.getContext());
    global = LLVM::GlobalOp::create(
        detached, b.getUnknownLoc(),
        LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "constant" + std::to_string(constants.size()), value, alignment);
    insert(global);
  }
  global.setAlignment(std::max<uint64_t>(*global.getAlignment(), alignment));
  return LLVM::AddressOfOp::create(b, global);
}

Value Symbols::getText(IndexBuilder &b, StringRef text) {
  return getBytes(b, text.str() + '\0', 1);
}

//===----------------------------------------------------------------------===//
// Frame
//===----------------------------------------------------------------------===//

Frame::Frame(Symbols &symbols, IndexBuilder &b, func::FuncOp entry)
    : symbols(symbols), b(b) {
  Block *start = entry.addEntryBlock();
  arguments = start->getArgument(1);
  b.setInsertionPointToStart(start);
  words = LLVM::AllocaOp::create(b, getPointerType(b), b.getI64Type(),
                                 b.index(wordCount));
  frame = symbols.call(b, "skerryFrameBegin", getPointerType(b),
                       start->getArgument(0));

  exit = b.createBlock(&entry.getBody(), entry.getBody().end());
  func::ReturnOp::create(
      b, call("skerryFrameEnd", getPointerType(b), start->getArgument(2)));
  b.setInsertionPointToEnd(start);
  continueIfNotNull(frame);
}

void Frame::finish() {
  cf::BranchOp::create(b, exit);
  b.setInsertionPoint(words);
  words.getArraySizeMutable().assign(b.index(wordCount));
}

void Frame::continueIf(Value condition, Block *otherwise) {
  Block *current = b.getInsertionBlock(), *next = b.createBlock(exit);
  b.setInsertionPointToEnd(current);
  cf::CondBranchOp::create(b, condition, next, otherwise);
  b.setInsertionPointToEnd(next);
}

void Frame::continueIfNotNull(Value pointer) {
  continueIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, pointer,
                                  LLVM::ZeroOp::create(b, pointer.getType())),
             exit);
}

Value Frame::getWhere() {
  return symbols.getText(b, describeLocation(b.getLoc()));
}

Value Frame::call(StringRef name, Type result, ValueRange operands) {
  Values all = {frame};
  llvm::append_range(all, operands);
  return symbols.call(b, name, result, all);
}

Value Frame::callChecked(StringRef name, ValueRange operands) {
  Value result = call(name, getPointerType(b), operands);
  continueIfNotNull(result);
  return result;
}

Value Frame::callAt(StringRef name, ValueRange operands) {
  Values all = {getWhere()};
  llvm::append_range(all, operands);
  return callChecked(name, all);
}

void Frame::require(Value condition, StringRef message, ValueRange values) {
  Block *current = b.getInsertionBlock(), *failing = b.createBlock(exit);
  call("skerryFrameFail", {},
       {getWhere(), symbols.getText(b, message), pass(values)});
  cf::BranchOp::create(b, exit);
  b.setInsertionPointToEnd(current);
  continueIf(condition, failing);
}

Value Frame::getWords(int64_t count) {
  wordCount = std::max(wordCount, count);
  return words;
}

Value Frame::pass(ValueRange values) {
  for (auto [position, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(b, value, getWord(b, words, position));
  return getWords(std::ssize(values));
}
