#pragma once

#include "corpus/language/call.hpp"

// The functions of numbers, which every expression may call.
namespace isokern {

/// Nothing if no such function exists.
std::optional<Value> call_builtin(const Call& call);
Names builtin_names();

}  // namespace isokern
