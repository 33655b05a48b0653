#include "oracles/power.hpp"

#include "oracles/tier0_launch.hpp"

namespace isokern {

void add_surveys(Power& power, std::string_view surveys, const Reference& reference, bool stressed) {
  const std::vector<tier0::Survey> found = unpack<tier0::Survey>(surveys);
  power.resize(reference.expected.size());
  for (size_t i = 0; i < power.size(); ++i) {
    OutputPower& output = power[i];
    const tier0::Survey& survey = found.at(i);
    output.name = reference.expected[i].view.name;
    output.greatest_lower = std::max<uint64_t>(output.greatest_lower, survey.greatest_lower);
    output.least_upper = std::min<uint64_t>(output.least_upper, ~survey.least_upper_complement);
    output.varies = output.greatest_lower > output.least_upper;
    if (stressed) continue;
    output.finite |= survey.finite > 0;
    output.nonzero |= survey.squares > 0;
    output.refuses_zeros |= survey.refuses_zeros != 0;
    output.refuses_tenth |= survey.refuses_tenth != 0;
    // Where the last row is truly zero, zeroing it spoils nothing, and leaving it out leaves poison.
    output.refuses_missing_row |= survey.refuses_zero_last_row != 0 || survey.last_row_matters == 0;
  }
}

void add_check(Power& pattern, const Power& check) {
  pattern.resize(std::max(pattern.size(), check.size()));
  for (size_t i = 0; i < check.size(); ++i) {
    pattern[i].name = check[i].name;
    for (const auto field :
         {&OutputPower::finite, &OutputPower::varies, &OutputPower::nonzero, &OutputPower::refuses_zeros,
          &OutputPower::refuses_tenth, &OutputPower::refuses_missing_row}) {
      pattern[i].*field |= check[i].*field;
    }
  }
}

std::string weakness(const OutputPower& output) {
  if (!output.finite) return output.name + " is all NaN or infinite";
  if (!output.refuses_zeros)
    return "zeros pass for " + output.name + (output.nonzero ? "" : ", which is all zeros");
  if (!output.varies) return output.name + " is constant";
  return spoiled_answer_that_passes(output);
}

std::string spoiled_answer_that_passes(const OutputPower& output) {
  if (!output.finite || !output.refuses_zeros) return "";
  // A mask of zeros and infinities has nothing to be off by a tenth.
  if (!output.refuses_tenth && output.nonzero)
    return "an error of a tenth passes in every element of " + output.name;
  if (!output.refuses_missing_row) return "a last row of zeros passes for " + output.name;
  return "";
}

}  // namespace isokern
