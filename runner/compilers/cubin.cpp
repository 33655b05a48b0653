#include "runner/compilers/cubin.hpp"

#include <elf.h>

#include "runner/compilers/elf.hpp"

namespace isokern {
namespace {

// The attributes in a cubin's .nv.info sections, by the names that cuobjdump prints for them.
enum Attribute : uint8_t {
  kMaxThreads = 0x05,
  kRequiredThreads = 0x10,
  kFrameSize = 0x11,
  kParameterInfo = 0x17,
  kRegisterCount = 0x2f,
  kWideParameterInfo = 0x45,
};

constexpr uint8_t kEntrySymbol = 0x10;

/// A record is a format, an attribute and 16 bits, which in format 4 give the size of what follows.
template <typename Visit>
void for_each_attribute(const Elf& elf, const std::string& section_name, Visit visit) {
  constexpr uint8_t kSizedFormat = 4;
  const ElfSection* section = find_named(elf.sections, section_name);
  const std::string_view records = section ? section->contents : "";
  for (size_t at = 0; at < records.size();) {
    const size_t field = read_at<uint16_t>(records, at + 2);
    const size_t size = read_at<uint8_t>(records, at) == kSizedFormat ? field : 0;
    visit(read_at<uint8_t>(records, at + 1), records.substr(at + 4, size));
    at += 4 + size;
  }
}

int64_t thread_count(std::string_view dims) {
  return int64_t{read_at<uint16_t>(dims, 0)} * read_at<uint16_t>(dims, 4) * read_at<uint16_t>(dims, 8);
}

KernelInfo read_kernel(const Elf& elf, size_t symbol) {
  KernelInfo kernel{elf.symbols[symbol].name};
  for_each_attribute(elf, ".nv.info", [&](uint8_t attribute, std::string_view data) {
    if ((attribute != kRegisterCount && attribute != kFrameSize) || read_at<uint32_t>(data, 0) != symbol)
      return;
    if (attribute == kRegisterCount) kernel.registers = read_at<int32_t>(data, 4);
    if (attribute == kFrameSize) kernel.spill_bytes = read_at<uint32_t>(data, 4);
  });
  for_each_attribute(elf, ".nv.info." + kernel.name, [&](uint8_t attribute, std::string_view data) {
    if (attribute == kMaxThreads) kernel.most_threads = thread_count(data);
    if (attribute == kRequiredThreads) kernel.required_threads = thread_count(data);
    if (attribute != kParameterInfo && attribute != kWideParameterInfo) return;
    const size_t ordinal = read_at<uint16_t>(data, 4);
    const auto packed = read_at<uint32_t>(data, 8);
    kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
    kernel.parameters[ordinal].bytes = attribute == kParameterInfo ? packed >> 18 : packed & 0xffff;
  });
  if (const ElfSection* shared = find_named(elf.sections, ".nv.shared." + kernel.name)) {
    kernel.static_shared_bytes = static_cast<int64_t>(shared->size);
  }
  return kernel;
}

/// Whether the body loads the parameter and converts it to a global address, as it does with a pointer.
bool is_used_as_address(std::string_view body, std::string_view parameter) {
  const size_t load = body.find(fmt::format(", [{}];", parameter));
  if (load == std::string_view::npos) return false;
  const size_t name = body.rfind('%', load);
  if (name == std::string_view::npos || name < body.find('\n')) return false;
  const std::string as_source = fmt::format(", {};", body.substr(name, load - name));
  for (size_t use = load; (use = body.find(as_source, use + 1)) != std::string_view::npos;) {
    if (trim(body.substr(body.rfind('\n', use), use - body.rfind('\n', use))).starts_with("cvta.to.global"))
      return true;
  }
  return false;
}

void read_parameter_kinds(const std::string& ptx, KernelInfo& kernel) {
  const size_t start = ptx.find(".entry " + kernel.name + "(");
  if (start == std::string::npos) return;
  const Names declarations = split(std::string_view(ptx).substr(start, ptx.find(')', start) - start), ',');
  const std::string_view body = std::string_view(ptx).substr(start, ptx.find(".entry ", start + 1) - start);
  for (size_t i = 0; i < std::min(declarations.size(), kernel.parameters.size()); ++i) {
    const auto has = [&](const char* word) { return declarations[i].find(word) != std::string::npos; };
    // A .u64 may be a pointer, and a .b32 anything.
    if (has(".ptr") || is_used_as_address(body, fmt::format("{}_param_{}", kernel.name, i))) {
      kernel.parameters[i].kind = ArgumentKind::pointer;
    } else if (has(".f32 ") || has(".f64 ")) {
      kernel.parameters[i].kind = ArgumentKind::floating;
    } else if (has(".u32 ") || has(".s32 ")) {
      kernel.parameters[i].kind = ArgumentKind::integer;
    }
  }
}

/// From "Function properties for NAME\n 8 bytes stack frame, 4 bytes spill stores, ...".
void read_spills(const std::string& log, KernelInfo& kernel) {
  const size_t properties = log.find("Function properties for " + kernel.name + "\n");
  const size_t frame = log.find("stack frame,", properties);
  if (frame != std::string::npos)
    kernel.spill_bytes = std::strtoll(&log[log.find(',', frame) + 1], nullptr, 10);
}

}  // namespace

Binary describe_cubin(std::string cubin, std::string ptx, const std::string& log) {
  Binary binary{std::move(cubin), std::move(ptx)};
  const Elf elf = read_elf(binary.image);
  for (size_t symbol = 0; symbol < elf.symbols.size(); ++symbol) {
    const auto& [name, other] = elf.symbols[symbol];
    if ((other & kEntrySymbol) == 0 || !find_named(elf.sections, ".text." + name)) continue;
    KernelInfo& kernel = binary.kernels.emplace_back(read_kernel(elf, symbol));
    read_parameter_kinds(binary.ptx, kernel);
    read_spills(log, kernel);
  }
  return binary;
}

std::string cubin_arch(std::string_view cubin) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  if (!cubin.starts_with(ELFMAG) || header.e_machine != EM_CUDA) fail("the file is no cubin");
  // The number moved up one byte with version 8 of the format, in CUDA 13.
  return fmt::format("sm_{}",
                     (header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xff);
}

}  // namespace isokern
