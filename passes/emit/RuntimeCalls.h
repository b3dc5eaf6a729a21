#pragma once

// Calls of the runtime, from the entry point that is being built.

#include "skerry/ir/Index.h"
#include "skerry/runtime/Runtime.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace skerry::emit {

inline mlir::Type getPointerType(mlir::OpBuilder &b) {
  return mlir::LLVM::LLVMPointerType::get(b.getContext());
}

/// The address of element `position`, or a vector of them, in an array.
mlir::Value getAddress(IndexBuilder &b, mlir::Value array, mlir::Type element,
                       mlir::Value position);
/// The address of a 64-bit word.
mlir::Value getWord(IndexBuilder &b, mlir::Value words, int64_t position);

/// A function of the runtime. Its signature is that which Runtime.h declares.
class RuntimeFunction {
public:
  template <typename Result, typename... Parameters>
  RuntimeFunction(llvm::StringRef name, Result (*)(Parameters...))
      : name(name), kinds{getKind<Result>(), getKind<Parameters>()...} {}

  llvm::StringRef getName() const { return name; }
  mlir::LLVM::LLVMFunctionType getType(mlir::OpBuilder &b) const;

private:
  enum Kind { Void, Pointer, Integer };

  template <typename T>
  static constexpr Kind getKind() {
    static_assert(std::is_void_v<T> || std::is_pointer_v<T> ||
                  std::is_same_v<T, int64_t>);
    return std::is_void_v<T> ? Void : std::is_pointer_v<T> ? Pointer : Integer;
  }

  llvm::StringRef name;
  /// The result's, and then the parameters'.
  llvm::SmallVector<Kind, 8> kinds;
};

#define SKERRY_RUNTIME(name)                                                   \
  ::skerry::emit::RuntimeFunction(#name, decltype(&(name)){})

/// The symbols that lowering adds to a module.
class Symbols {
public:
  explicit Symbols(mlir::ModuleOp module) : table(module) {}

  mlir::Value call(IndexBuilder &b, const RuntimeFunction &callee,
                   mlir::ValueRange arguments);
  /// The address of constant bytes.
  mlir::Value getBytes(IndexBuilder &b, llvm::StringRef bytes,
                       unsigned alignment);
  /// The address of a C string.
  mlir::Value getText(IndexBuilder &b, llvm::StringRef text);
  /// Adds a symbol, under another name if its own is taken.
  void insert(mlir::Operation *symbol) { table.insert(symbol); }
  /// Adds a finished function, or else erases it and gives its earlier equal.
  mlir::LLVM::LLVMFuncOp share(mlir::LLVM::LLVMFuncOp function);
  void erase(mlir::Operation *symbol) { table.erase(symbol); }

private:
  mlir::SymbolTable table;
  llvm::DenseMap<mlir::Attribute, mlir::LLVM::GlobalOp> constants;
  llvm::StringMap<mlir::LLVM::LLVMFuncOp> functions;
  /// By a hash of their bodies.
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<mlir::LLVM::LLVMFuncOp, 1>>
      shared;
};

/// Those on an entry point's frame. Every way out goes through skerryFrameEnd.
class RuntimeCalls {
public:
  /// Leaves `b` in the body of `entry`, which was empty.
  RuntimeCalls(Symbols &symbols, IndexBuilder &b, mlir::func::FuncOp entry);
  /// Likewise for a function that `caller` calls with `callAt`.
  RuntimeCalls(RuntimeCalls &caller, IndexBuilder &b,
               mlir::LLVM::LLVMFuncOp helper);

  Symbols &getSymbols() const { return symbols; }
  mlir::Value getArguments() const { return arguments; }

  /// Calls `callee(frame, operands...)`.
  mlir::Value call(const RuntimeFunction &callee, mlir::ValueRange operands);
  /// Likewise for a function that gives a pointer, and leaves if that is null.
  mlir::Value callChecked(const RuntimeFunction &callee,
                          mlir::ValueRange operands);
  /// Likewise, with the builder's location as the first operand.
  mlir::Value callAt(const RuntimeFunction &callee, mlir::ValueRange operands);
  void callAt(mlir::LLVM::LLVMFuncOp helper, mlir::ValueRange operands);
  void require(mlir::Value condition, llvm::StringRef message,
               mlir::ValueRange values);
  /// Memory for the product of `extents` elements, which the frame holds.
  mlir::Value allocate(int64_t elementBytes, mlir::ValueRange extents);
  void release(mlir::Value held);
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
  /// An entry point has the first, and a helper the second.
  mlir::Value arguments, where;
  mlir::Value frame;
  mlir::Block *exit;
  mlir::LLVM::AllocaOp words;
  int64_t wordCount = 1;
};

} // namespace skerry::emit
