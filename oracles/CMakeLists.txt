isokern_library(isokern_oracles SOURCES *.cpp reference/*.cpp operators/*.cpp LINKS isokern_corpus)
isokern_embed(isokern_oracles oracle_kernel_files kernels/*)
