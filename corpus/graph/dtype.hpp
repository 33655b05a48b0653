#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "corpus/graph/dtype_table.hpp"

namespace isokern {

inline const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<int>(dtype)]; }
inline std::string_view name_of(DType dtype) { return info(dtype).name; }
inline bool is_floating(DType dtype) { return info(dtype).category == Category::floating; }

/// A float that ports compute in f32, and round to only now and then.
inline bool is_narrow(DType dtype) { return is_floating(dtype) && info(dtype).bits == 16; }

/// A float that only stores numbers. A cast to it is a step, as round() is, and nothing is computed in it.
inline bool is_quantized(DType dtype) { return is_floating(dtype) && info(dtype).bits <= 8; }

inline int64_t bytes_of(DType dtype, int64_t elements) { return (elements * info(dtype).bits + 7) >> 3; }

inline std::optional<DType> dtype_named(std::string_view name) {
  for (int i = 0; i < kDTypeCount; ++i) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace isokern
