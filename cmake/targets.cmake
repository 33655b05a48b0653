add_library(isokern_options INTERFACE)
target_include_directories(isokern_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(isokern_options INTERFACE -Wall -Wextra -Wshadow=local -Wno-missing-field-initializers)
# GCC 12 reports these wrongly inside std::variant and std::string.
target_compile_options(isokern_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict>)
target_link_libraries(isokern_options INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# isokern_library(NAME SOURCES glob... LINKS target...)
function(isokern_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC isokern_options ${ARG_LINKS})
endfunction()

# isokern_embed(TARGET FUNCTION glob...) defines `const EmbeddedFiles& isokern::FUNCTION()`, which holds the
# text of each file under its path from the project's root.
function(isokern_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFUNCTION=${function} -DOUTPUT=${output}
            "-DFILES=${files}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
