#include "runner/compilers/dependencies.hpp"

#include "tests/support/catch.hpp"

using namespace isokern;

namespace {

bool follows_edits(const std::string& port, const std::string& source, const std::string& used) {
  const TemporaryFolder folder;
  const auto hash_with = [&](const std::string& text) {
    write_file(folder.path() / used, text);
    return SourceHasher().hash(folder.path() / port, source, {});
  };
  return hash_with("before") != hash_with("after");
}

}  // namespace

TEST_CASE("a source's hash covers a header however the include is laid out") {
  for (const char* source :
       {"#include \"k.h\"", "/* why */ #include \"k.h\"", "/* a\n b */ # /**/ include <k.h>",
        "#include \\\n \"k.h\"", "#inc\\\nlude \"k.h\""}) {
    CAPTURE(source);
    CHECK(follows_edits("port.cu", source, "k.h"));
  }
  CHECK_FALSE(follows_edits("port.cu", "// #include \"k.h\"", "k.h"));
}

TEST_CASE("a source's hash covers a module however the import is laid out") {
  for (const char* source :
       {"from pkg import ops", "from pkg import (\n    a,  # (first)\n    ops,\n)",
        "from  pkg \\\n import ops", "import os; import pkg.ops", "try: import pkg.ops"}) {
    CAPTURE(source);
    CHECK(follows_edits("port.py", source, "pkg/ops.py"));
  }
  CHECK_FALSE(follows_edits("port.py", "# import pkg.ops", "pkg/ops.py"));
}
