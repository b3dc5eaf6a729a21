# A relocatable tree of bin/, include/ and lib/, and a .deb of it. The component
# `runtime` is all that a compiled library needs; `compiler` is the rest.

include(CMakePackageConfigHelpers)
set(package lib/cmake/Skerry)

# skerry_install_headers(COMPONENT FOLDER/NAME...): only what stays stable.
function(skerry_install_headers component)
  foreach(header IN LISTS ARGN)
    cmake_path(GET header PARENT_PATH folder)
    if(header MATCHES "\\.inc$")
      set(header ${SKERRY_GENERATED_DIR}/skerry/${header})
    endif()
    install(FILES ${header} DESTINATION include/skerry/${folder}
            COMPONENT ${component})
  endforeach()
endfunction()

skerry_install_headers(runtime ${SKERRY_RUNTIME_HEADERS})
skerry_install_headers(compiler
  codegen/Compiler.h codegen/Function.h codegen/Pipeline.h
  dialect/Gradient.h dialect/Ops.h
  ir/Dialect.h ir/Formats.h ir/Interfaces.h ir/Interfaces.td)
# What those include, which nothing else should.
skerry_install_headers(compiler
  dialect/OpBase.h dialect/Ops.h.inc
  ir/Dialect.h.inc ir/Element.h ir/Formats.h.inc ir/Interfaces.h.inc
  ir/Scalar.h)

set_target_properties(SkerryRuntime PROPERTIES EXPORT_NAME Runtime)
set_target_properties(SkerrySolvers PROPERTIES EXPORT_NAME Solvers)
install(TARGETS SkerryRuntime SkerrySolvers EXPORT SkerryRuntimeTargets
  LIBRARY DESTINATION lib COMPONENT runtime
  INCLUDES DESTINATION include)
install(EXPORT SkerryRuntimeTargets NAMESPACE Skerry::
  DESTINATION ${package} COMPONENT runtime)

set_target_properties(Skerry PROPERTIES EXPORT_NAME Compiler)
set_target_properties(Skerry skerry skerry-opt skerry-lsp-server SkerryPlugin
  PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;${LLVM_LIBRARY_DIR}")
install(TARGETS Skerry skerry EXPORT SkerryCompilerTargets
  RUNTIME DESTINATION bin COMPONENT compiler
  LIBRARY DESTINATION lib COMPONENT compiler)
install(TARGETS skerry-opt skerry-lsp-server SkerryPlugin
  RUNTIME DESTINATION bin COMPONENT compiler
  LIBRARY DESTINATION lib COMPONENT compiler)
install(EXPORT SkerryCompilerTargets NAMESPACE Skerry::
  DESTINATION ${package} COMPONENT compiler)
install(FILES cmake/SkerryAddLibrary.cmake
  DESTINATION ${package} COMPONENT compiler)

configure_package_config_file(cmake/SkerryConfig.cmake.in
  package/SkerryConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(package/SkerryConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/
  DESTINATION ${package} COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/skerry RENAME copyright
  COMPONENT runtime)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Skerry project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It emits vectorized, threaded CPU code, at run time or as C libraries.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Generated code calls the libmvec of this version.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.35)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libmlir-22-dev, libeigen3-dev")
include(CPack)
