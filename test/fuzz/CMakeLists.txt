# Random programs, for the fuzzer here and the property tests of ../ops.
add_library(SkerryRandomPrograms STATIC
  ControlFlowSteps.cpp Generator.cpp Mutations.cpp Operands.cpp
  OrderSteps.cpp PrimitiveSteps.cpp Properties.cpp)
target_compile_options(SkerryRandomPrograms PRIVATE -O1)
target_link_libraries(SkerryRandomPrograms PUBLIC SkerryTestPrograms)
add_executable(fuzz-programs FuzzPrograms.cpp)
set_target_properties(fuzz-programs PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fuzz-programs PRIVATE SkerryRandomPrograms)
add_test(NAME fuzz-programs COMMAND fuzz-programs 1 40)

# libFuzzer programs for the file readers, and a short, seeded run of each.

option(SKERRY_BUILD_FUZZERS "Build the fuzzers, which need Clang's runtime" ON)
if(NOT SKERRY_BUILD_FUZZERS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# A second, instrumented build of the readers and the runtime.
add_library(SkerryFuzzed OBJECT)
set_target_properties(SkerryFuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(library SkerryFormats SkerryReplacements SkerryRuntime)
  get_target_property(folder ${library} SOURCE_DIR)
  get_target_property(sources ${library} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  target_sources(SkerryFuzzed PRIVATE ${sources})
endforeach()
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(SkerryFuzzed PUBLIC ${sanitizers} -O1 -gline-tables-only)
target_link_options(SkerryFuzzed PUBLIC ${sanitizers} -static-libsan)
target_include_directories(SkerryFuzzed SYSTEM PUBLIC
  ${LLVM_INCLUDE_DIRS} ${SKERRY_ZIP_INCLUDE_DIR})
find_package(ZLIB REQUIRED)
target_link_libraries(SkerryFuzzed PUBLIC
  LLVM ${SKERRY_ZIP_LIBRARY} ZLIB::ZLIB Threads::Threads)

add_library(SkerryFuzzHarness OBJECT Harness.cpp)
target_link_libraries(SkerryFuzzHarness PRIVATE SkerryFuzzed)

add_test(NAME fuzz-seeds
  COMMAND ${SKERRY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py seeds)
set_tests_properties(fuzz-seeds PROPERTIES FIXTURES_SETUP seeds)

foreach(reader Npy Npz Mtx)
  string(TOLOWER ${reader} suffix)
  add_executable(fuzz-${suffix} Fuzz${reader}.cpp)
  set_target_properties(fuzz-${suffix} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz-${suffix} PRIVATE SkerryFuzzed SkerryFuzzHarness)
  add_test(NAME fuzz-${suffix}
    COMMAND fuzz-${suffix} seeds/${suffix} -seed=1 -runs=20000 -timeout=20)
  set_tests_properties(fuzz-${suffix} PROPERTIES FIXTURES_REQUIRED seeds)
endforeach()
