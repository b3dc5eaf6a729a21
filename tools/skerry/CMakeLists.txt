add_executable(skerry
  CheckGrad.cpp
  CommandLine.cpp
  Compile.cpp
  Main.cpp
  Output.cpp
  Run.cpp)
target_link_libraries(skerry PRIVATE
  Skerry SkerryFormats SkerryUsesMLIR ${CMAKE_DL_LIBS})
