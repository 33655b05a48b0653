include(Catch)

isokern_library(isokern_test_support SOURCES support/*.cpp LINKS isokern_support Catch2::Catch2)
target_compile_options(isokern_test_support PUBLIC -O0)

# isokern_tests(FOLDER LINKS...) builds the C++ tests of one folder into one program.
function(isokern_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  string(REPLACE "/" "_" name "test_${folder}")
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE isokern_test_support ${ARGN})
  catch_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

isokern_tests(corpus isokern_support)
isokern_tests(runner/store isokern_store)
isokern_tests(compare isokern_compare)
isokern_tests(reports isokern_reports)

isokern_library(isokern_test_device SOURCES support/device/*.cpp LINKS isokern_runner)
add_executable(dump_reference programs/dump_reference.cpp)
target_link_libraries(dump_reference PRIVATE isokern_test_device)
