cmake_minimum_required(VERSION 3.25)
project(isokern VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

option(ISOKERN_FUZZ "Build for libFuzzer, with the sanitizers; needs clang" OFF)
if(ISOKERN_FUZZ)
  add_compile_options(-O1 -D_GLIBCXX_ASSERTIONS -Wno-unknown-warning-option -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Data flows from top to bottom: a folder links and includes only those above it.
add_subdirectory(corpus)
add_subdirectory(oracles)
add_subdirectory(runner)
add_subdirectory(compare)
add_subdirectory(reports)
add_subdirectory(tools)

include(cmake/packaging.cmake)

enable_testing()
add_subdirectory(tests)
