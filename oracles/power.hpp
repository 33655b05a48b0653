#pragma once

#include "oracles/reference.hpp"

// Whether the gate is able to fail: what it made of spoiled copies of the right answer.
namespace isokern {

/// What is known of one output, over any number of draws.
struct OutputPower {
  std::string name;
  bool finite = false;
  bool varies = false;  ///< no one constant passes at every draw of a point
  bool nonzero = false;
  bool refuses_zeros = false;
  bool refuses_tenth = false;
  bool refuses_missing_row = false;
  // The constants that have passed so far, as ordered bits.
  uint64_t greatest_lower = 0;
  uint64_t least_upper = UINT64_MAX;
};

using Power = std::vector<OutputPower>;

/// Adds one draw's surveys to what is known of a point. A stressed draw counts only against constants:
/// the timed inputs are plain, so the gate must bite on those.
void add_surveys(Power& power, std::string_view surveys, const Reference& reference, bool stressed);

/// Adds what is known of one check to what is known of the pattern.
void add_check(Power& pattern, const Power& check);

/// Why the gate could not fail for this output; empty if it can.
std::string weakness(const OutputPower& output);

/// For an output that refuses zeros, the subtler spoiled answer that it accepts; empty if there is none.
std::string spoiled_answer_that_passes(const OutputPower& output);

}  // namespace isokern
