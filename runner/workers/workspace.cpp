#include "runner/workers/workspace.hpp"

#include "oracles/gate.hpp"

namespace isokern {

constexpr int64_t kGuardBytes = 64 << 10;

Workspace::Workspace(Device& device, const Module& tier0, const Pattern& pattern, const Point& point,
                     bool guarded)
    : device_(device),
      tier0_(tier0),
      pattern_(pattern),
      point_(point),
      guard_bytes_(guarded ? kGuardBytes : 0),
      reference_(trace_reference(pattern, point, device.info().target())) {
  for (const Buffer& buffer : reference_.plan.buffers) {
    addresses_.push_back(allocate(buffer.bytes, buffer.role != Role::scratch, memory_));
  }
}

Address Workspace::allocate(int64_t bytes, bool for_port, std::vector<Memory>& owners) const {
  const int64_t guard = for_port ? guard_bytes_ : 0;
  return address_of(owners.emplace_back(device_.allocate(bytes + 2 * guard))) + guard;
}

Sequence Workspace::bind_oracle(const Plan& plan, const std::vector<Address>& addresses) const {
  return bind_plan(plan, {&tier0_}, addresses);
}

std::string Workspace::download(int buffer) const {
  return device_.download(addresses_.at(buffer), reference_.plan.buffers.at(buffer).bytes);
}

void Workspace::refill(const Draw& draw) {
  device_.enqueue(bind_oracle(fill_plan(reference_, draw), addresses_));
}

bool Workspace::draw(const Draw& draw) {
  refill(draw);
  device_.enqueue(bind_oracle(reference_.plan, addresses_));
  device_.enqueue(bind_oracle(survey_plan(reference_), addresses_));
  const bool stressed = draw.stress.scale != 1 || draw.stress.shift != 0;
  const std::string notes = download(reference_.notes);
  if (stressed && left_range(notes)) return false;
  refuse_faulty_reference(notes, pattern_, point_);
  add_surveys(power_, download(reference_.surveys), reference_, stressed);
  return true;
}

}  // namespace isokern
