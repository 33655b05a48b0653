#pragma once

#include "runner/devices/device.hpp"

namespace isokern {

struct ChosenDevice {
  int index = 0;
  DeviceInfo info;
};

/// The devices that `--device` names: "auto", or a list such as "0,1" or "host,host". They are all of one
/// kind. "auto" is the first GPU, or else the host with a word on why. `host_sms` is the host's nominal size.
std::vector<ChosenDevice> choose_devices(const std::string& text, int host_sms);

}  // namespace isokern
