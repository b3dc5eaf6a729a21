# How the tools write files, and compiled libraries among them.

add_library(SkerryReplacements STATIC Replacements.cpp)
target_include_directories(SkerryReplacements SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(SkerryReplacements PUBLIC ${SKERRY_LLVM})

add_library(SkerryOutput STATIC Library.cpp Output.cpp)
target_link_libraries(SkerryOutput PUBLIC Skerry SkerryReplacements)
