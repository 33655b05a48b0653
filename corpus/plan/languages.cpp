#include "corpus/plan/languages.hpp"

namespace isokern {

const std::vector<Language>& languages() {
  using enum Dialect;
  static const std::vector<Language> kLanguages{
      {"cuda", ".cu", threads, {"nvrtc", "nvcc", "clang"}},
      {"triton", ".py", tiles, {"triton"}},
      {.name = "cutile",
       .extension = ".py",
       .dialect = tiles,
       .compilers = {"cutile"},
       .makes_own_tensor_maps = true},
      {.name = "gluon", .extension = ".py", .dialect = tiles, .compilers = {"gluon"}, .is_optional = true},
      {.name = "tilelang",
       .extension = ".py",
       .dialect = launcher,
       .compilers = {"tilelang"},
       .makes_own_tensor_maps = true,
       .is_optional = true},
      {.name = "cute",
       .extension = ".py",
       .dialect = launcher,
       .compilers = {"cute"},
       .makes_own_tensor_maps = true,
       .is_optional = true},
      {.name = "helion",
       .extension = ".py",
       .dialect = launcher,
       .compilers = {"helion"},
       .makes_own_tensor_maps = true,
       .is_optional = true},
      {.name = "rust",
       .extension = ".rs",
       .dialect = threads,
       .compilers = {"rust"},
       .lacks_launch_bounds = true,
       .is_optional = true},
      {.name = "cutlass",
       .extension = ".cu",
       .dialect = threads,
       .compilers = {"cutlass"},
       .is_optional = true},
      {"torch", ".py", function, {"torch"}},
      {"binary", ".ptx", threads, {"binary"}},
  };
  return kLanguages;
}

Names optional_languages() {
  Names names;
  for (const Language& language : languages()) {
    if (language.is_optional) names.push_back(language.name);
  }
  return names;
}

const Language* language_of(std::string_view compiler) {
  const auto found = std::ranges::find_if(
      languages(), [&](const Language& language) { return contains(language.compilers, compiler); });
  return found == languages().end() ? nullptr : &*found;
}

}  // namespace isokern
