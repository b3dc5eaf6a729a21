# The references are slow to build with more optimization, and no faster to run.
add_compile_options(-O1)

add_library(SkerryTestPrograms STATIC Array.cpp Checks.cpp Program.cpp
  ControlFlowReference.cpp ElementwiseReference.cpp IndexReference.cpp
  OrderReference.cpp PrimitiveReference.cpp StructureReference.cpp)
target_link_libraries(SkerryTestPrograms 
  PUBLIC Skerry SkerryUsesMLIR Eigen3::Eigen GTest::gtest)

foreach(test Elementwise Structure EigenSparse Gradient GuardPage Order
             Primitive Size Threads)
  skerry_unit_test(${test}Test SOURCES ${test}Test.cpp
    LIBRARIES SkerryTestPrograms)
endforeach()

find_package(rapidcheck REQUIRED)
skerry_unit_test(PropertyTest SOURCES PropertyTest.cpp
  LIBRARIES SkerryRandomPrograms rapidcheck)
