#pragma once

#include "corpus/plan/plan.hpp"
#include "corpus/plan/status.hpp"
#include "corpus/support/files.hpp"
#include "corpus/support/json.hpp"
#include "runner/system/process.hpp"

// What the callers of python/isokern/bridge share. Messages are JSON; the package's docstring lists them.
namespace isokern {

/// The command that starts the bridge in one of its roles.
Names bridge_command(const fs::path& python, const Names& arguments);

/// Keeps the Python compilers' own caches inside isokern's.
Environment bridge_environment(const fs::path& cache);
/// For the processes that compile or run PyTorch on a device.
Environment torch_environment(const fs::path& cache, const std::string& device_name);

/// What JSON cannot say becomes an object with one key: "dtype", "float", "tensor", "slice" or "ellipsis".
Json to_bridge(const Bindings& bindings);
Json to_bridge(const Value& value);
Json to_bridge(const Layout& layout);

/// The "status" and "reason" of an answer.
Verdict bridge_verdict(const Json& answer);

}  // namespace isokern
