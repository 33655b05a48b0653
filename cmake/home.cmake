# isokern_install_home(FOLDER NOTICES): the command and all that it reads, laid out as in a checkout. The binary finds
# the rest from where it is, so the folder can be moved.
function(isokern_install_home home notices)
  install(TARGETS isokern RUNTIME DESTINATION ${home}/bin)
  install(TARGETS isokern_worker LIBRARY DESTINATION ${home}/lib)
  install(DIRECTORY corpus/include corpus/patterns DESTINATION ${home}/corpus PATTERN __pycache__ EXCLUDE)
  install(FILES corpus/pattern.schema.json DESTINATION ${home}/corpus)
  install(DIRECTORY python DESTINATION ${home} PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY tools/setup/extras tools/setup/languages DESTINATION ${home}/tools/setup)
  install(FILES tools/setup/cuda12.txt tools/setup/cuda13.txt tools/setup/cuda_versions.py
          DESTINATION ${home}/tools/setup)
  install(PROGRAMS tools/setup/installed.sh tools/setup/packages.sh tools/setup/cuda.sh tools/setup/extras.sh
          tools/setup/language.sh DESTINATION ${home}/tools/setup)
  install(FILES LICENSE DESTINATION ${home})

  # The notices of the libraries that are compiled into the binary.
  foreach(package libsqlite3-dev nlohmann-json3-dev libfmt-dev libspdlog-dev libcli11-dev libcereal-dev libxxhash-dev
                  libboost-context-dev zlib1g-dev libjs-chart.js)
    if(EXISTS /usr/share/doc/${package}/copyright)
      install(FILES /usr/share/doc/${package}/copyright DESTINATION ${notices} RENAME ${package})
    endif()
  endforeach()
endfunction()
