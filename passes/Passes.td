#ifndef SKERRY_PASSES_PASSES_TD
#define SKERRY_PASSES_PASSES_TD

include "mlir/Pass/PassBase.td"

class Skerry_Pass<string name> : Pass<"skerry-" # name, "::mlir::ModuleOp">;

def Claim : Skerry_Pass<"claim"> {
  let summary = "Tell Skerry's functions from the module's others";
  let description = [{
    A `func.func` is Skerry's if it holds one of its ops, if it takes or gives tensors
    and no memrefs, or if it has the attribute `skerry.entry`. It gets its own copy
    of any other that it calls, and its TOSA goes through upstream's conversions.

    All else gets the attribute `skerry.foreign`, which it may also have been given.
    No pass touches such an op, and `skerry-convert-to-llvm` removes the attribute.
  }];
  let dependentDialects = ["::skerry::SkerryDialect"];
}

def ConvertSparseEncodings : Skerry_Pass<"convert-sparse-encodings"> {
  let summary = "Turn upstream's sparse tensor encodings into Skerry's formats";
  let description = [{
    Replaces `#sparse_tensor.encoding` in every type. CSR, CSC and batches of them
    become CSR. DCSR, CSF, COO and their like become COO, which is hybrid if the last
    levels are dense. Indices become `i32` if their widths fit that, and otherwise
    `i64`. Blocks, slices and structured levels are refused by name.
  }];
  let dependentDialects = ["::skerry::SkerryDialect"];
}

def Import : Skerry_Pass<"import"> {
  let summary = "Turn the ops of upstream's dialects into Skerry's";
  let description = [{
    Every float becomes a tensor of rank 0, as does an integer in a public function's
    signature. The ops of `arith`, `math`, `tensor`, `linalg` and `sparse_tensor` then
    become Skerry's ops and primitives, or are refused by name. Only `tensor.dim`,
    dense constants and plain arithmetic on integers stay.
  }];
  let dependentDialects = ["::skerry::skp::SkpDialect"];
}

def Differentiate : Skerry_Pass<"differentiate"> {
  let summary = "Replace derivatives, batches and calls by the ops that compute them";
  let description = [{
    Orders each function's ops from its results, so that how independent
    statements were ordered changes nothing. Inlines every call, callees first, so
    that an inner transformation is ordinary code by the time an outer one meets
    it. Every loop becomes a `skc.repeat`.

    For each `skerry.grad` it walks the callee backward and asks each op on the way
    from `wrt` to a result for its gradients, through `GradMakerOpInterface`. An op
    with no grad maker is decomposed first, and so is a product that is only
    sampled. A zero gradient emits nothing. Behind a `select`, a gradient carries
    the mask of the cells that were taken. A `skerry.jvp` transposes those same
    rules, and a `skerry.vmap` gives the callee's primitives one more axis.

    The result has no calls and no private functions. It refuses recursion,
    functions of several blocks, and to inline more than 1,000,000 ops in all.
  }];
  let dependentDialects = ["::skerry::skp::SkpDialect"];
}

def Decompose : Skerry_Pass<"decompose"> {
  let summary = "Rewrite every tensor op as primitives and checks";
  let description = [{
    Drops the ops whose results are unused, and replaces each other by its
    decomposition. What an op asks of its extents and indices becomes a
    `skc.require`. An elementwise op stays, on dense operands that have rank 0 or
    one shape. Extents become `i64` values, and types no longer state them.

    It then verifies that nothing is left but the `skp` dialect, elementwise ops,
    checks, constants, `arith` on numbers, `skc.repeat`, `scf.if` and
    `scf.execute_region`.
  }];
  let dependentDialects = ["::skerry::skp::SkpDialect"];
}

def Simplify : Skerry_Pass<"simplify"> {
  let summary = "Apply the algebra of primitives";
  let description = [{
    Takes and gives what `skerry-decompose` does. Samples move up, so that what is
    read only at a pattern is computed only there. Broadcasts move down, so that
    what repeats is computed once. Dense transposes go into contractions, gathers
    and scatters. A sum of many windows, scatters or sparse tensors becomes one
    chain of scatters.

    No check is lost. Sums may round differently, within their bound.
  }];
  let dependentDialects = ["::skerry::skp::SkpDialect"];
}

def FindNans : Skerry_Pass<"find-nans"> {
  let summary = "Make a call fail if a result holds a NaN, at the op that made it";
  let description = [{
    Takes and gives what `skerry-decompose` does. It runs only with `debug-nans`, as
    it reads every tensor once more.
  }];
  let dependentDialects = ["::skerry::skp::SkpDialect"];
}

def SplitSparse : Skerry_Pass<"split-sparse"> {
  let summary = "Take tensors apart into patterns, buffers and kernels";
  let description = [{
    Takes what `skerry-decompose` gives. Each primitive gets the pattern ops that
    it needs, and plain kernels over dense buffers of values. Equal pattern ops
    and extents are made only once, so tensors that share a pattern have the same
    SSA value, and only others are aligned at run time.

    Functions keep their tensor signatures. Loops and branches carry a tensor as
    its extents, its pattern and a buffer that they own. What no trip changes is
    computed before the loop, unless fusion would make it for less.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect",
                           "::skerry::skp::SkpDialect"];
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

    Each block of a function, a loop or a branch is ordered so that its buffers,
    patterns and maps live briefly, and no op goes before a check that it came
    after. Each kernel but one of each block says why it stayed `apart`. A
    function that has been scheduled or planned is left as it is.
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
    that a loop or a branch passes on gets a reference of its own.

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
