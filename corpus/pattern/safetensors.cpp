// A safetensors file is the length of its header in 8 bytes, the header as JSON, and the tensors' bytes. Its
// numbers are little-endian, as those of every machine that isokern runs on.
#include "corpus/pattern/safetensors.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "corpus/support/error.hpp"
#include "corpus/support/json.hpp"
#include "corpus/support/limits.hpp"
#include "corpus/support/strings.hpp"

namespace isokern {
namespace {

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
double number(const char* bytes) {
  const T value = load<T>(bytes);
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    constexpr int64_t kExact = int64_t{1} << 53;
    if (std::cmp_greater(value, kExact) || std::cmp_less(value, -kExact))
      fail("{} exceeds 2^53, which the f64 reference cannot hold exactly", value);
  }
  return static_cast<double>(value);
}

double bfloat(const char* bytes) { return std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16); }

double half(const char* bytes) {
  const int bits = load<uint16_t>(bytes);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double sign = bits >> 15 != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * HUGE_VAL : std::nan("");
  return sign * (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

struct StoredType {
  std::string name;
  size_t bytes;
  double (*decode)(const char*);
};

const StoredType& stored_type(const std::string& name) {
  static const std::vector<StoredType> kTypes{{"BOOL", 1, number<uint8_t>}, {"U8", 1, number<uint8_t>},
                                              {"I8", 1, number<int8_t>},    {"U16", 2, number<uint16_t>},
                                              {"I16", 2, number<int16_t>},  {"U32", 4, number<uint32_t>},
                                              {"I32", 4, number<int32_t>},  {"U64", 8, number<uint64_t>},
                                              {"I64", 8, number<int64_t>},  {"F16", 2, half},
                                              {"BF16", 2, bfloat},          {"F32", 4, number<float>},
                                              {"F64", 8, number<double>}};
  const StoredType* type = find_named(kTypes, name);
  if (!type) fail("the tensor is stored as {}; save it as one of {}", name, join(names_of(kTypes)));
  return *type;
}

std::vector<double> decode(const Json& header, std::string_view data, const std::string& tensor,
                           const Shape& shape) {
  Names tensors;
  for (const auto& entry : header.items()) {
    if (entry.key() != "__metadata__") tensors.push_back(entry.key());
  }
  if (!contains(tensors, tensor)) fail("there is no tensor '{}'{}", tensor, suggestion(tensor, tensors));
  const Json& entry = header.at(tensor);
  if (const auto stored = entry.at("shape").get<Shape>(); stored != shape)
    fail("'{}' has the shape {}, and the input {}", tensor, shape_text(stored), shape_text(shape));
  if (numel(shape) > limits::kListedElements)
    fail("'{}' has {} elements; the limit is {}", tensor, numel(shape), limits::kListedElements);

  const StoredType& type = stored_type(entry.at("dtype").get<std::string>());
  const auto [begin, end] = entry.at("data_offsets").get<std::array<size_t, 2>>();
  if (begin > end || end > data.size() || end - begin != numel(shape) * type.bytes)
    fail("the bytes of '{}' are not all there; the file is cut short or damaged", tensor);
  std::vector<double> values;
  for (size_t at = begin; at < end; at += type.bytes) values.push_back(type.decode(data.data() + at));
  return values;
}

}  // namespace

std::vector<double> read_safetensor(const fs::path& file, const std::string& tensor, const Shape& shape) {
  const std::string bytes = read_file(file, limits::kBinaryBytes);
  return locating({file.string()}, [&] {
    constexpr const char* kOtherFormat =
        "this is no safetensors file; write it with safetensors' save_file()";
    if (bytes.size() < sizeof(uint64_t)) fail("{}", kOtherFormat);
    const auto header_bytes = load<uint64_t>(bytes.data());
    const std::string_view rest = std::string_view(bytes).substr(sizeof header_bytes);
    if (header_bytes > rest.size()) fail("{}", kOtherFormat);
    try {
      return decode(Json::parse(rest.substr(0, header_bytes)), rest.substr(header_bytes), tensor, shape);
    } catch (const Json::exception&) {
      fail("{}", kOtherFormat);
    }
  });
}

}  // namespace isokern
