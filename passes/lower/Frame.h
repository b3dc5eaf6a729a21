#pragma once

// Calls of the runtime, from the entry point that is being built.

#include "skerry/passes/Index.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace skerry::lower {

inline mlir::Type getPointerType(mlir::OpBuilder &b) {
  return mlir::LLVM::LLVMPointerType::get(b.getContext());
}

/// The address of element `position`, or a vector of them, in an array.
mlir::Value getAddress(IndexBuilder &b, mlir::Value array, mlir::Type element,
                       mlir::Value position);
/// The address of a 64-bit word.
mlir::Value getWord(IndexBuilder &b, mlir::Value words, int64_t position);

/// The symbols that lowering adds to a module.
class Symbols {
public:
  explicit Symbols(mlir::ModuleOp module) : table(module) {}

  /// Calls a function of Runtime.h. A null `result` stands for void.
  mlir::Value call(IndexBuilder &b, llvm::StringRef name, mlir::Type result,
                   mlir::ValueRange arguments);
  /// The address of constant bytes.
  mlir::Value getBytes(IndexBuilder &b, llvm::StringRef bytes,
                       unsigned alignment);
  /// The address of a C string.
  mlir::Value getText(IndexBuilder &b, llvm::StringRef text);
  /// Adds a symbol, under another name if its own is taken.
  void insert(mlir::Operation *symbol) { table.insert(symbol); }
  void erase(mlir::Operation *symbol) { table.erase(symbol); }

private:
  mlir::SymbolTable table;
  llvm::DenseMap<mlir::Attribute, mlir::LLVM::GlobalOp> constants;
  llvm::StringMap<mlir::LLVM::LLVMFuncOp> functions;
};

/// One call of an entry point. Every way out goes through skerryFrameEnd.
class Frame {
public:
  /// Leaves `b` in the body of `entry`, which was empty.
  Frame(Symbols &symbols, IndexBuilder &b, mlir::func::FuncOp entry);

  Symbols &getSymbols() const { return symbols; }
  mlir::Value getArguments() const { return arguments; }

  /// Calls `name(frame, operands...)`.
  mlir::Value call(llvm::StringRef name, mlir::Type result,
                   mlir::ValueRange operands);
  /// Likewise for a function that gives a pointer, and leaves if that is null.
  mlir::Value callChecked(llvm::StringRef name, mlir::ValueRange operands);
  /// Likewise, with the builder's location as the first operand.
  mlir::Value callAt(llvm::StringRef name, mlir::ValueRange operands);
  void require(mlir::Value condition, llvm::StringRef message,
               mlir::ValueRange values);
  void finish();

  /// Stack memory for `count` words, which the next such request reuses.
  mlir::Value getWords(int64_t count);
  /// The same, filled with 64-bit `values`.
  mlir::Value pass(mlir::ValueRange values);

private:
  void continueIf(mlir::Value condition, mlir::Block *otherwise);
  void continueIfNotNull(mlir::Value pointer);
  mlir::Value getWhere();

  Symbols &symbols;
  IndexBuilder &b;
  mlir::Value arguments, frame;
  mlir::Block *exit;
  mlir::LLVM::AllocaOp words;
  int64_t wordCount = 1;
};

} // namespace skerry::lower
