#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "corpus/support/error.hpp"

// Just enough of ELF to read what a cubin or a host library says of its kernels. Users supply cubins, so
// every offset is checked.
namespace isokern {

struct ElfSection {
  std::string name;
  std::string_view contents;  ///< a part of the image; empty for a section that takes no room in it
  uint64_t size = 0;
};

struct ElfSymbol {
  std::string name;
  uint8_t other = 0;
};

struct Elf {
  std::vector<ElfSection> sections;
  std::vector<ElfSymbol> symbols;
};

Elf read_elf(std::string_view image);

/// A hash of the instructions and constants alone, which a new comment or a moved file does not change.
std::string code_hash(std::string_view image);

template <typename T>
T read_at(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) fail("the binary is cut short or damaged");
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace isokern
