# A build by pip does for itself what `make` does before it calls CMake.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/setup/packages.sh build COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/setup/cuda.sh OUTPUT_VARIABLE ISOKERN_CUDA_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
