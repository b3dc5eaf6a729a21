skerry_tablegen(SkerryPrimitiveBaseIncGen Base.td
  Dialect.h.inc "-gen-dialect-decls"
  Dialect.cpp.inc "-gen-dialect-defs"
  Interfaces.h.inc "-gen-op-interface-decls"
  Interfaces.cpp.inc "-gen-op-interface-defs")
skerry_tablegen(SkerryPrimitiveOpsIncGen Ops.td
  Ops.h.inc "-gen-op-decls"
  Ops.cpp.inc "-gen-op-defs")
