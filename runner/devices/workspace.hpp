#pragma once

#include "oracles/gate/draws.hpp"
#include "oracles/gate/sharpness.hpp"
#include "runner/devices/device.hpp"

namespace isokern {

/// A point's memory on a device: the inputs and outputs, which all series share so that none is luckier
/// in its addresses, and the right answer.
class Workspace {
 public:
  Workspace(Device& device, const Module& oracle, Reference reference, bool guarded, Examples examples = {});

  /// Draws new inputs and computes the reference. Returns false if they were altered so that the pattern has
  /// no meaning on them.
  bool draw(const Draw& draw, bool is_edge = false);
  /// The same on the examples. Throws if the pattern has no meaning on them.
  void draw_examples();
  /// Draws new inputs alone, after which nothing can be judged.
  void refill(const Draw& draw);

  /// Memory that lives as long as `owners`, with guard bands around it if a port will be given it.
  Address allocate(int64_t bytes, bool for_port, std::vector<Memory>& owners) const;
  Sequence bind_oracle(const Plan& plan, const std::vector<Address>& addresses) const;
  std::string download(int buffer) const;

  Device& device() const { return device_; }
  const Graph& graph() const { return reference_.graph; }
  const Reference& reference() const { return reference_; }
  const std::vector<Address>& addresses() const { return addresses_; }
  int64_t guard_bytes() const { return guard_bytes_; }
  /// How often the inputs have been filled.
  size_t fills() const { return fills_; }
  const Sharpness& sharpness() const { return sharpness_; }

 private:
  void upload_example(const View& input);
  oracle::Notes compute();

  Device& device_;
  const Module& oracles_;
  int64_t guard_bytes_;
  Reference reference_;
  Examples examples_;
  std::vector<Memory> memory_;
  std::vector<Address> addresses_;
  Sequence compute_;  ///< the reference, and its survey
  size_t fills_ = 0;
  Sharpness sharpness_;
};

}  // namespace isokern
