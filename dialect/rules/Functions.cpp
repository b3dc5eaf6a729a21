#include "skerry/dialect/rules/Functions.h"

using namespace mlir;
using namespace skerry;

func::FuncOp Functions::declare(Location loc, StringRef name,
                                TypeRange arguments, TypeRange results) {
  auto function = func::FuncOp::create(
      loc, name, FunctionType::get(loc.getContext(), arguments, results));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

void Functions::define(func::FuncOp function, Body body) {
  Block *block = function.addEntryBlock();
  CheckBuilder b(function.getLoc(), block, block->end());
  Values results = body(b, block->getArguments());
  for (auto [result, type] :
       llvm::zip_equal(results, function.getResultTypes()))
    if (result.getType() != type)
      result = Expr(b, result).fit(type);
  func::ReturnOp::create(b, results);
}

FlatSymbolRefAttr Functions::make(Location loc, StringRef name,
                                  TypeRange arguments, TypeRange results,
                                  Body body) {
  func::FuncOp function = declare(loc, name, arguments, results);
  define(function, body);
  return SymbolRefAttr::get(function);
}

Values Functions::call(CheckBuilder &b, FlatSymbolRefAttr name,
                       ValueRange arguments) const {
  return func::CallOp::create(b, lookUp(name), arguments).getResults();
}

Values skerry::pullBack(CheckBuilder &b, FlatSymbolRefAttr name,
                        TypeRange results, ValueRange arguments, Axes wrt,
                        ValueRange seeds) {
  SmallVector<Type> types(results);
  for (int64_t position : wrt)
    types.push_back(arguments[position].getType());
  return GradOp::create(b, types, join(arguments, seeds), name.getValue(), wrt)
      .getResults()
      .take_back(wrt.size());
}

AxisMap skerry::findInexact(ValueRange values) {
  return llvm::filter_to_vector(
      getIdentityMap(std::ssize(values)),
      [&](int64_t position) { return isInexact(values[position].getType()); });
}
