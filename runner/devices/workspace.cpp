#include "runner/devices/workspace.hpp"

#include "oracles/gate/gate.hpp"
#include "oracles/kernels/launch.hpp"

namespace isokern {

constexpr int64_t kGuardBytes = 64 << 10;

Workspace::Workspace(Device& device, const Module& oracle, Reference reference, bool guarded,
                     Examples examples)
    : device_(device),
      oracles_(oracle),
      guard_bytes_(guarded ? kGuardBytes : 0),
      reference_(std::move(reference)),
      examples_(std::move(examples)) {
  for (const Buffer& buffer : reference_.plan.buffers) {
    // With no guard bands a sanitizer is watching, which must see each buffer as an allocation.
    if (buffer.role == Role::scratch || !guarded) {
      addresses_.push_back(allocate(buffer.bytes, false, memory_));
    } else {
      memory_.push_back(device_.allocate_in_place(buffer.bytes + 2 * guard_bytes_));
      addresses_.push_back(address_of(memory_.back()) + guard_bytes_);
    }
  }
  compute_ = bind_oracle(reference_.plan, addresses_);
  std::ranges::move(bind_oracle(survey_plan(reference_), addresses_), std::back_inserter(compute_));
  for (const std::string& name : examples_.held) upload_example(*find_named(graph().signature.inputs, name));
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
  device_.enqueue(bind_oracle(fill_plan(reference_, draw, examples_.held), addresses_));
}

void Workspace::upload_example(const View& input) {
  const int original = reference_.originals[input.buffer];
  const int64_t wanted = reference_.plan.buffers[original].bytes;
  const std::string bytes = read_file(examples_.files.at(input.name), wanted);
  if (std::ssize(bytes) != wanted)
    fail("the example of {} has {} bytes, not {}", input.name, bytes.size(), wanted);
  device_.upload(addresses_[original], bytes);
}

oracle::Notes Workspace::compute() {
  device_.enqueue(compute_);
  return unpack<oracle::Notes>(download(reference_.notes)).at(0);
}

void Workspace::draw_examples() {
  refill(examples_.draw());
  for (const View& input : graph().signature.inputs) {
    if (examples_.files.contains(input.name) && !contains(examples_.held, input.name)) upload_example(input);
  }
  if (is_undefined(compute())) {
    fail_at({graph().pattern},
            "it has no meaning on the examples '{}': an index is out of range, an integer is divided by zero "
            "or exceeds 2^53, or a sorted sequence is out of order",
            graph().point.name);
  }
}

bool Workspace::draw(const Draw& draw, bool is_edge) {
  refill(draw);
  const oracle::Notes notes = compute();
  if (draw.kind != oracle::Inputs::plain && is_undefined(notes)) return false;
  refuse_faulty_reference(notes, graph());
  add_draw(sharpness_, download(reference_.surveys), notes, reference_, is_edge);
  return true;
}

}  // namespace isokern
