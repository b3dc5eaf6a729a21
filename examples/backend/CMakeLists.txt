# A compiler with an op of its own, which uses Skerry as its back end.
cmake_minimum_required(VERSION 3.25)
project(Backend LANGUAGES CXX)

find_package(Skerry REQUIRED COMPONENTS MLIR)

add_executable(backend main.cpp)
target_link_libraries(backend PRIVATE Skerry::MLIR)
