# A C program with a model compiled ahead of time. It runs without LLVM.
cmake_minimum_required(VERSION 3.25)
project(Deploy LANGUAGES C)

find_package(Skerry REQUIRED COMPONENTS Compiler)

# The default CPU is that of the machine that builds.
skerry_add_library(model model.mlir CPU x86-64-v2)

add_executable(deploy main.c)
target_link_libraries(deploy PRIVATE model)
