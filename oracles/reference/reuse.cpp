#include "oracles/reference/reuse.hpp"

#include <map>

namespace isokern {
namespace {

template <typename Visit>
void for_each_relocation(Launch& launch, Visit visit) {
  for (Argument& argument : launch.arguments) std::ranges::for_each(argument.relocations, visit);
}

}  // namespace

std::vector<int> reuse_buffers(Plan& plan, const std::vector<int>& lasting, std::vector<Buffer> leading,
                               const std::map<int, int>& pinned) {
  std::vector<size_t> last_use(plan.buffers.size(), 0);
  for (size_t i = 0; i < plan.launches.size(); ++i) {
    for_each_relocation(plan.launches[i], [&](const Relocation& use) { last_use[use.buffer] = i; });
  }
  for (const int buffer : lasting) last_use[buffer] = plan.launches.size();

  std::vector<Buffer> buffers = std::move(leading);
  std::vector<int> moved(plan.buffers.size(), -1);
  for (const auto& [old, place] : pinned) {
    moved[old] = place;
    last_use[old] = plan.launches.size();
  }
  std::multimap<int64_t, int> free_by_bytes;
  const auto place = [&](int old) {
    if (moved[old] >= 0) return;
    const Buffer& buffer = plan.buffers[old];
    // A named buffer may be written before the plan starts, so it cannot move into a used one.
    const auto fit = free_by_bytes.lower_bound(buffer.bytes);
    if (buffer.name.empty() && fit != free_by_bytes.end() && fit->first <= 2 * buffer.bytes) {
      moved[old] = fit->second;
      free_by_bytes.erase(fit);
    } else {
      moved[old] = static_cast<int>(buffers.size());
      buffers.push_back(buffer);
    }
  };
  for (size_t i = 0; i < plan.launches.size(); ++i) {
    std::map<int, int64_t> ending;
    for_each_relocation(plan.launches[i], [&](Relocation& use) {
      place(use.buffer);
      if (last_use[use.buffer] == i) ending[moved[use.buffer]] = buffers[moved[use.buffer]].bytes;
      use.buffer = moved[use.buffer];
    });
    for (const auto& [buffer, bytes] : ending) free_by_bytes.emplace(bytes, buffer);
  }
  for (const int buffer : lasting) place(buffer);
  plan.buffers = std::move(buffers);
  return moved;
}

}  // namespace isokern
