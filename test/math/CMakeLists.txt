skerry_unit_test(MathTest
  SOURCES ComplexTest.cpp Kernel.cpp RealTest.cpp
  LIBRARIES SkerryIR SkerryMath SkerryRuntime SkerryTargets
            MLIRExecutionEngineShared)
