isokern_library(isokern_support SOURCES support/*.cpp)
target_compile_definitions(isokern_support PRIVATE SPDLOG_FMT_EXTERNAL)
set_property(SOURCE support/version.cpp PROPERTY COMPILE_DEFINITIONS ISOKERN_VERSION="${PROJECT_VERSION}")

isokern_library(isokern_corpus SOURCES *.cpp import/*.cpp language/*.cpp LINKS isokern_support nlohmann_json::nlohmann_json)
isokern_embed(isokern_corpus template_files templates/* pattern.schema.json)
