#pragma once

#include <map>
#include <mutex>

#include "corpus/support/files.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {

/// A file that a source includes or imports, itself or through another.
struct Inclusion {
  fs::path path;     ///< as it was found, with its links
  std::string name;  ///< as it is written; kAnyFile if a macro gives it
  bool is_repeat;    ///< the same file was reached before, perhaps by another path
};

/// Stands for an include whose name only the preprocessor knows, and so for every file in the folders.
inline constexpr const char* kAnyFile = "*";

/// The folders of PYTHONPATH that may hold a user's own modules, and not those that hold installed packages.
std::vector<fs::path> own_python_folders();

/// Hashes a source together with the files that it includes or imports, without a compiler, so that a
/// cache can be used where there is none. It follows every #include, whatever #if stands around it. Files
/// that are in none of the folders are the compiler's own. No path enters the hash.
class SourceHasher {
 public:
  std::string hash(const fs::path& file, const std::string& source, const std::vector<fs::path>& folders);
  std::vector<Inclusion> inclusions(const fs::path& file, const std::string& source,
                                    const std::vector<fs::path>& folders);
  /// Has every file read again. Nothing may be hashed meanwhile.
  void forget() { scans_.clear(); }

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
