# MLIR's own tools, with Skerry in them.

add_executable(skerry-opt Opt.cpp)
add_executable(skerry-lsp-server LspServer.cpp)
add_library(SkerryPlugin MODULE Plugin.cpp)
set_target_properties(SkerryPlugin PROPERTIES PREFIX "")
foreach(tool skerry-opt skerry-lsp-server SkerryPlugin)
  target_link_libraries(${tool} PRIVATE Skerry SkerryUsesMLIR)
endforeach()
