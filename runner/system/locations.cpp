#include "runner/system/locations.hpp"

#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "corpus/support/error.hpp"
#include "runner/system/process.hpp"

namespace isokern {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool is_readable(const fs::path& path) { return access(path.c_str(), R_OK) == 0; }

/// As the XDG specification has it, a relative path in the variable does not count.
fs::path user_folder(const char* name, const char* under_home) {
  const fs::path chosen = variable(name);
  return (chosen.is_absolute() ? chosen : fs::path(variable("HOME")) / under_home) / "isokern";
}

std::vector<fs::path> cuda_roots() {
  if (const std::string chosen = variable("ISOKERN_CUDA"); !chosen.empty()) return {chosen};
  const fs::path downloads = downloads_folder();
  std::vector<fs::path> roots{variable("CUDA_HOME"),    variable("CUDA_PATH"), ISOKERN_CUDA_ROOT,
                              "/usr/local/cuda",        downloads / "cuda",    resource_root() / ".deps/cuda",
                              downloads / "extras/cuda"};
  if (const auto nvcc = find_program({"nvcc"}))
    roots.push_back(fs::weakly_canonical(*nvcc).parent_path().parent_path());
  // The wheels beside a Python package of isokern's, which says where they are.
  for (const std::string& folder : split(variable("ISOKERN_CUDA_WHEELS"), ':')) roots.emplace_back(folder);
  std::erase_if(roots, [](const fs::path& root) { return root.empty(); });
  return roots;
}

}  // namespace

const fs::path& executable_path() {
  static const fs::path kPath = fs::read_symlink("/proc/self/exe");
  return kPath;
}

const fs::path& resource_root() {
  static const fs::path kRoot = [] {
    for (fs::path folder = executable_path(); folder.has_relative_path(); folder = folder.parent_path()) {
      if (is_readable(folder / "corpus/include/isokern")) return folder;
    }
    return fs::path(ISOKERN_SOURCE_ROOT);
  }();
  return kRoot;
}

fs::path default_cache() {
  if (const std::string chosen = variable("ISOKERN_CACHE"); !chosen.empty()) return chosen;
  return user_folder("XDG_CACHE_HOME", ".cache");
}

fs::path downloads_folder() {
  return is_readable(resource_root() / "CMakeLists.txt") ? resource_root() / ".deps"
                                                         : user_folder("XDG_DATA_HOME", ".local/share");
}

fs::path languages_folder() { return downloads_folder() / "languages"; }

int cuda_major_version() { return CUDA_VERSION / 1000; }

std::optional<fs::path> find_in_cuda(const Names& relative_paths) {
  for (const fs::path& root : cuda_roots()) {
    for (const std::string& relative : relative_paths) {
      if (is_readable(root / relative)) return root / relative;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_cuda_library(const std::string& name) {
  const std::string file = fmt::format("lib{}.so.{}", name, cuda_major_version());
  if (auto path = find_in_cuda({"lib64/" + file, "lib/" + file, "extras/CUPTI/lib64/" + file})) return path;
  if (!variable("ISOKERN_CUDA").empty()) return std::nullopt;
  for (const std::string& folder : split(variable("LD_LIBRARY_PATH"), ':')) {
    if (!folder.empty() && is_readable(fs::path(folder) / file)) return fs::path(folder) / file;
  }
  return std::nullopt;
}

std::optional<fs::path> find_program(const Names& names) {
  for (const std::string& name : names) {
    for (const std::string& folder : contains(name, '/') ? Names{""} : split(variable("PATH"), ':')) {
      const fs::path path = fs::absolute(fs::path(folder) / name);
      if (access(path.c_str(), X_OK) == 0 && !fs::is_directory(path)) return path;
    }
  }
  return std::nullopt;
}

std::optional<fs::path> find_cuda_program(const std::string& name) {
  std::optional<fs::path> path = find_in_cuda({"bin/" + name});
  return path || !variable("ISOKERN_CUDA").empty() ? path : find_program({name});
}

std::optional<fs::path> find_python() {
  if (const std::string chosen = variable("ISOKERN_PYTHON"); !chosen.empty()) return find_program({chosen});
  return find_program({(downloads_folder() / "extras/bin/python").string(), "python3"});
}

void require_temporary_space() {
  constexpr off_t kEnoughBytes = 64 << 20;
  const TemporaryFolder folder;
  const Descriptor file(creat((folder.path() / "room").c_str(), S_IRUSR | S_IWUSR),
                        "create a temporary file");
  if (const int problem = posix_fallocate(file.get(), 0, kEnoughBytes); problem != 0) {
    fail("{} has too little room to compile in ({}); free some, or set TMPDIR to another folder",
         folder.path().parent_path().string(), std::strerror(problem));
  }
}

}  // namespace isokern
