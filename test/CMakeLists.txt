# Found once for every folder below.
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)
set(SKERRY_PYTHON ${PROJECT_SOURCE_DIR}/build/venv/bin/python
    CACHE STRING "The Python that runs the tests")

# What `./dev arm` runs.
add_custom_target(emulated)

# skerry_unit_test(NAME SOURCES ... LIBRARIES ...): one GoogleTest program.
function(skerry_unit_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE
    ${arg_LIBRARIES} GTest::gmock GTest::gtest_main Threads::Threads)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  if(CMAKE_CURRENT_SOURCE_DIR MATCHES "/(math|ops|runtime)$")
    add_dependencies(emulated ${name})
    set_tests_properties(${name} PROPERTIES LABELS emulated)
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# Every .mlir and .test file outside an Inputs folder is a lit test.
find_program(SKERRY_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} /usr/lib/llvm-22/bin)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit
  COMMAND ${SKERRY_LIT} --succinct --verbose ${CMAKE_CURRENT_BINARY_DIR})

# One test for each pytest file, so that they run side by side.
file(GLOB_RECURSE scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     CONFIGURE_DEPENDS test_*.py)
# These are all optional, and would only import Paddle.
list(FILTER scripts EXCLUDE REGEX ^paddle/)
if(NOT TARGET SkerryPython)
  list(FILTER scripts EXCLUDE REGEX ^python/)
endif()
if(SKERRY_ASAN)
  # An ordinary interpreter must be given the sanitizers, and leaks by design.
  # They look for the C++ library as they start.
  set(preload LD_PRELOAD=set:${SKERRY_ASAN}:libstdc++.so.6
              ASAN_OPTIONS=path_list_append:detect_leaks=0)
endif()
foreach(script IN LISTS scripts)
  add_test(NAME ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${SKERRY_PYTHON} -m pytest -q -p no:cacheprovider -m "not optional"
            --capture=sys test/${script})
  # pytest exits with 5 from a file whose tests are all optional.
  set_tests_properties(${script} PROPERTIES SKIP_RETURN_CODE 5
    ENVIRONMENT SKERRY=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/skerry)
  if(script MATCHES "^python/|reference")
    set_property(TEST ${script} PROPERTY ENVIRONMENT_MODIFICATION ${preload})
  endif()
endforeach()
