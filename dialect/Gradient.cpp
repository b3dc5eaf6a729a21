#include "skerry/dialect/Gradient.h"

#include "skerry/dialect/Ops.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace skerry;

FailureOr<func::FuncOp> skerry::wrapInGradient(func::FuncOp function,
                                               ArrayRef<int64_t> wrt) {
  function.getContext()->loadDialect<SkerryDialect>();
  ArrayRef<Type> arguments = function.getArgumentTypes();
  SmallVector<Type> results(function.getResultTypes());
  for (int64_t position : wrt) {
    if (position < 0 || position >= std::ssize(arguments))
      return emitError(function.getLoc())
             << "cannot differentiate by argument " << position << ": @"
             << function.getName() << " has " << arguments.size();
    results.push_back(arguments[position]);
  }

  StringAttr name = function.getNameAttr();
  SymbolTable symbols(function->getParentOp());
  if (failed(symbols.renameToUnique(function, {})))
    return failure();
  function.setPrivate();

  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto wrapper =
      func::FuncOp::create(b, name, b.getFunctionType(arguments, results));
  b.setInsertionPointToStart(wrapper.addEntryBlock());
  auto grad = GradOp::create(b, results, wrapper.getArguments(),
                             function.getName(), wrt);
  func::ReturnOp::create(b, grad.getResults());
  SymbolTableCollection tables;
  if (failed(verify(grad)) || failed(grad.verifySymbolUses(tables)))
    return failure();
  return wrapper;
}
