# A host that compiles a program at run time, and calls it on Eigen's matrices.
cmake_minimum_required(VERSION 3.25)
project(Framework LANGUAGES CXX)

find_package(Skerry REQUIRED COMPONENTS Compiler)
find_package(Eigen3 REQUIRED NO_MODULE)

add_executable(framework main.cpp)
target_compile_features(framework PRIVATE cxx_std_20)
target_link_libraries(framework PRIVATE Skerry::Compiler Eigen3::Eigen)
