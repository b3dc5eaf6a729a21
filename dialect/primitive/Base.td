#ifndef SKERRY_DIALECT_PRIMITIVE_BASE_TD
#define SKERRY_DIALECT_PRIMITIVE_BASE_TD

include "mlir/IR/OpBase.td"

def Skp_Dialect : Dialect {
  let name = "skp";
  let cppNamespace = "::skerry::skp";
  let summary = "Skerry's primitives: the tensor ops that lowering knows";
  let description = [{
    Internal. It may change in any release.

    Extents are `i64` operands, and after `skerry-decompose` no type states one.
    A primitive checks nothing: what its record asks of its operands has been
    established by a `skc.require` before it. So it may be dropped or rewritten
    without losing an error, but not moved up.

    An operand named `like` gives only its shape and its pattern.

    An *axis map* has, for each axis of a smaller tensor, the axis of a larger one
    that it runs along, or -1 if its extent is 1 and it runs along none.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect",
                           "::skerry::skc::SkcDialect"];
  let hasConstantMaterializer = 1;
}

def Skp_PrimitiveOpInterface : OpInterface<"PrimitiveOpInterface"> {
  let cppNamespace = "::skerry::skp";
  let description = "A primitive that gives a tensor.";
  let methods = [
    InterfaceMethod<"Where an extent of the result comes from.",
                    "::skerry::skp::ExtentSource", "getExtentSource",
                    (ins "int64_t":$axis)>
  ];
}

#endif // SKERRY_DIALECT_PRIMITIVE_BASE_TD
