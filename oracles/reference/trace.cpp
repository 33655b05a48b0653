#include "oracles/reference/trace.hpp"

#include <cmath>

#include "corpus/support/error.hpp"

namespace isokern {

int Trace::add_buffer(std::string name, int64_t bytes) {
  plan.buffers.push_back({std::move(name), Role::scratch, bytes});
  return static_cast<int>(plan.buffers.size()) - 1;
}

Tensor Trace::allocate(const Layout& layout) {
  const int64_t elements = extent(layout);
  uses_f64 |= layout.dtype == DType::f64;
  const int64_t bytes = plain ? info(layout.dtype).bytes : int64_t{sizeof(tier0::Cell)};
  storages.push_back({.buffer = add_buffer("", elements * bytes),
                      .holds_cells = !plain,
                      .elements = elements,
                      .whole = true});
  return {static_cast<int>(storages.size()) - 1, layout};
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

std::optional<DType> Trace::pending_rounding(const Tensor& source) const {
  if (is_narrow(source.dtype()) && source.storage >= 0 && storages[source.storage].holds_cells)
    return source.dtype();
  return std::nullopt;
}

bool Trace::is_whole(const Tensor& source) const {
  if (source.storage < 0) return source.number == std::rint(source.number);
  return !is_floating(source.dtype()) || storages[source.storage].whole;
}

int64_t Trace::element_bytes(const Tensor& source) const {
  return storages[source.storage].holds_cells ? int64_t{sizeof(tier0::Cell)} : info(source.dtype()).bytes;
}

}  // namespace isokern
