#include "oracles/reference/lowering.hpp"

namespace isokern {

Lowering::Lowering(const Graph& source, const Lineages& known, const Target& device, Keeping kept_as)
    : graph(source), lineages(known), target(device), keeping(kept_as) {
  for (const Storage& storage : graph.storages) {
    if (storage.is_input) {
      const Buffer& given = graph.signature.buffers[plan.buffers.size()];
      add_buffer(given.bytes, given.name);
    } else {
      add_buffer(bytes_for(storage.dtype, storage.elements));
    }
  }
  notes = add_buffer(sizeof(oracle::Notes), "notes");
  for (const Node& node : graph.nodes) {
    line_ = node.line;
    std::visit([&](const auto& step) { lower(*this, node, step); }, node.step);
  }
}

int Lowering::add_buffer(int64_t bytes, std::string name) {
  plan.buffers.push_back({std::move(name), Role::scratch, bytes});
  return static_cast<int>(plan.buffers.size()) - 1;
}

int64_t Lowering::bytes_for(DType dtype, int64_t elements) const {
  return keeping == Keeping::cells ? elements * int64_t{sizeof(oracle::Cell)} : bytes_of(dtype, elements);
}

bool Lowering::holds_cells(const Tensor& tensor) const {
  return keeping == Keeping::cells && tensor.storage >= 0 && !graph.is_input(tensor);
}

int64_t Lowering::offset_bytes(const Tensor& tensor) const {
  const int64_t offset = tensor.layout.offset;
  return holds_cells(tensor) ? bytes_for(tensor.dtype(), offset) : offset * info(tensor.dtype()).bits / 8;
}

std::optional<DType> Lowering::pending_rounding(const Tensor& source) const {
  return is_narrow(source.dtype()) && holds_cells(source) ? std::optional(source.dtype()) : std::nullopt;
}

oracle::Operand Lowering::describe(const Tensor& source, std::optional<DType> rounding) const {
  using oracle::Holds;
  oracle::Operand operand{.type = source.dtype(),
                          .rounding = rounding.value_or(source.dtype()),
                          .immediate = source.number,
                          .holds = holds_cells(source) ? Holds::cells : Holds::elements,
                          .rounds = rounding.has_value(),
                          .whole = lineages.is_whole(source)};
  if (source.storage < 0) {
    operand.holds = source.storage == Tensor::kNumber ? Holds::number : Holds::positions;
    operand.immediate += static_cast<double>(source.layout.offset);
  } else {
    operand.immediate = info(source.dtype()).bits < 8 ? static_cast<double>(source.layout.offset % 2) : 0;
    operand.is_extreme = lineages.of_storages[source.storage].is_extreme;
    operand.order_matters = lineages.of_storages[source.storage].order_matters;
  }
  return operand;
}

}  // namespace isokern
