# The script behind isokern_embed(): writes FILES into OUTPUT as C++ string literals.
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT}
     "#include \"corpus/support/embedded.hpp\"\n"
     "namespace isokern {\n"
     "const EmbeddedFiles& ${FUNCTION}() {\n"
     "  static const EmbeddedFiles files = {\n${entries}  };\n"
     "  return files;\n"
     "}\n"
     "}\n")
