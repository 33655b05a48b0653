#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace isokern {

namespace fs = std::filesystem;

/// The bytes of a regular file. A file above `limit_bytes` is refused before any of it is read.
std::string read_file(const fs::path& path, uint64_t limit_bytes = UINT64_MAX);

/// Text as editors save it, as UTF-8 with `\n` line ends: drops a byte-order mark, converts UTF-16, and
/// reads what is not valid UTF-8 as Windows-1252.
std::string decode_text(std::string_view bytes);

inline std::string read_text(const fs::path& path, uint64_t limit_bytes) {
  return decode_text(read_file(path, limit_bytes));
}

/// Creates or replaces a file, and its folders. A reader sees the old file or the new, never a part.
void write_file(const fs::path& path, std::string_view bytes);

/// A new private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace isokern
