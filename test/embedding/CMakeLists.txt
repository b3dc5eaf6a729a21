add_executable(CApiTest CApiTest.c)
set_target_properties(CApiTest PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(CApiTest PRIVATE -pedantic-errors)
target_link_libraries(CApiTest PRIVATE Skerry)
add_test(NAME CApiTest COMMAND CApiTest)

skerry_unit_test(ControlFlowTest SOURCES ControlFlowTest.cpp LIBRARIES Skerry)
skerry_unit_test(FunctionTest SOURCES FunctionTest.cpp LIBRARIES Skerry)
skerry_unit_test(MemoryTest SOURCES MemoryTest.cpp LIBRARIES Skerry)

# test/tools/test_install.py builds the downstream examples. This target is
# never built: it tells the linter and editors how to read them.
set(examples ${PROJECT_SOURCE_DIR}/examples)
add_custom_command(OUTPUT model.h model.o
  COMMAND skerry compile ${examples}/deploy/model.mlir -o model.o
  DEPENDS skerry ${examples}/deploy/model.mlir)
add_custom_target(SkerryExampleHeader ALL DEPENDS model.h)
add_library(SkerryExamples OBJECT EXCLUDE_FROM_ALL
  ${examples}/backend/main.cpp
  ${examples}/deploy/main.c
  ${examples}/framework/main.cpp
  ../compatibility/backend_0_1/main.cpp)
target_include_directories(SkerryExamples SYSTEM
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(SkerryExamples PRIVATE SkerryUsesMLIR Eigen3::Eigen)
