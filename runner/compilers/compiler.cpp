#include "runner/compilers/compiler.hpp"

#include "corpus/support/error.hpp"

namespace isokern {

const std::vector<CompilerKind>& compiler_kinds() {
  static const std::vector<CompilerKind> kKinds{
      {"nvrtc", true, "run 'isokern setup', or set ISOKERN_CUDA to a CUDA toolkit", make_nvrtc},
      {"nvcc", true, "run 'isokern setup extras'", make_nvcc},
      {"clang", true, "run 'isokern setup extras'", make_clang},
      {"triton", false, "run 'isokern setup extras'", make_python_compiler},
      {"cutile", false, "run 'isokern setup extras'", make_python_compiler},
      {"torch", false, "run 'isokern setup extras'", make_python_compiler},
      {"binary", false, "run 'isokern setup extras', which installs ptxas", make_prebuilt},
      {"host", false, "run 'isokern setup', which installs g++", make_host_compiler},
  };
  return kKinds;
}

CompilerSpec parse_compiler_spec(const std::string& text) {
  const size_t equals = text.find('=');
  const std::string rest = text.substr(equals == std::string::npos ? 0 : equals + 1);
  const size_t colon = rest.find(':');
  const CompilerSpec spec{text.substr(0, equals), rest.substr(0, colon),
                          colon == std::string::npos ? "" : rest.substr(colon + 1)};

  const Names kinds{"nvrtc", "nvcc", "clang", "triton", "cutile"};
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
