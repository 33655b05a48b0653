#include "oracles/reference/op_traits.hpp"

#include "corpus/support/strings.hpp"

namespace isokern {

const OpTraits& traits_of(Op op) {
  using enum Op;
  static const std::vector<std::pair<std::vector<Op>, OpTraits>> kRows{
      {{identity, where}, {.exact = true, .copies = true, .keeps_whole = true, .narrows_numbers = true}},
      {{neg, abs}, {.exact = true, .keeps_whole = true, .narrows_numbers = true}},
      {{maximum, minimum},
       {.exact = true, .copies = true, .clamps = true, .keeps_whole = true, .narrows_numbers = true}},
      {{eq, ne, lt, le, gt, ge}, {.steps = true, .compares = true, .narrows_numbers = true}},
      {{is_nan, floor, ceil, round, trunc, sign, floor_divide, trunc_divide, to_bits, bit_and, bit_or,
        bit_xor, shift_left, shift_right},
       {.steps = true, .narrows_numbers = true}},
      {{quantize, from_bits}, {.steps = true, .gives_fractions = true}},
      {{add, sub}, {.shifts = true, .keeps_whole = true}},
      {{mul}, {.keeps_whole = true}},
      {{remainder, fmod}, {.keeps_whole = true, .narrows_numbers = true}},
      {{pow}, {.narrows_numbers = true}}};
  static const OpTraits kOnlyRounded;
  const auto found = std::ranges::find_if(kRows, [&](const auto& row) { return contains(row.first, op); });
  return found == kRows.end() ? kOnlyRounded : found->second;
}

}  // namespace isokern
