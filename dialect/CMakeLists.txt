add_subdirectory(internal)

skerry_tablegen(SkerryOpsIncGen Ops.td
  Ops.h.inc "-gen-op-decls"
  Ops.cpp.inc "-gen-op-defs")

skerry_component(SkerryDialect
  SOURCES
    Folders.cpp
    Gradient.cpp
    OpBase.cpp
    Ops.cpp
    Verifiers.cpp
    internal/BufferOps.cpp
    internal/Buffers.cpp
    internal/Ops.cpp
    internal/VerifyFunction.cpp
    internal/VerifyKernel.cpp
  DEPENDS
    SkerryIR
    SkerryInternalBaseIncGen
    SkerryInternalInterfacesIncGen
    SkerryInternalOpsIncGen
    SkerryOpsIncGen)
