#pragma once

// Every dtype, and all that is known of it. isokern's own kernels read this file too, so it includes nothing.
namespace isokern {

enum class DType : int {
  f64,
  f32,
  f16,
  bf16,
  i64,
  i32,
  i16,
  i8,
  u8,
  boolean,
  f8e4m3,
  f8e5m2,
  f8e8m0,
  f4e2m1
};

/// In the order of PyTorch's type promotion.
enum class Category : int { boolean, integer, floating };

struct DTypeInfo {
  const char* name;
  Category category;
  int bits;
  int exponent_bits;
  int mantissa_bits;  ///< those that are stored
  bool has_infinity;
  double lowest;
  double highest;
  const char* cuda_type;
  const char* cuda_header = nullptr;
};

/// In the order of DType.
constexpr DTypeInfo kDTypes[]{
    {"f64", Category::floating, 64, 11, 52, true, -0x1.fffffffffffffp1023, 0x1.fffffffffffffp1023, "double"},
    {"f32", Category::floating, 32, 8, 23, true, -0x1.fffffep127, 0x1.fffffep127, "float"},
    {"f16", Category::floating, 16, 5, 10, true, -65504, 65504, "__half", "cuda_fp16.h"},
    {"bf16", Category::floating, 16, 8, 7, true, -0x1.fep127, 0x1.fep127, "__nv_bfloat16", "cuda_bf16.h"},
    {"i64", Category::integer, 64, 0, 0, false, -0x1p63, 0x1p63, "long long"},
    {"i32", Category::integer, 32, 0, 0, false, -0x1p31, 0x1p31 - 1, "int"},
    {"i16", Category::integer, 16, 0, 0, false, -32768, 32767, "short"},
    {"i8", Category::integer, 8, 0, 0, false, -128, 127, "signed char"},
    {"u8", Category::integer, 8, 0, 0, false, 0, 255, "unsigned char"},
    {"bool", Category::boolean, 8, 0, 0, false, 0, 1, "bool"},
    {"f8e4m3", Category::floating, 8, 4, 3, false, -448, 448, "__nv_fp8_e4m3", "cuda_fp8.h"},
    {"f8e5m2", Category::floating, 8, 5, 2, true, -57344, 57344, "__nv_fp8_e5m2", "cuda_fp8.h"},
    {"f8e8m0", Category::floating, 8, 8, 0, false, 0x1p-127, 0x1p127, "__nv_fp8_e8m0", "cuda_fp8.h"},
    {"f4e2m1", Category::floating, 4, 2, 1, false, -6, 6, "__nv_fp4x2_e2m1", "cuda_fp4.h"},
};

constexpr int kDTypeCount = sizeof kDTypes / sizeof kDTypes[0];

}  // namespace isokern
