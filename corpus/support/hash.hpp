#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace isokern {

/// 32 hex digits of XXH3-128. Stores and caches keep these, so the function never changes.
std::string hash_hex(std::string_view bytes);

uint64_t hash_number(std::string_view bytes);

/// Hashes a list of fields, so that ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher& add(std::string_view field) {
    fields_ += hash_hex(field);
    return *this;
  }
  std::string hex() const { return hash_hex(fields_); }

 private:
  std::string fields_;
};

}  // namespace isokern
