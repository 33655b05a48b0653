#include "oracles/reference/reference.hpp"

#include "oracles/reference/lowering.hpp"
#include "oracles/reference/reuse.hpp"
#include "oracles/reference/slices.hpp"

namespace isokern {

int64_t memory_bytes(const Reference& reference) {
  int64_t bytes = 0;
  for (const Buffer& buffer : reference.plan.buffers) bytes += buffer.bytes;
  return bytes;
}

Reference plan_reference(const Graph& graph, const Target& target) {
  // Few intermediate results are alive at one time.
  constexpr int64_t kSlicesInBudget = 16;
  const int64_t budget = target.backend().reference_bytes;
  Reference whole = plan_reference(graph, target, INT64_MAX);
  if (memory_bytes(whole) <= budget) return whole;
  return plan_reference(graph, target, budget / kSlicesInBudget / int64_t{sizeof(oracle::Cell)});
}

Reference plan_reference(const Graph& graph, const Target& target, int64_t most_elements) {
  const Signature& signature = graph.signature;
  Lineages lineages = follow_lineages(graph);
  const auto [sliced, origins] = in_slices(graph, most_elements);
  for (size_t slice = graph.storages.size(); slice < origins.size(); ++slice)
    lineages.of_storages.push_back(lineages.of_storages[origins[slice]]);
  Lowering lowered(sliced, lineages, target, Keeping::cells);
  const int surveys =
      lowered.add_buffer(static_cast<int64_t>(graph.outputs.size() * sizeof(oracle::Survey)), "surveys");

  std::vector<int> lasting{lowered.notes, surveys};
  for (size_t i = 0; i < signature.buffers.size(); ++i) {
    if (signature.buffers[i].role == Role::input) lasting.push_back(static_cast<int>(i));
  }
  for (const Tensor& output : graph.outputs) lasting.push_back(output.storage);
  const std::vector<int> moved = reuse_buffers(lowered.plan, lasting, signature.buffers);

  Reference reference{.graph = graph,
                      .target = target,
                      .plan = std::move(lowered.plan),
                      .notes = moved[lowered.notes],
                      .surveys = moved[surveys],
                      .uses = lineages.uses};
  for (size_t i = 0; i < signature.buffers.size(); ++i)
    reference.originals.push_back(signature.buffers[i].role == Role::input ? moved[i] : -1);
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Tensor& output = graph.outputs[i];
    Expected& expected = reference.expected.emplace_back(
        Expected{{signature.outputs[i].name, moved[output.storage], output.layout},
                 !graph.is_input(output),
                 lineages.of(output)});
    if (!graph.fills_its_storage(output)) expected.lineage.ranking = {};
  }
  return reference;
}

Plan plan_generic(const Graph& graph, const Target& target) {
  const Signature& signature = graph.signature;
  const Lineages lineages = follow_lineages(graph);
  Lowering lowered(graph, lineages, target, Keeping::elements);
  std::map<int, int> pinned;
  for (const View& input : signature.inputs) pinned[input.buffer] = input.buffer;
  std::map<int, int> updates;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const int buffer = signature.outputs[i].buffer;
    if (signature.buffers[buffer].role == Role::output) pinned[graph.outputs[i].storage] = buffer;
    if (signature.buffers[buffer].updated) updates[buffer] = graph.outputs[i].storage;
  }
  // An update has gone to a storage of its own, since later nodes may have read the old values.
  for (const auto& [buffer, storage] : updates)
    lowered.plan.launches.push_back(copy_launch(buffer, storage, signature.buffers[buffer].bytes));
  reuse_buffers(lowered.plan, {lowered.notes}, signature.buffers, pinned);

  const bool uses_f64 = std::ranges::any_of(graph.storages, [](const Storage& storage) {
    return !storage.is_input && storage.dtype == DType::f64;
  });
  Program& program = lowered.plan.programs.emplace_back(
      builtin_program(oracle_kernel_files(), "oracles/kernels/generic.cu"));
  program.constants["WORKING_TYPE"] = {uses_f64 ? DType::f64 : DType::f32};
  return std::move(lowered.plan);
}

}  // namespace isokern
