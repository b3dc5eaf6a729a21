#pragma once

// Calls and functions, in the language of the rules. skerry-differentiate
// inlines them.

#include "skerry/dialect/rules/Primitives.h"

namespace skerry {

/// Makes and calls functions in the module around an op.
class Functions {
public:
  explicit Functions(mlir::ModuleOp module) : symbols(module) {}
  explicit Functions(mlir::Operation *op)
      : Functions(op->getParentOfType<mlir::ModuleOp>()) {}

  /// A private function with no body yet, under a name like `name`.
  mlir::func::FuncOp declare(mlir::Location loc, llvm::StringRef name,
                             mlir::TypeRange arguments,
                             mlir::TypeRange results);
  using Body = llvm::function_ref<Values(CheckBuilder &, mlir::ValueRange)>;
  static void define(mlir::func::FuncOp function, Body body);
  /// Both at once.
  mlir::FlatSymbolRefAttr make(mlir::Location loc, llvm::StringRef name,
                               mlir::TypeRange arguments,
                               mlir::TypeRange results, Body body);

  mlir::func::FuncOp lookUp(mlir::FlatSymbolRefAttr name) const {
    return symbols.lookup<mlir::func::FuncOp>(name.getAttr());
  }
  Values call(CheckBuilder &b, mlir::FlatSymbolRefAttr name,
              mlir::ValueRange arguments) const;

private:
  mlir::SymbolTable symbols;
};

/// The gradients of the arguments `wrt` of a function that gives `results`.
Values pullBack(CheckBuilder &b, mlir::FlatSymbolRefAttr name,
                mlir::TypeRange results, mlir::ValueRange arguments, Axes wrt,
                mlir::ValueRange seeds);

/// The positions of those that have gradients.
AxisMap findInexact(mlir::ValueRange values);

} // namespace skerry
