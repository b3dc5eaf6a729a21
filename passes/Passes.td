#ifndef SKERRY_PASSES_PASSES_TD
#define SKERRY_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

class Skerry_Pass<string name> : Pass<"skerry-" # name, "::mlir::ModuleOp">;

def ConvertSparseEncodings : Skerry_Pass<"convert-sparse-encodings"> {
  let summary = "Turn upstream's sparse tensor encodings into Skerry's formats";
  let description = [{
    Replaces `#sparse_tensor.encoding` in every type. It knows CSR, batched CSR
    and COO, with their axes in order, and with indices of 32 bits, 64 bits or
    the default width, which becomes `i64`. Any other encoding is refused by
    name. The ops of the `sparse_tensor` dialect are not converted.
  }];
  let dependentDialects = ["::skerry::SkerryDialect"];
}

def Differentiate : Skerry_Pass<"differentiate"> {
  let summary = "Replace `skerry.grad` by the ops that compute the gradients";
  let description = [{
    Inlines every call, callees first, so that an inner gradient is ordinary code
    by the time an outer one meets it. For each `skerry.grad` it walks the callee
    backward and asks each op on the way from `wrt` to a result for its
    gradients, through `GradMakerOpInterface`. A zero gradient emits nothing.

    The result has no calls and no private functions. It refuses recursion,
    functions of several blocks, and to inline more than 1,000,000 ops in all.
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect",
                           "::skerry::skc::SkcDialect"];
}

def Decompose : Skerry_Pass<"decompose"> {
  let summary = "Rewrite composite ops as primitive ones";
  let description = [{
    Spells out the elementwise gradient ops, `l1_norm`, and the product of a
    dense matrix by a sparse one. Then it folds and removes common
    subexpressions, so that the forward and backward halves share their work.
    The gradients of the shape and index ops are primitives, and stay.
  }];
  let dependentDialects = ["::skerry::skc::SkcDialect"];
}

def SplitSparse : Skerry_Pass<"split-sparse"> {
  let summary = "Take tensors apart into patterns, buffers and kernels";
  let description = [{
    Gives each op the pattern ops that it needs, its run-time checks, and simple
    kernels over dense buffers of values. Equal pattern ops and extents are made
    only once, so tensors that share a pattern have the same SSA value, and only
    others are aligned at run time.

    Functions keep their tensor signatures. An op that has no rule is an error.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::skerry::skc::SkcDialect"];
}

def Fuse : Skerry_Pass<"fuse"> {
  let summary = "Combine kernels, and remove the buffers between them";
  let description = [{
    First a load is replaced by the code that computed the element, if that is
    cheap or if the element is read only once, and if few buffers then stay alive
    for it. This is how pad, slice, reverse, tile and transpose become index
    arithmetic. Across a view, one side's loops are split or joined to match the
    other's. Then kernels over the same space are merged, loop by loop, as far as
    each iteration reads only what that same iteration wrote. What is then read
    only there becomes a value, or scratch.

    Each block of a function or of an `scf` op is ordered so that its buffers,
    patterns and maps live briefly, and no op goes before a check that it came
    after. Each kernel but a block's first says why it stayed `apart`. A function
    that has been scheduled or planned is left as it is.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def PlanBuffers : Skerry_Pass<"plan-buffers"> {
  let summary = "Reuse buffers in place, and release everything early";
  let description = [{
    In each block, a kernel's result takes over the memory of an input that dies
    there and is read only element by element. That updates a loop's carry in
    place, and spares a scatter the copying of the rows that it does not write.
    All else that the block owns is released after its last use, and a pattern
    that an `scf` op carries gets a reference of its own.

    It moves no op, and leaves a function that has been planned as it is.
  }];
}

def LowerToLoops : Skerry_Pass<"lower-to-loops"> {
  let summary = "Emit vector loops and calls of the runtime";
  let description = [{
    Turns each function into a `SkerryEntryPoint`, and the outermost loop of each
    kernel into a function of the kernel's name, over one chunk of it. It decides
    nothing and knows no CPU: it does what `skerry-schedule` wrote, and refuses a
    kernel without that. The `math` ops are left on vectors for the code generator.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

#endif // SKERRY_PASSES_PASSES_TD
