#include "runner/compilers/dependencies.hpp"

#include <deque>
#include <set>

#include "corpus/support/hash.hpp"
#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

std::string_view past_comments(std::string_view text) {
  for (text = trim(text); text.starts_with("/*") && text.find("*/", 2) != std::string_view::npos;)
    text = trim(text.substr(text.find("*/", 2) + 2));
  return text;
}

/// A directive may follow the end of a comment, and have comments between its words.
void add_include(std::string_view line, Names& includes) {
  if (const size_t end = line.find("*/"); end != std::string_view::npos)
    add_include(trim(line.substr(end + 2)), includes);
  if (!line.starts_with('#')) return;
  line = past_comments(line.substr(1));
  if (!line.starts_with("include")) return;
  line = past_comments(line.substr(7));
  const bool named = line.starts_with('"') || line.starts_with('<');
  includes.emplace_back(named ? line.substr(1, line.find_first_of("\">", 1) - 1) : kAnyFile);
}

/// Any word of an import may name a module, and `from a import b` may name the module a.b.
void add_imports(std::string_view line, Names& includes) {
  if (!line.starts_with("import ") && !line.starts_with("from ")) return;
  std::string words(line);
  std::ranges::replace_if(words, [](char c) { return contains(std::string_view(",()\t"), c); }, ' ');
  Names modules = split(words, ' ');
  std::erase(modules, "");
  if (modules.size() < 2) return;
  for (const std::string& module : modules) {
    for (const std::string& dotted : {module, modules[1] + "." + module}) {
      std::string path;
      for (const std::string& part : split(dotted, '.')) {
        if (part.empty()) continue;
        includes.insert(includes.end(), {path + part + ".py", path + part + "/__init__.py"});
        path += part + '/';
      }
    }
  }
}

/// `mod name;` is a file beside the port, or one among the helpers.
void add_modules(std::string_view line, Names& includes) {
  const size_t start = line.starts_with("mod ") ? 0 : line.find(" mod ");
  const size_t end = line.find(';', start);
  if (end == std::string_view::npos) return;
  const std::string name(trim(line.substr(0, end).substr(line.find("mod ", start) + 4)));
  includes.insert(includes.end(), {name + ".rs", "isokern/" + name + ".rs"});
  add_modules(trim(line.substr(end + 1)), includes);
}

/// Joins the lines that end in a backslash, and in Python those within the brackets of an import.
Names statements_of(const std::string& source, bool python) {
  Names statements(1);
  for (const std::string& whole_line : split(source, '\n')) {
    std::string_view line = trim(whole_line);
    if (python) line = line.substr(0, line.find('#'));
    std::string& statement = statements.back();
    statement += line;
    if (statement.ends_with('\\')) {
      statement.pop_back();
      if (python) statement += ' ';
    } else if (python && statement.starts_with("from ") && contains(statement, '(') &&
               !contains(statement, ')')) {
      statement += ' ';
    } else {
      statements.emplace_back();
    }
  }
  return statements;
}

Names includes_of(const fs::path& file, const std::string& source) {
  const bool python = file.extension() == ".py";
  Names includes;
  for (std::string& statement : statements_of(source, python)) {
    if (!python) {
      (file.extension() == ".rs" ? add_modules : add_include)(statement, includes);
      continue;
    }
    std::ranges::replace(statement, ':', ';');  // As in "try: import a".
    for (const std::string& part : split(statement, ';')) add_imports(trim(part), includes);
  }
  return includes;
}

std::vector<fs::path> resolve(const std::string& name, const fs::path& from, std::vector<fs::path> folders) {
  folders.insert(folders.begin(), fs::absolute(from).parent_path());
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::path& folder : folders) {
    if (name != kAnyFile) {
      found.push_back(folder / name);
      continue;
    }
    const std::set<fs::path> all(fs::recursive_directory_iterator(folder, ignored), {});
    found.insert(found.end(), all.begin(), all.end());
  }
  std::erase_if(found, [&](const fs::path& path) { return !fs::is_regular_file(path, ignored); });
  return found;
}

}  // namespace

std::vector<fs::path> own_python_folders() {
  const char* path = std::getenv("PYTHONPATH");
  if (!path || *path == '\0') return {};
  std::vector<fs::path> folders;
  for (const std::string& entry : split(path, ':')) {
    const fs::path folder = fs::absolute(entry.empty() ? "." : entry);
    const auto holds = [&](const std::string& package) {
      std::error_code ignored;
      return fs::exists(folder / package / "__init__.py", ignored);
    };
    if (std::ranges::none_of(Names{"torch", "triton", "cuda/tile", "numpy"}, holds))
      folders.push_back(folder);
  }
  return folders;
}

const SourceHasher::Scan& SourceHasher::scan_of(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  const auto known = scans_.find(file);
  if (known != scans_.end()) return known->second;
  const std::string text = read_text(file, limits::kBinaryBytes);
  return scans_[file] = {hash_hex(text), includes_of(file, text)};
}

std::vector<Inclusion> SourceHasher::inclusions(const fs::path& file, const std::string& source,
                                                const std::vector<fs::path>& folders) {
  // A port named triton.py imports the package, not itself or its neighbour.
  const fs::path own_folder = fs::weakly_canonical(fs::absolute(file)).parent_path();
  std::set<fs::path> ignored{own_folder / file.filename()};
  for (const char* package : {"triton.py", "tilelang.py", "helion.py"}) ignored.insert(own_folder / package);
  std::set<fs::path> seen;
  std::vector<Inclusion> all;
  std::deque<std::pair<fs::path, Names>> pending{{file, includes_of(file, source)}};
  for (; !pending.empty(); pending.pop_front()) {
    for (const std::string& name : pending.front().second) {
      for (const fs::path& found : resolve(name, pending.front().first, folders)) {
        const fs::path header = fs::canonical(found);
        if (ignored.contains(header)) continue;
        all.push_back({found, name, !seen.insert(header).second});
        if (!all.back().is_repeat) pending.emplace_back(found, scan_of(header).includes);
      }
    }
  }
  return all;
}

std::string SourceHasher::hash(const fs::path& file, const std::string& source,
                               const std::vector<fs::path>& folders) {
  Hasher hasher;
  hasher.add(source);
  for (const auto& [path, name, is_repeat] : inclusions(file, source, folders)) {
    if (!is_repeat) hasher.add(name).add(scan_of(fs::canonical(path)).hash);
  }
  return hasher.hex();
}

}  // namespace isokern
