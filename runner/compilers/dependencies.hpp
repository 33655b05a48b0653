#pragma once

#include <map>
#include <mutex>

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {

/// Hashes a source together with the files that it includes or imports, without a compiler, so that a
/// cache can be used where there is none. It follows every #include, whatever #if stands around it. Files
/// that are in none of the folders are the compiler's own. No path enters the hash.
class SourceHasher {
 public:
  std::string hash(const fs::path& file, const std::string& source, const std::vector<fs::path>& folders);

 private:
  struct Scan {
    std::string hash;
    Names includes;
  };

  const Scan& scan_of(const fs::path& file);

  std::mutex mutex_;
  std::map<fs::path, Scan> scans_;
};

}  // namespace isokern
