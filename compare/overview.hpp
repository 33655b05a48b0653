#pragma once

#include "compare/comparison.hpp"

namespace isokern {

/// What is worth comparing in a store, when the user names no sides: each series on one kind of device
/// against `request.baseline` or a sensible one, and then the series that claim to be mirrors against one
/// another. A store with a single series gives its last two runs.
std::vector<Request> overview_requests(const Store& store, const Request& request);

}  // namespace isokern
