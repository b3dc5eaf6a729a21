skerry_tablegen(SkerryDialectIncGen Dialect.td
  Dialect.h.inc "-gen-dialect-decls"
  Dialect.cpp.inc "-gen-dialect-defs")
skerry_tablegen(SkerryFormatsIncGen Formats.td
  Formats.h.inc "-gen-attrdef-decls -attrdefs-dialect=skerry"
  Formats.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=skerry")
skerry_tablegen(SkerryInterfacesIncGen Interfaces.td
  Interfaces.h.inc "-gen-op-interface-decls"
  Interfaces.cpp.inc "-gen-op-interface-defs")

skerry_component(SkerryIR
  SOURCES
    Callees.cpp
    ComplexMath.cpp
    Element.cpp
    Formats.cpp
    GridInference.cpp
    Inference.cpp
    Interfaces.cpp
    Real.cpp
    Scalar.cpp
    TensorTypes.cpp
  DEPENDS SkerryDialectIncGen SkerryFormatsIncGen SkerryInterfacesIncGen)
