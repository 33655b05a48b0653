#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace isokern {

enum class DType { f64, f32, f16, bf16, i64, i32, i16, i8, u8, boolean };

/// In the order of PyTorch's type promotion.
enum class Category { boolean, integer, floating };

struct DTypeInfo {
  std::string_view name;
  int bytes;
  Category category;
  double lowest;
  double highest;
  std::string_view cuda_type;
  std::string_view cuda_header;
};

inline constexpr std::array<DTypeInfo, 10> kDTypes{{
    {"f64", 8, Category::floating, -1.7976931348623157e308, 1.7976931348623157e308, "double", ""},
    {"f32", 4, Category::floating, -0x1.fffffep127, 0x1.fffffep127, "float", ""},
    {"f16", 2, Category::floating, -65504, 65504, "__half", "cuda_fp16.h"},
    {"bf16", 2, Category::floating, -0x1.fep127, 0x1.fep127, "__nv_bfloat16", "cuda_bf16.h"},
    {"i64", 8, Category::integer, -0x1p63, 0x1p63, "long long", ""},
    {"i32", 4, Category::integer, -0x1p31, 0x1p31 - 1, "int", ""},
    {"i16", 2, Category::integer, -32768, 32767, "short", ""},
    {"i8", 1, Category::integer, -128, 127, "signed char", ""},
    {"u8", 1, Category::integer, 0, 255, "unsigned char", ""},
    {"bool", 1, Category::boolean, 0, 1, "bool", ""},
}};

inline const DTypeInfo& info(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)); }
inline std::string_view name_of(DType dtype) { return info(dtype).name; }
inline bool is_floating(DType dtype) { return info(dtype).category == Category::floating; }

inline std::optional<DType> dtype_named(std::string_view name) {
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    if (kDTypes.at(i).name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace isokern
