# Tensors to and from files. Internal to the tools, and not installed.

# Debian's CMake package of libzip insists on programs that it does not install.
find_path(SKERRY_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(SKERRY_ZIP_LIBRARY zip REQUIRED)
find_package(ZLIB REQUIRED)

add_library(SkerryFormats STATIC
  Array.cpp
  Compression.cpp
  Contents.cpp
  MatrixMarket.cpp
  MatrixMarketText.cpp
  Npy.cpp
  Npz.cpp
  NumberType.cpp
  Print.cpp
  Read.cpp
  Write.cpp)
target_include_directories(SkerryFormats SYSTEM
  PUBLIC ${LLVM_INCLUDE_DIRS}
  PRIVATE ${SKERRY_ZIP_INCLUDE_DIR})
target_link_libraries(SkerryFormats
  PUBLIC SkerryRuntime ${SKERRY_LLVM}
  PRIVATE SkerryReplacements ${SKERRY_ZIP_LIBRARY} ZLIB::ZLIB)
