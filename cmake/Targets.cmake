# How Skerry's own targets are declared.

# Headers sit beside their sources, yet are included as skerry/FOLDER/NAME.h.
set(SKERRY_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(SKERRY_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${SKERRY_INCLUDE_DIR}/skerry)
foreach(folder runtime ir dialect passes codegen tools test)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder}
       ${SKERRY_INCLUDE_DIR}/skerry/${folder} SYMBOLIC)
endforeach()
include_directories(${SKERRY_INCLUDE_DIR})

add_library(SkerryUsesMLIR INTERFACE)
target_include_directories(SkerryUsesMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${SKERRY_GENERATED_DIR})
if(SKBUILD)
  # Some packages' static MLIR names the shared LLVM, so no targets are used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  string(JOIN , archives ${archives})
  set(SKERRY_LLVM "$<LINK_GROUP:RESCAN,${archives}>" z :libzstd.so.1)
  set(SKERRY_MLIR ${SKERRY_LLVM})
else()
  set(SKERRY_LLVM LLVM)
  set(SKERRY_MLIR MLIR LLVM)
endif()
target_link_libraries(SkerryUsesMLIR INTERFACE ${SKERRY_MLIR})
# The compiler keeps its assertions and debug output, except in a wheel. LLVM's
# ABI does not depend on NDEBUG, so LLVM itself may be built either way.
if(NOT SKBUILD)
  target_compile_options(SkerryUsesMLIR INTERFACE -UNDEBUG)
endif()

add_library(SkerryPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(SkerryPrecompiled PRIVATE SkerryUsesMLIR)
target_precompile_headers(SkerryPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/IR/PatternMatch.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h>)

set(SKERRY_TABLEGEN mlir-tblgen CACHE STRING "An mlir-tblgen that runs here")

# skerry_tablegen(TARGET FILE.td OUTPUT "FLAGS" [OUTPUT "FLAGS"...])
function(skerry_tablegen target source)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(directory ${SKERRY_GENERATED_DIR}/skerry/${folder})
  file(MAKE_DIRECTORY ${directory})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  while(ARGN)
    list(POP_FRONT ARGN name flags)
    separate_arguments(flags)
    add_custom_command(OUTPUT ${directory}/${name}
      COMMAND ${SKERRY_TABLEGEN} ${flags} ${includes} -I${SKERRY_INCLUDE_DIR}
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed
              -o ${directory}/${name} -d ${directory}/${name}.d
      DEPENDS ${source}
      DEPFILE ${directory}/${name}.d)
    list(APPEND outputs ${directory}/${name})
  endwhile()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()

# skerry_component(NAME SOURCES ... [DEPENDS ...]): one folder's share of the
# compiler library. DEPENDS names other components and TableGen targets.
function(skerry_component name)
  cmake_parse_arguments(arg "" "" "SOURCES;DEPENDS" ${ARGN})
  add_library(${name} OBJECT ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC SkerryUsesMLIR)
  target_precompile_headers(${name} REUSE_FROM SkerryPrecompiled)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
endfunction()

set(SKERRY_RUNTIME_HEADERS runtime/Eigen.h runtime/Handles.h runtime/Runtime.h)
