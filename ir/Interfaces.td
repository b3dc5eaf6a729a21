#ifndef SKERRY_IR_INTERFACES_TD
#define SKERRY_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"

class Skerry_OpInterface<string name> : OpInterface<name> {
  let cppNamespace = "::skerry";
}

def GradMakerOpInterface : Skerry_OpInterface<"GradMakerOpInterface"> {
  let description = [{
    An op that `skerry.grad` can differentiate. An op of any dialect may
    implement it. For gradients of higher order, the ops that it emits must be
    differentiable too.
  }];
  let methods = [
    InterfaceMethod<[{
        Emits the gradients of the operands, given those of the results.

        Each gradient has the shape and the element type of its value and, if
        that is sparse, its pattern. A null one stands for zeros, and so do
        those missing from the end of the returned list. At least one of
        `resultGrads` is not null. What nobody uses is removed afterwards, if
        it is free of side effects.
      }],
      "::llvm::SmallVector<::mlir::Value>", "makeGrad",
      (ins "::mlir::OpBuilder &":$builder,
           "::llvm::ArrayRef<::mlir::Value>":$resultGrads)>
  ];
}

def CompositeOpInterface : Skerry_OpInterface<"CompositeOpInterface"> {
  let description = [{
    Internal. An op that stands for simpler ops. Without a grad maker of its
    own, it is differentiated through them.
  }];
  let methods = [
    InterfaceMethod<
      "Emits the results, or returns none if this instance is not supported.",
      "::llvm::SmallVector<::mlir::Value>", "decompose",
      (ins "::mlir::OpBuilder &":$builder)>
  ];
}

def CallerOpInterface : Skerry_OpInterface<"CallerOpInterface"> {
  let description = "Internal. An op that runs functions, which it names.";
  let methods = [
    InterfaceMethod<[{
        The result types on `operands`, which stand for its own. If there are
        none, it says why.
      }],
      "::mlir::FailureOr<::llvm::SmallVector<::mlir::Type>>", "inferResults",
      (ins "::mlir::ValueRange":$operands, "::skerry::Callees &":$callees)>
  ];
}

def LinearOpInterface : Skerry_OpInterface<"LinearOpInterface"> {
  let description = [{
    Internal. An op that may only move, add and negate the elements of its
    operands. Its gradients then read no values, and a 0 in them stays 0.
  }];
  let methods = [InterfaceMethod<"Whether this instance does.", "bool", "isLinear">];
}

def ElementwiseOpInterface : Skerry_OpInterface<"ElementwiseOpInterface"> {
  let description = [{
    Internal. An op that computes each element of its result from one element of
    each operand, whatever their format.
  }];
  let methods = [
    InterfaceMethod<"Emits the op's formula.", "::skerry::Element", "compute",
                    (ins "::llvm::ArrayRef<::skerry::Element>":$operands)>,
    InterfaceMethod<"How the operands line up.", "::skerry::Pairing",
                    "getPairing">
  ];
}

#endif // SKERRY_IR_INTERFACES_TD
