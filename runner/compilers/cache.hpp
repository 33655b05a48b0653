#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "corpus/support/files.hpp"

namespace isokern {

/// A folder of entries found by key. It only ever saves time: an entry that is damaged or cannot be written
/// costs one warning, and the work is done again. Threads and processes may share it.
class Cache {
 public:
  explicit Cache(fs::path folder) : folder_(std::move(folder)) {}

  const fs::path& folder() const { return folder_; }

  std::optional<std::string> load(const std::string& key);
  void save(const std::string& key, std::string_view contents);

  /// A hash of what these files and folders hold. It is remembered until any of them is touched.
  std::string fingerprint(const std::vector<fs::path>& paths);

 private:
  fs::path path_of(const std::string& key) const;

  fs::path folder_;
  std::atomic<bool> warned_of_damage_ = false;
  std::atomic<bool> warned_of_writing_ = false;
};

}  // namespace isokern
