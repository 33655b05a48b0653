#include "corpus/plan/structure.hpp"

#include <bit>

#include "corpus/support/error.hpp"

namespace isokern {
namespace {

constexpr int64_t kMostBytes = 32764;  // All that a kernel's parameters may take.

void require_room(int64_t bytes) {
  if (bytes < 0 || bytes > kMostBytes)
    fail("a kernel's parameters take 0 to {} bytes, and this would take {}", kMostBytes, bytes);
}

void pad_to(Argument& argument, int64_t alignment) {
  const int64_t bytes = round_up(std::ssize(argument.bytes), alignment);
  require_room(bytes);
  argument.bytes.resize(bytes);
}

}  // namespace

Structure lay_out(const std::vector<Structure>& members, std::optional<int64_t> alignment) {
  if (members.empty()) fail("struct() needs a member; an empty class is pad(1)");
  if (alignment && (*alignment < 1 || *alignment > kMostBytes || !std::has_single_bit<uint64_t>(*alignment)))
    fail("align is a power of two, not {}", *alignment);
  Structure whole;
  for (const auto& [member, member_alignment] : members) {
    pad_to(whole.argument, member_alignment);
    for (Relocation relocation : member.relocations) {
      relocation.position += whole.argument.bytes.size();
      whole.argument.relocations.push_back(std::move(relocation));
    }
    whole.argument.bytes += member.bytes;
    whole.alignment = std::max(whole.alignment, member_alignment);
  }
  whole.alignment = alignment.value_or(whole.alignment);
  pad_to(whole.argument, whole.alignment);
  return whole;
}

Structure as_member(Argument argument) {
  const auto bytes = std::ssize(argument.bytes);  // CUDA 13 aligns a tensor map to its size too.
  return {std::move(argument), bytes};
}

Structure padding(int64_t bytes) {
  require_room(bytes);
  return {{ArgumentKind::structure, std::string(bytes, '\0')}};
}

}  // namespace isokern
