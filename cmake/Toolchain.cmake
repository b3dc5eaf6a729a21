# Language settings, and where LLVM and MLIR are.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-unused-parameter)

# A Python that runs under ASan hands it on to the programs that it starts.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  execute_process(OUTPUT_VARIABLE SKERRY_ASAN OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND ${CMAKE_CXX_COMPILER}
            -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  cmake_path(GET SKERRY_ASAN PARENT_PATH folder)
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -shared-libsan -Wl,-rpath,${folder}")
endif()

# ccache needs these settings to cache what uses a precompiled header.
find_program(SKERRY_CCACHE ccache)
if(SKERRY_CCACHE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_SLOPPINESS=pch_defines,time_macros ${SKERRY_CCACHE})
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

find_package(MLIR 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR
    "Skerry needs MLIR 22. Install it with one of\n"
    "  apt-get install libmlir-22-dev mlir-22-tools llvm-22-dev\n"
    "  conda install -c conda-forge mlir=22\n"
    "or set MLIR_DIR to its lib/cmake/mlir.")
endif()
