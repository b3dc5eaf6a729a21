skerry_unit_test(RuntimeTest
  SOURCES
    CancellationTest.cpp
    ContainerTest.cpp
    ContextTest.cpp
    DerivedTest.cpp
    EigenTest.cpp
    PatternTest.cpp
    Support.cpp
    SurveyTest.cpp
    TensorTest.cpp
    # The library does not export it.
    ${PROJECT_SOURCE_DIR}/runtime/internal/Container.cpp
  LIBRARIES SkerryRuntime Eigen3::Eigen)

# ThreadSanitizer does not let a program replace operator new.
if(NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  skerry_unit_test(RuntimeFailureTest
    SOURCES FailureTest.cpp
    LIBRARIES SkerryRuntime)
endif()

# These check the library's code, so their own is best compiled quickly.
target_compile_options(RuntimeTest PRIVATE -O1)
