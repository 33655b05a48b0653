include(Catch)

isokern_library(isokern_test_support SOURCES support/*.cpp LINKS isokern_support Catch2::Catch2)
target_compile_options(isokern_test_support PUBLIC -O0)

# isokern_tests(FOLDER LINKS...) builds the C++ tests of one folder into one program.
function(isokern_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  string(REPLACE "/" "_" name "test_${folder}")
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE isokern_test_support ${ARGN})
  catch_discover_tests(${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

isokern_tests(corpus isokern_corpus)
isokern_tests(oracles isokern_test_device)
isokern_tests(runner isokern_runner)
isokern_tests(runner/store isokern_store)
isokern_tests(compare isokern_compare)
isokern_tests(reports isokern_reports)

isokern_library(isokern_test_device SOURCES support/device/*.cpp LINKS isokern_runner)
add_executable(dump_reference programs/dump_reference.cpp)
target_link_libraries(dump_reference PRIVATE isokern_test_device)

# Without ISOKERN_FUZZ it is only compiled, which keeps it in step with the code and in the linter's sight.
if(ISOKERN_FUZZ)
  add_executable(fuzz_readers programs/fuzz_readers.cpp)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_readers OBJECT programs/fuzz_readers.cpp)
endif()
target_link_libraries(fuzz_readers PRIVATE isokern_oracles)
