#pragma once

#include <nlohmann/json.hpp>

#include "corpus/plan.hpp"
#include "corpus/status.hpp"
#include "corpus/support/files.hpp"
#include "runner/system/process.hpp"

// What the callers of python/isokern_bridge share. Messages are JSON; the package's docstring lists them.
namespace isokern {

using Json = nlohmann::json;

/// The command that starts the bridge in one of its roles.
Names bridge_command(const fs::path& python, const Names& arguments);

/// Keeps the Python compilers' own caches inside isokern's.
Environment bridge_environment(const fs::path& cache);

/// A dtype becomes {"dtype": name}, and a float that is not finite {"float": text}.
Json to_bridge(const Bindings& bindings);
Json to_bridge(const Value& value);
Json to_bridge(const Layout& layout);

std::string bridge_message(const Json& message);

/// The "status" and "reason" of an answer.
Verdict bridge_verdict(const Json& answer);

}  // namespace isokern
