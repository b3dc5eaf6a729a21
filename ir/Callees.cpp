#include "skerry/ir/Callees.h"

#include "skerry/ir/TensorTypes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace skerry;

FunctionType Callees::getType(FlatSymbolRefAttr name) {
  auto callee = dyn_cast_if_present<FunctionOpInterface>(lookUp(name));
  if (!callee) {
    op->emitOpError("names no function: ") << name;
    return {};
  }
  for (ArrayRef<Type> types :
       {callee.getArgumentTypes(), callee.getResultTypes()})
    for (Type type : types)
      if (!isSupportedTensor(type)) {
        op->emitOpError("needs ")
            << name << " to take and give tensors, but it has " << type;
        return {};
      }
  return FunctionType::get(op->getContext(), callee.getArgumentTypes(),
                           callee.getResultTypes());
}

FailureOr<Types> Callees::call(FlatSymbolRefAttr name, ValueRange arguments) {
  FunctionType type = getType(name);
  if (!type ||
      failed(check("argument", arguments.getTypes(), type.getInputs())))
    return failure();
  return Types(type.getResults());
}

LogicalResult Callees::check(StringRef noun, TypeRange given,
                             TypeRange wanted) {
  if (given.size() != wanted.size())
    return op->emitOpError("needs ")
           << wanted.size() << " " << noun << "s, but has " << given.size();
  for (auto [position, have, want] : llvm::enumerate(given, wanted))
    if (!areCompatible(have, want))
      return op->emitOpError("needs the type ")
             << want << " for " << noun << " " << position << ", but got "
             << have;
  return success();
}

RankedTensorType skerry::getBatchType(Type member, int64_t extent) {
  auto type = cast<RankedTensorType>(member);
  SmallVector<int64_t> shape(type.getShape());
  shape.insert(isSparse(type) ? shape.end() : shape.begin(), extent);
  return RankedTensorType::get(shape, type.getElementType(),
                               Format::of(type).batched().getEncoding());
}
