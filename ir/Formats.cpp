#include "skerry/ir/Formats.h"

#include "skerry/ir/TensorTypes.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;

#define GET_ATTRDEF_CLASSES
#include "skerry/ir/Formats.cpp.inc"

void SkerryDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "skerry/ir/Formats.cpp.inc"
      >();
}

using EmitError = function_ref<InFlightDiagnostic()>;

static LogicalResult verifyIndexType(EmitError emitError, Type type) {
  if (type.isSignlessInteger(32) || type.isSignlessInteger(64))
    return success();
  return emitError() << "the index type must be i32 or i64, but is " << type;
}

LogicalResult CsrAttr::verify(EmitError emitError, Type indexType) {
  return verifyIndexType(emitError, indexType);
}

LogicalResult CsrAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                                      EmitError emitError) const {
  if (shape.size() == 2 || shape.size() == 3)
    return success();
  return emitError() << "a CSR tensor must have rank 2 or 3, but has rank "
                     << shape.size();
}

LogicalResult CooAttr::verify(EmitError emitError, Type indexType,
                              int64_t denseDims) {
  if (denseDims < 0)
    return emitError() << "dense_dims must not be negative, but is "
                       << denseDims;
  return verifyIndexType(emitError, indexType);
}

LogicalResult CooAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                                      EmitError emitError) const {
  if (std::ssize(shape) > getDenseDims())
    return success();
  return emitError() << "a COO tensor needs a sparse axis, but has rank "
                     << shape.size() << " and " << getDenseDims()
                     << " dense axes";
}

bool skerry::isSparse(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && Format::of(tensor).kind != SKERRY_DENSE;
}

bool skerry::isDense(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding();
}

bool skerry::isSupportedElement(Type element) {
  return getRuntimeElement(element).has_value();
}

bool skerry::isSupportedTensor(Type type) {
  if (!isDense(type) && !isSparse(type))
    return false;
  auto tensor = cast<RankedTensorType>(type);
  return tensor.getRank() <= SKERRY_MAX_RANK &&
         isSupportedElement(tensor.getElementType());
}
