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
  internal/Container.cpp
  internal/Context.cpp
  internal/Donations.cpp
  internal/Entries.cpp
  internal/Error.cpp
  internal/Executor.cpp
  internal/Frame.cpp
  internal/FramePatterns.cpp
  internal/Keys.cpp
  internal/Lock.cpp
  internal/Mapping.cpp
  internal/Merge.cpp
  internal/Pattern.cpp
  internal/Reshape.cpp
  internal/Select.cpp
  internal/Sort.cpp
  internal/Survey.cpp
  internal/Tensor.cpp
  internal/Transpose.cpp
  internal/Types.cpp
  internal/Values.cpp
  internal/Workers.cpp)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/internal/Exports.map)
set_target_properties(SkerryRuntime PROPERTIES
  # The ABI only grows, so this never changes.
  SOVERSION 1
  CXX_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${exports})
target_compile_options(SkerryRuntime PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_link_libraries(SkerryRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Worker threads run this library's code for good, so it is never unloaded.
target_link_options(SkerryRuntime PRIVATE
  LINKER:--version-script=${exports} LINKER:-z,nodelete)
