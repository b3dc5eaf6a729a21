# Read before project() in a build by pip. Unless CMAKE_CXX_COMPILER is defined,
# it prefers the compiler that Skerry is tested with.

find_program(CMAKE_CXX_COMPILER clang++-22)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)
endif()
