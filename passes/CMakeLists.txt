skerry_tablegen(SkerryPassesIncGen Passes.td
  Passes.h.inc "-gen-pass-decls -name Skerry")

skerry_component(SkerryPasses
  SOURCES
    Explain.cpp
    Kernels.cpp
    Registry.cpp
    decompose/Decompose.cpp
    differentiate/Backward.cpp
    differentiate/Differentiate.cpp
    differentiate/ElementwiseRules.cpp
    differentiate/Expr.cpp
    differentiate/LossRules.cpp
    differentiate/ShapeRules.cpp
    differentiate/SparseRules.cpp
    encodings/ConvertSparseEncodings.cpp
    fuse/DemoteToScratch.cpp
    fuse/Fuse.cpp
    fuse/InlineProducers.cpp
    fuse/MergeLoops.cpp
    lower/Caches.cpp
    lower/Chunks.cpp
    lower/Emitter.cpp
    lower/Frame.cpp
    lower/Loops.cpp
    lower/LowerToLoops.cpp
    lower/Memory.cpp
    lower/Prepare.cpp
    lower/Scatter.cpp
    lower/Task.cpp
    lower/Tiles.cpp
    plan/PlanBuffers.cpp
    split/Buffers.cpp
    split/CoreBuilder.cpp
    split/ElementwiseRules.cpp
    split/IndexRules.cpp
    split/Parts.cpp
    split/ProductRules.cpp
    split/ShapeRules.cpp
    split/SplitSparse.cpp
    split/SumRules.cpp
    split/WindowRules.cpp
  DEPENDS SkerryDialect SkerryPassesIncGen)
