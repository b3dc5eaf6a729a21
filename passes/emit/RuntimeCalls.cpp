#include "skerry/passes/emit/RuntimeCalls.h"

#include "skerry/passes/Kernels.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

Value emit::getAddress(IndexBuilder &b, Value array, Type element,
                       Value position) {
  Type type = getPointerType(b);
  if (auto lanes = dyn_cast<VectorType>(position.getType()))
    type = lanes.clone(type);
  return b.createOrFold<LLVM::GEPOp>(type, element, array, position);
}

Value emit::getWord(IndexBuilder &b, Value words, int64_t position) {
  return getAddress(b, words, b.getI64Type(), b.index(position));
}

//===----------------------------------------------------------------------===//
// Symbols
//===----------------------------------------------------------------------===//

LLVM::LLVMFunctionType RuntimeFunction::getType(OpBuilder &b) const {
  auto types = llvm::map_to_vector(kinds, [&](Kind kind) -> Type {
    if (kind == Void)
      return b.getType<LLVM::LLVMVoidType>();
    return kind == Pointer ? getPointerType(b) : b.getI64Type();
  });
  return LLVM::LLVMFunctionType::get(types.front(),
                                     ArrayRef(types).drop_front());
}

Value Symbols::call(IndexBuilder &b, const RuntimeFunction &callee,
                    ValueRange arguments) {
  LLVM::LLVMFuncOp &function = functions[callee.getName()];
  if (!function) {
    OpBuilder detached(b.getContext());
    function = LLVM::LLVMFuncOp::create(detached, b.getUnknownLoc(),
                                        callee.getName(), callee.getType(b));
    insert(function);
  }
  assert(llvm::equal(arguments.getTypes(), function.getArgumentTypes()) &&
         "the arguments are not those that Runtime.h declares");
  return LLVM::CallOp::create(b, function, arguments).getResult();
}

LLVM::LLVMFuncOp Symbols::share(LLVM::LLVMFuncOp function) {
  llvm::hash_code hash(0);
  function.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->getRawDictionaryAttrs());
  });
  auto &candidates = shared[hash];
  for (LLVM::LLVMFuncOp earlier : candidates)
    if (OperationEquivalence::isRegionEquivalentTo(
            &earlier.getBody(), &function.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      function.erase();
      return earlier;
    }
  insert(function);
  return candidates.emplace_back(function);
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
// RuntimeCalls
//===----------------------------------------------------------------------===//

RuntimeCalls::RuntimeCalls(Symbols &symbols, IndexBuilder &b,
                           func::FuncOp entry)
    : symbols(symbols), b(b) {
  Block *start = entry.addEntryBlock();
  arguments = start->getArgument(1);
  b.setInsertionPointToStart(start);
  words = LLVM::AllocaOp::create(b, getPointerType(b), b.getI64Type(),
                                 b.index(wordCount));
  frame =
      symbols.call(b, SKERRY_RUNTIME(skerryFrameBegin), start->getArgument(0));

  exit = b.createBlock(&entry.getBody(), entry.getBody().end());
  func::ReturnOp::create(
      b, call(SKERRY_RUNTIME(skerryFrameEnd), start->getArgument(2)));
  b.setInsertionPointToEnd(start);
  continueIfNotNull(frame);
}

RuntimeCalls::RuntimeCalls(RuntimeCalls &caller, IndexBuilder &b,
                           LLVM::LLVMFuncOp helper)
    : symbols(caller.symbols), b(b) {
  Type pointer = getPointerType(b);
  Block *start = helper.addEntryBlock(b);
  frame = start->addArgument(pointer, b.getLoc());
  where = start->addArgument(pointer, b.getLoc());
  exit = b.createBlock(&helper.getBody(), helper.getBody().end());
  LLVM::ReturnOp::create(b, Value(LLVM::ZeroOp::create(b, pointer)));
  b.setInsertionPointToStart(start);
  words =
      LLVM::AllocaOp::create(b, pointer, b.getI64Type(), b.index(wordCount));
}

void RuntimeCalls::finish() {
  if (where)
    LLVM::ReturnOp::create(b, frame);
  else
    cf::BranchOp::create(b, exit);
  b.setInsertionPoint(words);
  words.getArraySizeMutable().assign(b.index(wordCount));
}

void RuntimeCalls::continueIf(Value condition, Block *otherwise) {
  Block *current = b.getInsertionBlock(), *next = b.createBlock(exit);
  b.setInsertionPointToEnd(current);
  cf::CondBranchOp::create(b, condition, next, otherwise);
  b.setInsertionPointToEnd(next);
}

void RuntimeCalls::continueIfNotNull(Value pointer) {
  continueIf(LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::ne, pointer,
                                  LLVM::ZeroOp::create(b, pointer.getType())),
             exit);
}

Value RuntimeCalls::getWhere() {
  return where ? where : symbols.getText(b, describeLocation(b.getLoc()));
}

Value RuntimeCalls::call(const RuntimeFunction &callee, ValueRange operands) {
  Values all = {frame};
  llvm::append_range(all, operands);
  return symbols.call(b, callee, all);
}

Value RuntimeCalls::callChecked(const RuntimeFunction &callee,
                                ValueRange operands) {
  Value result = call(callee, operands);
  continueIfNotNull(result);
  return result;
}

Value RuntimeCalls::callAt(const RuntimeFunction &callee, ValueRange operands) {
  Values all = {getWhere()};
  llvm::append_range(all, operands);
  return callChecked(callee, all);
}

void RuntimeCalls::callAt(LLVM::LLVMFuncOp helper, ValueRange operands) {
  Values all = {frame, getWhere()};
  llvm::append_range(all, operands);
  continueIfNotNull(LLVM::CallOp::create(b, helper, all).getResult());
}

void RuntimeCalls::require(Value condition, StringRef message,
                           ValueRange values) {
  Block *current = b.getInsertionBlock(), *failing = b.createBlock(exit);
  call(SKERRY_RUNTIME(skerryFrameFail),
       {getWhere(), symbols.getText(b, message), pass(values)});
  cf::BranchOp::create(b, exit);
  b.setInsertionPointToEnd(current);
  continueIf(condition, failing);
}

Value RuntimeCalls::allocate(int64_t elementBytes, ValueRange extents) {
  return callAt(
      SKERRY_RUNTIME(skerryFrameAllocate),
      {b.index(elementBytes), b.index(std::ssize(extents)), pass(extents)});
}

void RuntimeCalls::release(Value held) {
  call(SKERRY_RUNTIME(skerryFrameRelease), held);
}

Value RuntimeCalls::getWords(int64_t count) {
  wordCount = std::max(wordCount, count);
  return words;
}

Value RuntimeCalls::pass(ValueRange values) {
  for (auto [position, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(b, value, getWord(b, words, position));
  return getWords(std::ssize(values));
}
