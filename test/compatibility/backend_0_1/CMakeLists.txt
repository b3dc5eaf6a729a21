# A client of release 0.1, with a grad maker of its own. It is frozen: if it
# fails, mend Skerry and not these files.
cmake_minimum_required(VERSION 3.25)
project(Backend LANGUAGES CXX)

find_package(Skerry REQUIRED COMPONENTS MLIR)

add_executable(backend main.cpp)
target_link_libraries(backend PRIVATE Skerry::MLIR)
