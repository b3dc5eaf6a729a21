#ifndef SKERRY_CODEGEN_PASSES_TD
#define SKERRY_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

class TargetPass<string flag> : Pass<flag, "mlir::ModuleOp"> {
  let options = [
    Option<"cpu", "cpu", "std::string", [{"native"}], "The CPU to compile for">
  ];
}

def Schedule : TargetPass<"skerry-schedule"> {
  let summary = "Decide how each kernel is run";
  let description = [{
    Names each kernel, joins loops that walk straight through memory, and hoists
    what does not change in them. Then it writes the cost model's choices as
    attributes: which loop takes the lanes and how many, tiles, sweeps of long sums,
    how sums are compensated, the cuts into chunks, a scatter's strategy, and what
    is prefetched and streamed. A choice that depends on sizes is written as its
    thresholds. None depends on the number of threads. Streams and products of `bf16`
    pairs name the CPU's intrinsics, and all else is right on any CPU.

    It runs between `skerry-fuse` and `skerry-plan-buffers`, as part of the latter's
    stage, and leaves a kernel that has a name alone.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def ExpandMathPass : TargetPass<"skerry-expand-math"> {
  let summary = "Replace math ops by inline code or library calls";
  let description = [{
    Each `math` op that is no exact instruction of the CPU becomes inline code,
    or a call of libmvec or libm. So do the conversions from and to `f16` and
    `bf16` that the CPU lacks. The result is right for that CPU only. Code that
    was scheduled with an intrinsic which this CPU lacks is refused.
  }];
  let dependentDialects = [
    "mlir::LLVM::LLVMDialect", "mlir::arith::ArithDialect",
    "mlir::func::FuncDialect", "mlir::math::MathDialect",
    "mlir::scf::SCFDialect", "mlir::vector::VectorDialect"
  ];
}

def ConvertToLLVM : TargetPass<"skerry-convert-to-llvm"> {
  let summary = "Convert loops to the LLVM dialect, for one CPU";
  let description = [{
    Converts `func`, `cf`, `scf`, `vector`, `arith`, `math` and `ub` ops in one
    step, and reports any other op. Every function is then marked with the CPU's
    instructions and vector width, and private ones get internal linkage. The
    pass does not optimize.
  }];
  let dependentDialects = [
    "mlir::LLVM::LLVMDialect", "mlir::arith::ArithDialect",
    "mlir::cf::ControlFlowDialect", "mlir::ub::UBDialect"
  ];
}

#endif // SKERRY_CODEGEN_PASSES_TD
