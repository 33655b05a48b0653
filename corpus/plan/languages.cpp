#include "corpus/plan/languages.hpp"

namespace isokern {

const std::vector<Language>& languages() {
  using enum Dialect;
  static const std::vector<Language> kLanguages{{"cuda", ".cu", threads, {"nvrtc", "nvcc", "clang"}},
                                                {"triton", ".py", tiles, {"triton"}},
                                                {.name = "cutile",
                                                 .extension = ".py",
                                                 .dialect = tiles,
                                                 .compilers = {"cutile"},
                                                 .makes_own_tensor_maps = true},
                                                {"gluon", ".py", tiles, {"gluon"}},
                                                {.name = "tilelang",
                                                 .extension = ".py",
                                                 .dialect = launcher,
                                                 .compilers = {"tilelang"},
                                                 .makes_own_tensor_maps = true},
                                                {.name = "cute",
                                                 .extension = ".py",
                                                 .dialect = launcher,
                                                 .compilers = {"cute"},
                                                 .makes_own_tensor_maps = true},
                                                {.name = "helion",
                                                 .extension = ".py",
                                                 .dialect = launcher,
                                                 .compilers = {"helion"},
                                                 .makes_own_tensor_maps = true},
                                                {"rust", ".rs", threads, {"rust"}},
                                                {"cutlass", ".cu", threads, {"cutlass"}},
                                                {"torch", ".py", function, {"torch"}},
                                                {"binary", ".ptx", threads, {"binary"}}};
  return kLanguages;
}

const Language* language_of(std::string_view compiler) {
  const auto found = std::ranges::find_if(
      languages(), [&](const Language& language) { return contains(language.compilers, compiler); });
  return found == languages().end() ? nullptr : &*found;
}

}  // namespace isokern
