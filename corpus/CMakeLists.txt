isokern_library(isokern_support SOURCES support/*.cpp)
target_compile_definitions(isokern_support PRIVATE SPDLOG_FMT_EXTERNAL)
set_property(SOURCE support/version.cpp PROPERTY COMPILE_DEFINITIONS ISOKERN_VERSION="${PROJECT_VERSION}")
