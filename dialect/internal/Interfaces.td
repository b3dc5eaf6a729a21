#ifndef SKERRY_DIALECT_INTERNAL_INTERFACES_TD
#define SKERRY_DIALECT_INTERNAL_INTERFACES_TD

include "mlir/IR/OpBase.td"

def Skc_BufferOpInterface : OpInterface<"BufferOpInterface"> {
  let cppNamespace = "::skerry::skc";
  let description = "An op that makes a row-major buffer of given extents.";
  let methods = [InterfaceMethod<"", "::mlir::OperandRange", "getExtents">];
}

#endif // SKERRY_DIALECT_INTERNAL_INTERFACES_TD
