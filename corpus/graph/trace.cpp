#include "corpus/graph/trace.hpp"

namespace isokern {

Tensor Trace::allocate(const Layout& layout) {
  graph.storages.push_back({layout.dtype, extent(layout)});
  return {static_cast<int>(graph.storages.size()) - 1, layout};
}

void Trace::add(Step step, Tensors operands, Tensors results) {
  for (Tensor& operand : operands) operand = latest(std::move(operand));
  graph.nodes.push_back({std::move(step), std::move(operands), std::move(results), line(),
                         static_cast<int>(graph.calls.size())});
}

Tensor Trace::latest(Tensor tensor) const {
  if (const auto found = replacements_.find(tensor.storage); found != replacements_.end())
    tensor.storage = found->second;
  return tensor;
}

Value Trace::hold(const Tensor& tensor) {
  held_.push_back(tensor);
  return {Handle{held_.size() - 1}};
}

Value Trace::hold(const Tensors& tensors) {
  List handles;
  for (const Tensor& tensor : tensors) handles.push_back(hold(tensor));
  return make_list(std::move(handles));
}

Tensor Trace::tensor(const Value& value) const {
  return value.is_number() ? number_tensor(value) : held_.at(value.as_handle());
}

Value Trace::record(const Call& call, const Value& result) {
  if (!Call{"", {result}}.has_tensor()) return result;
  Tensors items;
  if (result.is<List>()) {
    for (const Value& item : result.as_list()) items.push_back(tensor(item));
  }
  const DType dtype = (result.is<List>() ? items.front() : tensor(result)).dtype();
  graph.calls.push_back({call, result.is<List>() ? hold(items) : hold(tensor(result)), line(), dtype});
  return graph.calls.back().result;
}

}  // namespace isokern
