#include "oracles/gate/sharpness.hpp"

#include "oracles/kernels/launch.hpp"

namespace isokern {
namespace {

/// Those among these inputs that vary, but only as their fills say.
Names held_inputs(const Reference& reference, const std::set<int>& buffers) {
  Names names;
  for (size_t i = 0; i < reference.graph.inputs.size(); ++i) {
    const Input& input = reference.graph.inputs[i];
    const bool held = !input.stress && input.fill.kind != Generator::constant && !input.fill.recorded;
    if (held && buffers.contains(reference.graph.signature.inputs[i].buffer)) names.push_back(input.name);
  }
  return names;
}

std::string advice(const std::string& fault, const char* change, const Names& held) {
  const std::string release =
      held.empty() ? "" : fmt::format(", or take \"stress\": false off {}", join(held));
  return fmt::format("{}, on every draw; {}{}", fault, change, release);
}

}  // namespace

void add_draw(Sharpness& sharpness, std::string_view surveys, const oracle::Notes& notes,
              const Reference& reference, bool is_edge) {
  const std::vector<oracle::Survey> found = unpack<oracle::Survey>(surveys);
  sharpness.outputs.resize(reference.expected.size());
  if (!is_edge) sharpness.blunt_lines &= notes.blunt_lines;
  for (size_t i = 0; i < sharpness.outputs.size(); ++i) {
    OutputSharpness& output = sharpness.outputs[i];
    const Expected& expected = reference.expected[i];
    const oracle::Survey& survey = found.at(i);
    output.name = expected.view.name;
    output.depends_on_inputs = !expected.lineage.inputs.empty() && numel(expected.view.layout.shape) > 0;
    output.greatest_lower = std::max<uint64_t>(output.greatest_lower, survey.greatest_lower);
    output.least_upper = std::min<uint64_t>(output.least_upper, ~survey.least_upper_complement);
    output.varies = output.greatest_lower > output.least_upper;
    if (is_edge) continue;
    output.finite |= survey.finite > 0;
    output.nonzero |= survey.nonzero != 0;
    output.refuses_zeros |= survey.refuses_zeros != 0;
    output.refuses_tenth |= survey.refuses_tenth != 0;
    output.last_row_matters |= survey.last_row_matters != 0;
    output.refuses_zero_last_row |= survey.refuses_zero_last_row != 0;
  }
}

void add_check(Sharpness& pattern, const Sharpness& check) {
  pattern.outputs.resize(std::max(pattern.outputs.size(), check.outputs.size()));
  for (size_t i = 0; i < check.outputs.size(); ++i) {
    pattern.outputs[i].name = check.outputs[i].name;
    for (const auto field :
         {&OutputSharpness::depends_on_inputs, &OutputSharpness::varies, &OutputSharpness::finite,
          &OutputSharpness::nonzero, &OutputSharpness::refuses_zeros, &OutputSharpness::refuses_tenth,
          &OutputSharpness::last_row_matters, &OutputSharpness::refuses_zero_last_row}) {
      pattern.outputs[i].*field |= check.outputs[i].*field;
    }
  }
}

std::string spoiled_answer_that_passes(const OutputSharpness& output) {
  if (!output.finite && is_constant(output)) return output.name + " is all NaN, infinite or undetermined";
  // Zeros spoil nothing where they are the answer, and a mask of zeros and infinities has no tenth.
  if (output.nonzero && !output.refuses_zeros) return "zeros pass for " + output.name;
  if (output.nonzero && !output.refuses_tenth)
    return "an error of a tenth passes in every element of " + output.name;
  if (output.last_row_matters && !output.refuses_zero_last_row)
    return "a last row of zeros passes for " + output.name;
  return "";
}

bool is_constant(const OutputSharpness& output) { return output.depends_on_inputs && !output.varies; }

std::string why_unverified(const Sharpness& sharpness, const Reference& reference) {
  std::set<int> all_inputs;
  for (size_t i = 0; i < sharpness.outputs.size(); ++i) {
    const OutputSharpness& output = sharpness.outputs[i];
    const Lineage& lineage = reference.expected[i].lineage;
    all_inputs.insert(lineage.inputs.begin(), lineage.inputs.end());
    if (const std::string spoiled = spoiled_answer_that_passes(output); !spoiled.empty()) {
      return advice(spoiled,
                    "choose fills under which less cancels or overflows, or compute in a wider dtype",
                    held_inputs(reference, lineage.inputs));
    }
    // What stays constant however its inputs are altered is so by its nature.
    if (const Names held = held_inputs(reference, lineage.thresholded); is_constant(output) && !held.empty())
      return advice(output.name + " is constant", "choose fills on both sides of its thresholds", held);
  }
  for (size_t line = 0; line < reference.graph.file_lines.size(); ++line) {
    if ((sharpness.blunt_lines >> line % 64 & 1) == 0) continue;
    return advice(
        fmt::format("the sum at {} could lose a tenth of its terms", reference.graph.where(line).text()),
        "sum in f64 or in two steps", held_inputs(reference, all_inputs));
  }
  return "";
}

}  // namespace isokern
