# A C program with a model compiled ahead of time. It runs without LLVM.
cmake_minimum_required(VERSION 3.25)
project(Deploy LANGUAGES C)

find_package(Skerry REQUIRED COMPONENTS Compiler)

# The default CPU is that of the machine that builds.
string(REPLACE x86_64 x86-64-v2 cpu ${CMAKE_SYSTEM_PROCESSOR})
skerry_add_library(model model.mlir CPU ${cpu})

add_executable(deploy main.c)
target_link_libraries(deploy PRIVATE model)
