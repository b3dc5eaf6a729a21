// The ops that run functions: transformations, loops and branches.

#ifndef SKERRY_DIALECT_FUNCTIONOPS_TD
#define SKERRY_DIALECT_FUNCTIONOPS_TD

include "skerry/dialect/OpBase.td"

defvar Skerry_Tensors = Variadic<Skerry_Tensor<>>;

//===----------------------------------------------------------------------===//
// Transformations
//===----------------------------------------------------------------------===//

def Skerry_GradOp : Skerry_CallerOp<"grad"> {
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

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee,
                       DenseI64ArrayAttr:$wrt);
}

def Skerry_JvpOp : Skerry_CallerOp<"jvp"> {
  let summary = "A function's results and their derivatives in one direction";
  let details = [{
    The operands are the callee's arguments, followed by a tangent for each of
    those in `wrt`. A tangent is read at its argument's pattern. The results are
    the callee's, followed by a tangent for each float or complex one.
  }];
  let example = [{%loss, %slope = skerry.jvp(%x, %w, %dw, callee = @model, wrt = [1])
        : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<f32>, tensor<f32>)}];

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee,
                       DenseI64ArrayAttr:$wrt);
}

def Skerry_VmapOp : Skerry_CallerOp<"vmap"> {
  let summary = "A function on a whole batch at once";
  let details = [{
    The operands in `mapped` have one more axis than the callee's arguments, and so
    has each result that is not in `shared`. In a dense tensor that axis is the
    first. A sparse one is hybrid COO, with that axis last, so all members of the
    batch have one pattern. No shape or pattern may depend on their values.
  }];
  let example = [{%losses = skerry.vmap(%xs, %w, callee = @model, mapped = [0])
        : (tensor<8x4xf32>, tensor<4xf32>) -> tensor<8xf32>}];

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee,
                       DenseI64ArrayAttr:$mapped,
                       DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">:$shared);
}

def Skerry_CustomVjpOp : Skerry_CallerOp<"custom_vjp"> {
  let summary = "A call whose gradients another function gives";
  let details = [{
    `backward` takes the results, an incoming gradient for each float or complex
    one, and the operands. It gives the gradients of the operands in `wrt`. Any
    other is differentiated through the callee. `backward` may hold this op again.
  }];
  let example = [{%loss = skerry.custom_vjp(%x, %w, callee = @model, backward = @rule, wrt = [1])
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>}];

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee,
                       FlatSymbolRefAttr:$backward, DenseI64ArrayAttr:$wrt);
}

def Skerry_CheckpointOp : Skerry_CallerOp<"checkpoint"> {
  let summary = "A call that keeps nothing for its gradient, which runs it again";
  let example = [{%loss = skerry.checkpoint(%x, %w, callee = @model)
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>}];

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee);
}

//===----------------------------------------------------------------------===//
// Loops and branches
//===----------------------------------------------------------------------===//

def Skerry_ScanOp : Skerry_CallerOp<"scan"> {
  let summary = "`length` calls that pass on a state, and whose other results are stacked";
  let details = [{
    The first `carried` inputs are the state. The next `scanned` are dense, and have
    a row for each call. The callee takes the state, those rows and the other
    inputs. It gives the next state, and then a dense row of each further result. Each
    part of the state keeps its shape, but a sparse one may change its pattern.

    With `reverse`, the rows are visited from the last. A gradient keeps the state
    of each call, or with `checkpoints` only that many, and those between two of
    them. If there is no call, the dynamic extents of the stacked results are 0.
  }];
  let example = [{%last, %sums = skerry.scan(%n, %w, %xs, callee = @step, carried = 1, scanned = 1)
        : (index, tensor<4xf32>, tensor<?x4xf32>) -> (tensor<4xf32>, tensor<?xf32>)}];

  let arguments = (ins Index:$length, Skerry_Tensors:$inputs, FlatSymbolRefAttr:$callee,
                       Skerry_Count:$carried,
                       DefaultValuedOptionalAttr<Skerry_Count, "0">:$scanned,
                       Skerry_FlagOr<"false">:$reverse,
                       OptionalAttr<Skerry_PositiveCount>:$checkpoints);
}

def Skerry_WhileLoopOp : Skerry_CallerOp<"while_loop"> {
  let summary = "Calls that pass on a state for as long as `condition` holds";
  let details = [{
    The first `carried` inputs are the state, as for `scan`. Both functions take it
    and the other inputs. `condition` gives a `tensor<i1>`.
  }];
  let example = [{%last = skerry.while_loop(%x, condition = @is_large, callee = @halve, carried = 1)
        : tensor<4xf32>}];

  let arguments = (ins Skerry_Tensors:$inputs, FlatSymbolRefAttr:$condition,
                       FlatSymbolRefAttr:$callee, Skerry_Count:$carried);
}

def Skerry_CondOp : Skerry_CallerOp<"cond"> {
  let summary = "A call of one of two functions";
  let example = [{%y = skerry.cond(%p, %x, on_true = @halve, on_false = @twice)
        : (tensor<i1>, tensor<4xf32>) -> tensor<4xf32>}];

  let arguments = (ins 0DTensorOf<[I1]>:$predicate, Skerry_Tensors:$inputs,
                       FlatSymbolRefAttr:$on_true, FlatSymbolRefAttr:$on_false);
}

def Skerry_AfterOp : Skerry_InferredOp<"after"> {
  let summary = "x, with the checks that `others` make";
  let details = "    It counts as a use of them, so a `fail_if` need not lead to a result.";
  let example = [{%y = skerry.after(%x, %checked)
        : (tensor<4xf32>, tensor<4xi1>) -> tensor<4xf32>}];

  let arguments = (ins Skerry_Tensor<>:$x, Skerry_Tensors:$others);
  let results = (outs Skerry_Tensor<>:$result);
  let inference = "op.getX().getType()";
}

#endif // SKERRY_DIALECT_FUNCTIONOPS_TD
