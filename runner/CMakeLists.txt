isokern_library(isokern_system SOURCES system/*.cpp LINKS isokern_support)
# pip builds in a temporary folder, whose name anyone may take later, so a wheel must never look there.
if(NOT SKBUILD)
  set(built_from ${PROJECT_SOURCE_DIR})
  set(built_with ${ISOKERN_CUDA_ROOT})
endif()
set_property(SOURCE system/locations.cpp PROPERTY COMPILE_DEFINITIONS
             ISOKERN_SOURCE_ROOT="${built_from}" ISOKERN_CUDA_ROOT="${built_with}")

add_subdirectory(store)

isokern_library(isokern_runner
  SOURCES compilers/*.cpp devices/*.cpp devices/cuda/*.cpp devices/host/*.cpp series/*.cpp
          workers/*.cpp sweep/*.cpp
  LINKS isokern_oracles isokern_store cuda_headers cereal::cereal ${BOOST_CONTEXT_ARCHIVE})
isokern_embed(isokern_runner runner_files compilers/*.h devices/host/shim/* devices/*.cu)

# The worker again, as a library for Python to load.
add_library(isokern_worker SHARED workers/library/entry.cpp workers/library/default_stream.cpp)
target_link_libraries(isokern_worker PRIVATE isokern_runner)
target_link_options(isokern_worker PRIVATE -Wl,--exclude-libs,ALL -Wl,-z,defs)
