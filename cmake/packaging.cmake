# `make install` and `make package`. Everything lies under lib/isokern, and the command is a link to it.
set(home lib/isokern)
isokern_install_home(${home} share/doc/isokern/third-party)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
file(CREATE_LINK ../${home}/bin/isokern ${PROJECT_BINARY_DIR}/link/isokern SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/link/ DESTINATION bin)

install(FILES tools/completion/isokern.bash DESTINATION share/bash-completion/completions RENAME isokern)
install(FILES tools/completion/isokern.zsh DESTINATION share/zsh/vendor-completions RENAME _isokern)
install(FILES tools/completion/isokern.fish DESTINATION share/fish/vendor_completions.d)
install(DIRECTORY docs DESTINATION share/doc/isokern)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/isokern)
install(FILES LICENSE DESTINATION share/doc/isokern RENAME copyright)

# A build from NVIDIA's wheels takes them along, since the checkout may go. A package never holds them.
if(ISOKERN_CUDA_ROOT STREQUAL "${PROJECT_SOURCE_DIR}/.deps/cuda")
  install(DIRECTORY ${ISOKERN_CUDA_ROOT} DESTINATION ${home}/.deps USE_SOURCE_PERMISSIONS COMPONENT cuda EXCLUDE_FROM_ALL)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME isokern-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Checks, times and compares GPU kernels and their compilers")
set(CPACK_PACKAGE_DESCRIPTION
    "A corpus of GPU kernel patterns, and a tool that checks each port of them\nagainst an f64 reference, times it, and audits the comparison.")
set(CPACK_PACKAGE_CONTACT "The isokern project" CACHE STRING "The .deb's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, python3-venv, ca-certificates")
include(CPack)
