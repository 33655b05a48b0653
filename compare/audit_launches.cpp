// The audit's rules that read the launches.
#include "compare/audit_rules.hpp"
#include "compare/kernel_names.hpp"
#include "runner/store/series_facts.hpp"

namespace isokern::audit_rules {
namespace {

/// How many times larger a grid or a block must be to count as different.
constexpr int64_t kFactor = 2;

int64_t volume(const std::array<int64_t, 3>& extent) {
  uint64_t product = 1;  // unsigned, since an imported file may hold anything
  for (const int64_t length : extent) product *= length;
  return static_cast<int64_t>(product);
}

int64_t blocks(const LaunchRecord* launch) { return volume(launch->grid); }

bool is_much_larger(int64_t a, int64_t b) { return a / kFactor >= b; }

bool leaves_most_idle(const LaunchRecord* launch, const AuditedSide& side) {
  return blocks(launch) < (side.result.conditions.sms + 1) / 2;
}

/// The kernel that does the bulk of the work: the longest, or without times the widest.
const LaunchRecord* main_kernel(const AuditedSide& side) {
  return std::ranges::max(side.kernels, {}, [](const LaunchRecord* launch) {
    return std::pair(launch->time_us.value_or(0), blocks(launch));
  });
}

using KernelPairs = std::vector<std::pair<const LaunchRecord*, const LaunchRecord*>>;

/// Empty unless both sides launch equally many kernels.
KernelPairs corresponding(const AuditedSide& a, const AuditedSide& b) {
  KernelPairs pairs;
  if (a.kernels.size() != b.kernels.size()) return pairs;
  for (size_t i = 0; i < a.kernels.size(); ++i) pairs.emplace_back(a.kernels[i], b.kernels[i]);
  return pairs;
}

std::string which_kernel(const LaunchRecord* launch, const AuditedSide& side) {
  return side.kernels.size() > 1 ? fmt::format(" for {}", readable_kernel_name(launch->kernel)) : "";
}

/// A tile compiler picks its own threads, which is part of what a comparison of compilers measures.
bool chooses_threads(const AuditedSide& side) {
  const Language* language = language_of(side.result);
  return !language || !language->is_built_for_each_launch();
}

/// A kernel that touches no output and turns each of its inputs into a work buffer that is no smaller.
bool stages_inputs(const LaunchRecord& launch) {
  int unmatched_inputs = 0;
  double growth_bytes = 0;
  for (const BufferUse& buffer : launch.buffers) {
    if (buffer.role == "output") return false;
    const int sign = buffer.role == "input" ? 1 : -1;
    unmatched_inputs += sign;
    growth_bytes -= sign * static_cast<double>(buffer.bytes);
  }
  return !launch.buffers.empty() && unmatched_inputs == 0 && growth_bytes >= 0;
}

std::vector<const LaunchRecord*> copies(const AuditedSide& side) {
  std::vector<const LaunchRecord*> found;
  // The last launch is the work itself, even in a pattern that only copies.
  for (const LaunchRecord& launch : std::span(side.result.launches).first(side.result.launches.size() - 1)) {
    const bool library_copy = !launch.own && lower_case(launch.kernel).find("copy") != std::string::npos;
    if (launch.kind == "copy" || library_copy || (launch.kind == "kernel" && stages_inputs(launch)))
      found.push_back(&launch);
  }
  return found;
}

}  // namespace

std::optional<Evidence> starved_grid(const AuditedSide& a, const AuditedSide& b) {
  if (a.kernels.empty() || b.kernels.empty()) return std::nullopt;
  KernelPairs pairs = corresponding(a, b);
  if (pairs.empty()) {
    // The small kernel that finishes a split reduction starves nothing, if the other side is no wider.
    const LaunchRecord* widest = std::ranges::max(b.kernels, {}, blocks);
    const bool fills_elsewhere = !leaves_most_idle(std::ranges::max(a.kernels, {}, blocks), a);
    if (!fills_elsewhere || !leaves_most_idle(main_kernel(b), b)) pairs.emplace_back(main_kernel(a), widest);
  }
  for (const auto& [few, many] : pairs) {
    if (!leaves_most_idle(few, a) || leaves_most_idle(many, b) || !is_much_larger(blocks(many), blocks(few)))
      continue;
    return Evidence{fmt::format("{} launches {} on {} multiprocessors{}; {} launches {}", a.name,
                                counted(blocks(few), "block"), a.result.conditions.sms, which_kernel(few, a),
                                b.name, blocks(many)),
                    a.name};
  }
  return std::nullopt;
}

std::optional<Evidence> offload(const AuditedSide& a, const AuditedSide& b) {
  const auto foreign = [](const LaunchRecord* launch) { return !launch->own; };
  const auto first = std::ranges::find_if(a.kernels, foreign);
  if (first == a.kernels.end() || std::ranges::any_of(b.kernels, foreign)) return std::nullopt;
  return Evidence{fmt::format("{} hands work to {} not its own ({}); {} to none", a.name,
                              counted(std::ranges::count_if(a.kernels, foreign), "kernel"),
                              readable_kernel_name((*first)->kernel), b.name),
                  slower(a, b)};
}

std::optional<Evidence> extra_copy(const AuditedSide& a, const AuditedSide& b) {
  const auto own = copies(a);
  const size_t rivals = copies(b).size();
  if (own.size() <= rivals) return std::nullopt;
  const std::string example = own.front()->kind == "copy" ? counted(own.front()->bytes, "byte")
                                                          : readable_kernel_name(own.front()->kernel);
  return Evidence{fmt::format("{} first copies or pads data in {} ({}); {} in {}", a.name,
                              counted(std::ssize(own), "launch"), example, b.name,
                              rivals == 0 ? "none" : std::to_string(rivals)),
                  a.name};
}

std::optional<Evidence> launch_count(const AuditedSide& a, const AuditedSide& b) {
  if (a.kernels.size() <= b.kernels.size()) return std::nullopt;
  return Evidence{fmt::format("{} launches {}; {} launches {}", a.name,
                              counted(std::ssize(a.kernels), "kernel"), b.name, b.kernels.size()),
                  a.name};
}

std::optional<Evidence> tile_size(const AuditedSide& a, const AuditedSide& b) {
  for (const auto& [own, rival] : corresponding(a, b)) {
    const bool by_threads = chooses_threads(a) && chooses_threads(b);
    const bool more_threads = by_threads && is_much_larger(volume(own->block), volume(rival->block));
    if (!is_much_larger(blocks(own), blocks(rival)) && !more_threads) continue;
    const auto shape = [&](const LaunchRecord* launch) {
      return counted(blocks(launch), "block") +
             (by_threads ? " of " + counted(volume(launch->block), "thread") : "");
    };
    return Evidence{fmt::format("{} launches {}{}; {} launches {}", a.name, shape(own), which_kernel(own, a),
                                b.name, shape(rival)),
                    slower(a, b)};
  }
  return std::nullopt;
}

}  // namespace isokern::audit_rules
