#include "runner/devices/cuda/tensor_maps.hpp"

#include "runner/devices/cuda/driver.hpp"
#include "runner/devices/device.hpp"

namespace isokern {
namespace {

static_assert(sizeof(CUtensorMap) == TensorMap::kBytes);

/// Beyond its size, the type matters only to a copy that adds.
CUtensorMapDataType type_of(DType dtype) {
  static const std::map<DType, CUtensorMapDataType> kWiderThanBytes{
      {DType::f64, CU_TENSOR_MAP_DATA_TYPE_FLOAT64}, {DType::f32, CU_TENSOR_MAP_DATA_TYPE_FLOAT32},
      {DType::f16, CU_TENSOR_MAP_DATA_TYPE_FLOAT16}, {DType::bf16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16},
      {DType::i64, CU_TENSOR_MAP_DATA_TYPE_INT64},   {DType::i32, CU_TENSOR_MAP_DATA_TYPE_INT32},
      {DType::i16, CU_TENSOR_MAP_DATA_TYPE_UINT16}};
  return info(dtype).bits == 8 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : kWiderThanBytes.at(dtype);
}

CUtensorMapSwizzle swizzle_of(int64_t bytes) {
  switch (bytes) {
    case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
    default: return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

CUtensorMap encode(const TensorMap& map, Address address) {
  // The driver counts dimensions from the innermost, and leaves out that one's stride.
  const Layout& layout = map.layout;
  const std::vector<cuuint64_t> sizes(layout.shape.rbegin(), layout.shape.rend());
  const std::vector<cuuint32_t> box(map.box.rbegin(), map.box.rend());
  const std::vector<cuuint32_t> steps(box.size(), 1);
  std::vector<cuuint64_t> stride_bytes(box.size());
  for (int d = 1; d < layout.rank(); ++d)
    stride_bytes[d - 1] = bytes_of(layout.dtype, layout.strides[layout.rank() - 1 - d]);
  CUtensorMap encoded{};
  check(driver().cuTensorMapEncodeTiled(&encoded, type_of(layout.dtype), layout.rank(),
                                        reinterpret_cast<void*>(address), sizes.data(), stride_bytes.data(),
                                        box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                        swizzle_of(map.swizzle_bytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "making a tensor map");
  return encoded;
}

}  // namespace

void encode_tensor_maps(Launch& launch) {
  for (Argument& argument : launch.arguments) {
    for (Relocation& relocation : argument.relocations) {
      if (!relocation.tensor_map) continue;
      char* const place = &argument.bytes.at(relocation.position);
      Address address = 0;
      std::memcpy(&address, place, sizeof address);
      const CUtensorMap encoded = encode(*relocation.tensor_map, address);
      std::memcpy(place, &encoded, sizeof encoded);
      relocation.tensor_map.reset();
    }
  }
}

}  // namespace isokern
