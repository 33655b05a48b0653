#include "runner/compilers/elf.hpp"

#include <elf.h>

#include "corpus/support/hash.hpp"

namespace isokern {
namespace {

std::string_view contents_of(std::string_view image, const Elf64_Shdr& header) {
  // Shared memory has a size but no bytes, under a type of NVIDIA's own in some cubins.
  const bool fits = header.sh_offset <= image.size() && header.sh_size <= image.size() - header.sh_offset;
  if (header.sh_type == SHT_NOBITS || (!fits && header.sh_type >= SHT_LOPROC)) return {};
  if (!fits) fail("the binary is cut short or damaged");
  return image.substr(header.sh_offset, header.sh_size);
}

std::string string_at(std::string_view table, uint64_t offset) {
  table.remove_prefix(std::min<uint64_t>(offset, table.size()));
  return std::string(table.substr(0, table.find('\0')));
}

}  // namespace

Elf read_elf(std::string_view image) {
  if (!image.starts_with(ELFMAG) || read_at<uint8_t>(image, EI_CLASS) != ELFCLASS64)
    fail("the binary is no 64-bit ELF file");
  const auto file = read_at<Elf64_Ehdr>(image, 0);
  const auto header = [&](uint64_t index) {
    return read_at<Elf64_Shdr>(image, file.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const std::string_view names = contents_of(image, header(file.e_shstrndx));
  Elf elf;
  for (uint64_t i = 0; i < file.e_shnum; ++i) {
    const Elf64_Shdr section = header(i);
    const std::string_view contents = contents_of(image, section);
    elf.sections.push_back({string_at(names, section.sh_name), contents, section.sh_size});
    if (section.sh_type != SHT_SYMTAB) continue;
    const std::string_view strings = contents_of(image, header(section.sh_link));
    for (uint64_t at = 0; at < contents.size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = read_at<Elf64_Sym>(contents, at);
      elf.symbols.push_back({string_at(strings, symbol.st_name), symbol.st_other});
    }
  }
  return elf;
}

std::string code_hash(std::string_view image) {
  Hasher hasher;
  for (const auto& [name, contents, size] : read_elf(image).sections) {
    const bool matters = name.starts_with(".text") || name.starts_with(".rodata.cst") ||
                         name.starts_with(".nv.constant") || name.starts_with(".nv.global");
    if (matters) hasher.add(contents);
  }
  return hasher.hex();
}

}  // namespace isokern
