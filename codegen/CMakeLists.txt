# From loops to machine code, and the library that holds the whole compiler.

add_subdirectory(math)

configure_file(Version.h.in ${SKERRY_GENERATED_DIR}/skerry/codegen/Version.h)
skerry_tablegen(SkerryCodegenPasses Passes.td
  Passes.h.inc "-gen-pass-decls -name Codegen")

skerry_component(SkerryTargets
  SOURCES Targets.cpp aarch64/Targets.cpp x86/Targets.cpp)

skerry_component(SkerryCodegen
  SOURCES
    Backend.cpp
    Cancellable.cpp
    Compiler.cpp
    Driver.cpp
    EntryFunctions.cpp
    ForkGuard.cpp
    Image.cpp
    Jit.cpp
    Libraries.cpp
    Nesting.cpp
    Objects.cpp
    Passes.cpp
    PerfMap.cpp
    Pipeline.cpp
    Profile.cpp
    Source.cpp
    Standalone.cpp
  DEPENDS SkerryCodegenPasses SkerryPasses)

if(SKBUILD)
  # The Python module holds the whole compiler.
  add_library(Skerry STATIC)
else()
  add_library(Skerry SHARED)
  set_target_properties(Skerry PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
endif()
target_link_libraries(Skerry
  PUBLIC SkerryRuntime
  PRIVATE SkerryIR SkerryDialect SkerryPasses SkerryMath SkerryTargets
          SkerryCodegen ${CMAKE_DL_LIBS})
# The build ID tells one build's cached code from another's.
target_link_options(Skerry PRIVATE LINKER:--build-id=sha1)
# The JIT opens it if a program solves.
add_dependencies(Skerry SkerrySolvers)
