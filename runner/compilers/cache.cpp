#include "runner/compilers/cache.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "corpus/support/error.hpp"
#include "corpus/support/hash.hpp"
#include "corpus/support/log.hpp"

namespace isokern {
namespace {

constexpr const char* kFormat = "v4";

std::vector<fs::path> files_under(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path, ignored)) {
    if (entry.is_regular_file(ignored) && entry.path().parent_path().filename() != "__pycache__")
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

/// The change time is the kernel's own, so not even a rebuild that restores the old date keeps this.
std::string stamp_of(const fs::path& file) {
  struct stat status = {};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {} {}.{} {}.{}", file.string(), status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace

fs::path Cache::path_of(const std::string& key) const { return folder_ / kFormat / key.substr(0, 2) / key; }

std::optional<std::string> Cache::load(const std::string& key) {
  const fs::path path = path_of(key);
  if (std::error_code ignored; !fs::exists(path, ignored)) return std::nullopt;
  try {
    std::string entry = read_file(path);
    const size_t digits = hash_hex("").size();
    const std::string_view contents = std::string_view(entry).substr(std::min(digits, entry.size()));
    if (!entry.starts_with(Hasher().add(key).add(contents).hex())) fail_at({path.string()}, "is corrupt");
    entry.erase(0, digits);
    return entry;
  } catch (const Error& error) {
    if (!warned_of_damage_.exchange(true))
      log::warn("compiling again what the cache has lost: {}", error.what());
    return std::nullopt;
  }
}

void Cache::save(const std::string& key, std::string_view contents) {
  try {
    write_file(path_of(key), Hasher().add(key).add(contents).hex().append(contents));
  } catch (const Error& error) {
    if (!warned_of_writing_.exchange(true))
      log::warn("going on without writing to the cache: {}", error.what());
  }
}

std::string Cache::fingerprint(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  Hasher stamps;
  for (const fs::path& path : paths) {
    for (const fs::path& file : files_under(path)) stamps.add(stamp_of(files.emplace_back(file)));
  }
  if (std::optional<std::string> remembered = load(stamps.hex())) return *remembered;
  Hasher contents;
  for (const fs::path& file : files) contents.add(read_file(file));
  save(stamps.hex(), contents.hex());
  return contents.hex();
}

}  // namespace isokern
