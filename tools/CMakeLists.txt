file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp)
add_executable(isokern ${sources})
target_link_libraries(isokern PRIVATE isokern_reports CLI11::CLI11)
