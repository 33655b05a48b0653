isokern_library(isokern_reports SOURCES *.cpp LINKS isokern_store)
