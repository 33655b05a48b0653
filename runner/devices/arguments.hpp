#pragma once

#include "runner/devices/device.hpp"

// A bound launch's arguments, in the forms that devices take them.
namespace isokern {

inline std::vector<void*> argument_pointers(const Launch& launch) {
  std::vector<void*> pointers;
  for (const Argument& argument : launch.arguments)
    pointers.push_back(const_cast<char*>(argument.bytes.data()));
  return pointers;
}

inline Address address_argument(const Launch& launch, size_t position) {
  Address address = 0;
  std::memcpy(&address, launch.arguments.at(position).bytes.data(), sizeof address);
  return address;
}

}  // namespace isokern
