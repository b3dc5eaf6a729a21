skerry_component(SkerryMath
  SOURCES ExpandMath.cpp HalfConversions.cpp InlineMath.cpp Machine.cpp
          PortableMath.cpp ../x86/Instructions.cpp)
