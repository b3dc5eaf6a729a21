# The runtime that generated code and hosts link. It needs no LLVM. Its public
# headers are Runtime.h, Handles.h and Eigen.h; internal/ is not installed.

find_package(Threads REQUIRED)

add_library(SkerryRuntime SHARED
  internal/Allowance.cpp
  internal/Assemblies.cpp
  internal/Blocks.cpp
  internal/BufferPool.cpp
  internal/Cache.cpp
  internal/Cancellation.cpp
  internal/Check.cpp
  internal/Compact.cpp
  internal/Container.cpp
  internal/Context.cpp
  internal/Donations.cpp
  internal/Entries.cpp
  internal/Error.cpp
  internal/Executor.cpp
  internal/Foreign.cpp
  internal/Frame.cpp
  internal/FramePatterns.cpp
  internal/Groups.cpp
  internal/Keys.cpp
  internal/Lock.cpp
  internal/Mapping.cpp
  internal/Merge.cpp
  internal/Multiply.cpp
  internal/Pattern.cpp
  internal/Reshape.cpp
  internal/Select.cpp
  internal/Sort.cpp
  internal/Stencil.cpp
  internal/Steps.cpp
  internal/Survey.cpp
  internal/Tapes.cpp
  internal/Tensor.cpp
  internal/Transpose.cpp
  internal/Types.cpp
  internal/Values.cpp
  internal/Workers.cpp)

target_link_libraries(SkerryRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Only programs that solve need this one, whose header is Solvers.h.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
add_library(SkerrySolvers SHARED
  solvers/Dense.cpp
  solvers/Solvers.cpp
  solvers/Sparse.cpp)
target_link_libraries(SkerrySolvers PRIVATE SkerryRuntime Eigen3::Eigen)
set_target_properties(SkerrySolvers PROPERTIES INSTALL_RPATH $ORIGIN)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/internal/Exports.map)
foreach(library SkerryRuntime SkerrySolvers)
  set_target_properties(${library} PROPERTIES
    # The ABI only grows, so this never changes.
    SOVERSION 1
    CXX_VISIBILITY_PRESET hidden
    LINK_DEPENDS ${exports})
  target_compile_options(${library} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
  # Worker threads and cached objects use their code for good, so neither is
  # ever unloaded.
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${exports} LINKER:-z,nodelete)
endforeach()
