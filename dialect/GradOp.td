#ifndef SKERRY_DIALECT_GRADOP_TD
#define SKERRY_DIALECT_GRADOP_TD

include "mlir/IR/SymbolInterfaces.td"
include "skerry/dialect/OpBase.td"

def Skerry_GradOp
    : Skerry_Op<"grad", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A function's results and its gradients";
  let details = [{
    The operands are the callee's arguments, followed either by nothing, when
    every seed is ones, or by an incoming gradient for each float or complex
    result. A seed may have any format and pattern.

    The results are the callee's, followed by the gradient of each argument in
    `wrt`. The callee may itself hold `skerry.grad`, which gives gradients of
    any order.
  }];
  let example = [{%loss, %dw = skerry.grad(%x, %w, callee = @model, wrt = [1])
        : (tensor<4xf32>, tensor<4xf32>) -> (tensor<f32>, tensor<4xf32>)}];

  let arguments = (ins Variadic<Skerry_Tensor<>>:$inputs,
                       FlatSymbolRefAttr:$callee, DenseI64ArrayAttr:$wrt);
  let results = (outs Variadic<Skerry_Tensor<>>:$outputs);
}

#endif // SKERRY_DIALECT_GRADOP_TD
