cmake_minimum_required(VERSION 3.25)
project(Skerry VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "A compiler for sparse and dense tensor programs and their gradients")

option(SKERRY_BUILD_TESTS "Build the tests" ON)

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

add_subdirectory(runtime)
add_subdirectory(ir)
add_subdirectory(dialect)
add_subdirectory(passes)
add_subdirectory(codegen)
add_subdirectory(tools)
if(SKBUILD)
  # pip builds the Python package and nothing else.
  return()
endif()
include(cmake/Install.cmake)
if(SKERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
