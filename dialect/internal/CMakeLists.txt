skerry_tablegen(SkerryInternalBaseIncGen Base.td
  Dialect.h.inc "-gen-dialect-decls"
  Dialect.cpp.inc "-gen-dialect-defs"
  Types.h.inc "-gen-typedef-decls"
  Types.cpp.inc "-gen-typedef-defs")
skerry_tablegen(SkerryInternalInterfacesIncGen Interfaces.td
  Interfaces.h.inc "-gen-op-interface-decls"
  Interfaces.cpp.inc "-gen-op-interface-defs")
skerry_tablegen(SkerryInternalOpsIncGen Ops.td
  Enums.h.inc "-gen-enum-decls"
  Enums.cpp.inc "-gen-enum-defs"
  Attrs.h.inc "-gen-attrdef-decls -attrdefs-dialect=skc"
  Attrs.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=skc"
  Ops.h.inc "-gen-op-decls"
  Ops.cpp.inc "-gen-op-defs")
