#include "runner/compilers/compiler.hpp"

#include "corpus/plan/languages.hpp"
#include "corpus/support/error.hpp"

namespace isokern {
namespace {

std::string setup_of(const std::string& language) { return fmt::format("run 'isokern setup {}'", language); }

}  // namespace

const std::vector<CompilerKind>& compiler_kinds() {
  static const std::vector<CompilerKind> kKinds = [] {
    const std::string extras = "run 'isokern setup extras'";
    std::vector<CompilerKind> kinds{
        {"nvrtc", true, "run 'isokern setup', or set ISOKERN_CUDA to a CUDA toolkit", make_nvrtc},
        {"nvcc", true, extras, make_nvcc},
        {"clang", true, extras, make_clang}};
    for (const Language& language : languages()) {
      if (language.extension != ".py") continue;
      const std::string cure = language.is_optional ? setup_of(language.name) : extras;
      kinds.push_back(
          {language.name, false, cure + ", or install it for isokern's Python", make_python_compiler});
    }
    kinds.push_back(
        {"rust", false, setup_of("rust") + ", or put a rustc with its rust-src on the PATH", make_rustc});
    kinds.push_back({"cutlass", false, setup_of("cutlass") + "; it needs nvcc too", make_cutlass});
    kinds.push_back({"binary", false, extras + ", which installs ptxas", make_prebuilt});
    kinds.push_back({"host", false, "run 'isokern setup', which installs g++", make_host_compiler});
    return kinds;
  }();
  return kKinds;
}

CompilerSpec parse_compiler_spec(const std::string& text) {
  const size_t equals = text.find('=');
  const std::string rest = text.substr(equals == std::string::npos ? 0 : equals + 1);
  const size_t colon = rest.find(':');
  const CompilerSpec spec{text.substr(0, equals), rest.substr(0, colon),
                          colon == std::string::npos ? "" : rest.substr(colon + 1)};

  Names kinds;
  for (const Language& language : languages()) {
    if (language.dialect != Dialect::function && language.name != "binary")
      kinds = kinds + language.compilers;
  }
  if (!contains(kinds, spec.kind))
    fail("--compiler {}: unknown compiler '{}'{}", text, spec.kind, suggestion(spec.kind, kinds));
  if (spec.label.empty() || spec.label.find_first_of("@:+/ ") != std::string::npos) {
    fail("--compiler {}: write LABEL=KIND:PATH, with a label such as clang_trunk", text);
  }
  if (spec.label == "best" || (spec.label != spec.kind && find_named(compiler_kinds(), spec.label))) {
    fail("--compiler {}: the label '{}' already has a meaning", text, spec.label);
  }
  return spec;
}

}  // namespace isokern
