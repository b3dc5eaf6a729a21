# The programs, each thin over the libraries.

add_subdirectory(formats)
if(NOT SKBUILD)
  add_subdirectory(mlir)
endif()
add_subdirectory(output)
add_subdirectory(skerry)
add_subdirectory(python)
