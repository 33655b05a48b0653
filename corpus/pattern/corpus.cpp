#include "corpus/pattern/corpus.hpp"

#include "corpus/support/limits.hpp"

namespace isokern {
namespace {

constexpr const char* kPatternFile = "pattern.json";

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code problem;
  const fs::directory_iterator listing(folder, problem);
  if (problem) fail_at({folder.string()}, "cannot be listed: {}", problem.message());
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : listing) {
    // Editors keep their backups, and ports their shared Python, under such names.
    const char first = entry.path().filename().string().front();
    if (first != '.' && first != '_' && first != '#') entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> pattern_folders(const fs::path& corpus) {
  std::vector<fs::path> folders = entries_of(corpus);
  std::erase_if(folders, [](const fs::path& folder) {
    std::error_code problem;
    return fs::status(folder / kPatternFile, problem).type() == fs::file_type::not_found;
  });
  return folders;
}

/// The files of one stem, by extension.
using PortFiles = std::map<std::string, fs::path>;

const fs::path* first_of(const PortFiles& files, const Names& extensions) {
  for (const std::string& extension : extensions) {
    if (const auto found = files.find(extension); found != files.end()) return &found->second;
  }
  return nullptr;
}

/// The port that `port` defers to. What is wrong with it matters only where it is needed.
Port load_substitute(const Port& port) {
  fs::path file(port.file);
  file.replace_filename(port.deferred + file.extension().string());
  try {
    if (contains(port.deferred, '/') || !fs::is_regular_file(file))
      fail_at({port.file}, "it defers to '{}', and no such port lies beside it", port.deferred);
    Port substitute = parse_port(file.string(), read_text(file, limits::kSourceBytes));
    if (!substitute.deferred.empty())
      fail_at({port.file}, "it defers to '{}', which defers too", port.deferred);
    if (substitute.compiler != port.compiler || port.compiler == "binary")
      fail_at({port.file}, "it defers to '{}', so both must be sources for one compiler", port.deferred);
    return substitute;
  } catch (const Error& error) {
    return {.name = port.deferred, .error = error.what()};
  }
}

Port load_port(const PortFiles& files) {
  const fs::path* path = first_of(files, {".plan", ".cu", ".py", ".ptx", ".rs"});
  if (!path)
    fail_at({files.at(".cubin").string()}, "a cubin needs its launch plan beside it, in a .plan file");
  if (files.contains(".cu") && files.contains(".py")) {
    fail_at({path->string()}, "{} has the same name; rename one of the two",
            files.at(".py").filename().string());
  }
  Port port =
      parse_port(path->string(),
                 read_text(*path, path->extension() == ".ptx" ? limits::kBinaryBytes : limits::kSourceBytes));
  if (port.compiler == "binary") {
    const fs::path* image = first_of(files, {".cubin", ".ptx"});
    if (!image) fail_at({port.file}, "neither {0}.cubin nor {0}.ptx lies beside it", port.name);
    port.image_file = image->string();
    port.image = read_file(*image, limits::kBinaryBytes);
    if (image->extension() == ".ptx") port.image = decode_text(port.image);
  }
  if (!port.deferred.empty()) port.substitute = std::make_shared<Port>(load_substitute(port));
  return port;
}

/// A module, or the source of a binary that lies beside it.
bool is_plain_rust(const fs::path& file) {
  try {
    return file.extension() == ".rs" &&
           parse_port(file.string(), read_text(file, limits::kSourceBytes)).plan.empty();
  } catch (const Error&) {
    return false;  // As a port, it is told what is amiss.
  }
}

Port port_or_error(const std::string& name, const PortFiles& files) {
  try {
    return load_port(files);
  } catch (const Error& error) {
    return {.name = name, .file = files.begin()->second.string(), .error = error.what()};
  }
}

}  // namespace

std::vector<fs::path> find_patterns(const fs::path& corpus, const Names& globs) {
  std::vector<fs::path> folders = pattern_folders(corpus);
  if (folders.empty() && fs::is_directory(corpus / "patterns"))
    folders = pattern_folders(corpus / "patterns");
  if (folders.empty()) {
    fail_at({corpus.string()}, "no folder in it has a {}{}", kPatternFile,
            fs::exists(corpus / kPatternFile) ? "; it is a pattern itself, so name the folder above it" : "");
  }
  Names names;
  for (const fs::path& folder : folders) names.push_back(folder.filename().string());
  for (const std::string& glob : globs) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return glob_matches(glob, name); })) {
      const std::string hint = contains(glob, '/') ? "" : suggestion(glob, names);
      fail("no pattern in {} matches '{}'{}", corpus.string(), glob,
           hint.ends_with('?')
               ? hint
               : hint + "; a pattern goes by its name, and --corpus names another folder of them");
    }
  }
  std::erase_if(folders, [&](const fs::path& folder) {
    const auto matches = [&](const std::string& glob) {
      return glob_matches(glob, folder.filename().string());
    };
    return !globs.empty() && std::ranges::none_of(globs, matches);
  });
  return folders;
}

Pattern load_pattern(const fs::path& folder) {
  const fs::path file = folder / kPatternFile;
  return parse_pattern(folder.filename().string(), file.string(), read_text(file, limits::kSourceBytes));
}

std::vector<Port> load_ports(const fs::path& folder) {
  std::map<std::string, PortFiles> stems;
  for (const fs::path& path : entries_of(folder)) {
    if (has_port_extension(path) && !is_plain_rust(path))
      stems[path.stem().string()][path.extension().string()] = path;
  }
  std::vector<Port> ports;
  for (const auto& [name, files] : stems) ports.push_back(port_or_error(name, files));
  return ports;
}

bool is_port_path(const std::string& word) { return contains(word, '/') || has_port_extension(word); }

Port load_port_file(const fs::path& file) {
  if (!fs::is_regular_file(file)) fail_at({file.string()}, "there is no such file");
  if (!has_port_extension(file))
    fail_at({file.string()}, "a port ends in .cu, .py, .rs, .ptx, .cubin or .plan");
  PortFiles files{{file.extension().string(), file}};
  const bool is_source = files.contains(".cu") || files.contains(".py");
  for (const std::string extension : {".cubin", ".ptx", ".plan"}) {
    const fs::path beside = fs::path(file).replace_extension(extension);
    if (fs::exists(beside) && !(is_source && extension == ".plan") && !files.contains(".rs"))
      files[extension] = beside;
  }
  return port_or_error(file.stem().string(), files);
}

}  // namespace isokern
