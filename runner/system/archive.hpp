#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

// Structs as bytes, for messages between isokern's own processes and for the compile cache.
namespace isokern {

template <typename T>
std::string to_bytes(const T& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

template <typename T>
T from_bytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  T value;
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

}  // namespace isokern

/// Names a struct's members for cereal. A structured binding, so that one left out does not compile.
#define ISOKERN_MEMBERS(Type, ...)                                                         \
  template <typename Archive>                                                              \
  void serialize(Archive& archive, Type& whole) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = whole;                                                           \
    archive(__VA_ARGS__);                                                                  \
  }
