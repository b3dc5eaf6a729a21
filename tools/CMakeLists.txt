# The programs, each thin over the libraries.

add_subdirectory(formats)
add_subdirectory(mlir)
add_subdirectory(output)
add_subdirectory(skerry)
add_subdirectory(python)
