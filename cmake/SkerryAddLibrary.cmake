# skerry_add_library(NAME PROGRAM [STATIC] [CPU name] [ENTRY name] [GRAD n...])
#
# Compiles PROGRAM into the library target NAME, which is shared unless STATIC
# is given. Whatever links it can include NAME.h, and gets Skerry's runtime.
# The options are those of `skerry compile`.
function(skerry_add_library name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "STATIC" "CPU;ENTRY" "GRAD")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "skerry_add_library: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()

  set(options "")
  foreach(option CPU ENTRY GRAD)
    if(DEFINED arg_${option})
      string(TOLOWER ${option} flag)
      list(JOIN arg_${option} "," value)
      list(APPEND options "--${flag}=${value}")
    endif()
  endforeach()

  cmake_path(ABSOLUTE_PATH program)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.skerry")
  set(outputs "${folder}/${name}.o" "${folder}/${name}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT ${outputs}
    COMMAND Skerry::skerry compile "${program}" ${options}
            --emit=object -o "${folder}/${name}.o"
    DEPENDS "${program}" Skerry::skerry
    COMMENT "Compiling the Skerry program ${program}"
    VERBATIM)

  set(kind SHARED)
  if(arg_STATIC)
    set(kind STATIC)
  endif()
  add_library(${name} ${kind} ${outputs})
  # An object alone names no language, and either one's driver can link it.
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} PUBLIC Skerry::Runtime PRIVATE -lm
    -Wl,--push-state,--as-needed Skerry::Solvers -Wl,--pop-state)
endfunction()
