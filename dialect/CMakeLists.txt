add_subdirectory(internal)
add_subdirectory(primitive)

skerry_tablegen(SkerryOpsIncGen Ops.td
  Ops.h.inc "-gen-op-decls"
  Ops.cpp.inc "-gen-op-defs")

skerry_component(SkerryDialect
  SOURCES
    Callers.cpp
    Folders.cpp
    Gradient.cpp
    OpBase.cpp
    Ops.cpp
    Verifiers.cpp
    internal/BufferOps.cpp
    internal/Buffers.cpp
    internal/CheckBuilder.cpp
    internal/ControlFlow.cpp
    internal/Ops.cpp
    internal/VerifyFunction.cpp
    internal/VerifyKernel.cpp
    primitive/ClosedSet.cpp
    primitive/Folders.cpp
    primitive/Ops.cpp
    primitive/Verifiers.cpp
    rules/Arithmetic.cpp
    rules/EinsumRules.cpp
    rules/ElementwiseRules.cpp
    rules/Expr.cpp
    rules/FunctionRules.cpp
    rules/Functions.cpp
    rules/GridRules.cpp
    rules/IndexRules.cpp
    rules/Krylov.cpp
    rules/LossRules.cpp
    rules/OrderRules.cpp
    rules/PrimitiveRules.cpp
    rules/Primitives.cpp
    rules/ProductRules.cpp
    rules/Rules.cpp
    rules/ShapeRules.cpp
    rules/SoftmaxRules.cpp
    rules/SolverRules.cpp
    rules/SparseRules.cpp
    rules/UpstreamRules.cpp
  DEPENDS
    SkerryIR
    SkerryInternalBaseIncGen
    SkerryInternalInterfacesIncGen
    SkerryInternalOpsIncGen
    SkerryOpsIncGen
    SkerryPrimitiveBaseIncGen
    SkerryPrimitiveOpsIncGen)
