#include "runner/devices/workspace.hpp"

#include "oracles/gate/gate.hpp"
#include "oracles/kernels/launch.hpp"

namespace isokern {

constexpr int64_t kGuardBytes = 64 << 10;

Workspace::Workspace(Device& device, const Module& oracle, Reference reference, bool guarded)
    : device_(device),
      oracles_(oracle),
      guard_bytes_(guarded ? kGuardBytes : 0),
      reference_(std::move(reference)) {
  for (const Buffer& buffer : reference_.plan.buffers) {
    addresses_.push_back(allocate(buffer.bytes, buffer.role != Role::scratch, memory_));
  }
  compute_ = bind_oracle(reference_.plan, addresses_);
  std::ranges::move(bind_oracle(survey_plan(reference_), addresses_), std::back_inserter(compute_));
}

Address Workspace::allocate(int64_t bytes, bool for_port, std::vector<Memory>& owners) const {
  const int64_t guard = for_port ? guard_bytes_ : 0;
  return address_of(owners.emplace_back(device_.allocate(bytes + 2 * guard))) + guard;
}

Sequence Workspace::bind_oracle(const Plan& plan, const std::vector<Address>& addresses) const {
  return bind_plan(plan, {&oracles_}, addresses);
}

std::string Workspace::download(int buffer) const {
  return device_.download(addresses_.at(buffer), reference_.plan.buffers.at(buffer).bytes);
}

void Workspace::refill(const Draw& draw) {
  ++fills_;
  device_.enqueue(bind_oracle(fill_plan(reference_, draw), addresses_));
}

bool Workspace::draw(const Draw& draw, bool is_edge) {
  refill(draw);
  device_.enqueue(compute_);
  const auto notes = unpack<oracle::Notes>(download(reference_.notes)).at(0);
  if (draw.kind != oracle::Inputs::plain && is_undefined(notes)) return false;
  refuse_faulty_reference(notes, graph());
  add_draw(sharpness_, download(reference_.surveys), notes, reference_, is_edge);
  return true;
}

}  // namespace isokern
