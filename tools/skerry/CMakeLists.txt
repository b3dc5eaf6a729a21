add_executable(skerry
  CheckGrad.cpp
  CommandLine.cpp
  Compile.cpp
  Main.cpp
  Run.cpp)
target_link_libraries(skerry PRIVATE
  Skerry SkerryFormats SkerryOutput SkerryUsesMLIR ${CMAKE_DL_LIBS})
