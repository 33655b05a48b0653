#include "tools/workflows/checkouts.hpp"

#include "tools/workflows/capture.hpp"

namespace isokern {
namespace {

constexpr const char* kProblems = "KernelBench";

bool is_hidden(const fs::path& path) {
  return contains(std::string_view("._"), path.filename().string().front());
}

Sources find_regions(const fs::path& root) {
  Sources folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (entry.is_directory() && !is_hidden(entry.path()))
      folders[entry.path().filename().string()] = entry.path();
  }
  if (folders.empty()) fail_at({root.string()}, "there are no folders in it");
  return folders;
}

/// level1/19_ReLU.py is level1_19_ReLU. The fourth level downloads its models, and is left out.
Sources find_problems(const fs::path& root) {
  Sources files;
  for (const std::string level : {"level1", "level2", "level3"}) {
    if (!fs::is_directory(root / level)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(root / level)) {
      if (entry.path().extension() != ".py" || is_hidden(entry.path())) continue;
      const std::string name = pattern_name(level + '_' + entry.path().stem().string());
      if (!files.emplace(name, entry.path()).second)
        fail_at({entry.path().string()}, "another file would also become the pattern {}", name);
    }
  }
  if (files.empty()) fail_at({root.string()}, "there are no problems in its folders level1 to level3");
  return files;
}

/// SOL-ExecBench has a folder for each definition, and flashinfer-bench a tree of them all.
bool is_definition(const fs::path& file) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  const bool is_in_tree =
      folder.filename() == "definitions" || folder.parent_path().filename() == "definitions";
  return file.filename() == "definition.json" || (is_in_tree && file.extension() == ".json");
}

/// Each goes by its own name, or by its whole path where others have that name too.
Sources find_definitions(const fs::path& root) {
  std::multimap<std::string, fs::path> by_name;
  for (auto entry = fs::recursive_directory_iterator(root); entry != end(entry); ++entry) {
    const fs::path file = fs::absolute(entry->path()).lexically_normal();
    if (is_hidden(file) || file.filename() == "node_modules") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && is_definition(file)) {
      const fs::path named = file.filename() == "definition.json" ? file.parent_path() : file;
      by_name.emplace(pattern_name((named == file ? file.stem() : named.filename()).string()), entry->path());
    }
  }
  Sources files;
  for (const auto& [own_name, file] : by_name) {
    fs::path way = file.lexically_relative(root).replace_extension();
    if (way.filename() == "definition") way = way.parent_path();
    const std::string name = by_name.count(own_name) == 1 ? own_name : pattern_name(way.string());
    if (!files.emplace(name, fs::absolute(file)).second)
      fail_at({file.string()}, "another file would also become the pattern {}", name);
  }
  return files;
}

}  // namespace

Checkout read_checkout(const fs::path& folder) {
  using enum Checkout::Kind;
  if (fs::is_directory(folder / kRegions)) return {regions, find_regions(folder / kRegions)};
  if (fs::is_directory(folder / kProblems)) return {problems, find_problems(folder / kProblems)};
  Sources files = fs::is_directory(folder) ? find_definitions(folder) : Sources{};
  if (files.empty()) {
    fail_at({folder.string()},
            "there is no {}, {}, definitions or definition.json in it; name a checkout of better-benchmark, "
            "KernelBench, flashinfer-bench or SOL-ExecBench",
            kRegions, kProblems);
  }
  return {definitions, std::move(files)};
}

}  // namespace isokern
