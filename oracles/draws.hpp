#pragma once

#include "oracles/reference.hpp"

// Drawing a point's inputs, and what computing the reference on them showed.
namespace isokern {

/// How float inputs are moved away from tame values.
struct Stress {
  const char* description;
  double scale;
  double shift;
};

constexpr Stress kPlain{"", 1, 0};
/// A missing maximum shows at the first, a wrong epsilon at the second, a one-pass variance at the third.
constexpr std::array<Stress, 3> kStresses{
    {{"inputs times 30", 30, 0}, {"inputs times 0.001", 0.001, 0}, {"inputs plus 1000", 1, 1000}}};

struct Draw {
  uint64_t seed = 0;
  uint64_t index_seed = 0;  ///< for the fills that decide how much work there is
  Stress stress = kPlain;
};

/// The index seed of timed runs, which is the same in every sweep.
uint64_t fixed_index_seed(const Pattern& pattern, const Point& point);

/// Fills the inputs' originals, and clears the notes.
Plan fill_plan(const Reference& reference, const Draw& draw);

/// Whether the notes show a value that overflowed its dtype, or an index that left its tensor.
bool left_range(std::string_view notes);

/// Throws if the notes show that the reference cannot be computed on such inputs.
void refuse_faulty_reference(std::string_view notes, const Pattern& pattern, const Point& point);

}  // namespace isokern
