# The Python package. A build leaves it in python/, ready for PYTHONPATH, and
# `pip install` takes the install component `python`.

if(SKBUILD)
  set(required REQUIRED)
elseif(NOT SKERRY_PYTHON)
  return()
else()
  find_program(Python_EXECUTABLE ${SKERRY_PYTHON} NO_CACHE)
endif()
find_package(Python 3.10 QUIET ${required}
  COMPONENTS Interpreter Development.Module NumPy)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind QUIET ${required} CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "No Python package: ${SKERRY_PYTHON} lacks nanobind or NumPy")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/skerry)
file(MAKE_DIRECTORY ${package})
file(GLOB_RECURSE modules CONFIGURE_DEPENDS
  RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/skerry
  skerry/*.py skerry/*.pyi skerry/py.typed)
# A link to a module that has since moved must not stay.
file(GLOB_RECURSE links ${package}/*.py)
list(REMOVE_ITEM links ${package}/_ops.py)
foreach(link IN LISTS links)
  file(REMOVE ${link})
endforeach()
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH layer)
  file(MAKE_DIRECTORY ${package}/${layer})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/skerry/${module}
       ${package}/${module} SYMBOLIC)
endforeach()

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
file(GLOB records ${PROJECT_SOURCE_DIR}/dialect/*.td)
add_custom_command(OUTPUT ${package}/_ops.py
  COMMAND llvm-tblgen --dump-json ${includes} -I${SKERRY_INCLUDE_DIR}
          ${PROJECT_SOURCE_DIR}/dialect/Ops.td -o Ops.json
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/generate_ops.py
          Ops.json ${package}/_ops.py
  DEPENDS generate_ops.py ${records})

skerry_component(SkerryPythonIR
  SOURCES
    core/ir/Builder.cpp
    core/ir/Programs.cpp
    core/ir/ShapeGuard.cpp
    core/ir/Sizes.cpp
  DEPENDS SkerryIR)
nanobind_add_module(SkerryPython NOMINSIZE NB_SUPPRESS_WARNINGS
  NB_DOMAIN skerry
  core/Closure.cpp
  core/Dispatch.cpp
  core/Errors.cpp
  core/Functions.cpp
  core/Module.cpp
  core/Outputs.cpp
  core/Sameness.cpp
  core/Structure.cpp
  core/Team.cpp
  core/Tensors.cpp
  core/Tracing.cpp
  ${package}/_ops.py)
# Not linked as a target, which would turn on assertions: nanobind's take a
# sixth of a small call's time.
target_sources(SkerryPython PRIVATE $<TARGET_OBJECTS:SkerryPythonIR>)
target_include_directories(SkerryPython SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(SkerryPython PRIVATE
  Skerry SkerryCommand SkerryOutput ${SKERRY_MLIR} Python::NumPy)
set_target_properties(SkerryPython PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # Nothing of LLVM's is exported, so another copy may share the process.
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/Exports.map "{ global: PyInit__core; local: *; };")
  target_link_options(SkerryPython PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/Exports.map
    LINKER:--gc-sections,--build-id=sha1)
  set_target_properties(SkerryPython PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS SkerryPython LIBRARY DESTINATION skerry COMPONENT python)
  install(TARGETS SkerryRuntime SkerrySolvers
    LIBRARY DESTINATION skerry/lib COMPONENT python NAMELINK_SKIP)
  list(TRANSFORM SKERRY_RUNTIME_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/)
  install(FILES ${SKERRY_RUNTIME_HEADERS}
    DESTINATION skerry/include/skerry/runtime COMPONENT python)
  # The notices of what the wheel holds, where Debian keeps them.
  foreach(name libbz2-1.0 libeigen3-dev libllvm22 libssl3 libzip-dev libzstd1)
    file(REAL_PATH /usr/share/doc/${name}/copyright notice)
    install(FILES ${notice} DESTINATION skerry/licenses RENAME ${name}
      COMPONENT python OPTIONAL)
  endforeach()
  install(DIRECTORY skerry DESTINATION . COMPONENT python
    PATTERN __pycache__ EXCLUDE)
  install(FILES ${package}/_ops.py DESTINATION skerry COMPONENT python)
else()
  # What pip would write, so that PyTorch finds the back end by name.
  file(WRITE ${package}.dist-info/METADATA "Name: skerry\nVersion: ${PROJECT_VERSION}\n")
  file(WRITE ${package}.dist-info/entry_points.txt
       "[torch_dynamo_backends]\nskerry = skerry.torch:backend\n")
endif()
