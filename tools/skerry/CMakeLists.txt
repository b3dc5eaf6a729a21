# The Python package holds the same command.
add_library(SkerryCommand STATIC
  CheckGrad.cpp
  CommandLine.cpp
  Compile.cpp
  Dispatch.cpp
  Run.cpp)
target_link_libraries(SkerryCommand PRIVATE
  Skerry SkerryFormats SkerryOutput SkerryUsesMLIR ${CMAKE_DL_LIBS})

add_executable(skerry Main.cpp)
target_link_libraries(skerry PRIVATE SkerryCommand)
