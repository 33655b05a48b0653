isokern_library(isokern_compare SOURCES *.cpp import/*.cpp LINKS isokern_store)
