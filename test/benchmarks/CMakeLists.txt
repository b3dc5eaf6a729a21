# What run.py needs beside Skerry. Only the target `benchmarks` builds it.

foreach(cpu native haswell)
  add_library(eigen-${cpu} MODULE EXCLUDE_FROM_ALL peers/InEigen.cpp)
  set_target_properties(eigen-${cpu} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(eigen-${cpu} PRIVATE -O3 -march=${cpu} -fopenmp)
  target_link_options(eigen-${cpu} PRIVATE -fopenmp)
  target_link_libraries(eigen-${cpu} PRIVATE Eigen3::Eigen)
endforeach()
# The linter need not read the same source twice.
set_target_properties(eigen-haswell PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(small-call EXCLUDE_FROM_ALL SmallCall.cpp)
set_target_properties(small-call PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(small-call PRIVATE -O3 -march=native)
target_link_libraries(small-call PRIVATE Skerry Eigen3::Eigen)

add_custom_target(benchmarks DEPENDS eigen-native eigen-haswell small-call)
