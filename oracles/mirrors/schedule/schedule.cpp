#include "oracles/mirrors/schedule/schedule.hpp"

#include "corpus/support/error.hpp"
#include "oracles/mirrors/schedule/fusion.hpp"
#include "oracles/mirrors/schedule/pieces.hpp"

namespace isokern::mirror {
namespace {

bool prepares_a_scatter(const Dataflow& flow, const Duty& duty) {
  return duty.kind == Duty::Kind::fill && std::ranges::any_of(flow.pending, [&](const Duty& other) {
           return other.kind == Duty::Kind::scatter && flow.states[other.storage].start == duty.storage;
         });
}

/// What a scatter starts from goes first, so that the scatter can join the kernel that computes its values.
/// Then come reductions along rows, since most else can join them, and then the other reductions.
std::unique_ptr<Fusion> begin_kernel(Dataflow& flow, int sms) {
  for (const Duty& duty : flow.pending) {
    if (prepares_a_scatter(flow, duty) && flow.is_ready(duty))
      return std::make_unique<Fusion>(flow, duty, sms);
  }
  std::unique_ptr<Fusion> down_columns;
  for (const Duty& duty : flow.pending) {
    if ((duty.kind != Duty::Kind::reduce && duty.kind != Duty::Kind::scan) || !flow.is_ready(duty)) continue;
    auto fusion = std::make_unique<Fusion>(flow, duty, sms);
    if (fusion->reduces_rows()) return fusion;
    if (!down_columns) down_columns = std::move(fusion);
  }
  if (down_columns) return down_columns;
  cut_outputs_into_pieces(flow);
  for (const Duty& duty : flow.pending) {
    if (!flow.is_ready(duty)) continue;
    if (auto fusion = std::make_unique<Fusion>(flow, duty, sms); fusion->has_begun()) return fusion;
  }
  return nullptr;
}

std::vector<Kernel> cut_into_kernels(Dataflow& flow, int sms) {
  std::vector<Kernel> kernels;
  while (!flow.pending.empty()) {
    if (const std::unique_ptr<Fusion> fusion = begin_kernel(flow, sms)) {
      if (Kernel kernel = fusion->close(); !kernel.stores.empty()) kernels.push_back(std::move(kernel));
      continue;
    }
    // Only updates in place are left, and each would overwrite what is still needed. One is computed aside.
    const auto aside = std::ranges::find_if(
        flow.pending, [&](const Duty& duty) { return flow.is_ready(duty) && !flow.is_copy(duty); });
    if (aside == flow.pending.end()) fail("these updates in place");
    flow.put_apart(aside->storage);
  }
  return kernels;
}

bool depend(const Kernel& a, const Kernel& b) {
  const std::map<int, bool> of_b = memories_of(b);
  return std::ranges::any_of(memories_of(a), [&](const auto& use) {
    const auto other = of_b.find(use.first);
    const bool is_shared_out = a.pieces.contains(use.first) && b.pieces.contains(use.first);
    return other != of_b.end() && !is_shared_out && (use.second || other->second);
  });
}

/// Whether it reduces in a loop that is sure to fit 64 registers.
bool is_light_walk(const Kernel& kernel) {
  constexpr size_t kMostOperations = 48;
  constexpr int kMostCarried = 3;
  const std::vector<Ref> live = live_operations(kernel.operations, kernel.stores);
  const auto is_carried = [&](Ref ref) { return kernel.operations[ref].kind == Operation::Kind::carried; };
  return kernel.tiling.walked != 0 && kernel.tiling.walked == kernel.tiling.reduced &&
         live.size() <= kMostOperations && std::ranges::count_if(live, is_carried) <= kMostCarried;
}

int resident_warps_for(const KernelGroup& launch, int sms) {
  constexpr int kOf64Registers = 32;
  int64_t warps = 0;
  for (const Kernel& kernel : launch.kernels) warps += kernel.tiling.blocks() * kernel.tiling.warps;
  // So few run all at once, with registers to spare.
  if (warps <= int64_t{kOf64Registers} * sms) return 1;
  return std::ranges::all_of(launch.kernels, is_light_walk) ? kOf64Registers : 0;
}

/// Each kernel joins the first launch that has its number of warps and comes after all that it depends on.
std::vector<KernelGroup> group(std::vector<Kernel> kernels, int sms) {
  constexpr size_t kMostKernels = 12;
  std::vector<KernelGroup> launches;
  for (Kernel& kernel : kernels) {
    size_t chosen = launches.size();
    for (size_t i = launches.size(); i-- > 0;) {
      const std::vector<Kernel>& others = launches[i].kernels;
      if (std::ranges::any_of(others, [&](const Kernel& other) { return depend(kernel, other); })) break;
      if (others.size() < kMostKernels && others.front().tiling.warps == kernel.tiling.warps) chosen = i;
    }
    if (chosen == launches.size()) launches.emplace_back();
    launches[chosen].kernels.push_back(std::move(kernel));
  }
  for (KernelGroup& launch : launches) launch.resident_warps = resident_warps_for(launch, sms);
  return launches;
}

}  // namespace

std::map<int, bool> memories_of(const Kernel& kernel) {
  std::map<int, bool> memories;
  for (const Instruction& instruction : kernel.instructions) {
    if (instruction.kind != Instruction::Kind::define) continue;
    const Operation& operation = kernel.operations[instruction.subject];
    if (operation.kind == Operation::Kind::load) memories[operation.access.memory] = false;
  }
  for (const Store& store : kernel.stores) memories[store.access.memory] = true;
  return memories;
}

Schedule choose_schedule(const Graph& graph, const Target& target) {
  for (Lessons lessons;;) {
    try {
      Dataflow flow(graph, lessons);
      std::vector<Kernel> kernels = cut_into_kernels(flow, target.sms);
      return {std::move(flow.memories), group(std::move(kernels), target.sms)};
    } catch (Lesson& lesson) {
      lessons.set_apart.merge(lesson.learnt.set_apart);
      lessons.rounded.merge(lesson.learnt.rounded);
      lessons.turned.merge(lesson.learnt.turned);
    }
  }
}

}  // namespace isokern::mirror
